"""Time `clkit grade` on a class that hands in every lesson with exercises, no two answers alike.

python scripts/grading_speed.py [--students 300] [options for clkit grade, such as --seed 1]
"""

import argparse
import csv
import os
import random
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from clkit._folders import python_path
from clkit.course.editions import lessons
from clkit.course.exercises import notebooks
from clkit.course.exercises.packs import builtin
from clkit.course.proving import wrong_answers

WRONG_SHARE = 0.2


def write_class(folder: Path, students: int) -> dict[tuple[str, str], str]:
    """The notebooks keep their stored outputs. Returns the reason that each answer should get."""
    rng, reasons = random.Random(0), {}
    for lesson in lessons():
        notebook = notebooks.read(lesson)
        cells = [cell for cell in notebook.cells if cell.source.startswith("%%exercise")]
        for student in (f"student{number}" for number in range(students if cells else 0)):
            for cell in cells:
                exercise = builtin().exercises[cell.metadata.clkit.exercise]
                code, reason = exercise.solution, "passed"
                if rng.random() < WRONG_SHARE:
                    _, code, reason, _ = rng.choice(wrong_answers(exercise))
                own = f"{code.rstrip().removesuffix('}')}    const int {student} = 0;\n}}"
                cell.source = f"%%exercise {exercise.name}\n{own}"
                reasons[student, exercise.name] = reason
            (folder / student).mkdir(parents=True, exist_ok=True)
            nbformat.write(notebook, folder / student / lesson.name)
    return reasons


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--students", type=int, default=300)
    arguments, options = parser.parse_known_args()
    with TemporaryDirectory() as folder:
        reasons = write_class(Path(folder, "in"), arguments.students)
        command = [sys.executable, "-m", "clkit", "grade", "in", *options]
        started = time.perf_counter()
        environment = {**os.environ, "PYTHONPATH": python_path()}
        subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
        seconds = time.perf_counter() - started
        with Path(folder, "grades.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.DictReader(file))
    got = {(r["student"], name): r[name] for r in rows for name in builtin().exercises if r[name]}
    if got != reasons:
        sys.exit(
            f"Some grades are wrong, so the time means nothing: {got.items() - reasons.items()}"
        )
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = used.ru_utime + used.ru_stime
    print(
        f"{len(rows):,} notebooks, {len(got):,} answers: {seconds:.0f} s on the clock, "
        f"{cpu:.0f} s of CPU ({cpu / len(got):.3f} s an answer), "
        f"{used.ru_maxrss / 1024:.0f} MB in the largest process."
    )


if __name__ == "__main__":
    main()
