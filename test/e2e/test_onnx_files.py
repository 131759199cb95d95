"""ONNX files as they come: where their weights lie, their metadata, and files that are no model."""

import pickle
import re
import struct
import zipfile

import numpy as np
import onnx
import pytest

import stagecut as sc
from conftest import assert_same, check, layered_model, normal, parse_model, reference

X = {"x": normal(3, 32)}


def save_external(model, path, **options):
    """Saves a copy with every tensor outside, in `data` unless the options say otherwise."""
    path.parent.mkdir(exist_ok=True)
    copy = onnx.ModelProto.FromString(model.SerializeToString())
    onnx.save(copy, path, save_as_external_data=True, size_threshold=0, location="data", **options)
    return path


def set_external(path, key, value):
    model = onnx.load(path, load_external_data=False)
    for entry in model.graph.initializer[0].external_data:
        if entry.key == key:
            entry.value = value
    path.write_bytes(model.SerializeToString())


def test_large_tensors_stay_in_the_file(cli, tmp_path):
    model = parse_model(
        """g (float[3,32] x) => (float[] y) {
            a = Add(x, typed) b = Mul(a, raw) c = Sub(b, node) y = Gather(c, rows) }""",
        raw=normal(3, 3, 3, 32),
    )
    arrays = {"typed": normal(3, 3, 32, seed=1), "node": normal(3, 3, 32, seed=2)}
    make = onnx.helper.make_tensor
    model.graph.initializer.append(make("typed", 1, (3, 3, 32), arrays["typed"]))
    model.graph.initializer.append(make("rows", 7, (300,), np.arange(300) % 3 - 1))
    value = onnx.numpy_helper.from_array(arrays["node"])
    model.graph.node.insert(0, onnx.helper.make_node("Constant", [], ["node"], value=value))
    onnx.save(model, "model.onnx")

    text = cli("compile", "model.onnx", "--emit", "import")
    offsets = dict(re.findall(r'graph\.weight "(\w+)" from ".*/model.onnx" at (\d+)', text))
    assert set(offsets) == {"raw", "typed", "node"}
    contents = (tmp_path / "model.onnx").read_bytes()
    for name, array in arrays.items():
        assert contents[int(offsets[name]) :].startswith(array.tobytes())
    check(tmp_path / "model.onnx", X)


@pytest.mark.parametrize("one_file", [True, False])
def test_external_data_at_odd_offsets_and_as_a_shape(tmp_path, one_file):
    model = parse_model(
        """g (float[3,32] x) => (float[] y) {
            a = MatMul(x, w) b = Reshape(a, shape) y = Where(keep, b, zero) }""",
        keep=[True, False, True],
        w=normal(32, 40),
        shape=[-1, 3],
        zero=np.float32(0),
    )
    path = save_external(model, tmp_path / "model.onnx", all_tensors_to_one_file=one_file)
    assert_same(sc.compile(path).run(X), reference(model, X))


def test_long_list_of_sizes():
    names = ", ".join(f"y{i}" for i in range(200))
    graph = f"g (float[400] x) => (float[] y199) {{ {names} = Split(x, parts) }}"
    check(parse_model(graph, parts=[1, 3] * 100), {"x": normal(400)})


def test_hugging_face_cache_layout(tmp_path):
    model = layered_model(1)
    save_external(model, tmp_path / "blobs/model")
    (tmp_path / "blobs/data").rename(tmp_path / "blobs/hash")
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot/model.onnx").symlink_to("../blobs/model")
    (tmp_path / "snapshot/data").symlink_to("../blobs/hash")
    assert_same(sc.compile(tmp_path / "snapshot/model.onnx").run(X), reference(model, X))


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("location", "absent", "'absent' cannot be read"),
        ("location", "../model-other/data", "outside the model's folder"),
        ("location", "link", "outside the model's folder"),
        ("location", ".", "not a regular file"),
        ("offset", "4000", "is truncated"),
        ("offset", str(2**63 - 1), "is truncated"),
        ("offset", "-1", "invalid offset"),
        ("length", "8", "holds 8 bytes"),
    ],
)
def test_bad_external_data(tmp_path, key, value, message):
    path = save_external(layered_model(1), tmp_path / "model/model.onnx")
    save_external(layered_model(1), tmp_path / "model-other/model.onnx")
    (tmp_path / "model/link").symlink_to("../model-other/data")
    set_external(path, key, value)
    with pytest.raises(sc.Error, match=f"tensor 'w0'.*{message}"):
        sc.compile(path)


def write_archive(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model/data.pkl", b"")


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.mkdir(), "is a folder"),
        (b"", "is empty"),
        (layered_model().SerializeToString()[:5000], "is truncated"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (write_archive, "PyTorch checkpoint"),
        (pickle.dumps({}, protocol=2), "PyTorch checkpoint"),
        (struct.pack("<Q", 2) + b"{}", "safetensors checkpoint"),
        (b"<!DOCTYPE html>", "is not an ONNX model"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_not_a_model(tmp_path, contents, message):
    path = tmp_path / "model.onnx"
    if callable(contents):
        contents(path)
    else:
        path.write_bytes(contents)
    with pytest.raises(sc.Error, match=message):
        sc.compile(path)


def test_deep_text_is_refused(tmp_path):
    path = tmp_path / "model.onnxtxt"
    path.write_text("g (" + "seq(" * 100_000)
    with pytest.raises(sc.Error, match="nests more than"):
        sc.compile(path)


def test_damaged_files_import_or_are_refused(tmp_path):
    original = layered_model(2, width=4).SerializeToString()
    random = np.random.default_rng(0)
    refused = 0
    for _ in range(300):
        damaged = bytearray(original)
        damaged[random.integers(len(damaged))] = random.integers(256)
        (tmp_path / "model.onnx").write_bytes(damaged)
        try:
            sc.inspect(tmp_path / "model.onnx")
        except sc.Error:
            refused += 1
    assert 0 < refused < 300


def test_modules_and_placement_from_metadata():
    model = parse_model(
        "g (float[2] x) => (float[] y) { [a] a = Exp(x) [b] b = Sin(a) [c] y = Cos(b) }"
    )
    scopes = "pkg.torch.onnx.name_scopes"
    for node, metadata in zip(
        model.graph.node,
        [
            {scopes: str(["", "net", "net.it's", "exp"]), "stagecut.index": "1"},
            {scopes: str(["_empty_nn_module_stack_from_metadata_hook", "sin"])},
            {scopes: str(["", "cos"]), "stagecut.index": "0", "stagecut.stage": "3"},
        ],
        strict=True,
    ):
        onnx.helper.set_metadata_props(node, metadata)
    nodes = sc.inspect(model)["nodes"]
    assert [(n["name"], n["module"], n["index"], n["stage"]) for n in nodes] == [
        ("a", "net.it's", 1, -1),
        ("b", "net.it's", -1, -1),
        ("c", "", 0, 3),
    ]

    onnx.helper.set_metadata_props(model.graph.node[0], {"stagecut.stage": "first"})
    with pytest.raises(sc.Error, match=r"stagecut\.stage is 'first'"):
        sc.compile(model)


@pytest.mark.parametrize("name", ["s77", "batch"])
def test_exported_ranges_are_enforced(name):
    model = layered_model(1, rows=name)
    key = "pkg.torch.export.ExportedProgram.range_constraints"
    onnx.helper.set_metadata_props(model.graph, {key: "{s77: VR[2, 4]}"})
    check(model, X, dims={name: (1, 4)})
    with pytest.raises(sc.Error, match="only for sizes from 2 to 4"):
        sc.compile(model, dims={name: (1, 5)})


def test_unusual_inputs_and_outputs():
    model = parse_model(
        """g (float "input:0", float[0,3] "../x", int64[2] unused)
            => (float "input:0", float[] "7", float[] "größe", int64[] k) {
            "7" = Mul("../x", "input:0")
            "größe" = ReduceSum("7")
            k = Constant<value_ints = [4, 5]>() }"""
    )
    inputs = {"input:0": np.array(2, np.float32), "../x": normal(0, 3), "unused": np.arange(2)}
    check(model, inputs)


def test_unproved_sizes_are_checked_for_each_request():
    model = parse_model("g (float[a] x, float[b] y) => (float[] z) { z = Add(x, y) }")
    executable = check(model, {"x": normal(5), "y": normal(5)}, dims={"a": (1, 9), "b": (1, 9)})
    with pytest.raises(sc.Error, match="must broadcast"):
        executable.run({"x": normal(5), "y": normal(4)})
