"""Loading and running artifacts."""

import json
import os
from collections import deque
from collections.abc import Generator, Iterable, Mapping
from functools import cached_property
from typing import Any, cast

from numpy.typing import ArrayLike, NDArray

from . import _runtime
from ._plan import Plan

StrPath = str | os.PathLike[str]
Inputs = Mapping[str, ArrayLike]
Outputs = dict[str, NDArray[Any]]


class Executable:
    """A compiled model, loaded on its devices. Any number of threads may use it at once."""

    def __init__(self, native: _runtime.Executable) -> None:
        self._native = native

    def run(self, inputs: Inputs) -> Outputs:
        """Runs one request, and returns new arrays by output name, in the model's order."""
        return self._native.run(inputs)

    def map(self, requests: Iterable[Inputs]) -> Generator[Outputs, None, None]:
        """Runs requests as a pipeline, and yields their outputs in order.

        It reads only as far ahead as keeps every device busy, and copies each request as it
        reads it. An error, whether from a request or from `requests`, is raised in its turn.
        """
        depth = self._native.pipeline_depth()
        submitted = map(self._native.submit, requests)
        in_flight: deque[_runtime.Request] = deque()
        failure = None
        try:
            while True:
                try:
                    in_flight.append(next(submitted))
                except StopIteration:
                    break
                except Exception as error:
                    failure = error
                    break
                # One more than the depth, so that it stays full while the caller has a result.
                if len(in_flight) > depth:
                    yield _finish_oldest(in_flight)
            while in_flight:
                yield _finish_oldest(in_flight)
            if failure is not None:
                raise failure
        finally:
            # Its traceback holds this frame.
            failure = None
            while in_flight:
                in_flight.pop().abandon()

    def save(self, path: StrPath) -> None:
        """Writes the artifact, whole or not at all. It replaces only an earlier artifact."""
        self._native.save(path)

    @cached_property
    def plan(self) -> Plan:
        """The inputs, the outputs, the stages, and where each node runs."""
        return cast(Plan, json.loads(self._native.plan()))


def _finish_oldest(in_flight: deque[_runtime.Request]) -> Outputs:
    # An interrupted request stays queued, to be abandoned after the newer ones.
    outputs = in_flight[0].wait()
    in_flight.popleft()
    return outputs


def load(path: StrPath, *, threads: int | None = None) -> Executable:
    """Loads an artifact, which holds native code: trust it as you would a program.

    `threads` is per CPU device. By default the devices divide the process's cores.
    """
    return Executable(_runtime.Executable(path, threads or 0))
