"""A program's directives, and how large its macros would make it, found without expanding them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from clkit.errors import BuildError
from clkit.source.lexing import DIRECTIVE, blank_comments, without_comments
from clkit.source.messages import quote
from clkit.source.text import Program

MAX_TOKENS = 4_000_000

_DEFINITION = re.compile(r"\s*(\w*)(?:\(([^)]*)\))?(.*)", re.DOTALL)
_TOKEN = re.compile(r"\w+|[^\s\\]")
_FIXED, _REST = -2, -1  # _REST is any argument that __VA_ARGS__ takes


class Directive(NamedTuple):
    name: str
    rest: str
    lines: range  # counted from 1

    @property
    def words(self) -> list[str]:
        return re.findall(r"\b[A-Za-z_]\w*", self.rest)


def directives(text: str) -> Iterator[Directive]:
    """`text` has no comments."""
    line, position = 1, 0
    for match in DIRECTIVE.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        yield Directive(match[1], match[2], range(line, line + match[0].count("\n") + 1))


def names_behind(definition: Directive) -> list[str]:
    """The names in the body of a #define, other than its parameters."""
    _, parameters, body = _DEFINITION.findall(definition.rest)[0]
    own = {"__VA_ARGS__", *re.findall(r"\w+", parameters)}
    return [word for word in definition._replace(rest=body).words if word not in own]


@lru_cache(maxsize=64)
def refuse_huge_expansion(program: Program) -> None:
    """Forty macros that each double the last would fill the memory of any preprocessor."""
    text = blank_comments(without_comments(program.text), strings=True)
    sizes, rows = _Sizes(), text.split("\n")
    for directive in directives(text):
        if directive.name == "define":
            sizes.define(directive.rest)
        if directive.name not in ("if", "elif"):
            rows[directive.lines.start - 1 : directive.lines.stop - 1] = [""] * len(directive.lines)

    total, open_calls = 0, list[_Call]()
    with suppress(RecursionError):  # A chain too long to follow is left to the compiler.
        for number, row in enumerate(rows if sizes.definitions else (), start=1):
            total += sizes.of_text(row, [], open_calls)[_FIXED]
            if total > MAX_TOKENS:
                problem = f"its macros expand past the limit of {MAX_TOKENS:,} tokens. Use a loop."
                raise BuildError(quote(program.origin(number), f"error: {problem}"))


class _Call(NamedTuple):
    """An open parenthesis: how often the text around it is repeated, and each argument in it."""

    repeats: int
    size: Counter[int] | None
    argument: int = 0

    @property
    def inner_repeats(self) -> int:
        if self.size is None:
            return self.repeats
        return self.repeats * self.size.get(self.argument, self.size[_REST])


class _Sizes:
    """A size counts the fixed tokens, and how often each parameter is repeated.

    Conditions are ignored, so a macro counts by its largest definition.
    """

    def __init__(self) -> None:
        self.definitions: dict[str, list[tuple[list[str], str]]] = defaultdict(list)
        self._known: dict[str, Counter[int] | None] = {}

    def define(self, text: str) -> None:
        name, parameters, body = _DEFINITION.findall(text)[0]
        names = re.findall(r"\w+", parameters)
        self.definitions[name].append((names, body))

    def of_macro(self, name: str) -> Counter[int] | None:
        if name in self.definitions and name not in self._known:
            self._known[name] = None  # A macro is not expanded within itself.
            sizes = (
                self.of_macro(body.strip()) or self.of_text(body, names, [])  # It may be an alias.
                for names, body in self.definitions[name]
            )
            self._known[name] = max(sizes, key=Counter.total)
        return self._known.get(name)

    def of_text(self, text: str, parameters: list[str], calls: list[_Call]) -> Counter[int]:
        size, macro = Counter[int](), None
        for token in _TOKEN.findall(text):
            repeats = calls[-1].inner_repeats if calls else 1
            if token == "(":
                calls.append(_Call(repeats, macro if macro and max(macro) > _FIXED else None))
            elif token == "," and calls:
                calls[-1] = calls[-1]._replace(argument=calls[-1].argument + 1)
            elif token == ")":
                del calls[-1:]
            macro = None if token in parameters else self.of_macro(token)
            other = _REST if token == "__VA_ARGS__" else _FIXED
            place = parameters.index(token) if token in parameters else other
            size[place] += repeats * (macro[_FIXED] if macro else 1)
        return size
