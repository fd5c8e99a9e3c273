"""As much of macOS, Windows and Colab as Linux can imitate."""

import os
import subprocess
import sys
import tomllib

import pytest
from course.environments import ROOT, environment_with
from packaging.requirements import Requirement

pytestmark = pytest.mark.slow

# From pip-freeze.txt in github.com/googlecolab/backend-info. Colab breaks if pip replaces these.
COLAB = {
    "ipywidgets": "7.7.1",
    "numpy": "2.1.3",
    "ipython": "7.34.0",
    "ipykernel": "6.17.1",
    "matplotlib": "3.10.0",
    "traitlets": "5.7.1",
}
COLAB_PINS = [f"{name}=={version}" for name, version in COLAB.items()]
NO_DRIVER = "import pyopencl; pyopencl.get_platforms = list"


@pytest.fixture(scope="module")
def colab(tmp_path_factory):
    """It also has uv, which unlike pip can choose packages as another system would."""
    return environment_with(tmp_path_factory.mktemp("colab"), *COLAB_PINS, "uv==0.14.0") / "bin"


def resolve(colab, system, python, *options):
    command = [colab / "uv", "pip", "compile", "pyproject.toml", "--only-binary", ":all:", "-q"]
    command += ["--python-platform", system, "--python-version", python, "--system-certs", *options]
    command += ["--python", sys.executable]
    environment = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    return subprocess.check_output(command, cwd=ROOT, env=environment, text=True)


@pytest.mark.parametrize("python", ["3.11", "3.13"])
@pytest.mark.parametrize("system", ["aarch64-apple-darwin", "x86_64-pc-windows-msvc"])
def test_every_dependency_has_a_wheel(colab, system, python):
    chosen = resolve(colab, system, python, "--extra", "peers", "--extra", "models")
    assert "libclang==" in chosen and "pyopencl==" in chosen and "pocl-binary" not in chosen


def test_colab_keeps_its_own_versions(colab, tmp_path):
    pins = [*COLAB_PINS, "jupyter-client==7.4.9", "jupyter-server==2.20.0"]
    (tmp_path / "pins.txt").write_text("\n".join(pins))
    chosen = resolve(colab, "x86_64-manylinux_2_35", "3.13", "-c", tmp_path / "pins.txt")
    assert set(pins) <= set(chosen.splitlines())
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    for wanted in map(Requirement, project["dependencies"]):
        assert wanted.name not in COLAB or COLAB[wanted.name] in wanted.specifier


def test_a_solved_lesson_and_the_explorers_run_on_colabs_versions(colab, tmp_path):
    script = f"""{NO_DRIVER}
from importlib.metadata import version
assert all(version(name) == wanted for name, wanted in {COLAB}.items())
import IPython
shell = IPython.InteractiveShell.instance()
import clkit
from clkit.course.editions import pack_lessons
from clkit.course.exercises.packs import builtin, find
for cell in pack_lessons(builtin(), solutions=True)["02_work_items.ipynb"].cells:
    if cell.cell_type == "code" and "raises-exception" not in cell.metadata.get("tags", ()):
        result = shell.run_cell(cell.source)
        assert result.success or "clkit.measure" in cell.source, cell.source
plan = clkit.ops.matmul.plan(**clkit.ops.matmul.example(), variant="naive")
layout, transform = clkit.Layout("nChw4c", (1, 6, 2, 3)), clkit.winograd.derive(2, 3)
for subject in plan, clkit.trace(plan), layout, transform:
    explorer = clkit.explore(subject)
    with IPython.utils.capture.capture_output() as shown:
        IPython.display.display(explorer)
    assert "application/vnd.jupyter.widget-view+json" in shown.outputs[-1].data, subject
explorer.set(m=4)
assert explorer.error is None and "6 multiplications" in explorer.text
"""
    environment = {name: value for name, value in os.environ.items() if "CLKIT" not in name}
    run = subprocess.run(
        [colab / "python", "-c", script], cwd=tmp_path, env=environment, capture_output=True
    )
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-2000:]
    assert b"add_row: passed" in run.stdout and b"reverse_strided: passed" in run.stdout
    assert b"Untimed: The interpreter" in run.stdout and b"AttributeError" not in run.stdout


def test_the_commands_need_no_driver_and_print_on_a_windows_console(tmp_path):
    """The C locale also makes ASCII the default for files, so one opened without UTF-8 fails."""
    settings = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0", "CLKIT_DEVICE": ""}
    environment = os.environ | settings | {"PYTHONIOENCODING": "cp1252", "PYTHONPATH": str(ROOT)}

    def clkit(line):
        script = f"{NO_DRIVER}; from clkit.cli import main; exit(main({line.split()}))"
        run = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
        return run.decode("cp1252")

    clkit("course mine")
    progress = clkit("progress mine")
    assert "1×1 convolution" in progress and "timings do not" in progress and "?" not in progress
    assert "interpreter" in clkit("doctor")
    clkit("pack new week1 square")
    (tmp_path / "week1/square/task.md").write_text("# Aᵀ ⊙ 李\n", "utf-8")
    assert "Every check passed" in clkit("pack check week1")
    clkit("course solved --pack week1 --solutions")
    assert "10 of 10 points" in clkit("grade solved --pack week1 --feedback back")
    assert "Aᵀ ⊙ 李" in (tmp_path / "back/week1.html").read_text("utf-8")
