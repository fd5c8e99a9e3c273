"""Find the files that a captured source came from, so that a finding names a line to open.

A driver is given only text. That may be a file's, or several files' joined, or strings in the
host's own source. So the text is sought, line by line, in the files near the program.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, chain, islice
from pathlib import Path

from clkit.capturing.programs import Recipe
from clkit.source.lexing import unix_text
from clkit.source.text import Program, Source

MAX_FILES, MAX_BYTES = 20_000, 2**21
_SUFFIXES = re.compile(r"\.(o?cl\w*|[ch](pp|xx|c|h)?|inc|py|rs|go|jl|java|cs|[jt]s|zig|kt|txt)")
_SKIPPED = "site-packages", "node_modules", "__pycache__"
_LITERAL = re.compile(r'"((?:[^"\\]|\\.)*)"')
_LONG_QUOTES = re.compile(r'''"{3}|'{3}|R"\w*\(|\)\w*"''')
_NOISE = re.compile(r'//.*|\\[nrt]|[\s"\\]')
Place = tuple[str, int]


class Located(Source):
    """Source whose lines bear the names and numbers that they have on disk."""

    places: Mapping[Place, Place]
    paths: Mapping[str, str]

    def _program(self, defines: Mapping[str, object]) -> Program:
        lines = []
        for line in super()._program(defines).lines:
            file, number = self.places.get(
                line[:2], (self.paths.get(line.file, line.file), line[1])
            )
            lines.append(line._replace(file=file, number=number))
        return Program(tuple(lines))


class Neighbourhood:
    """The files of source in some folders, and those that are named themselves."""

    def __init__(self, roots: Iterable[Path]) -> None:
        self._roots, self._here = list(dict.fromkeys(roots)), Path.cwd()

    @cached_property
    def _texts(self) -> dict[str, str]:
        texts = {}
        for path in chain.from_iterable(islice(_walk(root), MAX_FILES) for root in self._roots):
            with suppress(OSError):
                if _SUFFIXES.fullmatch(path.suffix) and 0 < path.stat().st_size < MAX_BYTES:
                    texts[self._shown(path)] = unix_text(path.read_text("utf-8", "replace"))
        return texts

    def located(self, recipe: Recipe, kernel: str) -> Source:
        lines = unix_text(recipe.text).split("\n")
        named = {path for path, text in self._texts.items() if kernel in text}
        row = max(range(len(lines)), key=lambda row: lines[row].count(";"))
        if 2 * lines[row].count(";") > recipe.text.count(";"):
            ways = (_unjoined(lines[row], self._texts[path]) for path in sorted(named))
            lines[row : row + 1] = next((way for way in ways if len(way) > 1), [lines[row]])
        found = _places([_bare(line) for line in lines], self._texts, named)
        for row, line in enumerate(lines):  # A blank line or a comment goes with the line above.
            if not _bare(line) and row - 1 in found:
                found[row] = found[row - 1]
        text, name = "\n".join(lines), f"<{kernel}>"
        source = Located(
            text, name, include_dirs=recipe.folders, headers=recipe.headers, _stored=recipe.files
        )
        source.places = {(name, row + 1): place for row, place in found.items()}
        source.paths = {path: self._shown(Path(path)) for path, _ in recipe.files.values()}
        # The viewer opens at the file that has the source's name.
        mentions = (found[row][0] for row in sorted(found) if kernel in lines[row])
        source.name = next(mentions, name)
        return source

    def _shown(self, path: Path) -> str:
        path = path.resolve()
        return str(path.relative_to(self._here) if path.is_relative_to(self._here) else path)


def _walk(root: Path) -> Iterator[Path]:
    if not root.is_dir():
        yield root
    for folder, inner, files in os.walk(root):
        inner[:] = sorted(name for name in inner if name[0] != "." and name not in _SKIPPED)
        yield from (Path(folder, name) for name in sorted(files))


def _bare(line: str) -> str:
    """What is left of a line both in OpenCL and in a string that holds it."""
    return _NOISE.sub("", line)


def _readings(line: str) -> list[str]:
    """A line as it is, as its strings' contents, and as either side of a long string's quotes."""
    if '"' not in line and "'''" not in line:
        return [_bare(line)]
    return list(map(_bare, [line, "".join(_LITERAL.findall(line)), *_LONG_QUOTES.split(line)]))


def _unjoined(line: str, host: str) -> list[str]:
    """Strings with no \\n make one long line. Break it where the host's lines do."""
    whole = _bare(line)
    if whole.startswith("#") or '"' in line:
        return [line]
    rows = [_readings(row) for row in host.split("\n")]
    for first in range(len(rows)):
        rest, lengths = whole, list[int]()
        for readings in rows[first:]:
            part = next((one for one in readings if one and rest.startswith(one)), "")
            if not rest or (not part and (readings[0] or not lengths)):
                break
            rest, lengths = rest[len(part) :], [*lengths, len(part)]
        if not rest:
            marks = [n + 1 for n, character in enumerate(line) if not character.isspace()]
            cuts = sorted({marks[total - 1] for total in accumulate(lengths)})[:-1]
            cuts = [cut for cut in cuts if line[cut].isspace() or line[cut - 1] in ";{},)"]
            return [line[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    return [line]


def _places(lines: Sequence[str], texts: Mapping[str, str], named: set[str]) -> dict[int, Place]:
    """The file that has most of the lines takes them, and so on while any has enough."""
    ours, total = {row: line for row, line in enumerate(lines) if line}, sum(map(len, lines))
    wanted, theirs = set(lines) - {""}, dict[str, dict[int, str]]()
    for path, text in texts.items():
        written = text.split("\n")
        sample = written[:: len(written) // 32 + 1]
        if path in named or any(len(row) > 10 and _bare(row) in wanted for row in sample):
            rows = map(_readings, written)
            chosen = (next(filter(wanted.__contains__, row), row[0]) for row in rows)
            theirs[path] = {number: row for number, row in enumerate(chosen, start=1) if row}
    found: dict[int, Place] = {}
    while ours:
        best: tuple[int, dict[int, Place]] = 0, {}
        for path, rows_of in theirs.items():
            enough = 0.9 * sum(map(len, rows_of.values()))
            enough = min(enough, 0.4 * total) if path in named else enough
            if sum(len(row) for row in rows_of.values() if row in wanted) < enough:
                continue
            pairs = _aligned(ours, rows_of)
            if (size := sum(len(ours[row]) for row in pairs)) >= enough and size > best[0]:
                best = size, {row: (path, number) for row, number in pairs.items()}
        if not best[0]:
            break
        found |= best[1]
        ours = {row: line for row, line in ours.items() if row not in found}
    return found


def _aligned(ours: Mapping[int, str], theirs: Mapping[int, str]) -> dict[int, int]:
    matcher = SequenceMatcher(None, [*ours.values()], [*theirs.values()], autojunk=False)
    rows, numbers = [*ours], [*theirs]
    blocks = matcher.get_matching_blocks()
    return {rows[a + n]: numbers[b + n] for a, b, size in blocks for n in range(size)}
