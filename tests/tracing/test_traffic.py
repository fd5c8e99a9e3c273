"""The textbook counts of sectors and bank conflicts."""

from functools import cache

import numpy as np
import pytest

import clkit
from clkit import ops
from clkit.tracing.tracer import count_flops

SOURCE = """\
kernel void patterns(global const float *x, global float *y, constant float *table) {
    local float square[32][32], padded[32][33];
    local float4 quads[64];
    const int i = get_local_id(0);
    for (int k = i / 32; k < 32; k += 2) square[k][i % 32] = padded[k][i % 32] = 1;  // rows
    quads[i] = 1;  // vectors
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = x[i];  // neighbours
    sum += x[32 * i];  // stride 32
    sum += x[2 * i];  // stride 2
    sum += x[i + 1];  // shifted
    sum += x[63 - i];  // reversed
    sum += table[0];  // broadcast
    sum += vload4(i, x).x;  // wide
    if (i % 32 < 8) sum += x[i];  // few lanes
    for (int k = 0; k < 3; k++) if (k >= i % 2) sum += x[64 * k + i];  // late starters
    sum += square[i % 32][0];  // column
    sum += padded[i % 32][0];  // spare column
    sum += square[0][0];  // one word
    sum += square[i % 32 / 16][2 * i % 32];  // every other word
    sum += dot(quads[i % 8 * 8 + i / 8], 1);  // vectors by column
    y[i] = sum;
}"""


@cache
def traced():
    arrays = np.ones(2048, "f4"), np.ones(64, "f4"), np.ones(1, "f4")
    return clkit.trace(clkit.Kernel(SOURCE).plan(*arrays, global_size=64, local_size=64))


def line_of(comment):
    lines = SOURCE.splitlines()
    return next(n for n, text in enumerate(lines, start=1) if text.endswith(f"// {comment}"))


def row(comment, **hardware):
    return next(row for row in traced().traffic(**hardware) if row.line == line_of(comment))


@pytest.mark.parametrize(
    ("comment", "sectors", "fewest"),
    [
        ("neighbours", 4, 4),
        ("stride 32", 32, 4),
        ("stride 2", 8, 4),
        ("shifted", 5, 4),
        ("reversed", 4, 4),
        ("broadcast", 1, 1),
        ("wide", 16, 16),
        ("few lanes", 1, 1),
        ("late starters", 4, (2 + 4 + 4) / 3),
    ],
)
def test_sectors(comment, sectors, fewest):
    ours = row(comment)
    assert (ours.sectors, ours.fewest_sectors, ours.conflict) == (sectors, fewest, None)
    assert ours.waste == sectors / fewest


@pytest.mark.parametrize(
    ("comment", "ways"),
    [
        ("column", 32),
        ("spare column", 1),
        ("rows", 1),
        ("one word", 1),
        ("every other word", 2),
        ("vectors", 1),
        ("vectors by column", 8),
    ],
)
def test_bank_conflicts(comment, ways):
    assert (row(comment).conflict, row(comment).sectors) == (ways, None)


def test_the_warp_width_and_the_banks_can_be_set():
    assert row("stride 32", warp_width=8).sectors == 8
    assert row("neighbours", warp_width=64).sectors == 8
    assert row("column", warp_width=16, banks=16).conflict == 16
    assert row("column", banks=64).conflict == 16
    assert row("spare column", banks=33).conflict == 32


def test_bytes_reuse_and_requests():
    wide, shared = row("wide"), row("broadcast")
    assert (wide.accesses, wide.bytes, wide.reuse, wide.requests) == (64, 1024, 1, 2)
    assert (shared.space, shared.bytes, shared.reuse) == ("constant", 256, 64)
    assert row("column").reuse == 2
    assert row("late starters").requests == 6


def test_it_is_labelled_as_a_model():
    traffic = traced().traffic(warp_width=16)
    for text in (repr(traffic), traffic._repr_html_(), traced().html(warp_width=16)):
        assert "A model of source-level accesses, not a measurement: warps of 16" in text


@pytest.mark.parametrize("hardware", [{"warp_width": 0}, {"banks": 2.5}, {"banks": "32"}])
def test_impossible_hardware_is_refused(hardware):
    with pytest.raises(clkit.ArgumentError, match=f"{next(iter(hardware))} is .*whole number"):
        traced().traffic(**hardware)


def test_a_warp_view_steps_through_the_turns_of_a_loop():
    view = traced().warp_view(line_of("late starters"), warp=1)
    assert [step.lanes.tolist() for step in view] == [[*range(0, 32, 2)], *2 * [[*range(32)]]]
    assert view[2].offsets.tolist() == [4 * (128 + 32 + lane) for lane in range(32)]
    assert [(step.sectors, step.fewest_sectors) for step in view] == [(4, 2), (4, 4), (4, 4)]


def test_a_warp_view_starts_on_the_most_wasteful_line():
    view = traced().warp_view()
    assert (view.line, view[0].conflict) == (line_of("column"), 32)
    assert traced().warp_view(buffer="x").line == line_of("stride 32")


def test_each_line_has_its_share_of_active_lanes_and_its_arithmetic():
    rows = {row.line: row for row in traced().activity()}
    # Of its two statements, all 64 lanes run the test and 16 the sum.
    few = rows[line_of("few lanes")]
    assert (few.runs, few.share, few.flops) == (80, 80 / 128, 16)
    assert (rows[line_of("shifted")].share, rows[line_of("shifted")].flops) == (1, 64)
    assert {row.line: row.share for row in traced().activity(warp_width=8)}[few.line] == 1
    assert "62% of lanes active, 16 FLOP" in traced().html()


def test_a_products_arithmetic_is_counted_for_the_roofline():
    plan = ops.matmul.plan(**ops.matmul.example(rows=5, columns=7, depth=9), variant="naive")
    assert clkit.trace(plan).flops == count_flops(plan) == plan.flops == 2 * 5 * 7 * 9
