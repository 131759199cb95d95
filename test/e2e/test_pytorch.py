"""PyTorch modules and functions, marked from outside, against eager PyTorch."""

import copy
import pickle
import subprocess
import sys

import pytest

import stagecut as sc
from conftest import assert_same

full = pytest.mark.full


@pytest.fixture
def torch():
    import torch

    torch.manual_seed(0)
    return torch


def chain(torch, length=4):
    return torch.nn.Sequential(*(torch.nn.Linear(8, 8) for _ in range(length))).eval()


def placements(plan, by):
    return {(node[by], node["index"], node["stage"]) for node in plan["nodes"]}


def assert_like_eager(torch, compiled, model, *args, **kwargs):
    with torch.no_grad():
        expected, structure = torch.utils._pytree.tree_flatten(model(*args, **kwargs))
    actual, actual_structure = torch.utils._pytree.tree_flatten(compiled(*args, **kwargs))
    assert actual_structure == structure
    for got, want in zip(actual, expected, strict=True):
        if torch.is_tensor(want):
            assert_same({"y": got.numpy()}, {"y": want.detach().numpy()})
        else:
            assert got == want


def test_marks_need_no_framework():
    script = """
import sys, stagecut as sc
with sc.shard_guard(1, 2):
    assert sc.set_shard(lambda x: x + 1, 0)(1) == 2
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=sc.__path__[0] + "/..", check=True)
    with pytest.raises(TypeError, match="module or a callable"):
        sc.set_shard("encoder", 0)
    with pytest.raises(TypeError):
        sc.shard_guard(index=0.5)


@full
def test_marks_read_back_and_are_refused_for_their_order(torch):
    model, x = chain(torch), torch.randn(2, 8)
    marks = [(1, 2), (2, 3), (3, 4), (4, 1)]
    for layer, mark in zip(model, marks, strict=True):
        sc.set_shard(layer, *mark)
    expected = {(str(number), *mark) for number, mark in enumerate(marks)}
    assert placements(sc.inspect(model, (x,)), "module") == expected
    with pytest.raises(sc.Error, match=r"module '3' \(device 4, stage 1\) reads the result"):
        sc.compile(model, (x,), devices=5)


@full
def test_inner_marks_and_later_marks_win(torch):
    model, x = chain(torch, 2), torch.randn(2, 8)
    keys = list(model.state_dict())
    assert sc.set_shard(model, 0, 5) is model
    assert placements(sc.inspect(model, x), "module") == {("0", 0, 5), ("1", 0, 5)}
    sc.set_shard(sc.set_shard(model[1], 3, 3), 1)
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert list(twin.state_dict()) == keys
        assert placements(sc.inspect(twin, x), "module") == {("0", 0, 5), ("1", 1, -1)}
    assert ("0", 0, 5) in placements(sc.inspect(model.forward, x), "module")


@full
def test_guards_nest(torch):
    cos = sc.set_shard(sc.set_shard(torch.cos, 7, 7), 2, 3)

    class Model(torch.nn.Module):
        def forward(self, x):
            x = x.exp()
            with sc.shard_guard(1, 1):
                with sc.shard_guard(stage=2):
                    with sc.shard_guard(), torch.no_grad():
                        x = x.tanh()
                    x = x.sin()
                try:
                    with sc.shard_guard(9, 9):
                        raise ValueError
                except ValueError:
                    x = cos(x.abs())
            return x.neg()

    inner = {("Tanh", -1, -1), ("Sin", -1, 2), ("Abs", 1, 1), ("Cos", 2, 3)}
    x = torch.randn(3)
    assert placements(sc.inspect(Model(), x), "op") == inner | {("Exp", -1, -1), ("Neg", -1, -1)}
    marked = sc.set_shard(Model(), 0, 0)
    assert placements(sc.inspect(marked, x), "op") == inner | {("Exp", 0, 0), ("Neg", 0, 0)}


@full
def test_call_takes_and_returns_what_the_model_does(torch):
    layers = chain(torch)

    def model(x, scale=2, *, extra, unused=None):
        y = layers(x) * scale + extra["bias"]
        return {"y": y, "again": [y, x], "scale": scale, "nothing": None}

    x = torch.randn(8, 8)
    compiled = sc.compile(model, {"x": x, "extra": {"bias": x}, "unused": x}, devices=2)
    assert len(compiled.plan["stages"]) == 2
    others = {"extra": {"bias": torch.randn(8, 8)}, "unused": x}
    assert_like_eager(torch, compiled, model, torch.randn(8, 8).T, 2, **others)
    first = compiled(x, **others)
    kept = first["y"].clone()
    compiled(-x, **others)
    assert torch.equal(first["y"], kept)

    for arguments, message in [
        ((x, 3), "compiled for scale=2"),
        ((x[:4],), "input 'x'"),
        ((x.double(),), "float64"),
        ((x.bfloat16(),), "x cannot be read"),
        ((x.clone().requires_grad_(),), "x requires a gradient"),
        (([x],), "compiled for the tensors"),
    ]:
        with pytest.raises(sc.Error, match=message):
            compiled(*arguments, **others)


@full
def test_lists_of_tensors(torch):
    def model(x):
        return [*x.split(3, -1), *x.split([1, 4]), *x.chunk(2, 1), *x.unbind()]

    x = torch.randn(5, 7)
    assert_like_eager(torch, sc.compile(model, x), model, x)


@full
def test_what_export_would_lose_is_refused(torch):
    class Counting(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.register_buffer("calls", torch.zeros(1))

        def forward(self, x):
            return x + self.calls.add_(1)

    attend = torch.nn.functional.scaled_dot_product_attention
    x = torch.randn(2, 4, 4, 4)
    for model, message in [
        (torch.nn.Sequential(torch.nn.Dropout()), r"dropout in module '0'.*\.eval\(\)"),
        (torch.nn.BatchNorm2d(4), r"batch_norm.*\.eval\(\)"),
        (lambda x: attend(x, x, x, dropout_p=0.5), r"attention.*\.eval\(\)"),
        (lambda x: x + torch.rand_like(x), "random"),
        (Counting(), "changes 'calls' in place"),
        (lambda x: x.mul_(2) + 1, "changes an input in place"),
        (lambda x: x if x.sum() > 0 else -x, "cannot trace"),
    ]:
        with pytest.raises(sc.Error, match=message):
            sc.compile(model, x)
    with pytest.raises(sc.Error, match="not ndarray"):
        sc.compile(lambda x, table: x + torch.from_numpy(table), (x, x.numpy()))


@full
@pytest.mark.parametrize(
    ("name", "first", "second"),
    [
        ("google-bert/bert-base-uncased", "encoder.layer.0", "encoder.layer.4"),
        ("openai-community/gpt2", "h.0", "h.4"),
        ("microsoft/resnet-50", "encoder.stages.0", "encoder.stages.2"),
    ],
)
def test_published_models(torch, name, first, second):
    import transformers

    model = transformers.AutoModel.from_pretrained(name).eval()
    sc.set_shard(model.get_submodule(first), index=0)
    sc.set_shard(model.get_submodule(second), index=1)

    def request():
        if model.main_input_name == "pixel_values":
            return {"pixel_values": torch.randn(1, 3, 224, 224)}
        mask = (torch.arange(24) < 20).long()[None]
        return {
            "input_ids": torch.randint(1000, 9000, (1, 24)),
            "attention_mask": mask,
            "use_cache": False,
        }

    compiled = sc.compile(model, request(), devices=2)
    for module, index in [(first, 0), (second, 1)]:
        inside = [
            node for node in compiled.plan["nodes"] if node["module"].startswith(module + ".")
        ]
        assert {node["index"] for node in inside} == {index}
    assert_like_eager(torch, compiled, model, **request())
