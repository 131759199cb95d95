"""Where a placement comes from and goes to: plans, ONNX's fields, `annotate` and profiles."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest

import stagecut as sc
from conftest import assert_same, check, layered_model, normal, parse_model, reference
from test_placement import layers_on, placements, stages, weight

INPUTS = {"x": normal(3, 32)}


def by_layer(plan):
    placed = placements(plan)
    return [placed[f"/layers.{i}/MatMul"] for i in range(4)]


def entries(**fields):
    """A plan from keywords such as layer0=(index, stage)."""
    return {
        "nodes": [
            {"name": f"/layers.{key[-1]}/{op}", "index": index, "stage": stage}
            for key, (index, stage) in fields.items()
            for op in ("MatMul", "Add", "Tanh")
        ]
    }


def rewritten_model():
    """Has views that move, an op that is shared, and nodes that fold into one or vanish."""
    return parse_model(
        """rewritten (float[1,8,8,8] x, float[8] mask) => (float[1,8,8,8] y) {
          ["/a/Conv"] a = Conv(x, w0)
          ["/a/BatchNormalization"] b = BatchNormalization(a, one, one, one, one)
          ["/a/Add"] c = Add(b, mask)
          ["/b/Transpose"] d = Transpose<perm=[0,2,3,1]>(c)
          ["/b/Relu"] e = Relu(d)
          ["/dropout/Dropout"] f = Dropout(e)
          ["/c/Tanh"] g = Tanh(f)
          ["/d/Tanh"] h = Tanh(f)
          ["/d/Reshape"] r = Reshape(g, flat)
          ["/d/Softmax"] s = Softmax(r)
          ["/e/Reshape"] t = Reshape(s, cube)
          ["/d/Conv"] i = Conv(t, w1)
          ["/d/Add"] j = Add(i, mask)
          ["/d/Mul"] y = Mul(j, h)
        }""",
        flat=np.array([8, 64]),
        cube=np.array([1, 8, 8, 8]),
        one=np.ones(8, np.float32),
        **{f"w{i}": weight(8, 8, 1, 1, seed=i) for i in range(2)},
    )


REWRITTEN_INPUTS = {"x": normal(1, 8, 8, 8), "mask": normal(8)}


@pytest.mark.parametrize("devices", [2, 3])
def test_plan_and_annotations_give_the_same_placement(devices, tmp_path):
    model = rewritten_model()
    plan = sc.inspect(model, devices=devices)
    assert placements(plan)["/d/Add"] == placements(plan)["/d/Mul"] == (devices - 1, devices - 1)
    again = check(model, REWRITTEN_INPUTS, devices=devices, plan=plan).plan
    assert placements(again) == placements(plan)
    sc.annotate(model, tmp_path / "out.onnx", devices=devices)
    assert placements(sc.inspect(tmp_path / "out.onnx", devices=devices)) == placements(plan)


def test_plan_parts_nodes_that_would_be_one_op():
    pins = {"/a/Conv": 0, "/a/BatchNormalization": 1, "/c/Tanh": 0, "/d/Tanh": 1}
    plan = {"nodes": [{"name": name, "index": index} for name, index in pins.items()]}
    placed = placements(check(rewritten_model(), REWRITTEN_INPUTS, devices=2, plan=plan).plan)
    assert {name: placed[name][0] for name in pins} == pins


def test_plan_pins_a_view():
    plan = {"nodes": [{"name": "/e/Reshape", "index": 2, "stage": 9}]}
    placed = placements(check(rewritten_model(), REWRITTEN_INPUTS, devices=3, plan=plan).plan)
    assert placed["/e/Reshape"] == (2, 9)
    assert placements(sc.inspect(rewritten_model(), plan=plan))["/e/Reshape"] == (2, 9)


def test_nodes_that_leave_no_op_can_be_named():
    plan = {"nodes": [{"name": "/dropout/Dropout", "index": 1}]}
    check(rewritten_model(), REWRITTEN_INPUTS, devices=2, shard={"dropout": 1}, plan=plan)


def test_rules_beat_the_plan_which_beats_metadata_which_beats_pipeline_stages():
    model = configured({"only": [1, 2, 3, 4]})
    for node in model.graph.node[3:]:
        node.metadata_props.add(key="stagecut.index", value="1")
    options = {"plan": entries(layer2=(-1, -1), layer3=(1, 8)), "shard": {"layers.3": 0}}
    assert by_layer(sc.inspect(model, **options)) == [(-1, 1), (1, -1), (-1, -1), (0, -1)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_edited_plan_file(cli, encoding):
    onnx.save(layered_model(rows="64", width=128), "m.onnx")
    plan = json.loads(cli("inspect", "m.onnx", "--devices", 2, "--json"))
    for node in plan["nodes"]:
        node["index"] = 1 - node["index"]
    Path("plan.json").write_text(json.dumps(plan, indent=2), encoding, newline="\r\n")
    cli("compile", "m.onnx", "--devices", 2, "--plan", "plan.json")
    assert by_layer(sc.inspect("m.cut")) == [(1, 0), (1, 0), (0, 1), (0, 1)]
    assert by_layer(sc.inspect("m.onnx", plan=Path("plan.json"))) == by_layer(plan)


NODE = '"name": "/layers.0/Add"'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ('{"nodes": [}', "is not valid JSON"),
        ("[" * 100_000, "nests more than 64 deep"),
        ("{\0}\0", "is not text in UTF-8"),
        ('{"stages": []}', "has no list 'nodes'"),
        ('{"nodes": [3]}', "has no 'name' in entry 1"),
        ('{"nodes": [{"name": "/layers.2/Matmul"}]}', "the nearest are '/layers.2/MatMul'"),
        (f'{{"nodes": [{{{NODE}, "device": 1}}]}}', "unknown key 'device'"),
        (f'{{"nodes": [{{{NODE}, "index": "1"}}]}}', 'the index "1"; give a number'),
        (f'{{"nodes": [{{{NODE}, "stage": -2}}]}}', "the stage -2; give a number"),
        (f'{{"nodes": [{{{NODE}, "index": 0}}, {{{NODE}, "index": 1}}]}}', "twice"),
        (f'{{"nodes": [{{{NODE}, "index": 2}}]}}', "device 2 comes from the entry for"),
        (json.dumps(entries(layer0=(0, 1), layer1=(1, 0))), "stage 0 comes from the entry for"),
    ],
    ids=lambda value: value[:30].replace("\0", ""),
)
def test_bad_plan(cli, text, message):
    onnx.save(layered_model(), "m.onnx")
    Path("plan.json").write_text(text)
    error = cli("compile", "m.onnx", "--devices", 2, "--plan", "plan.json", fails=True)
    assert message in error
    assert "the plan file 'plan.json'" in error


def configured(configurations):
    """The layered model, with a pipeline stage for each layer in each configuration."""
    model = layered_model()
    model.ir_version = 11
    for name, numbers in configurations.items():
        model.configuration.add(name=name, num_devices=2)
        for i, node in enumerate(model.graph.node):
            node.device_configurations.add(configuration_id=name, pipeline_stage=numbers[i // 3])
    return model


def test_one_of_several_configurations_is_picked():
    model = configured({"early": [0, 1, 1, 1], "late": [0, 0, 0, 1]})
    with pytest.raises(sc.Error, match="'early', 'late'; pick one with --configuration"):
        sc.compile(model, devices=2)
    with pytest.raises(sc.Error, match="names none of the model's device configurations"):
        sc.compile(model, devices=2, configuration="middle")
    for name, expected in [("early", [0, 1, 1, 1]), ("late", [0, 0, 0, 1])]:
        plan = check(model, INPUTS, devices=2, configuration=name).plan
        assert [stage for _, stage in by_layer(plan)] == expected
    assert by_layer(sc.inspect(model, configuration="none")) == [(-1, -1)] * 4


def test_configurations_that_are_not_followed_do_not_pass_silently():
    model = configured({"only": [0, 0, 1, 1]})
    spec = model.graph.node[0].device_configurations[0].sharding_spec.add(tensor_name="w0")
    spec.device.extend([0, 1])
    spec.sharded_dim.add(axis=1).simple_sharding.add(num_shards=2)
    with pytest.warns(sc.CompilerWarning, match="sharding specs .* 'w0', are not followed"):
        check(model, INPUTS, devices=2)
    del model.configuration[:]
    with pytest.raises(sc.Error, match="'only', which the model does not declare"):
        sc.compile(model, devices=2)
    sc.inspect(model, configuration="none")


@pytest.mark.parametrize("ir_version", [8, 11])
def test_annotate_writes_a_model_that_others_load(cli, ir_version):
    model = configured({"theirs": [0, 0, 0, 1]}) if ir_version == 11 else layered_model()
    model.ir_version = ir_version
    onnx.save(model, "m.onnx")
    Path("out").mkdir()
    cli("annotate", "m.onnx", "-o", "first.onnx", "--devices", 2)
    rules = ["--shard", "*=0", "--shard", "layers.1=1"]
    cli("annotate", "first.onnx", "-o", "out/m.onnx", "--devices", 2, *rules)
    assert Path("m.onnx").read_bytes() == model.SerializeToString()
    onnx.checker.check_model("out/m.onnx", full_check=True)
    assert_same(reference("out/m.onnx", INPUTS), reference(model, INPUTS), tolerance=0)
    assert by_layer(check("out/m.onnx", INPUTS, devices=2).plan) == [(0, 0), (1, 1), (0, 2), (0, 2)]

    node = onnx.load("out/m.onnx").graph.node[3]
    marks = [(entry.key, entry.value) for entry in node.metadata_props]
    assert marks == [("stagecut.index", "1"), ("stagecut.stage", "1")]
    found = [(entry.configuration_id, entry.pipeline_stage) for entry in node.device_configurations]
    assert found == ([("theirs", 0), ("stagecut", 1)] if ir_version == 11 else [])


def test_annotate_unnamed_nodes_branches_and_functions(tmp_path):
    model = onnx.parser.parse_model(
        """<ir_version: 10, opset_import: ["": 20, "local": 1]>
        g (float[4,4] x) => (float[4,4] y) {
          yes = Constant<value = bool {1}>()
          a = local.Twice(x)
          y = If(yes) <
            then_branch = t () => (float[4,4] c) { b = MatMul(a, a) c = MatMul(b, a) },
            else_branch = e () => (float[4,4] d) { d = Neg(a) }>
        }
        <domain: "local", opset_import: ["": 20]>
        Twice (p) => (r) { q = Softmax(p) r = MatMul(q, q) }"""
    )
    output = tmp_path / "out.onnx"
    rules = {"*": 1, "If/MatMul": 0}
    sc.annotate(model, output, devices=2, shard=rules)
    assert placements(sc.inspect(output)) == placements(sc.inspect(model, devices=2, shard=rules))
    with pytest.warns(sc.CompilerWarning, match="different stages of one call of a function"):
        sc.annotate(model, output, devices=2, shard={"*": 1, "*/Softmax": 0})


def test_annotate_damages_nothing(cli):
    onnx.save(layered_model(), "m.onnx", save_as_external_data=True, location="m.data")
    Path("out").mkdir()
    cli("annotate", "m.onnx", "-o", "a.onnx", "--devices", 2)
    assert stages(check("a.onnx", INPUTS, devices=2).plan) == [(0, 0), (1, 1)]

    def contents():
        return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

    before = contents()
    for output, options, message in [
        ("m.onnx", [], "is the model itself"),
        ("m.data", [], "holds the model's weights"),
        ("out/a.onnx", [], "write it beside the model"),
        ("out", [], "not a regular file"),
        ("a.onnxtxt", [], "end its name in .onnx"),
        ("a.onnx", ["--shard", "*=1"], "out of range"),
    ]:
        assert message in cli("annotate", "m.onnx", "-o", output, *options, fails=True)
    assert contents() == before


def test_profile_moves_the_cut_and_the_predictions(cli):
    model = layered_model(layers=8)
    onnx.save(model, "m.onnx")
    cli("compile", "m.onnx", "--devices", 2)
    cli("bench", "m.cut", "--seconds", 0.05, "--profile", "p.json")
    profile = json.loads(Path("p.json").read_text())
    assert all(step["seconds"] > 0 for step in profile["steps"])
    named = {name for step in profile["steps"] for name in step["nodes"]}
    assert named == {node.name for node in model.graph.node}

    for step in profile["steps"]:
        step["seconds"] = 0.007 if "/layers.0/MatMul" in step["nodes"] else 0.001
    Path("p.json").write_text(json.dumps(profile))
    plan = check(model, INPUTS, devices=2, profile="p.json").plan
    assert (layers_on(plan, 0), layers_on(plan, 1)) == (1, 7)
    assert [s["predicted_seconds"] for s in plan["stages"]] == pytest.approx([0.007] * 2, rel=0.02)

    pieces = sc.inspect(model, devices=2, profile="p.json", microbatch=1)
    assert [s["predicted_seconds"] for s in pieces["stages"]] == pytest.approx(
        [0.007] * 2, rel=0.02
    )

    for other in [layered_model(layers=7), layered_model(layers=9), layered_model(8, width=16)]:
        with pytest.raises(sc.Error, match=r"the profile 'p\.json' is of another model"):
            sc.compile(other, devices=2, profile="p.json")
    profile["steps"][0]["seconds"] = -1
    Path("p.json").write_text(json.dumps(profile))
    assert "in step 1" in cli("compile", "m.onnx", "--profile", "p.json", fails=True)


def test_inspect_invents_no_range(cli):
    onnx.save(layered_model(rows="n"), "m.onnx")
    assert sc.inspect("m.onnx")["symbols"] == [{"name": "n", "min": None, "max": None}]
    assert "512" not in cli("inspect", "m.onnx")
    assert sc.inspect("m.onnx", dims={"n": (1, 9)})["symbols"][0]["max"] == 9


def test_pins_need_not_be_finite():
    model = parse_model("g (float[3] x, float[3] p) => (float[3] y) { y = Add(x, p) }")
    for value in ([np.inf, -np.inf, np.nan], np.inf):
        y = sc.compile(model, pin={"p": value}).run({"x": normal(3)})["y"]
        np.testing.assert_array_equal(y, value)
