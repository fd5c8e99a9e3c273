"""OpenCL source with its includes pasted in, and the way back to the lines its author wrote.

Includes are resolved here because drivers differ: PoCL cannot search a folder with a space in its
name, and a driver's cache may miss an edited header. Conditionals are left to the compiler, so a
missing header becomes an `#error` that matters only if its branch is active.
"""

import copy
import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from clkit._folders import shipped_folder
from clkit.errors import ArgumentError
from clkit.source.lexing import blank_comments, compilable, unix_text

MAX_CHARACTERS = 2_000_000
MAX_INCLUDE_DEPTH = 32
MAX_INCLUDES = 5000
DEFINES_FILE = "<defines>"
STAND_INS = "<stand-ins>"  # code that takes the place of a vendor's built-in function

_INCLUDE = re.compile(r'\s*#\s*include\b\s*(?:"([^"]+)"|<([^>]+)>)?')
_PRAGMA_ONCE = re.compile(r"^[ \t]*#[ \t]*pragma[ \t]+once\b", re.MULTILINE)
_LINE_MARKER = re.compile(r'\s*(#\s*(?:line\s+)?\d+(?:\s+"[^"]*"(?:\s+\d)*)?)')
_MACRO_NAME = re.compile(r"[A-Za-z_]\w*(\([\w\s,.]*\))?", re.ASCII)

PathLike = str | os.PathLike[str]
# The path and text of headers, by the includer's folder joined to the name in the #include.
Files = dict[str, tuple[str, str]]


class Line(NamedTuple):
    """One line of what the compiler reads: where it came from, as written, and as compiled."""

    file: str
    number: int
    written: str
    code: str


@dataclass(frozen=True)
class Program:
    """Exactly what a compiler is given. Its line n is `lines[n - 1]`."""

    lines: tuple[Line, ...]

    @cached_property
    def text(self) -> str:
        return "".join(f"{line.code}\n" for line in self.lines)

    def origin(self, number: int) -> Line:
        # A compiler that runs off the end reports the line after the last.
        return self.lines[max(1, min(number, len(self.lines))) - 1]


class Source:
    """OpenCL C text and a snapshot of every header that it includes.

    `name` labels the text in messages. `headers` maps include names to generated text. A header
    is sought there, then beside the file that includes it, in `include_dirs`, and among clkit's.
    """

    def __init__(
        self,
        text: str,
        name: str = "<source>",
        *,
        include_dirs: Iterable[PathLike] = (),
        headers: Mapping[str, str] | None = None,
        _stored: Files | None = None,
    ) -> None:
        if not isinstance(text, str):
            raise ArgumentError(
                f"OpenCL source must be a str, not {type(text).__name__}. "
                "To read a file, use Kernel.from_file(path)."
            )
        self.text = unix_text(text)
        self.name = name
        self._folders = tuple(_path("include_dirs", folder).resolve() for folder in include_dirs)
        self._headers = dict(headers or {})
        self._stored, self._read = _stored or {}, Files()  # in place of the disk, and from it
        self._characters = self._includes = 0
        # Each `#include MACRO`, with its folder and the files around it. It waits for the defines.
        self._waiting: dict[Line, tuple[Path | None, tuple[str, ...]]] = {}
        self._completed: dict[tuple[Line, ...], Program] = {}
        self._lines = tuple(self._paste(self.text, name, None, ()))

    @classmethod
    def from_file(cls, path: PathLike) -> "Source":
        path = _path("The file", path)
        if "\n" in str(path):
            raise ArgumentError("That looks like source text, not a path. Use Kernel(source).")
        return cls(_read(path), str(path), include_dirs=[path.parent])

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Source {self.name}, {len(self.text.splitlines())} lines>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and self._lines == other._lines

    def __hash__(self) -> int:
        return hash((self.name, self.text))

    def _edited(self, text: str) -> "Source":
        """Other text that finds the same headers."""
        name = f"{self.name.removesuffix(' (edited)')} (edited)"
        return Source(
            text, name, include_dirs=self._folders, headers=self._headers, _stored=self._stored
        )

    def _searching(self, folders: Iterable[PathLike]) -> "Source":
        """The same text, with more places to seek headers in."""
        everywhere = [*self._folders, *folders]
        return Source(self.text, self.name, include_dirs=everywhere, headers=self._headers)

    def _program(self, defines: Mapping[str, object]) -> Program:
        given = define_lines(defines)
        if not self._waiting:
            return Program((*given, *self._lines))
        if given not in self._completed:
            from clkit.source.computed_includes import completed  # It builds on this module.

            reader = copy.copy(self)  # with counts of its own

            def paste(header: str, here: Line) -> Iterator[Line]:
                return reader._include(header, here, *self._waiting[here])

            self._completed[given] = completed([*given, *self._lines], self._waiting, paste)
        return self._completed[given]

    def _paste(
        self, text: str, name: str, folder: Path | None, parents: tuple[str, ...]
    ) -> Iterator[Line]:
        self._admit(text, name, parents)
        code = compilable(text)
        bare = blank_comments(code)
        once = _PRAGMA_ONCE.search(bare)
        if once:
            guard = f"CLKIT_ONCE_{hashlib.sha256(text.encode()).hexdigest()[:12]}"
            yield Line(name, 1, "", f"#ifndef {guard}")
            yield Line(name, 1, "", f"#define {guard}")

        rows = zip(*(part.split("\n") for part in (text, code, bare)), strict=True)
        for number, (written, compiled, uncommented) in enumerate(rows, start=1):
            include = _INCLUDE.match(uncommented) or _PRAGMA_ONCE.match(uncommented)
            if not include:
                # A line marker would make the compiler's messages point at other lines.
                marker = _LINE_MARKER.match(uncommented)
                if marker:
                    compiled = compiled[: marker.start(1)] + compiled[marker.end(1) :]
                yield Line(name, number, written, compiled)
                continue
            # Comments may close before the directive or open after it: keep both ends.
            before = compiled[: uncommented.index("#")]
            yield Line(name, number, written, before)
            end = include.end()
            if include.lastindex:
                here = Line(name, number, written, "")
                yield from self._include(include[1] or include[2], here, folder, (*parents, name))
            elif include.re is _INCLUDE:
                end = len(uncommented.rstrip())
                here = Line(name, number, written, f"#include {uncommented[include.end() : end]}")
                self._waiting[here] = folder, (*parents, name)
                yield here
            yield Line(name, number, written, compiled[end:])
        if once:
            yield Line(name, number, "", "#endif")

    def _include(
        self, header: str, here: Line, folder: Path | None, parents: tuple[str, ...]
    ) -> Iterator[Line]:
        if header in self._headers:
            yield from self._paste(unix_text(self._headers[header]), header, folder, parents)
            return
        kernels = shipped_folder("kernels")
        key = f"{folder}/{header}" if folder else header
        if key not in self._stored:
            folders = [*([folder] if folder else []), *self._folders, kernels / "include"]
            candidates = (place / header.replace("\\", "/") for place in folders)
            found = next((path.resolve() for path in candidates if path.is_file()), None)
            if found is None:
                advice = "name its folder in include_dirs"
                yield here._replace(code=f'#error "cannot find the header {header!a}: {advice}"')
                return
            self._read[key] = str(found), _read(found)
        file, text = self._stored.get(key) or self._read[key]
        path = Path(file)
        name = path.relative_to(kernels).as_posix() if path.is_relative_to(kernels) else str(path)
        # Headers that include each other rely on their guards, which would empty this copy.
        if name not in parents:
            yield from self._paste(unix_text(text), name, path.parent, parents)

    def _admit(self, text: str, name: str, parents: tuple[str, ...]) -> None:
        self._characters += len(text)
        self._includes += bool(parents)
        if self._includes > MAX_INCLUDES:
            raise ArgumentError(
                f"{self.name} and its headers have more than {MAX_INCLUDES:,} includes. Use fewer."
            )
        if self._characters > MAX_CHARACTERS:
            raise _too_long(self.name)
        if len(parents) > MAX_INCLUDE_DEPTH:
            raise ArgumentError(
                f"{name} is included more than {MAX_INCLUDE_DEPTH} levels deep. Flatten it."
            )
        if "\0" in text:
            raise ArgumentError(
                f"{name} holds NUL characters: it is binary or UTF-16. Save it as UTF-8."
            )


def define_lines(defines: Mapping[str, object]) -> tuple[Line, ...]:
    texts = (_define(name, value) for name, value in defines.items())
    return tuple(Line(DEFINES_FILE, n, text, text) for n, text in enumerate(texts, start=1))


def _path(name: str, path: PathLike) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise ArgumentError(f"{name} must be given by path, not as {path!r}.")
    return Path(path).expanduser()


def _too_long(name: str) -> ArgumentError:
    return ArgumentError(
        f"{name} and its headers pass the limit of {MAX_CHARACTERS:,} characters. Split the source."
    )


def _read(path: Path) -> str:
    try:
        if path.stat().st_size > 4 * MAX_CHARACTERS:
            raise _too_long(str(path))
        # Stray bytes are harmless in comments; in code the build error names their line.
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None


def _define(name: str, value: object) -> str:
    if not isinstance(name, str) or not _MACRO_NAME.fullmatch(name):
        raise ArgumentError(f"defines: {name!r} is not a macro name, such as TILE or SQUARE(x).")
    # A bare -DNAME means 1, and C has no True.
    text = "1" if value is None else {"True": "1", "False": "0"}.get(str(value), str(value))
    return f"#define {name} {' '.join(text.splitlines())}"
