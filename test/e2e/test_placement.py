"""Random and hard graphs, placed, compiled and run."""

import itertools
import os
import random
import re
import time
import warnings

import numpy as np
import pytest

import stagecut as sc
from conftest import assert_same, check, layered_model, normal, parse_model, reference

WIDTH = 16
SHAPE = f"float[4,{WIDTH}]"
STAGE_NUMBERS = 6


def placements(plan):
    return {node["name"]: (node["index"], node["stage"]) for node in plan["nodes"]}


def stages(plan):
    return [(stage["index"], stage["stage"]) for stage in plan["stages"]]


def weight(*shape, seed):
    return normal(*shape, seed=seed) / np.float32(np.prod(shape[1:]) ** 0.5)


def random_model(rng):
    """The model, and what each node reads. A node is named after its result."""
    inputs = [f"x{i}" for i in range(rng.randint(1, 3))]
    values, reads, lines = list(inputs), {}, {}
    for _ in range(rng.randint(4, 16)):
        a, b = rng.choice(values[-3:]), rng.choice(values)
        op, operands = rng.choice(
            [
                *[("MatMul", [a, f"w{i}"]) for i in range(3)],
                ("Gemm<transB=1>", [a, "w0", b]),
                ("Add", [a, b]),
                ("Sum", [a, b, rng.choice(values)]),
                ("Tanh", [a]),
                ("Softmax", [a]),
                ("LayerNormalization", [a, "scale"]),
            ]
        )
        name = f"n{len(reads)}"
        reads[name] = [operand for operand in operands if operand in values]
        lines[name] = f'["{name}"] {name} = {op}({", ".join(operands)})'
        values.append(name)
    unread = [name for name in reads if not any(name in read for read in reads.values())]
    outputs = dict.fromkeys([*unread, rng.choice(list(reads))])
    ports = [", ".join(f"{SHAPE} {name}" for name in names) for names in (inputs, outputs)]
    weights = {f"w{i}": weight(WIDTH, WIDTH, seed=i) for i in range(3)}
    graph = f"random ({ports[0]}) => ({ports[1]}) {{ {' '.join(lines.values())} }}"
    return parse_model(graph, scale=normal(WIDTH), **weights), reads


def random_pins(rng, reads, devices):
    """Parts of a valid placement, with now and then a field that is drawn blindly."""
    device_of = [rng.randrange(devices) for _ in range(STAGE_NUMBERS)]
    share, stage_of, pins = rng.choice([0, 0.3, 0.6, 1]), {}, {}
    for name, read in reads.items():
        earliest = max(stage_of.get(operand, 0) for operand in read)
        stage = stage_of[name] = min(earliest + rng.choice([0, 0, 1, 2]), STAGE_NUMBERS - 1)
        index = device_of[stage]
        if rng.random() < 0.15:
            index, stage = rng.randrange(devices), rng.randrange(STAGE_NUMBERS)
        if rng.random() < share:
            pins[name] = rng.choice([(index, stage), (index, -1), (-1, stage)])
    return pins


def can_be_placed(reads, pins, devices):
    """Tries every device for each stage number, with each node as early as it can be."""

    def fits(device_of):
        stage_of = {}
        for name, read in reads.items():
            index, stage = pins.get(name, (-1, -1))
            earliest = max(stage_of.get(operand, 0) for operand in read)
            free = [n for n in range(earliest, STAGE_NUMBERS) if index in (-1, device_of[n])]
            if stage != -1 and stage not in free:
                return False
            # Past the numbers that pins use, there is room for anything.
            stage_of[name] = stage if stage != -1 else min(free, default=STAGE_NUMBERS)
        return True

    return any(map(fits, itertools.product(range(devices), repeat=STAGE_NUMBERS)))


def give_pins(rng, model, pins):
    """Spreads the pins over the three sources, and returns the options for two of them."""
    rules, entries = {}, []
    for node in model.graph.node:
        if node.name in pins:
            index, stage = pins[node.name]
            source = rng.randrange(3)
            if source == 0:
                rules[node.name] = (index, stage)
            elif source == 1:
                entries.append({"name": node.name, "index": index, "stage": stage})
            else:
                node.metadata_props.add(key="stagecut.index", value=str(index))
                node.metadata_props.add(key="stagecut.stage", value=str(stage))
    return {"shard": rules, "plan": {"nodes": entries}}


@pytest.mark.filterwarnings("ignore:.*nothing to do")
@pytest.mark.parametrize("seed", range(int(os.environ.get("STAGECUT_SEEDS", "60"))))
def test_random_graph_with_random_pins(seed):
    rng = random.Random(seed)
    model, reads = random_model(rng)
    devices = rng.randint(2, 3)
    pins = random_pins(rng, reads, devices)
    options = give_pins(rng, model, pins)
    if not can_be_placed(reads, pins, devices):
        with pytest.raises(sc.Error, match=r"the result of|one stage on two|no stage number"):
            sc.compile(model, devices=devices, **options)
        return

    executable = sc.compile(model, devices=devices, **options)
    placed = placements(executable.plan)
    assert placed.keys() == reads.keys()
    device_of = {stage: index for index, stage in stages(executable.plan)}
    assert len(device_of) == len(executable.plan["stages"])
    for name, (index, stage) in placed.items():
        assert 0 <= index < devices
        assert device_of[stage] == index
        assert pins.get(name, (-1, -1)) in [(index, stage), (index, -1), (-1, stage), (-1, -1)]
        assert all(placed[operand][1] <= stage for operand in reads[name] if operand in placed)
    assert placements(sc.inspect(model, devices=devices, plan=executable.plan)) == placed

    names = [port.name for port in model.graph.input]
    requests = [
        {name: normal(4, WIDTH, seed=10 * i + j) for j, name in enumerate(names)} for i in range(12)
    ]
    for inputs, outputs in zip(requests, executable.map(requests), strict=True):
        assert_same(outputs, reference(model, inputs))


def test_unet_sends_skips_straight_to_their_readers():
    model = parse_model(
        """unet (float[1,4,16,16] x) => (float[1,4,16,16] y) {
          ["/down0/Conv"] a = Conv<pads=[1,1,1,1]>(x, w0)
          ["/down1/Conv"] b = Conv<pads=[1,1,1,1], strides=[2,2]>(a, w1)
          ["/middle/Conv"] c = Conv<pads=[1,1,1,1], strides=[2,2]>(b, w2)
          ["/up1/Resize"] d = Resize(c, , twice)
          ["/up1/Concat"] e = Concat<axis=1>(d, b)
          ["/up1/Conv"] f = Conv<pads=[1,1,1,1]>(e, w3)
          ["/up0/Resize"] g = Resize(f, , twice)
          ["/up0/Concat"] h = Concat<axis=1>(g, a)
          ["/up0/Conv"] y = Conv<pads=[1,1,1,1]>(h, w4)
        }""",
        twice=np.float32([1, 1, 2, 2]),
        **{f"w{i}": weight(4, 4 if i < 3 else 8, 3, 3, seed=i) for i in range(5)},
    )
    inputs = {"x": normal(1, 4, 16, 16)}
    assert stages(check(model, inputs, devices=3).plan) == [(0, 0), (1, 1), (2, 2)]
    folded = check(model, inputs, devices=3, shard={"*0": 0, "*1": 1, "middle": 2})
    assert stages(folded.plan) == [(0, 0), (1, 1), (2, 2), (1, 3), (0, 4)]


BRANCHES = f"""branches ({SHAPE} p, {SHAPE} q) => ({SHAPE} a, {SHAPE} b, {SHAPE} y) {{
  ["/left/MatMul"] a = MatMul(p, w0)
  ["/right/MatMul"] b = MatMul(q, w1)
  ["/join/Mul"] c = Mul(a, b)
  ["/join/Add"] y = Add(c, p)
}}"""


@pytest.mark.parametrize(
    "rules", [{}, {"left": 0, "right": 1, "join": 2}, {"left": 2, "right": 0, "join": 2}]
)
@pytest.mark.filterwarnings("ignore:.*nothing to do")
def test_branches_inputs_and_outputs_on_different_devices(rules):
    model = parse_model(BRANCHES, **{f"w{i}": weight(WIDTH, WIDTH, seed=i) for i in range(2)})
    inputs = {"p": normal(4, WIDTH), "q": normal(4, WIDTH, seed=1)}
    nodes = check(model, inputs, devices=3, shard=rules).plan["nodes"]
    assert len({node["index"] for node in nodes}) > 1
    assert all(node["index"] == rules.get(node["module"], node["index"]) for node in nodes)


@pytest.mark.parametrize(
    ("head", "expected"), [(1, [(0, 0), (1, 1)]), (0, [(0, 0), (1, 1), (0, 2)])]
)
def test_tied_embeddings(head, expected):
    table = normal(512, WIDTH)
    model = parse_model(
        """tied (int64[4] ids) => (float[4,512] y) {
          ["/embed/Gather"] e = Gather(table, ids)
          ["/body/MatMul"] h = MatMul(e, w)
          ["/head/Transpose"] t = Transpose(table)
          ["/head/MatMul"] y = MatMul(h, t)
        }""",
        table=table,
        w=weight(WIDTH, WIDTH, seed=1),
    )
    rules = {"embed": 0, "body": 1, "head": head}
    plan = check(model, {"ids": np.array([0, 511, 7, 7])}, devices=2, shard=rules).plan
    assert stages(plan) == expected
    holds_table = [stage["weight_bytes"] >= table.nbytes for stage in plan["stages"]]
    assert holds_table == ([True, True] if head == 1 else [True, False, True])


def test_gaps_in_stage_numbers():
    rules = {"layers.0": (1, 5), "layers.1": (0, 70), "layers.3": (1, 2_000_000_000)}
    plan = check(layered_model(), {"x": normal(3, 32)}, devices=2, shard=rules).plan
    assert {(1, 5), (0, 70), (1, 2_000_000_000)} <= set(stages(plan))


def test_rule_covers_both_calls_of_a_module():
    model = parse_model(
        f"""twice ({SHAPE} x) => ({SHAPE} y) {{
          ["/fc/MatMul"] a = MatMul(x, w)
          ["/act/Softmax"] b = Softmax(a)
          ["/fc_1/MatMul"] y = MatMul(b, w)
        }}""",
        w=weight(WIDTH, WIDTH, seed=0),
    )
    plan = check(model, {"x": normal(4, WIDTH)}, devices=2, shard={"fc": 0, "act": 1}).plan
    assert list(placements(plan).values()) == [(0, 0), (1, 1), (0, 2)]
    with pytest.raises(sc.Error, match="reads the result of"):
        sc.compile(model, devices=2, shard={"fc": (0, 0), "act": (1, 1)})


def test_idle_device_is_a_warning():
    with pytest.warns(sc.CompilerWarning, match="device 1 has nothing to do"):
        check(layered_model(), {"x": normal(3, 32)}, devices=3, shard={"*": 0, "layers.3": 2})


def test_eight_devices_on_two_cores_then_idle():
    model = layered_model(layers=16)
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    try:
        executable = sc.compile(model, devices=8)
        requests = [{"x": normal(3, 32, seed=seed)} for seed in range(40)]
        results = list(executable.map(requests))
    finally:
        os.sched_setaffinity(0, cores)
    assert stages(executable.plan) == [(i, i) for i in range(8)]
    for inputs, outputs in zip(requests, results, strict=True):
        assert_same(outputs, reference(model, inputs))

    time.sleep(0.3)
    before = time.process_time()
    time.sleep(0.5)
    assert time.process_time() - before < 0.02


def test_model_that_cannot_fit_says_what_would():
    model = layered_model(width=256)
    with pytest.raises(sc.Error, match=r"does not fit.*'/layers.\d/MatMul'.* alone needs") as error:
        sc.compile(model, devices=2, memory="300KiB")
    needed = int(re.search(r"raise --memory to (\d+)", str(error.value))[1])
    with warnings.catch_warnings(action="error"):
        plan = check(model, {"x": normal(3, 256)}, devices=2, memory=needed).plan
    assert max(device["peak_bytes"] for device in plan["devices"]) <= needed


def test_memory_counts_weights_as_they_are_stored():
    # Winograd's algorithm stores these filters of 0.6 MB at four times that size.
    weights = {f"w{i}": normal(128, 128, 3, 3, seed=i) / 34 for i in range(6)}
    body = " ".join(f"x{i + 1} = Conv<pads=[1,1,1,1]>(x{i}, w{i})" for i in range(6))
    model = parse_model(f"g (float[1,128,24,24] x0) => (float[] x6) {{ {body} }}", **weights)
    free = sc.inspect(model, devices=2)["devices"][1]["peak_bytes"]
    plan = check(model, {"x0": normal(1, 128, 24, 24)}, devices=2, memory=["1GiB", free - 1]).plan
    assert 0 < plan["devices"][1]["peak_bytes"] < free
    with pytest.raises(sc.Error, match="does not fit"):
        sc.inspect(model, devices=2, memory=free - 1)


def layers_on(plan, index):
    return sum(node["op"] == "MatMul" and node["index"] == index for node in plan["nodes"])


def test_faster_device_takes_more():
    plan = sc.inspect(layered_model(layers=8, rows="64", width=256), devices=2, speed=[1, 3])
    assert (layers_on(plan, 0), layers_on(plan, 1)) == (2, 6)
    slow, fast = (stage["predicted_seconds"] for stage in plan["stages"])
    assert fast == pytest.approx(slow, rel=0.1)


def test_smaller_device_takes_less():
    model = layered_model(layers=8, width=1024)
    plan = check(model, {"x": normal(3, 1024)}, devices=2, memory=["1GiB", "11MiB"]).plan
    assert (layers_on(plan, 0), layers_on(plan, 1)) == (6, 2)
    with pytest.raises(sc.Error, match="raise each size of --memory by") as error:
        sc.inspect(model, devices=2, memory=[300_000, 900_000])
    more = int(re.search(r"--memory by (\d+)", str(error.value))[1])
    sc.inspect(model, devices=2, memory=[300_000 + more, 900_000 + more])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speed": [1, 2, 3]}, "--speed lists 3 devices, but --devices is 2"),
        ({"memory": ["1G", "1G", "1G"]}, "--memory lists 3 devices"),
        ({"memory": "1G,"}, "--memory takes a size"),
        ({"speed": [1, 0]}, "--speed takes"),
        ({"speed": [1, float("nan")]}, "--speed takes"),
        ({"speed": [1, float("inf")]}, "the speed of a device is from"),
    ],
)
def test_bad_devices(options, message):
    with pytest.raises(sc.Error, match=message):
        sc.compile(layered_model(), devices=2, **options)
