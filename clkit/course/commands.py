"""The course's commands: `clkit progress`, and for instructors `pack`, `course` and `grade`."""

import argparse
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

_PACK: Any = {"action": "append", "default": [], "metavar": "PACK"}


def own_copy() -> Path:
    return Path.home() / "clkit-course"


def add_commands(subparsers: Any) -> None:
    summary = "say which lessons are done, and where to go on"
    progress = subparsers.add_parser("progress", help=summary, description=summary)
    where = "your copy of the course (default: this folder if it is one, or else ~/clkit-course)"
    progress.add_argument("folder", type=Path, nargs="?", metavar="DIR", help=where)
    progress.set_defaults(run=_progress)
    _add_pack(subparsers.add_parser("pack", help="write and check exercises of your own"))

    course = subparsers.add_parser(
        "course",
        help="write the lessons into a folder",
        description="Write the lessons into a folder. A notebook that is there is left alone.",
    )
    course.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")
    edition = course.add_mutually_exclusive_group()  # nbgrader would release the solutions.
    edition.add_argument("--solutions", action="store_true", help="with the exercises solved")
    edition.add_argument("--nbgrader", action="store_true", help="for nbgrader's source folder")
    course.add_argument("--pack", **_PACK, help="a pack's folder, or builtin; may be repeated")
    course.set_defaults(run=_course)

    grade = subparsers.add_parser(
        "grade",
        help="check the exercises in submitted notebooks, and write their marks",
        description="Check the answer cells of submitted notebooks, and write a CSV with a row for "
        "each notebook. A run that was interrupted goes on where it stopped.",
    )
    _add_grade(grade)


def _add_pack(pack: argparse.ArgumentParser) -> None:
    actions = pack.add_subparsers(title="actions", metavar="ACTION", required=True)
    new = actions.add_parser("new", help="add a working exercise to edit")
    new.add_argument("pack", type=Path, metavar="PACK", help="a folder; made if it does not exist")
    new.add_argument("name", metavar="NAME", help="of the exercise, and of its kernel")
    new.set_defaults(run=_pack_new)
    check = actions.add_parser("check", help="prove that solutions pass and wrong answers fail")
    check.add_argument("pack", metavar="PACK", help="a pack's folder, or builtin")
    check.set_defaults(run=_pack_check)


def _add_grade(grade: argparse.ArgumentParser) -> None:
    add = grade.add_argument
    add("paths", type=Path, nargs="+", metavar="PATH", help="notebooks or folders")
    add(
        "-o", "--output", type=Path, default="grades.csv", metavar="CSV", help="default: grades.csv"
    )
    add("--overwrite", action="store_true", help="replace the files that exist")
    add("--timeout", type=float, default=300, metavar="SECONDS", help="per answer; default: 300")
    add("--pack", **_PACK, help="the exercises that count (default: builtin); may be repeated")
    add("--seed", type=int, metavar="N", help="a secret number, which adds shapes and data")
    add("--jobs", type=int, metavar="N", help="answers to check at once (default: one per core)")
    add("--feedback", type=Path, metavar="DIR", help="write an HTML file for each student")
    add("--roster", type=Path, metavar="FILE", help="the class list; adds a file for the gradebook")
    add(
        "--assignment", metavar="NAME", help="its name in the gradebook (default: the pack's title)"
    )
    add("--totals", type=Path, metavar="CSV", help="where to write each student's points")
    add("--gradescope", type=Path, metavar="JSON", help="write one student's results.json")
    grade.set_defaults(run=_grade)


def _progress(arguments: argparse.Namespace) -> int:
    from clkit.course.progress import describe_device, holds_a_course, read_progress

    folder = arguments.folder or (Path.cwd() if holds_a_course(Path.cwd()) else own_copy())
    for line in read_progress(folder.expanduser().absolute()).lines(describe_device()):
        _say(line)
    return 0


def _pack_new(arguments: argparse.Namespace) -> int:
    from clkit.course.proving import new_exercise

    files = new_exercise(arguments.pack.expanduser(), arguments.name)
    _say(f"Added {arguments.name} to {arguments.pack / 'pack.toml'}. Edit these, then check them:")
    for file in files:
        _say(f"  {file}")
    return 0


def _pack_check(arguments: argparse.Namespace) -> int:
    from clkit.course.exercises.packs import read_pack
    from clkit.course.proving import prove

    failures, subject = 0, None
    for claim in prove(read_pack(arguments.pack)):
        if claim.subject != subject:
            _say(subject := claim.subject)
        _say(f"  {'FAILED' if claim.doubt else 'ok':<8}{claim.statement}")
        for line in claim.doubt.splitlines():
            _say(f"          {line}".rstrip())
        failures += bool(claim.doubt)
    _say(f"Checks that failed: {failures}." if failures else "Every check passed.")
    return int(failures > 0)


def _course(arguments: argparse.Namespace) -> int:
    from clkit.course.editions import leaks, notebook_text, write_edition
    from clkit.course.exercises.notebooks import read
    from clkit.course.exercises.packs import read_pack
    from clkit.errors import ArgumentError

    packs = [read_pack(folder) for folder in arguments.pack]
    kind = {"solutions": arguments.solutions, "nbgrader": arguments.nbgrader}
    written, kept = write_edition(arguments.folder, packs, **kind)
    edition = "instructor's" if arguments.solutions else "student"
    _say(f"Wrote {_notebooks(len(written))} of the {edition} edition into {arguments.folder}.")
    if kept:
        _say(f"Left {_notebooks(len(kept))} alone. For a fresh copy, rename the one that is there:")
    for path in kept:
        solved = []
        with suppress(ArgumentError):
            solved = [name for pack in packs for name in leaks(pack, notebook_text(read(path)))]
        warning = f": do not hand it out, for it holds the solution of {', '.join(solved)}"
        _say(f"  {path.name}{warning * (bool(solved) and not arguments.solutions)}")
    return 0


def _grade(arguments: argparse.Namespace) -> int:
    from clkit.course.grading.command import grade

    for line in grade(arguments):
        _say(line)
    return 0


def _notebooks(count: int) -> str:
    return f"{count} notebook{'s' * (count != 1)}"


def _say(text: str) -> None:
    """A file's name may hold control codes."""
    line = "".join(letter if letter.isprintable() else "?" for letter in text)
    try:
        print(line, flush=True)
    except BrokenPipeError:  # As in `clkit grade | head`. The grades still have to be written.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
