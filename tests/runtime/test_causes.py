"""What goes wrong around a kernel is put down to its true cause, and harms nothing else."""

import os
import signal
import sys

import numpy as np
import psutil
import pyopencl as cl
import pytest
from runtime.kernels import floats, kernel, run_script

import clkit

FORK = """
import os, signal, sys
def in_child(work):
    if not (child := os.fork()):
        signal.alarm(60)
        work()
        sys.exit()  # as a script would, with its exit handlers
    assert os.waitpid(child, 0)[1] == 0

def refused(work):
    try:
        work()
    except clkit.DeviceError as error:
        assert "spawn" in str(error)
    else:
        raise AssertionError("It was not refused.")
"""
can_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="This system has no fork.")


@can_fork
def test_a_forked_child_is_refused_its_parents_loaded_plans():
    run_script(f"""{FORK}
own = kernel("scale").plan(floats(1, 2), floats(5, 6), 2, global_size=2).load()
built_in = clkit.ops.matmul.plan([[2]], [[3]], variant="naive").load()
def touch():
    with own, built_in:
        for use in lambda: own.read("y"), own.run, built_in.run:
            refused(use)
in_child(touch)
assert own.read("x").tolist() == [1, 2]
own.run(), built_in.run()
assert own.read("y").tolist() == [2, 4] and built_in.result() == 6
""")


@can_fork
def test_a_forked_child_can_call_operations_and_kernels():
    run_script(f"""{FORK}
def calls():
    assert clkit.ops.matmul([[2]], [[3]], variant="naive") == 6
    assert_a_kernel_runs()
calls()
in_child(calls)
in_child(lambda: refused(lambda: clkit.ops.matmul([[2]], [[3]], isolated=False)))
calls()
""")


@can_fork
def test_a_forked_child_works_though_its_parent_used_only_pyopencl(device):
    if device.kind != "cpu":
        pytest.skip("It is PoCL's threads that a child lacks.")
    run_script(f"""{FORK}
import pyopencl
pyopencl.get_platforms()
def call():
    assert clkit.ops.matmul([[2]], [[3]], variant="naive") == 6
in_child(call)
""")


@pytest.mark.skipif(sys.platform == "win32", reason="There, a killed process has no signal.")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_a_worker_that_is_killed_from_outside_is_not_the_kernels_fault(name):
    with kernel("add").plan(floats(0), 1, global_size=1).load() as loaded:
        psutil.Process(loaded._runner._process.pid).send_signal(getattr(signal, name))
        with pytest.raises(clkit.KernelCrash, match="stopped from outside") as caught:
            loaded.run()
    assert "index" not in str(caught.value) and "trace" not in str(caught.value)


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere the caches do not follow HOME.")
@pytest.mark.parametrize("wanted", ["", "cpu"])
def test_a_home_that_cannot_be_written_is_named(tmp_path, wanted):
    (tmp_path / "file").touch()  # Not even root can make a folder in it.
    home = {"HOME": tmp_path / "file", "XDG_CACHE_HOME": "", "CLKIT_DEVICE": wanted}
    code = "try: clkit.current_device()\nexcept clkit.DeviceError as error: print(error)"
    said = run_script(code, **home)
    assert "cannot be written. Set XDG_CACHE_HOME" in said and "Traceback" not in said


def test_starting_leaves_other_libraries_caches_alone_and_the_doctor_repairs_them(tmp_path):
    damaged = tmp_path / "AA" / "SOMEONE_ELSES" / "program.bc"
    damaged.parent.mkdir(parents=True)
    damaged.write_bytes(b"BC")
    run_script(
        f"""
import os, clkit.cli
clkit.current_device()
assert os.path.exists({str(damaged)!r})
clkit.ops.ALL = ()
assert clkit.cli.main(["doctor"]) == 0
""",
        POCL_CACHE_DIR=tmp_path,
    )
    assert damaged.exists() == (sys.platform != "linux")


def test_a_clock_that_counts_42_times_too_slowly_is_corrected():
    run_script("""
import types, warnings, pyopencl as cl
true = cl.Event.profile
slow = lambda times: types.SimpleNamespace(start=times.start // 42, end=times.end // 42)
cl.Event.profile = property(lambda event: slow(true.fget(event)))
plan = clkit.ops.matmul.plan(*np.ones((2, 64, 64), "f4"), variant="naive")
with warnings.catch_warnings(record=True) as said, plan.load() as loaded:
    run, (event,) = loaded.run(), loaded._runner.events
    times = true.fget(event)
    assert 0.7 < run.seconds / ((times.end - times.start) * 1e-9) < 1.4, run
(warning,) = said
assert warning.category is clkit.DeviceWarning and "clock" in str(warning.message)
""")


def test_too_much_constant_memory_is_refused_by_the_limits_name(simulator):
    source = "kernel void last(constant float *table, global float *y, int n) { *y = table[n]; }"
    last, table = clkit.Kernel(source), np.arange(30_000, dtype="float32")
    with pytest.raises(clkit.ArgumentError, match=r"120,000 bytes of constant .* 65,536.*`table`"):
        last.plan(table, floats(0), 29_999, global_size=1).run(simulator)
    assert last.plan(table[:16384], floats(0), 9, global_size=1).run(simulator)["y"] == 9


def test_on_nvidia_a_large_group_is_left_to_the_launch(monkeypatch, device):
    """That driver reports 256 work-items for every kernel."""
    from clkit.runtime import programs

    def reported(self, name, on):
        is_size = name == cl.kernel_work_group_info.WORK_GROUP_SIZE
        return 256 if is_size else true(self, name, on)

    true = cl.Kernel.get_work_group_info
    monkeypatch.setattr(cl.Kernel, "get_work_group_info", reported)
    monkeypatch.setattr(programs, "NVIDIA", device.cl.platform.name)
    y = clkit.Buffer("y", "output", "int32", clkit.Layout.plain(512))
    text = "kernel void wide(global int *y) { y[get_local_id(0)] = get_local_size(0); }"
    launch = clkit.Launch(clkit.source.Source(text), "wide", ("y",), (512,), (512,))
    assert (clkit.Plan((y,), (launch,), device).run(isolated=False) == 512).all()
