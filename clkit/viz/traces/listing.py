"""A trace as a figure: its source, with traffic in the margin and findings under their lines."""

import textwrap
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_hex, to_rgba_array
from matplotlib.figure import Figure

from clkit._drawing import draws
from clkit.errors import Unsupported
from clkit.tracing import Trace, Traffic
from clkit.viz import style
from clkit.viz.lettering import GLYPH_WIDTH, stamp
from clkit.viz.traces.excerpts import ALERT, WARNING, Row, attendance, excerpts
from clkit.viz.traces.sheet import MARGIN, Sheet, clipped, tint

__all__ = ["plot_listing"]

MAX_LINES, MAX_COLUMNS, NUMBER_COLUMNS = 300, 104, 6
SIZE, LEADING, HEADER, FOOTER = 8.5 / 72, 0.175, 0.8, 0.45
_COLUMN = GLYPH_WIDTH * SIZE
_FAULTY, _BUSY = to_hex(tint(ALERT, 0.08)), to_hex(tint(style.BLUE, 0.06))


class _Line(NamedTuple):
    words: list[tuple[int, str, str]]  # column, text, colour
    background: str | None = None


@draws(Trace)
def plot_listing(trace: Trace, traffic: Traffic, launch: int | None = None) -> Figure:
    shown = list(excerpts(trace, traffic, launch))
    # Only the lines that have a margin need to keep clear of it.
    noted = (row for excerpt in shown for row in excerpt.rows if row.margin)
    lengths = (sum(len(text) for text, _ in row.words) for row in noted)
    margin = NUMBER_COLUMNS + min(max([40, *lengths]), MAX_COLUMNS) + 2
    lines = [
        _Line([(0, text, WARNING)])
        for note in trace.notes
        for text in textwrap.wrap(note, MAX_COLUMNS)
    ]
    for excerpt in shown:
        lines += [_Line([])] * bool(lines) + [
            _Line([(0, clipped(excerpt.title, MAX_COLUMNS), style.MUTED)])
        ]
        lines += [line for row in excerpt.rows for line in _lines(row, margin)]
    lines += [_Line([])] * bool(trace._nan_story)
    for text in trace._nan_story.splitlines():
        lines += [_Line([(0, part, WARNING)]) for part in textwrap.wrap(text, MAX_COLUMNS)]
    if len(lines) > MAX_LINES:
        raise Unsupported(
            f"This listing has {len(lines):,} lines, and a figure takes {MAX_LINES}. Draw one "
            "launch with plot(launch=0), or show the trace itself."
        )

    words = [(y, *word) for y, line in enumerate(lines) for word in line.words]
    columns = max((column + len(text) for _, column, text, _ in words), default=0)
    width, height = max(columns * _COLUMN + 0.05, 8.0), max(len(lines), 1) * LEADING
    sheet = Sheet(width + 2 * MARGIN, HEADER + height + FOOTER)
    sheet.heading(f"Trace of {trace.plan.name}", trace._summary)
    for y, line in enumerate(lines):
        if line.background:
            sheet.box(MARGIN, HEADER + y * LEADING, width, LEADING, line.background)
    ax = sheet.panel(MARGIN, HEADER, width, height)
    ax.set(xlim=(0, width), ylim=(height, 0))
    ax.set_axis_off()
    if words:
        rows, starts, texts, colors = zip(*words, strict=True)
        x, y_middle = np.array(starts) * _COLUMN, (np.array(rows) + 0.45) * LEADING
        stamp(ax, texts, x, y_middle, SIZE, to_rgba_array(colors))
    sheet.key([(None, traffic._label)] * bool(traffic))
    return sheet.figure


def _lines(row: Row, margin: int) -> Iterator[_Line]:
    words, column = [(0, f"{row.number or '':>4}", style.MUTED)], NUMBER_COLUMNS
    end = NUMBER_COLUMNS + MAX_COLUMNS
    for text, color in row.words:
        if column < end:
            words.append((column, clipped(text, end - column), color))
        column += len(text)
    background = _FAULTY if row.findings else _BUSY if row.margin else None
    for note in row.margin:
        color = WARNING if note.wasteful else style.MUTED
        yield _Line([*words, (margin, clipped(note.text, MAX_COLUMNS), color)], background)
        words = []
    if words:
        yield _Line(words, background)
    for finding in row.findings:
        for text, color in (
            (f"{finding.kind}: {finding.message}", ALERT),
            (finding.cause, style.INK),
        ):
            for part in textwrap.wrap(text, MAX_COLUMNS):
                yield _Line([(NUMBER_COLUMNS, part, color)], _FAULTY)
        for marks in attendance(finding):
            yield _Line([(NUMBER_COLUMNS, marks, style.BLUE)], _FAULTY)
