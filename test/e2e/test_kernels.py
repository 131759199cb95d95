"""The tuned kernels against ONNX Runtime, at sizes that reach every remainder and tile height."""

import math
import platform

import numpy as np
import onnx
import pytest

import stagecut as sc
from conftest import assert_same, check, normal, parse_model, reference


@pytest.fixture(params=["avx512", "avx2", "sse4", "neon"])
def check_tiles(request, cli):
    """Like `check`, with each target's vectors and tiles run as this processor's code."""

    def run(model, *requests, dims=None, tolerance):
        onnx.save(model, "model.onnx")
        ranges = [f"--dim={name}={low}..{high}" for name, (low, high) in (dims or {}).items()]
        cli(
            "compile",
            "model.onnx",
            *ranges,
            "--target",
            request.param,
            "--emit=kernels",
            "-o",
            "code.mlir",
        )
        executable = sc.compile("code.mlir", target="host")
        for inputs in requests:
            assert_same(executable.run(inputs), reference(model, inputs), tolerance)

    return run


class Cases:
    """Independent small graphs in one model, since a compile costs more than a run."""

    def __init__(self):
        self.inputs, self.weights, self.lines, self.outputs = {}, {}, [], []

    def input(self, *shape):
        name = f"x{len(self.inputs)}"
        self.inputs[name] = shape
        return name

    def weight(self, *shape):
        name = f"w{len(self.weights)}"
        self.weights[name] = normal(*shape, seed=len(self.weights))
        return name

    def constant(self, value, dtype=np.float32):
        name = f"w{len(self.weights)}"
        self.weights[name] = np.array(value, dtype)
        return name

    def op(self, operator, *operands):
        name = f"v{len(self.lines)}"
        self.lines.append(f"{name} = {operator}({', '.join(operands)})")
        return name

    def output(self, operator, *operands):
        self.outputs.append(self.op(operator, *operands))
        return self.outputs[-1]

    def model(self):
        inputs = ", ".join(f"float[{','.join(map(str, s))}] {n}" for n, s in self.inputs.items())
        outputs = ", ".join(f"float[] {name}" for name in self.outputs)
        graph = f"cases ({inputs}) => ({outputs}) {{ {' '.join(self.lines)} }}"
        return parse_model(graph, **self.weights)

    def request(self, **sizes):
        return {
            name: normal(*(sizes.get(size, size) for size in shape), seed=100 + number)
            for number, (name, shape) in enumerate(self.inputs.items())
        }


def attention(cases, query, key, value, mask=None, zero_nan=False):
    key = cases.op("Transpose<perm=[0,1,3,2]>", key)
    scores = cases.op("Mul", cases.op("MatMul", query, key), cases.constant(0.3))
    weights = cases.op("Softmax<axis=-1>", cases.op("Add", scores, mask) if mask else scores)
    if zero_nan:
        weights = cases.op("Where", cases.op("IsNaN", weights), cases.constant(0), weights)
    return cases.output("MatMul", weights, value)


def test_matmul(check_tiles):
    cases = Cases()
    for rows, depth, columns in [
        (1, 1, 1),
        (1, 300, 70),
        (7, 5, 17),
        (50, 67, 33),
        (13, 2100, 130),
    ]:
        x = cases.input(rows, depth)
        product = cases.op("MatMul", x, cases.weight(depth, columns))
        cases.output("Relu", cases.op("Add", product, cases.weight(columns)))
        cases.output("MatMul", x, cases.input(depth, columns))
        cases.output("Gemm<transB=1>", x, cases.input(columns, depth))
        cases.output(
            "Gemm<transA=1,transB=1>", cases.input(depth, rows), cases.weight(columns, depth)
        )
    # Batches that the two sides share in part, and several blocks of rows.
    cases.output("MatMul", cases.input(2, 1, 9, 11), cases.weight(3, 11, 20))
    cases.output("MatMul", cases.input(2, 3, 9, 11), cases.input(2, 1, 11, 20))
    cases.output("MatMul", cases.input(301, 1500), cases.weight(1500, 100))
    check_tiles(cases.model(), cases.request(), tolerance=1e-5)


def test_matmul_at_ranged_sizes(check_tiles):
    cases = Cases()
    x = cases.input("m", 40)
    cases.output("Tanh", cases.op("MatMul", x, cases.weight(40, 50)))
    cases.output("MatMul", cases.input("m", "k"), cases.input("k", "n"))
    cases.output("Gemm<transB=1>", cases.input("m", "k"), cases.input("n", "k"))
    sizes = [(m, m * 7 % 41, 70 - m) for m in range(1, 70)]
    requests = [cases.request(m=m, k=k + 1, n=n) for m, k, n in sizes]
    dims = {"m": (1, 69), "k": (1, 41), "n": (1, 69)}
    check_tiles(cases.model(), *requests, dims=dims, tolerance=1e-5)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86")
def test_without_fma():
    cases = Cases()
    x = cases.op("MatMul", cases.input(1, 2, 19, 33), cases.weight(33, 21))
    attention(cases, x, cases.op("Erf", x), cases.op("Exp", cases.op("Tanh", x)))
    check(cases.model(), cases.request(), target="sse4", tolerance=1e-5)


def test_empty_depth_gives_zeros():
    cases = Cases()
    name = cases.output("MatMul", cases.input("m", "k"), cases.input("k", 20))
    executable = sc.compile(cases.model(), dims={"m": (0, 9), "k": (0, 9)})
    np.testing.assert_array_equal(executable.run(cases.request(m=3, k=0))[name], np.zeros((3, 20)))
    assert executable.run(cases.request(m=0, k=4))[name].shape == (0, 20)


def test_convolution(check_tiles):
    cases = Cases()
    for shape, filters, attributes in [
        # Winograd's algorithm in each size, with ragged patches, channels and padding.
        ((1, 64, 30, 29), (40, 64, 3, 3), "pads=[1,1,1,1]"),
        ((2, 35, 11, 13), (33, 35, 3, 3), "pads=[0,2,1,0]"),
        ((6, 64, 6, 5), (64, 64, 3, 3), "pads=[1,1,1,1]"),
        ((1, 96, 6, 6), (96, 96, 3, 3), "pads=[1,1,1,1]"),
        ((1, 128, 4, 4), (128, 128, 3, 3), "pads=[1,1,1,1]"),
        ((2, 3, 33, 31), (20, 3, 7, 7), "pads=[3,3,3,3],strides=[2,2]"),
        ((1, 10, 1, 9), (7, 10, 3, 3), "pads=[2,1,2,3],dilations=[2,2]"),
        ((1, 24, 9, 9), (50, 24, 1, 1), "strides=[2,2]"),
        ((2, 12, 8, 7), (18, 4, 3, 2), "group=3,pads=[1,0,1,1]"),
        ((1, 43, 10, 9), (43, 1, 3, 5), "group=43,pads=[1,2,1,2],strides=[2,1]"),
        ((2, 140, 5, 21), (140, 1, 7, 3), "group=140,pads=[3,0,3,4],strides=[1,2],dilations=[1,2]"),
        ((1, 9, 50), (9, 1, 31), "group=9,pads=[15,15]"),
        ((1, 4, 6, 6), (8, 1, 3, 3), "group=4"),
        ((2, 5, 40), (9, 5, 4), "pads=[2,1],strides=[3]"),
        ((1, 3, 5, 6, 7), (4, 3, 2, 3, 2), "pads=[1,0,1,0,1,1]"),
    ]:
        conv = f"Conv<{attributes}>"
        x = cases.input(*shape)
        cases.output("Relu", cases.op(conv, x, cases.weight(*filters), cases.weight(filters[0])))
        # After another convolution the channels are innermost.
        mixed = cases.op("Conv", x, cases.weight(shape[1], shape[1], *[1] * (len(shape) - 2)))
        cases.output(conv, mixed, cases.input(*filters))
    check_tiles(cases.model(), cases.request(), tolerance=2e-5)


def test_convolution_at_ranged_sizes():
    cases = Cases()
    x = cases.op(
        "Conv<pads=[1,1,1,1],strides=[2,2]>",
        cases.input("n", 3, "h", "w"),
        cases.weight(32, 3, 3, 3),
    )
    y = cases.op("Conv<pads=[1,1,1,1]>", x, cases.weight(32, 32, 3, 3))
    pooled = cases.output("MaxPool<kernel_shape=[3,3],pads=[1,1,1,1]>", cases.op("Add", x, y))
    cases.output("GlobalAveragePool", pooled)
    sizes = [(1, 1, 1), (3, 80, 80), (1, 9, 40), (2, 33, 17), (1, 24, 8)]
    requests = [cases.request(n=n, h=h, w=w) for n, h, w in sizes]
    check(cases.model(), *requests, dims={"n": (1, 3), "h": (1, 80), "w": (1, 80)}, tolerance=2e-5)


def test_attention(check_tiles):
    cases = Cases()
    query, key = cases.input(2, 3, "q", 20), cases.input(2, 3, "k", 20)
    attention(cases, query, key, cases.input(2, 3, "k", 37), cases.input(2, 1, 1, "k"))
    attention(cases, query, key, cases.input(2, 3, "k", 8), cases.input("q", "k"), zero_nan=True)
    attention(
        cases, cases.input(1, 2, 19, 32), cases.input(1, 2, 45, 32), cases.weight(1, 2, 45, 32)
    )
    requests = [cases.request(q=q, k=k) for q, k in [(1, 1), (1, 70), (5, 16), (23, 33), (40, 7)]]
    check_tiles(cases.model(), *requests, dims={"q": (1, 40), "k": (1, 70)}, tolerance=1e-5)


@pytest.mark.parametrize("zero_nan", [False, True])
def test_fully_masked_rows(zero_nan):
    cases = Cases()
    mask = np.triu(np.full((9, 9), -np.inf, np.float32))
    operands = [cases.input(1, 2, 9, 8) for _ in range(3)]
    name = attention(cases, *operands, cases.constant(mask), zero_nan)
    executable = check(cases.model(), cases.request())
    first_row = executable.run(cases.request())[name][:, :, 0]
    np.testing.assert_array_equal(first_row, np.full_like(first_row, 0 if zero_nan else np.nan))


@pytest.mark.parametrize(
    ("operator", "exact", "low", "high"),
    [
        ("Exp", np.exp, -87, 88.7),
        ("Tanh", np.tanh, -12, 12),
        ("Erf", np.vectorize(math.erf), -6, 6),
    ],
)
def test_elementary_functions(operator, exact, low, high):
    tiny = np.geomspace(1e-30, 1, 500)
    x = np.concatenate([np.linspace(low, high, 50001), tiny, -tiny]).astype(np.float32)
    edges = np.array([np.nan, np.inf, -np.inf, 0, 200, -200], np.float32)
    model = parse_model(f"f (float[n] x) => (float[n] y) {{ y = {operator}(x) }}")
    executable = sc.compile(model, dims={"n": (1, len(x))})
    np.testing.assert_allclose(executable.run({"x": x})["y"], exact(x.astype(float)), rtol=5e-7)
    with np.errstate(over="ignore"):
        expected = exact(edges.astype(float)).astype(np.float32)
    np.testing.assert_array_equal(executable.run({"x": edges})["y"], expected)


def test_logarithm():
    x = np.concatenate([np.geomspace(1e-44, 3e38, 20000), np.linspace(0.5, 2, 20001)])
    x = np.append(x, [0, -0.0, -1, -np.inf, np.inf, np.nan]).astype(np.float32)
    model = parse_model(f"f (float[{len(x)}] x) => (float[] y) {{ y = Log(x) }}")
    with np.errstate(divide="ignore", invalid="ignore"):
        expected = np.log(x.astype(float))
    np.testing.assert_allclose(sc.compile(model).run({"x": x})["y"], expected, rtol=5e-7)


def test_transposing_maps(check_tiles):
    cases = Cases()
    cases.output("Transpose", cases.input(150, 37))
    swapped = cases.op("Transpose<perm=[2,1,0]>", cases.input("m", 3, "n"))
    cases.output("Add", cases.input("n", 1, "m"), swapped)
    cases.output("Add", cases.input("n", 3, "m"), swapped)
    requests = [cases.request(m=m, n=n) for m, n in [(1, 1), (16, 64), (33, 200), (70, 9)]]
    check_tiles(cases.model(), *requests, dims={"m": (1, 70), "n": (1, 200)}, tolerance=0)


@pytest.mark.parametrize("opt_level", [0, 2])
def test_long_sums_keep_their_digits(opt_level):
    cases = Cases()
    x = cases.input("n", 2)
    cases.output("ReduceSum", x)
    cases.output("ReduceSum", x, cases.constant([0], np.int64))
    executable = sc.compile(cases.model(), dims={"n": (1, 3_000_000)}, opt_level=opt_level)
    for rows in (5, 2_999_999):
        total, columns = executable.run({x: np.full((rows, 2), 0.1, np.float32)}).values()
        np.testing.assert_allclose(total, 0.2 * rows, rtol=3e-5)
        np.testing.assert_allclose(columns, 0.1 * rows, rtol=3e-5)


def test_layer_norm_far_from_zero():
    cases = Cases()
    name = cases.output("LayerNormalization", cases.input(3, 101), cases.constant(np.ones(101)))
    x = normal(3, 101) + 1000
    centered = x - x.mean(-1, keepdims=True, dtype=float)
    expected = centered / np.sqrt(centered.var(-1, keepdims=True) + 1e-5)
    np.testing.assert_allclose(sc.compile(cases.model()).run({"x0": x})[name], expected, atol=1e-3)


def test_any_team_gives_the_same_bits(tmp_path):
    cases = Cases()
    x = cases.op("Conv<pads=[1,1,1,1]>", cases.input(1, 32, 24, 24), cases.weight(32, 32, 3, 3))
    x = cases.op(
        "LayerNormalization", cases.op("MatMul", x, cases.weight(24, 50)), cases.weight(50)
    )
    attention(cases, x, x, x)
    model, request = cases.model(), cases.request()
    sc.compile(model).save(tmp_path / "model.cut")
    alone = sc.load(tmp_path / "model.cut", threads=1).run(request)
    assert_same(alone, reference(model, request))
    for threads in (2, 3, 7):
        assert_same(sc.load(tmp_path / "model.cut", threads=threads).run(request), alone, 0)
