"""The scenes that need no trace: a layout, and the tiles of a Winograd convolution."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from clkit._drawing import draws
from clkit._rounding import ceil_div
from clkit.layouts import Layout
from clkit.viz import cells
from clkit.viz.layouts import shading
from clkit.viz.viewer.page import Scene, Viewer
from clkit.viz.viewer.tensors import Shown, cell_sizes, coordinates

MAX_PLACES = 2**14
EXACT_IN_JAVASCRIPT = 2**53


@draws(Layout, "viewer")
def view_layout(layout: Layout, highlight: Sequence[int] | None, color_by: str | None) -> Viewer:
    offset = None if highlight is None else cells.one_offset(layout, highlight)
    shade, meaning = shading(layout, color_by)
    text = f"{layout._summary()}. {layout._equations()}"

    def scene() -> Scene:
        return {
            "kind": "layout",
            "title": layout._summary(),
            "formula": layout._equations(),
            "coordinates": coordinates(layout.name, layout, layout.axes),
            "digitNames": layout.storage_axes,
            "start": None if offset is None else [*map(str, layout.index(offset))],
            "picture": picture() if 0 < layout.size <= EXACT_IN_JAVASCRIPT else None,
        }

    def picture() -> Scene:
        shown = Shown("", layout, layout.axes, most=MAX_PLACES)
        index = layout.index(shown.places)
        return {
            "tensor": shown.describe(cell_sizes([shown, shown])[0]),
            "shades": np.broadcast_to(shade(index), shown.places.shape).astype(np.uint8),
            "meaning": meaning,
        }

    return Viewer(text, scene, lambda: layout.plot(highlight, color_by=color_by))


def view_tiles(m: int, r: int, image: Any, padding: int, draw: Callable[[], Figure]) -> Viewer:
    """The input has its padding as margins, and both sides have those that whole tiles add."""
    sides = [side + 2 * padding - r + 1 for side in image]
    spare = [ceil_div(side, m) * m - side for side in sides]
    layouts = {
        "input": Layout("ab", image, margins=[(padding, padding + more) for more in spare]),
        "output": Layout("ab", sides, margins=[(0, more) for more in spare]),
    }
    title = f"F({m}×{m}, {r}×{r}): tiles of {m + r - 1}×{m + r - 1} inputs overlap by {r - 1}"

    def scene() -> Scene:
        shown = [
            Shown(name, Layout.plain(x.storage_shape), ("h", "w")) for name, x in layouts.items()
        ]
        cell = min(cell_sizes(shown))
        tensors = [
            one.describe(cell, isPadding=np.uint8(layout.padding_mask()))
            for one, layout in zip(shown, layouts.values(), strict=True)
        ]
        for tensor in tensors:
            tensor["grids"]["tensor"]["captions"] = []  # They would count the padding.
        facts = {"m": m, "r": r, "padding": padding}
        return {"kind": "tiles", "title": title, "tensors": tensors, **facts}

    return Viewer(title, scene, draw)
