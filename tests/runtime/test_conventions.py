"""What hosts do at a launch: null pointers, offsets, shared memory and sizes of sub-groups."""

import numpy as np
import pytest

import clkit
from clkit.runtime.plan import Window
from clkit.source.text import Source

SOURCE = """
typedef struct { char flag; float scale; int2 steps; } Settings;
kernel void add(global const float *x, global const float *bias, global float *y)
{
    const int i = get_global_id(0);
    y[i] = x[i] + (bias ? bias[i] : 100);
}
kernel void careless(global const float *x, global float *y) { y[0] = x[3]; }
kernel void ids(global int4 *y)
{
    const int x = get_global_id(0), row = get_global_id(1);
    y[row * 8 + x] = (int4)(x, get_global_offset(1), get_group_id(0), get_local_id(0));
}
kernel void scaled(global const float *x, global float *y, Settings s)
{
    const int i = get_global_id(0);
    y[i] = x[i] * s.scale + s.steps.y + s.flag;
}
"""
SUM = """
kernel void total(global float *y)
{
    y[get_global_id(0)] = sub_group_reduce_add(y[get_global_id(0)]);
}
"""


def floats(count):
    return np.arange(count, dtype=np.float32)


def by_hand(entry, memory, arguments, items):
    layout = clkit.Layout.plain(memory.shape)
    buffer = clkit.Buffer("memory", "inout", memory.dtype, layout, memory)
    launch = clkit.Launch(Source(SOURCE), entry, arguments, (items,))
    return clkit.Plan((buffer,), (launch,), clkit.current_device())


def test_none_is_a_null_pointer(run):
    plan = clkit.Kernel(SOURCE, "add").plan(floats(4), None, floats(4), global_size=4)
    assert run(plan)["y"].tolist() == [100, 101, 102, 103]


def test_a_read_through_none_is_found():
    plan = clkit.Kernel(SOURCE, "careless").plan(None, floats(1), global_size=1)
    (finding,) = clkit.trace(plan).findings
    assert (finding.kind, finding.line) == ("out-of-bounds", 8) and "null" in finding.cause


def test_an_offset_moves_the_global_ids_and_no_others(run):
    y = np.full((4, 8, 4), -1, np.int32)
    grid = {"global_size": (4, 2), "local_size": (2, 1), "global_offset": (3, 1)}
    want = y.copy()
    want[1:3, 3:7] = [[3, 1, 0, 0], [4, 1, 0, 1], [5, 1, 1, 0], [6, 1, 1, 1]]
    assert (run(clkit.Kernel(SOURCE, "ids").plan(y, **grid))["y"] == want).all()


def test_a_trace_names_work_items_by_their_real_ids():
    plan = clkit.Kernel(SOURCE, "add").plan(
        floats(8), None, floats(5), global_size=4, global_offset=2
    )
    trace = clkit.trace(plan)
    (finding,) = trace.findings
    assert finding.items.tolist() == [5] and "work-item 5 writes y[5]" in finding.message
    assert trace.ownership().item.tolist() == [-1, -1, 2, 3, 4]
    assert trace.why(3).item == trace.footprint(item=3).item == 3
    assert trace.footprint(item=3).reads["x"].by_item.argmax() == 3
    assert clkit.debug(plan).items.tolist() == [2, 3, 4, 5]
    assert "globalOffset" in trace.view(item=4)._scene()["launches"][0]
    with pytest.raises(clkit.ArgumentError, match="which starts at 2"):
        trace.footprint(item=1)


@pytest.mark.parametrize("offset", [-1, (1, 1), 2.5, 2**32])
def test_a_bad_offset_is_refused(offset):
    with pytest.raises(clkit.ArgumentError, match="global_offset is"):
        clkit.Kernel(SOURCE, "careless")(floats(4), floats(1), global_size=1, global_offset=offset)


def test_the_same_memory_twice_is_one_buffer_whatever_its_shape():
    x = floats(4)
    plan = clkit.Kernel(SOURCE, "add").plan(x, x.reshape(2, 2), x, global_size=4)
    assert len(plan.buffers) == 1 and not clkit.trace(plan).findings
    clkit.Kernel(SOURCE, "add")(x, x.reshape(2, 2), x, global_size=4)
    assert x.tolist() == [0, 2, 4, 6]


def test_windows_of_raw_bytes_and_a_struct_as_bytes(run):
    settings = np.zeros(16, np.uint8)
    settings[0], settings.view(np.float32)[1], settings.view(np.int32)[3] = 1, 2, 10
    windows = Window("memory", 1024, 2048), Window("memory", 2048, 16)
    plan = by_hand("scaled", floats(1024).view(np.uint8), (*windows, settings), 4)
    want = floats(1024)
    want[512:516] = want[256:260] * 2 + 11
    assert (run(plan)["memory"].view(np.float32) == want).all()


def test_members_with_no_name(run):
    kernel = clkit.Kernel("""
    typedef union { struct { float x, y; }; struct { float real, imaginary; }; } Complex;
    kernel void k(global Complex *z, Complex a) { z[0].real = a.y + z[0].imaginary; }""")
    z, a = (np.float32(pair).view(kernel.parameters[0].dtype) for pair in ([1, 2], [3, 4]))
    assert run(kernel.plan(z, a[0], global_size=1))["z"].view(np.float32).tolist() == [6, 2]


def test_a_window_has_its_own_bounds_and_races_with_another():
    windows = Window("memory", 0, 16), None, Window("memory", 4, 32)
    stray, race = clkit.trace(by_hand("add", floats(16), windows, 5)).findings
    assert (race.kind, stray.kind, stray.element) == ("race", "out-of-bounds", (4,))
    assert "sub-buffer that runs from memory[0] to memory[3]" in stray.message
    assert clkit.debug(by_hand("add", floats(16), windows, 5)).variables["y"][0] == "memory + 1"


def test_a_window_must_be_in_its_buffer_and_suit_the_device():
    with pytest.raises(clkit.ArgumentError, match="not within"):
        by_hand("careless", floats(4), (Window("memory", 8, 16), "memory"), 1)
    plan = by_hand("careless", floats(8), (Window("memory", 4, 16), "memory"), 1)
    assert plan.run("interpreter")["memory"][0] == 4
    with pytest.raises(clkit.Unsupported, match="starts at byte 4 of `memory`"):
        plan.run()


@pytest.mark.parametrize("size", [4, 32])
def test_the_size_of_sub_groups_can_be_given(run, size):
    plan = clkit.Kernel(SUM, sub_group_size=size).plan(floats(64), global_size=64, local_size=32)
    want = floats(64).reshape(-1, size).sum(axis=1).repeat(size)
    assert (run(plan)["y"] == want).all()
    assert "assumed" not in " ".join(plan.notes + clkit.trace(plan).notes)


def test_sub_groups_with_an_offset(run):
    kernel = clkit.Kernel(SUM, sub_group_size=4)
    plan = kernel.plan(floats(19), global_size=16, local_size=8, global_offset=3)
    assert run(plan)["y"].tolist() == [0, 1, 2, *np.repeat([18, 34, 50, 66], 4)]


def test_an_assumed_size_is_stated():
    kernel, grid = clkit.Kernel(SUM, emulate=True), {"global_size": 32, "local_size": 32}
    plan = kernel.plan(floats(32), **grid)
    for shown in kernel(floats(32), **grid), plan, clkit.trace(plan):
        assert "8 was assumed. If it was written for another, give sub_group_size=" in repr(shown)


def test_a_size_must_be_possible_and_agree_with_the_source():
    with pytest.raises(clkit.ArgumentError, match="power of two"):
        clkit.Kernel(SUM, sub_group_size=24)
    declared = f"__attribute__((intel_reqd_sub_group_size(16))) {SUM}"
    with pytest.raises(clkit.ArgumentError, match="declares sub-groups of 16"):
        clkit.Kernel(declared, sub_group_size=32).plan(floats(32), global_size=32)
