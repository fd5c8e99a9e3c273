"""The CSV files: a row for each notebook, a row for each student, and one for a gradebook."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from clkit.course.exercises.exercise import Exercise
from clkit.course.grading.grades import Grade, Student
from clkit.course.grading.roster import Roster, fold

Row = Sequence[str | float]
# Canvas's importer looks for these in this order.
_CANVAS = ["Student", "LastName", "FirstName", "ID", "SIS User ID", "SIS Login ID"]
_CANVAS += ["Integration ID", "Root Account", "Section"]
_MOODLE = ("Grade", "Maximum Grade", "Last modified (grade)")  # with Identifier, all that it needs


def notebooks_table(grades: Sequence[Grade], names: Sequence[str]) -> str:
    rows: list[Row] = [["student", "notebook", "passed", "note", *names]]
    for grade in grades:
        reasons = (grade.marks[name].result.reason if name in grade.marks else "" for name in names)
        who = str(grade.submission.sender), grade.submission.notebook
        rows.append([*who, grade.passed, " ".join(grade.notes), *reasons])
    return _csv(rows)


def totals_table(
    students: Sequence[Student], exercises: Mapping[str, Exercise], roster: Roster | None
) -> str:
    header = ["student", "id", "total", "out of", "handed in as", "flags", "note", *exercises]
    rows: list[Row] = [header]
    for student in students:
        ids = roster.people[student.row].ids if roster and student.row is not None else []
        senders = dict.fromkeys(str(grade.submission.sender) for grade in student.grades)
        notes = [f"{g.submission.notebook}: {' '.join(g.notes)}" for g in student.grades if g.notes]
        words = "; ".join(senders), " ".join(student.flags), " ".join(student.notes + notes)
        points = [student.total(exercises), *(student.mark(name).points for name in exercises)]
        total, *each = points if student.grades else [""] * len(points)
        rows.append([student.name, "".join(ids[:1]), total, out_of(exercises), *words, *each])
    return _csv(rows)


def gradebook_table(
    students: Sequence[Student], exercises: Mapping[str, Exercise], roster: Roster, title: str
) -> str:
    """Where the gradebook has a maximum of its own, totals are scaled to it.

    Whoever handed in nothing has an empty cell, since their work may be among the unmatched.
    """
    most, kept, own = out_of(exercises), roster.identifying, None
    if roster.system == "canvas":
        kept = [place for place in map(roster.column, _CANVAS) if place is not None]
        bare = [fold(re.sub(r"\(\d+\)$", "", heading)) for heading in roster.header]
        own = bare.index(fold(title)) if fold(title) in bare else None
    elif roster.system == "moodle":
        kept += [place for place in map(roster.column, _MOODLE[1:]) if place is not None]
        own = roster.column("Grade")
    possible = None
    if own is not None:
        title = roster.header[own]
        possible = _number(roster.points_possible[own]) if roster.points_possible else None

    header = [*(roster.header[place] for place in kept), title]
    rows: list[Row] = []
    if roster.system == "canvas":
        rows.append(["Points Possible", *[""] * (len(kept) - 1), possible or most])
    for student in students:
        if student.row is not None:
            cells = roster.people[student.row].cells
            if roster.system == "moodle" and (place := roster.column("Maximum Grade")) is not None:
                possible = _number(cells[place])
            total = student.total(exercises) * (possible / most if possible and most else 1)
            rows.append([*(cells[place] for place in kept), total if student.grades else ""])
    # Importers look for their first heading straight after the byte-order mark.
    return _csv([header], csv.QUOTE_MINIMAL) + _csv(rows)


def out_of(exercises: Mapping[str, Exercise]) -> float:
    return sum(exercise.points for exercise in exercises.values())


def rounded(points: float) -> float:
    return int(near) if (near := round(points, 2)) == int(near) else near


def _number(text: str) -> float | None:
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+([.,]\d+)?", text) else None


def _csv(rows: Iterable[Row], quoting: Any = csv.QUOTE_NONNUMERIC) -> str:
    text = io.StringIO()
    cells = ([_as_text(c) if isinstance(c, str) else rounded(c) for c in row] for row in rows)
    csv.writer(text, quoting=quoting).writerows(cells)
    return text.getvalue()


def _as_text(text: str) -> str:
    """An apostrophe in front stops a spreadsheet from taking a cell for a formula."""
    first = unicodedata.normalize("NFKC", text)[:1]
    is_risky = first in ("=", "+", "-", "@") or first.isspace()
    return f"'{text}" if is_risky and text != "-" else text
