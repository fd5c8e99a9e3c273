"""An exercise as three notebook cells: its statement, its answer and its check."""

import os
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from clkit._folders import replacing
from clkit.course.exercises.exercise import Exercise, describe_sizes, find
from clkit.course.exercises.verdicts import not_attempted
from clkit.errors import ArgumentError

VERSION = 1
TAGS = ("exercise-statement", "exercise-answer", "exercise-check")


def cells(name: str, *, solution: bool = False) -> list[NotebookNode]:
    """The statement, the answer and the check. The answer is the stub, or else the solution."""
    exercise = find(name)
    code = exercise.solution if solution else exercise.stub
    made = [
        v4.new_markdown_cell(_statement(exercise)),
        v4.new_code_cell(f"%%exercise {name}\n{code.rstrip()}"),
        v4.new_code_cell(f'exercises.check("{name}")'),
    ]
    for cell, tag in zip(made, TAGS, strict=True):
        cell.id = f"{name}-{tag.removeprefix('exercise-')}"
        cell.metadata.update(tags=[tag], clkit={"version": VERSION, "exercise": name})
    return made


def refresh(path: str | os.PathLike[str]) -> bool:
    """Bring a lesson's exercise cells up to date, outputs included. True if that changed the file.

    This is for the course's own lessons. It puts the stub in place of any answer.
    """
    notebook = read(Path(path))
    before = nbformat.writes(notebook)
    rewrite(notebook)
    after = nbformat.writes(notebook)
    if after != before:
        with replacing(Path(path)) as partial:
            partial.write_text(after + "\n", "utf-8")
    return after != before


def read(path: Path) -> NotebookNode:
    try:
        return nbformat.reads(path.read_text("utf-8-sig"), as_version=4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError) as error:
        raise ArgumentError(f"Cannot read {path} as a notebook: {error}") from None


def rewrite(notebook: NotebookNode, *, solutions: bool = False) -> None:
    for cell in notebook.cells:
        mark = cell.metadata.get("clkit", {})
        if "exercise" not in mark:
            continue
        name = mark["exercise"]
        if mark.get("version") != VERSION:
            raise ArgumentError(
                f"The cells of {name} have format {mark.get('version')!r}, and this clkit reads "
                f"format {VERSION}. Upgrade clkit."
            )
        for tag, current in zip(TAGS, cells(name, solution=solutions), strict=True):
            if tag in cell.metadata.get("tags", ()):
                cell.source = current.source
        if cell.cell_type == "code":
            cell.outputs = []
        if TAGS[-1] in cell.metadata.get("tags", ()) and not solutions:
            data, count = {"text/plain": repr(not_attempted(name))}, cell.execution_count
            cell.outputs = [v4.new_output("execute_result", data, execution_count=count)]


def _statement(exercise: Exercise) -> str:
    task, *hints = exercise.task.split("\n## Hint\n")
    parts = [f"### Exercise: {task.removeprefix('# ').strip()}"]
    if exercise.budgets:
        rules = " ".join(budget.rule for budget in exercise.budgets)
        sized = exercise.counted_at is not exercise.largest
        where = f", at {describe_sizes(exercise.counted_at)}" if sized else ""
        parts.append(f"**Budget{where}.** {rules}")
    for number, hint in enumerate(hints, 1):
        parts.append(f"<details><summary>Hint {number}</summary>\n\n{hint.strip()}\n\n</details>")
    return "\n\n".join(parts)
