"""Expand a program's macros as the device's own driver would."""

import re
from collections import defaultdict
from contextlib import closing

from clkit.runtime.devices.device import Device
from clkit.runtime.worker.parent import borrow_worker
from clkit.source.lexing import blank_comments
from clkit.source.preprocessing import expand_macros
from clkit.source.text import Line, Program

_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)((?:\\\n|.)*)", re.MULTILINE)
_CONDITIONS = ("if", "ifdef", "ifndef", "elif")
_DRIVER_MACRO = re.compile(
    r"\b(?:_[_A-Z]|(?:cl|CLK?|FP|FLT|DBL|HALF|M|POCL|NV)_)\w*|\b\w+_M(?:AX|IN)\b"
)


def expand(program: Program, options: tuple[str, ...], device: Device) -> str:
    """ASCII text without macros or comments, whose line n comes from the program's line n."""
    text = blank_comments(program.text)
    if _depends_on_driver(text):
        text = _settle_conditions(text, options, device)
    return expand_macros(program, text)


def _depends_on_driver(text: str) -> bool:
    directives = _DIRECTIVE.findall(text)
    definitions: dict[str, str] = defaultdict(str)
    for name, rest in directives:
        if name == "define" and (macro := re.match(r"\s*(\w+)", rest)):
            definitions[macro[1]] += rest
    pending = [rest for name, rest in directives if name in _CONDITIONS]
    followed: set[str] = set()
    while pending:
        for word in set(re.findall(r"\w+", pending.pop())) - followed:
            followed.add(word)
            if _DRIVER_MACRO.fullmatch(word):
                return True
            pending.append(definitions[word])
    return False


def _settle_conditions(text: str, options: tuple[str, ...], device: Device) -> str:
    """Make each condition 0 or 1. Only the driver knows its own macros, so it is asked.

    It builds the directives alone, with an empty kernel in each branch, and lists the kernels.
    """
    probe = []
    for match in _DIRECTIVE.finditer(text):
        if match[1] in (*_CONDITIONS, "else", "endif", "define", "undef"):
            probe.append(match[0])
        if match[1] in _CONDITIONS:
            probe.append(f"__kernel void clkit_branch_{match.start()}() {{}}")
    program = Program(tuple(Line("<conditions>", 1, line, line) for line in probe))
    with closing(borrow_worker(device)) as worker:
        taken = worker.build(program, options).kernels

    def settled(match: re.Match[str]) -> str:
        if match[1] not in _CONDITIONS:
            return match[0]
        value = int(f"clkit_branch_{match.start()}" in taken)
        return f"#{'elif' if match[1] == 'elif' else 'if'} {value}" + "\n" * match[0].count("\n")

    return _DIRECTIVE.sub(settled, text)
