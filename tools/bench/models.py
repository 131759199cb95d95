"""The real models that the benchmarks and the tests run, with seeded inputs."""

import subprocess
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path.home() / ".cache/stagecut/models"

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Workload:
    """A model, and the size of one request."""

    model: str
    tokens: int = 0
    batch: int = 1

    @property
    def name(self) -> str:
        name = f"{self.model}-{self.tokens}" if self.tokens else self.model
        return name if self.batch == 1 else f"{name}-b{self.batch}"

    @property
    def dims(self) -> dict[str, int]:
        """Sizes for the dimensions that the file leaves open."""
        if self.model != "minilm":
            return {}
        return {"batch_size": self.batch, "sequence_length": self.tokens}

    def inputs(self) -> Arrays:
        random = np.random.default_rng(0)
        if not self.tokens:
            side = 128 if self.model == "unet" else 224
            return {"pixel_values": random.standard_normal((self.batch, 3, side, side), np.float32)}
        ids = random.integers(1000, 30000, (self.batch, self.tokens))
        if self.model == "gpt2":
            return {"input_ids": ids}
        # Ending in padding makes the mask matter to the result.
        mask = np.ones_like(ids)
        mask[:, self.tokens - self.tokens // 8 :] = 0
        types = random.integers(0, 2, ids.shape)
        return {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}

    def path(self) -> Path:
        """The ONNX file, downloaded or exported on first use."""
        if self.model == "minilm":
            return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))
        folder = CACHE / self.name
        if not folder.exists():
            print(f"Exporting {self.name} to {folder}", file=sys.stderr)
            CACHE.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=CACHE) as work:
                staged = Path(work, self.name)
                staged.mkdir()
                command = self.pytorch_command("export", str(staged / "model.onnx"))
                subprocess.run(command, cwd=ROOT, check=True)
                staged.rename(folder)
        return folder / "model.onnx"

    def pytorch_command(self, *arguments: str) -> list[str]:
        """PyTorch gets a process of its own, so that its threads never disturb a measurement."""
        return [sys.executable, "-m", "tools.bench.pytorch", self.name, *arguments]


SHORT_MINILM = Workload("minilm", 32)
MINILM = Workload("minilm", 128)
BERT = Workload("bert", 128)
GPT2 = Workload("gpt2", 64)
RESNET50 = Workload("resnet50")

# The geometric mean is over these.
SUITE = [MINILM, BERT, GPT2, Workload("resnet18"), RESNET50]
# What each section runs unless told otherwise.
SECTIONS = {
    "latency": [SHORT_MINILM, Workload("minilm", 512), *SUITE],
    "balance": [RESNET50, BERT, GPT2, Workload("vit"), Workload("unet")],
    "pipeline": [SHORT_MINILM, MINILM, BERT, RESNET50],
    "microbatch": [
        Workload("minilm", 32, 8),
        Workload("minilm", 128, 8),
        Workload("resnet18", 0, 8),
    ],
    "compile": [BERT],
}
WORKLOADS = {workload.name: workload for section in SECTIONS.values() for workload in section}


def relative_error(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    """The L2 norm of the difference, over that of `expected`."""
    if actual.shape != expected.shape:
        raise ValueError(f"the shape is {actual.shape}, but {expected.shape} was expected")
    reference = expected.astype(np.float64)
    norm = max(float(np.linalg.norm(reference)), sys.float_info.min)
    return float(np.linalg.norm(actual - reference)) / norm
