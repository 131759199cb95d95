"""Compiling and inspecting models. The compiler's library is loaded on first use."""

import json
import operator
import os
import re
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Unpack, cast, overload

import numpy as np
from numpy.typing import ArrayLike

from . import _runtime
from ._errors import CompilerWarning, Error
from ._executable import Executable, StrPath, load
from ._plan import Plan

if TYPE_CHECKING:
    from onnx import ModelProto

    from ._torch import CompiledCallable, Traced

Model: TypeAlias = "StrPath | ModelProto"
AnyModel: TypeAlias = "Model | Callable[..., Any]"


class Options(TypedDict, total=False):
    """Each is the command line's option of the same name. None stands for its default."""

    devices: int | str | Sequence[str] | None
    shard: Mapping[str, int | tuple[int, int]] | None
    plan: StrPath | Mapping[str, object] | None
    configuration: str | None
    dims: Mapping[str, int | tuple[int, int] | str] | None
    pin: Mapping[str, ArrayLike] | None
    memory: int | str | Sequence[int | str] | None
    speed: float | Sequence[float] | None
    profile: StrPath | None
    microbatch: int | str | None
    target: str | None
    opt_level: int | None


@overload
def compile(
    model: Model, *, threads: int | None = None, **options: Unpack[Options]
) -> Executable: ...
@overload
def compile(
    model: Callable[..., Any],
    example_inputs: object,
    *,
    threads: int | None = None,
    **options: Unpack[Options],
) -> "CompiledCallable": ...
def compile(
    model: AnyModel,
    example_inputs: object = None,
    *,
    threads: int | None = None,
    **options: Unpack[Options],
) -> Executable:
    """Compiles a model, and loads the result as `load` would.

    Args:
        model: A file, a ModelProto, or a PyTorch module, method or function.
        example_inputs: For PyTorch, a tuple of arguments or a dict of keyword arguments.
        devices: A count of CPU devices, or a list such as ["cpu", "cpu"].
        shard: From module pattern to a device index, or to (index, stage). A later rule wins.
        plan: A plan as `inspect` gives it, edited or in part, or a JSON file of one.
        configuration: Which of the ONNX model's device configurations counts, or "none".
        dims: From symbol or "INPUT:AXIS" to a size, to (min, max), or to an expression.
        pin: From input name to the constant that replaces it.
        memory: Per device, in bytes or as text such as "4GiB"; or a list with one for each.
        speed: The relative speed of each device.
        profile: A file from `stagecut bench --profile`, to cut by measured times.
        microbatch: The rows in each piece of a batch, or "auto" or "off".
        target: A processor other than this machine's.
        opt_level: 0 gives plain loops, to check against.
    """
    from . import _compiler

    with tempfile.TemporaryDirectory(prefix="stagecut-") as folder:
        artifact = Path(folder, "model.cut")
        source, traced = _export(model, example_inputs, folder)
        _finish(_compiler.compile(source, bytes(artifact), _encode(options, folder)))
        executable = load(artifact, threads=threads)
    return executable if traced is None else traced.attach(executable)


def inspect(model: AnyModel, example_inputs: object = None, **options: Unpack[Options]) -> Plan:
    """The plan of a model or an artifact. It takes the options of `compile`.

    Without `devices`, a model's nodes are as annotated, -1 included, and there are no stages.
    """
    if isinstance(model, str | os.PathLike) and os.path.isdir(model):
        if any(value is not None for value in options.values()):
            raise Error(f"options apply to a model, but {os.fspath(model)!r} is already compiled")
        return cast(Plan, json.loads(_runtime.read_plan(model)))

    from . import _compiler

    with tempfile.TemporaryDirectory(prefix="stagecut-") as folder:
        source, _ = _export(model, example_inputs, folder)
        output = _finish(_compiler.inspect(source, _encode(options, folder)))
    return cast(Plan, json.loads(output))


def annotate(model: Model, output: StrPath, **options: Unpack[Options]) -> None:
    """Writes a copy of an ONNX model whose nodes carry the placement that `compile` would make."""
    from . import _compiler

    with tempfile.TemporaryDirectory(prefix="stagecut-") as folder:
        source = _as_file(model, folder)
        _finish(_compiler.annotate(source, os.fsencode(output), _encode(options, folder)))


def _export(model: AnyModel, example_inputs: object, folder: str) -> "tuple[bytes, Traced | None]":
    if callable(model) != (example_inputs is not None):
        raise TypeError(
            "example inputs are needed for a module or a function, and for nothing else"
        )
    if not callable(model):
        return _as_file(model, folder), None

    from ._torch import Traced

    path = Path(folder, "model.onnx")
    return bytes(path), Traced(model, example_inputs, path)


def _as_file(model: Model, folder: str) -> bytes:
    if isinstance(model, str | os.PathLike):
        return os.fsencode(model)

    import onnx

    if not isinstance(model, onnx.ModelProto):
        raise TypeError(f"expected a path or an onnx.ModelProto, not {type(model).__name__}")
    path = Path(folder, "model.onnx")
    path.write_bytes(model.SerializeToString())
    return bytes(path)


def _encode(options: Options, folder: str) -> list[tuple[bytes, bytes]]:
    plan = options.get("plan")
    if isinstance(plan, Mapping):
        path = Path(folder, "plan.json")
        path.write_text(json.dumps(dict(plan), default=operator.index))
        options = {**options, "plan": path}
    return [(os.fsencode(name), os.fsencode(value)) for name, value in _spell(options)]


def _spell(options: Options) -> Iterator[tuple[str, str]]:
    """The options as the command line spells them."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {name!r}; there are {', '.join(Options.__annotations__)}")
    for name in (
        "devices",
        "configuration",
        "memory",
        "speed",
        "microbatch",
        "target",
        "opt_level",
    ):
        if (value := options.get(name)) is not None:
            yield name.replace("_", "-"), _join(value, ",")
    for name in ("plan", "profile"):
        if (path := options.get(name)) is not None:
            yield name, os.fsdecode(cast(StrPath, path))
    for pattern, placement in (options.get("shard") or {}).items():
        yield "shard", f"{pattern}={_join(placement, ':')}"
    for name, size in (options.get("dims") or {}).items():
        yield "dim", f"{name}={_join(size, '..')}"
    for name, constant in (options.get("pin") or {}).items():
        yield "pin", f"{name}={json.dumps(np.asarray(constant).tolist())}"


def _join(value: object, separator: str) -> str:
    return separator.join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def _finish(report: tuple[bool, bytes, bytes]) -> bytes:
    """Raises a failed report. Otherwise warns once for each warning with its notes."""
    succeeded, diagnostics, output = report
    text = diagnostics.decode(errors="backslashreplace").strip()
    if not succeeded:
        raise Error(text.removeprefix("error: "))
    for message in re.split(r"^warning: ", text, flags=re.MULTILINE):
        if message:
            warnings.warn(message.strip(), CompilerWarning, stacklevel=3)
    return output
