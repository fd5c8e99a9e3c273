"""A figure laid out by hand, in inches from its top left corner. That redraws fast."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize, to_rgba_array
from matplotlib.patches import Rectangle

from clkit.layouts import Layout
from clkit.viz import style
from clkit.viz.cells import Grid
from clkit.viz.images import arrange_image, image_of
from clkit.viz.lettering import GLYPH_WIDTH
from clkit.viz.memory import paint_memory
from clkit.viz.tensor import arrange_tensor, paint_tensor

__all__: list[str] = []

MARGIN = 0.2
LARGEST_WHOLE = 2**15  # elements


class Sheet:
    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.figure = style.figure(width, height, layout=None)

    def write(self, x: float, y: float, text: str, **look: Any) -> None:
        """Write with the baseline just under (x, y). The text is never read as mathematics."""
        look = {"color": style.INK, "size": style.LABEL_SIZE, "parse_math": False, **look}
        self.figure.text(x / self.width, 1 - (y + 0.05) / self.height, text, **look)

    def heading(self, title: str, detail: str, *, monospace: bool = False) -> None:
        room = 72 * (self.width - 2 * MARGIN)
        self.write(MARGIN, 0.28, clipped(title, int(room / 8.2)), size=13, weight="bold")
        look = {"family": style.MONOSPACE} if monospace else {}
        characters = int(room / (style.LABEL_SIZE * (GLYPH_WIDTH if monospace else 0.54)))
        self.write(MARGIN, 0.56, clipped(detail, characters), color=style.MUTED, **look)

    def panel(self, x: float, y: float, width: float, height: float) -> Axes:
        left, bottom = x / self.width, 1 - (y + height) / self.height
        return self.figure.add_axes((left, bottom, width / self.width, height / self.height))

    def box(self, x: float, y: float, width: float, height: float, color: Any) -> None:
        corner = (x / self.width, 1 - (y + height) / self.height)
        box = Rectangle(corner, width / self.width, height / self.height, color=color, linewidth=0)
        box.set(transform=self.figure.transFigure, zorder=-1)
        self.figure.add_artist(box)

    def key(self, entries: Sequence[tuple[Any, str]]) -> None:
        """A row of coloured squares and their meanings, along the bottom."""
        x, y = MARGIN, self.height - 0.22
        for color, meaning in entries:
            if color is not None:
                self.box(x, y - 0.06, 0.13, 0.13, color)
                x += 0.19
            self.write(x, y, meaning, color=style.MUTED, size=style.SMALL_SIZE)
            x += 0.25 + len(meaning) * 0.063


def axis_names(layout: Layout) -> tuple[str, ...]:
    """A bare array's axes are a, b and so on, which are too often the names of buffers too."""
    if layout.name != "plain":
        return layout.axes
    return tuple("ijklmnopqrstuvwxyz"[: len(layout.axes)])


class Window:
    """The part of a tensor to draw: all of it, or of a large one the box around what is `used`."""

    def __init__(self, layout: Layout, used: np.ndarray) -> None:
        self.shape, self.corner = layout.shape, (0,) * len(layout.shape)
        if used.size > LARGEST_WHOLE and used.any():
            places = np.nonzero(used)
            self.corner = tuple(int(along.min()) for along in places)
            self.shape = tuple(int(np.ptp(along)) + 1 for along in places)
        self.is_whole = self.shape == layout.shape
        self.slices = tuple(slice(a, a + n) for a, n in zip(self.corner, self.shape, strict=True))
        # Captions count from the corner, and so read like i−32=0.
        names = zip(axis_names(layout), self.corner, strict=True)
        self.axes = tuple(f"{name}−{start}" if start else name for name, start in names)
        self._image = image_of(layout, self.shape, self.axes)

    def arrange(self, width: float, cell: float) -> Grid:
        if self._image:
            return arrange_image(self._image, width, cell)
        return arrange_tensor(self.shape, self.axes, width, cell)

    def paint(self, ax: Axes, values: np.ndarray, **look: Any) -> None:
        if self._image:
            paint_memory(ax, self._image, values, **look)
        else:
            paint_tensor(ax, values, axes=self.axes, **look)

    def index(self, element: Sequence[int] | None) -> tuple[int, ...] | None:
        """Where an element of the tensor is in the window, if it is."""
        if element is None:
            return None
        index = tuple(map(operator.sub, element, self.corner))
        return index if all(0 <= i < n for i, n in zip(index, self.shape, strict=True)) else None

    def __str__(self) -> str:
        return f"[{', '.join(f'{part.start}:{part.stop}' for part in self.slices)}]"


def clipped(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[: characters - 1]}…"


def tint(color: Any, strength: float) -> Any:
    """A colour, or each of several, thinned with white."""
    return (1 - strength * (1 - to_rgba_array(color))).squeeze()


def numbered(colors: Sequence[Any]) -> ScalarMappable:
    """Paints the value n in colors[n]."""
    return ScalarMappable(Normalize(-0.5, len(colors) - 0.5), ListedColormap(list(colors)))
