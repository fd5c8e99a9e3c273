"""The one reader of #if. It asks a real compiler, since only a driver knows its own macros."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property, lru_cache

from clkit.errors import BuildError
from clkit.source.edits import with_text
from clkit.source.lexing import without_comments
from clkit.source.macros import Directive, directives, names_behind, refuse_huge_expansion
from clkit.source.messages import joined, quote
from clkit.source.text import Line, Program

# It builds a program, and gives the names of its kernels.
Reader = Callable[[Program], Collection[str]]

_OPENING = ("if", "ifdef", "ifndef")
_CONDITIONAL = (*_OPENING, "elif", "else", "endif")
_ONLY_ASKED = re.compile(r"\bdefined[\s(]+\w+")


@dataclass(frozen=True)
class Branches:
    """Line numbers here are the program's own, from 1."""

    program: Program
    text: str  # without comments, conditionals, #error and whatever is not compiled
    inactive: frozenset[int]
    errors: tuple[int, ...]  # the #error directives that are reached
    asked: tuple[tuple[str, int], ...]  # undefined names in the conditions that are reached

    @cached_property
    def settled(self) -> Program:
        """The program with no condition left for libclang or pcpp to read otherwise."""
        if self.errors:
            lines = map(self.program.origin, self.errors)
            messages = (quote(line, f"error: {line.code.strip()}") for line in lines)
            raise BuildError(joined("The source does not build.", *messages))
        return with_text(self.program, self.text)


@lru_cache(maxsize=64)
def branches(program: Program, reader: Reader) -> Branches:
    refuse_huge_expansion(program)
    text = without_comments(program.text)
    rows, found = text.split("\n"), list(directives(text))
    taken = _taken(program, rows, found, reader)

    inactive, errors, asked = set[int](), [], []
    defined: dict[str, list[str]] = {}  # each macro, and the names that it stands on
    opened: list[bool] = []  # for each open #if, whether the code around it is compiled
    is_active, done = True, 0
    for directive in [*found, Directive("", "", range(len(rows) + 1, len(rows) + 1))]:
        name, words, lines = directive.name, directive.words, directive.lines
        opened += [is_active] * (name in _OPENING)
        is_reached = opened[-1] if name in _CONDITIONAL else is_active
        inactive.update(() if is_active else range(done + 1, lines.start))
        inactive.update(() if is_reached else lines)
        done = lines.stop - 1
        if name in _CONDITIONAL:
            asked += [(word, lines[0]) for word in _unknown(directive, defined) if is_reached]
            is_active = opened.pop() if name == "endif" else directive in taken
        elif is_active and name == "error":
            errors.append(lines[0])
        elif is_active and name == "define":
            defined |= dict.fromkeys(words[:1], names_behind(directive))
        elif is_active and name == "undef":
            defined.pop("".join(words[:1]), None)
        if name in (*_CONDITIONAL, "error"):
            rows[lines.start - 1 : done] = [""] * len(lines)
    kept = ("" if number in inactive else row for number, row in enumerate(rows, start=1))
    return Branches(program, "\n".join(kept), frozenset(inactive), tuple(errors), tuple(asked))


def _unknown(condition: Directive, defined: dict[str, list[str]]) -> list[str]:
    """The undefined names in a condition, and in the macros whose values it uses."""
    valued = re.findall(r"\w+", _ONLY_ASKED.sub("", condition.rest))
    valued *= condition.name in ("if", "elif")
    for name in valued:
        valued += [word for word in defined.get(name, ()) if word not in valued]
    names = dict.fromkeys([*condition.words, *valued])
    return [n for n in names if n not in defined and n != "defined" and not n[0].isdigit()]


def _taken(
    program: Program, rows: list[str], found: list[Directive], reader: Reader
) -> set[Directive]:
    """Build the directives alone, with an empty kernel in each branch, and see which are there."""
    conditions = [directive for directive in found if directive.name in _CONDITIONAL]
    if not conditions:
        return set()
    markers = {directive: f"clkit_branch_{n}" for n, directive in enumerate(conditions)}
    needed, probe = _names_in_conditions(found), list[Line]()
    for directive in found:
        here = program.origin(directive.lines.start)
        defines = directive.name in ("define", "undef") and needed.intersection(directive.words[:1])
        if defines or directive in markers or {"push_macro", "pop_macro"} & set(directive.words):
            probe += [here._replace(code=f"#line {directive.lines.start}")] * ("__LINE__" in needed)
            probe += (program.origin(n)._replace(code=rows[n - 1]) for n in directive.lines)
        if directive in markers and directive.name != "endif":
            probe.append(here._replace(code=f"#define {markers[directive].upper()}"))
    rest = ["#undef __kernel", "#undef void"]  # A source may have defined anything.
    for name in markers.values():
        rest += [f"#ifdef {name.upper()}", f"__kernel void {name}() {{}}", "#endif"]
    kernels = reader(Program((*probe, *(here._replace(code=code) for code in rest))))
    return {directive for directive, name in markers.items() if name in kernels}


def _names_in_conditions(found: list[Directive]) -> set[str]:
    """The macros that can sway a condition. Without the rest, most probes are in a cache."""
    definitions: dict[str, list[Directive]] = defaultdict(list)
    for directive in found:
        if directive.name == "define" and directive.words:
            definitions[directive.words[0]].append(directive)
    pending, names = [d for d in found if d.name in _CONDITIONAL], set[str]()
    while pending:
        directive = pending.pop()
        # Pasting can make any name.
        for word in {*directive.words, *(definitions if "##" in directive.rest else ())} - names:
            names.add(word)
            pending += definitions.get(word, ())
    return names
