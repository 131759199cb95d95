"""The benchmarks of one device: latency, and the cost of compiling."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import stagecut as sc

from .machine import BIN, Machine
from .models import ROOT, SUITE, Workload
from .peer import checked_error, fastest_session
from .table import Table
from .timing import Schedule, one_at_a_time


def latency(workloads: Sequence[Workload], schedule: Schedule, machine: Machine) -> None:
    table = Table(
        "Latency on all cores, in ms",
        *("Model", "stagecut", "ONNX Runtime", "Speed-up", "FMA floor", "Read floor", "Error"),
        "ONNX Runtime setting",
    )
    speedups = {}
    for workload in workloads:
        inputs = workload.inputs()
        executable = sc.compile(workload.path(), dims=workload.dims)
        setting, session = fastest_session(workload, schedule)
        error = checked_error(workload, session, executable.run(inputs))
        times = schedule.medians(
            {
                "ours": one_at_a_time(partial(executable.run, inputs)),
                "peer": one_at_a_time(partial(session.run, None, inputs)),
            }
        )
        speedups[workload] = times["peer"] / times["ours"]
        stages = executable.plan["stages"]
        table.row(
            workload.name,
            f"{times['ours'] * 1e3:.2f}",
            f"{times['peer'] * 1e3:.2f}",
            f"{speedups[workload]:.2f}x",
            f"{sum(s['flops'] for s in stages) / machine.flops_per_second * 1e3:.2f}",
            f"{sum(s['weight_bytes'] for s in stages) / machine.bytes_per_second * 1e3:.2f}",
            f"{error:.1e}",
            setting,
        )
    if all(workload in speedups for workload in SUITE):
        counted = [speedups[workload] for workload in SUITE]
        print(
            f"\nOver {', '.join(workload.name for workload in SUITE)}: geometric mean "
            f"{statistics.geometric_mean(counted):.2f}x, lowest {min(counted):.2f}x"
        )


def run_measured(command: Sequence[str], work: str) -> tuple[str, int]:
    """A command's output and its peak resident bytes, with caches that start empty.

    A child of this process would start its peak from this process's; a child of time(1) does not.
    """
    report = Path(work, "peak")
    output = subprocess.check_output(
        ["time", "--format=%M", f"--output={report}", *command],
        cwd=ROOT,
        env={**os.environ, "TMPDIR": work, "TORCHINDUCTOR_CACHE_DIR": f"{work}/inductor"},
        text=True,
    )
    return output, int(report.read_text()) * 1024


def compilation(workloads: Sequence[Workload], schedule: Schedule) -> None:
    table = Table(
        "Compiling: `stagecut compile`, and `torch.compile` with its first call and no cache",
        *("Model", "stagecut, s", "torch.compile, s", "Time ratio"),
        *("Weights, MB", "stagecut peak, MB", "torch.compile peak, MB"),
    )
    for workload in workloads:
        # MiniLM is a download, with no export here to compare with.
        if workload.model == "minilm":
            continue
        path = workload.path()
        ours, theirs, our_peak, their_peak = [], [], 0, 0
        for _ in range(min(schedule.rounds, 3)):
            with tempfile.TemporaryDirectory() as work:
                command = [str(BIN / "stagecut"), "compile", str(path), "-o", f"{work}/model.cut"]
                start = time.perf_counter()
                _, peak = run_measured(command, work)
                ours.append(time.perf_counter() - start)
                our_peak = max(our_peak, peak)

                output, peak = run_measured(workload.pytorch_command("compile"), work)
                theirs.append(float(output))
                their_peak = max(their_peak, peak)
        table.row(
            workload.name,
            f"{statistics.median(ours):.2f}",
            f"{statistics.median(theirs):.2f}",
            f"{statistics.median(ours) / statistics.median(theirs):.2f}",
            f"{path.with_suffix('.onnx.data').stat().st_size / 1e6:.0f}",
            f"{our_peak / 1e6:.0f}",
            f"{their_peak / 1e6:.0f}",
        )
