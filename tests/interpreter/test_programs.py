"""Generated programs give the device's results, bit for bit. CLKIT_PROGRAMS=2000 runs more."""

import os

import numpy as np
import pytest
from interpreter.programs import GROUP, ITEMS, RESULTS, WORDS, source
from interpreter.running import interpret

import clkit

AT_ONCE = 20
STARTS = range(0, int(os.environ.get("CLKIT_PROGRAMS", 300)), AT_ONCE)


@pytest.mark.parametrize(
    "first", [pytest.param(n, marks=[pytest.mark.slow] * bool(n)) for n in STARTS]
)
def test_a_generated_program_agrees_with_the_device(first, device):
    seeds = range(first, first + AT_ONCE)
    x = np.random.default_rng(first).integers(2**32, size=(ITEMS, WORDS), dtype="u4")
    y, z = np.zeros((AT_ONCE, ITEMS, RESULTS), "u8"), np.zeros((AT_ONCE, ITEMS, 5), "f4")
    arguments = x, y, z, clkit.Local("u4", GROUP)
    # Unoptimised code builds faster, but PoCL 3.0 gets one program in thousands wrong that way,
    # and PoCL 7.1 cannot link it.
    for options in ["-w -cl-opt-disable"] * (device.runtime == "PoCL 3.0") + ["-w"]:
        kernel = clkit.Kernel(source(seeds), options=options)
        plan = kernel.plan(*arguments, global_size=ITEMS, local_size=GROUP, timeout=120)
        got, want = interpret(plan), plan.run()
        if all(np.array_equal(got[name], want[name], equal_nan=True) for name in "yz"):
            break
    for n, seed in enumerate(seeds):
        for name in "yz":
            np.testing.assert_array_equal(got[name][n], want[name][n], f"{name} of program {seed}")
    assert len(np.unique(want["y"])) > 10 * AT_ONCE  # They did not agree by doing nothing.
