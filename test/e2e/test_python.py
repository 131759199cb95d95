"""The Python package."""

import gc
import itertools
import os
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest

import stagecut as sc
from conftest import assert_same, check, layered_model, normal, parse_model, reference

MODEL = layered_model(rows="rows")
DIMS = {"rows": (1, 16)}
REQUESTS = [{"x": normal(1 + seed % 16, 32, seed=seed)} for seed in range(40)]


@pytest.fixture(scope="module")
def exe():
    return sc.compile(MODEL, devices=2, dims=DIMS)


@pytest.fixture(scope="module")
def expected():
    return [reference(MODEL, request) for request in REQUESTS]


def assert_all_same(results, expected):
    for outputs, wanted in zip(results, expected, strict=True):
        assert_same(outputs, wanted)


def run_python(code, *arguments):
    environment = {**os.environ, "PYTHONPATH": str(Path(sc.__file__).parents[1])}
    command = [sys.executable, "-c", code, *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


# Compiling


def test_options():
    shard = {"layers.{0..1}": 0, "layers.2": 1, "layers.3": (1, 3)}
    options = {"devices": ["cpu", "cpu"], "shard": shard, "dims": {"x:0": 2}, "memory": "1GiB"}
    plan = check(MODEL, {"x": normal(2, 32)}, opt_level=0, **options).plan
    placed = {node["module"]: (node["index"], node["stage"]) for node in plan["nodes"]}
    assert [placed[f"layers.{i}"][0] for i in range(4)] == [0, 0, 1, 1]
    assert placed["layers.3"] == (1, 3)
    assert sc.inspect(MODEL, **options)["nodes"] == plan["nodes"]


def test_pin_and_dimension_expression():
    model = parse_model("""g (float[a] x, float[b] y, float[c] z, bool flip) => (float[c] sum) {
        both = Concat<axis = 0>(x, y)  negated = Neg(z)  term = Where(flip, negated, z)
        sum = Add(both, term) }""")
    exe = sc.compile(model, dims={"a": (0, 4), "b": 1, "c": "a+b"}, pin={"flip": True})
    inputs = {"x": np.float32([1, 2]), "y": np.float32([3]), "z": np.float32([1, 1, 1])}
    assert exe.run(inputs)["sum"].tolist() == [0, 1, 2]


def test_inspect_shows_annotations():
    nodes = sc.inspect(layered_model(), shard={"layers.0": (1, 2)})["nodes"]
    assert [(node["index"], node["stage"]) for node in nodes] == [(1, 2)] * 3 + [(-1, -1)] * 9


def test_compile_errors(tmp_path):
    with pytest.raises(sc.Error, match=r"gone\.onnx"):
        sc.compile(tmp_path / "gone.onnx")
    with pytest.raises(sc.Error, match="rows"):
        sc.compile(MODEL)
    with pytest.raises(sc.Error, match=r"gone\.cut"):
        sc.load(tmp_path / "gone.cut")
    with pytest.raises(TypeError, match="ModelProto"):
        sc.compile(42)


def test_compiler_warnings_are_python_warnings():
    with pytest.warns(sc.CompilerWarning, match="device 1") as caught:
        sc.compile(MODEL, dims=DIMS, devices=2, shard={"*": 0})
    assert caught[0].filename == __file__


def test_temporary_files_do_not_leak(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(sc.Error):
        sc.compile(MODEL)
    results = sc.compile(MODEL, dims=DIMS).map(REQUESTS)
    assert len(list(results)) == len(REQUESTS)
    del results
    gc.collect()
    assert not list(tmp_path.iterdir())


# Saving and loading


def test_save_and_load(exe, expected, tmp_path):
    path = tmp_path / "model.cut"
    sc.compile(layered_model(), devices=3).save(path)
    exe.save(path)
    assert not (path / "device2.so").exists()
    loaded = sc.load(path, threads=1)
    loaded.save(path)
    assert loaded.plan == exe.plan == sc.inspect(path)
    assert_all_same(loaded.map(REQUESTS), expected)
    assert os.listdir(tmp_path) == ["model.cut"]


def test_save_replaces_only_an_artifact(exe, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for path in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(sc.Error):
            exe.save(path)
    assert os.listdir(tmp_path) == ["notes.txt"]
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_loading_needs_neither_the_compiler_nor_onnx(exe, tmp_path):
    exe.save(tmp_path / "model.cut")
    code = """import sys, numpy as np, stagecut as sc
results = sc.load(sys.argv[1]).map([{"x": np.zeros((2, 32), "f")}] * 9)
maps = open("/proc/self/maps").read()
print(next(results)["y"].shape, "stagecut_runtime" in maps, end=" ")
print("stagecut_compiler" in maps, "onnx" in sys.modules)"""
    assert run_python(code, tmp_path / "model.cut") == "(2, 32) True False False\n"


# Running


def test_outputs_come_in_the_models_order_and_belong_to_the_caller():
    model = parse_model(
        "g (float[2] x) => (float[2] z, float[2] x, bool[2] a) { z = Neg(x) a = IsNaN(x) }"
    )
    x = np.float32([1, 2])
    exe = check(model, {"x": x})
    first = exe.run({"x": x})
    x[:] = 7
    exe.run({"x": x})
    del exe
    gc.collect()
    assert (first["z"].tolist(), first["x"].tolist()) == ([-1, -2], [1, 2])
    first["z"] += 1


def test_inputs_in_any_layout(exe):
    x = normal(4, 32)
    read_only = x.copy()
    read_only.flags.writeable = False
    unaligned = np.frombuffer(b"\0" + x.tobytes(), np.float32, offset=1).reshape(x.shape)
    strided = np.repeat(x, 2, axis=1)[:, ::2]
    backwards = x[::-1].copy()[::-1]
    for variant in (
        read_only,
        unaligned,
        strided,
        backwards,
        np.asfortranarray(x),
        x.astype(">f4"),
    ):
        assert_same(exe.run({"x": variant}), exe.run({"x": x}), tolerance=0)
        assert_same(next(exe.map([{"x": variant}])), exe.run({"x": x}), tolerance=0)
    broadcast = np.broadcast_to(x[0], x.shape)
    assert_same(exe.run({"x": broadcast}), exe.run({"x": broadcast.copy()}), tolerance=0)


def test_scalars_and_empty_tensors():
    model = parse_model(
        "g (int64[n] x, int64 k) => (int64[n] y, int64 m) { y = Add(x, k) m = Neg(k) }"
    )
    exe = check(model, {"x": np.int64([]), "k": np.array(3)}, dims={"n": (0, 4)})
    for k in (3, np.int64(3)):
        assert exe.run({"x": [1, 2], "k": k})["y"].tolist() == [4, 5]


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({}, "'x'"),
        ({"x": normal(2, 32), "z": normal(1)}, "'z'"),
        ({"x": normal(2, 31)}, "'x'"),
        ({"x": normal(32)}, "'x'"),
        ({"x": normal(17, 32)}, "rows"),
        ({"x": np.zeros((2, 32))}, "float64"),
        ({"x": np.zeros((2, 32), np.float16)}, "float16"),
        ({"x": None}, "object"),
        ({"x\0y": normal(2, 32)}, "name"),
        ({0: normal(2, 32)}, "name"),
    ],
)
def test_wrong_input(exe, expected, inputs, message):
    with pytest.raises(sc.Error, match=message):
        exe.run(inputs)
    assert_same(exe.run(REQUESTS[0]), expected[0])


def test_failed_request_spares_the_others():
    graph = "g (int64[1] i) => (float[1] y) { y = Gather(table, i) }"
    exe = sc.compile(parse_model(graph, table=np.float32([5, 6])))
    results = exe.map({"i": np.int64([i])} for i in (0, 1, 99, 0))
    assert [next(results)["y"].item() for _ in range(2)] == [5, 6]
    with pytest.raises(sc.Error, match="99"):
        next(results)
    assert exe.run({"i": np.int64([1])})["y"].item() == 6


def test_many_threads(exe, expected):
    with ThreadPoolExecutor(8) as pool:
        assert_all_same(pool.map(exe.run, REQUESTS), expected)
        for results in pool.map(lambda _: list(exe.map(REQUESTS)), range(8)):
            assert_all_same(results, expected)


def test_use_after_fork(tmp_path):
    onnx.save(layered_model(), tmp_path / "model.onnx")
    code = """import os, sys, numpy as np, stagecut as sc
exe = sc.compile(sys.argv[1], devices=2)
inputs = {"x": np.zeros((3, 32), "f")}
results = exe.map([inputs] * 9)
next(results)
if os.fork() == 0:
    try:
        exe.run(inputs)
    except sc.Error as error:
        print("fork" in str(error))
    sys.exit()
print(os.wait()[1], len(list(results)))
exe.save(sys.argv[1] + ".cut")"""
    assert run_python(code, tmp_path / "model.onnx") == "True\n0 8\n"


def test_interrupt_reaches_a_running_request():
    # The signal comes from another thread, which can run only while the GIL is released.
    steps = " ".join(f"h{i + 1} = MatMul(h{i}, h0)" for i in range(8))
    exe = sc.compile(parse_model(f"g (float[512,512] h0) => (float[512,512] h8) {{ {steps} }}"))
    inputs = {"h0": np.eye(512, dtype=np.float32)}
    for results in (map(exe.run, itertools.repeat(inputs)), exe.map(itertools.repeat(inputs))):
        timer = threading.Timer(0.1, signal.raise_signal, [signal.SIGINT])
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            all(itertools.islice(results, 10_000))
        timer.join()
        assert_same(exe.run(inputs), {"h8": inputs["h0"]})


# Pipelining


def test_map_keeps_order(exe, expected):
    assert_all_same(exe.map(REQUESTS), expected)
    assert list(exe.map([])) == []


def test_map_is_lazy_but_reads_ahead(exe):
    counter = itertools.count()
    results = exe.map(REQUESTS[0] for _ in counter)
    assert next(counter) == 0
    next(results)
    assert 2 <= next(counter) - 1 <= 16


def test_map_allows_a_reused_buffer(exe):
    arrays = [normal(16, 32, seed=seed) for seed in range(30)]

    def refill():
        request = {"x": np.empty((16, 32), np.float32)}
        for array in arrays:
            request["x"][:] = array
            yield request
            request["x"][:] = np.nan

    assert_all_same(exe.map(refill()), [exe.run({"x": array}) for array in arrays])


def test_abandoned_and_interleaved_maps(exe, expected):
    for _ in range(100):
        next(exe.map(REQUESTS))
    maps = [exe.map(REQUESTS) for _ in range(20)]
    for request, wanted in zip(REQUESTS, expected, strict=True):
        assert_all_same([*map(next, maps), exe.run(request)], [wanted] * 21)


def test_map_gives_earlier_results_before_an_error(exe, expected):
    def failing():
        yield from REQUESTS[:3]
        raise OSError("the source broke")

    for requests, error in ((failing(), OSError), ([*REQUESTS[:3], {}, REQUESTS[3]], sc.Error)):
        results = exe.map(requests)
        assert_all_same(itertools.islice(results, 3), expected[:3])
        with pytest.raises(error):
            next(results)


def test_exit_while_a_daemon_thread_runs(exe, tmp_path):
    exe.save(tmp_path / "model.cut")
    code = """import itertools, sys, threading, time, numpy as np, stagecut as sc
exe = sc.load(sys.argv[1])
requests = itertools.repeat({"x": np.zeros((2, 32), "f")})
for results in (map(exe.run, requests), exe.map(requests)):
    threading.Thread(target=all, args=[results], daemon=True).start()
time.sleep(0.1)
print("done")"""
    assert run_python(code, tmp_path / "model.cut") == "done\n"


def test_compiling_leaves_signal_handlers_alone(tmp_path):
    script = """
import signal, sys
import stagecut as sc
signal.signal(signal.SIGUSR1, lambda *_: print("handled"))
sc.compile(sys.argv[1])
signal.raise_signal(signal.SIGUSR1)
"""
    onnx.save(layered_model(), tmp_path / "m.onnx")
    assert run_python(script, tmp_path / "m.onnx") == "handled\n"
