"""Rewrite a compiler's log so that it points at the lines that people wrote."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from clkit.source.lexing import blank_comments, foreign_characters, visible
from clkit.source.text import Line, Program

MAX_MESSAGES = 20

_SEVERITY = r"(?:fatal )?error|warning|note"
# PoCL puts the severity before the place; other Clang-based drivers put it after.
_MESSAGE = re.compile(
    rf"^(?:(?P<before>{_SEVERITY}): )?.*?:(?P<line>\d+):(?P<column>\d+)(?: <Spelling=.*?>)?: "
    rf"(?:(?P<after>{_SEVERITY}): )?(?P<text>.*)$",
    re.MULTILINE,
)
_MISSING = re.compile(r"(?:Cannot find symbol |Unresolved extern function ')(?:_Z(\d+))?(\w+)")
_HALF_ADVICE = (
    "Without cl_khr_fp16, half is for storage only: read it with vload_half, compute in float, "
    "and write it with vstore_half. Or pass emulate='half' to run it as it is."
)
_WIDE_ADVICE = (
    "If this is PoCL 3.0 and the processor does have AVX-512, built-in functions on 64-byte "
    "vectors, such as vload16, give wrong values or hang. Use vectors of 8, or conda-forge's PoCL."
)


class Remark(NamedTuple):
    line: Line
    text: str
    is_warning: bool


class Message(str):
    """Text that knows which lines it speaks of, so that an editor can mark them."""

    remarks: tuple[Remark, ...]

    def __new__(cls, text: str, remarks: Iterable[Remark] = ()) -> "Message":
        self = super().__new__(cls, text)
        self.remarks = tuple(remarks)
        return self

    def __str__(self) -> "Message":
        return self  # So str(error) has the remarks too.


def remarks_of(*parts: object) -> list[Remark]:
    """Those of some messages, errors or warnings."""
    holders = (part if hasattr(part, "remarks") else str(part) for part in parts)
    return [remark for holder in holders for remark in getattr(holder, "remarks", ())]


def joined(*parts: object) -> Message:
    return Message("\n".join(map(str, parts)), remarks_of(*parts))


def quote(line: Line, message: str, column: int | None = None, is_warning: bool = False) -> str:
    """A message in the usual file:line form, with the line under it."""
    shown = visible(line.written.expandtabs(4))
    text = f"{line.file}:{line.number}: {message}\n{line.number:5} | {shown}"
    if column is not None and len(line.written) == len(line.code):
        text += f"\n      | {' ' * len(line.written[: column - 1].expandtabs(4))}^"
    return Message(text, [Remark(line, message, is_warning)])


def compiler_messages(log: str, program: Program) -> list[str]:
    messages = [
        quote(
            program.origin(int(match["line"])),
            f"{severity}: {match['text']}",
            int(match["column"]),
            is_warning=severity == "warning",
        )
        for match in _MESSAGE.finditer(log)
        if (severity := match["before"] or match["after"]) and severity != "note"
    ]
    if len(messages) > MAX_MESSAGES:
        messages[MAX_MESSAGES:] = [f"… and {len(messages) - MAX_MESSAGES} more"]
    if messages and "without 'avx512f' enabled" in log:
        messages.append(_WIDE_ADVICE)
    return messages


def _missing_functions(log: str, program: Program) -> Iterator[str]:
    """A linker names no line, and mangles an overloaded name: _Z, its length, itself, its types."""
    rows = blank_comments(program.text, strings=True).split("\n")
    symbols = _MISSING.findall(log)
    for name in dict.fromkeys(name[: int(length)] if length else name for length, name in symbols):
        text = f"error: neither the source nor this device's library defines the function {name}"
        uses = [n for n, row in enumerate(rows, start=1) if re.search(rf"\b{name}\s*\(", row)]
        yield quote(program.origin(uses[-1]), text) if uses else text


def explain_failure(log: str, program: Program) -> str:
    """The likeliest causes first, then what the compiler said."""
    parts = [
        quote(program.origin(number), f"error: {complaint}")
        for number, complaint in foreign_characters(program.text).items()
    ][:MAX_MESSAGES]
    messages = compiler_messages(log, program)
    parts += messages
    if not any(": error: " in text or ": fatal error: " in text for text in messages):
        parts += [*_missing_functions(log, program)] or [log.strip()]
    if "half" in log and re.search("cl_khr_fp16|not allowed", log):
        parts.append(_HALF_ADVICE)
    return joined("The source does not build.", *parts)
