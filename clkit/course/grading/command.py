"""`clkit grade`, from start to end. No file is written until every answer has its result."""

import argparse
import math
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from clkit._cores import usable_cores
from clkit._folders import can_write, replacing
from clkit.course.exercises.checker import Grading
from clkit.course.exercises.exercise import Exercise
from clkit.course.exercises.packs import builtin, catalogue, read_pack
from clkit.course.grading import feedback, tables
from clkit.course.grading.copies import flag_copies
from clkit.course.grading.examiner import examine
from clkit.course.grading.grades import Student, read_grade, settle
from clkit.course.grading.journal import Journal
from clkit.course.grading.matching import gather
from clkit.course.grading.roster import read_roster
from clkit.course.grading.submissions import find_submissions
from clkit.errors import ArgumentError


def grade(options: argparse.Namespace) -> Iterator[str]:
    """Do all that the command line asks, and yield the lines to print."""
    _check_numbers(options)
    packs = [read_pack(folder) for folder in options.pack] or [builtin()]
    counted = catalogue(packs)
    exercises = counted | {n: one for n, one in builtin().exercises.items() if n not in counted}
    title = options.assignment or ", ".join(pack.title for pack in packs)
    roster = read_roster(options.roster) if options.roster else None
    output, totals, gradebook = _tables(options)

    own = [*(pack.folder for pack in packs), options.roster, options.feedback, options.gradescope]
    alone, submissions = Student("Your submission"), []
    try:
        submissions = find_submissions(options.paths, list(filter(None, own)))
    except ArgumentError:
        if not (options.gradescope and all(path.exists() for path in options.paths)):
            raise
        alone.notes.append("No .ipynb file was handed in.")
    grades = alone.grades = [read_grade(submission, exercises) for submission in submissions]
    for one in grades:  # Built-in exercises that were not set are neither unknown nor checked.
        one.attempts = {name: tries for name, tries in one.attempts.items() if name in counted}
        one.marks = {name: mark for name, mark in one.marks.items() if name in counted}
    if roster and not any(one.marks for one in grades):  # The gradebook would get only zeros.
        raise ArgumentError(f'No notebook has an exercise of "{title}". Name yours with --pack.')
    students = [alone] if options.gradescope else gather(grades, roster)
    present = [student for student in students if student.grades] if options.feedback else []
    pages = [options.feedback / name for name in feedback.file_names(present)]
    files = list(filter(None, [output, totals, gradebook, options.gradescope]))
    _check_files([*files, *pages], options)

    journal = Journal(output.with_name(f".{output.name}.resume"))
    if journal.results:
        yield "Resuming: answers that an earlier run checked are not checked again."
    grading = Grading(options.seed, explains=bool(options.feedback or options.gradescope))
    answers = [answer for one in grades for answer in one.answers]
    jobs = options.jobs or usable_cores()
    results = examine(answers, packs, grading, journal, seconds=options.timeout, jobs=jobs)
    settle(grades, results, counted)
    flag_copies(students, counted)

    for student, path in zip(present, pages, strict=True):
        _write(path, feedback.page(student, counted, title))
    if options.gradescope:
        is_secret = options.seed is not None or any(one.hidden for one in counted.values())
        _write(options.gradescope, feedback.gradescope(alone, counted, is_secret=is_secret))
    # Excel reads UTF-8 only after a byte-order mark.
    if totals:
        _write(totals, "\ufeff" + tables.totals_table(students, counted, roster))
    if gradebook and roster:
        _write(gradebook, "\ufeff" + tables.gradebook_table(students, counted, roster, title))
    _write(output, "\ufeff" + tables.notebooks_table(grades, list(counted)))
    journal.path.unlink(missing_ok=True)

    for one in grades:
        score = f"{one.passed} of {len(one.marks)} passed. " if one.marks else ""
        yield f"{one.submission.notebook}: {score}{' '.join(one.notes)}".rstrip()
    yield from _summary(students, counted, bool(totals))
    yield f"Wrote the grades of {len(grades)} notebook{'s' * (len(grades) != 1)} to {output}."
    what = {totals: "each student's points", gradebook: "the file for your gradebook"}
    what |= {options.gradescope: "Gradescope's results", options.feedback: "the feedback"}
    yield from (f"Wrote {words} to {path}." for path, words in what.items() if path)
    if pages and (stale := sorted({*options.feedback.glob("*.html")} - {*pages})):
        yield f"These are not from this run: {', '.join(map(str, stale))}."


def _summary(
    students: Sequence[Student], exercises: Mapping[str, Exercise], has_totals: bool
) -> Iterator[str]:
    most = tables.rounded(tables.out_of(exercises))
    lines = []
    for student in students:
        total = f"{tables.rounded(student.total(exercises))} of {most} points."
        flags = [f"Flag: {flag}" for flag in student.flags]
        if words := [total] * (has_totals and bool(student.grades)) + student.notes + flags:
            lines.append((bool(student.notes or flags), f"{student.name}: {' '.join(words)}"))
    if lines:  # Those that need attention come last, where they are seen.
        yield from ["", *(line for _, line in sorted(lines, key=lambda pair: pair[0])), ""]


def _check_numbers(options: argparse.Namespace) -> None:
    if not (math.isfinite(options.timeout) and options.timeout > 0):
        raise ArgumentError(f"--timeout is {options.timeout:g}; give a number of seconds above 0.")
    if options.jobs is not None and options.jobs < 1:
        raise ArgumentError(f"--jobs is {options.jobs}; give 1 or more.")
    if options.seed is not None and options.seed < 0:
        raise ArgumentError(f"--seed is {options.seed}; give 0 or more.")


def _tables(options: argparse.Namespace) -> tuple[Path, Path | None, Path | None]:
    """A command line that has none of the options for a class writes one file only."""
    output: Path = options.output
    if output.is_dir():
        raise ArgumentError(f"--output is {output}, a folder. Name a CSV file for the grades.")
    if options.roster and options.gradescope:
        raise ArgumentError("--gradescope is for one student's work, so it takes no --roster.")
    totals, gradebook = (
        output.with_name(f"{output.stem}-{w}.csv") for w in ("totals", "gradebook")
    )
    is_class = options.pack or options.roster or options.feedback or options.seed is not None
    totals_wanted = options.totals or (totals if is_class and not options.gradescope else None)
    return output, totals_wanted, gradebook if options.roster else None


def _check_files(paths: Sequence[Path], options: argparse.Namespace) -> None:
    """Before the long part, so that it is not wasted."""
    taken = {options.roster.resolve()} if options.roster else set()
    for path in paths:
        if path.suffix.lower() == ".ipynb":
            raise ArgumentError(f"{path} is a notebook. Name another file for the grades.")
        if path.resolve() in taken:
            raise ArgumentError(f"{path} is named for two things. Give each a file of its own.")
        taken.add(path.resolve())
        is_there = path.parent.is_dir() or path.parent == options.feedback
        if not _is_device(path) and (path.is_dir() or not (is_there and can_write(path.parent))):
            raise ArgumentError(f"Cannot write {path}. Name a file in a folder that is writable.")
        if os.path.lexists(path) and not options.overwrite:
            raise ArgumentError(f"{path} exists. Pass --overwrite, or name another place.")


def _write(path: Path, text: str) -> None:
    data = text.encode(errors="backslashreplace")  # A file's name need not be valid text.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if _is_device(path):
            path.write_bytes(data)
            return
        with replacing(path) as partial:
            partial.write_bytes(data)
    except OSError as error:
        raise ArgumentError(f"Cannot write {path}: {error.strerror}.") from None


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()
