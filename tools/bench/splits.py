"""The benchmarks of a model that is split, with no hints, over two devices of one core each."""

import itertools
import json
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import numpy as np

import stagecut as sc

from .machine import BIN
from .models import Arrays, Workload
from .peer import Setting, checked_error, open_session
from .pipeline_peers import session_streams, torch_pipelines
from .table import Table
from .timing import Schedule, Turn, one_at_a_time


def busy_seconds(command: Sequence[str], trace: Path) -> list[float]:
    """Each device's time per request in a full pipeline, from a trace of `stagecut bench`."""
    subprocess.run([*command, "--trace", trace], stdout=subprocess.DEVNULL, check=True)
    runs = defaultdict(list)
    for event in json.loads(trace.read_text())["traceEvents"]:
        if event.get("cat") == "stage":
            runs[event["tid"] - 1, event["args"]["stage"]].append(event)
    busy = [0.0, 0.0]
    for (device, _), events in runs.items():
        # A request that is cut into microbatches runs a stage several times.
        requests: dict[int, float] = defaultdict(float)
        for event in events:
            requests[event["args"]["request"]] += event["dur"] / 1e6
        busy[device] += statistics.median(requests.values())
    return busy


def imbalance(seconds: Sequence[float]) -> float:
    return max(seconds) / statistics.mean(seconds)


def balance(workloads: Sequence[Workload], schedule: Schedule) -> None:
    table = Table(
        "Each device's busy time per request, in ms",
        *("Model", "Device 0", "Device 1", "Busiest / mean"),
        *("Predicted 0", "Predicted 1", "Predicted ratio", "Error"),
    )
    for workload in workloads:
        inputs = workload.inputs()
        executable = sc.compile(workload.path(), devices=2, dims=workload.dims, threads=1)
        error = checked_error(workload, open_session(workload, Setting()), executable.run(inputs))
        with tempfile.TemporaryDirectory() as work:
            executable.save(f"{work}/model.cut")
            command = [str(BIN / "stagecut"), "bench", f"{work}/model.cut", "--threads=1"]
            command.append(f"--seconds={2 * schedule.seconds}")
            for name, array in inputs.items():
                np.save(f"{work}/{name}.npy", array)
                command.append(f"--input={name}={work}/{name}.npy")
            rounds = [
                busy_seconds(command, Path(work, "trace.json"))
                for _ in range(min(schedule.rounds, 3))
            ]
        measured = [statistics.median(device) for device in zip(*rounds, strict=True)]
        predicted = [
            sum(s["predicted_seconds"] for s in executable.plan["stages"] if s["index"] == device)
            for device in range(2)
        ]
        table.row(
            workload.name,
            *(f"{seconds * 1e3:.2f}" for seconds in measured),
            f"{imbalance(measured):.3f}",
            *(f"{seconds * 1e3:.2f}" for seconds in predicted),
            f"{imbalance(predicted):.3f}",
            f"{error:.1e}",
        )


def pipelined(executable: sc.Executable, inputs: Arrays) -> Turn:
    """The mean time between at least five results, once the pipeline is full."""

    def turn(seconds: float) -> float:
        with closing(executable.map(itertools.repeat(inputs))) as results:
            next(results)
            next(results)
            start = time.perf_counter()
            count = 0
            while (elapsed := time.perf_counter() - start) < seconds or count < 5:
                next(results)
                count += 1
        return elapsed / count

    return turn


def pipeline(workloads: Sequence[Workload], schedule: Schedule) -> None:
    table = Table(
        "Requests per second on two cores, and two devices' speed-up over each other column",
        *("Model", "Two devices", "One device, one core", "ONNX Runtime streams"),
        *("torch.distributed.pipelining", "Error", "Peers' settings"),
    )
    for workload in workloads:
        inputs = workload.inputs()
        reference = open_session(workload, Setting())
        turns, errors, settings = {}, [], []
        for name, devices in (("two", 2), ("one", 1)):
            executable = sc.compile(workload.path(), devices=devices, dims=workload.dims, threads=1)
            errors.append(checked_error(workload, reference, executable.run(inputs)))
            turns[name] = pipelined(executable, inputs)
        with ExitStack() as stack:
            peers = {"streams": session_streams(workload)}
            if workload.model == "minilm":
                peers["torch"] = stack.enter_context(torch_pipelines(workload, reference))
            for name, candidates in peers.items():
                settings.append(schedule.fastest(candidates))
                turns[name] = candidates[settings[-1]]
            times = schedule.medians(turns)
        cells = {name: f"{1 / t:.2f} ({t / times['two']:.2f}x)" for name, t in times.items()}
        table.row(
            workload.name,
            f"{1 / times['two']:.2f}",
            *(cells.get(name, "-") for name in ("one", "streams", "torch")),
            f"{max(errors):.1e}",
            "; ".join(settings),
        )


def microbatch(workloads: Sequence[Workload], schedule: Schedule) -> None:
    table = Table(
        "Latency of one batch on two devices, in ms",
        *("Model", "Microbatches", "Whole batch", "Speed-up", "Pieces", "Error"),
    )
    for workload in workloads:
        inputs = workload.inputs()
        reference = open_session(workload, Setting())
        build = partial(sc.compile, workload.path(), devices=2, dims=workload.dims, threads=1)
        executables = {"auto": build(microbatch="auto"), "off": build(microbatch="off")}
        error = max(checked_error(workload, reference, e.run(inputs)) for e in executables.values())
        times = schedule.medians(
            {name: one_at_a_time(partial(e.run, inputs)) for name, e in executables.items()}
        )
        table.row(
            workload.name,
            f"{times['auto'] * 1e3:.2f}",
            f"{times['off'] * 1e3:.2f}",
            f"{times['off'] / times['auto']:.2f}x",
            str(executables["auto"].plan["microbatch"]["pieces"]),
            f"{error:.1e}",
        )
