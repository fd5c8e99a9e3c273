"""A whole class: rosters, download names, points, copies, feedback and gradebooks."""

import csv
import io
import json
from pathlib import Path

import pytest
from exercises.handing_in import answer, edited, grade, hand_in, read_csv

import clkit
from clkit.cli import main
from clkit.course.exercises.packs import builtin, find
from clkit.course.grading import copies, feedback, tables
from clkit.course.grading.grades import Grade, Mark, Student
from clkit.course.grading.journal import Result
from clkit.course.grading.matching import gather
from clkit.course.grading.roster import read_roster
from clkit.course.grading.submissions import _submission, find_submissions
from clkit.course.proving import new_exercise

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Week 1 (77),Current Score
,,,,,Manual Posting,
    Points Possible,,,,,20.00,(read only)
"Lovelace, Ada",101,0012,ada,A,,
"Lee, Ann",102,0013,alee,A,,
"Lee, Ann",103,0014,alee2,B,,
"=1+1, <b>Zoë</b>",104,0015,zoe,B,,
"Student, Test",999,,5f3a,A,,
"""
WORKSHEET = """\
\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade","Last modified (grade)"
"Participant 71","Ada Lovelace",ada@example.edu,Submitted,,100.00,-
"Participant 72","Ann Lee",alee@example.edu,"No submission",,100.00,-
"""
PLAIN = """\
First name,Surname,ID number,Email address
Ada,Lovelace,0012,ada@example.edu
Ann,Lee,2,alee@example.edu
Mary Ann,Lee,3,
José,García Núñez,4,jgn@example.edu
Sam,Roe,5001,
Sam,Roe,5002,
"""
EXERCISES = {"add_row": find("add_row"), "add_vectors": find("add_vectors")}


@pytest.fixture
def roster(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "roster.csv").write_bytes(text.encode(encoding))
        return read_roster(tmp_path / "roster.csv")

    return read


def passing(file, name="add_row", code="code"):
    return Grade(_submission(Path(file), Path(file)), marks={name: Mark(Result("passed"), 1, code)})


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN, "utf-8-sig"),
        (PLAIN.replace("\n", "\r\n"), "cp1252"),
        (PLAIN.replace(",", "\t"), "utf-16"),
        ("sep=;\n" + PLAIN.replace(",", ";").replace("\n", "\r"), "utf-8"),
        (
            "Class list,,,\n\n" + PLAIN.replace(",", " , ") + ",,,\n",
            "utf-8",
        ),
        (PLAIN.replace("5001", "5001.0") + PLAIN[:77] + "Total,,,\n```\n", "utf-8"),
    ],
)
def test_a_roster_reads_the_same_however_it_was_saved(roster, text, encoding):
    clean, other = roster(PLAIN), roster(text, encoding)
    assert [person[:2] for person in other.people] == [person[:2] for person in clean.people]
    assert clean.people[3][:2] == ("José García Núñez", ["4", "jgn@example.edu"])


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "no header"),
        ("Ada,Lovelace\n", "no header"),
        ("Name,Email\n", "no students"),
        ("Name,ID\nLovelace, Ada,12\n", "line 2 has more cells"),
        ("Name,ID\nAda,1.23E+11\n", "rounded"),
        ("Name,ID\nAda,12\nAnn,12\n", "and so has line 2"),
        ('Name,ID\n"Ada,12\nAnn,13\n', "quot"),
        ("PK\x03\x04", "workbook"),
    ],
)
def test_a_roster_that_is_ambiguous_is_refused(roster, text, says):
    with pytest.raises(clkit.ArgumentError, match=says):
        roster(text)


@pytest.mark.parametrize(
    ("text", "file", "row"),
    [
        (CANVAS, "leeann_103_5501_week 1-2.ipynb", 2),
        (CANVAS, "leeann_LATE_102_5501_a.ipynb", 1),
        (CANVAS, "lovelaceada_555_5501_a.ipynb", None),
        (CANVAS, "alee2/a.ipynb", 2),
        (CANVAS, "Ann Lee.ipynb", None),
        (WORKSHEET, "Ann Lee_72_assignsubmission_file_/a.ipynb", 1),
        (WORKSHEET, "Participant_71_assignsubmission_file_a.ipynb", 0),
        (PLAIN, "Jose\u0301 Garci\u0301a Nu\u0301n\u0303ez_9_assignsubmission_file/a.ipynb", 3),
        (PLAIN, "garcianunezjose_55_5501_a.ipynb", 3),
        (PLAIN, "week1 - Lovelace, Ada (1).ipynb", 0),
        (PLAIN, "12.ipynb", 0),
        (PLAIN, "jgn@example.edu/a.ipynb", 3),
        (PLAIN, "mary_ann_lee_02_work.ipynb", 2),
        (PLAIN, "sam_roe_5002.ipynb", 5),
        (PLAIN, "sam_roe.ipynb", None),
        (PLAIN, "ada and ann lee.ipynb", None),
        (PLAIN, "02_work_items.ipynb", None),
        (PLAIN, "Ada Byron.ipynb", None),
        (PLAIN, "jgn_week1.ipynb", 3),
        ("Name\nSøren Łuk\n", "soren_luk.ipynb", 0),
    ],
)
def test_a_download_goes_to_its_student_or_to_nobody(roster, text, file, row):
    (student,) = (one for one in gather([passing(file)], roster(text)) if one.grades)
    assert student.row == row and bool(student.notes) == (row is None)


def test_a_download_may_be_unpacked_into_a_folder_of_its_own(tmp_path):
    for name in "all/ada_101_501_a", "all/bob_LATE_102_502_a", "cy/cy_1_2026_a", "cy/b":
        hand_in(tmp_path / f"{name}.ipynb")
    found = [(str(one.sender), one.is_late) for one in find_submissions([tmp_path])]
    assert found == [("ada_101", False), ("bob_102", True), ("cy", False), ("cy", False)]


def test_a_forgotten_pack_writes_no_gradebook_of_zeros(tmp_path, capsys):
    hand_in(tmp_path / "in" / "ada.ipynb", answer("", "square"))
    (tmp_path / "class.csv").write_text(PLAIN, "utf-8")
    options = "--roster", tmp_path / "class.csv", "-o", tmp_path / "grades.csv"
    assert main(["grade", *map(str, (tmp_path / "in", *options))]) == 1
    assert "--pack" in capsys.readouterr().err and not list(tmp_path.glob("grades*"))


def test_feedback_from_an_earlier_run_is_pointed_out(tmp_path, capsys):
    hand_in(tmp_path / "in" / "ada.ipynb", answer(""))
    (old := tmp_path / "pages" / "final.html").parent.mkdir()
    old.touch()
    grade(tmp_path / "in", "--feedback", old.parent, output=tmp_path / "grades.csv")
    assert f"not from this run: {old}." in capsys.readouterr().out


def test_a_hint_that_is_the_rest_of_the_solution_is_not_handed_out(tmp_path, capsys):
    new_exercise(pack := tmp_path / "week1", "square")
    rest = (pack / "square" / "solution.cl").read_text("utf-8").splitlines()[-4:-1]
    with (pack / "square" / "task.md").open("a", encoding="utf-8") as task:
        task.write("\n".join(["", *rest]))
    assert main(["course", str(tmp_path / "out"), "--pack", str(pack)]) == 1
    assert "holds the solution" in capsys.readouterr().err


def test_a_case_needs_a_number_for_each_axis():
    with pytest.raises(ValueError, match="each axis"):
        clkit.course.cases.Case([], 5, 64)


def test_only_a_summary_is_taken_for_one(roster):
    people = roster("Name,ID\nSum,1\n?,2\nTest Student,3\nZoe\u0308,4\nMean,\nTotal,9\n").people
    assert [person.name for person in people] == ["Sum", "?", "Test Student", "Zoë"]


@pytest.mark.parametrize("text", [CANVAS, WORKSHEET.lstrip("\ufeff")])
def test_the_order_of_a_rosters_columns_does_not_change_the_marks(roster, text):
    def gradebook(rows):
        csv.writer(file := io.StringIO()).writerows(rows)
        people = roster(file.getvalue())
        students = gather([passing("Ada Lovelace.ipynb")], people)
        table = tables.gradebook_table(students, EXERCISES, people, "Week 1")
        return list(csv.DictReader(io.StringIO(table)))

    rows = list(csv.reader(io.StringIO(text)))
    assert gradebook(row[::-1] for row in rows) == gradebook(rows)


def test_two_accounts_of_one_name_are_not_merged(roster):
    files = ["leeann_1_501_a.ipynb", "leeann_1_502_b.ipynb", "leeann_2_503_a.ipynb"]
    for students in (gather(list(map(passing, files)), r) for r in (None, roster(PLAIN))):
        sent = [(one.name, len(one.grades)) for one in students if one.grades]
        assert sent == [("leeann_1", 2), ("leeann_2", 1)]


@pytest.mark.parametrize(
    ("text", "title", "file", "want"),
    [
        (CANVAS, "week 1", "x_104_501_a.ipynb", """\
Student,ID,SIS User ID,SIS Login ID,Section,Week 1 (77)
"Points Possible","","","","",20
"Lovelace, Ada","101","0012","ada","A",""
"Lee, Ann","102","0013","alee","A",""
"Lee, Ann","103","0014","alee2","B",""
"'=1+1, <b>Zoë</b>","104","0015","zoe","B",10
"""),
        (CANVAS, "New", "ada.ipynb", """\
Student,ID,SIS User ID,SIS Login ID,Section,New
"Points Possible","","","","",2
"Lovelace, Ada","101","0012","ada","A",1
"""),
        (WORKSHEET, "New", "ada.ipynb", """\
Identifier,Full name,Email address,Maximum Grade,Last modified (grade),Grade
"Participant 71","Ada Lovelace","ada@example.edu","100.00","-",50
"Participant 72","Ann Lee","alee@example.edu","100.00","-",""
"""),
        (PLAIN, "New", "ada.ipynb", """\
First name,Surname,ID number,Email address,New
"Ada","Lovelace","0012","ada@example.edu",1
"""),
    ],
)  # fmt: skip
def test_the_gradebook_gets_its_own_columns_back(roster, text, title, file, want):
    people = roster(text)
    students = gather([passing(file), passing("stranger.ipynb")], people)
    table = tables.gradebook_table(students, EXERCISES, people, title)
    assert table.replace("\r\n", "\n").startswith(want) and "stranger" not in table


def test_copies_are_flagged_only_where_the_answer_is_long():
    name = "tiled_matmul"
    own = edited(name, {"sum += a_tile[y][k] * b_tile[k][x]": "sum += b_tile[k][x] * a_tile[y][k]"})
    codes = {
        "renamed": edited(
            name, {"sum": "total", "TILE": "T", "const ": "", "\n    ": " // mine\n"}
        ),
        "one": own,
        "other": own.replace("a_tile", "left").replace(" + ", "+"),
        "alone": own.replace("k++", "++k"),
    }
    students = [Student(who, [passing(who, name, code)]) for who, code in codes.items()]
    students += [Student(who, [passing(who, "add_row", find("add_row").solution)]) for who in "ab"]
    copies.flag_copies(students, builtin().exercises)
    assert {student.name: student.flags for student in students if student.flags} == {
        "renamed": ["tiled_matmul equals the solution."],
        "one": ["tiled_matmul equals the answer of other."],
        "other": ["tiled_matmul equals the answer of one."],
    }


def test_feedback_files_have_safe_names_that_differ():
    names = ["../a", "A", "a_2", "李雷", "", "CON", "<b>x</b>"]
    assert feedback.file_names(list(map(Student, names))) == [
        f"{name}.html" for name in ("a", "A_2", "a_2_2", "李雷", "student", "CON_2", "b_x_b")
    ]


def test_points_totals_and_feedback(tmp_path, capsys):
    new_exercise(pack := tmp_path / "Week 1", "square")
    right, slow = ((pack / f"square/{n}.cl").read_text() for n in ("solution", "wrong/reads_twice"))
    hand_in(tmp_path / "in/ada_101_501_a.ipynb", answer("// <img>\n" + slow, "square"))
    hand_in(tmp_path / "in/ada_101_502_b.ipynb", answer("<script>", "square"))
    hand_in(tmp_path / "in/zoe_104_503_<u>.ipynb", answer(right, "square"), answer("", "<i>"))
    hand_in(tmp_path / "in/who.ipynb", answer("<script>", "square"), answer("not set"))
    (tmp_path / "roster.csv").write_text(CANVAS, "utf-8")
    options = ["--roster", tmp_path / "roster.csv", "--feedback", tmp_path / "in/back", "--jobs", 1]
    rows = grade(tmp_path / "in", "--pack", pack, *options, output=tmp_path / "marks.csv")
    assert [row["square"] for row in rows] == [
        "over-budget",
        "build-error",
        "build-error",
        "passed",
    ]

    totals = read_csv(tmp_path / "marks-totals.csv")
    assert [row["total"] for row in totals] == ["5", "", "", "10", "0"]
    assert "Nothing was handed in" in totals[1]["note"] and "nobody" in totals[4]["note"]
    gradebook = read_csv(tmp_path / "marks-gradebook.csv")
    assert [row["Week 1 (77)"] for row in gradebook] == ["20", "10", "", "", "20"]
    assert "who: 0 of 10 points. Matches nobody" in capsys.readouterr().out
    pages = {path.stem: path.read_text("utf-8") for path in (tmp_path / "in/back").iterdir()}
    assert "5 of 10 points" in pages["Lovelace_Ada"] and "<img src=" in pages["Lovelace_Ada"]
    tags = ("<script>", "<img>", "<b>Zoë", "<u>", "<i>")
    assert len(pages) == 3 and not any(tag in page for page in pages.values() for tag in tags)


@pytest.mark.parametrize(
    ("seed", "visibility"), [([], "visible"), (["--seed=5"], "after_published")]
)
def test_gradescopes_results(tmp_path, monkeypatch, seed, visibility):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    for name in ("add_row", "add_vectors") * bool(seed):
        hand_in(tmp_path / f"in/{name}.ipynb", answer(find(name).solution, name))
    assert main(["grade", "in", "--gradescope", "results.json", *seed]) == 0
    results = json.loads(Path("results.json").read_text())
    assert (results["score"], results["visibility"]) == (2 * bool(seed), visibility)
    assert ("No .ipynb" in results["output"]) == (not seed)
    assert results.keys() == {"score", "output", "output_format", "visibility", "tests"}
    assert sum(test["score"] for test in results["tests"]) == results["score"]
    for test in results["tests"]:
        assert test.keys() == {"name", "score", "max_score", "output", "output_format"}
