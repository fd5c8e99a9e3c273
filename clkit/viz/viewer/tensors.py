"""An array for the viewer: which of its places are shown, where their cells go, and their values.

The cells are placed by the code that places them in the figures.
"""

from dataclasses import replace
from math import prod, sqrt
from typing import Any

import numpy as np

from clkit.layouts import Layout
from clkit.runtime.handover import format_value
from clkit.viz import cells, style
from clkit.viz.cells import CAPTION_CHARACTER, Caption, Grid
from clkit.viz.images import arrange_image, image_of
from clkit.viz.memory import ROOMY_CELL, arrange_memory
from clkit.viz.tensor import arrange_tensor
from clkit.viz.viewer.page import Scene

MAX_CELLS = 2**17  # for all the arrays of a scene
MAX_STRAYS = 8
WIDTH, AREA = 5.0, 8.0  # of the pane, in inches, and how much of it cells should cover

NO_PLACES = np.zeros(0, np.int64)


class Shown:
    """`places` are the offsets that have cells, ascending. Some may lie outside the array."""

    def __init__(
        self,
        name: str,
        layout: Layout,
        axes: tuple[str, ...],
        *,
        most: int = MAX_CELLS,
        used: np.ndarray = NO_PLACES,
    ) -> None:
        """Of an array with more than `most` places, a part is shown, from those that are `used`."""
        self.name, self.layout, self.axes = name, layout, axes
        is_inside = (used >= 0) & (used < layout.size)
        strays = np.unique(used[~is_inside])
        nearest = np.argsort(np.maximum(-strays, strays - layout.size), kind="stable")
        self.strays = np.sort(strays[nearest[:MAX_STRAYS]])
        self.box, self.window = [range(n) for n in layout.shape], range(layout.size)
        if layout.size > most:
            self.box = _box(layout, used[is_inside], most // 2)
            first = int(used[is_inside].min()) if is_inside.any() else 0
            self.window = self.window[first:][: min(most // 2, prod(map(len, self.box)))]
        self._of_box = np.ravel(layout.offset(np.ix_(*self.box))) if layout.size else NO_PLACES
        self._of_window = np.arange(self.window.start, self.window.stop)
        self.places = np.union1d(self._of_box, np.append(self._of_window, self.strays))

    @property
    def is_whole(self) -> bool:
        return len(self.window) == self.layout.size

    def describe(self, cell: float, **more: Any) -> Scene:
        layout, shape = self.layout, tuple(map(len, self.box))
        if image := image_of(layout, shape, self.axes):
            tensor = arrange_image(image, WIDTH, cell)
        else:
            tensor = arrange_tensor(shape, self.axes, WIDTH, cell)
        if any(along.start for along in self.box):  # Its captions would count from the corner.
            tensor = replace(tensor, captions=())
        if self.is_whole:  # With the largest cells, memory makes its lines too long for values.
            memory = arrange_memory(layout, WIDTH, min(cell, ROOMY_CELL - style.PIXEL))
        else:
            memory = _from(self.window.start, len(self.window), cell)
        if len(shape) == 1 and layout.is_plain and self.box == [self.window]:
            tensor = memory  # the same cells, in less room
        box = ", ".join(f"{along.start}:{along.stop}" for along in self.box)
        window = f"offsets {self.window.start:,} to {self.window.stop - 1:,}"
        inside = self.places.clip(0, max(layout.size - 1, 0))
        return {
            **coordinates(self.name, layout, self.axes),
            "places": self.places,
            "isPadding": np.uint8(np.ravel(_is_padding(layout, inside)) & (inside == self.places)),
            "grids": {
                "tensor": self._grid(tensor, self._of_box, f"only [{box}]"),
                "memory": self._grid(memory, self._of_window, f"only {window}"),
            },
            **more,
        }

    def rows(self, numbers: np.ndarray, unset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From all of an array's numbers and flags, a row of each for every place shown."""
        if not (size := self.layout.size):
            return np.zeros((len(self.places), 1)), np.ones((len(self.places), 1), bool)
        inside = self.places.clip(0, size - 1)
        is_stray = (inside != self.places)[:, None]
        return numbers.reshape(size, -1)[inside], unset.reshape(size, -1)[inside] | is_stray

    def _grid(self, grid: Grid, places: np.ndarray, part: str) -> Scene:
        x, y, captions, cell = grid.x.ravel(), grid.y.ravel(), [*grid.captions], grid.cell
        if len(self.strays):
            size = max(cell, 0.16)
            top, left = grid.height + 0.06, 9 * CAPTION_CHARACTER
            captions.append(Caption(0, top + cell / 2, "outside"))
            x = np.append(x, left + size * np.arange(len(self.strays)))
            y = np.append(y, np.full(len(self.strays), top))
        grid = Grid(x, y, cell, tuple(captions))
        ends = (one.x + len(one.text) * CAPTION_CHARACTER for one in captions)
        return {
            "pixels": cell * style.DPI,
            "width": max([grid.width, *ends]) / cell,
            "height": grid.height / cell,
            "x": np.int64(np.rint(100 * x / cell)),
            "y": np.int64(np.rint(100 * y / cell)),
            "shows": np.searchsorted(self.places, np.append(places, self.strays)),
            "captions": [(one.x / cell, one.y / cell, one.text) for one in captions],
            "part": "" if self.is_whole else part,
        }


def coordinates(name: str, layout: Layout, axes: tuple[str, ...]) -> Scene:
    """What turns an index into an offset. Numbers go as text, since they may pass 2**53."""
    return {
        "name": name,
        "axes": axes,
        "shape": [*map(str, layout.shape)],
        "margins": [str(before) for before, _ in layout.margins],
        "isImage": layout.image_shape is not None,
        "size": str(layout.size),
        "digits": [(d.axis, str(d.divisor), str(d.extent), str(d.stride)) for d in layout._digits],
    }


def cell_sizes(arrays: list[Shown]) -> list[float]:
    """A large array gets more of the pane than a small one, but smaller cells."""
    counts = [max(len(array.window), 1) for array in arrays]
    unit = AREA / max(sum(map(sqrt, counts)), 1)
    wanted = (sqrt(unit / sqrt(count)) for count in counts)
    return [next((c for c in cells.CELL_SIZES if c <= most), style.PIXEL) for most in wanted]


def describe_values(numbers: np.ndarray, unset: np.ndarray) -> Scene:
    """Each row is one value: a number, or a vector. What JavaScript cannot hold goes as text."""
    numbers = numbers.astype(np.uint8) if numbers.dtype == bool else numbers
    kind, texts, width = numbers.dtype.kind, None, numbers.shape[1]
    if kind not in "fiu" or (kind != "f" and numbers.dtype.itemsize > 4):
        known: dict[str, int] = {}
        found = [known.setdefault(format_value(value), len(known)) for value in numbers.ravel()]
        numbers, texts = np.array(found, np.int64), list(known)
    elif numbers.dtype == np.float16:
        numbers = numbers.astype(np.float32)
    return {"numbers": numbers, "unset": np.uint8(unset), "width": width, "texts": texts}


def _is_padding(layout: Layout, places: np.ndarray) -> np.ndarray:
    if layout.size == prod(layout.shape):
        return np.zeros(len(places), bool)
    return layout.index(places)[0] < 0


def _box(layout: Layout, used: np.ndarray, most: int) -> list[range]:
    """Around the elements that are used, with its longest side halved until it is small enough."""
    found = [along[along >= 0] for along in layout.index(used)]
    box = [
        range(int(along.min()), int(along.max()) + 1) if len(along) else range(size)
        for along, size in zip(found, layout.shape, strict=True)
    ]
    while prod(map(len, box)) > most:
        axis = max(range(len(box)), key=lambda axis: len(box[axis]))
        box[axis] = box[axis][: (len(box[axis]) + 1) // 2]
    return box


def _from(first: int, count: int, cell: float) -> Grid:
    """Plain memory whose offsets start at `first`."""
    grid = arrange_memory(Layout.plain((count,)), WIDTH, cell)
    wider = cells.gap((len(str(first + count)) - len(str(count - 1))) * CAPTION_CHARACTER, cell)
    captions = (one._replace(text=str(first + int(one.text))) for one in grid.captions if count)
    return Grid(grid.x + wider, grid.y, cell, tuple(captions))
