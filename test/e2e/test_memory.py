"""The plan's figures, and its peaks against the memory that a process really takes."""

import json
import os
import subprocess
import sys

import pytest

import stagecut as sc
from conftest import layered_model, normal, parse_model
from tools.bench.models import WORKLOADS

# Prints the plan, and how far resident memory grows with every channel full. The plan counts the
# caller's buffers of one request, so those of the others in flight are touched beforehand. A tiny
# artifact runs first, to page in the libraries.
MEASURE = """
import ctypes, json, sys
import numpy as np
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p

class Input(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("type", c_int32), ("rank", c_size_t),
                ("shape", ctypes.POINTER(c_int64)), ("data", c_void_p)]

class Output(ctypes.Structure):
    _fields_ = [("data", c_void_p), ("bytes", c_size_t)]

library, tiny, artifact, threads = sys.argv[1:]
runtime = ctypes.CDLL(library)
runtime.stagecutFunction.restype = c_void_p
runtime.stagecutPlan.restype = c_char_p

def resident():
    with open("/proc/self/smaps_rollup") as file:
        return next(1024 * int(line.split()[1]) for line in file if line.startswith("Rss:"))

def measure(path):
    text = c_char_p()
    assert runtime.stagecutReadPlan(path.encode(), byref(text)) == 0
    ports = json.loads(text.value)
    xs, *results = (
        [np.ones(port["shape"], port["type"]) for port in ports[key]]
        for key in ["inputs"] + ["outputs"] * 12
    )
    given = (Input * len(xs))()
    for x, entry in zip(xs, given):
        entry.type = {"float32": 1, "int64": 7}[x.dtype.name]
        entry.rank, entry.shape, entry.data = x.ndim, x.ctypes.shape_as(c_int64), x.ctypes.data
    before = resident() - sum(array.nbytes for array in xs + results[0])

    executable = c_void_p()
    assert runtime.stagecutLoad(path.encode(), byref(c_int32(int(threads))), byref(executable)) == 0
    function = c_void_p(runtime.stagecutFunction(executable, c_size_t(0)))
    requests = [c_void_p() for _ in results]
    for ys, request in zip(results, requests):
        outputs = (Output * len(ys))(*((y.ctypes.data, y.nbytes) for y in ys))
        arguments = given, c_size_t(len(xs)), outputs, c_size_t(len(ys)), byref(request)
        assert runtime.stagecutSubmit(function, *arguments) == 0
    for request in requests:
        assert runtime.stagecutWait(request, c_double(-1)) == 0
    return resident() - before, json.loads(runtime.stagecutPlan(function))

measure(tiny)
print(json.dumps(measure(artifact)))
"""


def slow_reader(rows, width):
    """A light stage far ahead of a heavy one, with a value that skips the stage between."""
    return parse_model(
        f"""g (float[{rows},{width}] x) => (float[{rows},{width}] y) {{
            ["/a/Softmax"] a = Softmax(x)
            ["/b/Softmax"] b = Softmax(a)
            ["/c/MatMul"] c = MatMul(b, w)  ["/c/Softmax"] d = Softmax(c)
            ["/c/MatMul_1"] e = MatMul(d, w)  ["/c/Add"] y = Add(e, a)
        }}""",
        w=normal(width, width),
    )


def convolutions():
    return parse_model(
        """g (float[4,32,96,96] x) => (float[4,32,96,96] y) {
            a = Conv<pads = [1, 1, 1, 1]>(x, v)  b = Relu(a)  y = Conv<pads = [1, 1, 1, 1]>(b, w)
        }""",
        v=normal(32, 32, 3, 3),
        w=normal(32, 32, 3, 3, seed=1),
    )


THREE_STAGES = {"devices": 3, "shard": {"a": 0, "b": 1, "c": 2}}
CASES = {
    "weights": (lambda: layered_model(rows="8", width=1024), {"devices": 2}, 1),
    "channels": (lambda: slow_reader(2200, 256), {**THREE_STAGES, "microbatch": "off"}, 1),
    "pieces": (lambda: slow_reader(4400, 256), {**THREE_STAGES, "microbatch": 1000}, 1),
    "stages on one device": (
        lambda: slow_reader(2200, 256),
        {"devices": 2, "shard": {"a": 0, "b": 1, "c": 0}, "microbatch": "off"},
        1,
    ),
    "threads": (convolutions, {"devices": 2}, 8),
}


def measure(tmp_path, executable, threads):
    """The growth of resident memory, and the sum of the devices' predicted peaks."""
    sc.compile(layered_model(), devices=2).save(tmp_path / "tiny.cut")
    executable.save(tmp_path / "model.cut")
    with open("/proc/self/maps") as maps:
        library = next(line[line.index("/") : -1] for line in maps if "libstagecut_runtime" in line)
    arguments = [library, tmp_path / "tiny.cut", tmp_path / "model.cut", str(threads)]
    result = subprocess.run(
        [sys.executable, "-c", MEASURE, *arguments], capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 0, result.stderr
    measured, plan = json.loads(result.stdout)
    return measured, sum(device["peak_bytes"] for device in plan["devices"])


@pytest.mark.full
@pytest.mark.parametrize("name", ["resnet50", "bert-128", "gpt2-64", "vit", "unet"])
def test_predicted_peak_covers_real_models(tmp_path, name):
    measured, predicted = measure(tmp_path, sc.compile(WORKLOADS[name].path(), devices=2), 1)
    print(f"{name}: {measured / 1e6:.1f} MB measured, {predicted / 1e6:.1f} MB predicted")
    assert measured <= predicted


@pytest.mark.parametrize("name", CASES)
def test_predicted_peak_covers_the_measured(tmp_path, name):
    build, options, threads = CASES[name]
    measured, predicted = measure(tmp_path, sc.compile(build(), **options), threads)
    assert measured <= predicted
    # The prediction allows for the threads of the whole machine, which were not all started.
    assert predicted <= 2 * measured + os.cpu_count() * 2**20


def test_figures():
    plan = sc.inspect(slow_reader(10, 32), devices=2, shard={"a": 0, "b": 1, "c": 0})
    assert sorted(tuple(transfer.values()) for transfer in plan["transfers"]) == [
        (0, 1, 1280),
        (0, 2, 1280),
        (1, 2, 1280),
    ]
    assert [device["index"] for device in plan["devices"]] == [0, 1]
    for device in plan["devices"]:
        stages = [stage for stage in plan["stages"] if stage["index"] == device["index"]]
        seconds = sum(stage["predicted_seconds"] for stage in stages)
        assert device["predicted_seconds"] == pytest.approx(seconds)
        assert device["weight_bytes"] == sum(stage["weight_bytes"] for stage in stages)
        assert all(stage["peak_bytes"] <= device["peak_bytes"] for stage in stages)
    busiest = max(device["predicted_seconds"] for device in plan["devices"])
    assert 0 < plan["lower_bound_seconds"] <= busiest


@pytest.mark.parametrize("devices", [None, 2])
def test_node_inputs(devices):
    model = parse_model(
        """g (float[4,4] x) => (float[4,4] y) {
            ["a"] a = Softmax(x)  ["b"] b = Gemm(a, w, w)  ["c"] c = Tanh(b)
            ["d"] d = Transpose(a)  ["e"] y = MatMul(c, d)
        }""",
        w=normal(4, 4),
    )
    nodes = sc.inspect(model, devices=devices)["nodes"]
    reads = {
        node["name"]: "".join(sorted(nodes[i]["name"] for i in node["inputs"])) for node in nodes
    }
    assert reads == {"a": "", "b": "a", "c": "b", "d": "a", "e": "cd"}
