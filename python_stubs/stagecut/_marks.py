"""Marks that place a framework's ops without editing the model.

A mark does nothing until an adapter traces the model. The adapter then supplies the context
manager that labels the traced ops.
"""

import functools
import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any, TypeVar, cast

Placement = tuple[int, int]
Labeller = Callable[[Placement], AbstractContextManager[object]]
Target = TypeVar("Target", bound=Callable[..., Any])

# A plain attribute, so that a marked module copies and pickles as it did before.
_MARK = "_stagecut_placement"
_WRAPPER = "_stagecut_wrapper"
_labeller: ContextVar[Labeller] = ContextVar("labeller", default=nullcontext)


def shard_guard(index: int = -1, stage: int = -1) -> AbstractContextManager[None]:
    """Places the ops that are traced inside it. An inner guard replaces both fields, even by -1."""
    return _guard(_placement(index, stage))


def set_shard(target: Target, index: int = -1, stage: int = -1) -> Target:
    """Marks a module in place and returns it, or returns a marked wrapper of another callable.

    A mark inside it wins, and marking it again replaces the mark.
    """
    placement = _placement(index, stage)
    if is_module(target):
        setattr(target, _MARK, placement)
        return target
    if not callable(target):
        raise TypeError(f"set_shard takes a module or a callable, not {type(target).__name__}")
    # Other decorators copy attributes, so a wrapper of ours is known by its pointing to itself.
    wrapper, inner = getattr(target, _WRAPPER, (None, None))
    function: Any = inner if wrapper is target else target

    @functools.wraps(function)
    def marked(*args: Any, **kwargs: Any) -> Any:
        with _guard(placement):
            return function(*args, **kwargs)

    setattr(marked, _WRAPPER, (marked, function))
    return cast(Target, marked)


def is_module(value: object) -> bool:
    """Without importing PyTorch: if nobody has, there are no modules."""
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].nn.Module)


def guard_of(module: object) -> AbstractContextManager[None]:
    """What a call of `module` is to be traced in."""
    placement = getattr(module, "__dict__", {}).get(_MARK)
    return nullcontext() if placement is None else _guard(placement)


@contextmanager
def tracing(labeller: Labeller) -> Iterator[None]:
    token = _labeller.set(labeller)
    try:
        yield
    finally:
        _labeller.reset(token)


@contextmanager
def _guard(placement: Placement) -> Iterator[None]:
    with _labeller.get()(placement):
        yield


def _placement(index: int, stage: int) -> Placement:
    """Order and range are for the compiler to judge."""
    return operator.index(index), operator.index(stage)
