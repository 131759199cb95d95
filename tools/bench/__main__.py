"""Measures stagecut beside ONNX Runtime and PyTorch. Run it on an idle machine."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version

import stagecut as sc

from . import sections, splits
from .machine import CORES, measure_machine
from .models import SECTIONS, WORKLOADS, Workload
from .timing import Schedule

SPLITS = {"balance": splits.balance, "pipeline": splits.pipeline, "microbatch": splits.microbatch}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=list(SECTIONS), default=list(SECTIONS))
    parser.add_argument(
        "--models", nargs="+", choices=list(WORKLOADS), help="instead of each section's own"
    )
    parser.add_argument("--rounds", type=int, default=9, help="turns per engine (default: 9)")
    parser.add_argument("--seconds", type=float, default=0.5, help="per turn (default: 0.5)")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    if len(CORES) < 2 and SPLITS.keys() & options.sections:
        parser.error(f"{', '.join(SPLITS)} need two cores; leave them out of --sections")
    schedule = Schedule(options.rounds, options.seconds)
    chosen = [WORKLOADS[name] for name in options.models or []]

    machine = measure_machine()
    print(machine)
    peers = ", ".join(f"{name} {version(name)}" for name in ("onnxruntime", "torch"))
    print(f"stagecut {sc.__version__}, {peers}; float32, batch size 1 unless -bN names another")
    runners: dict[str, Callable[[Sequence[Workload], Schedule], None]] = {
        "latency": partial(sections.latency, machine=machine),
        "compile": sections.compilation,
        **SPLITS,
    }
    for name in options.sections:
        runners[name](chosen or SECTIONS[name], schedule)


main()
