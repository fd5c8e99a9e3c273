"""Place a layout's cells as the pixels of its image: a pixel is a little square of channels."""

from math import prod

import numpy as np

from clkit._rounding import ceil_div
from clkit.layouts import Layout
from clkit.viz import cells
from clkit.viz.cells import CAPTION_CHARACTER, CAPTION_HEIGHT, Caption, Grid

__all__: list[str] = []

_LONG = 32  # pixels


def has_rows(layout: Layout) -> bool:
    """A 1-D image is drawn as any memory is."""
    return layout.size > 0 and len(layout.image_shape or ()) > 2


def is_own_image(layout: Layout) -> bool:
    """Whether the tensor is the image, so that one picture serves for both."""
    folded = (layout.image_shape or ())[: len(layout.shape)]
    return has_rows(layout) and layout.is_plain and layout.shape == folded


def image_of(layout: Layout, shape: tuple[int, ...], axes: tuple[str, ...]) -> Layout | None:
    """A box of this shape out of a tensor that is its own image, or None for any other tensor."""
    if not is_own_image(layout):
        return None
    return Layout._of_image(shape, len(layout.image_shape or ()) - 1, axes)


def describe_image(layout: Layout) -> str:
    *sides, channels = layout.image_shape or ()
    return f"{' × '.join(map(str, sides[::-1]))} pixels of {channels}"


def arrange_image(layout: Layout, width: float, cell: float) -> Grid:
    """Slices and layers go one under another, and so do the pieces of a long, thin image."""
    *_, height, length, channels = shape = layout.image_shape or ()
    *_, down, across = layout.axes[: len(shape) - 1] if is_own_image(layout) else ("y", "x")
    rows, tall = prod(shape[:-2]), 1 + (channels > 2)
    wide = ceil_div(channels, tall)
    names = [f"{down}={row % height}" for row in range(rows)]
    if len(shape) > 3:
        names = [f"z={row // height} {name}" for row, name in enumerate(names)]
    indent = cells.gap((len(names[-1]) + 1) * CAPTION_CHARACTER, cell)
    heading = cells.gap(CAPTION_HEIGHT, cell)

    run, left = _starts(layout, length, channels, wide, cell)
    top = _starts(layout, rows, length * channels, tall, cell)[1]
    room, per_piece = max(int(np.sum(indent + left + wide * cell <= width)), 1), length
    if length > max(room, _LONG, 4 * rows):
        per_piece = room - room % run if run <= room else room
    piece, column = np.divmod(np.arange(length), per_piece)
    left = indent + left[column]
    drop = heading + piece * (top[-1] + tall * cell + heading + cells.gap(0.05, cell))

    label = (len(f"{across}={length - 1}") + 1) * CAPTION_CHARACTER
    captions = [
        Caption(0, drop[first] + top[n] + tall * cell / 2, names[n])
        for first in range(0, length, per_piece)
        for n in range(0, rows, cells.every(0.15, tall * cell))
    ] + [
        Caption(left[n], drop[n] - CAPTION_HEIGHT / 2, f"{across}={n}")
        for n in np.flatnonzero(column % cells.every(label, wide * cell) == 0)
    ]
    y, x, channel = np.indices((rows, length, channels)).reshape(3, -1)
    corners = left[x] + channel % wide * cell, drop[x] + top[y] + channel // wide * cell
    return Grid(*corners, cell, tuple(captions))


def _starts(
    layout: Layout, count: int, stride: int, size: int, cell: float
) -> tuple[int, np.ndarray]:
    """Along one side: how many pixels make a sweep of its inner digit, and where each begins."""
    run = next((d.extent for d in layout._digits if d.stride == stride and d.extent > 1), count)
    space = 0.22 * cell * (cell >= cells.SMALLEST_SQUARE)
    between_runs = cells.gap(0.6 * cell, cell)
    return run, np.arange(count) * (size * cell + space) + np.arange(count) // run * between_runs
