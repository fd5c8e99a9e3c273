"""Read the answers out of a notebook, however its cells have been moved or mangled."""

import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from clkit.errors import ArgumentError
from clkit.source.lexing import unix_text

MAX_BYTES = 100 * 2**20
_MAGIC = re.compile(r"^[ \t]*%%exercise[ \t]+([^\s#/]+).*", re.MULTILINE)
_OPENCL = re.compile(r"^[ \t]*%%opencl\b.*", re.MULTILINE)
_BROKEN_MAGIC = re.compile(r"^[ \t#]*%+exercise\b.*", re.MULTILINE)
_STARTS_AS_C = re.compile(r"\s*(//|/\*|#define\b|(__)?kernel\b)")
_KERNEL = re.compile(r"\bvoid\s+(\w+)\s*\(")
_CHECK = re.compile(r"""^exercises\.check\(["'](\w+)["']\)""", re.MULTILINE)


class Cell(NamedTuple):
    """`exercise` is the one that its metadata names, and `has_run` says if it has a number."""

    kind: str
    text: str
    exercise: str | None
    has_run: bool


class Written(NamedTuple):
    """An answer, with its lines where the editor has them. `oddity` says where it was found."""

    code: str
    oddity: str = ""


def read_cells(path: Path) -> list[Cell]:
    """Plain JSON, because nbformat objects to much that does not matter here."""
    try:
        if path.is_dir():
            raise ArgumentError("No notebook was found in this folder. Unpack any archives.")
        if path.stat().st_size > MAX_BYTES:
            raise ArgumentError(f"It is larger than {MAX_BYTES // 2**20} MiB. Clear its outputs.")
        data = path.read_bytes() if path.is_file() else b""
    except OSError as error:
        raise ArgumentError(f"Cannot be read: {error.strerror}.") from None
    try:
        notebook = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise ArgumentError(f"Not a notebook: it is not valid JSON ({error}).") from None
    if not (isinstance(notebook, dict) and isinstance(notebook.get("cells"), list)):
        raise ArgumentError("Not a notebook: it has no list of cells.")
    return [_cell(cell) for cell in notebook["cells"] if isinstance(cell, dict)]


def find_answers(cells: list[Cell], names: Collection[str]) -> dict[str, list[Written]]:
    """An exercise whose answer cell is gone has no answers, if its other cells are still there."""
    answers: dict[str, list[Written]] = {}
    for cell in cells:
        checked = _CHECK.findall(cell.text) if cell.kind == "code" else []
        for name in filter(None, [cell.exercise, *checked]):
            answers.setdefault(name, [])
        magic, opencl = _MAGIC.search(cell.text), _OPENCL.search(cell.text)
        start = magic or opencl or _BROKEN_MAGIC.search(cell.text)
        above, code = (cell.text[: start.start()], cell.text[start.end() :]) if start else ("", "")
        code = "\n" * above.count("\n") + code.partition("\n```")[0]
        if magic and cell.kind == "code":
            answers.setdefault(magic[1], []).append(Written(code))
        elif magic and magic[1] in _KERNEL.findall(code):  # Prose may only mention the magic.
            answers.setdefault(magic[1], []).append(Written(code, "in a cell of text"))
        elif cell.kind == "code" and (start or cell.exercise or _STARTS_AS_C.match(cell.text)):
            written = Written(code or cell.text, "under %%opencl" if opencl else "with no magic")
            for name in {name for name in _KERNEL.findall(written.code) if name in names}:
                answers.setdefault(name, []).append(written)
    return answers


def _cell(cell: dict) -> Cell:
    source, exercise = cell.get("source"), None
    text = "".join(map(str, source)) if isinstance(source, str | list) else ""
    match cell:
        case {"metadata": {"clkit": {"exercise": str(name)}}}:
            exercise = name
    text = unix_text(text).encode(errors="replace").decode()  # JSON can spell half a character.
    return Cell(str(cell.get("cell_type")), text, exercise, bool(cell.get("execution_count")))
