"""The wheel, built from the sdist and installed in a clean environment outside the checkout."""

import os
import re
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import nbformat
import pytest
from capturing.hosts import compiled, needs_linux
from exercises.handing_in import read_csv
from lab_server import listed_files, running_lab

pytestmark = pytest.mark.slow

CHECKOUT = Path(__file__).resolve().parents[1]


def run(*command, cwd, status=0, **variables):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment |= variables
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == status, result.stdout[-3000:] + result.stderr[-3000:]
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
    assert not [name for name in names if "_checkpoints" in name or "__pycache__" in name]


def test_doctor(clkit, tmp_path):
    assert "Every check passed." in run(clkit, "doctor", cwd=tmp_path)


@needs_linux
def test_the_sanitizer_builds_its_layer_and_pytest_finds_its_option(clkit, tmp_path):
    compiled("planted", tmp_path)
    cache = {"XDG_CACHE_HOME": str(tmp_path / "empty cache")}
    said = run(clkit, "sanitize", "--html", ".", "./planted", cwd=tmp_path, status=1, **cache)
    assert "planted.c:11: out-of-bounds" in said and (tmp_path / "smooth-0.html").exists()

    # pytest stays out of the environment, in which an undeclared dependency must show.
    python, tools = clkit.with_name("python"), tmp_path / ".tools"
    pins = CHECKOUT / "constraints.txt"
    run(python, "-m", "pip", "install", "-c", pins, "--target", tools, "pytest", cwd=tmp_path)
    (tmp_path / "test_it.py").write_text("import os\ndef test_it(): os.system('./planted')")
    pytest_there = python, "-m", "pytest", "--clkit-sanitize"
    said = run(*pytest_there, cwd=tmp_path, status=1, PYTHONPATH=str(tools), **cache)
    assert "planted.c:11: out-of-bounds" in said and "1 failed" in said


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_the_readmes_examples_and_the_viewer(clkit, tmp_path, route):
    python, found = clkit.with_name("python"), {}
    if route == "git":
        found = {"PYTHONPATH": str(tmp_path / "from git")}
        where = "--target", found["PYTHONPATH"], f"git+{CHECKOUT.as_uri()}"
        run(python, "-m", "pip", "install", "--no-deps", *where, cwd=tmp_path)
    readme = (CHECKOUT / "README.md").read_text("utf-8")
    code = "".join(re.findall(r"```python\n(.*?)```", readme, re.DOTALL))
    code += """
import numpy, clkit
ones = numpy.ones((4, 4), "float32")
clkit.trace(clkit.ops.matmul.plan(ones, ones, variant="naive")).save_html("page.html")
print(clkit.__file__)
"""
    said = run(python, "-c", code, cwd=tmp_path, **found)
    assert said.splitlines()[-1].startswith(found.get("PYTHONPATH", str(clkit.parents[1])))
    bundle = (CHECKOUT / "clkit/viz/viewer/bundle.js").read_text("utf-8")
    assert bundle[:100] in (tmp_path / "page.html").read_text("utf-8")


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


def test_an_instructors_whole_job(clkit, tmp_path):
    def do(line):
        return run(clkit, *line.split(), cwd=tmp_path)

    # The built-in tiled product, set as their own, is long enough for copies to mean something.
    do("pack new week1 square")
    do("pack new week1 product")
    pack, handout = tmp_path / "week1", tmp_path / "handout"
    shutil.rmtree(pack / "product")
    for source in (model := CHECKOUT / "kernels/exercises/tiled_matmul").glob("*.*"):
        (target := pack / "product" / source.relative_to(model)).parent.mkdir(exist_ok=True)
        target.write_text(source.read_text("utf-8").replace("tiled_matmul", "product"), "utf-8")
    shutil.copy(model.parent / "common.py", pack)
    assert "Every check passed." in do("pack check week1")

    do("course handout --pack week1")
    square, product = ((pack / name / "solution.cl").read_text() for name in ("square", "product"))
    given = "".join(path.read_text("utf-8") for path in handout.rglob("*") if path.is_file())
    secrets = ["value * value", "a_tile[y][k] * b_tile[k][x]", "257", "// reason"]
    assert secrets[0] in square and secrets[1] in product
    assert [secret for secret in secrets if secret in given] == []

    def hand_in(name, **answers):
        notebook = nbformat.read(handout / "week1.ipynb", 4)
        for cell in notebook.cells:
            if cell.source.startswith("%%exercise") and cell.source.split()[1] in answers:
                exercise = cell.source.split()[1]
                cell.source = f"# mine\n%%exercise {exercise}\n{answers[exercise]}"
        nbformat.write(notebook, tmp_path / "in" / f"{name}_week1.ipynb")

    (tmp_path / "in").mkdir()
    own = product.replace("k++", "k += 1")
    hand_in("rightrita_1_501", square=square, product=own)
    hand_in("copycarl_2_502", square=square, product=own.replace("a_tile", "left"))
    hand_in("wrongwu_3_503", square=square.replace("i >= n", "i >= n || i > 200"))
    hand_in("slowsam_LATE_4_504", square=square.replace("value * value", "x[i] * x[i]"))
    hand_in("endlessed_5_505", square=square, product=own.replace("k += 1", "k *= 1"))
    hand_in("hugehal_6_506", square=square, product=own + "\n;" * 10**6)
    hand_in("stranger_99_509", square=square)
    (tmp_path / "in/mangledmo_7_507_week1.ipynb").write_text('{"cells": [{"cell_ty')
    names = ["Right, Rita", "Copy, Carl", "Wrong, Wu", "Slow, Sam", "Endless, Ed", "=<b>Huge, Hal"]
    names += ["Mangled, Mo", "Absent, Abe"]
    rows = [f'"{name}",{number},s{number},A' for number, name in enumerate(names, 1)]
    (tmp_path / "class.csv").write_text("\n".join(["Student,ID,SIS Login ID,Section", *rows]))

    said = do("grade in --pack week1 --seed 48151 --roster class.csv --feedback back")
    assert "Absent, Abe: Nothing was handed in" in said and "Matches nobody" in said
    assert "Copy, Carl: 20 of 20 points. Flag: product equals the answer of Right, Rita." in said
    gradebook = read_csv(tmp_path / "grades-gradebook.csv")
    assert [row["week1"] for row in gradebook] == ["20", "20", "20", "0", "5", "10", "10", "0", ""]
    assert gradebook[6]["Student"] == "'=<b>Huge, Hal"
    pages = {path.stem: path.read_text("utf-8") for path in (tmp_path / "back").iterdir()}
    assert "does not try the case" in pages["Wrong_Wu"] and "<img " in pages["Slow_Sam"]
    assert "never ends" in pages["Endless_Ed"] and "not valid JSON" in pages["Mangled_Mo"]
    assert "Rita" not in pages["Copy_Carl"] and "<b>Huge" not in pages["b_Huge_Hal"]
