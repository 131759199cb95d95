"""Batches that are cut into pieces, and batches that must not be."""

import random

import numpy as np
import pytest

import stagecut as sc
from conftest import assert_same, check, layered_model, normal, parse_model, reference


def batches(*sizes, width=32):
    return [{"x": normal(size, width, seed=size)} for size in sizes]


def ints(*values):
    return np.array(values, np.int64)


@pytest.mark.parametrize("devices", [1, 2, 3])
@pytest.mark.parametrize("rows", [1, 4])
def test_ranged_batch(rows, devices):
    options = {"dims": {"n": (1, 13)}, "devices": devices}
    model = layered_model(rows="n")
    exe = check(model, *batches(1, 3, 4, 5, 8, 13), microbatch=rows, **options)
    assert exe.plan["microbatch"] == {"rows": rows, "pieces": -(-13 // rows), "reason": None}
    whole = sc.inspect(model, microbatch="off", **options)
    for key in ("inputs", "outputs", "symbols"):
        assert exe.plan[key] == whole[key]
    flops = [sum(stage["flops"] for stage in plan["stages"]) for plan in (exe.plan, whole)]
    assert flops[0] == pytest.approx(flops[1], rel=1e-3)
    with pytest.raises(sc.Error, match=r"n is 14, outside the range 1\.\.13"):
        exe.run(*batches(14))


def test_batch_may_be_empty_or_start_high():
    model = layered_model(rows="n")
    check(model, *batches(0, 1, 5), dims={"n": (0, 5)}, devices=2, microbatch=2)
    exe = check(model, *batches(4, 7), dims={"n": (4, 7)}, devices=2, microbatch=3)
    with pytest.raises(sc.Error, match=r"outside the range 4\.\.7"):
        exe.run(*batches(3))


@pytest.mark.parametrize("opt_level", [0, 2])
@pytest.mark.parametrize("rows", [1, 3, 4])
def test_fixed_batch(rows, opt_level):
    model = layered_model(rows="8")
    exe = check(model, *batches(8), devices=2, microbatch=rows, opt_level=opt_level)
    assert exe.plan["microbatch"]["rows"] == rows
    assert (exe.plan["inputs"][0]["shape"], exe.plan["symbols"]) == ([8, 32], [])
    with pytest.raises(sc.Error, match="axis 0 must be 8"):
        exe.run(*batches(rows))


def test_automatic_size():
    large = layered_model(rows="1024", width=256)
    plan = check(large, *batches(1024, width=256), devices=2).plan
    assert plan["microbatch"]["pieces"] >= 4
    whole = sc.inspect(large, devices=2, microbatch="off")
    assert whole["microbatch"] == {"rows": None, "pieces": 1, "reason": "--microbatch is off"}
    assert plan["transfers"] == whole["transfers"]
    assert plan["devices"][0]["peak_bytes"] < whole["devices"][0]["peak_bytes"]
    assert "one device" in sc.inspect(large, devices=1)["microbatch"]["reason"]
    tiny = sc.inspect(layered_model(rows="8"), devices=2)
    assert "too little work" in tiny["microbatch"]["reason"]


@pytest.mark.parametrize("batch", ["5", "n"])
def test_other_symbols_and_inputs_without_a_batch(batch):
    """`scale` has the batch's size by chance, and the second output merges two axes."""
    model = parse_model(
        f"""g (float[5] scale, float[{batch},s,5] x, float[s] bias)
              => (float[{batch},s,5] y, float[?,5] flat) {{
            scaled = Mul(x, scale)
            column = Unsqueeze(bias, one)
            y = Add(scaled, column)
            merged = Reshape(y, shape)
            flat = Softmax(merged)
        }}""",
        one=ints(1),
        shape=ints(-1, 5),
    )
    dims = {"s": (1, 9)} | ({"n": (1, 5)} if batch == "n" else {})
    requests = [{"scale": normal(5), "x": normal(5, s, 5), "bias": normal(s)} for s in (1, 5, 9)]
    check(model, *requests, dims=dims, devices=2, microbatch=2)


@pytest.mark.parametrize("batch", ["7", "n"])
@pytest.mark.parametrize("form", ["tuples", "flat"])
def test_rows_that_index_themselves(form, batch):
    """The two ways in which PyTorch exports `x[arange(n)[:, None], arange(3)]`."""
    tail = {
        "tuples": """i = Expand(rows, both)  j = Expand(columns, both)
            i3 = Unsqueeze(i, two)  j3 = Unsqueeze(j, two)
            tuples = Concat<axis = 2>(i3, j3)  y = GatherND(x, tuples)""",
        "flat": """first = Mul(rows, four)  at = Add(first, columns)
            all = Reshape(x, last)  y = Gather(all, at)""",
    }[form]
    model = parse_model(
        f"""g (float[{batch},4] x) => (float[{batch},3] y) {{
            sizes = Shape<end = 1>(x)  size = Squeeze(sizes)  both = Concat<axis = 0>(sizes, three)
            numbers = Range(zero, size, one)  rows = Unsqueeze(numbers, axis)
            {tail}
        }}""",
        zero=np.int64(0),
        one=np.int64(1),
        four=np.int64(4),
        axis=ints(1),
        two=ints(2),
        three=ints(3),
        last=ints(-1),
        columns=ints(3, 0, 1),
    )
    dims = {"n": (1, 7)} if batch == "n" else None
    check(model, *batches(7, width=4), dims=dims, microbatch=3)


MIXERS = {
    "mean": '["mixer"] m = ReduceMean(h, zero)  y = Sub(h, m)',
    "softmax": '["mixer"] y = Softmax<axis = 0>(h)',
    "running sum": '["mixer"] y = CumSum(h, axis)',
    "similarity": 't = Transpose(h)  ["mixer"] s = MatMul(h, t)  ["mixer too"] y = MatMul(s, h)',
    "reversal": '["mixer"] y = Slice(h, last, far, zero, last)',
    "first row": '["mixer"] row = Gather(h, zero)  y = Add(h, row)',
    "quantisation": """a = Abs(h)  ["mixer"] top = ReduceMax(a)  s = Mul(top, step)
        d = Div(h, s)  q = Round(d)  y = Mul(q, s)""",
}


@pytest.mark.parametrize("batch", ["512", "n"])
@pytest.mark.parametrize("name", MIXERS)
def test_batch_that_must_stay_whole(name, batch):
    shape = f"float[{batch},512]"
    graph = f"g ({shape} x) => ({shape} y) {{ g = MatMul(x, w)  h = MatMul(g, w)  {MIXERS[name]} }}"
    weights = {"zero": ints(0), "last": ints(-1), "far": ints(-(2**40)), "axis": np.int64(0)}
    model = parse_model(graph, w=np.eye(512, dtype=np.float32), step=np.float32(2**-7), **weights)
    options = {"devices": 2, "dims": {"n": (1, 512)} if batch == "n" else None}
    plan = check(model, *batches(512, width=512), **options).plan
    assert plan["microbatch"]["rows"] is None
    assert "'mixer" in plan["microbatch"]["reason"]
    with pytest.raises(sc.Error, match=r"cannot cut the batch: .*'mixer"):
        sc.compile(model, microbatch=64, **options)


def test_failing_piece_fails_its_request_only():
    model = parse_model(
        'g (int64[6] i) => (float[6,2] y) { ["lookup"] h = Gather(table, i)  y = Softmax(h) }',
        table=normal(4, 2),
    )
    good = {"i": ints(0, 1, 2, 3, 2, 1)}
    exe = check(model, good, devices=2, microbatch=2)
    with pytest.raises(sc.Error, match=r"'lookup' got an index out of range.*: 9"):
        exe.run({"i": ints(0, 1, 2, 9, 2, 1)})
    for outputs in exe.map([good] * 8):
        assert_same(outputs, reference(model, good))


@pytest.mark.parametrize("batch", ["n", "8"])
@pytest.mark.parametrize("step", ["shard", "fuse", "split", "calls", "memory", "kernels"])
def test_printed_pieces_compile_again(cli, tmp_path, step, batch):
    model = layered_model(rows=batch)
    (tmp_path / "model.onnx").write_bytes(model.SerializeToString())
    options = ["--devices", 2, "--microbatch", 3, *(["--dim", "n=1..8"] if batch == "n" else [])]
    (tmp_path / "step.mlir").write_text(cli("compile", "model.onnx", "--emit", step, *options))
    exe = sc.compile("step.mlir")
    assert exe.plan["microbatch"]["pieces"] == 3
    assert_same(exe.run(*batches(8)), reference(model, *batches(8)))
    assert "is past" in cli("compile", "step.mlir", "-o", "m.cut", "--microbatch", 2, fails=True)


@pytest.mark.parametrize("value", ["0", "-1", "many", "2.5"])
def test_bad_option(value):
    with pytest.raises(sc.Error, match="--microbatch takes 'auto', 'off' or the number of rows"):
        sc.compile(layered_model(), microbatch=value)


class RandomGraph:
    """Ops on tensors of three axes of one size, so that only the ops tell which is the batch."""

    SIZE = 6

    def __init__(self, seed, ranged):
        self.random, self.ranged = random.Random(seed), ranged
        self.lines, self.weights = [], {}
        #: Whether an op has gone along the batch.
        self.mixes = False
        value, self.axis = "x", 0
        steps = [self.transpose, self.along, self.centre, self.merge, self.pick, self.shift]
        steps += [self.add_constant, self.multiply, self.add_input]
        for _ in range(5):
            value = self.random.choice(steps)(value)
        order = [self.axis, *(axis for axis in range(3) if axis != self.axis)]
        shape = f"float[{'n' if ranged else self.SIZE},{self.SIZE},{self.SIZE}]"
        self.model = parse_model(
            f"""g ({shape} x, {shape} z, float[{self.SIZE},{self.SIZE}] w) => ({shape} y) {{
                {" ".join(self.lines)} t = Transpose<perm = {order}>({value})  y = Add(t, z)
            }}""",
            **self.weights,
        )

    def op(self, name, *inputs):
        operands = []
        for value in inputs:
            if not isinstance(value, str):
                self.weights[f"c{len(self.weights)}"] = value
            operands.append(value if isinstance(value, str) else f"c{len(self.weights) - 1}")
        self.lines.append(f"v{len(self.lines)} = {name}({', '.join(operands)})")
        return f"v{len(self.lines) - 1}"

    def choose_axis(self, needs_size=False):
        if self.random.random() < 0.2 and not (needs_size and self.ranged):
            self.mixes = True
            return self.axis
        return self.random.choice([axis for axis in range(3) if axis != self.axis])

    def transpose(self, value):
        order = self.random.sample(range(3), 3)
        self.axis = order.index(self.axis)
        return self.op(f"Transpose<perm = {order}>", value)

    def along(self, value):
        if self.random.random() < 0.5:
            return self.op("CumSum", value, np.int64(self.choose_axis()))
        return self.op(f"Softmax<axis = {self.choose_axis()}>", value)

    def centre(self, value):
        return self.op("Sub", value, self.op("ReduceMax", value, ints(self.choose_axis())))

    def merge(self, value):
        merged = self.random.choice([ints(-1), ints(0, -1)])
        shape = ints(*(-1 if axis == self.axis else self.SIZE for axis in range(3)))
        return self.op("Reshape", self.op("Tanh", self.op("Reshape", value, merged)), shape)

    def pick(self, value):
        indices = ints(*self.random.choices(range(self.SIZE), k=self.SIZE))
        return self.op(f"Gather<axis = {self.choose_axis(needs_size=True)}>", value, indices)

    def shift(self, value):
        axis = ints(self.choose_axis())
        padded = self.op("Pad", value, ints(1, 0), np.float32(1), axis)
        return self.op("Slice", padded, ints(0), ints(-1), axis)

    def add_constant(self, value):
        shape = [1, 1, 1]
        shape[self.choose_axis(needs_size=True)] = self.SIZE
        constant = normal(*shape, seed=self.random.randrange(99))
        if not self.ranged:
            constant = np.broadcast_to(constant, [self.SIZE] * 3).copy()
        return self.op("Add", value, constant)

    def multiply(self, value):
        operands = [("w", value), (value, "w")]
        if self.axis == 0:
            operands.append((value, "x"))
        elif self.random.random() < 0.2 and not self.ranged:
            self.mixes = True
            operands = [operands[self.axis - 1]]
        else:
            del operands[self.axis - 1]
        return self.op("MatMul", *self.random.choice(operands))

    def add_input(self, value):
        order = [1, 2]
        order.insert(self.choose_axis() if self.mixes and not self.ranged else self.axis, 0)
        return self.op("Mul", value, self.op(f"Transpose<perm = {order}>", "z"))


@pytest.mark.parametrize("seed", range(48))
def test_cut_equals_uncut(seed):
    """A graph whose ops keep rows apart is cut. Any other is refused, or is right as well."""
    graph = RandomGraph(seed, ranged=seed % 2 == 1)
    size = graph.SIZE
    options = {"dims": {"n": (1, size)} if graph.ranged else None, "opt_level": int(seed % 8 > 1)}
    try:
        cut = sc.compile(graph.model, microbatch=1 + seed // 2 % 5, **options)
    except sc.Error as error:
        if graph.mixes and "cannot cut the batch" in str(error):
            return
        raise
    whole = sc.compile(graph.model, microbatch="off", **options)
    assert cut.plan["microbatch"]["pieces"] > 1
    for rows in range(1 if graph.ranged else size, size + 1):
        x, z = normal(rows, size, size, seed=1), normal(rows, size, size, seed=2)
        inputs = {"x": x, "z": z, "w": normal(size, size)}
        assert_same(cut.run(inputs), whole.run(inputs))
    assert_same(cut.run(inputs), reference(graph.model, inputs))
