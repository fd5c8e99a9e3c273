"""A kernel that goes wrong gives an exception, changes no array, and harms no later call."""

import os
import signal
import threading

import numpy as np
import pytest
from runtime.kernels import FAR, assert_a_kernel_runs, floats, kernel

import clkit


def test_a_wild_write():
    x, y = floats(1, 2), floats(3, 4)
    with pytest.raises(clkit.KernelCrash, match=r"(?s)(poke crashed|launch failed).*clkit\.trace"):
        kernel("poke")(x, y, FAR, global_size=1)
    assert (x.tolist(), y.tolist()) == ([1, 2], [3, 4])
    assert_a_kernel_runs()


@pytest.mark.parametrize(("index", "side"), [(2, "past the end"), (-1000, "before the start")])
def test_a_write_just_outside_names_the_buffer(index, side):
    x, y = floats(1, 2), floats(3, 4)
    message = rf"(?s){side} of `y`: at index {index}, but it has 2 elements.*clkit\.trace"
    with pytest.raises(clkit.KernelCrash, match=message):
        kernel("poke")(x, y, index, global_size=1)
    assert (x.tolist(), y.tolist()) == ([1, 2], [3, 4])


def test_a_missing_bounds_test_shows_even_when_it_only_copies_or_adds():
    with pytest.raises(clkit.KernelCrash, match="`y`: at indices 2 to 3"):
        kernel("scale")(floats(1, 2), floats(0, 0), 1, global_size=4)
    with pytest.raises(clkit.KernelCrash, match="`y`: at index 3"):
        kernel("add")(floats(0, 0, 0), 1, global_size=4)


def test_an_endless_loop():
    y = floats(1, 2)
    with pytest.raises(clkit.KernelTimeout, match=r"spin was stopped after 0\.2 s"):
        kernel("spin")(y, global_size=1, timeout=0.2)
    assert y.tolist() == [1, 2]
    assert_a_kernel_runs()


@pytest.fixture
def interruptible():
    """A shell's background jobs start with the signal ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_the_interrupt_button(capsys):
    with kernel("spin").plan(floats(0, 2), global_size=1, timeout=None).load() as loaded:
        loaded.run()
        loaded.write("y", floats(1, 2))
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        process = loaded._runner._process
        with pytest.raises(KeyboardInterrupt):
            loaded.run()
        assert process.poll() is not None
        with pytest.raises(clkit.Error, match="Load it again"):
            loaded.result()
    assert not capsys.readouterr().out
    assert_a_kernel_runs()


def test_a_worker_that_died_while_idle_is_replaced():
    with kernel("add").plan(floats(1, 2, 3, 4), 1, global_size=4).load() as loaded:
        process = loaded._runner._process
    process.kill()
    process.wait()
    assert_a_kernel_runs()


def test_printf_reaches_the_caller_once(capfd):
    run = kernel("greet")(floats(1.5), global_size=1)
    assert run.printed == capfd.readouterr().out == "x is 1.5, ½\n"
    assert kernel("add")(floats(1, 2, 3, 4), 1, global_size=4).printed == ""


def test_a_flood_of_printf_is_cut(device):
    run = kernel("greet")(np.ones(100_000, "float32"), global_size=100_000, local_size=1)
    assert len(run.printed) < 1_000_100
    assert "cut after 1,000,000 bytes" in run.printed or device.kind == "gpu"


def test_threads_get_workers_of_their_own():
    ys = [floats(0, 0, 0, 0) for _ in range(2)]

    def count(y, step):
        for _ in range(20):
            kernel("add")(y, step, global_size=4)

    threads = [threading.Thread(target=count, args=(y, n + 1)) for n, y in enumerate(ys)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [y[0] for y in ys] == [20, 40]


SIMULATED = """constant float table[2] = {1, 2};
kernel void peek(global const float *x, global float *y, int index)
{
    printf("peeking\\n");
    y[0] = x[index] * table[index & 1];
}
"""


@pytest.mark.parametrize("index", [2, -1])
def test_oclgrind_names_the_line_and_the_buffer_of_a_bad_read(simulator, index, capsys):
    y = floats(5)
    plan = clkit.Kernel(SIMULATED).plan(floats(1, 2), y, index, global_size=1, device=simulator)
    message = rf"(?s)<source>:5: .*Invalid read.*index {index} of `x`, which has 2.*clkit\.trace"
    with pytest.raises(clkit.KernelCrash, match=message):
        plan.run()
    assert capsys.readouterr().out == "peeking\n"


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("__sync_synchronize();", "Unsupported instruction"), ("__builtin_trap();", "trap")],
)
def test_a_launch_that_oclgrind_gives_up_is_an_error(simulator, statement, cause, capsys):
    kernel = clkit.Kernel(f"kernel void k(global float *y) {{\n y[0] = 1;\n {statement} }}")
    with pytest.raises(clkit.KernelCrash, match=rf"<source>:3: .*{cause}"):
        kernel.plan(floats(5), global_size=1, device=simulator).run()
    assert capsys.readouterr().out == ""
