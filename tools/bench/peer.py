"""ONNX Runtime, at whichever of its settings is fastest on the model."""

from dataclasses import dataclass, field
from functools import partial
from typing import Any

import onnxruntime as ort

from .machine import CORES
from .models import Arrays, Workload, relative_error
from .timing import Schedule, one_at_a_time

TOLERANCE = 1e-4


@dataclass(frozen=True)
class Setting:
    """A change to the default of every optimisation, with one spinning thread per core."""

    level: str = "ORT_ENABLE_ALL"
    fixed_sizes: bool = False
    entries: dict[str, str] = field(default_factory=dict)


def settings_for(workload: Workload, threads: int = len(CORES)) -> dict[str, Setting]:
    settings = {"default": Setting(), "no layout changes": Setting(level="ORT_ENABLE_EXTENDED")}
    if threads > 1:
        settings["dynamic blocks"] = Setting(entries={"session.dynamic_block_base": "4"})
        # The list numbers processors from 1, and leaves out the calling thread.
        cores = ";".join(str(core + 1) for core in CORES[1:threads])
        settings["pinned"] = Setting(entries={"session.intra_op_thread_affinities": cores})
    if workload.dims:
        settings["fixed sizes"] = Setting(fixed_sizes=True)
    return settings


def open_session(workload: Workload, setting: Setting, threads: int = len(CORES)) -> Any:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = getattr(ort.GraphOptimizationLevel, setting.level)
    for key, value in setting.entries.items():
        options.add_session_config_entry(key, value)
    if setting.fixed_sizes:
        for name, size in workload.dims.items():
            options.add_free_dimension_override_by_name(name, size)
    path = str(workload.path())
    return ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def fastest_session(workload: Workload, schedule: Schedule) -> tuple[str, Any]:
    inputs = workload.inputs()
    sessions = {name: open_session(workload, s) for name, s in settings_for(workload).items()}
    best = schedule.fastest(
        {name: one_at_a_time(partial(s.run, None, inputs)) for name, s in sessions.items()}
    )
    return best, sessions[best]


def checked_error(workload: Workload, session: Any, outputs: Arrays) -> float:
    """The worst output's error. A wrong answer ends the run, since its speed means nothing."""
    names = [output.name for output in session.get_outputs()]
    expected = session.run(names, workload.inputs())
    errors = [relative_error(outputs[n], e) for n, e in zip(names, expected, strict=True)]
    if not all(error <= TOLERANCE for error in errors):
        raise SystemExit(f"error: {workload.name} differs from ONNX Runtime by {errors} in {names}")
    return max(errors)
