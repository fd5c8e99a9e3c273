"""Find damaged files in the caches of PoCL and pyopencl, and remove them when they cause a failure.

Neither checks what it reads back. After a full disk or a power cut, PoCL aborts the process on a
truncated library, and pyopencl cannot make a kernel at all.
"""

import os
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, TypeVar

from platformdirs import user_cache_path

from clkit._folders import can_write
from clkit.errors import WorkerLost

T = TypeVar("T")


def pocl_cache() -> Path:
    return Path(os.environ.get("POCL_CACHE_DIR") or user_cache_path("pocl") / "kcache")


def unwritable_cache() -> Path | None:
    """Without their caches, PoCL lists no device and pyopencl makes no kernel."""
    folders = (pocl_cache(), user_cache_path("pytools", "pytools"))
    return next((folder for folder in folders if not can_write(folder)), None)


class CacheRepaired(WorkerLost):
    """A build or a launch failed, and damaged files were then removed."""


@cache
def damaged_files() -> list[Path]:
    databases = user_cache_path("pytools", "pytools").glob("pdict-*-pyopencl-*.sqlite")
    found = [path for path in databases if _is_damaged_database(path)]
    if sys.platform == "linux":  # Elsewhere the files have other formats.
        found += _broken(pocl_cache().glob("??/*/program.bc"), _is_whole_bitcode)
        found += _broken(pocl_cache().glob("??/*/*/*/*.so"), _is_whole_library)
    return found


def repair() -> list[Path]:
    """Remove the damaged files, which their libraries then build again."""
    removed = []
    while damaged_files():
        with suppress(OSError):
            (path := damaged_files().pop()).unlink()
            removed.append(path)
    return removed


def retried(attempt: Callable[[], T]) -> T:
    try:
        return attempt()
    except CacheRepaired:
        return attempt()


def _is_damaged_database(path: Path) -> bool:
    try:
        with closing(sqlite3.connect(path)) as database:
            return database.execute("PRAGMA quick_check").fetchone() != ("ok",)
    except sqlite3.OperationalError:  # Another process has it locked, or it is not ours to open.
        return False
    except sqlite3.DatabaseError:
        return True


def _broken(paths: Iterable[Path], is_whole: Callable[[BinaryIO, int], bool]) -> Iterator[Path]:
    # PoCL writes a file under another name and then renames it, so none is seen half-written.
    for path in paths:
        with suppress(OSError), path.open("rb", buffering=0) as file:
            if not is_whole(file, os.fstat(file.fileno()).st_size):
                yield path


def _is_whole_bitcode(file: BinaryIO, size: int) -> bool:
    """LLVM bitcode is a mark, then blocks that each give their length in 4-byte words."""
    if file.read(4) != b"BC\xc0\xde":
        return False
    blocks = 0
    while len(header := file.read(8)) == 8:
        blocks += 1
        if file.seek(4 * int.from_bytes(header[4:], "little"), os.SEEK_CUR) == size:
            return blocks > 2  # an identification, the module, and its names
    return False


def _is_whole_library(file: BinaryIO, size: int) -> bool:
    """An ELF library ends with its table of sections."""
    header = file.read(64)
    if len(header) < 64 or not header.startswith(b"\x7fELF"):
        return False
    start, entry_size, entries = struct.unpack_from("=Q10xHH", header, 40)
    is_64_bit = header[4] == 2
    return not is_64_bit or start + entry_size * entries <= size
