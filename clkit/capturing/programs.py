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
# A word of the options, and the quotes that it loses. No driver is a shell. For PoCL and Oclgrind
# only double quotes join words, so -DLETTER='a' keeps its own; others are assumed to be alike.
_USUAL = r'(?:\\"|[^\s"]|"(?:\\"|[^"])*")+', r'\\(")|"', r"\1"
_NVIDIA = r"""(?:"[^"]*"|'[^']*'|\S)+""", r"""(["'])(.*?)\1""", r"\2"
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
    word, quotes, kept = _NVIDIA if re.match(r"OpenCL \S+ CUDA ", platform) else _USUAL
    words = [re.sub(quotes, kept, found) for found in re.findall(word, known[0]["options"])]
    options, defines, folders = _split_options(words)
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
