"""A captured program as clkit's own Source, with the headers that it read from disk."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from clkit.capturing.records import Headers, Part
from clkit.errors import Error, Unsupported
from clkit.runtime.kernel import _split_options
from clkit.source.text import Source

NO_SOURCE = (
    "Its program has no source: it was loaded from a binary, or from SPIR-V. If the program keeps "
    "a cache of compiled kernels, empty that or turn it off."
)
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Recipe:
    """`headers` has the text of each name in an #include, and `paths` where it was found."""

    text: str
    defines: Mapping[str, object]
    options: tuple[str, ...]
    folders: tuple[Path, ...]
    headers: Mapping[str, str]
    paths: Mapping[str, str]

    def source(self, kernel: str) -> Source:
        return Source(self.text, f"<{kernel}>", include_dirs=self.folders, headers=self.headers)


def recipe(parts: list[Part | None], stored: Headers) -> Recipe:
    known = [part for part in parts if part]
    if len(known) < len(parts) or not known:
        raise Unsupported(NO_SOURCE)
    if len({part["options"] for part in known}) > 1:
        raise Unsupported("Its program was linked from parts that were built with unlike options.")
    options, defines, folders = _split_options(known[0]["options"])
    headers = {name: text for name, (_, text) in stored.items()}
    headers |= {name: text for part in known for name, text in part["headers"].items()}
    return Recipe(
        "\n".join(part["source"] for part in known),
        defines,
        options,
        tuple(Path(known[0]["folder"], folder) for folder in (*folders, ".")),
        headers,
        {name: path for name, (path, _) in stored.items()},
    )


def headers_on_disk(parts: list[Part | None]) -> Headers:
    """What makes a capture whole on another machine. A header that is missing may not matter."""
    try:
        built = recipe(parts, {})
    except Error:  # The launch will say so.
        return {}
    found: Headers = {}
    pending = [(text, built.folders) for text in (built.text, *built.headers.values())]
    while pending:
        text, folders = pending.pop()
        for name in set(_INCLUDE.findall(text)) - found.keys() - built.headers.keys():
            for path in (folder / name for folder in folders):
                try:
                    found[name] = str(path.resolve()), path.read_text("utf-8", "replace")
                except OSError:
                    continue
                pending.append((found[name][1], (path.parent, *built.folders)))
                break
    return found
