"""Splits a sentence-embedding model over two devices, runs it and checks it."""

import itertools
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from subprocess import run
from typing import Any

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import stagecut as sc

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
SENTENCES = [
    "A man is playing a guitar on the street corner.",
    "Someone performs music outdoors for the people passing by.",
    "The compiler cuts the model into stages and gives each one to a device.",
    "A neural network is partitioned across several processors.",
    "Fresh bread smells best early in the morning.",
]
TOLERANCE = 1e-4


def compile_for_two_devices(model: str) -> sc.Executable:
    start = time.perf_counter()
    executable = sc.compile(model, devices=2, dims={"batch_size": 1, "sequence_length": (1, 128)})
    print(f"Compiled for two devices in {time.perf_counter() - start:.1f} s\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        artifact = Path(folder, "minilm.cut")
        executable.save(artifact)
        run(["stagecut", "inspect", artifact], check=True)
    return executable


def tokenize(tokenizer: Any, sentence: str) -> dict[str, NDArray[np.int64]]:
    encoding = tokenizer.encode(sentence)
    return {
        "input_ids": np.array([encoding.ids]),
        "attention_mask": np.array([encoding.attention_mask]),
        "token_type_ids": np.array([encoding.type_ids]),
    }


def show_similarities(states: list[NDArray[np.float32]]) -> None:
    embeddings = np.stack([state[0].mean(axis=0) for state in states])
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    print("\nCosine similarity")
    print("  " + "".join(f"{number + 1:6}" for number in range(len(SENTENCES))))
    for number, row in enumerate(embeddings @ embeddings.T):
        print(f"{number + 1:2}{''.join(f'{value:6.2f}' for value in row)}   {SENTENCES[number]}")


def show_speeds(engines: dict[str, Callable[[], object]], sentences: int) -> None:
    """The engines take turns, with a pause in which the other's threads stop spinning."""
    times: dict[str, list[float]] = {name: [] for name in engines}
    for _, name in itertools.product(range(5), engines):
        time.sleep(0.25)
        start = time.perf_counter()
        engines[name]()
        times[name].append(time.perf_counter() - start)
    for name, samples in times.items():
        print(f"{name + ':':34}{sentences / statistics.median(samples):6.0f} sentences a second")


def main() -> None:
    print(f"Fetching {REPOSITORY} from Hugging Face", flush=True)
    model = hf_hub_download(REPOSITORY, "onnx/model.onnx")
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.no_padding()
    requests = [tokenize(tokenizer, sentence) for sentence in SENTENCES]

    executable = compile_for_two_devices(model)
    states = [outputs["last_hidden_state"] for outputs in executable.map(requests)]
    show_similarities(states)

    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    expected = [session.run(["last_hidden_state"], request)[0] for request in requests]
    error = np.max(
        [np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(states, expected, strict=True)]
    )
    print(f"\nLargest relative L2 error against ONNX Runtime: {error:.1e}")
    if not error <= TOLERANCE:
        raise SystemExit(f"error: that is above the tolerance of {TOLERANCE:.0e}")

    stream = requests * 20
    show_speeds(
        {
            "stagecut, two devices pipelined": lambda: list(executable.map(stream)),
            "ONNX Runtime, all cores": lambda: [session.run(None, r) for r in stream],
        },
        len(stream),
    )


if __name__ == "__main__":
    main()
