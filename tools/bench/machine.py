"""What this machine is, and what it can do at best."""

import json
import os
import subprocess
from dataclasses import dataclass

from .models import ROOT

BIN = ROOT / "build/bin"
CORES = sorted(os.sched_getaffinity(0))


def two_cores() -> list[int]:
    """Two of the usable processors that are not hardware threads of one core, if there are such."""
    listing = subprocess.check_output(["lscpu", "--parse=CPU,CORE"], text=True)
    rows = [line.split(",") for line in listing.splitlines() if not line.startswith("#")]
    core = {int(processor): number for processor, number in rows}
    first, *others = CORES
    return [first, min(others, key=lambda processor: core[processor] == core[first])]


@dataclass(frozen=True)
class Machine:
    processor: str
    vectors: str
    flops_per_second: float
    bytes_per_second: float

    def __str__(self) -> str:
        return (
            f"{self.processor}, {self.vectors}, {len(CORES)} cores: "
            f"FMA peak {self.flops_per_second / 1e9:.0f} GFLOP/s, "
            f"read bandwidth {self.bytes_per_second / 1e9:.1f} GB/s"
        )


def measure_machine() -> Machine:
    listing = subprocess.check_output(["lscpu"], text=True, env={**os.environ, "LC_ALL": "C"})
    fields = {
        key.strip(): value.strip()
        for key, _, value in (line.partition(":") for line in listing.splitlines())
    }
    # A virtual machine often hides the product name, but not the family and model.
    numbers = [f"{key} {fields[key]}" for key in ("CPU family", "Model") if key in fields]
    processor = f"{fields['Model name']} ({', '.join(numbers)})"
    return Machine(processor, **json.loads(subprocess.check_output([BIN / "stagecut-probe"])))
