"""A grade for each submission, and the CSV file of them."""

import csv
import math
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from clkit._folders import replacing
from clkit.course.exercises.exercise import catalogue
from clkit.course.grading.examiner import OUT_OF_TIME, Answer, examine
from clkit.course.grading.submissions import Submission, find_submissions, read_submission
from clkit.errors import ArgumentError


@dataclass(frozen=True)
class Grade:
    """`reasons` has a word for each exercise in the notebook: "passed", or why not."""

    submission: Submission
    reasons: dict[str, str]
    note: str

    @property
    def passed(self) -> int:
        return list(self.reasons.values()).count("passed")


def write_grades(
    paths: Sequence[Path], output: Path, seconds: float, *, overwrite: bool = False
) -> Iterator[Grade]:
    """Grade each notebook in turn. A new file grows by a row; an old one stays until the end."""
    if not (math.isfinite(seconds) and seconds > 0):
        raise ArgumentError(f"--timeout is {seconds:g}; give a number of seconds above 0.")
    if output.suffix.lower() == ".ipynb":
        raise ArgumentError(f"--output is {output}, a notebook. Name a CSV file for the grades.")
    found = find_submissions(paths)

    known: dict[Answer, str] = {}
    with _grades_file(output, overwrite) as file:
        table = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        table.writerow(["student", "notebook", "passed", "note", *catalogue()])
        for path, relative in found:
            grade = _grade(read_submission(path, relative), seconds, known)
            who = _as_text(grade.submission.student), _as_text(grade.submission.notebook)
            reasons = (grade.reasons.get(name, "") for name in catalogue())
            table.writerow([*who, grade.passed, _as_text(grade.note), *reasons])
            file.flush()
            yield grade


@contextmanager
def _grades_file(output: Path, overwrite: bool) -> Iterator[TextIO]:
    try:
        # Excel reads UTF-8 only after a byte-order mark. A file's name need not be valid text.
        text: Any = {"encoding": "utf-8-sig", "errors": "backslashreplace", "newline": ""}
        with (
            replacing(output) if overwrite and output.is_file() else nullcontext(output) as path,
            path.open("w" if overwrite else "x", **text) as file,
        ):
            yield file
    except FileExistsError:
        raise ArgumentError(f"{output} exists. Pass --overwrite, or another --output.") from None
    except OSError as error:
        raise ArgumentError(f"Cannot write {output}: {error.strerror}.") from None


def _grade(submission: Submission, seconds: float, known: dict[Answer, str]) -> Grade:
    """`known` gathers the answers that have passed, since many students write the same one."""
    cells = {name: texts for name, texts in submission.answers.items() if name in catalogue()}
    attempts = {
        name: [(name, text) for text in reversed(texts) if catalogue()[name].is_attempt(text)]
        for name, texts in cells.items()
    }
    # Every exercise's last attempt goes first, so that a pile of drafts cannot use up the time.
    ranked = sorted(pair for answers in attempts.values() for pair in enumerate(answers))
    waiting = list(dict.fromkeys(answer for _, answer in ranked if answer not in known))
    results = known | dict(zip(waiting, examine(waiting, seconds), strict=True))
    known.update((answer, reason) for answer, reason in results.items() if reason == "passed")

    reasons = {}
    for name, answers in attempts.items():
        found = [results[answer] for answer in answers]
        found.append("not-attempted" if cells[name] else "missing")
        reasons[name] = "passed" if "passed" in found else found[0]

    notes = [submission.problem]
    if OUT_OF_TIME in results.values():
        notes.append(f"Stopped after {seconds:g} s.")
    if unchecked := [name for name, reason in reasons.items() if reason == "not-checked"]:
        notes.append(f"Could not check {', '.join(unchecked)}: open the notebook to see why.")
    if unknown := sorted(submission.answers.keys() - cells.keys()):
        notes.append(f"No such exercise: {', '.join(unknown):.200}.")
    return Grade(submission, reasons, " ".join(filter(None, notes)))


def _as_text(text: str) -> str:
    """An apostrophe in front stops a spreadsheet from taking a cell for a formula."""
    first = unicodedata.normalize("NFKC", text)[:1]
    return f"'{text}" if first in ("=", "+", "-", "@") or first.isspace() else text
