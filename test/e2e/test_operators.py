"""Each family of ONNX operators against ONNX Runtime, at odd sizes and over ranged dimensions.

A test is one model in which every node's result is an output, since a compile takes a while.
"""

import numpy as np
import onnx
import pytest

import stagecut as sc
from conftest import assert_same, parse_model, reference

END = np.iinfo(np.int64).max
DIMS = {"n": (1, 9), "m": (5, 40)}
SIZES = [{"n": 1, "m": 5}, {"n": 3, "m": 18}, {"n": 9, "m": 37}]


class Graph:
    """`g.Add(x, [1.0])` adds a node. Operands are names, or constants with float32 for float."""

    def __init__(self, opset=21):
        self.model = parse_model("operators () => () {}", opset)
        self.makers = {}
        self.random = np.random.default_rng(0)

    def input(self, *shape, dtype=np.float32, low=-4, high=4, values=None):
        """Uniform from `low` to `high`, or drawn from `values`."""
        name = f"x{len(self.makers)}"
        element = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.model.graph.input.append(onnx.helper.make_tensor_value_info(name, element, shape))

        def make(sizes):
            size = [sizes.get(axis, axis) for axis in shape]
            if values is not None:
                return np.asarray(self.random.choice(np.array(values, dtype), size))
            return np.asarray(self.random.uniform(low, high, size)).astype(dtype)

        self.makers[name] = make
        return name

    def weight(self, *shape, low=-1):
        return self.random.uniform(low, 1, shape).astype(np.float32)

    def _operand(self, value):
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        if array.dtype == np.float64 and not isinstance(value, np.ndarray | np.generic):
            array = array.astype(np.float32)
        name = f"c{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        return name

    def __getattr__(self, operator):
        def add(*operands, outputs=1, **attributes):
            graph = self.model.graph
            names = [f"{operator}_{len(graph.node)}_{i}" for i in range(outputs)]
            inputs = [self._operand(operand) for operand in operands]
            graph.node.append(onnx.helper.make_node(operator, inputs, names, **attributes))
            graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
            return names[0] if outputs == 1 else names

        return add

    def apply(self, operators, *operands, **attributes):
        for operator in operators.split():
            getattr(self, operator)(*operands, **attributes)


def arithmetic(g):
    x, row, unit = g.input("n", "m"), g.input("m"), g.input("n", 7, low=-0.95, high=0.95)
    positive = g.input("n", 1, low=1.1)
    g.apply("Abs Neg Ceil Floor Exp Erf Sin Cos Atan Sinh Cosh Tanh Asinh Sign", x)
    g.apply("Asin Acos Atanh Tan", unit)
    g.apply("Sqrt Log Acosh Reciprocal", positive)
    g.apply("Add Sub Mul Div Pow", positive, row)
    g.apply("Sum Mean Min Max", x, row, x)
    g.Pow(x, 3)
    g.Mod(x, positive, fmod=1)
    g.Clip(x, -1.0, 2.0)
    g.Clip(x, "", g.input())
    g.Round(g.input("m", values=[-2.5, -1.5, -0.4, 0.5, 1.5, 2.6]))


def integers_and_logic(g):
    a = g.input("n", "m", dtype=np.int32, low=-20, high=20)
    b = g.input("m", dtype=np.int32, values=[-7, -2, 1, 3])
    g.apply("Add Sub Mul Div Mod Min Max BitwiseAnd BitwiseOr BitwiseXor", a, b)
    g.apply("Equal Less LessOrEqual Greater GreaterOrEqual", a, b)
    g.apply("Abs Neg Sign BitwiseNot", a)
    g.Mod(a, b, fmod=1)
    big = g.input("m", dtype=np.int64, values=[2**62 + 1, -(2**55) - 3])
    g.apply("Div Mod Sub", big, -7)
    octets = g.input("m", dtype=np.uint8, low=0, high=255)
    g.apply("Div Less Max", octets, np.uint8(131))
    for direction in ("LEFT", "RIGHT"):
        g.BitShift(octets, np.uint8(3), direction=direction)
    p, q = g.Less(a, b), g.input("m", dtype=bool, values=[0, 1])
    g.apply("And Or Xor", p, q)
    g.Where(g.Not(p), a, b)
    for source in (a, p, octets, g.input("m")):
        for to in (onnx.TensorProto.BOOL, onnx.TensorProto.INT16, onnx.TensorProto.DOUBLE):
            g.Cast(source, to=to)
    g.CastLike(a, 1.0)


def not_finite(g):
    x = g.input("n", "m", values=[np.nan, np.inf, -np.inf, 0, -1.5, 2])
    g.apply("IsNaN IsInf", x)
    g.IsInf(x, detect_negative=0)
    g.apply("Min Max Equal Less GreaterOrEqual", x, 1.0)
    g.apply("Sigmoid Softplus Tanh", g.input("m", values=[-200, -30, 1, 30, 200]))


def activations(g):
    x = g.input("n", 3, "m")
    g.apply("Relu Sigmoid Softplus Softsign Gelu Selu HardSwish Mish Shrink", x)
    g.apply("Elu Celu LeakyRelu HardSigmoid ThresholdedRelu", x, alpha=0.7)
    g.Gelu(x, approximate="tanh")
    g.PRelu(x, g.weight(3, 1))
    for axis in (1, -1):
        g.apply("Softmax LogSoftmax Hardmax", x, axis=axis)
    g.Dropout(g.Identity(x), 0.5, outputs=2)


def reductions(g):
    x, positive = g.input("n", 3, "m"), g.input("n", 3, "m", low=0.5, high=1.5)
    g.apply("ReduceSum ReduceMean ReduceMax ReduceMin ReduceL2", x, [2, 0], keepdims=0)
    g.apply("ReduceL1 ReduceSumSquare ReduceLogSumExp", x, [-1])
    g.apply("ReduceProd ReduceLogSum", positive, [1])
    g.ReduceMean(positive)
    g.ReduceSum(x, noop_with_empty_axes=1)
    ties = g.input("n", "m", dtype=np.int32)
    g.apply("ReduceSum ReduceMax", ties, [0])
    g.apply("ArgMax ArgMin", x, axis=1, keepdims=0)
    for last in (0, 1):
        g.apply("ArgMax ArgMin", ties, axis=-1, select_last_index=last)
        g.CumSum(x, 0, exclusive=last, reverse=1)
        g.CumSum(ties, -1, exclusive=last)


def products(g):
    x, vector = g.input("n", 3, "m", 7), g.input(7)
    g.MatMul(x, g.weight(7, 19))
    g.MatMul(x, g.input(3, 7, "m"))
    g.MatMul(x, vector)
    g.MatMul(vector, g.input("n", 7, 5))
    g.MatMul(g.weight(5, 7), g.input("n", 7, "m"))
    g.MatMul(g.input("n", 5, dtype=np.int32), g.input(5, 3, dtype=np.int32))
    a = g.input("m", 7)
    g.Gemm(a, g.weight(11, 7), g.weight(11), transB=1)
    g.Gemm(a, a, g.input(7, 1), transA=1, alpha=0.5, beta=-2.0)
    g.Einsum(x, x, equation="bhqd,bhkd->bhqk")
    g.Einsum(x, a, vector, equation="...md,md,d->...m")
    g.Einsum(a, vector, equation="ji,k")
    g.Einsum(g.input(5, "n", 5), equation="ini->ni")


def convolutions(g):
    x = g.input("n", 6, "m", 11)
    g.Conv(x, g.weight(5, 6, 3, 3), g.weight(5), pads=[1, 0, 2, 1])
    g.Conv(x, g.weight(9, 2, 2, 3), group=3, strides=[2, 3], dilations=[2, 1])
    g.Conv(x, g.weight(6, 1, 3, 3), group=6, pads=[1, 1, 1, 1])
    g.Conv(x, g.weight(4, 6, 2, 4), auto_pad="SAME_LOWER", strides=[2, 2])
    g.Conv(x, g.weight(4, 6, 1, 2), auto_pad="SAME_UPPER", strides=[3, 1])
    g.Conv(g.input("n", 2, "m"), g.input(3, 2, 4), auto_pad="VALID")
    g.Conv(g.input(1, 2, 4, "m", 5), g.weight(3, 2, 2, 3, 2))
    g.ConvTranspose(x, g.weight(6, 3, 2, 2), g.weight(3), strides=[2, 2])
    g.ConvTranspose(
        x,
        g.weight(6, 5, 4, 1),
        g.weight(5),
        strides=[2, 3],
        pads=[1, 0, 1, 0],
        output_padding=[1, 2],
    )
    g.ConvTranspose(x, g.weight(6, 1, 3, 3), group=3, strides=[1, 2], dilations=[3, 2])
    shape = {"strides": [3, 2], "pads": [1, 3, 0, 1], "output_padding": [1, 1]}
    g.ConvTranspose(x, g.weight(6, 2, 3, 2), group=2, dilations=[2, 1], **shape)
    g.ConvTranspose(x, g.weight(6, 2, 3, 3), strides=[2, 2], auto_pad="SAME_UPPER")


def pools(g):
    x = g.input("n", 3, "m", 10)
    window = {"kernel_shape": [3, 2], "strides": [2, 3], "pads": [1, 0, 1, 1]}
    for ceil_mode in (0, 1):
        g.apply("MaxPool AveragePool", x, ceil_mode=ceil_mode, **window)
        g.AveragePool(x, ceil_mode=ceil_mode, count_include_pad=1, **window)
    g.apply("MaxPool AveragePool LpPool", x, kernel_shape=[2, 2], dilations=[2, 1])
    g.apply("MaxPool AveragePool", x, kernel_shape=[4, 3], strides=[2, 2], auto_pad="SAME_UPPER")
    g.apply("GlobalAveragePool GlobalMaxPool GlobalLpPool", x)


def normalizations(g):
    x = g.input("n", 6, "m", 5)
    scale, bias = g.weight(6), g.weight(6)
    g.BatchNormalization(x, scale, bias, g.weight(6), g.weight(6, low=0.1), epsilon=0.01)
    g.InstanceNormalization(x, scale, bias)
    g.GroupNormalization(x, scale, bias, num_groups=2)
    g.LayerNormalization(x, g.weight(5), g.weight(5))
    g.LayerNormalization(x, g.input("m", 5), axis=2, outputs=3)
    g.LpNormalization(x, axis=1, p=1)
    g.LpNormalization(x)
    g.LRN(x, size=3, alpha=0.5)
    g.MeanVarianceNormalization(x)


def attention(g):
    g.model.opset_import[0].version = 23
    x, memory = g.input(2, 4, "m", 8), g.input(2, 2, "m", 8)
    g.RMSNormalization(x, g.weight(8))
    g.Attention(x, memory, memory, is_causal=1)
    positions = g.input(2, "m", dtype=np.int64, low=0, high=50)
    g.RotaryEmbedding(x, g.weight(50, 4), g.weight(50, 4), positions)


def shapes(g):
    x = g.input("n", "m", 6)
    g.Reshape(x, [0, -1, 3])
    g.Flatten(x, axis=-1)
    g.Squeeze(g.Unsqueeze(x, [-1, 0]), [0])
    g.Transpose(g.Transpose(x, perm=[1, 2, 0]))
    g.Concat(x, g.input("n", 2, 6), x, axis=1)
    g.Expand(g.input("m", 1), g.Shape(x))
    g.Tile(x, [2, 1, 3])
    g.Pad(x, [1, -2, 0, 0, 3, -1], 1.5)
    for mode in ("reflect", "edge", "wrap"):
        g.Pad(x, [3, 1, 2, 4], "", [1, -1], mode=mode)
    image = g.input("n", 8, 6, 4)
    g.apply("DepthToSpace SpaceToDepth", image, blocksize=2)
    g.DepthToSpace(image, blocksize=2, mode="CRD")


def indexing(g):
    x = g.input("n", "m", 6)
    for start, end, step in [(1, END, 1), (-7, -1, 2), (8, 20, 3), (-1, -END, -1), (30, 3, -4)]:
        g.Slice(x, [start], [end], [1], [step])
    g.Split(x, [1, 0, 5], axis=2, outputs=3)
    g.Split(x, axis=1, num_outputs=2, outputs=2)
    g.Gather(x, -2, axis=1)
    g.Gather(x, g.input(2, "n", dtype=np.int32, low=-5, high=5), axis=1)
    g.GatherElements(x, g.input("n", 3, 4, dtype=np.int64, low=-5, high=5), axis=1)
    tuples = g.input("n", 3, 2, dtype=np.int64, low=-5, high=5)
    g.GatherND(x, tuples, batch_dims=1)
    g.GatherND(g.weight(5, 6, 2), tuples)
    g.Trilu(x, -1)
    g.Trilu(x, g.input(dtype=np.int64), upper=0)
    g.OneHot(g.input("n", 3, dtype=np.int64, low=-7, high=7), 5, [0.5, 2.0], axis=1)
    g.EyeLike(g.input("n", "m"), k=1)


def shape_arithmetic(g):
    x = g.input("n", "m")
    shape = g.Shape(x)
    n, m = g.Gather(shape, 0), g.Gather(shape, 1)
    signed = g.Sub(g.Mul(n, 3), m)
    g.apply("Div Mod Min Max Equal Less GreaterOrEqual", signed, -4)
    g.apply("Div Mod", signed, n)
    g.Mod(signed, 4, fmod=1)
    g.Mul(m, 2**62)
    g.Cast(g.Mul(m, 9), to=onnx.TensorProto.INT8)
    g.Sqrt(g.Cast(g.Size(x), to=onnx.TensorProto.FLOAT))
    g.Range(m, n, -3)
    g.Range(0.0, g.Cast(m, to=onnx.TensorProto.FLOAT), 1.0)
    g.Range(0.5, 2.0, 0.4)
    g.ConstantOfShape(g.Where(g.Greater(shape, 8), 8, shape))
    g.Slice(x, g.Unsqueeze(signed, [0]), [END], [1])
    padding = g.Unsqueeze(g.Mod(g.Sub(4, g.Mod(m, 4)), 4), [0])
    g.Reshape(g.Pad(x, g.Concat([0, 0, 0], padding, axis=0)), [0, -1, 4])


def resizing(g):
    x, fixed = g.input("n", 2, "m", 6), g.input(1, 2, 5, 8)
    for transform in ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"):
        common = {"coordinate_transformation_mode": transform}
        g.Resize(x, "", [1.0, 1, 2, 3], mode="linear", **common)
        g.Resize(fixed, "", "", [1, 2, 7, 1], mode="linear", **common)
    for rounding in ("floor", "ceil", "round_prefer_floor", "round_prefer_ceil"):
        common = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": rounding}
        g.Resize(x, np.float32([]), [1.0, 1, 2, 0.5], **common)
    g.Resize(x, "", [0.75], axes=[2], mode="linear")
    g.Resize(fixed, "", "", [10, 10], axes=[2, 3], keep_aspect_ratio_policy="not_larger")


def opset_9(g):
    g.model.opset_import[0].version = 9
    x = g.input("n", 4, "m", 3)
    g.apply("Softmax LogSoftmax", x, axis=2)
    g.Squeeze(g.Unsqueeze(x, axes=[1]), axes=[1])
    g.apply("ReduceSum ReduceMean", x, axes=[1, 3])
    g.Slice(x, starts=[1, -2], ends=[3, 99], axes=[1, 2])
    g.Split(x, axis=1, split=[1, 3], outputs=2)
    g.Pad(x, pads=[0, 1, 0, 2, 0, 0, 1, 0], value=2.0)
    g.Clip(x, min=-1.0)
    for mode in ("nearest", "linear"):
        g.Upsample(x, [1.0, 1, 2, 2.5], mode=mode)


FAMILIES = [
    arithmetic,
    integers_and_logic,
    not_finite,
    activations,
    reductions,
    products,
    convolutions,
    pools,
    normalizations,
    attention,
    shapes,
    indexing,
    shape_arithmetic,
    resizing,
    opset_9,
]


@pytest.mark.parametrize("opt_level", [0, None], ids=["plain", "optimized"])
@pytest.mark.parametrize("family", FAMILIES)
def test_family(family, opt_level):
    g = Graph()
    family(g)
    used = {d.dim_param for x in g.model.graph.input for d in x.type.tensor_type.shape.dim}
    dims = {name: DIMS[name] for name in DIMS if name in used}
    executable = sc.compile(g.model, dims=dims, opt_level=opt_level)
    for sizes in SIZES:
        inputs = {name: make(sizes) for name, make in g.makers.items()}
        assert_same(executable.run(inputs), reference(g.model, inputs))


@pytest.mark.parametrize("family", FAMILIES)
def test_constant_inputs(family):
    """What is evaluated when compiling agrees with what a kernel gives."""
    g = Graph()
    family(g)
    inputs = {name: make(SIZES[1]) for name, make in g.makers.items()}
    expected = reference(g.model, inputs)
    del g.model.graph.input[:]
    g.model.graph.initializer.extend(
        onnx.numpy_helper.from_array(array, name) for name, array in inputs.items()
    )
    assert_same(sc.compile(g.model).run({}), expected)
