"""An exercise as three notebook cells: its statement, its answer and its check."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from clkit._folders import replacing
from clkit.course.exercises.exercise import Exercise, describe_sizes
from clkit.course.exercises.packs import at_hand, find
from clkit.course.exercises.verdicts import not_attempted
from clkit.errors import ArgumentError

VERSION = 1
TAGS = ("exercise-statement", "exercise-answer", "exercise-check")
IMPORT = "from clkit.course import exercises"


def cells(name: str, *, solution: bool = False) -> list[NotebookNode]:
    """The statement, the answer and the check. The answer is the stub, or else the solution."""
    return cells_of(find(name), solution=solution)


def cells_of(exercise: Exercise, *, solution: bool = False) -> list[NotebookNode]:
    name, code = exercise.name, exercise.solution if solution else exercise.stub
    made = [
        v4.new_markdown_cell(_statement(exercise)),
        v4.new_code_cell(f"%%exercise {name}\n{code.rstrip()}"),
        # With its own import, it can say which cell to run after a restart.
        v4.new_code_cell(f'{IMPORT}\n\nexercises.check("{name}")'),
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
    rewrite(notebook, at_hand())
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


def expand(notebook: NotebookNode, exercises: Mapping[str, Exercise]) -> None:
    """Put an exercise's three cells in place of each `%%exercise NAME` that an author typed."""
    expanded, typed, is_imported = [], set(), False
    for cell in notebook.cells:
        is_own = cell.cell_type == "code" and "exercise" not in cell.metadata.get("clkit", {})
        code = cell.source.strip() if is_own else ""
        if answer := re.search(r"^%%exercise[ \t]+(\S+)", code, re.MULTILINE):
            if answer[1] not in typed:
                expanded += [] if is_imported else [v4.new_code_cell(IMPORT, id="exercise-import")]
                expanded += cells_of(find(answer[1], exercises))
            typed.add(answer[1])
            is_imported = True
        elif not any(re.fullmatch(rf"exercises\.check\(.{name}.\)", code) for name in typed):
            expanded.append(cell)
            is_imported |= IMPORT in code
    notebook.cells = expanded


def rewrite(
    notebook: NotebookNode, exercises: Mapping[str, Exercise], *, solutions: bool = False
) -> None:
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
        made = cells_of(find(name, exercises), solution=solutions)
        for tag, current in zip(TAGS, made, strict=True):
            if tag in cell.metadata.get("tags", ()):
                cell.source = current.source
        if cell.cell_type == "code":
            cell.outputs = []
        if TAGS[-1] in cell.metadata.get("tags", ()) and not solutions:
            data, count = {"text/plain": repr(not_attempted(name))}, cell.execution_count
            cell.outputs = [v4.new_output("execute_result", data, execution_count=count)]


def _statement(exercise: Exercise) -> str:
    parts = [f"### Exercise: {exercise.task.removeprefix('# ')}"]
    if exercise.budgets:
        rules = " ".join(budget.rule for budget in exercise.budgets)
        counted = (exercise.counted_at or {}).items()
        sizes = {name: " or ".join(map(str, values)) for name, values in counted}
        where = f", at {describe_sizes(sizes)}" if sizes else ""
        parts.append(f"**Budget{where}.** {rules}")
    for number, hint in enumerate(exercise.hints, 1):
        parts.append(f"<details><summary>Hint {number}</summary>\n\n{hint}\n\n</details>")
    return "\n\n".join(parts)
