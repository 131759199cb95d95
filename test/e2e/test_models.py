"""Real models against ONNX Runtime, whole and split."""

import functools
import math

import onnx
import pytest

import stagecut as sc
from conftest import assert_same, reference
from tools.bench.models import MINILM, SUITE, Workload

# What packing may add to a weight file by padding its panels, and what folding may add in masks.
SLACK = 1.02
SMALL_BYTES = 256 * 1024


@functools.cache
def expected_outputs(workload):
    return reference(workload.path(), workload.inputs())


def stored_bytes(tensor, op):
    """The most that an initializer takes in the form that this kind of op reads."""
    size = math.prod(tensor.dims) * onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type).itemsize
    # Winograd's F(4,3) reads a 3x3 filter as 6x6.
    return size * 4 if op == "Conv" and tensor.dims[2:] == [3, 3] else size


def weight_bytes_read(path, plan, devices):
    """For each device, the bytes of the initializers that the nodes placed on it depend on.

    A tied embedding counts twice: Gather reads it as rows, and MatMul packed.
    """
    graph = onnx.load(path, load_external_data=False).graph
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    placed = {node["name"]: node["index"] for node in plan["nodes"]}
    sources = {name: {name} for name in tensors}
    read = [set() for _ in range(devices)]
    for node in graph.node:
        reached = set().union(*(sources.get(name, ()) for name in node.input))
        if node.name in placed:
            read[placed[node.name]] |= {(name, node.op_type) for name in reached}
        else:
            sources.update(dict.fromkeys(node.output, reached))
    return [sum(stored_bytes(tensors[name], op) for name, op in uses) for uses in read]


@pytest.mark.parametrize("devices", [1, 2, 4])
@pytest.mark.parametrize(
    "workload",
    [pytest.param(w, id=w.name, marks=[] if w == MINILM else pytest.mark.full) for w in SUITE],
)
def test_split_model_matches_and_stores_only_what_each_device_reads(workload, devices, tmp_path):
    executable = sc.compile(workload.path(), devices=devices, dims=workload.dims)
    assert_same(executable.run(workload.inputs()), expected_outputs(workload))
    assert {stage["index"] for stage in executable.plan["stages"]} == set(range(devices))

    artifact = tmp_path / "model.cut"
    executable.save(artifact)
    for index, read in enumerate(weight_bytes_read(workload.path(), executable.plan, devices)):
        stored = (artifact / f"device{index}.weights").stat().st_size
        assert stored <= read * SLACK + SMALL_BYTES, f"device {index}"


def test_one_split_minilm_artifact_serves_every_length():
    dims = {"batch_size": 1, "sequence_length": (1, 512)}
    executable = sc.compile(MINILM.path(), devices=2, dims=dims)
    workloads = [Workload(MINILM.model, tokens) for tokens in (512, 1, 2, 7, 33, 128, 257, 511)]
    results = executable.map(workload.inputs() for workload in workloads)
    for workload, outputs in zip(workloads, results, strict=True):
        assert_same(outputs, expected_outputs(workload))
