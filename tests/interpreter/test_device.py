"""The interpreter as a device, and as the last resort when there is no other."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from interpreter.running import plan, result, trace, without_a_platform

import clkit
from clkit import ops
from clkit.runtime.devices import selection


@pytest.fixture
def chosen(monkeypatch):
    monkeypatch.setattr(selection, "_chosen", None)
    return clkit.use("interpreter")


@pytest.mark.parametrize("op", ops.ALL, ids=lambda op: op.name)
def test_an_operation_is_right_on_it(op, chosen):
    given = op.plan(**op.example())
    assert given.device is chosen
    assert clkit.check(given)


def test_a_kernel_updates_its_arrays_and_prints(chosen, capsys):
    kernel = clkit.Kernel('kernel void k(global int *y, int by) { *y += by; printf("%d\\n", *y); }')
    y = np.int32([1])
    assert repr(kernel(y, 2, global_size=1)) == "<Run: interpreted, not timed>"
    with kernel.plan(y, 2, global_size=1).load() as loaded:
        loaded.set(by=10)
        loaded.run()
        loaded.run()
        loaded.reset()
        loaded.write("y", loaded.read("y") * 100)
        loaded.run()
    assert capsys.readouterr().out == "3\n13\n23\n310\n"


def test_a_build_error_and_a_warning_name_their_lines(chosen):
    with pytest.raises(clkit.BuildError, match=r"<source>:2: error: .*undeclared identifier 'z'"):
        clkit.Kernel("kernel void k(global int *y) {\n *y = z; }")
    with pytest.warns(clkit.BuildWarning, match="<source>:2: warning"):
        clkit.Kernel("kernel void k(global int *y) {\n *y == 1; }")


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("y[i + 1] = 0;", r"out of bounds in `y\[i \+ 1\]`"),
        ("float a[2] = {0}; y[i] = a[i];", "an index is out of bounds"),
        ("*(global float2 *)(y + 1) = 0;", "misaligned"),
        ("if (l) barrier(CLK_LOCAL_MEM_FENCE);", "disagree about"),
    ],
)
def test_a_fault_stops_the_run_at_its_line(body, words):
    with pytest.raises(clkit.KernelCrash, match=rf"<source>:3: .*{words}"):
        plan(body).run()


def test_timing_is_refused_with_advice(chosen):
    arguments = ops.matmul.example()
    for timing in (
        lambda: clkit.measure(ops.matmul.plan(**arguments)),
        lambda: clkit.sweep(ops.matmul, [8], progress=False),
        lambda: clkit.tune(ops.matmul, **arguments, variant="local_tiles"),
        clkit.roofline,
        lambda: clkit.benchmark("gemm"),
    ):
        with pytest.raises(clkit.Unsupported, match=r"no speed to measure.*real device"):
            timing()


def test_half_arithmetic_rounds_to_half():
    body = "half sum = 2048; sum += (half)x[i]; y[i] = sum + sqrt((half2)(2.0h)).x * 0.0h;"
    assert result(body, 4) == [2048, 2048, 2050, 2052]


def test_printf_writes_what_the_device_does(capsys):
    kernel = clkit.Kernel(r"""kernel void k(float f, int n) {
        printf("%#x ", 0);
        printf("%d %5u %#x %o %c %-4s| %% %ld\n", n, n, n, 8, 'a', "ab", (long)n << 33);
        printf("%f %.2e %g %08.3f %v2hlf %v2hld\n", f, f, f, f, (float2)(f, 1), (int2)(n, 2));
    }""")
    given = kernel.plan(-1.5, -7, global_size=1)
    given.run()
    assert clkit.trace(given).printed == capsys.readouterr().out


def test_what_is_printed_is_shown_as_text():
    traced = trace('printf("<b>%d\\n", i);', 30)
    assert traced.printed.splitlines() == [f"<b>{n}" for n in range(30)]
    assert "&lt;b&gt;19\n… and 10 more lines" in traced.html()


def test_it_is_the_last_resort_and_says_so():
    run = without_a_platform("import clkit; print(clkit.current_device().kind)")
    assert run.stdout == "interpreter\n"
    assert "DeviceWarning: Kernels will run on clkit's interpreter" in run.stderr
    assert "To get a CPU device" in run.stderr


@pytest.mark.slow
@pytest.mark.parametrize("lesson", ["02_work_items", "04_layouts"])
def test_a_lesson_runs_with_no_platform_apart_from_its_timings(lesson):
    path = Path(__file__).parents[2] / "notebooks" / f"{lesson}.ipynb"
    without_a_platform(f"""
import nbformat, IPython
shell = IPython.InteractiveShell.instance()
for cell in nbformat.read({str(path)!r}, 4).cells:
    if cell.cell_type == "code" and "raises-exception" not in cell.metadata.get("tags", ()):
        error = shell.run_cell(cell.source).error_in_exec
        assert error is None or "no speed to measure" in str(error), (cell.source, error)
""")


def test_a_roofline_counts_a_plan_that_gives_no_flops(monkeypatch):
    monkeypatch.setattr(import_module("clkit.measuring.roofline"), "ceilings", lambda _: (1, 1))
    kernel = clkit.Kernel("kernel void k(global float *y) { y[get_global_id(0)] *= 2; }")
    (timed,) = clkit.roofline(kernel.plan(np.ones(96, "f4"), global_size=96)).measurements
    assert timed.flops == 96
