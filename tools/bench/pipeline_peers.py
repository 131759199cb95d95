"""Other ways to serve requests on two cores, each with the settings to choose its best from."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np

from .machine import two_cores
from .models import ROOT, Arrays, Workload
from .peer import checked_error, open_session, settings_for
from .timing import Turn


def concurrently(sessions: Sequence[Any], inputs: Arrays, seconds: float) -> float:
    """A turn of one pinned thread per session. ONNX Runtime releases the GIL while it runs."""
    warm = threading.Barrier(len(sessions))

    def rate(session: Any, core: int) -> float:
        # On Linux this binds the calling thread, not the process.
        os.sched_setaffinity(0, {core})
        session.run(None, inputs)
        warm.wait(timeout=60)
        start = time.perf_counter()
        count = 0
        while (elapsed := time.perf_counter() - start) < seconds or count < 3:
            session.run(None, inputs)
            count += 1
        return count / elapsed

    with ThreadPoolExecutor(len(sessions)) as pool:
        return 1 / sum(pool.map(rate, sessions, two_cores()))


def session_streams(workload: Workload) -> dict[str, Turn]:
    """Two streams of ONNX Runtime, each of which runs the whole model on one thread."""
    inputs = workload.inputs()
    turns: dict[str, Turn] = {}
    for name, setting in settings_for(workload, threads=1).items():
        first, second = (open_session(workload, setting, threads=1) for _ in range(2))
        # One session keeps one copy of the weights in the cache; two share no allocator.
        turns[f"{name}, one session"] = partial(concurrently, [first, first], inputs)
        turns[f"{name}, two sessions"] = partial(concurrently, [first, second], inputs)
    return turns


@contextmanager
def torch_pipelines(workload: Workload, reference: Any) -> Iterator[dict[str, Turn]]:
    """torch.distributed.pipelining, in two processes that sleep between their turns."""
    with ExitStack() as stack:
        work = stack.enter_context(tempfile.TemporaryDirectory())
        ranks: list[Any] = []
        for rank, core in enumerate(two_cores()):
            command = ["taskset", "--cpu-list", str(core), sys.executable]
            command += ["-m", "tools.bench.torch_stage", workload.name, str(rank), work]
            process = subprocess.Popen(
                command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
            )
            ranks.append(stack.enter_context(process))
            # A rank whose partner has failed would otherwise wait for it.
            stack.callback(process.kill)

        def step(kind: str, microbatches: int) -> float:
            for process in ranks:
                print(kind, microbatches, file=process.stdin, flush=True)
            answers = [process.stdout.readline() for process in ranks]
            if not all(answers):
                raise SystemExit("error: a process of torch.distributed.pipelining failed")
            return float(answers[-1])

        def turn(kind: str, microbatches: int, seconds: float) -> float:
            times = [step(kind, microbatches)]
            while sum(times) < seconds:
                times.append(step(kind, microbatches))
            return sum(times) / (len(times) * microbatches)

        turns: dict[str, Turn] = {}
        for kind in ("GPipe", "1F1B"):
            # More microbatches idle less at the ends, but hold more memory.
            for microbatches in (16, 64):
                step(kind, microbatches)
                checked_error(workload, reference, {"last_hidden_state": np.load(f"{work}/y.npy")})
                turns[f"{kind}, {microbatches} microbatches"] = partial(turn, kind, microbatches)
        yield turns
