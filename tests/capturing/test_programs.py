"""Real programs, unmodified: OpenCV's wheel, CLBlast from C, and pyopencl's own kernels."""

import ctypes.util
import sys
from pathlib import Path

import numpy as np
import pytest
from capturing.hosts import PROGRAMS, assert_replays, command, compiled, needs_linux, numbers

from clkit.capturing import Capture

pytestmark = [needs_linux, pytest.mark.slow]


def checked(capfd, *program):
    """Its capture and its output, once the sanitizer has found in it only what is known."""
    known = PROGRAMS / f"{Path(program[1] if program[1:] else program[0]).stem}.toml"
    options = ["--strict", *["--suppressions", known] * known.exists()]
    sanitized = command(capfd, "sanitize", *options, "--", *program)
    assert sanitized.status == 0 and "matched nothing" not in sanitized.out, sanitized.out
    ran = command(capfd, "capture", "-o", "kept", "--", *program)
    capture = Capture.load("kept")
    count = len(capture.plans)
    assert ran.status == 0 and sanitized.out.endswith(f"in {count} of {count} launches.\n")
    return capture, ran.out


def assert_computed(capture, results):
    """A replay computes each of the program's results, at the start of a buffer."""
    written = []
    for plan in capture.plans:
        after = plan.run().items()
        written += [
            a.tobytes() for n, a in after if a.tobytes() != plan.buffer(n).contents.tobytes()
        ]
    missing = [n for n, a in results.items() if not any(w.startswith(a.tobytes()) for w in written)]
    assert not missing


def test_opencv(capfd):
    capture, _ = checked(capfd, sys.executable, PROGRAMS / "opencv.py", "results.npz")
    kernels = {launch.kernel for launch in capture.launches}
    assert {"RGB2Gray", "morph", "resizeLN", "calculate_histogram", "medianFilter3"} <= kernels
    assert_replays(capture.launches)
    assert_computed(capture, np.load("results.npz"))


@pytest.mark.skipif(not ctypes.util.find_library("clblast"), reason="CLBlast is not installed")
def test_clblast_from_c(capfd, tmp_path):
    capture, printed = checked(capfd, compiled("blas", tmp_path, "-l:libclblast.so.1"))
    assert {"Xaxpy", "Xdot", "Xgemv", "XgemmDirectTN"} <= {one.kernel for one in capture.launches}
    assert_replays(capture.launches)
    results = dict(enumerate(map(numbers, printed.splitlines())))
    assert len(results) == 6
    assert_computed(capture, results)


def test_pyopencls_arrays(capfd):
    capture, _ = checked(capfd, sys.executable, PROGRAMS / "arrays.py", "results.npz")
    kernels = {launch.kernel for launch in capture.launches}
    assert {"axpbyz", "reduce_kernel_stage1", "reduce_kernel_stage2", "scan_lev1"} <= kernels
    assert_replays(capture.launches)
    assert_computed(capture, np.load("results.npz"))
