"""The %%opencl magic, typed into a real IPython shell."""

import sys

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from traitlets.config import Config

import clkit
from clkit import ops
from clkit.course import photograph

FILL = "kernel void fill(global int *y) { y[get_global_id(0)] = VALUE; }"


@pytest.fixture(scope="module")
def ipython():
    main = sys.modules["__main__"]
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "clkit")
    yield shell
    InteractiveShell.clear_instance()
    sys.modules["__main__"] = main


@pytest.fixture
def shell(ipython):
    ipython.reset()
    ipython.user_ns["plan"] = ops.matmul.plan(**ops.matmul.example(), variant="coalesced")
    return ipython


def run(shell, cell):
    outcome = shell.run_cell(cell, store_history=True)
    outcome.raise_error()
    return outcome.result


def filled(kernel):
    y = np.zeros(2, np.int32)
    kernel(y, global_size=2, local_size=1)
    return y.tolist()


def test_every_kernel_of_a_cell_becomes_a_variable(shell, capsys):
    run(shell, f"%%opencl -D VALUE=7\n{FILL}\nkernel void other(global int *y) {{ y[0] = 1; }}")
    assert capsys.readouterr().out == "Built fill, other.\n"
    assert filled(shell.user_ns["fill"]) == [7, 7]
    assert filled(shell.user_ns["other"]) == [1, 0]


def test_defines_take_python_values_and_spaces(shell):
    shell.user_ns["n"] = 5
    run(shell, f'%%opencl -D "VALUE={{n}} + 1" -cl-fast-relaxed-math\n{FILL}')
    assert filled(shell.user_ns["fill"]) == [6, 6]


def test_a_folder_may_have_a_space_in_its_name(shell, tmp_path):
    (folder := tmp_path / "my headers").mkdir()
    (folder / "value.h").write_text("#define VALUE 3")
    run(shell, f'%%opencl -I "{folder}"\n#include "value.h"\n{FILL}')
    assert filled(shell.user_ns["fill"]) == [3, 3]


def test_the_vendor_preset_reaches_the_kernel(shell):
    with pytest.raises(clkit.Error, match="acme"):
        run(shell, f"%%opencl --vendor acme -D VALUE=1\n{FILL}")


@pytest.mark.parametrize("blank", [0, 2])
def test_an_error_has_the_line_that_the_editor_shows(shell, capsys, blank):
    shell.user_ns["fill"] = "as it was"
    with pytest.raises(clkit.BuildError, match=rf"cell:{3 + blank}: error.*VALUE"):
        run(shell, "\n" * blank + f"%%opencl\n// a comment\n{FILL}")
    assert shell.user_ns["fill"] == "as it was"
    assert "magic.py" not in capsys.readouterr().out


@pytest.mark.filterwarnings("always::clkit.BuildWarning")
def test_a_warning_has_its_line_and_no_python_prefix(shell, capsys):
    run(shell, f"%%opencl -D VALUE=1\n#warning mind the gap\n{FILL}")
    printed = capsys.readouterr().err
    assert printed.startswith("cell:2: warning") and "mind the gap" in printed


def test_only_our_own_errors_are_shortened(shell, capsys):
    shell.run_cell("import clkit\nclkit.Layout('nonsense', (1, 2))", store_history=True)
    ours = capsys.readouterr().out
    assert "line 2: clkit.Layout" in ours and "grammar.py" not in ours
    shell.run_cell("import json\njson.loads('')", store_history=True)
    assert "decoder.py" in capsys.readouterr().out


def test_a_plan_is_offered_edited_and_checked(shell):
    run(shell, "%opencl --edit plan --as mine")
    offered = shell.rl_next_input
    assert offered.startswith("%%opencl --edit plan --as mine\n// Matrix product")

    assert run(shell, offered).passed
    assert not run(shell, offered.replace("int k = 0", "int k = 1")).passed
    assert "int k = 1" in shell.user_ns["mine"].source
    assert "int k = 0" in shell.user_ns["plan"].source

    with pytest.raises(clkit.BuildError):
        run(shell, offered.replace("int k = 0", "int k = "))
    assert "int k = 1" in shell.user_ns["mine"].source


def test_a_plan_of_several_kernels_asks_which(shell):
    plan = shell.user_ns["plan"] = ops.conv2d.plan(**ops.conv2d.example(), variant="im2col")
    entry = plan.launches[0].entry
    with pytest.raises(clkit.ArgumentError, match=entry):
        run(shell, "%opencl --edit plan")
    run(shell, f"%opencl --edit plan --entry {entry}")
    assert f"void {entry}(" in shell.rl_next_input


@pytest.mark.quick(3)
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%%opencl --fast\n;", "'--fast' is not an option"),
        ("%%opencl fill\n;", "'fill' is not an option"),
        ("%%opencl -D\n;", "expected one argument"),
        ('%%opencl -D "A=1\n;', "quotation mark"),
        ("%%opencl -D A={missing}\n;", r"\{missing\}"),
        ("%%opencl --as x\n;", "go with --edit"),
        ("%%opencl --edit plan -D A=1\n;", "use #define"),
        ("%%opencl --edit nothing\n;", "`nothing` is not defined"),
        ("%%opencl --edit plan --as 2x\n;", "variable called '2x'"),
        ("%%opencl\nkernel void lambda(global int *y) { y[0] = 1; }", "variable called 'lambda'"),
        ("%opencl", "two percent signs"),
    ],
)
def test_a_mistake_is_named(shell, cell, message):
    with pytest.raises(clkit.ArgumentError, match=message):
        run(shell, cell)


def test_a_kernel_or_an_edit_that_takes_a_variable_says_so(shell, capsys):
    shell.user_ns["fill"] = shell.user_ns["edited"] = np.ones(3)
    for cell in (f"%%opencl -D VALUE=7\n{FILL}", f"%%opencl --edit plan\n{matmul(shell)}"):
        run(shell, cell)
        assert "was your ndarray" in capsys.readouterr().err
        run(shell, cell)
        assert capsys.readouterr().err == ""


def matmul(shell):
    return shell.user_ns["plan"].source


@pytest.fixture
def marked(shell, monkeypatch):
    """For each output so far that has marks: its source, and their lines, severities and labels."""
    outputs = []

    def publish(data, metadata=None, **_):
        for one in (metadata or {}).get("clkit", {}).get("marked", []):
            marks = [(m["line"], m["severity"], m["label"]) for m in one["marks"]]
            outputs.append((one["source"].strip(), marks))

    monkeypatch.setattr(shell.display_pub, "publish", publish)
    return outputs


@pytest.mark.filterwarnings("always::clkit.BuildWarning")
@pytest.mark.parametrize("header", ["", "--emulate", "--edit plan"])
def test_a_build_error_is_marked_on_its_line(shell, marked, header):
    shell.run_cell(f"\n%%opencl {header}\n// a comment\n{FILL}")
    undeclared = "error: use of undeclared identifier 'VALUE'"
    assert marked == [(f"// a comment\n{FILL}", [(4, "error", undeclared)])]


@pytest.mark.filterwarnings("always::clkit.BuildWarning")
def test_a_warning_is_marked_but_not_a_headers(shell, marked, tmp_path):
    (tmp_path / "noisy.h").write_text("#warning elsewhere")
    run(shell, f'%%opencl -D VALUE=1 -I {tmp_path}\n#include "noisy.h"\n#warning here\n{FILL}')
    assert marked[0][1] == [(3, "warning", "warning: here")]


def test_displayed_findings_are_marked_and_others_are_not(shell, marked, monkeypatch):
    monkeypatch.setenv("CLKIT_STATIC", "1")
    run(shell, f"%%opencl -D VALUE=7\n{FILL}")
    traced = clkit.trace(shell.user_ns["fill"].plan(np.zeros(2, np.int32), global_size=3))
    assert marked == []
    display(traced, traced.findings, traced.findings[0], [], [1])
    assert marked == 3 * [(FILL, [(2, "error", "out-of-bounds")])]


def test_an_edit_that_crashes_shows_its_own_findings(shell, marked):
    stray = matmul(shell).replace("{", "{ output[-1] = 0;", 1)
    with pytest.raises(clkit.KernelCrash, match=r"(?s)trace\(mine\) finds.*output\[-1\]") as crash:
        run(shell, f"%%opencl --edit plan --as mine\n{stray}")
    assert "trace(plan)" not in str(crash.value)
    line = 2 + stray.partition("output[-1]")[0].count("\n")
    assert (line, "error", "out-of-bounds") in marked[0][1]


def test_an_interrupt_is_one_line(shell, capsys):
    outcome = shell.run_cell("def wait(): raise KeyboardInterrupt\nwait()", store_history=True)
    assert isinstance(outcome.error_in_exec, KeyboardInterrupt)
    (line,) = capsys.readouterr().out.splitlines()
    assert line.startswith("Interrupted.") and line.endswith("line 2: wait()")


def test_the_photograph_is_a_channels_first_cat():
    photo = photograph()
    assert (photo.shape, photo.dtype) == ((3, 300, 451), np.float32)
    red, green, blue = photo.mean(axis=(1, 2))
    assert 1 > red > green > blue > 0
