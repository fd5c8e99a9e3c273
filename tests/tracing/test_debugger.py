"""Stepping a work-group forwards and backwards."""

import numpy as np
import pytest
from interpreter.running import plan

import clkit
from clkit import ops
from clkit.tracing import debugger

REDUCTION = """\
    local float tile[8];
    tile[l] = x[i];
    for (int reach = 4; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < reach)
            tile[l] += tile[l + reach];
    }
    const float sum = tile[0];
    if (l == 0) y[get_group_id(0)] = sum;"""


def reduction():
    return clkit.debug(plan(REDUCTION, 16, 8), group=1)


def state(stepper):
    arrays = [stepper.active, stepper.memory("tile"), stepper.memory("y")]
    return stepper.line, [a.tobytes() for a in arrays], repr(stepper)


def test_it_stops_before_each_statement():
    stepper = reduction()
    assert (stepper.line, stepper.position, list(stepper.variables)) == (2, 0, ["x", "y", "n"])
    assert [stepper.step().line for _ in range(7)] == [4, 5, 5, 6, 7, 8, 5]
    assert stepper.variables["i"].tolist() == stepper.items.tolist() == [*range(8, 16)]


def test_it_shows_who_is_active_the_variables_and_local_memory():
    stepper = reduction().run_to(4)
    assert np.isnan(stepper.memory("tile")).all()
    assert stepper.run_to(8).active.tolist() == [True] * 4 + [False] * 4
    assert stepper.memory("tile").tolist() == [*range(8, 16)]
    assert stepper.run_to(8).active.sum() == 2
    assert stepper.variables["reach"].tolist() == [2] * 8
    assert stepper.memory("tile")[:4].tolist() == [20, 22, 24, 26]
    assert "reach" not in stepper.run_to(11).variables
    assert stepper.variables["sum"].tolist() == [92] * 8
    assert stepper.run_to(8).finished
    assert (stepper.line, stepper.active.any(), stepper.memory("y")[1]) == (None, False, 92)


def test_going_back_restores_everything():
    stepper, states = reduction(), []
    while not stepper.finished:
        states.append(state(stepper))
        stepper.step()
    assert [state(stepper.back()) for _ in states] == states[::-1]
    assert stepper.back(5).position == 0


def test_it_runs_to_a_barrier_or_a_condition():
    stepper = reduction()
    assert [stepper.run_to_barrier().variables["reach"][0] for _ in range(3)] == [4, 2, 1]
    stepper = reduction().run_until(lambda s: s.variables["reach"] == 1)
    assert (stepper.line, stepper.variables["reach"][0]) == (5, 1)
    with pytest.raises(clkit.ArgumentError, match="raech"):
        stepper.run_until(lambda s: s.variables["raech"])
    assert stepper.line == 5


def test_a_condition_does_not_see_a_variable_that_has_no_value():
    stepper = clkit.debug(plan("int q;\ny[i] = 1;\nq = 0;\nq = 200;\ny[i] = 2;"))
    assert stepper.run_until(lambda s: s.variables["q"] > 100).line == 7


def test_every_kind_of_variable_has_a_row_for_each_work_item():
    body = """float3 v = (float3)(l, 1, 2); int grid[2][3] = {{l}}; float unset;
    struct { int a; float b; } pair = {l, 0.5f}; global const float *p = x + l;
    y[i] = twice(v.x);"""
    stepper = clkit.debug(plan(body, 4, before="float twice(float a) { return 2 * a; }")).run_to(5)
    found = stepper.variables
    assert (found["v"].shape, found["grid"].shape) == ((4, 3), (4, 2, 3))
    assert found["v"][:, 0].tolist() == found["grid"][:, 0, 0].tolist() == [0, 1, 2, 3]
    assert found["pair"]["a"].tolist() == [0, 1, 2, 3]
    assert found["p"].tolist() == ["x", "x + 1", "x + 2", "x + 3"]
    assert np.isnan(found["unset"]).all()
    assert "?" in repr(stepper)
    assert (stepper.step().line, list(stepper.variables)) == (1, ["a"])


def test_it_prints_as_text_and_as_html():
    stepper = reduction().run_to(8)
    assert "4 of 8 work-items are about to run line 8" in repr(stepper)
    assert "→    8 |             tile[l] += tile[l + reach];" in repr(stepper)
    assert "8 of 8" in repr(stepper)
    assert "l &lt; reach" in stepper._repr_html_()
    printing = clkit.debug(plan('printf("%d", l);\ny[i] = 0;', 3))
    assert (printing.run_to(3).printed, printing.step().printed) == ("", "012")


def test_earlier_launches_run_first():
    given = ops.conv1x1.plan(**ops.conv1x1.example(), variant="packed_gemm")
    stepper = clkit.debug(given, launch=2).step(10**9)
    written = ~np.isnan(stepper.memory("output"))
    assert written.any()
    assert clkit.check(stepper.memory("output")[written], given.reference()[written])


def test_it_ends_at_a_divergent_barrier_or_an_endless_loop():
    assert "stuck" in repr(clkit.debug(plan("if (l) barrier(CLK_LOCAL_MEM_FENCE);")).step(99))
    assert "never ends" in repr(clkit.debug(plan("while (n) {}")).step(10**9))


def test_a_long_run_is_recorded_as_far_as_it_is_needed_up_to_a_limit(monkeypatch):
    monkeypatch.setattr(debugger, "MAX_STEPS", 5000)
    stepper = clkit.debug(plan("for (uint k = 1; k; k += 2) y[i] = k;"))
    assert len(stepper._journal.moments) == 2000
    assert stepper.step(3002).variables["k"][0] == 2001
    with pytest.raises(clkit.Unsupported, match=r"(?s)5,000 statements.*<source>:3"):
        stepper.step(3000)
    assert stepper.variables["k"][0] == 2001


@pytest.mark.parametrize(
    ("act", "words"),
    [
        (lambda: clkit.debug("text"), "debug takes a Plan"),
        (lambda: clkit.debug(plan(""), group=1), "group 1 is not in the grid"),
        (
            lambda: reduction().run_to(9),
            "no statement at <source>:9. Try <source>:8 or <source>:10",
        ),
        (lambda: reduction().step(-1), "count is -1"),
        (lambda: reduction().memory("tiles"), "It has: tile, x, y"),
        (lambda: reduction().run_until(3), "give a function"),
    ],
)
def test_bad_arguments_are_named(act, words):
    with pytest.raises(clkit.ArgumentError, match=words):
        act()
