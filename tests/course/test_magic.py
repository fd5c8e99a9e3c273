"""The %%opencl magic, typed into a real IPython shell."""

import sys

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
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


def test_the_photograph_is_a_channels_first_cat():
    photo = photograph()
    assert (photo.shape, photo.dtype) == ((3, 300, 451), np.float32)
    red, green, blue = photo.mean(axis=(1, 2))
    assert 1 > red > green > blue > 0
