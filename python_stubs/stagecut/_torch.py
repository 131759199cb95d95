"""A PyTorch callable's arguments and results, as the flat tensors of a compiled model."""

import enum
import inspect
import itertools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from torch.utils import _pytree as pytree

from . import _marks, _torch_export
from ._errors import Error
from ._executable import Executable


class Traced:
    """Exports `model` at the example's sizes, and remembers the forms of its call and result."""

    def __init__(self, model: Callable[..., Any], example_inputs: object, path: Path) -> None:
        owner = getattr(inspect.unwrap(model), "__self__", None)
        root: Any = model if _marks.is_module(model) else owner if _marks.is_module(owner) else None
        self._signature = inspect.signature(root.forward if _marks.is_module(model) else model)
        if isinstance(example_inputs, Mapping):
            bound = self._signature.bind(**example_inputs)
        elif isinstance(example_inputs, tuple | list):
            bound = self._signature.bind(*example_inputs)
        else:
            bound = self._signature.bind(example_inputs)
        passed = set(bound.arguments)
        for leaf in pytree.tree_leaves(dict(bound.arguments)):
            _placeholder(leaf)
        all_positional = not bound.kwargs and all(map(torch.is_tensor, bound.args))
        count = len(bound.args)
        leaves, structure = self._flatten(bound)
        tensors = {name: leaf for name, leaf in leaves.items() if torch.is_tensor(leaf)}
        self._tensor_names = set(tensors)
        # The commonest form of call needs no binding, which would cost more than a small model.
        self._positional = list(tensors) if all_positional and count == len(tensors) else None
        self._fixed = {name: leaf for name, leaf in leaves.items() if name not in tensors}

        def run(*given: Any) -> list[Any]:
            filled = leaves | dict(zip(tensors, given, strict=True))
            # Decorators can tell how an argument is passed, so the call keeps the example's form.
            bound.arguments.clear()
            for name, value in pytree.tree_unflatten(filled.values(), structure).items():
                if name in passed or pytree.tree_any(torch.is_tensor, value):
                    bound.arguments[name] = value
            args, kwargs = bound.args, bound.kwargs
            if isinstance(example_inputs, Mapping):
                args, kwargs = (), dict(zip(bound.arguments, args, strict=False)) | kwargs
            # A method is not reached through its module's call, so it gets the mark here.
            with _marks.guard_of(owner):
                result = model(*args, **kwargs)
            results, self._result_structure = pytree.tree_flatten(result)
            self._result_leaves = [_placeholder(leaf) for leaf in results]
            return [leaf for leaf in results if torch.is_tensor(leaf)]

        _torch_export.export(root, run, tensors, path)

    def attach(self, executable: Executable) -> "CompiledCallable":
        return CompiledCallable(executable, self)

    def inputs(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        names = self._positional
        if names is not None and not kwargs and len(args) == len(names):
            return dict(zip(names, map(_as_array, names, args), strict=True))
        leaves, _ = self._flatten(self._signature.bind(*args, **kwargs))
        for name, fixed in self._fixed.items():
            given = leaves.pop(name, _MISSING)
            if given is not fixed and not (type(given) is type(fixed) and given == fixed):
                raise Error(f"the model was compiled for {name}={fixed!r}; compile it again")
        if leaves.keys() != self._tensor_names:
            raise Error(
                f"the model was compiled for the tensors {sorted(self._tensor_names)}, "
                f"but was given {sorted(leaves)}"
            )
        return {name: _as_array(name, leaf) for name, leaf in leaves.items()}

    def result(self, outputs: Mapping[str, Any]) -> Any:
        tensors = (torch.from_numpy(outputs[f"output.{n}"]) for n in itertools.count())
        leaves = [next(tensors) if leaf is _TENSOR else leaf for leaf in self._result_leaves]
        return pytree.tree_unflatten(leaves, self._result_structure)

    @staticmethod
    def _flatten(bound: inspect.BoundArguments) -> tuple[dict[str, Any], Any]:
        """Leaves by name, such as "x" or "batch['mask']". Defaults count as given."""
        bound.apply_defaults()
        leaves, structure = pytree.tree_flatten_with_path(dict(bound.arguments))
        return {path[0].key + pytree.keystr(path[1:]): leaf for path, leaf in leaves}, structure


class CompiledCallable(Executable):
    """An executable that can also be called as the model was."""

    def __init__(self, executable: Executable, traced: Traced) -> None:
        super().__init__(executable._native)
        self._traced = traced

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self._traced.result(self.run(self._traced.inputs(args, kwargs)))


_TENSOR, _MISSING = object(), object()


def _placeholder(leaf: object) -> object:
    if torch.is_tensor(leaf):
        return _TENSOR
    if leaf is None or isinstance(leaf, int | float | str | enum.Enum | torch.dtype):
        return leaf
    # Such an object could change between calls without a trace of it here.
    raise Error(
        "arguments and results have to be tensors, constants or containers of them, not "
        f"{type(leaf).__name__}; for a transformers cache, pass use_cache=False"
    )


def _as_array(name: str, tensor: Any) -> Any:
    """Shares the tensor's memory."""
    if not torch.is_tensor(tensor):
        raise Error(f"{name} has to be a tensor, not {type(tensor).__name__}")
    if tensor.requires_grad and torch.is_grad_enabled():
        raise Error(f"{name} requires a gradient, which a compiled model does not give; detach it")
    try:
        return tensor.detach().resolve_neg().numpy()
    except TypeError as error:
        raise Error(f"{name} cannot be read: {error}") from error
