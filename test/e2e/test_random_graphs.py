"""Seeded random graphs of views, maps and anchors, which try layouts and fusions in every mix.

STAGECUT_RANDOM_GRAPHS sets how many there are, for a longer search.
"""

import os

import numpy as np
import pytest

from conftest import check
from test_kernels import Cases

# The ranged size is traced at a prime that no fixed size is a multiple of.
RANGED = 23


class RandomGraph(Cases):
    def __init__(self, seed):
        super().__init__()
        self.random = np.random.default_rng(seed)
        self.values = []
        for _ in range(2):
            shape = [self.pick([1, 2, 3, 8, 12, 18]) for _ in range(self.pick([2, 3, 4]))]
            if seed % 2:
                shape[self.pick(range(len(shape)))] = RANGED
            self.values.append((self.input(*("n" if s == RANGED else s for s in shape)), shape))
        steps = [self.unary, self.binary, self.binary, self.transpose, self.reshape, self.slice]
        steps += [
            self.reduce,
            self.rows,
            self.matmul,
            self.concat,
            self.pad,
            self.gather,
            self.conv,
        ]
        while len(self.values) < 26:
            made = self.pick(steps)(*self.pick(self.values[-4:]))
            if made and np.prod(made[1]) < 100_000:
                self.values.append(made)
        self.outputs = [name for name, _ in self.values[2:] if self.random.random() < 0.15]
        self.outputs = list(dict.fromkeys(self.outputs + [name for name, _ in self.values[-3:]]))

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def integers(self, *values):
        return self.constant(values, np.int64)

    def fixed_axis(self, shape):
        axes = [axis for axis, size in enumerate(shape) if size % RANGED]
        return self.pick(axes) if axes else None

    def unary(self, x, shape):
        return self.op(self.pick(["Tanh", "Relu", "Neg", "Abs", "Sigmoid"]), x), shape

    def binary(self, x, shape):
        # The other side is an earlier value that broadcasts to this one, or a weight.
        fitting = [
            name
            for name, other in self.values
            if len(other) <= len(shape)
            and all(a in (1, b) for a, b in zip(other[::-1], shape[::-1], strict=False))
        ]
        sizes = [self.pick([1, size]) if size % RANGED else 1 for size in shape]
        operands = [x, self.pick([self.pick(fitting), self.weight(*sizes)])]
        self.random.shuffle(operands)
        return self.op(self.pick(["Add", "Mul", "Max"]), *operands), shape

    def transpose(self, x, shape):
        order = self.random.permutation(len(shape)).tolist()
        return self.op(f"Transpose<perm={order}>", x), [shape[axis] for axis in order]

    def reshape(self, x, shape):
        axis = self.pick(range(len(shape)))
        if axis > 0 and self.pick([False, True]):
            to = [*shape[: axis - 1], shape[axis - 1] * shape[axis], *shape[axis + 1 :]]
        else:
            factor = self.pick([f for f in (1, 2, 3, 4) if shape[axis] % f == 0])
            to = [*shape[:axis], factor, shape[axis] // factor, *shape[axis + 1 :]]
        sizes = [size if size % RANGED else -1 for size in to]
        if len(to) > 5 or sizes.count(-1) > 1:
            return None
        return self.op("Reshape", x, self.integers(*sizes)), to

    def slice(self, x, shape):
        if (axis := self.fixed_axis(shape)) is None:
            return None
        start, step = self.pick(range(shape[axis])), self.pick([1, 2, -1])
        end = shape[axis] if step > 0 else -shape[axis] - 1
        size = len(range(shape[axis])[start:end:step])
        bounds = (self.integers(value) for value in (start, end, axis, step))
        return self.op("Slice", x, *bounds), [*shape[:axis], size, *shape[axis + 1 :]]

    def reduce(self, x, shape):
        axes = sorted({self.pick(range(len(shape))) for _ in range(2)})
        reduced = self.op(self.pick(["ReduceMean", "ReduceMax"]), x, self.integers(*axes))
        return self.op("Add", x, reduced), shape

    def rows(self, x, shape):
        return self.op(f"Softmax<axis={self.pick(range(len(shape)))}>", x), shape

    def matmul(self, x, shape):
        if len(shape) > 1 and self.pick([False, True]):
            order = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
            product = self.op("MatMul", x, self.op(f"Transpose<perm={order}>", x))
            return self.squashed(product, shape[-1]), [*shape[:-1], shape[-2]]
        if shape[-1] % RANGED == 0:
            return None
        columns = self.pick([1, 6, 20])
        product = self.op("MatMul", x, self.weight(shape[-1], columns))
        return self.squashed(product, shape[-1]), [*shape[:-1], columns]

    def squashed(self, x, terms):
        """Keeps values near 1, so that no softmax magnifies rounding errors."""
        return self.op("Tanh", self.op("Div", x, self.constant(terms)))

    def concat(self, x, shape):
        axis = self.pick(range(len(shape)))
        other = self.pick([name for name, own in self.values if own == shape])
        joined = self.op(f"Concat<axis={axis}>", x, other)
        return joined, [*shape[:axis], 2 * shape[axis], *shape[axis + 1 :]]

    def pad(self, x, shape):
        if (axis := self.fixed_axis(shape)) is None or shape[axis] < 3:
            return None
        low, high = self.pick(range(3)), self.pick(range(3))
        operator = f'Pad<mode="{self.pick(["constant", "reflect", "edge"])}">'
        padded = self.op(
            operator, x, self.integers(low, high), self.constant(0.5), self.integers(axis)
        )
        return padded, [*shape[:axis], shape[axis] + low + high, *shape[axis + 1 :]]

    def gather(self, x, shape):
        if (axis := self.fixed_axis(shape)) is None:
            return None
        indices = self.integers(*self.random.integers(-shape[axis], shape[axis], 5))
        return self.op(f"Gather<axis={axis}>", x, indices), [*shape[:axis], 5, *shape[axis + 1 :]]

    def conv(self, x, shape):
        if len(shape) < 3 or shape[1] % RANGED == 0:
            return None
        groups, spatial = self.pick([1, shape[1]]), len(shape) - 2
        outputs = shape[1] * self.pick([1, 2])
        filters = self.weight(outputs, shape[1] // groups, *[3] * spatial)
        conv = self.op(f"Conv<group={groups},pads={[1] * 2 * spatial}>", x, filters)
        return self.squashed(conv, shape[1] * 3), [shape[0], outputs, *shape[2:]]


@pytest.mark.filterwarnings("ignore:.*nothing to do")
@pytest.mark.parametrize("seed", range(int(os.environ.get("STAGECUT_RANDOM_GRAPHS", "30"))))
def test_random_graph(seed):
    graph = RandomGraph(seed)
    requests = [graph.request(n=n) for n in (1, 9, RANGED)]
    dims = {"n": (1, RANGED)} if seed % 2 else {}
    check(graph.model(), *requests, dims=dims, devices=1 + seed % 3, opt_level=2 * (seed % 5 > 0))
