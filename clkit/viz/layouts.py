"""The picture of a layout: the logical tensor beside the linear memory that holds it."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgba_array
from matplotlib.figure import Figure

from clkit._display import format_shape
from clkit._drawing import draws
from clkit.errors import ArgumentError
from clkit.layouts import Layout
from clkit.viz import cells, style
from clkit.viz.images import describe_image
from clkit.viz.lettering import GLYPH_WIDTH
from clkit.viz.memory import arrange_memory, paint_memory
from clkit.viz.tensor import arrange_tensor, paint_tensor

__all__ = ["MAX_PLACES", "plot_layout"]

MAX_PLACES = 16384

# In inches.
MARGIN, GUTTER, TENSOR_WIDTH, MEMORY_WIDTH = 0.2, 0.35, 3.85, 5.4
HEADER, FOOTER, TALLEST_PANEL = 1.2, 0.5, 4.6
WIDTH = MARGIN + TENSOR_WIDTH + GUTTER + MEMORY_WIDTH + MARGIN
READABLE_CELL = 31 * cells.PIXEL


@draws(Layout)
def plot_layout(layout: Layout, highlight: Sequence[int] | None, color_by: str | None) -> Figure:
    """Draw `layout`. An element has the same colour and number on both sides."""
    cells.check_count(layout.size, repr(layout), MAX_PLACES)
    offset = None if highlight is None else cells.one_offset(layout, highlight)
    shade, meaning = shading(layout, color_by)
    shades = shade(np.indices(layout.shape))
    numbers = np.arange(shades.size).reshape(layout.shape)
    padding = layout.size - numbers.size

    # Cells are the same size on both sides, unless memory is too crowded to hold numbers.
    memory = cells.fit(partial(arrange_memory, layout), MEMORY_WIDTH, TALLEST_PANEL)
    tensor = cells.fit(
        partial(arrange_tensor, layout.shape, layout.axes),
        TENSOR_WIDTH,
        TALLEST_PANEL,
        largest=max(memory.cell, READABLE_CELL),
    )
    fig = style.figure(WIDTH, HEADER + max(tensor.height, memory.height) + FOOTER, layout=None)

    _write(fig, MARGIN, 0.28, layout.name, size=14, weight="bold")
    formula = layout._equations()
    size = min(style.LABEL_SIZE, 72 * (WIDTH - 2 * MARGIN) / (GLYPH_WIDTH * len(formula)))
    _write(fig, MARGIN, 0.57, formula, family=style.MONOSPACE, size=size)

    sizes = f"({', '.join(layout.axes)}) = {format_shape(layout.shape)}" if layout.shape else ""
    left = _panel(fig, MARGIN, TENSOR_WIDTH, "Tensor", sizes)
    spare = f"{padding:,} padding ({padding / layout.size:.0%})" if padding else "no padding"
    start = WIDTH - MARGIN - MEMORY_WIDTH
    title, extent = "Memory", f"size {layout.size:,}"
    if layout.image_shape:
        title, extent = "Image", describe_image(layout)
    right = _panel(fig, start, MEMORY_WIDTH, title, f"{extent}, {spare}")

    paint: dict[str, Any] = {"colors": _two_tones(), "labels": numbers, "highlight": highlight}
    paint_tensor(left, shades, axes=layout.axes, cell=tensor.cell, **paint)
    paint_memory(right, layout, shades, cell=memory.cell, **paint)

    key = [meaning] if meaning else []
    if cells.label_size(max(tensor.cell, memory.cell), len(str(numbers.size - 1))):
        key.append("Numbers count the elements in logical order.")
    if padding:
        struck = memory.cell >= cells.SMALLEST_STRIKE
        key.append(f"Padding is {'struck out' if struck else 'pale grey'}.")
    _write(fig, MARGIN, fig.get_figheight() - 0.22, "  ".join(key), color=style.MUTED)

    if offset is not None:
        index = layout.index(offset)
        where = ", ".join(f"{axis}={value}" for axis, value in zip(layout.axes, index, strict=True))
        note = f"({where})  →  offset {offset}"
        if layout.image_shape:
            *pixel, channel = map(int, np.unravel_index(offset, layout.image_shape))
            note = f"({where})  →  pixel {tuple(pixel[::-1])}, channel {channel}"
        _write(fig, WIDTH - MARGIN, 0.28, note, ha="right", size=style.TITLE_SIZE)
    return fig


def shading(layout: Layout, color_by: str | None) -> tuple[Callable[[Any], np.ndarray], str]:
    """From coordinates to places in the two-tone palette, and a sentence that explains them."""
    axes, hues = layout.axes, len(style.PALETTE)
    if color_by is not None and not (isinstance(color_by, str) and color_by in axes):
        raise ArgumentError(f"color_by={color_by!r} is not an axis. Use one of {axes}.")
    if not axes:
        return lambda _: np.zeros((), int), ""

    hue = axes.index(color_by) if color_by else _telling_axis(layout)
    meaning = f"Colour shows {axes[hue]}" + f"%{hues}" * (layout.shape[hue] > hues)
    # The tone tells one image, or one filter, from the next.
    has_tones = hue > 0 and layout.shape[0] > 1
    meaning += f", darker where {axes[0]} is odd" * has_tones
    return lambda index: index[hue] % hues + index[0] % 2 * hues * has_tones, f"{meaning}."


def _telling_axis(layout: Layout) -> int:
    """The axis that runs across the slots of a block or, with no blocks, the channels."""
    if len(layout.storage_shape) > len(layout.axes):
        return layout._digits[-1].axis
    if "a" not in layout.axes:  # in abcd, c is only the third letter
        for letter in "cfi":
            if letter in layout.axes:
                return layout.axes.index(letter)
    return min(1, len(layout.axes) - 1)


def _two_tones() -> ScalarMappable:
    """The palette thinned with white: pale, then strong. Both can carry dark text."""
    full = to_rgba_array(style.PALETTE)
    tones = np.concatenate([1 - strength * (1 - full) for strength in (0.4, 0.78)])
    return ScalarMappable(Normalize(-0.5, len(tones) - 0.5), ListedColormap(tones))


def _panel(fig: Figure, x: float, width: float, title: str, detail: str) -> Axes:
    _write(fig, x, HEADER - 0.22, title, size=style.TITLE_SIZE, weight="bold")
    _write(fig, x + 0.85, HEADER - 0.22, detail, size=style.LABEL_SIZE)
    height = fig.get_figheight()
    return fig.add_axes((x / WIDTH, FOOTER / height, width / WIDTH, 1 - (HEADER + FOOTER) / height))


def _write(fig: Figure, x: float, y: float, text: str, **look: Any) -> None:
    """Write with the baseline just under (x, y), in inches from the top left corner."""
    look.setdefault("color", style.INK)
    look.setdefault("size", style.SMALL_SIZE)
    fig.text(x / WIDTH, 1 - (y + 0.05) / fig.get_figheight(), text, **look)
