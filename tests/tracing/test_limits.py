"""The limit on a trace's size, and tracing only some work-groups or launches."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import clkit
from clkit import ops
from clkit.interpreter.launching import Execution


@cache
def tiled(side=40):
    arguments = ops.matmul.example(rows=side, columns=side, depth=20)
    return ops.matmul.plan(**arguments, variant="local_tiles")


@cache
def whole():
    return clkit.trace(tiled())


@cache
def looping():
    return clkit.Kernel(
        """kernel void count(global int *y, long turns) {
            for (long k = 0; k != turns; k++) y[get_global_id(0) % 8] += 1;
        }"""
    )


@pytest.mark.parametrize(
    ("groups", "ids"),
    [
        ([5], [5]),
        (5, [5]),
        ([(2, 1), 0], [0, 5]),
        (range(1, 99, 4), [1, 5]),
        (np.array([8, 8]), [8]),
    ],
)
def test_chosen_groups_make_the_accesses_that_they_make_in_the_whole(groups, ids):
    part = clkit.trace(tiled(), groups=groups)
    assert np.array_equal(part.accesses, whole().accesses[np.isin(whole().accesses["group"], ids)])
    assert part.findings == []
    assert f"{len(ids)} of the 9 work-groups" in repr(part)
    owners = whole().ownership().group
    assert np.array_equal(part.ownership().group, np.where(np.isin(owners, ids), owners, -1))


def test_past_the_limit_it_says_how_to_trace_less_and_that_works():
    with pytest.raises(clkit.Unsupported, match=r"more than 20,000 accesses.*groups=\[0\]"):
        clkit.trace(tiled(), limit=20_000)
    assert 0 < len(clkit.trace(tiled(), groups=[0], limit=20_000).accesses) <= 20_000


def test_a_plan_far_past_the_limit_is_not_run_to_its_end(monkeypatch):
    batches, run = [], Execution._run_batch
    monkeypatch.setattr(Execution, "_run_batch", lambda e, m: batches.append(m) or run(e, m))
    with pytest.raises(clkit.Unsupported, match="more than 2,000,000 accesses"):
        clkit.trace(tiled(2048), limit=2_000_000)
    assert 0 < sum(machine.batch.width for machine in batches) < 2048**2 / 50


def test_the_record_of_a_wide_launch_is_far_smaller_than_its_accesses():
    (log,) = clkit.trace(tiled(256))._logs
    kept = log.strokes.nbytes + sum(pattern.nbytes for pattern in log.record.patterns)
    assert len(log) > 4_000_000
    assert kept < len(log)


def test_a_long_loop_that_passes_the_limit_is_named():
    plan = looping().plan(np.zeros(8, "i4"), -1, global_size=1, local_size=1)
    with pytest.raises(
        clkit.Unsupported, match=r"(?s)never ends.*<source>:2.*k = 20.., turns = -1"
    ):
        clkit.trace(plan, limit=2000)


def test_a_huge_grid_is_refused_at_once_and_its_last_group_can_be_traced():
    plan = looping().plan(np.zeros(8, "i4"), 1, global_size=2**31, local_size=1)
    with pytest.raises(clkit.Unsupported, match=r"2,147,483,648 work-items.*groups=\[0\]"):
        clkit.trace(plan)
    accesses = clkit.trace(plan, groups=[2**31 - 1]).accesses
    assert accesses[["item", "offset"]].tolist() == [(2**31 - 1, 28)] * 2


def test_the_table_of_a_long_loop_is_complete():
    trace = clkit.trace(looping().plan(np.zeros(8, "i4"), 10_000, global_size=8, local_size=1))
    assert np.bincount(trace.accesses["item"]).tolist() == [20_000] * 8
    assert trace.result()["y"].tolist() == [10_000] * 8


def test_an_empty_grid_has_an_empty_trace():
    trace = clkit.trace(looping().plan(np.zeros(0, "i4"), 1, global_size=0, local_size=1))
    assert (len(trace.accesses), trace.findings, trace.result()["y"].size) == (0, [], 0)
    assert "no findings" in trace.html()
    with pytest.raises(clkit.ArgumentError, match="no accesses"):
        trace.ownership()


def test_one_launch_sees_what_the_earlier_ones_wrote():
    plan = ops.conv1x1.plan(**ops.conv1x1.example(), variant="packed_gemm")
    everything, last = clkit.trace(plan), clkit.trace(plan, launch="transpose_bias_blocked")
    assert np.array_equal(last.accesses, everything.accesses[everything.accesses["launch"] == 2])
    assert np.array_equal(last.result(), plan.run())
    assert clkit.trace(plan, groups=[0]).findings == []


def test_a_partial_trace_has_no_result():
    with pytest.raises(clkit.Error, match="did not run all"):
        clkit.trace(tiled(), groups=[0]).result()


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"groups": [9]}, "no work-group 9"),
        ({"groups": [(0, 3)]}, r"no work-group \(0, 3\)"),
        ({"groups": [-1]}, "no work-group -1"),
        ({"groups": []}, "groups is empty"),
        ({"groups": "all"}, "give a whole number"),
        ({"launch": 1}, r"0 \(matmul_local_tiles\)"),
        ({"limit": 0}, "limit is 0"),
        ({"timeout": 0}, "timeout is 0"),
        ({"unwritten": "z"}, "no buffer 'z'"),
    ],
)
def test_bad_arguments_are_named(keywords, words):
    with pytest.raises(clkit.ArgumentError, match=words):
        clkit.trace(tiled(), **keywords)


def test_a_kernel_is_not_a_plan():
    with pytest.raises(clkit.ArgumentError, match=r"not a Kernel.*kernel\.plan"):
        clkit.trace(looping())


def test_only_an_explicit_time_limit_stops_a_trace_of_builtin_kernels():
    square = np.ones((32, 32), np.float32)
    plan = replace(clkit.ops.matmul.plan(square, square, variant="naive"), timeout=1e-9)
    assert clkit.trace(plan).findings == []
    with pytest.raises(clkit.KernelTimeout):
        clkit.trace(plan, timeout=1e-9)
