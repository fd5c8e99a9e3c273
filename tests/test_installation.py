"""The wheel, built from the sdist and installed in a clean environment outside the checkout."""

import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from lab_server import listed_files, running_lab

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).resolve().parents[1]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    dist = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", dist, cwd=CHECKOUT)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", *dist.glob("*.tar.gz"), cwd=dist)
    return next(dist.glob("*.whl"))


@pytest.fixture(scope="module")
def clkit(wheel, tmp_path_factory):
    """The installed command. No extra is installed, so an undeclared dependency shows."""
    folder = tmp_path_factory.mktemp("installed") / "my environment"
    venv.create(folder, with_pip=True)
    pins = CHECKOUT / "constraints.txt"
    run(folder / "bin/python", "-m", "pip", "install", "-c", pins, wheel, cwd=folder)
    return folder / "bin/clkit"


def test_the_wheel_holds_the_package_the_kernels_and_the_course(wheel):
    tracked = run("git", "ls-files", "clkit", "kernels", "notebooks", cwd=CHECKOUT).splitlines()
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert "clkit/py.typed" in tracked
    assert {f"clkit/{name.removeprefix('clkit/')}" for name in tracked} <= names
    assert any(name.endswith("share/jupyter/labextensions/clkit/package.json") for name in names)
    assert any(name.endswith("licenses/LICENSE") for name in names)
    assert not [name for name in names if "checkpoint" in name or "__pycache__" in name]


def test_doctor(clkit, tmp_path):
    assert "Every check passed." in run(clkit, "doctor", cwd=tmp_path)


def test_the_quick_benchmark(clkit, tmp_path):
    run(clkit, "bench", "--quick", cwd=tmp_path)
    assert {path.suffix for path in (tmp_path / "clkit-bench").iterdir()} == {".json", ".png"}


def test_lab_opens_a_copy_of_the_course_and_keeps_work(clkit, tmp_path):
    lessons = {lesson.name for lesson in (CHECKOUT / "notebooks").glob("*.ipynb")}
    (course := tmp_path / "clkit-course").mkdir()
    (work := course / min(lessons)).write_text("my work")
    with running_lab([clkit, "lab"], tmp_path) as server:
        assert server["root_dir"] == str(course)
        assert lessons <= listed_files(server, server["token"])
    assert work.read_text() == "my work"
