"""A loop that never ends is named with its variables; one that does end is left alone."""

import numpy as np
import pytest
from interpreter.running import plan, result, trace

import clkit
from clkit.interpreter.reading.nodes import Reader
from clkit.interpreter.stops import Allowance


@pytest.mark.parametrize(
    ("loop", "variables"),
    [
        ("while (v != 1.0f) v *= 0.5f;", {"v": 0}),
        ("while (v != 1.0f) { v *= 0.5f; count++; y[i] += x[count % 8]; }", {"v": 0}),
        ("for (int s = 32; s >= 0; s /= 2) { y[i] += 1; barrier(CLK_LOCAL_MEM_FENCE); }", {"s": 0}),
        ("for (;;) { count++; if (v < 0) break; }", {"v": 3}),
        ("do v = sqrt(-v); while (v != 0);", {"v": np.nan}),
        ("for (uchar k = 0; k < 300; k++) count++;", {"k": 0}),
        ("while (y[0] == 0) y[1] = 1;", {}),
        ("again: if (v > 0) goto again;", {"v": 3}),
        ("while (x[i] < v) { count++; y[i] += 1; }", {"v": 3}),
        ("for (int k = 0; k < n; count++) if (x[k] > 0) k++;", {"k": 0}),
        ("while (halved(v) != 1.0f) { v = halved(v); count++; }", {"v": 0}),
        ("float a[2] = {1, 2}; while (a[count % 2]) { y[i] += 1; count = 1 - count; }", {}),
        ("for (y[i] = 1; y[i]; ) y[i] = -y[i];", {}),
        ("while (atomic_cmpxchg((global int *)y, 1, 2) != 1) {}", {}),
        ("while (v) for (int k = 0; k < 3; k++) count++;", {"v": 3}),
        ("for (int k = 0; k < 999; k++) while (k == 700) count++;", {"k": 700}),
    ],
)
@pytest.mark.parametrize("items", [1, 8])
def test_an_endless_loop_is_named_with_no_time_limit_at_all(loop, variables, items):
    helper = "float halved(float v) { return v / 2; }"
    with pytest.raises(clkit.KernelTimeout, match="never ends") as caught:
        trace(f"float v = 3 + i; int count = 0;\n{loop}", items, before=helper, timeout=None)
    assert (caught.value.file, caught.value.line) == ("<source>", 4)
    np.testing.assert_equal({name: caught.value.variables[name] for name in variables}, variables)


def test_the_lane_that_is_stuck_is_the_one_named():
    with pytest.raises(clkit.KernelTimeout, match=r"work-item 5, .* k = 0"):
        trace("for (long k = 0; k < 1L << 60; k += i != 5) {}", timeout=None)


def test_a_time_out_names_the_loop_with_the_most_turns():
    body = (
        "for (int a = 0; a < 2; a++)\nfor (uint b = 1; b; b += 2)\nfor (int c = 0; c < 2; c++) {}"
    )
    with pytest.raises(clkit.KernelTimeout, match="still running") as caught:
        clkit.trace(plan(body, timeout=None), timeout=0.3)
    assert caught.value.line == 4
    assert caught.value.variables["b"] % 2 == 1


@pytest.mark.parametrize(
    "loop",
    [
        "int k = 0, done = 0; while (!done) { if (++k == 300) done = 1; } y[i] = k;",
        "int a = 0, b = 0, k = 0; while (!a) { a = b; b = ++k >= 299; } y[i] = k;",
        "int k = 0; while (k < 300) if (++k == (l ? 65 : 1)) barrier(1); y[i] = k;",
        "while (y[i] < 300) y[i] += 1;",
        "int k[1] = {0}; while (k[0] < 300) k[0]++; y[i] = k[0];",
        "int k = 0; while (n) { switch (k++) { case 299: n = 0; } } y[i] = k;",
        "int k = 0; while (n) { if (++k < 300) continue; n = 0; } y[i] = k;",
        "int k = 0; while (n) (void)(++k < 300 || (n = 0)); y[i] = k;",
        "int k = 0; while (!y[i]) if (++k == 300) y[i] = k;",
        "int k = 0; global float *p = y + i; while (!y[i]) if (++k == 300) *p = k;",
        "int k = 0; while (!y[i]) if (++k == 300) { global float *p = y; p[i] = k; }",
        "int k = 0; while (!y[i]) if (++k == 300) set(y + i, k);",
        "int k = 0; global float *p[1] = {y}; while (!y[i]) if (++k == 300) p[0][i] = k;",
        "int k = 0; ulong p = (ulong)y; while (!y[i]) if (++k == 300) ((global float *)p)[i] = k;",
    ],
)
def test_a_loop_whose_end_comes_in_a_roundabout_way_is_not_called_endless(loop):
    assert result(loop, 2, before="void set(global float *p, int k) { *p = k; }") == [300, 300]


def test_a_slow_trace_goes_on_if_the_plan_ends_on_the_device(monkeypatch, device):
    monkeypatch.setattr(Allowance, "restart", lambda self: setattr(self, "started", -np.inf))
    given = plan("for (int k = 0; k < 3; k++) y[i] += 1;")
    with pytest.warns(UserWarning, match="does end on"):
        assert clkit.trace(given, device=device).result()["y"].tolist() == [3] * 8
    for settings in {"device": device, "timeout": 1}, {}:
        with pytest.raises(clkit.KernelTimeout, match="did not finish"):
            clkit.trace(given, **settings)


@pytest.mark.thorough
def test_a_plan_that_does_not_end_on_the_device_either_times_out(device):
    given = plan("for (uint k = 1; k; k += 2) y[i] += x[k % 8];", timeout=0.2)
    with pytest.raises(clkit.KernelTimeout, match="did not finish"):
        clkit.trace(given, device=device)
    with pytest.raises(clkit.KernelTimeout, match=r"clkit.trace\(plan\) .* driver may be at fault"):
        given.run(device)


def test_recursion_is_refused():
    with pytest.raises(clkit.Unsupported, match="f, which calls itself"):
        trace("y[i] = f(i);", before="int f(int k) { return k ? f(k - 1) : 0; }")


def test_reading_a_long_kernel_takes_work_in_proportion(monkeypatch):
    counts, read = [], Reader._node
    monkeypatch.setattr(Reader, "_node", lambda *given: counts.append(1) or read(*given))
    work = []
    for lines in (50, 500):
        counts.clear()
        assert plan("y[i] += x[i];\n" * lines).run()["y"][1] == lines
        work.append(len(counts))
    assert 8 * work[0] < work[1] <= 10 * work[0]


def test_a_sum_of_a_thousand_terms_is_not_too_deep():
    assert result(f"y[i] = {' + '.join(['x[i]'] * 1000)};", 2) == [0, 1000]
