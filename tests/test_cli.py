"""The `clkit` command: its frame, and doctor, setup and lab."""

import os
import subprocess
import sys
from dataclasses import replace
from importlib import metadata
from pathlib import Path
from urllib.error import HTTPError

import pytest
from jupyterlab.labapp import LabApp
from lab_server import listed_files, running_lab

import clkit
from clkit import _doctor, _setup, ops
from clkit.cli import main
from clkit.runtime.devices.selection import DeviceList

CLKIT = [sys.executable, "-m", "clkit"]
NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"
LESSONS = {lesson.name for lesson in NOTEBOOKS.glob("*.ipynb")}


def run(*arguments, **environment):
    environment = os.environ | {name: str(value) for name, value in environment.items()}
    return subprocess.run([*CLKIT, *arguments], env=environment, capture_output=True, text=True)


@pytest.fixture(autouse=True)
def restored(device, monkeypatch):
    """The commands choose a device and extend PATH, for the life of their process."""
    monkeypatch.setenv("PATH", os.environ["PATH"])
    yield
    clkit.use(device)


def test_version():
    assert run("--version").stdout == f"clkit {metadata.version('clkit')}\n"


def test_help_names_every_command_and_loads_nothing_heavy():
    result = run("--help", PYTHONPROFILEIMPORTTIME=1)
    assert {"lab", "doctor", "setup", "bench", "course", "grade"} <= set(result.stdout.split())
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {"sympy", "matplotlib", "clang", "IPython", "jupyterlab", "onnxruntime"}


def test_no_command_prints_the_help(capsys):
    assert main([]) == 2
    assert "doctor" in capsys.readouterr().out


def test_only_lab_takes_unknown_options(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["doctor", "--no-browser"])
    assert "unrecognized arguments: --no-browser" in capsys.readouterr().err


def test_an_error_is_a_message(capsys):
    assert main(["doctor", "--device", "abacus"]) == 1
    assert capsys.readouterr().err.startswith("clkit: No OpenCL device matches 'abacus'.")


def test_doctor_checks_every_operation(device, capsys):
    assert main(["doctor"]) == 0
    said = capsys.readouterr().out
    assert f"Checks on {device}" in said
    assert all([op.name, "ok"] in map(str.split, said.splitlines()) for op in ops.ALL)


@pytest.mark.parametrize(
    ("body", "complaint"), [("", "NaN"), ("not C", "does not build")], ids=["wrong", "unbuildable"]
)
def test_doctor_reports_a_failure_and_goes_on(body, complaint, monkeypatch, capsys):
    plan = ops.matmul.plan(**ops.matmul.example(), variant="naive")
    head = plan.source[: plan.source.index("\n{")]
    monkeypatch.setattr(ops.matmul, "plan", lambda **_: plan.with_source(f"{head}\n{{ {body} }}"))
    monkeypatch.setattr(_doctor.ops, "ALL", (ops.matmul, ops.transpose_pad))
    assert main(["doctor"]) == 1
    said = capsys.readouterr().out
    assert complaint in said and "Failed: matmul. " in said


def test_doctor_without_opencl_says_what_to_install(tmp_path):
    (nothing := tmp_path / "nothing.icd").write_text("no-such-driver.so")
    result = run("doctor", OCL_ICD_VENDORS=nothing, CLKIT_DEVICE="")
    assert result.returncode == 0 and "Checks on interpreter" in result.stdout
    assert result.stdout.endswith("only on the interpreter, so nothing can be timed.\n")
    assert "To get a CPU device, run: " in result.stderr


class TestSetup:
    @pytest.fixture
    def only_simulator(self, device, monkeypatch, tmp_path):
        """A machine whose CPU driver fails, with an empty folder as its PATH."""
        found = DeviceList([replace(device, kind="simulator")], {device: "fails: no linker"})
        monkeypatch.setattr(_setup, "devices", lambda: found)
        monkeypatch.setattr(_setup, "WHEEL_DRIVERS", tmp_path)
        monkeypatch.setattr(_setup, "ADDED_DRIVER", tmp_path / "added.icd")
        monkeypatch.setattr(_setup.sysconfig, "get_platform", lambda: "linux-x86_64")
        monkeypatch.setattr(sys, "prefix", str(tmp_path / "my env"))
        monkeypatch.setenv("PATH", str(tmp_path))
        return found

    def conda(self, folder, code):
        (script := folder / "conda").write_text(f"#!/bin/sh\nPATH={os.defpath}\n{code}\n")
        script.chmod(0o755)

    def test_leaves_a_working_machine_alone(self, capsys):
        assert main(["setup"]) == 0
        assert capsys.readouterr().out == f"{clkit.devices()[0]} works.\n"

    def test_without_conda_prints_the_install_line(self, only_simulator, capsys):
        assert main(["setup"]) == 0
        said = capsys.readouterr().out
        assert "no linker" in said and "To get a CPU device, run: " in said

    def test_fails_when_not_even_the_simulator_works(self, only_simulator, capsys):
        only_simulator.clear()
        assert main(["setup"]) == 1
        assert "To get a CPU device, run: " in capsys.readouterr().err

    def test_registers_the_driver_that_conda_installs(self, only_simulator, tmp_path):
        vendors = '"$5/etc/OpenCL/vendors"'
        self.conda(tmp_path, f'mkdir -p {vendors}; echo "$5/libpocl.so" > {vendors}/pocl.icd')
        assert _setup._add_pocl()
        assert (tmp_path / "added.icd").read_text() == f"{tmp_path}/my env/pocl/libpocl.so\n"

    def test_survives_a_conda_that_fails(self, only_simulator, tmp_path, capsys):
        self.conda(tmp_path, "exit 3")
        assert main(["setup"]) == 0
        said = capsys.readouterr().out
        assert "exit status 3" in said and "To get a CPU device, run: " in said
        assert not (tmp_path / "added.icd").exists()


class TestLab:
    @pytest.fixture
    def options(self, monkeypatch, tmp_path):
        """What JupyterLab would be started with."""
        given = []
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setattr(
            LabApp,
            "launch_instance",
            lambda all: given.extend(o for o in all if "start_page" not in o),
        )
        monkeypatch.setattr(os, "geteuid", lambda: 1000)
        monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "runtime"))
        return given

    def test_serves_the_course_on_loopback_behind_a_token(self, tmp_path):
        with running_lab([*CLKIT, "lab"], tmp_path) as server:
            assert server["hostname"] == "localhost"
            assert listed_files(server, server["token"]) >= LESSONS
            with pytest.raises(HTTPError, match="403"):
                listed_files(server, "")

    def test_opens_the_students_own_copy_and_passes_options_on_in_order(self, options, tmp_path):
        assert main(["lab", "--port", "9000", "--co", "--no-browser"]) == 0
        root = f"--ServerApp.root_dir={tmp_path / 'clkit-course'}"
        assert options == ["--port", "9000", "--co", "--no-browser", root]

    def test_opens_another_folder_if_asked(self, options):
        main(["lab", "--notebook-dir", "elsewhere"])
        assert options == ["--notebook-dir", "elsewhere"]

    def test_allows_root_only_for_root(self, options, monkeypatch):
        monkeypatch.setattr(os, "geteuid", lambda: 0)
        main(["lab"])
        assert "--allow-root" in options

    def test_completes_a_copy_and_keeps_the_work_in_it(self, options, tmp_path):
        (course := tmp_path / "my course").mkdir()
        (work := course / min(LESSONS)).write_text("my work")
        main(["lab", "--course", str(course)])
        assert options == [f"--ServerApp.root_dir={course}"]
        assert {path.name for path in course.glob("*.ipynb")} == LESSONS
        assert work.read_text() == "my work"

    def test_says_what_to_do_if_jupyter_cannot_write(self, options, monkeypatch, tmp_path, capsys):
        (tmp_path / "file").touch()
        monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "file" / "runtime"))
        assert main(["lab"]) == 1
        assert "Set HOME" in capsys.readouterr().err and not options
