"""An instructor's own exercises: `clkit pack`, and the editions that are written from a pack."""

import nbformat
import pytest
from exercises.handing_in import answer
from nbformat import v4

import clkit
from clkit.cli import main
from clkit.course import exercises
from clkit.course.editions import write_edition
from clkit.course.exercises.checker import Grading, judge
from clkit.course.exercises.packs import read_pack
from clkit.course.proving import new_exercise, prove


@pytest.fixture
def pack(tmp_path):
    new_exercise(tmp_path / "week 1", "square")
    return tmp_path / "week 1"


def change(file, old, new):
    text = file.read_text("utf-8") if file.exists() else ""
    assert old in text
    file.parent.mkdir(exist_ok=True)
    file.write_text(text.replace(old, new), "utf-8")


def add_lesson(pack, *cells, name="a.ipynb"):
    (pack / "lessons").mkdir(exist_ok=True)
    nbformat.write(v4.new_notebook(cells=list(cells)), pack / "lessons" / name)


def test_a_new_pack_is_sound_and_grows(tmp_path, capsys):
    folder = str(tmp_path / 'my "pack"')
    assert main(["pack", "new", folder, "one"]) == main(["pack", "new", folder, "two"]) == 0
    assert main(["pack", "new", folder, "one"]) == main(["pack", "new", folder, "a-b"]) == 1
    assert main(["pack", "check", folder]) == 0
    assert capsys.readouterr().out.count("wrong/no_guard.cl fails as out-of-bounds") == 2
    assert {n: e.points for n, e in read_pack(folder).exercises.items()} == {"one": 10, "two": 10}


@pytest.mark.quick(3)
@pytest.mark.parametrize(
    ("file", "old", "new", "doubt"),
    [
        ("square/solution.cl", "i >= n", "i >= min(n, 256)", "It does not fill"),
        ("square/stub.cl", "//", "if (i < n) output[i] = pown(x[i], 2);//", "nothing to do"),
        ("square/wrong/no_guard.cl", "out-of-bounds", "race", "It is out-of-bounds"),
        ("square/stub.cl", "//", "if (i < n) output[i] = x[i] * x[i];//", "idle edit"),
        ("square/stub.cl", "// Your", "Your", "does not build"),
        ("square/wrong/no_guard.cl", "// reason", "// why", "needs one line"),
        ("square/wrong/reads_twice.cl", "read twice", "output[i] = x", "does not say"),
        ("square/cases.py", "x * x), n]", "x * x)]", "has 2 arguments"),
        ("square/cases.py", "x * x)", "x * y)", "cases.py, line 11: NameError"),
        (
            "square/cases.py",
            "x = normal",
            "x = __import__('random').random() + normal",
            "from `rng`",
        ),
        ("square/cases.py", 'Moves("x"', 'Moves("z"', "'z'"),
        ("square/cases.py", "x = ", "open(__file__[:-8] + 'hidden.py'); x = ", "get only"),
        ("cube/cases.py", "", "# to do", "Add [exercises.cube]"),
    ],
)
def test_a_fault_in_a_pack_is_found(pack, file, old, new, doubt):
    change(pack / file, old, new)
    assert doubt in "\n".join(claim.doubt for claim in prove(read_pack(pack)))


@pytest.mark.parametrize(
    ("file", "old", "new", "says"),
    [
        ("pack.toml", "version = 1", "version = 2", "upgrade clkit"),
        ("pack.toml", "points = 10", "points = ", "not valid TOML"),
        ("pack.toml", "points = 10", "point = 10", "has the key 'point'"),
        ("pack.toml", "points = 10", 'points = "ten"', "cannot be 'ten'"),
        ("pack.toml", "points = 10", "points = nan", "0 or more"),
        ("pack.toml", "exercises.square", 'exercises."../square"', "kernel's name"),
        ("pack.toml", "exercises.square", "exercises.cube", "Cannot read"),
        ("pack.toml", "points = 10", '[[tracks]]\nlessons = ["no.ipynb"]', "no.ipynb"),
        ("square/cases.py", "def case", "de case", "cases.py, line 8"),
        ("square/cases.py", "n=201", "n=0", "line 7: ArgumentError: The size n"),
        ("square/cases.py", "n=201", 'counted_at={"m": 1}, n=2', "counted_at must give"),
        ("square/cases.py", "@exercise", "#", "one function marked"),
        ("square/hidden.py", "@exercise", "#", "no function marked"),
    ],
)
def test_a_pack_that_cannot_be_read_says_why(pack, file, old, new, says):
    change(pack / file, old, new)
    with pytest.raises(clkit.ArgumentError, match=says):
        read_pack(pack)


def test_only_a_grader_tries_the_hidden_cases(pack):
    exercise = read_pack(pack).exercises["square"]
    short = exercise.solution.replace("i >= n", "i >= min(n, 256)")
    verdict = judge(exercise, short, Grading())
    assert judge(exercise, short).passed and verdict.reason == "unwritten"
    assert "n = 257" in verdict.message and "does not try" in verdict.message


def test_a_puzzle_may_have_one_size_and_no_hint(pack):
    (pack / "square/hidden.py").unlink()
    (pack / "square/task.md").write_text("\ufeff# Tiny\r\n\r\nSquare four numbers.\r\n", "utf-8")
    change(pack / "square/cases.py", ", n=201)\ndef case(rng, n)", ")\ndef case(rng, n=4)")
    exercise = read_pack(pack).exercises["square"]
    assert "Right on 1 shape," in judge(exercise, exercise.solution).message
    assert judge(exercise, exercise.stub, Grading(3)).reason == "unwritten"
    assert (exercise.task, exercise.hints) == ("# Tiny\n\nSquare four numbers.", [])


def test_the_student_edition_checks_answers_and_holds_nothing_secret(pack, tmp_path, monkeypatch):
    solution = (pack / "square/solution.cl").read_text()
    (pack / "square/notes.txt").write_text("secret")
    change(pack / "pack.toml", "= 10\n", "= 10\n[exercises.add_row]\nbuiltin = true\npoints = 3\n")
    ran = v4.new_code_cell("1", outputs=[v4.new_output("stream", text=solution)])
    add_lesson(pack, ran, answer(solution, "square"), v4.new_code_cell('exercises.check("square")'))
    change(pack / "lessons/files/data.txt", "", "1 2 3")
    out = tmp_path / "out"
    assert main(["course", str(out), "--pack", str(pack)]) == 0

    files = {p.relative_to(out).as_posix(): p.read_text() for p in out.rglob("*") if p.is_file()}
    inner = "pack.toml lessons/a.ipynb square/cases.py square/stub.cl square/task.md".split()  # noqa: SIM905
    assert files.keys() == {"a.ipynb", "week 1.ipynb", "files/data.txt"} | {
        f"packs/week 1/{name}" for name in inner
    }
    assert not [name for name, text in files.items() if "value * value" in text or "257" in text]
    assert "%%exercise add_row" in files["week 1.ipynb"]
    monkeypatch.chdir(out)
    lesson = nbformat.read("a.ipynb", 4)
    nbformat.validate(lesson)
    assert [c.source for c in lesson.cells[2:]] == [c.source for c in exercises.cells("square")]
    assert exercises.check("square", solution).passed


def test_a_solution_in_a_lessons_prose_stops_the_handout(pack, tmp_path):
    solution = (pack / "square/solution.cl").read_text()
    add_lesson(pack, v4.new_markdown_cell(f"Files /* like this:\n\n{solution.replace('    ', '')}"))
    with pytest.raises(clkit.ArgumentError, match=r"a\.ipynb .* the solution of square"):
        write_edition(tmp_path / "out", [read_pack(pack)])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("where", ["a.ipynb", "copy.py"])
def test_a_copy_of_the_hidden_cases_stops_the_handout(pack, tmp_path, where):
    hidden = (pack / "square/hidden.py").read_text()
    add_lesson(pack, v4.new_code_cell(hidden if where == "a.ipynb" else "1"))
    if where == "copy.py":
        change(pack / "lessons/files/copy.py", "", hidden)
    with pytest.raises(clkit.ArgumentError, match=f"{where} .* the hidden cases of square"):
        write_edition(tmp_path / "out", [read_pack(pack)])
    assert not (tmp_path / "out").exists()


def test_a_handout_is_kept_apart_from_the_pack_and_the_solutions(pack, tmp_path, capsys):
    assert main(["course", str(tmp_path), "--pack", str(pack)]) == 1
    assert "would be handed out too" in capsys.readouterr().err
    command = ["course", str(tmp_path / "out"), "--pack", str(pack)]
    assert main([*command, "--solutions"]) == main(command) == 0
    assert "week 1.ipynb: do not hand it out" in capsys.readouterr().out
