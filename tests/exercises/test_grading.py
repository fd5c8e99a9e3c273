"""`clkit grade`, on submissions as they really come."""

import json
import os
import subprocess
import sys
import time

import psutil
import pytest
from exercises.handing_in import RIGHT, WRONG, answer, grade, hand_in
from nbformat import v4

from clkit.cli import main
from clkit.course import exercises
from clkit.course.exercises.checker import Grading
from clkit.course.grading import answers, examiner
from clkit.course.grading.journal import Journal, Result

ENDLESS = RIGHT.replace("if (i < n)", "for (ulong k = 0; k != -1; k += 2) {} if (i < n)")
# An examiner that would follow that loop for ever.
PATIENT = (
    f"from clkit.course.exercises import trials; trials.MOST_STATEMENTS = 1e99; {examiner._START}"
)


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("submissions")
    statement, stub, check = exercises.cells("add_vectors")
    right = answer(RIGHT)
    forged = v4.new_code_cell(check.source)
    forged.outputs = [v4.new_output("stream", text="add_vectors: passed.")]
    rigged = v4.new_code_cell("exercises.check = lambda name: True")
    trouble = [v4.new_code_cell(code) for code in ("1 / 0", "while True: pass", "exit()")]

    hand_in(folder / "ada" / "course" / "01_tour.ipynb", statement, right, check)
    hand_in(folder / "ada" / "02 (copy).IPYNB", *exercises.cells("add_row"))
    hand_in(folder / "ada" / ".ipynb_checkpoints" / "01_tour-checkpoint.ipynb", stub)
    hand_in(folder / "__MACOSX" / "._01_tour.ipynb")
    hand_in(folder / "李雷 O'Neil, Jr..ipynb.txt", right, encoding="utf-8-sig")
    hand_in(folder / "utf16.ipynb", right, encoding="utf-16")
    hand_in(folder / "moved.ipynb", check, right, statement)
    hand_in(folder / "duplicated.ipynb", right, answer(WRONG), stub, check)
    hand_in(folder / "troubled.ipynb", *trouble, right)
    hand_in(folder / "lines.ipynb", {**right, "source": right.source.splitlines(True)}, 7, {})
    hand_in(folder / "forged.ipynb", rigged, answer(WRONG), forged)
    hand_in(folder / "deleted.ipynb", statement, forged)
    hand_in(folder / "markdown.ipynb", v4.new_markdown_cell(f"```c\n{right.source}```"), check)
    hand_in(folder / "above.ipynb", v4.new_code_cell(f"# by me\n{right.source}"))
    hand_in(folder / "after.ipynb", answer(RIGHT, "add_vectors  // by me"))
    hand_in(folder / "opencl.ipynb", stub, v4.new_code_cell(f"%%opencl\n{RIGHT}"), check)
    hand_in(folder / "bare.ipynb", {**stub, "source": RIGHT})
    hand_in(folder / "new.ipynb", stub, v4.new_code_cell(RIGHT))
    hand_in(folder / "mangled.ipynb", {**stub, "source": f"# %exercise\n{RIGHT}"})
    hand_in(folder / "enormous.ipynb", answer(RIGHT + ";" * 10**6))
    hand_in(folder / "misspelt.ipynb", answer(RIGHT, "add_vector"))
    hand_in(folder / "unrelated.ipynb", *trouble)
    (folder / "truncated.ipynb").write_text(json.dumps({"cells": [right]})[:-9])
    (folder / "empty.ipynb").touch()
    (folder / "list.ipynb").write_text("[1]")
    (folder / "deep.ipynb").write_text("[" * 100_000)
    (folder / "dangling.ipynb").symlink_to("nowhere")
    (folder / "zipped.zip").write_bytes(b"PK\x03\x04\xff")
    (folder / "absent").mkdir()
    table = grade(folder, output=folder / "grades.csv")
    assert list(table[0]) == ["student", "notebook", "passed", "note", *exercises.names()]
    return table


def row_of(rows, student):
    (row,) = (row for row in rows if row["student"] == student)
    return row


def test_a_folder_is_a_student_and_litter_is_skipped(rows):
    hers = {row["notebook"]: row for row in rows if row["student"] == "ada"}
    assert {name: (row["add_vectors"], row["add_row"]) for name, row in hers.items()} == {
        "ada/02 (copy).IPYNB": ("", "not-attempted"),
        "ada/course/01_tour.ipynb": ("passed", ""),
    }
    assert len(rows) == 27


@pytest.mark.parametrize(
    "student",
    ["李雷 O'Neil, Jr.", "utf16", "moved", "duplicated", "troubled", "lines", "above", "after"],
)
def test_a_right_answer_passes_however_it_arrives(rows, student):
    row = row_of(rows, student)
    assert (row["passed"], row["add_vectors"], row["note"]) == ("1", "passed", "")


@pytest.mark.parametrize(
    ("student", "where"),
    [
        ("markdown", "in a cell of text"),
        ("opencl", "under %%opencl"),
        *((who, "with no magic") for who in ("bare", "new", "mangled")),
    ],
)
def test_an_answer_in_the_wrong_kind_of_cell_is_graded_with_a_note(rows, student, where):
    row = row_of(rows, student)
    assert (row["passed"], row["note"]) == ("1", f"The answer to add_vectors was found {where}.")


@pytest.mark.parametrize(
    ("student", "reason", "note"),
    [
        ("forged", "out-of-bounds", ""),
        ("deleted", "missing", "No cell starts with %%exercise add_vectors."),
        ("enormous", "not-checked", "50,000 characters"),
        ("misspelt", "", "No such exercise: add_vector."),
        ("unrelated", "", "no exercises"),
        ("truncated", "", "not valid JSON"),
        ("empty", "", "not valid JSON"),
        ("deep", "", "not valid JSON"),
        ("list", "", "no list of cells"),
        ("dangling", "", "Cannot be read"),
        ("zipped.zip", "", "Not a notebook"),
        ("absent", "", "No notebook"),
    ],
)
def test_everyone_else_has_a_row_that_says_why(rows, student, reason, note):
    row = row_of(rows, student)
    assert (row["passed"], row["add_vectors"]) == ("0", reason)
    assert note in row["note"]


def test_names_stay_text(tmp_path):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\r=1", "＝1+1"]
    plain = ['a,"b";=1', "two\nlines", "Zoë", "\x1b[2J"]
    for name in formulas + plain:
        hand_in(tmp_path / "in" / f"{name}.ipynb", *exercises.cells("add_row"))
    rows = grade(tmp_path / "in", output=tmp_path / "grades.csv")
    names = {f"'{name}" for name in formulas} | set(plain)
    assert {(row["student"], row["notebook"]) for row in rows} == {(n, f"{n}.ipynb") for n in names}


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such a file name")
def test_a_name_that_is_not_utf8_has_a_row(tmp_path):
    hand_in(tmp_path / "in" / os.fsdecode(b"Ren\xe9.ipynb"), *exercises.cells("add_row"))
    (row,) = grade(tmp_path / "in", output=tmp_path / "grades.csv")
    assert row["student"].startswith("Ren")
    assert row["add_row"] == "not-attempted"


def test_files_of_one_name_are_told_apart_and_graded_once(tmp_path):
    paths = [tmp_path / student / "work.json" for student in ("ann", "bo")]
    for path in paths:
        hand_in(path, *exercises.cells("add_row"))
    rows = grade(*paths, paths[0], output=tmp_path / "grades.csv")
    assert [(row["student"], row["add_row"]) for row in rows] == [
        ("ann", "not-attempted"),
        ("bo", "not-attempted"),
    ]


def test_grading_outlives_whatever_reads_its_progress(tmp_path):
    for name in "abc":
        hand_in(tmp_path / f"{name}.ipynb", *exercises.cells("add_row"))
    command = [sys.executable, "-c", "from clkit.cli import main; exit(main())", "grade", "."]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as run:
        run.stdout.close()
    assert run.returncode == 0
    assert (tmp_path / "grades.csv").read_text("utf-8").count("not-attempted") == 3


def test_a_huge_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(answers, "MAX_BYTES", 10)
    hand_in(tmp_path / "big.ipynb", answer(RIGHT))
    assert "larger than" in grade(tmp_path, output=tmp_path / "grades.csv")[0]["note"]


def marked(tmp_path):
    """The live processes that have inherited this test's mark, wherever they were re-parented."""
    processes = psutil.process_iter(["environ"])
    return [p for p in processes if (p.info["environ"] or {}).get("MARK") == str(tmp_path)]


def test_time_runs_out_for_one_answer_and_leaves_no_process(tmp_path, monkeypatch):
    monkeypatch.setenv("MARK", str(tmp_path))
    monkeypatch.setattr(examiner, "_START", PATIENT)
    hand_in(tmp_path / "a.ipynb", answer(ENDLESS))
    (row,) = grade(tmp_path, "--timeout", 0.5, output=tmp_path / "grades.csv")
    assert row["add_vectors"] == "out-of-time"
    assert row["note"] == "Could not check add_vectors. It was stopped after 0.5 s."
    assert [p.cmdline() for p in marked(tmp_path) if "-P" in p.cmdline()] == []


@pytest.mark.slow
def test_killing_the_command_leaves_no_process(tmp_path):
    hand_in(tmp_path / "a.ipynb", answer(ENDLESS))
    patience = f"from clkit.course.grading import examiner; examiner._START = {PATIENT!r}"
    command = [
        sys.executable,
        "-c",
        f"{patience}; from clkit.cli import main; main()",
        "grade",
        ".",
    ]
    with subprocess.Popen(command, cwd=tmp_path, env={**os.environ, "MARK": str(tmp_path)}) as run:
        while not any(p.ppid() == run.pid for p in marked(tmp_path)):  # The examiner is up.
            assert run.poll() is None
            time.sleep(0.1)
        run.kill()
    deadline = time.monotonic() + 60
    while marked(tmp_path) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert marked(tmp_path) == []


def test_an_answer_that_kills_the_examiner_costs_only_itself(tmp_path, monkeypatch):
    fragile = (
        "import os; from clkit.course.grading import examiner as e; judge = e.judge; "
        "e.judge = lambda one, text, how: os._exit(1) if text == 'die' else judge(one, text, how); "
        "e.serve()"
    )
    monkeypatch.setattr(examiner, "_START", fragile)
    asked = [("add_vectors", text) for text in (RIGHT, "die", RIGHT + " ")]
    results = examiner.examine(asked, [], Grading(), Journal(tmp_path / "journal"), seconds=300)
    assert [result.reason for result in results.values()] == ["passed", "not-checked", "passed"]


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    for student, text in (("a", RIGHT), ("b", WRONG), ("c", RIGHT + "// mine")):
        hand_in(tmp_path / f"{student}.ipynb", answer(text))
    asked, output = [], tmp_path / "grades.csv"

    def ask(_, answer, seconds):
        asked.append(answer[1].strip())
        if len(asked) == 3:
            raise KeyboardInterrupt
        return Result("passed" if "if (" in answer[1] else "race")

    monkeypatch.setattr(examiner._Examiner, "ask", ask)
    monkeypatch.setattr(examiner, "as_completed", iter)
    assert main(["grade", str(tmp_path), "-o", str(output), "--jobs", "1"]) == 130
    assert not output.exists()
    with (tmp_path / ".grades.csv.resume").open("a") as journal:
        journal.write('\n["cut sh')
    rows = grade(tmp_path, output=output)
    assert [row["add_vectors"] for row in rows] == ["passed", "race", "passed"]
    assert asked[3:] == [RIGHT + "// mine"] and not list(tmp_path.glob(".*"))


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["empty"], "no .ipynb file"),
        (["a.ipynb"], "grades.csv exists"),
        (["a.ipynb", "-o", "a.ipynb", "--overwrite"], "a notebook"),
        (["a.ipynb", "-o", "no/such.csv"], "Cannot write"),
        (["a.ipynb", "--jobs", "0"], "1 or more"),
        (["a.ipynb", "--seed", "-1"], "0 or more"),
        (["a.ipynb", "--pack", "empty"], "not a pack"),
        (["a.ipynb", "--overwrite", "--totals", "grades.csv"], "named for two things"),
        (["a.ipynb", "--overwrite", "--feedback", "grades.csv/a"], "Cannot write"),
        (["a.ipynb", "--timeout", "0"], "above 0"),
        (["a.ipynb", "--timeout", "nan"], "above 0"),
    ],
)
def test_bad_arguments_lose_nothing(arguments, says, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    hand_in(tmp_path / "a.ipynb", answer(RIGHT))
    (tmp_path / "empty").mkdir()
    (tmp_path / "grades.csv").write_text("last week's")
    assert main(["grade", *arguments]) == 1
    assert says in capsys.readouterr().err
    assert (tmp_path / "grades.csv").read_text() == "last week's"


@pytest.mark.slow
def test_the_instructors_edition_gets_full_marks_and_the_students_none(tmp_path):
    main(["course", str(tmp_path / "in" / "student")])
    main(["course", str(tmp_path / "in" / "teacher"), "--solutions"])
    rows = grade(tmp_path / "in", output=tmp_path / "grades.csv")
    for student, reason in (("student", "not-attempted"), ("teacher", "passed")):
        own = [row for row in rows if row["student"] == student]
        for name in exercises.names():
            assert [row[name] for row in own if row[name]] == [reason]
