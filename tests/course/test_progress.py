"""The way through the course: progress comes from a student's notebooks, and their work stays."""

import os
import shutil
from dataclasses import replace

import nbformat
import pytest

from clkit.cli import main
from clkit.course import editions, exercises, start_page
from clkit.course.exercises.packs import Track, builtin, read_pack
from clkit.course.grading import examiner
from clkit.course.progress import packs_in, read_progress
from clkit.course.proving import new_exercise


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    editions.write_edition(folder := tmp_path_factory.mktemp("fresh"))
    return folder


@pytest.fixture
def course(fresh, tmp_path):
    return shutil.copytree(fresh, tmp_path / "my <course>")


def solve(path, name, edit=("", ""), saved=None):
    notebook = nbformat.read(path, 4)
    (cell,) = (cell for cell in notebook.cells if cell.source.startswith(f"%%exercise {name}"))
    cell.source = exercises.cells(name, solution=True)[1].source.replace(*edit)
    nbformat.write(notebook, path)
    if saved:
        os.utime(path, (saved, saved))


def states(progress):
    touched = (one for one in progress.lessons if one.state != "not started")
    return {lesson.file[:2]: (lesson.state, lesson.detail) for lesson in touched}


def test_progress_follows_the_notebooks_wherever_they_go(course, tmp_path, monkeypatch, capsys):
    progress = read_progress(course)
    assert states(progress) == {} and "Start with 1. A tour" in start_page.page(progress)
    assert "<course>" not in start_page.page(progress)

    solve(course / "01_tour.ipynb", "add_vectors", saved=3000)
    solve(course / "02_work_items.ipynb", "add_row", saved=1000)
    solve(course / "02_work_items.ipynb", "reverse_strided", ("n - 1 - i", "n - i"), saved=1000)
    solve(course / "03_coalescing.ipynb", "scale_rows", saved=2000)
    tuning = nbformat.read(course / "15_tuning.ipynb", 4)
    for cell in (cell for cell in tuning.cells if cell.cell_type == "code"):
        cell.execution_count = 1
    nbformat.write(tuning, course / "15_tuning.ipynb")
    os.utime(course / "15_tuning.ipynb", (1, 1))
    found = states(progress := read_progress(course))
    assert found.pop("15")[0] == "done" and found == {
        "01": ("done", "1 of 1 passed"),
        "02": ("started", "1 of 2 passed"),
        "03": ("started", "1 of 3 passed"),
    }
    assert progress.next.file == "01b_warm_up.ipynb"

    # Nothing is checked twice, and a lesson may be renamed.
    monkeypatch.setattr(examiner, "_Examiner", None)
    moved = course.rename(tmp_path / "elsewhere")
    (moved / "01_tour.ipynb").rename(moved / "mine.ipynb")
    (moved / "04_layouts.ipynb").write_text("{")
    os.utime(moved / "03_coalescing.ipynb")
    assert main(["progress", str(moved)]) == 0
    said = capsys.readouterr().out
    assert "reverse_strided (out-of-bounds)" in said and "not valid JSON" in said
    assert "Exercises passed: 3 of" in said and "Continue with 3. Coalescing" in said


def test_a_folder_with_no_course_says_so(tmp_path, capsys):
    assert main(["progress", str(tmp_path)]) == 1
    assert "There is no course" in capsys.readouterr().err


def test_a_handout_is_a_course_of_its_own(tmp_path):
    new_exercise(tmp_path / "<i>week", "square")
    editions.write_edition(out := tmp_path / "out", [read_pack(tmp_path / "<i>week")])
    (out / "<i>week.ipynb").unlink()
    assert editions.write_edition(out, packs_in(out)).written == [out / "<i>week.ipynb"]
    (lesson,) = (progress := read_progress(out)).lessons
    assert lesson.verdicts == {"square": "not-attempted"} and "<i>" not in start_page.page(progress)


def test_a_new_lesson_is_added_and_no_work_is_touched(course):
    solve(course / "01_tour.ipynb", "add_vectors")
    (course / "05_roofline.ipynb").unlink()
    before = {path: path.read_bytes() for path in course.rglob("*.*")}
    assert editions.write_edition(course, packs_in(course)).written == [
        course / "05_roofline.ipynb"
    ]
    assert all(path.read_bytes() == data for path, data in before.items())


@pytest.mark.parametrize("keep", [True, False])
def test_answers_typed_into_a_checkout_reach_only_the_students_own_copy(course, keep):
    solve(lesson := course / "01_tour.ipynb", "add_vectors")
    pack = replace(builtin(), tracks=[Track("", [lesson])])
    copy = editions.pack_lessons(pack, keep_answers=keep)[lesson.name]
    assert ("if (i < n) output[i] = a[i] + b[i]" in editions.notebook_text(copy)) == keep
