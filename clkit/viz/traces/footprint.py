"""What one work-item read and wrote: on each tensor, and beside it in blocked memory."""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from clkit._display import format_shape
from clkit._drawing import draws
from clkit.errors import ArgumentError, Unsupported
from clkit.tracing import Footprint, Touched
from clkit.viz import cells, style
from clkit.viz.memory import arrange_memory, paint_memory
from clkit.viz.traces.sheet import MARGIN, Sheet, Window, clipped, numbered, tint

__all__ = ["plot_footprint"]

WIDTH, GUTTER, HEADER, FOOTER, TITLE = 10.0, 0.4, 0.8, 0.4, 0.53
PANEL_WIDTH, PANEL_HEIGHT = (WIDTH - 2 * MARGIN - GUTTER) / 2, 2.6
LARGEST_CELL, SMALL_CELL = 26 * cells.PIXEL, 10 * cells.PIXEL
_CHARACTER = 0.066
_COUNTS = "Each array has its shape, and how many places the item and its group touch."
_READ = (style.FAINT, tint(style.SKY, 0.5), style.BLUE)
_WRITTEN = (style.FAINT, tint(style.ORANGE, 0.35), style.RED)


class _Panel(NamedTuple):
    name: str
    touched: Touched
    write: bool
    window: Window
    in_memory: bool
    grid: cells.Grid | None  # None if it is too large to draw

    @property
    def title(self) -> str:
        if self.in_memory:
            return (
                f"{self.name} {'as an image' if self.touched.layout.image_shape else 'in memory'}"
            )
        space = "local " if self.touched.space == "local" else ""
        part = "" if self.window.is_whole else self.window
        return f"{'writes' if self.write else 'reads'} {space}{self.name}{part}"

    @property
    def detail(self) -> str:
        layout = self.touched.layout
        if self.in_memory:
            return layout.name
        own, shared = map(np.count_nonzero, (self.touched.by_item, self.touched.by_group))
        too_large = "; too large to draw" * (self.grid is None)
        counts = f"{own:,} by the item, {shared:,} by its group"
        return f"{format_shape(layout.shape)}: {counts}{too_large}"

    @property
    def width(self) -> float:
        words = max(len(self.detail), 1.5 * len(self.title)) * _CHARACTER
        return min(max(words, self.grid.width if self.grid else 0), PANEL_WIDTH)

    @property
    def height(self) -> float:
        return TITLE + (self.grid.height if self.grid else 0) + 0.15


@draws(Footprint)
def plot_footprint(footprint: Footprint, buffers: Iterable[str] | str | None = None) -> Figure:
    # Writes to local memory are shown only on request: they mirror the reads that fill it.
    arrays = [(name, touched, False) for name, touched in footprint.reads.items()]
    arrays += [
        (name, touched, True)
        for name, touched in footprint.writes.items()
        if touched.space != "local" or buffers is not None
    ]
    if buffers is not None:
        names = (
            list(buffers) if np.iterable(buffers) and not isinstance(buffers, str) else [buffers]
        )
        known = [*dict.fromkeys(name for name, _, _ in arrays)]
        if unknown := [name for name in names if name not in known]:
            raise ArgumentError(
                f"This work-group does not use {unknown[0]!r}. It uses: {', '.join(known)}."
            )
        arrays = [array for array in arrays if array[0] in names]

    # Arrays are easier to compare at one scale, unless that would make them all tiny.
    fitted = (panel.grid for array in arrays for panel in _panels(*array, LARGEST_CELL))
    cell = max(min((grid.cell for grid in fitted if grid), default=0), SMALL_CELL)
    rows = list(_flow([_panels(*array, cell) for array in arrays]))
    heights = [max(panel.height for panel in row) for row in rows]
    sheet = Sheet(WIDTH, HEADER + sum(heights) + FOOTER)
    element = footprint._element
    detail = f"It writes {element[0]}{list(element[1])}. " if element else ""
    sheet.heading(f"Footprint of {footprint._who}", f"{detail}{_COUNTS}")
    y = HEADER
    for row, height in zip(rows, heights, strict=True):
        x = MARGIN
        for panel in row:
            is_chosen = element is not None and panel.write and panel.name == element[0]
            _paint(sheet, x, y, panel, element[1] if element and is_chosen else None)
            x += panel.width + GUTTER
        y += height
    sheet.key(
        [
            (_READ[2], "read by the work-item"),
            (_READ[1], "read by the rest of its group"),
            (_WRITTEN[2], "written by the work-item"),
            (_WRITTEN[1], "written by the rest of its group"),
        ]
    )
    return sheet.figure


def _panels(name: str, touched: Touched, write: bool, cell: float) -> list[_Panel]:
    """The tensor, and its memory too unless that is in the same order or the tensor is cropped."""
    layout = touched.layout
    window = Window(layout, layout.unpack(touched.by_group) > 0)
    arrangements: list[Any] = [window.arrange]
    if window.is_whole and not layout.is_plain:
        arrangements.append(partial(arrange_memory, layout))
    panel = partial(_Panel, name, touched, write, window)
    try:
        cells.check_count(layout.size if window.is_whole else math.prod(window.shape), name)
        grids = [cells.fit(a, PANEL_WIDTH, PANEL_HEIGHT, cell) for a in arrangements]
    except Unsupported:
        return [panel(False, None)]
    return [panel(place == 1, grid) for place, grid in enumerate(grids)]


def _flow(groups: list[list[_Panel]]) -> Iterator[list[_Panel]]:
    """Fill rows like lines of text, never parting a tensor from its memory."""
    row: list[_Panel] = []
    for group in groups:
        if row and sum(panel.width + GUTTER for panel in row + group) > WIDTH + 1e-6:
            yield row
            row = []
        row = row + group
    if row:
        yield row


def _paint(sheet: Sheet, x: float, y: float, panel: _Panel, highlight: Any) -> None:
    sheet.write(x, y + 0.13, clipped(panel.title, 46), size=style.TITLE_SIZE, weight="bold")
    sheet.write(x, y + 0.33, panel.detail, size=style.SMALL_SIZE, color=style.MUTED)
    if panel.grid is None:
        return
    touched, layout = panel.touched, panel.touched.layout
    shades = np.sign(touched.by_group) + np.sign(touched.by_item)
    ax = sheet.panel(x, y + TITLE, PANEL_WIDTH, panel.grid.height + 0.001)
    colors = numbered(_WRITTEN if panel.write else _READ)
    look: dict[str, Any] = {"colors": colors, "cell": panel.grid.cell}
    if panel.in_memory:
        untouched_padding = layout.padding_mask() & (shades == 0)
        paint_memory(
            ax, layout, np.ma.array(shades, mask=untouched_padding), highlight=highlight, **look
        )
    else:
        window = panel.window
        shown = layout.unpack(shades)[window.slices]
        window.paint(ax, shown, highlight=window.index(highlight), **look)
