"""Paint a value for each element on linear memory, in the order that a layout stores them.

Memory reads like a page: left to right, then down. Lines and gaps follow the layout's own
blocks, so that the same slot of every block falls in the same column.
"""

from collections.abc import Sequence
from functools import partial
from math import prod

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import to_rgba
from numpy.typing import ArrayLike

from clkit.errors import ArgumentError
from clkit.layouts import Layout
from clkit.viz import cells, style
from clkit.viz.cells import CAPTION_CHARACTER, CAPTION_HEIGHT, Caption, Grid
from clkit.viz.images import arrange_image, has_rows

__all__ = ["paint_memory"]

MAX_SECTIONS = 8
ROOMY_CELL = 34 * cells.PIXEL
TINY_PADDING = "#f0f2f4"  # for cells too small to strike out


def paint_memory(
    ax: Axes,
    layout: Layout,
    values: ArrayLike,
    *,
    colors: ScalarMappable | None = None,
    labels: ArrayLike | None = None,
    highlight: Sequence[int] | None = None,
    cell: float | None = None,
) -> Grid:
    """Draw `values` where `layout` stores them, as large as fits in `ax`. Padding is struck out.

    `values` and `labels` have the layout's shape, or are flat with one entry for each place in
    memory, which paints the padding too. The rest is as in `paint_tensor`, and `highlight` is
    still a logical index. The result says where each cell is, by offset.
    """
    cells.check_count(layout.size, repr(layout))
    data = cells.as_values(values)
    padding = layout.padding_mask()
    absent = _in_memory(layout, np.ma.getmaskarray(data), True, "values")
    stored = np.ma.array(_in_memory(layout, data.data, 0, "values"), mask=absent)
    texts = None if labels is None else _in_memory(layout, np.asarray(labels, object), "", "labels")
    marked = None if highlight is None else cells.one_offset(layout, highlight)

    grid = cells.fit(partial(arrange_memory, layout), *cells.size_in_inches(ax), cell)
    rgba = cells.to_colors(stored, colors)
    struck = grid.cell >= cells.SMALLEST_STRIKE
    rgba[padding & absent] = to_rgba(style.BACKGROUND if struck else TINY_PADDING)
    cells.draw(ax, grid, rgba, texts)
    if struck:
        cells.strike(ax, grid, padding)
    if marked is not None:
        grid.outline(ax, marked)
    return grid


def arrange_memory(layout: Layout, width: float, cell: float) -> Grid:
    """Place cells of one size in lines of at most `width` inches, with offsets down the side."""
    if layout.size == 0:
        return Grid(np.empty(0), np.empty(0), cell, (Caption(0, cell / 2, "no memory"),))

    if has_rows(layout):
        return arrange_image(layout, width, cell)

    extents = layout.storage_shape
    figures = len(str(layout.size - 1))
    indent = cells.gap((figures + 1) * CAPTION_CHARACTER, cell)
    # A run is one sweep of the innermost digit, such as the 4 slots of a pixel in NC4HW4.
    run = next((extent for extent in reversed(extents) if extent > 1), 1)
    space = 0.22 * cell if cell >= cells.SMALLEST_SQUARE else 0
    room = int((width - indent + space) / (cell + space / run) + 1e-6)
    per_line = _line_length(extents, run, max(room, 1), can_shrink=cell >= ROOMY_CELL)

    # A section is a few whole lines in which the outer digits do not change.
    depth = 0
    for outer in range(1, len(extents)):
        lines, rest = divmod(prod(extents[outer:]), per_line)
        if prod(extents[:outer]) <= MAX_SECTIONS and not rest and lines >= max(2, 0.25 / cell):
            depth = outer
    sections, per_section = prod(extents[:depth]), prod(extents[depth:])
    heading = cells.gap(CAPTION_HEIGHT + 0.05, cell) if sections > 1 else 0

    offsets = np.arange(layout.size)
    line, column = np.divmod(offsets, per_line)
    x = indent + column * cell + (column // run * space if per_line % run == 0 else 0)
    y = line * cell + offsets // per_section * heading
    y += cells.gap(CAPTION_HEIGHT, cell) if sections > 1 else 0

    captions = []
    for start in range(0, layout.size if sections > 1 else 0, per_section):
        digits = zip(layout.storage_axes[:depth], np.unravel_index(start, extents), strict=False)
        name = ", ".join(f"{digit}={value}" for digit, value in digits)
        captions.append(Caption(indent, y[start] - CAPTION_HEIGHT / 2, name))
    step = per_line * cells.every(0.15, cell)
    for first in range(0, layout.size, per_section):
        for start in range(first, first + per_section, step):
            captions.append(Caption(0, y[start] + cell / 2, f"{start:>{figures}}"))
    return Grid(x, y, cell, tuple(captions))


def _line_length(extents: tuple[int, ...], run: int, room: int, can_shrink: bool) -> int:
    """How many cells to a line. Best is a whole sweep of the inner digits; next, an even part."""
    if prod(extents) <= room:
        return prod(extents)
    sweep = even = 1
    for extent in reversed(extents):
        if sweep * extent > room:
            if can_shrink and sweep * extent <= 1.7 * room:
                return sweep * extent  # too long for these cells, but worth smaller ones
            even = sweep * max(n for n in range(1, room // sweep + 1) if extent % n == 0)
            break
        sweep *= extent
    if even >= 0.4 * room:
        return even
    return room - room % run if run <= room else room


def _in_memory(layout: Layout, array: np.ndarray, fill: object, what: str) -> np.ndarray:
    if array.shape == layout.shape:
        return layout.pack(array, fill)
    if array.shape == (layout.size,):
        return array
    raise ArgumentError(
        f"{what} has shape {array.shape}. For {layout!r}, give shape {layout.shape} "
        f"or ({layout.size},)."
    )
