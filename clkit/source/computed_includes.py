"""`#include MACRO`.

Which definition of a macro holds may depend on an #if, and those are the compiler's to read. So
each definition leaves its number behind, and each header that the include could name is pasted
under a condition on those numbers.
"""

import math
import re
from collections.abc import Callable, Container, Iterator
from itertools import count, product

from clkit.errors import ArgumentError, Unsupported
from clkit.source.lexing import without_comments
from clkit.source.macros import Directive, directives, names_behind, refuse_huge_expansion
from clkit.source.preprocessing import expand_macros
from clkit.source.text import Line, Program

MAX_CHOICES = 256

Paste = Callable[[str, Line], Iterator[Line]]


def completed(lines: list[Line], waiting: Container[Line], paste: Paste) -> Program:
    """Replace the `waiting` includes. `paste` gives a header's lines, in which more may wait."""
    for number in count():
        place = next((n for n, line in enumerate(lines) if line in waiting), None)
        if place is None:
            break
        lines[: place + 1] = _resolved(lines[:place], lines[place], f"CLKIT_{number}_", paste)
    return Program(tuple(lines))


def _resolved(before: list[Line], here: Line, prefix: str, paste: Paste) -> list[Line]:
    wanted = here.code.removeprefix("#include")
    choices = _definitions(before, wanted)
    if math.prod(len(one) + 1 for one in choices.values()) > MAX_CHOICES:
        raise ArgumentError(
            f"{here.file}:{here.number}: the macros in this include can be defined in more than "
            f"{MAX_CHOICES} ways. Name the file."
        )
    conditions: dict[str, list[str]] = {}
    for chosen in product(*([*one, None] for one in choices.values())):
        tests = (
            f"defined({name}) && {prefix}{name} == {one.lines.start}"
            if one
            else f"!defined({name})"
            for name, one in zip(choices, chosen, strict=True)
        )
        if header := _header(here, wanted, [one for one in chosen if one]):
            conditions.setdefault(header, []).append(" && ".join(tests))

    numbered = [(one, name) for name in choices for one in choices[name]]
    for one, name in sorted(numbered, key=lambda pair: -pair[0].lines.start):
        marks = f"#undef {prefix}{name}", f"#define {prefix}{name} {one.lines.start}"
        # In front of the definition, since a comment may open at its end.
        place = one.lines.start - 1
        before[place:place] = [before[place]._replace(code=mark) for mark in marks]
    lines = [*before, here._replace(code="#if 0")]
    for header, ways in conditions.items():
        lines += [here._replace(code=f"#elif {' || '.join(ways)}"), *paste(header, here)]
    problem = '#error "this include names no file: define its macro as a name in double quotes"'
    return lines + [here._replace(code=code) for code in ("#else", problem, "#endif")]


def _definitions(before: list[Line], wanted: str) -> dict[str, list[Directive]]:
    """Every definition of each macro that the include stands on."""
    found = directives(without_comments(Program(tuple(before)).text))
    every = [one for one in found if one.name == "define" and one.words]
    names, choices = list(dict.fromkeys(re.findall(r"\w+", wanted))), {}
    for name in names:
        if own := [one for one in every if one.words[0] == name]:
            choices[name] = own
            names += sorted({word for one in own for word in names_behind(one)} - set(names))
    return choices


def _header(here: Line, wanted: str, definitions: list[Directive]) -> str | None:
    rows = [*("#define" + one.rest.replace("\\\n", " ") for one in definitions), wanted]
    program = Program(tuple(here._replace(code=row) for row in rows))
    refuse_huge_expansion(program)
    try:
        named = re.fullmatch(r'\s*(?:"(.+)"|<(.+)>)\s*', expand_macros(program, program.text))
    except Unsupported:  # These definitions do not go together.
        return None
    return named and (named[1] or named[2].replace(" ", ""))
