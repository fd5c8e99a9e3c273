"""Where the kernels and the notebooks are, in a wheel or a checkout, and where we may write."""

import os
import shutil
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

PACKAGE = Path(__file__).resolve().parent


def shipped_folder(name: Literal["kernels", "notebooks"]) -> Path:
    packaged = PACKAGE / name
    return packaged if packaged.is_dir() else PACKAGE.parent / name


def python_path() -> str:
    """A PYTHONPATH with which a child finds its modules where this process does."""
    return os.pathsep.join([str(PACKAGE.parent), *filter(None, sys.path)])


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole."""
    target = path.resolve()
    partial = target.with_name(f".{target.name}.{uuid.uuid4().hex}")
    try:
        yield partial
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def can_write(folder: Path) -> bool:
    """Whether files can be made in the folder, once it has been made itself."""
    folder = folder.absolute()
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
