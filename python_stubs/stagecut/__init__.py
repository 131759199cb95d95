"""Compiles a model ahead of time into a pipeline over several devices, and runs it."""

from . import _runtime
from ._compile import annotate, compile, inspect
from ._errors import CompilerWarning, Error
from ._executable import Executable, load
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
]
__version__: str = _runtime.version()
