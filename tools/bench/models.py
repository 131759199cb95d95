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
    """A model at batch size 1."""

    model: str
    tokens: int = 0

    @property
    def name(self) -> str:
        return f"{self.model}-{self.tokens}" if self.tokens else self.model

    @property
    def dims(self) -> dict[str, int]:
        """Sizes for the dimensions that the file leaves open."""
        return {"batch_size": 1, "sequence_length": self.tokens} if self.model == "minilm" else {}

    def inputs(self) -> Arrays:
        random = np.random.default_rng(0)
        if not self.tokens:
            return {"pixel_values": random.standard_normal((1, 3, 224, 224), dtype=np.float32)}
        ids = random.integers(1000, 30000, (1, self.tokens))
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


MINILM = Workload("minilm", 128)
BERT = Workload("bert", 128)
# The geometric mean is over these.
SUITE = [MINILM, BERT, Workload("gpt2", 64), Workload("resnet18"), Workload("resnet50")]
WORKLOADS = {w.name: w for w in [Workload("minilm", 32), MINILM, Workload("minilm", 512), *SUITE]}


def relative_error(actual: NDArray[Any], expected: NDArray[Any]) -> float:
    """The L2 norm of the difference, over that of `expected`."""
    if actual.shape != expected.shape:
        raise ValueError(f"the shape is {actual.shape}, but {expected.shape} was expected")
    reference = expected.astype(np.float64)
    norm = max(float(np.linalg.norm(reference)), sys.float_info.min)
    return float(np.linalg.norm(actual - reference)) / norm
