"""Fixtures for the end-to-end tests, which run against the package and command in build/."""

import subprocess

import numpy as np
import onnx
import onnxruntime
import pytest

import stagecut as sc
from tools.bench.machine import BIN
from tools.bench.models import relative_error
from tools.bench.peer import TOLERANCE


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")


def pytest_runtest_setup(item):
    if item.get_closest_marker("full") and not item.config.getoption("--full"):
        pytest.skip("needs --full")


def parse_model(graph, opset=20, **weights):
    """A model from a graph in ONNX's text syntax, with the arrays as its initializers."""
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": {opset}]>\n{graph}')
    model.graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(array), name) for name, array in weights.items()
    )
    return model


def layered_model(layers=4, rows="3", width=32):
    """x -> `layers.0` ... -> y, each a matmul, a bias and a tanh, named as TorchScript would."""
    random = np.random.default_rng(0)
    values = ["x", *(f"h{i}" for i in range(1, layers)), "y"]
    body, weights = [], {}
    for i in range(layers):
        weights[f"w{i}"] = random.standard_normal((width, width), np.float32) / width**0.5
        weights[f"b{i}"] = random.standard_normal(width, np.float32)
        body += [
            f'["/layers.{i}/MatMul"] m{i} = MatMul({values[i]}, w{i})',
            f'["/layers.{i}/Add"] a{i} = Add(m{i}, b{i})',
            f'["/layers.{i}/Tanh"] {values[i + 1]} = Tanh(a{i})',
        ]
    shape = f"float[{rows},{width}]"
    return parse_model(f"layered ({shape} x) => ({shape} y) {{ {' '.join(body)} }}", **weights)


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def reference(model, inputs):
    """ONNX Runtime's outputs by name, for a ModelProto or a path."""
    options = onnxruntime.SessionOptions()
    # Its rewrites are one more thing that can be wrong, and its threads spin.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, inputs), strict=True))


def assert_same(actual, expected, tolerance=TOLERANCE):
    """Floats agree in relative L2 error and in what is not finite; the rest agrees exactly."""
    assert list(actual) == list(expected)
    for name, want in expected.items():
        got = actual[name]
        assert (got.dtype, got.shape) == (want.dtype, want.shape), name
        exact = ~np.isfinite(want) if want.dtype.kind == "f" else np.ones(want.shape, bool)
        np.testing.assert_array_equal(got[exact], want[exact], err_msg=name)
        assert relative_error(got[~exact], want[~exact]) <= tolerance, name


def check(model, *requests, tolerance=TOLERANCE, **options):
    """Compiles with `options`, and compares each request's outputs with ONNX Runtime's."""
    executable = sc.compile(model, **options)
    for inputs in requests:
        assert_same(executable.run(inputs), reference(model, inputs), tolerance)
    return executable


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs `stagecut` in the test's own folder. Gives stdout, or with `fails`, stderr."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False):
        result = subprocess.run(
            [BIN / "stagecut", *map(str, arguments)],
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
        )
        if not fails:
            assert result.returncode == 0, result.stderr
            return result.stdout
        assert result.returncode in (1, 2), (result.returncode, result.stderr)
        assert "error: " in result.stderr
        return result.stderr

    return run
