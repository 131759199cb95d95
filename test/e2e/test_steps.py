"""What `--emit` prints after any step compiles again, to the same results."""

import onnx
import pytest

import stagecut as sc
from conftest import assert_same, layered_model, normal, reference

STEPS = ["import", "simplify", "shard", "fuse", "split", "calls", "memory", "kernels"]


@pytest.mark.parametrize("step", STEPS)
def test_printed_mlir_compiles_again(cli, step):
    model = layered_model(rows="n")
    onnx.save(model, "model.onnx")
    cli("compile", "model.onnx", "--devices=2", "--dim=n=1..9", "--emit", step, "-o", "step.mlir")
    cli("compile", "step.mlir", "-o", "model.cut")
    executable = sc.load("model.cut")
    assert [stage["index"] for stage in executable.plan["stages"]] == [0, 1]
    request = {"x": normal(7, 32)}
    assert_same(executable.run(request), reference(model, request))


def test_options_that_come_too_late(cli):
    onnx.save(layered_model(), "model.onnx")
    cli("compile", "model.onnx", "--emit", "split", "-o", "step.mlir")
    for option, step in [
        ("--devices=2", "split"),
        ("--shard=*=0", "shard"),
        ("--dim=n=1", "import"),
    ]:
        error = cli("compile", "step.mlir", "-o", "model.cut", option, fails=True)
        assert f"{option.partition('=')[0]} takes effect in the step '{step}'" in error
