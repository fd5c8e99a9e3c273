"""Exercises as cells: in the lessons, in both editions, and under Run All."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat import v4

import clkit
from clkit.cli import main
from clkit.course import editions, exercises
from clkit.course.exercises import notebooks
from clkit.course.exercises.packs import find


def exercise_cells(notebook):
    return [cell for cell in notebook.cells if "exercise" in cell.metadata.get("clkit", {})]


def test_the_lessons_hold_every_exercise_in_its_current_form():
    manual = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text("utf-8")
    held = []
    for lesson in editions.lessons():
        notebook = notebooks.read(lesson)
        cells = exercise_cells(notebook)
        names = [cell.metadata.clkit.exercise for cell in cells[::3]]
        held += [(lesson.name.partition("_")[0], name) for name in names]
        current = [cell for name in names for cell in exercises.cells(name)]
        advice = f"Run exercises.refresh('{lesson}')."
        assert [cell.source for cell in cells] == [cell.source for cell in current], advice
        assert [cell.metadata.tags for cell in cells] == [cell.metadata.tags for cell in current]
        for name, check in zip(names, cells[2::3], strict=True):
            outputs = [output.data["text/plain"] for output in check.outputs]
            assert outputs == [repr(exercises.check(name, ""))], advice
    assert sorted(held) == sorted(re.findall(r"^\| (\d\db?) \| `(\w+)`", manual, re.MULTILINE))


def test_refresh_changes_only_the_exercise_cells(tmp_path):
    path, own = tmp_path / "lesson.ipynb", v4.new_code_cell("1 + 1", execution_count=1)
    own.outputs = [v4.new_output("stream", text="2")]
    cells = exercises.cells("add_row")
    for cell in cells:
        cell.source = "out of date"
    nbformat.write(v4.new_notebook(cells=[own, *cells]), path)

    assert exercises.refresh(path)
    assert not exercises.refresh(path)
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert notebook.cells[0] == own
    assert [c.source for c in notebook.cells[1:]] == [c.source for c in exercises.cells("add_row")]
    assert "not attempted yet" in notebook.cells[3].outputs[0].data["text/plain"]


def test_refresh_refuses_what_it_cannot_read(tmp_path):
    path, cells = tmp_path / "lesson.ipynb", exercises.cells("add_row")
    cells[1].metadata.clkit["version"] = 2
    for text in ("{", "[]", "{}", nbformat.writes(v4.new_notebook(cells=cells))):
        path.write_text(text, "utf-8")
        with pytest.raises(clkit.ArgumentError):
            exercises.refresh(path)
        assert path.read_text("utf-8") == text


def test_run_all_goes_on_whatever_the_answers_are():
    solution, check = find("add_vectors").solution, "exercises.check('add_vectors')"
    sources = [
        "from clkit.course import exercises",
        *(cell.source for cell in exercises.cells("add_vectors")[1:]),
        f"\n\n%%exercise add_vectors\n{solution.replace('+ b[i];', '+ c[i];')}",
        check,
        "%%exercise {nonsense}\nkernel",
        f"%%exercise add_vectors\n{solution}",
        check,
        "%%exercise add_vectors",
        check,
        "'add_vectors' in globals()",
    ]
    notebook = v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources])
    NotebookClient(notebook, timeout=300).execute()
    said = [
        "".join(output.get("text") or output.data.get("text/plain", "") for output in cell.outputs)
        for cell in notebook.cells
    ]
    waiting = repr(exercises.check("add_vectors", ""))
    assert said[:3] == ["", "", waiting]
    assert "cell:9" in said[3]  # as the editor counts, with the magic and the blank lines
    assert "does not build" in said[4]
    assert "no exercise called '{nonsense}'" in said[5]
    assert said[6].startswith("Built add_vectors.")
    assert said[7].startswith("add_vectors: passed.")
    assert said[8:] == ["", waiting, "False"]


def test_the_editions_differ_only_in_their_answers(tmp_path):
    student, teacher = tmp_path / "a class" / "élèves", tmp_path / "solved"
    assert main(["course", str(student)]) == main(["course", str(teacher), "--solutions"]) == 0
    names = [lesson.name for lesson in editions.lessons()]
    assert sorted(path.name for path in student.iterdir()) == [*names, "files"]

    answered = []
    for name in names:
        blank, solved = (nbformat.read(folder / name, 4) for folder in (student, teacher))
        nbformat.validate(blank)
        assert not any(cell.get("outputs") for cell in blank.cells + solved.cells)
        for one, other in zip(blank.cells, solved.cells, strict=True):
            if one != other:
                exercise = find(one.metadata.clkit.exercise)
                assert one.source.endswith(exercise.stub.strip())
                assert other.source.endswith(exercise.solution.strip())
                answered.append(exercise.name)
    assert sorted(answered) == sorted(exercises.names())


def test_course_never_overwrites(tmp_path, capsys):
    mine, link, *others = (tmp_path / lesson.name for lesson in editions.lessons())
    mine.write_text("my work")
    link.symlink_to(tmp_path / "elsewhere")
    assert main(["course", str(tmp_path), "--solutions"]) == 0
    assert mine.read_text() == "my work"
    assert not (tmp_path / "elsewhere").exists()
    assert all(path.is_file() for path in others)
    assert mine.name in capsys.readouterr().out


def test_course_into_a_file_says_so(tmp_path, capsys):
    (tmp_path / "file").write_text("mine")
    assert main(["course", str(tmp_path / "file")]) == 1
    assert "it is a file" in capsys.readouterr().err
