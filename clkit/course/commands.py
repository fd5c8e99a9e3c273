"""The commands for instructors: `clkit course` and `clkit grade`."""

import argparse
import os
import sys
from pathlib import Path
from typing import Any


def add_commands(subparsers: Any) -> None:
    course = subparsers.add_parser(
        "course",
        help="write the lessons into a folder",
        description="Write the lessons into a folder. A file that is there already is left alone.",
    )
    course.add_argument("folder", type=Path, metavar="DIR", help="made if it does not exist")
    course.add_argument("--solutions", action="store_true", help="with the exercises solved")
    course.set_defaults(run=_course)

    grade = subparsers.add_parser(
        "grade",
        help="check the exercises in submitted notebooks, and write a CSV",
        description="Run the answer cells of submitted notebooks, and write a CSV with a row for "
        "each notebook. This runs students' code as you, so do it in a container.",
    )
    grade.add_argument("paths", type=Path, nargs="+", metavar="PATH", help="notebooks or folders")
    grade.add_argument(
        "-o", "--output", type=Path, default="grades.csv", metavar="CSV", help="default: grades.csv"
    )
    grade.add_argument("--overwrite", action="store_true", help="replace the CSV if it exists")
    grade.add_argument(
        "--timeout", type=float, default=300, metavar="SECONDS", help="per notebook; default: 300"
    )
    grade.set_defaults(run=_grade)


def _course(arguments: argparse.Namespace) -> int:
    from clkit.course.editions import write_edition

    written, kept = write_edition(arguments.folder, solutions=arguments.solutions)
    edition = "instructor's" if arguments.solutions else "student"
    _say(f"Wrote {_notebooks(len(written))} of the {edition} edition into {arguments.folder}.")
    if kept:
        _say(f"Left {_notebooks(len(kept))} alone. For a fresh copy, rename the one that is there:")
        for path in kept:
            _say(f"  {path.name}")
    return 0


def _grade(arguments: argparse.Namespace) -> int:
    from clkit.course.grading.grades import write_grades

    count = 0
    for grade in write_grades(
        arguments.paths, arguments.output, arguments.timeout, overwrite=arguments.overwrite
    ):
        count += 1
        score = f"{grade.passed} of {len(grade.reasons)} passed. " if grade.reasons else ""
        _say(f"{grade.submission.notebook}: {score}{grade.note}".rstrip())
    _say(f"Wrote the grades of {_notebooks(count)} to {arguments.output}.")
    return 0


def _notebooks(count: int) -> str:
    return f"{count} notebook{'s' * (count != 1)}"


def _say(line: str) -> None:
    """A file's name may hold control codes."""
    line = "".join(letter if letter.isprintable() else "?" for letter in line)
    try:
        print(line, flush=True)
    except BrokenPipeError:  # As in `clkit grade | head`. The grades still have to be written.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
