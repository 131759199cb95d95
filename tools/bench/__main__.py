"""Measures stagecut beside ONNX Runtime and torch.compile. Run it on an idle machine."""

import argparse
from importlib.metadata import version

import stagecut as sc

from . import sections
from .machine import CORES, measure_machine
from .models import BERT, MINILM, WORKLOADS
from .timing import Schedule

SECTIONS = ["latency", "throughput", "compile"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument(
        "--models", nargs="+", choices=list(WORKLOADS), help="instead of each section's own"
    )
    parser.add_argument("--rounds", type=int, default=9, help="turns per engine (default: 9)")
    parser.add_argument("--seconds", type=float, default=0.5, help="per turn (default: 0.5)")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    schedule = Schedule(options.rounds, options.seconds)
    chosen = [WORKLOADS[name] for name in options.models or []]

    machine = measure_machine()
    print(machine)
    peers = ", ".join(f"{name} {version(name)}" for name in ("onnxruntime", "torch"))
    print(f"stagecut {sc.__version__}, {peers}; float32, batch size 1")
    if "latency" in options.sections:
        sections.latency(chosen or list(WORKLOADS.values()), schedule, machine)
    if "throughput" in options.sections:
        if len(CORES) < 2:
            parser.error("the throughput section needs two cores; leave it out of --sections")
        sections.throughput(chosen or [BERT, MINILM], schedule)
    if "compile" in options.sections:
        # MiniLM is a download, with no PyTorch module here to compare with.
        exported = [workload for workload in chosen or [BERT] if workload.model != MINILM.model]
        sections.compilation(exported, schedule)


main()
