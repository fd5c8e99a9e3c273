"""The parts of a traced source that are worth showing, coloured, each line with its margin."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from pygments.lexers import CLexer
from pygments.token import Token

from clkit.interpreter.launching import Compiled
from clkit.tracing import Finding, LineActivity, LineTraffic, Trace, Traffic
from clkit.viz import style

__all__: list[str] = []

SHORT_FILE, CONTEXT, SHORTEST_GAP = 70, 2, 4  # in lines; a short file is shown whole
WASTEFUL = 2  # times the fewest sectors or passes
ALERT, WARNING = "#d1242f", "#b86e00"

_OPENCL_WORD = re.compile(
    r"(?:__)?(?:kernel|global|local|constant|private)|event_t|bool"
    r"|(?:u?(?:char|short|int|long)|half|float|double)(?:2|3|4|8|16)?"
)
_COMMENT = re.compile(r"\s*(?:$|//|/?\*)")
_COLORS = {
    Token.Comment.Preproc: "#8250df",
    Token.Comment: style.MUTED,
    Token.Keyword: style.BLUE,
    Token.Literal: "#0a7a55",
}

KINDS = dict(zip(_COLORS.values(), ("directive", "comment", "keyword", "literal"), strict=True))

Words = list[tuple[str, str]]  # pieces of text, and their colours
Place = tuple[str, int]  # a file, and a line's number


class Note(NamedTuple):
    """A line of the margin."""

    text: str
    wasteful: bool = False


class Row(NamedTuple):
    """A line of source, or with no number a run of lines that is left out."""

    number: int | None
    words: Words
    margin: list[Note]
    findings: list[Finding]


_GAP = Row(None, [("…", style.MUTED)], [], [])


class Excerpt(NamedTuple):
    title: str
    file: str
    rows: list[Row]


def excerpts(
    trace: Trace, traffic: Traffic, only: int | None = None, *, every_statement: bool = False
) -> Iterator[Excerpt]:
    """One for each file in which a launch has traffic or findings, or else any statement.

    Functions that the kernel does not reach are left out.
    """
    activity = trace.activity(warp_width=traffic.warp_width)
    for stage in (log.stage for log in trace._logs):
        number, launch = stage.number, stage.launch
        if only not in (None, number):
            continue
        ours = [row for row in traffic if row.launch == number]
        findings = [finding for finding in trace.findings if finding.launch == number]
        margins = _margins(ours)
        files = dict.fromkeys([*(f.file for f in findings), *(file for file, _ in margins)])
        reached, unreached = _functions(stage.call.kernel)
        files |= dict.fromkeys(file for file, _ in sorted(reached) if every_statement)
        for line in activity:
            if line.launch == number and (note := _activity(line)):
                margins[line.file, line.line].append(note)
        for file in sorted(files, key=lambda file: file != launch.source.name):
            written = {
                line.number: line.written
                for line in stage.call.kernel.program.lines[::-1]
                if line.file == file and line.written
            }
            lines = _coloured("\n".join(written.get(n + 1, "") for n in range(max(written))))
            faults = [finding for finding in findings if finding.file == file]
            rows = [
                Row(n, words, margins.get((file, n), []), [f for f in faults if f.line == n])
                for n, words in enumerate(lines, start=1)
                if (file, n) not in unreached
            ]
            prefix = f"launch {number}: " if len(trace.plan.launches) > 1 else ""
            is_main = file == launch.source.name
            title = f"{prefix}{launch.entry}, {'in' if is_main else 'through'} {file}"
            if not is_main or len(rows) > SHORT_FILE:
                whole = {n for name, n in reached if name == file and every_statement}
                rows = _abridged(rows, whole)
            yield Excerpt(title, file, rows)


def _functions(kernel: Compiled) -> tuple[set[Place], set[Place]]:
    """The lines of the functions that a kernel reaches, and those of the others."""
    lines, compiler = kernel.program.lines, kernel.compiler
    statements = sorted({compiler.kernel.line, *(node.line for node in compiler.scopes)})
    reached, unreached = set[Place](), set[Place]()
    for first, last in kernel.extents.items():
        is_reached = bisect_left(statements, first) < bisect_right(statements, last)
        while not is_reached and first > 1 and _COMMENT.match(lines[first - 2].written):
            first -= 1  # Its comment goes with it.
        (reached if is_reached else unreached).update(one[:2] for one in lines[first - 1 : last])
    return reached, unreached - reached


def _margins(traffic: list[LineTraffic]) -> dict[tuple[str, int], list[Note]]:
    """The notes for each file and line. A call points to the helper's lines that do its work."""
    margins: dict[tuple[str, int], list[Note]] = defaultdict(list)
    through: dict[tuple[tuple[str, int], str], list[LineTraffic]] = defaultdict(list)
    for row in traffic:
        margins[row.file, row.line].append(Note(row._summary, row.waste >= WASTEFUL))
        for caller in sorted(row._callers):
            through[caller, row._access].append(row)
    for (caller, access), (first, *others) in through.items():
        place = "line " if first.file == caller[0] else f"{PurePath(first.file).name}:"
        more = f" and {len(others)} more" if others else ""
        margins[caller].append(Note(f"{access}: see {place}{first.line}{more}"))
    return margins


def _activity(line: LineActivity) -> Note | None:
    facts = [f"{line._share} of lanes active"] * (line.share < 1)
    facts += [f"{line.flops:,} FLOP"] * (line.flops > 0)
    return Note(", ".join(facts), line.share <= 1 / WASTEFUL) if facts else None


def attendance(finding: Finding) -> list[str]:
    """Who of a group reached a divergent barrier, as rows of marks. Empty if it is not one."""
    if finding.arrived is None or len(finding.arrived) == len(finding.items):
        return []
    marks = "".join(np.where(np.isin(finding.items, finding.arrived), "●", "○"))
    width = 32 if len(marks) <= 256 else 64
    key = "the group's work-items: ● reaches it, ○ does not"
    return [*(marks[n : n + width] for n in range(0, len(marks), width)), key]


def _abridged(rows: list[Row], numbers: set[int]) -> list[Row]:
    """The rows with these numbers, and those near a note or a finding."""
    marked = {n for n, row in enumerate(rows) if row.margin or row.findings}
    near = {n + step for n in marked for step in range(-CONTEXT, CONTEXT + 1)}
    places = [n for n, row in enumerate(rows) if n in near or row.number in numbers]
    kept = [rows[place] for place in places[:1]]
    for previous, place in pairwise(places):
        between = rows[previous + 1 : place]
        kept += [*(between if len(between) < SHORTEST_GAP else [_GAP]), rows[place]]
    return kept


@lru_cache(maxsize=32)
def _coloured(text: str) -> list[Words]:
    lines: list[Words] = [[]]
    for token, value in CLexer(stripnl=False, ensurenl=True, tabsize=4).get_tokens(text):
        kind = Token.Keyword if token in Token.Name and _OPENCL_WORD.fullmatch(value) else token
        color = next((color for family, color in _COLORS.items() if kind in family), style.INK)
        for place, piece in enumerate(value.split("\n")):
            if place:
                lines.append([])
            if piece:
                lines[-1].append((piece, color))
    return lines[:-1]
