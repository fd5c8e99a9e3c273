"""A captured program as clkit's own Source, with the headers that it read from disk."""

import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from clkit.capturing.records import Part
from clkit.errors import Error, Unsupported
from clkit.runtime.kernel import _split_options
from clkit.source.text import Files, Source

NO_SOURCE = (
    "Its program has no source: it was loaded from a binary, or from SPIR-V. If the program keeps "
    "a cache of compiled kernels, empty that or turn it off."
)
# NVIDIA's driver splits options as a shell does. For PoCL and Oclgrind only double quotes join
# words, so -DLETTER='a' keeps its own, and others are assumed to do the same.
_LIKE_A_SHELL = re.compile(r"OpenCL \S+ CUDA ")
_WORD, _QUOTE = re.compile(r'(?:\\"|[^\s"]|"(?:\\"|[^"])*")+'), re.compile(r'\\(")|"')
_CHANGED = '#error "this header was written again after the build, so its text then is not known"'


@dataclass(frozen=True)
class Recipe:
    """The program gave the driver its `headers`, and left it to find its `files`."""

    text: str
    defines: Mapping[str, object]
    options: tuple[str, ...]
    folders: tuple[Path, ...]
    headers: Mapping[str, str]
    files: Files

    def source(self, kernel: str) -> Source:
        name, headers = f"<{kernel}>", self.headers
        return Source(
            self.text, name, include_dirs=self.folders, headers=headers, _stored=self.files
        )


def recipe(parts: list[Part | None], files: Files, platform: str) -> Recipe:
    known = [part for part in parts if part]
    if len(known) < len(parts) or not known:
        raise Unsupported(NO_SOURCE)
    if len({part["options"] for part in known}) > 1:
        raise Unsupported("Its program was linked from parts that were built with unlike options.")
    given = known[0]["options"]
    words = [_QUOTE.sub(r"\1", word) for word in _WORD.findall(given)]
    options, defines, folders = _split_options(given if _LIKE_A_SHELL.match(platform) else words)
    return Recipe(
        "\n".join(part["source"] for part in known),
        defines,
        options,
        tuple(Path(known[0]["folder"], folder) for folder in (*folders, ".")),
        {name: text for part in known for name, text in part["headers"].items()},
        files,
    )


def headers_on_disk(parts: list[Part | None], platform: str) -> Files:
    """What makes a capture whole on another machine. A header that is missing may not matter."""
    try:
        built = recipe(parts, {}, platform)
        source = built.source("")
        source._program(built.defines)  # It reads those that a macro names.
        written = {path: Path(path).stat().st_mtime for path, _ in source._read.values()}
    except (Error, OSError):  # The launch will say so.
        return {}
    now = time.time()
    then = min(part.get("built", now) for part in parts if part)
    return {
        key: (path, _CHANGED if then < written[path] <= now else text)
        for key, (path, text) in source._read.items()
    }
