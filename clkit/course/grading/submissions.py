"""Find the notebooks that were handed in, and tell from their names whose they are."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from clkit.course.exercises.packs import MANIFEST
from clkit.errors import ArgumentError

# How each system names what it downloads: a student's name and number come first.
_DOWNLOADS = {
    "moodle": re.compile(r"(?P<name>.*?)_(?P<number>\d+)_assignsubmission_"),
    "canvas": re.compile(
        r"(?P<name>[^_A-Z ]*)_(?P<late>LATE_|late_)?(?P<number>[1-9]\d*)_[1-9]\d{2,}_."
    ),
}


class Sender(NamedTuple):
    """A student, as far as a file's name tells. `system` is the one that gave them `number`."""

    name: str
    system: str = ""
    number: str = ""

    def __str__(self) -> str:
        return f"{self.name}_{self.number}" if self.number else self.name


class Submission(NamedTuple):
    """`notebook` is the part of the path that tells it from the others."""

    path: Path
    notebook: str
    sender: Sender
    is_late: bool = False


def find_submissions(paths: Sequence[Path], skip: Collection[Path] = ()) -> list[Submission]:
    """A student's folder or file with no notebook in it is listed too, so nobody goes missing."""
    for path in paths:
        if not os.path.lexists(path):
            raise ArgumentError(f"{path} does not exist. Name notebooks, or folders of them.")
    paths, skipped = list(map(_absolute, paths)), set(map(_absolute, skip))
    root = Path(os.path.commonpath([path if path.is_dir() else path.parent for path in paths]))
    entries = {entry for path in paths for entry in (_listing(path) if path == root else [path])}
    found = {path for entry in entries - skipped for path in list(_notebooks(entry)) or [entry]}
    if not any(_is_notebook(path) or path in paths for path in found if not path.is_dir()):
        where = ", ".join(map(str, paths))
        raise ArgumentError(f"There is no .ipynb file in {where}. Unpack any archives first.")
    submissions = [_submission(path, path.relative_to(root)) for path in sorted(found)]
    return list(_with_downloads_opened(submissions))


def _absolute(path: Path) -> Path:
    # Not resolve(): a link is named after its student, and what it points to may not be.
    return Path(os.path.abspath(path))  # noqa: PTH100


def _submission(path: Path, relative: Path) -> Submission:
    """The student is in a download's name, or else is the first folder or the file's own name."""
    for system, pattern in _DOWNLOADS.items():
        if match := pattern.match(relative.parts[0]):
            sender = Sender(match["name"], system, match["number"])
            return Submission(
                path, relative.as_posix(), sender, bool(match.groupdict().get("late"))
            )
    name = re.sub(r"(?i)(?<=.)\.ipynb(\.\w+)?$", "", relative.parts[0])
    return Submission(path, relative.as_posix(), Sender(name))


def _with_downloads_opened(submissions: Sequence[Submission]) -> Iterator[Submission]:
    """A folder that holds several students' downloads is not itself a student."""
    for folder, group in groupby(submissions, lambda one: one.notebook.partition("/")[0]):
        outer = list(group)
        inner = [
            _submission(one.path, Path(one.notebook.removeprefix(f"{folder}/"))) for one in outer
        ]
        is_download = len({one.sender.number for one in inner} - {""}) > 1
        for one, within in zip(outer, inner, strict=True):
            yield within._replace(notebook=one.notebook) if is_download else one


def _listing(folder: Path) -> list[Path]:
    try:
        # A CSV among the submissions is most likely an earlier run's grades.
        return [path for path in folder.iterdir() if not _is_litter(path) and path.suffix != ".csv"]
    except OSError as error:
        raise ArgumentError(f"Cannot list {folder}: {error.strerror}.") from None


def _notebooks(entry: Path) -> Iterator[Path]:
    for folder, folders, files in os.walk(entry):
        folders[:] = [name for name in folders if not _is_litter(Path(folder, name))]
        paths = (Path(folder, name) for name in files)
        yield from (path for path in paths if _is_notebook(path) and not _is_litter(path))


def _is_notebook(path: Path) -> bool:
    # Browsers and mail programs add endings of their own, as in .ipynb.txt.
    return ".ipynb" in path.name.lower()


def _is_litter(path: Path) -> bool:
    if path.name.startswith(".") or path.name in ("__MACOSX", "__pycache__"):
        return True
    if path.name == "files" and path.is_dir():  # This and `packs` came with the handout.
        return not any(map(_is_notebook, path.rglob("*")))
    return path.name == "packs" and any(path.glob(f"*/{MANIFEST}"))
