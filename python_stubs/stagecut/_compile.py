"""Compiling and inspecting models. The compiler's library is loaded on first use."""

import json
import os
import re
import tempfile
import warnings
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypedDict, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _runtime
from ._errors import CompilerWarning, Error
from ._executable import Executable, StrPath, load
from ._plan import Plan

if TYPE_CHECKING:
    from onnx import ModelProto

Model: TypeAlias = "StrPath | ModelProto"


class Options(TypedDict, total=False):
    """Each is the command line's option of the same name. None stands for its default."""

    devices: int | str | Sequence[str] | None
    shard: Mapping[str, int | tuple[int, int]] | None
    dims: Mapping[str, int | tuple[int, int] | str] | None
    pin: Mapping[str, ArrayLike] | None
    memory: int | str | None
    target: str | None
    opt_level: int | None


def compile(model: Model, *, threads: int | None = None, **options: Unpack[Options]) -> Executable:
    """Compiles a model file or a ModelProto, and loads the result as `load` would.

    Args:
        devices: A count of CPU devices, or a list such as ["cpu", "cpu"].
        shard: From module pattern to a device index, or to (index, stage). A later rule wins.
        dims: From symbol or "INPUT:AXIS" to a size, to (min, max), or to an expression.
        pin: From input name to the constant that replaces it.
        memory: Per device, in bytes or as text such as "4GiB".
        target: A processor other than this machine's.
        opt_level: 0 gives plain loops, to check against.
    """
    from . import _compiler

    with tempfile.TemporaryDirectory(prefix="stagecut-") as folder:
        artifact = Path(folder, "model.cut")
        _finish(_compiler.compile(_as_file(model, folder), bytes(artifact), _encode(options)))
        return load(artifact, threads=threads)


def inspect(model: Model, **options: Unpack[Options]) -> Plan:
    """The plan of a model or an artifact. It takes the options of `compile`.

    Without `devices`, a model's nodes are as annotated, -1 included, and there are no stages.
    """
    if isinstance(model, str | os.PathLike) and os.path.isdir(model):
        if _encode(options):
            raise Error(f"options apply to a model, but {os.fspath(model)!r} is already compiled")
        return cast(Plan, json.loads(_runtime.read_plan(model)))

    from . import _compiler

    with tempfile.TemporaryDirectory(prefix="stagecut-") as folder:
        output = _finish(_compiler.inspect(_as_file(model, folder), _encode(options)))
    return cast(Plan, json.loads(output))


def _as_file(model: Model, folder: str) -> bytes:
    if isinstance(model, str | os.PathLike):
        return os.fsencode(model)

    import onnx

    if not isinstance(model, onnx.ModelProto):
        raise TypeError(f"expected a path or an onnx.ModelProto, not {type(model).__name__}")
    path = Path(folder, "model.onnx")
    path.write_bytes(model.SerializeToString())
    return bytes(path)


def _encode(options: Options) -> list[tuple[bytes, bytes]]:
    return [(os.fsencode(name), os.fsencode(value)) for name, value in _spell(options)]


def _spell(options: Options) -> Iterator[tuple[str, str]]:
    """The options as the command line spells them."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {name!r}; there are {', '.join(Options.__annotations__)}")
    for name in ("devices", "memory", "target", "opt_level"):
        if (value := options.get(name)) is not None:
            yield name.replace("_", "-"), _join(value, ",")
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
