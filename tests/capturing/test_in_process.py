"""`with clkit.capture()`, on plain pyopencl."""

import threading
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.tools
import pytest
from pyopencl import enqueue_nd_range_kernel

import clkit
from clkit import Capture, capture

SOURCE = """
kernel void add(global const float *x, global float *y, float more)
{
    y[get_global_id(0)] = x[get_global_id(0)] + more * SCALE;
}

kernel void spread(global int *y, global const int *absent, local int *tile, int2 pair, long big)
{
    tile[get_local_id(0)] = absent ? -1 : pair.x * pair.y + (big >> 40);
    y[get_global_id(0)] = tile[get_local_id(0)];
}
"""
X = np.arange(8, dtype="float32")
ONE = np.float32(1)


@pytest.fixture(scope="module")
def queue(device):
    return cl.CommandQueue(cl.Context([device.cl]))


@pytest.fixture(scope="module")
def program(queue):
    return cl.Program(queue.context, SOURCE).build("-DSCALE=2")


@pytest.fixture
def add(program):
    return cl.Kernel(program, "add")


def buffer(queue, array, flags=0):
    return cl.Buffer(queue.context, flags | cl.mem_flags.COPY_HOST_PTR, hostbuf=array)


def read(queue, memory, dtype="float32"):
    cl.enqueue_copy(queue, array := np.empty(memory.size, "uint8"), memory)
    return array.view(dtype)


def test_a_launch_is_a_plan_that_outlives_the_program(queue, add):
    x, y = buffer(queue, X, cl.mem_flags.HOST_NO_ACCESS), buffer(queue, 0 * X)
    with capture() as captured:
        add(queue, (8,), (4,), x, y, np.float32(3))
        add.set_args(y, y, ONE)
        cl.enqueue_nd_range_kernel(queue, add.clone(), (8,), None).wait()
    add(queue, (8,), None, x, x, ONE)
    for one in captured, Capture.load(captured.save("saved/my launches")):
        first, second = one.plans
        assert first.source == SOURCE and first.launches[0].defines == {"SCALE": "2"}
        assert first.scalars == {"more": 3} and first.launches[0].local_size == (4,)
        assert (first.buffer("y").contents == 0).all() and (first.run()["y"] == X + 6).all()
        assert (second.run("interpreter")["y"] == read(queue, y)).all() and one.notes == ()
    assert repr(captured).splitlines()[0] == "Capture: 2 launches of 1 kernel."
    shaped = captured.launches[0].shaped(y=(2, 4))
    assert (shaped.run()["y"] == (X + 6).reshape(2, 4)).all()
    with pytest.raises(clkit.ArgumentError, match="y has 8 elements of float32"):
        captured.launches[0].shaped(y=(3, 3))


def test_each_way_to_set_arguments_and_to_launch(queue, program):
    spread, y = cl.Kernel(program, "spread"), buffer(queue, np.zeros(12, "int32"))
    values = y, None, cl.LocalMemory(8), np.int32([3, 5]), np.int64(7 << 40)
    with capture() as captured:
        spread(queue, (2,), (2,), *values, g_times_l=True, global_offset=(4,))
        for place, value in enumerate(values):
            spread.set_arg(place, value)
        enqueue_nd_range_kernel(queue, spread, (2,), (2,), global_work_offset=(4,))
        spread.set_scalar_arg_dtypes([None, None, None, cl.cltypes.int2, np.int64])
        spread(queue, (2,), (2,), *values[:3], cl.cltypes.make_int2(1, 2), 1 << 40)
    assert captured.plans[0].run()["y"].tolist() == [0] * 8 + [22] * 4
    want = [3, 3, 0, 0, 22, 22, 0, 0, 22, 22, 22, 22]
    assert captured.plans[2].run()["y"].tolist() == read(queue, y, "int32").tolist() == want


def test_sub_buffers_and_pyopencls_own_kernels(queue, add):
    whole = buffer(queue, np.arange(4096, dtype="float32"))
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue))
    array = cl.array.to_device(queue, X, allocator=pool)
    with capture() as captured:
        add(queue, (8,), None, whole, whole.get_sub_region(8192, 32), ONE)
        doubled = array[2:] * 2
    assert (captured.plans[0].run()["x"] == read(queue, whole)).all()
    assert (next(iter(captured.plans[1].run().values())) == doubled.get()).all()


def test_it_never_waits_for_a_launch(queue, add):
    gate, y = cl.UserEvent(queue.context), buffer(queue, X)
    with capture() as captured:
        add(queue, (8,), None, y, y, ONE, wait_for=[gate])
        add(queue, (8,), None, y, y, ONE)
    gate.set_status(cl.command_execution_status.COMPLETE)
    assert (captured.plans[1].run()["y"] == X + 4).all() and (read(queue, y) == X + 4).all()


def test_threads_nesting_and_errors_leave_pyopencl_as_it_was(queue, program, add):
    before = dict(vars(cl.Kernel)), cl.enqueue_nd_range_kernel, cl._PYOPENCL_NO_CACHE

    def work():
        kernel, y = cl.Kernel(program, "add"), buffer(queue, X)
        for _ in range(10):
            kernel(queue, (8,), None, y, y, ONE)

    with pytest.raises(cl.Error), capture() as outer:
        with capture(count=5) as inner:
            threads = [threading.Thread(target=work) for _ in range(3)]
            for act in threading.Thread.start, threading.Thread.join:
                list(map(act, threads))
        add(queue, (8,), (3,), y := buffer(queue, X), y, ONE)
    assert (len(outer.plans), len(inner.plans)) == (30, 5)
    assert len(outer._records.data) == 12  # the program, the launch, and ten states of y
    assert inner.notes == ("add: 25 launches left out, as past the count asked for.",)
    assert before == (dict(vars(cl.Kernel)), enqueue_nd_range_kernel, cl._PYOPENCL_NO_CACHE)


def test_names_and_the_limit(queue, add):
    y = buffer(queue, np.zeros(1024, "float32"))
    with capture("spr*") as none, capture(limit=2**14) as few:
        for _ in range(10):
            add(queue, (8,), None, y, y, ONE)
    assert none.plans == [] and "10 launches left out" in none.notes[0]
    with pytest.warns(UserWarning, match="add: 7 launches left out, to keep the capture within"):
        assert len(few.plans) == 3
    assert few.save("few").stat().st_size <= 2**14
    for wrong in {"kernels": 5}, {"kernels": []}, {"count": 0}, {"limit": 1.5}:
        with pytest.raises(clkit.ArgumentError, match=next(iter(wrong))), capture(**wrong):
            pass


def test_what_cannot_be_a_plan_is_reported(queue, program, add):
    y = buffer(queue, X)
    loaded = cl.Program(queue.context, queue.context.devices, program.binaries).build()
    add.set_args(y, y, ONE)
    with capture() as captured:
        loaded.add(queue, (8,), None, y, y, ONE)
        cl.enqueue_nd_range_kernel(queue, add, (8,), None)
        shared = cl.SVM(cl.csvm_empty(queue.context, 8, "float32"))
        add(queue, (8,), None, shared, y, ONE).wait()
    no_source, set_before, unsized = (launch.problem for launch in captured.launches)
    assert "`const global float *x` is shared virtual memory" in unsized
    assert "no source" in no_source and "before the capture began" in set_before
    assert not captured.sanitize().passed and len(captured.notes) == 3


def test_a_program_from_pyopencls_cache_keeps_its_source(queue, monkeypatch, tmp_path):
    monkeypatch.setattr("pyopencl.characterize.has_src_build_cache", lambda device: False)

    def built():
        return cl.Program(queue.context, SOURCE).build("-DSCALE=3", cache_dir=str(tmp_path))

    _, cached, y = built(), built(), buffer(queue, X)
    assert not cached.source
    with capture() as captured:
        cached.add(queue, (8,), None, y, y, ONE)
        built().add(queue, (8,), None, y, y, ONE)
    assert [plan.run("interpreter")["y"][0] for plan in captured.plans] == [3, 6]


def test_each_build_keeps_the_headers_that_it_had(queue):
    with capture() as captured:
        for scale in 2, 3:
            Path("scale.h").write_text(f"#define SCALE {scale}\n")
            program = cl.Program(queue.context, f'#include "scale.h"\n{SOURCE}')
            program.build(["-I", str(Path.cwd())]).add(
                queue, (8,), None, *[buffer(queue, X)] * 2, ONE
            )
    assert [plan.run("interpreter")["y"][0] for plan in captured.plans] == [2, 3]


def test_a_source_that_is_not_utf8(queue):
    program = cl.Program(queue.context, f"// café\n{SOURCE}".encode("latin-1")).build("-DSCALE=2")
    with capture() as captured:
        program.add(queue, (8,), None, y := buffer(queue, X), y, ONE)
    assert (captured.plans[0].run("interpreter")["y"] == read(queue, y)).all()


def test_sub_groups_have_the_size_that_they_had(queue):
    if "_subgroups" not in queue.device.extensions:
        pytest.skip("the device has no sub-groups")
    source = "kernel void lanes(global int *y) { y[get_local_id(0)] = get_sub_group_size(); }"
    with capture() as captured:
        y = buffer(queue, np.zeros(24, "int32"))
        cl.Program(queue.context, source).build().lanes(queue, (24,), (24,), y)
    assert (captured.plans[0].run("interpreter")["y"] == read(queue, y, "int32")).all()
    assert captured.sanitize().sampled == ()


def test_a_programs_own_variable_is_said_to_start_afresh(queue):
    source = "global int total = 0;\nkernel void count(global int *y) { y[0] = ++total; }"
    try:
        program = cl.Program(queue.context, source).build("-cl-std=CL2.0")
    except cl.RuntimeError:
        pytest.skip("the device has no OpenCL C 2.0")
    with capture() as captured:
        program.count(queue, (1,), (1,), y := buffer(queue, X)).wait()
    y.release()
    assert "variable total at its first value" in captured.sanitize().sampled[0]
