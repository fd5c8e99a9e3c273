"""What a student gets back: a page of verdicts, or the same as Gradescope's results.json."""

import json
import re
from collections.abc import Mapping, Sequence
from html import escape

from clkit._display import html_table
from clkit.course.exercises.checker import MAX_CHARACTERS
from clkit.course.exercises.exercise import Exercise
from clkit.course.exercises.verdicts import listing_html, verdict_html
from clkit.course.grading.grades import Student
from clkit.course.grading.tables import out_of, rounded

_HEAD = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark }
body { font: 16px/1.45 system-ui, sans-serif; max-width: 58rem; margin: 2rem auto; padding: 0 1rem }
th, td { padding: 0.15rem 1.5rem 0.15rem 0 }
h2 { font-size: 1.15rem; margin: 2rem 0 0.5rem }
img { max-width: 100% }
summary { cursor: pointer }
</style>
"""


def file_names(students: Sequence[Student]) -> list[str]:
    """Names that any system allows, and that differ even where capitals do not count."""
    names: dict[str, str] = {}
    for student in students:
        stem = name = re.sub(r"[\W_]+", "_", student.name).strip("_")[:60] or "student"
        count = 1
        while name.casefold() in names or re.fullmatch(r"(?i)con|prn|aux|nul|(com|lpt)\d", name):
            name = f"{stem}_{(count := count + 1)}"
        names[name.casefold()] = f"{name}.html"
    return list(names.values())


def page(student: Student, exercises: Mapping[str, Exercise], title: str) -> str:
    """One file that needs no network. It names no other student, so flags are left out."""
    rows, sections = [], []
    for name, exercise in exercises.items():
        result, points, code = student.mark(name)
        earned = f"{rounded(points)} of {rounded(exercise.points)}"
        rows.append([name, result.reason.replace("-", " "), earned])
        if code:
            lines = enumerate(code[:MAX_CHARACTERS].rstrip().split("\n"), 1)
            numbered = "\n".join(f"{number:<4}{line}" for number, line in lines)
            listing = listing_html("Your answer", numbered)
            heading = exercise.task.partition("\n")[0].removeprefix("# ")
            sections.append(f"<h2>{escape(heading)}: {earned}</h2>")
            sections += [verdict_html(name, result.reason, result.message, listing), result.picture]
    total = f"{rounded(student.total(exercises))} of {rounded(out_of(exercises))} points"
    parts = [
        f"<title>{escape(title)}: {escape(student.name)}</title><h1>{escape(title)}</h1>",
        f"<p>{escape(student.name)}: <b>{total}</b></p>",
        *(f"<p>{escape(note)}</p>" for note in _notes(student)),
        html_table(["Exercise", "Verdict", "Points"], rows),
    ]
    return _HEAD + "\n".join([*parts, *sections, "</html>\n"])


def gradescope(student: Student, exercises: Mapping[str, Exercise], *, is_secret: bool) -> str:
    """A verdict on unseen cases would give them away, so it waits until grades are published."""
    tests = [
        {
            "name": name,
            "score": rounded(mark.points),
            "max_score": rounded(exercise.points),
            "output": mark.result.message[0].upper() + mark.result.message[1:],
            "output_format": "text",
        }
        for name, exercise in exercises.items()
        for mark in [student.mark(name)]
    ]
    results = {
        "score": rounded(student.total(exercises)),
        "output": "\n".join(student.notes + _notes(student)),
        "output_format": "text",
        "visibility": "after_published" if is_secret else "visible",
        "tests": tests,
    }
    return json.dumps(results, indent=1) + "\n"


def _notes(student: Student) -> list[str]:
    return [f"{grade.submission.notebook}: {n}" for grade in student.grades for n in grade.notes]
