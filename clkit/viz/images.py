"""Place a layout's cells as the pixels of its image: a pixel is a little square of channels."""

from math import prod

import numpy as np

from clkit._rounding import ceil_div
from clkit.layouts import Layout
from clkit.viz import cells
from clkit.viz.cells import CAPTION_CHARACTER, CAPTION_HEIGHT, Caption, Grid

__all__: list[str] = []

_MOST_BLOCKS = 32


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
    """Slices and layers go one under another. A wider gap shows where an outer digit changes."""
    *_, height, length, channels = shape = layout.image_shape or ()
    *_, down, across = layout.axes[: len(shape) - 1] if is_own_image(layout) else ("y", "x")
    rows, tall = prod(shape[:-2]), 1 + (channels > 2)
    wide, space = ceil_div(channels, tall), 0.22 * cell * (cell >= cells.SMALLEST_SQUARE)

    def starts(count: int, stride: int, size: int) -> np.ndarray:
        run = next((d.extent for d in layout._digits if d.stride == stride and d.extent > 1), count)
        apart = cells.gap(0.6 * cell, cell) * (count <= _MOST_BLOCKS * run)
        return np.arange(count) * (size * cell + space) + np.arange(count) // run * apart

    names = [f"{down}={row % height}" for row in range(rows)]
    if len(shape) > 3:
        names = [f"z={row // height} {name}" for row, name in enumerate(names)]
    left = cells.gap((len(names[-1]) + 1) * CAPTION_CHARACTER, cell) + starts(
        length, channels, wide
    )
    top = cells.gap(CAPTION_HEIGHT, cell) + starts(rows, length * channels, tall)
    row, column, channel = np.indices((rows, length, channels)).reshape(3, -1)

    label = (len(f"{across}={length - 1}") + 1) * CAPTION_CHARACTER
    captions = [
        Caption(0, top[n] + tall * cell / 2, names[n])
        for n in range(0, rows, cells.every(0.15, tall * cell))
    ] + [
        Caption(left[n], top[0] - CAPTION_HEIGHT / 2, f"{across}={n}")
        for n in range(0, length, cells.every(label, wide * cell))
    ]
    x, y = left[column] + channel % wide * cell, top[row] + channel // wide * cell
    return Grid(x, y, cell, tuple(captions))
