"""The docs' links lead somewhere, their examples run, and their recipe for a variant works."""

import re
import shutil
import subprocess
import sys
from copy import copy
from importlib import import_module
from pathlib import Path

import pytest
from capturing.hosts import needs_linux

import clkit
from clkit import ops
from clkit.source import library
from scripts import refresh_docs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The examples of installation.md, systems.md and vendors.md have tests of their own.
QUICK = "README images kernels layouts notebooks operations packs tracing viewer winograd"
MARKS = dict.fromkeys(QUICK.split(), ()) | {
    "capture": [pytest.mark.thorough, needs_linux],
    "performance": pytest.mark.thorough,
    "llama": pytest.mark.thorough,
    "resnet": pytest.mark.thorough,
    "grading": pytest.mark.slow,
    "measuring": pytest.mark.slow,
    "teaching": pytest.mark.slow,
}


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page)):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_every_picture_is_shown_and_small():
    text = "".join(prose(page) for page in PAGES)
    for picture in (ROOT / "docs/pictures").iterdir():
        assert f"pictures/{picture.name})" in text and picture.stat().st_size < 100_000, picture


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.name, marks=MARKS[page.stem])
        for page in PAGES
        if page.stem in MARKS
    ],
)
def test_examples_run_and_print_what_the_page_shows(page, tmp_path):
    outcomes = refresh_docs.run(page, tmp_path)
    assert outcomes
    assert [one.printed for one in outcomes if one.is_stale] == [], "Run scripts.refresh_docs."


@pytest.mark.parametrize(
    ("fence", "shown", "is_stale"),
    [("", "1 2 3", False), ("", "1 …", False), ("", "1 2", True), (" varies", "4", False)],
)
def test_wrong_output_is_noticed(fence, shown, is_stale, tmp_path):
    page = tmp_path / "page.md"
    page.write_text(f"```python\nprint(1, 2, 3)\n```\n\n```text{fence}\n{shown}\n```", "utf-8")
    (outcome,) = refresh_docs.run(page, tmp_path)
    assert outcome.is_stale == is_stale


def test_a_variant_is_one_file_and_one_function(tmp_path, monkeypatch):
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    kernel, planner = re.findall(r"^```(?:c|python)\n(.*?)```", page, re.DOTALL | re.MULTILINE)[:2]
    shutil.copytree(ROOT / "kernels", tmp_path / "kernels")
    (tmp_path / "kernels/matmul/two_rows.cl").write_text(kernel, encoding="utf-8")
    monkeypatch.setattr(library, "shipped_folder", lambda name: tmp_path / name)
    monkeypatch.setattr(ops.matmul, "variants", copy(ops.matmul.variants))
    exec(planner, dict(vars(import_module("clkit.ops.matmul"))))

    assert list(ops.matmul.variants)[-2:] == ["two_rows", "tuned"]
    explored = clkit.explore(ops.matmul, variant="two_rows").data
    assert explored.report.passed and explored.measurement.seconds > 0
    assert (explored.ownership.item[0] == explored.ownership.item[1]).all()


@pytest.mark.slow
def test_an_operation_is_one_module_its_kernel_and_one_test_file(tmp_path):
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    files = re.findall(r"`([\w/]+\.(?:py|cl))`:\n\n```\w+\n(.*?)```", page, re.DOTALL)
    for folder in "clkit", "kernels", "tests/ops":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    for name, text in (new := [file for file in files if "dequantize" in file[0]]):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")

    command = [sys.executable, "-m", "pytest", "-q", new[-1][0]]
    tested = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert len(new) == 3 and "3 passed" in tested.stdout, tested.stdout
