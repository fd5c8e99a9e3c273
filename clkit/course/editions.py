"""The student's and the instructor's editions of a course, both written from the same lessons."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode, v4

from clkit._folders import replacing
from clkit.course.exercises import notebooks
from clkit.course.exercises.exercise import Exercise, bare_code
from clkit.course.exercises.packs import HANDED_OUT, MANIFEST, Pack, builtin, catalogue, is_builtin
from clkit.errors import ArgumentError

# Only these leave an instructor's pack. Whatever else is in it stays secret.
_PUBLIC = (MANIFEST, "common.py")
_PUBLIC_OF_AN_EXERCISE = ("task.md", "stub.cl", "cases.py")
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_SHORTEST_SECRET = 40  # characters, without spaces: more than a hint would quote


class Edition(NamedTuple):
    """The lessons that were written, and those left alone because a file had their name."""

    written: list[Path]
    kept: list[Path]


def lessons() -> list[Path]:
    return builtin().lessons


def write_edition(
    folder: str | os.PathLike[str],
    packs: Sequence[Pack] = (),
    *,
    solutions: bool = False,
    nbgrader: bool = False,
    keep_answers: bool = False,
) -> Edition:
    """Write the lessons, without outputs, straight into `folder`. No notebook is ever replaced.

    `keep_answers` is for a student's own copy, who may have answered in a checkout's lessons.
    """
    folder, packs = Path(folder).expanduser(), packs or [builtin()]
    catalogue(packs)  # It refuses two exercises of one name.
    texts: dict[str, str] = {}
    for pack in packs:
        _keep_apart(pack, folder.resolve())
        for name, notebook in pack_lessons(pack, solutions, keep_answers).items():
            if name in texts:
                raise ArgumentError(f"Two of the packs have a lesson called {name}. Rename one.")
            if nbgrader:
                _add_nbgraders_tests(notebook, catalogue([builtin(), pack]))
            texts[name] = nbformat.writes(notebook) + "\n"
    # All is worked out first, so that a fault in a pack leaves no half of a handout.
    copies = {pack.name: _student_files(pack) for pack in packs if pack is not builtin()}
    edition = Edition([], [])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, files in copies.items():
            for relative, data in files.items():
                _update(folder / HANDED_OUT / name / relative, data)
        for source, place in (pair for pack in packs for pair in _attachments(pack)):
            if not os.path.lexists(target := folder / place):
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
        for name, text in texts.items():
            is_new = not os.path.lexists(folder / name) and _create(folder / name, text)
            (edition.written if is_new else edition.kept).append(folder / name)
    except OSError as error:
        problem = "it is a file" if folder.is_file() else error.strerror
        raise ArgumentError(
            f"Cannot write the course into {folder}: {problem}. Name a writable folder."
        ) from None
    return edition


def pack_lessons(
    pack: Pack, solutions: bool = False, keep_answers: bool = False
) -> dict[str, NotebookNode]:
    """Each lesson by its file's name, and one more for the exercises that are in none."""
    exercises, found = catalogue([builtin(), pack]), {}
    for path in pack.lessons:
        found[path.name] = v4.upgrade(notebooks.read(path))
        notebooks.expand(found[path.name], exercises)
    held = {_exercise(cell) for notebook in found.values() for cell in notebook.cells}
    if left := [exercise for name, exercise in pack.exercises.items() if name not in held]:
        start = [
            v4.new_markdown_cell(f"# {pack.title}\n\n{pack.about}".strip(), id="title"),
            v4.new_code_cell(f"%load_ext clkit\n{notebooks.IMPORT}", id="start"),
        ]
        sheet = found.setdefault(f"{pack.name}.ipynb", v4.new_notebook(cells=start))
        sheet.cells += [cell for exercise in left for cell in notebooks.cells_of(exercise)]

    for notebook in found.values():
        answers = [(cell, cell.source) for cell in notebook.cells if keep_answers and _tried(cell)]
        notebooks.rewrite(notebook, exercises, solutions=solutions)
        for cell, source in answers:
            cell.source = source
        notebook.metadata.kernelspec = _KERNEL  # Its author's own may not be there.
        # The lessons ask for predictions, which stored outputs would give away.
        notebook.metadata.pop("widgets", None)
        for cell in notebook.cells:
            if cell.cell_type == "code":
                cell.update(outputs=[], execution_count=None)
    return found


def leaks(pack: Pack, text: str) -> list[str]:
    """The pack's own exercises whose solution is in this text, however it is spaced."""
    code = bare_code(text) + "".join(map(bare_code, text.splitlines()))  # Prose may hold a "/*".
    own = (one for one in pack.exercises.values() if one.has_solution and not is_builtin(one))
    return [one.name for one in own if _secret_of(one) in code]


def _secret_of(exercise: Exercise) -> str:
    """What the solution adds to the stub. If that is too short to be a secret, its whole body."""
    solution, stub = bare_code(exercise.solution), bare_code(exercise.stub)
    added = solution.removeprefix(commonprefix([solution, stub]))  # noqa: RUF071 (not paths)
    added = added.removesuffix(commonprefix([added[::-1], stub[::-1]])[::-1])  # noqa: RUF071
    return added if len(added) >= _SHORTEST_SECRET else solution.partition("{")[2][:-1]


def notebook_text(notebook: NotebookNode) -> str:
    return "\n".join(cell.source for cell in notebook.cells)


def _add_nbgraders_tests(notebook: NotebookNode, exercises: Mapping[str, Exercise]) -> None:
    """Each check becomes a locked test, whose last value nbgrader takes for its points.

    An answer is no "solution" cell, since nbgrader would put Python in place of its stub.
    """
    for cell in notebook.cells:
        if (name := _exercise(cell)) and notebooks.TAGS[-1] in cell.metadata.tags:
            check = f'verdict = exercises.check("{name}")\ndisplay(verdict)\nverdict.points'
            cell.source = f"{notebooks.IMPORT}\n\n{check}"
            test = {"grade": True, "grade_id": name, "points": exercises[name].points}
            cell.metadata.nbgrader = test | {"locked": True, "solution": False, "schema_version": 3}


def _exercise(cell: NotebookNode) -> str | None:
    return cell.metadata.get("clkit", {}).get("exercise")


def _tried(cell: NotebookNode) -> bool:
    exercise = builtin().exercises.get(_exercise(cell) or "")
    is_answer = exercise and cell.source.startswith("%%exercise")
    return bool(exercise and is_answer and exercise.is_attempt(cell.source.partition("\n")[2]))


def _keep_apart(pack: Pack, folder: Path) -> None:
    is_handed_out = pack.folder.parent == folder / HANDED_OUT and not any(
        one.hidden or (one.has_solution and not is_builtin(one)) for one in pack.exercises.values()
    )
    if pack is not builtin() and pack.folder.is_relative_to(folder) and not is_handed_out:
        raise ArgumentError(
            f"The pack {pack.folder} is inside {folder}, so its solutions would be handed out too. "
            "Name another folder."
        )


def _student_files(pack: Pack) -> dict[str, bytes]:
    """A pack of its own, which can check an answer and holds nothing secret."""
    names = [*_PUBLIC, *(f"{n}/{file}" for n in pack.exercises for file in _PUBLIC_OF_AN_EXERCISE)]
    files = {n: (pack.folder / n).read_bytes() for n in names if (pack.folder / n).is_file()}
    texts = {name: data.decode(errors="replace") for name, data in files.items()}
    blank = pack_lessons(pack)
    for path in pack.lessons:
        if not path.is_relative_to(pack.folder):
            raise ArgumentError(f"{path} is outside its pack. Move it into {pack.folder}.")
        name = path.relative_to(pack.folder).as_posix()
        files[name] = (nbformat.writes(blank[path.name]) + "\n").encode()
        texts[name] = notebook_text(blank[path.name])
    for source, relative in _attachments(pack):
        texts[str(relative)] = source.read_text("utf-8", errors="replace")
    for name, text in texts.items():
        if secret := next(_secrets_in(pack, text), None):
            raise ArgumentError(
                f"Students would get {name} from the pack {pack.name}, and it holds {secret}. "
                "Take that out."
            )
    return files


def _secrets_in(pack: Pack, text: str) -> Iterator[str]:
    yield from (f"the solution of {name}" for name in leaks(pack, text))
    unspaced = "".join(text.split())
    for name in pack.exercises:
        if (file := pack.folder / name / "hidden.py").is_file():
            hidden = file.read_text("utf-8-sig", errors="replace")
            if "".join(hidden.split()) in unspaced:
                yield f"the hidden cases of {name}"


def _attachments(pack: Pack) -> Iterator[tuple[Path, Path]]:
    """What is in `files`, beside the lessons: their pictures and data."""
    for folder in {lesson.parent for lesson in pack.lessons}:
        for path in sorted((folder / "files").rglob("*")):
            relative = path.relative_to(folder)
            if path.is_file() and not any(part.startswith(".") for part in relative.parts):
                yield path, relative


def _update(path: Path, data: bytes) -> None:
    if not (path.is_file() and path.read_bytes() == data):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as partial:
            partial.write_bytes(data)


def _create(path: Path, text: str) -> bool:
    try:
        file = path.open("x", encoding="utf-8")
    except FileExistsError:
        return False
    try:
        with file:
            file.write(text)
    except BaseException:
        path.unlink()  # The next run would take half a lesson for someone's work.
        raise
    return True
