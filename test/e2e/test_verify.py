"""`stagecut verify`, and the line of progress."""

import contextlib
import os
import pty
import subprocess

import numpy as np
import onnx
import pytest

from conftest import layered_model, normal, parse_model
from tools.bench.machine import BIN


def save_rounding_model(columns=512):
    """Only `norm` rounds: its sum has another order in vectors than in a plain loop."""
    model = parse_model(
        f"""g (float[8,{columns}] x) => (float[8,{columns}] exact, float[8,1] y) {{
          ["/first/Neg"] a = Neg(x)
          ["/second/Relu"] exact = Relu(a)
          ["/norm/ReduceSum"] b = ReduceSum(exact, last)
          ["/head/Neg"] y = Neg(b)
        }}""",
        last=np.array([1]),
    )
    onnx.save(model, "m.onnx")


def test_split_and_annotated_build_agrees(cli):
    onnx.save(layered_model(rows="n"), "m.onnx")
    options = ["--devices", 2, "--dim", "n=1..8"]
    cli("annotate", "m.onnx", "-o", "a.onnx", *options)
    assert cli("verify", "a.onnx", *options, "--memory", "1G,2G").split()[-1] == "ok"
    np.save("x.npy", normal(5, 32))
    assert "[5, 32]" in cli("verify", "a.onnx", *options, "--input", "x=x.npy")
    np.save("x.npy", normal(9, 32))
    assert "outside the range" in cli(
        "verify", "a.onnx", *options, "--input", "x=x.npy", fails=True
    )


def test_names_the_first_module_that_differs(cli):
    save_rounding_model()
    cli("verify", "m.onnx", "--devices", 2)
    error = cli("verify", "m.onnx", "--devices", 2, "--tolerance", 1e-12, fails=True)
    assert "1 of 2 outputs differ" in error
    assert "first result that differs is that of '/norm/ReduceSum' in module 'norm'" in error


def test_looks_past_the_first_window(cli):
    save_rounding_model(columns="n")
    np.save("x.npy", normal(8, 512))
    options = ["--dim", "n=1..8000000", "--input", "x=x.npy", "--tolerance", 1e-12]
    assert "in module 'norm'" in cli("verify", "m.onnx", *options, fails=True)


def test_values_that_are_not_finite_agree(cli):
    onnx.save(parse_model("g (float[3] x) => (float[3] y) { y = Log(x) }"), "m.onnx")
    np.save("x.npy", np.float32([-1, 0, 2]))
    assert cli("verify", "m.onnx", "--input", "x=x.npy").split()[-1] == "ok"


@pytest.mark.parametrize("tolerance", ["-1", "nan"])
def test_bad_tolerance(cli, tolerance):
    assert "--tolerance" in cli("verify", "m.onnx", f"--tolerance={tolerance}", fails=True)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        (["compile", "m.onnx"], b"compiling: link"),
        (["verify", "m.onnx"], b"running at -O0"),
        (["bench", "m.cut", "--seconds", "0.01"], b"measuring throughput"),
    ],
)
def test_progress_is_for_terminals(cli, command, shown):
    onnx.save(layered_model(), "m.onnx")
    cli("compile", "m.onnx")
    command = [BIN / "stagecut", *command]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""

    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    text = b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=terminal, env=environment) as run:
        os.close(terminal)
        # Linux ends a terminal's output with an error.
        with contextlib.suppress(OSError):
            while piece := os.read(screen, 4096):
                text += piece
        assert b"\033" not in run.stdout.read()
    os.close(screen)
    assert run.returncode == 0
    assert shown in text
    assert text.endswith(b"\r\033[K")
