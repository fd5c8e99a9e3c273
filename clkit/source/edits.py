"""The one way to change C text. Every line stays where it is, for messages and traces to name."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from clkit.source.text import Program


class Edit(NamedTuple):
    """Put `text` in place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


def edited(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    """text[start:end], with edits that do not overlap. Those at one place keep their order."""
    parts = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        lost = text.count("\n", edit.start, edit.end) - edit.text.count("\n")
        parts += [text[start : edit.start], edit.text, "\n" * lost]
        start = edit.end
    return "".join([*parts, text[start:end]])


def with_text(program: Program, text: str) -> Program:
    """The same lines, from the same places, with other code."""
    pairs = zip(program.lines, text.split("\n")[: len(program.lines)], strict=True)
    return Program(tuple(line._replace(code=row) for line, row in pairs))


def substituted(
    program: Program, pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str]
) -> Program:
    edits = (Edit(*match.span(), replacement(match)) for match in pattern.finditer(program.text))
    return with_text(program, edited(program.text, edits))
