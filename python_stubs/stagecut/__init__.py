"""Compiles a model ahead of time into a pipeline over several devices, and runs it."""

from . import _runtime
from ._compile import annotate, compile, inspect
from ._errors import CompilerWarning, Error
from ._executable import Executable, load
from ._marks import set_shard, shard_guard
from ._plan import Plan

__all__ = [
    "CompilerWarning",
    "Error",
    "Executable",
    "Plan",
    "annotate",
    "compile",
    "inspect",
    "load",
    "set_shard",
    "shard_guard",
]
__version__: str = _runtime.version()
