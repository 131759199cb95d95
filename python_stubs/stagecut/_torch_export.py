"""From a PyTorch callable to an ONNX file whose nodes carry its marks."""

import ast
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import torch
from torch.fx import traceback
from torch.nn.modules import module as hooks

from . import _marks
from ._errors import Error

_LABEL = "stagecut"
_SCOPES = "pkg.torch.onnx.name_scopes"
# The attribute under which the wrapper holds the model. It must not show in module paths.
_ROOT = "root"


def _split_with_sizes(x: Any, sizes: Sequence[int], dim: int = 0) -> list[Any]:
    starts = itertools.accumulate(sizes, initial=0)
    return [x.narrow(dim, start, size) for start, size in zip(starts, sizes, strict=False)]


def _split(x: Any, size: int, dim: int = 0) -> list[Any]:
    length = x.shape[dim]
    return _split_with_sizes(
        x, [min(size, length - start) for start in range(0, length, size)], dim
    )


# Unoptimised, the exporter writes these as ONNX sequences, which the importer refuses.
_AS_SLICES = {
    torch.ops.aten.split.Tensor: _split,
    torch.ops.aten.split_with_sizes.default: _split_with_sizes,
}


class _Wrapper(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, owner: Any, function: Callable[..., Sequence[Any]]) -> None:
        super().__init__()
        setattr(self, _ROOT, owner)
        self.function = function

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        # Copies, or a tensor that is returned twice would become one output.
        return tuple(tensor.clone() for tensor in self.function(*tensors))


def export(
    owner: Any, function: Callable[..., Sequence[Any]], examples: dict[str, Any], path: Path
) -> None:
    """Writes `function`, from tensors to tensors. Module paths start at `owner`, if it is given."""
    # Copies, or one tensor given for two inputs would become one input.
    tensors = tuple(tensor.detach().clone() for tensor in examples.values())
    with traceback.preserve_node_meta():
        with _explained("trace"), _following_marks():
            program = torch.export.export(_Wrapper(owner, function), tensors, strict=False)
        _refuse_training(program)
        with _explained("convert"):
            program = program.run_decompositions(_AS_SLICES)
            # The optimiser would drop the scopes that lead back to modules and marks.
            converted = torch.onnx.export(
                program,
                input_names=list(examples),
                output_names=[
                    f"output.{n}" for n in range(len(program.graph_signature.user_outputs))
                ],
                optimize=False,
                verbose=False,
            )
    _refuse_mutation(converted.exported_program)
    _copy_labels(converted.exported_program.graph, converted.model.graph)
    converted.save(path, external_data=True)


@contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise Error(f"PyTorch cannot {action} the model: {error}") from error


@contextmanager
def _following_marks() -> Iterator[None]:
    """Enters a marked module's guard for each of its calls, without touching the module."""
    thread = threading.get_ident()
    calls: list[ExitStack] = []

    def enter(module: Any, _: Any) -> None:
        if threading.get_ident() == thread:
            calls.append(ExitStack())
            calls[-1].enter_context(_marks.guard_of(module))

    def leave(*_: Any) -> None:
        if threading.get_ident() == thread:
            calls.pop().close()

    with (
        _marks.tracing(lambda placement: traceback.annotate({_LABEL: placement})),
        hooks.register_module_forward_pre_hook(enter),
        hooks.register_module_forward_hook(leave, always_call=True),
    ):
        yield


def _unwrapped(path: str) -> str:
    return path.removeprefix(_ROOT).removeprefix(".")


def _refuse_training(program: Any) -> None:
    """ONNX export would silently turn these into their inference forms."""
    for graph in program.graph_module.modules():
        for node in graph.graph.nodes if isinstance(graph, torch.fx.GraphModule) else []:
            schema = getattr(node.target, "_schema", None)
            if schema is None:
                continue
            given = {argument.name: argument.default_value for argument in schema.arguments}
            given |= dict(zip(given, node.args, strict=False)) | node.kwargs
            switches = [given[n] for n in ("train", "training", "p", "dropout_p") if n in given]
            affected = torch.Tag.nondeterministic_seeded in node.target.tags or (
                "batch_norm" in schema.name and switches
            )
            if affected and all(switch not in (False, 0) for switch in switches):
                paths = [path for path, _ in node.meta.get("nn_module_stack", {}).values()]
                module = _unwrapped(paths[-1]) if paths else ""
                raise Error(
                    f"{schema.name}{f' in module {module!r}' if module else ''} draws random "
                    "numbers or uses the batch's statistics; call .eval() on the model first"
                )


def _refuse_mutation(program: Any) -> None:
    """The update would be missing from the ONNX graph."""
    for output in program.graph_signature.output_specs:
        if output.kind != torch.export.graph_signature.OutputKind.USER_OUTPUT:
            is_input = output.kind == torch.export.graph_signature.OutputKind.USER_INPUT_MUTATION
            what = "an input" if is_input else repr(_unwrapped(output.target))
            raise Error(f"the model changes {what} in place, which a compiled model cannot do")


def _copy_labels(traced: Any, graph: Any) -> None:
    labels = {node.name: node.meta.get("custom", {}).get(_LABEL) for node in traced.nodes}
    for node in graph.all_nodes():
        if _SCOPES not in node.metadata_props:
            continue
        *modules, name = ast.literal_eval(node.metadata_props[_SCOPES])
        node.metadata_props[_SCOPES] = repr([*map(_unwrapped, modules), name])
        if labels.get(name) is not None:
            index, stage = labels[name]
            node.metadata_props.update({"stagecut.index": str(index), "stagecut.stage": str(stage)})
