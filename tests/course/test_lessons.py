"""What every lesson must have. Running them is nbval's job."""

import re
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import nbformat
import pytest

FOLDER = Path(__file__).parents[2] / "notebooks"
LESSONS = sorted(FOLDER.glob("*.ipynb"))


@pytest.fixture(params=LESSONS, ids=lambda path: path.stem)
def path(request):
    return request.param


@pytest.fixture
def cells(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    return notebook.cells


def code(cells):
    return [cell for cell in cells if cell.cell_type == "code"]


def test_the_lessons_are_numbered_without_a_gap():
    numbers = [int(path.name[:2]) for path in LESSONS if path.name[2] != "b"]
    assert numbers == list(range(1, max(len(numbers), 17) + 1))


def test_it_is_under_a_megabyte(path):
    assert path.stat().st_size < 10**6


def test_it_opens_with_its_title_and_goals(path, cells):
    assert cells[0].source.startswith(f"# {path.name.partition('_')[0].lstrip('0')}. ")
    assert len(re.findall(r"^- ", cells[0].source.partition("**Goals**")[2], re.M)) >= 3


def test_a_diagram_with_its_words_comes_before_the_code(cells):
    assert re.search(r"!\[.{40,}\]\(files/\w+\.svg\)", cells[0].source)


def test_the_diagrams_are_what_their_script_draws(tmp_path):
    subprocess.run([sys.executable, FOLDER.parent / "scripts/diagrams", tmp_path], check=True)
    drawn, kept = (
        {path.name: path.read_text("utf-8") for path in folder.glob("*.svg")}
        for folder in (tmp_path, FOLDER / "files")
    )
    assert drawn == kept
    lessons = "".join(path.read_text("utf-8") for path in LESSONS)
    assert [name for name in kept if f"files/{name}" not in lessons] == []


def test_no_assertion_gives_away_the_prediction_above_it(cells):
    for question, cell in pairwise(cells):
        if "**Predict" in question.source:
            assert not re.findall(r"assert (?!len).* == .*", cell.source)


def test_an_explorer_leaves_a_picture(cells):
    for cell in code(cells):
        assert "clkit.explore(" not in cell.source or "image/png" in str(cell.outputs)


def test_it_was_saved_after_one_run_from_the_top(cells):
    counts = [cell.execution_count for cell in code(cells)]
    assert counts == list(range(1, len(counts) + 1))


def test_it_stores_no_dead_widget_and_no_local_path(path):
    text = re.sub(r'"image/png": "[^"]*"|base64,[^"]*', "", path.read_text(encoding="utf-8"))
    assert not re.findall(r"jupyter\.widget-\w+|/(?:home|Users|root|tmp|work|opt)/\S+", text)


def test_no_cell_escapes_comparison(cells):
    for cell in code(cells):
        marks = " ".join([cell.source, *cell.metadata.get("tags", [])])
        assert not re.search("nbval.(skip|ignore)", marks, re.I)


def test_its_links_lead_somewhere(cells):
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    targets = re.findall(r"\]\(([\w./-]+\.(?:ipynb|md|cl|svg))[#)]", prose)
    assert [target for target in targets if not (FOLDER / target).exists()] == []


def sanitised(text):
    rules = (FOLDER / "sanitize.cfg").read_text(encoding="utf-8")
    for pattern, replacement in re.findall("^regex: (.*)\n^replace: (.*)$", rules, re.M):
        text = re.sub(pattern, replacement, text)
    return text


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("took 3.1 ms, 12 GFLOP/s", "took 870 µs, 4.1e+04 GFLOP/s", True),
        ("on cpu-znver4 (PoCL 7.1): ok", "on NVIDIA H100 80GB (NVIDIA CUDA 580.1): ok", True),
        ("naive  16  4.9 µs  1.66  0.6", "naive  16  12 ms   0.1   22", True),
        ("naive  16  4.9 µs  1.66  0.6", "naive  32  4.9 µs  1.66  0.6", False),
        ("4 sectors, reuse 2×", "32 sectors, reuse 2×", False),
        ("4 sectors, reuse 2×", "4 sectors, reuse 3×", False),
        ("Passed on A (PoCL 3.0)", "Failed on A (PoCL 3.0)", False),
        ("array([0.2, 0.4])", "array([0.2, 0.5])", False),
    ],
)
def test_sanitising_hides_the_machine_and_nothing_else(one, other, same):
    assert (sanitised(one) == sanitised(other)) == same
