"""The `stagecut` command, as a user runs it."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import pytest

import stagecut as sc
from conftest import BIN, assert_same, layered_model, normal, parse_model, reference

X = normal(3, 32)


@pytest.fixture
def model(cli):
    """Leaves model.onnx and x.npy in the test's folder."""
    model = layered_model()
    onnx.save(model, "model.onnx")
    np.save("x.npy", X)
    return model


def build(cli, model, *options):
    onnx.save(model, "model.onnx")
    cli("compile", "model.onnx", "-o", "model.cut", *options)


def run(cli, *options, fails=False, **inputs):
    """Runs model.cut. Gives the outputs by file name, or with `fails`, the error."""
    for name, array in inputs.items():
        np.save(f"{name}.npy", array)
        options += ("--input", f"{name}={name}.npy")
    text = cli("run", "model.cut", "--output-dir", "out", *options, fails=fails)
    return text if fails else {path.stem: np.load(path) for path in sorted(Path("out").iterdir())}


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def placements(cli):
    nodes = json.loads(cli("inspect", "model.cut", "--json"))["nodes"]
    return {node["module"]: (node["index"], node["stage"]) for node in nodes}


def test_version(cli):
    assert cli("--version") == f"stagecut {sc.__version__}\n"


@pytest.mark.parametrize("arguments", [[], ["frobnicate"], ["run"], ["compile", "m", "--nope"]])
def test_wrong_usage(cli, arguments):
    assert "--help" in cli(*arguments, fails=True)


# Compiling and running


@pytest.mark.parametrize("options", [[], ["--devices", "2"], ["--devices", "cpu,cpu,cpu"], ["-O0"]])
def test_compile_and_run(cli, model, options):
    build(cli, model, *options)
    assert_same(run(cli, "--threads", 2, x=X), reference(model, {"x": X}))


def test_artifact_is_named_after_the_model_by_default(cli, model):
    cli("compile", "model.onnx", "--devices", 2)
    files = "device0.so device0.weights device1.so device1.weights manifest.pb"
    assert sorted(os.listdir("model.cut")) == files.split()


def test_shard_rules(cli, model):
    build(cli, model, "--devices", 2, "--shard", "layers.{0..2}=0:0", "--shard", "layers.3=1:3")
    assert placements(cli) == {f"layers.{i}": (0, 0) for i in range(3)} | {"layers.3": (1, 3)}
    assert_same(run(cli, x=X), reference(model, {"x": X}))


def test_dimension_range(cli):
    model = layered_model(rows="rows")
    build(cli, model, "--devices", 2, "--dim", "rows=1..9")
    for rows in (1, 9):
        assert_same(run(cli, x=normal(rows, 32)), reference(model, {"x": normal(rows, 32)}))
    assert "rows" in run(cli, x=normal(10, 32), fails=True)


def test_pinned_input(cli):
    model = parse_model("g (float[2] x, float scale) => (float[2] y) { y = Mul(x, scale) }")
    build(cli, model, "--pin", "scale=3")
    assert run(cli, x=np.float32([1, 2]))["y"].tolist() == [3, 6]


def test_emitted_placement_can_be_edited_by_hand(cli, model):
    cli(
        "compile",
        "model.onnx",
        "--devices",
        2,
        "--shard",
        "*=0:0",
        "--emit",
        "shard",
        "-o",
        "m.mlir",
    )
    text = Path("m.mlir").read_text()
    assert text == cli(
        "compile", "model.onnx", "--devices", 2, "--shard", "*=0:0", "--emit", "shard"
    )

    # The first layer stays, the last moves to a later stage, and the rest to the other device.
    pieces = text.split("#graph.placement<index = 0, stage = 0>")
    assert len(pieces) - 1 == len(model.graph.node)
    edits = [(0, 0)] * 3 + [(1, 1)] * 6 + [(0, 5)] * 3
    marks = [f"#graph.placement<index = {index}, stage = {stage}>" for index, stage in edits]
    Path("m.mlir").write_text("".join(a + b for a, b in zip(pieces, [*marks, ""], strict=True)))

    cli("compile", "m.mlir", "-o", "model.cut", "--devices", 2)
    assert placements(cli) == {f"layers.{i}": edits[3 * i] for i in range(4)}
    assert_same(run(cli, x=X), reference(model, {"x": X}))


def test_running_does_not_load_the_compiler(cli, model):
    build(cli, model)
    command = [BIN / "stagecut", "run", "model.cut", "--input", "x=x.npy"]
    log = subprocess.run(command, env={"LD_DEBUG": "files"}, capture_output=True, check=True).stderr
    assert b"libstagecut_runtime" in log
    assert b"libstagecut_compiler" not in log


def test_closed_pipe_is_not_a_signal(cli, model):
    reader, writer = os.pipe()
    os.close(reader)
    command = [BIN / "stagecut", "inspect", "model.onnx"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert result.returncode == 1
    assert b"standard output" in result.stderr


# Bad models


@pytest.mark.parametrize("damage", ["missing", "empty", "truncated", "text", "folder"])
def test_bad_file_leaves_everything_as_it_was(cli, model, damage):
    build(cli, model)
    data = model.SerializeToString()
    contents = {"empty": b"", "truncated": data[: len(data) // 2], "text": b"<html>Not found"}
    if damage in contents:
        Path("bad.onnx").write_bytes(contents[damage])
    elif damage == "folder":
        os.mkdir("bad.onnx")
    before = snapshot()
    for artifact in ("new.cut", "model.cut"):
        assert "bad.onnx" in cli("compile", "bad.onnx", "-o", artifact, fails=True)
    assert snapshot() == before


def test_unsupported_operators_are_listed_at_once(cli):
    model = parse_model("""g (float[4] x) => (float[4] y) {
        ["/encoder/block.0/Frob"] a = acme.Frob(x)
        ["/encoder/block.1/Relu"] b = Relu(a)
        ["/decoder/Twiddle"] c = acme.Twiddle(b)
        ["/head/mixer/Blend"] y = acme.Blend(c) }""")
    model.opset_import.add(domain="acme", version=1)
    onnx.save(model, "model.onnx")
    error = cli("compile", "model.onnx", fails=True)
    for word in ("Frob", "encoder.block.0", "Twiddle", "decoder", "Blend", "head.mixer"):
        assert word in error
    assert os.listdir() == ["model.onnx"]


def test_unbound_dimension(cli):
    onnx.save(layered_model(rows="rows"), "model.onnx")
    error = cli("compile", "model.onnx", fails=True)
    assert "rows" in error
    assert "--dim" in error
    assert os.listdir() == ["model.onnx"]


@pytest.mark.parametrize(
    ("options", "word"),
    [
        (["--devices", "0"], "devices"),
        (["--shard", "layer.9=0"], "layers."),
        (["--devices", "2", "--shard", "layers.0=1:1", "--shard", "layers.1=0:0"], "layers.1"),
        (["--dim", "nothing=3"], "nothing"),
        (["--memory", "lots"], "lots"),
        (["--target", "abacus"], "abacus"),
        (["--emit", "everything"], "everything"),
    ],
)
def test_bad_option_leaves_an_existing_artifact_whole(cli, model, options, word):
    build(cli, model)
    before = snapshot()
    assert word in cli("compile", "model.onnx", *options, fails=True)
    assert snapshot() == before


def test_only_an_artifact_is_replaced(cli, model):
    build(cli, model, "--devices", 2)
    build(cli, model)
    assert not Path("model.cut/device1.so").exists()
    os.mkdir("notes")
    Path("notes/diary.txt").write_text("mine")
    before = snapshot()
    assert "notes" in cli("compile", "model.onnx", "-o", "notes", fails=True)
    assert "model.onnx" in cli("compile", "model.onnx", "-o", "model.onnx", fails=True)
    assert "model.onnx" in cli(
        "compile", "model.onnx", "-o", "model.onnx", "--emit", "import", fails=True
    )
    assert snapshot() == before


# Inputs and outputs


def test_wrong_inputs(cli, model):
    build(cli, model)
    assert "'x'" in run(cli, fails=True)
    assert "'z'" in run(cli, x=X, z=X, fails=True)
    assert "'x'" in run(cli, x=X[:2], fails=True)
    assert "'x'" in run(cli, x=X[0], fails=True)
    assert "float64" in run(cli, x=X.astype(np.float64), fails=True)
    assert "twice" in run(cli, "--input", "x=x.npy", x=X, fails=True)
    assert "NAME=FILE" in run(cli, "--input", "x.npy", fails=True)
    assert "gone.npy" in run(cli, "--input", "x=gone.npy", fails=True)
    assert not Path("out").exists()


@pytest.mark.parametrize("command", ["run", "bench", "inspect"])
def test_missing_or_damaged_artifact(cli, model, command):
    assert "model.cut" in cli(command, "model.cut", fails=True)
    build(cli, model)
    os.truncate("model.cut/manifest.pb", 40)
    assert "model.cut" in cli(command, "model.cut", fails=True)


def copier(cli, element, shape):
    build(cli, parse_model(f"g ({element}{shape} x) => ({element}{shape} y) {{ y = Identity(x) }}"))


def test_npy_layouts(cli):
    copier(cli, "float", "[2,3,4]")
    x = normal(2, 3, 4)
    for variant in (np.asfortranarray(x), x.astype(">f4"), np.asfortranarray(x.astype(">f4"))):
        assert_same(run(cli, x=variant), {"y": x}, tolerance=0)
    for version in [(2, 0), (3, 0)]:
        with open("x.npy", "wb") as file:
            np.lib.format.write_array(file, x, version)
        assert_same(run(cli, "--input", "x=x.npy"), {"y": x}, tolerance=0)


@pytest.mark.parametrize(
    ("element", "shape", "x"),
    [
        ("double", "", np.float64(2.5)),
        ("bool", "[2]", np.array([True, False])),
        ("uint64", "[1]", np.uint64([2**64 - 1])),
        ("int8", "[0,3]", np.zeros((0, 3), np.int8)),
    ],
)
def test_npy_types_and_shapes(cli, element, shape, x):
    copier(cli, element, shape)
    assert_same(run(cli, x=x), {"y": np.asarray(x)}, tolerance=0)


def test_integers_are_converted_only_when_exact(cli):
    copier(cli, "int32", "[2]")
    for x in (np.int64([-(2**31), 7]), np.array([1, 300], ">u2"), np.array([True, False])):
        assert_same(run(cli, x=x), {"y": x.astype(np.int32)})
    assert str(2**31) in run(cli, x=np.int64([0, 2**31]), fails=True)
    assert str(2**64 - 1) in run(cli, x=np.uint64([0, 2**64 - 1]), fails=True)
    copier(cli, "float", "[2]")
    assert run(cli, x=np.int64([-3, 2**24]))["y"].tolist() == [-3, 2**24]
    assert str(2**24 + 1) in run(cli, x=np.int64([0, 2**24 + 1]), fails=True)


def test_bad_npy_files(cli, model):
    build(cli, model)
    good = Path("x.npy").read_bytes()
    huge = good.replace(b"(3, 32), }" + b" " * 30, b"(3, 4611686018427387904, 4), }".ljust(40))
    for data in (b"", b"PK\3\4", good[:9], good[:60], good[:-1], huge, good.replace(b"3,", b"a,")):
        Path("bad.npy").write_bytes(data)
        assert "bad.npy" in run(cli, "--input", "x=bad.npy", fails=True)
    for array in (np.array(["text"]), np.zeros(2, np.complex64), np.zeros(2, "i4,f4")):
        assert "x.npy" in run(cli, x=array, fails=True)


def test_names_stay_text(cli):
    names = ["../up", "/tmp/root", "a/b", "a%2Fb", "..", "größe:0", "\x1b[2J", "n" * 300, "n" * 301]
    value = onnx.helper.make_tensor_value_info
    graph = onnx.helper.make_graph(
        [onnx.helper.make_node("Add", ["a=b", f"c{i}"], [name]) for i, name in enumerate(names)],
        "g",
        [value("a=b", onnx.TensorProto.INT64, [1])],
        [value(name, onnx.TensorProto.INT64, [1]) for name in names],
        [onnx.numpy_helper.from_array(np.int64([i]), f"c{i}") for i in range(len(names))],
    )
    build(cli, onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 20)]))
    np.save("k=v.npy", np.int64([100]))
    outputs = {name: array.item() for name, array in run(cli, "--input", "a=b=k=v.npy").items()}
    assert sorted(outputs.values()) == list(range(100, 100 + len(names)))
    assert (outputs["a%2Fb"], outputs["a%252Fb"], outputs["größe:0"]) == (102, 103, 105)
    assert sorted(os.listdir()) == ["k=v.npy", "model.cut", "model.onnx", "out"]
    assert "\x1b" not in cli("inspect", "model.cut")


# Inspecting and measuring


def test_inspect(cli, model):
    options = ["--devices", 2, "--shard", "layers.{0..2}=0", "--shard", "layers.3=1"]
    build(cli, model, *options)
    plan = json.loads(cli("inspect", "model.cut", "--json"))
    assert plan == sc.load("model.cut").plan
    assert plan["nodes"] == json.loads(cli("inspect", "model.onnx", "--json", *options))["nodes"]
    for text in (cli("inspect", "model.cut"), cli("inspect", "model.onnx", *options)):
        assert re.search(r"x +float32 +\[3, 32\]", text)
        assert re.search(r"^ *0 +0 .* layers\.\{0\.\.2\}$", text, re.MULTILINE)
        assert re.search(r"^ *1 +1 .* layers\.3$", text, re.MULTILINE)
    assert "--devices" in cli("inspect", "model.cut", "--devices", 2, fails=True)


def test_inspect_shows_annotations_before_the_pass(cli, model):
    plan = json.loads(cli("inspect", "model.onnx", "--json", "--shard", "layers.1=1"))
    assert [node["index"] for node in plan["nodes"]] == [-1] * 3 + [1] * 3 + [-1] * 6
    assert "layers.1" in cli("inspect", "model.onnx", "--shard", "layers.1=1")


def test_bench(cli):
    build(cli, layered_model(rows="rows"), "--devices", 2, "--dim", "rows=1..9")
    quick = ("bench", "model.cut", "--seconds", 0.05)
    text = cli(*quick, "--steps", "--trace", "trace.json")
    for word in ("[9, 32]", "p50", "p99", "requests/s", "Idle", "Predicted", "GFLOP/s"):
        assert word in text
    assert any(
        event["ph"] == "X" for event in json.loads(Path("trace.json").read_text())["traceEvents"]
    )
    assert "[4, 32]" in cli(*quick, "--dim", "rows=4")
    np.save("x.npy", X)
    assert "[3, 32]" in cli(*quick, "--input", "x=x.npy")
    assert "rows" in cli(*quick, "--dim", "rows=10", fails=True)
    assert "columns" in cli(*quick, "--dim", "columns=2", fails=True)


def test_bench_makes_indices_that_any_table_has(cli):
    graph = "g (int64[64] ids) => (float[64,8] y) { y = Gather(table, ids) }"
    build(cli, parse_model(graph, table=normal(2, 8)))
    assert "p50" in cli("bench", "model.cut", "--seconds", 0.05)
