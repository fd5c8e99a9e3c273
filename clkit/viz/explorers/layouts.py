"""Type a layout's name and a shape, and follow one element into memory."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from clkit.errors import ArgumentError
from clkit.layouts import Layout
from clkit.viz.explorers import controls
from clkit.viz.explorers.explorer import Explorer, View

SUGGESTIONS = (
    *("nchw", "nhwc", "chwn", "nChw4c", "nChw8c", "NC4HW4", "C4NHW4", "CHW4", "HWC8"),
    *("b_fs_yx_fsv16", "fs_bs_yx_bsv4_fsv32", "OIhw4i4o", "fb", "AB4a4b"),
)


def explore_layout(layout: Layout, settings: Mapping[str, Any]) -> Explorer:
    panel = {
        "name": controls.text("name", layout.name, suggestions=SUGGESTIONS),
        "shape": controls.text("shape", ", ".join(map(str, layout.shape))),
        "element": controls.slider("element", 0, 0),
    }

    def chosen() -> Layout:
        shape = _shape(panel["shape"].value)
        margins = layout.margins if len(shape) == len(layout.shape) else None
        return Layout(panel["name"].value.strip(), shape, margins=margins)

    def adjust() -> None:
        panel["element"].max = max(math.prod(chosen().shape) - 1, 0)

    def draw(element: int, **_: str) -> View:
        shown = chosen()
        index = tuple(map(int, np.unravel_index(element, shown.shape))) if shown.size else None
        return View(data=shown, viewer=shown.view(index))

    return Explorer(draw, panel, settings, adjust=adjust)


def _shape(text: str) -> tuple[int, ...]:
    sizes = re.findall(r"[^\s,x×()\[\]]+", text)
    if not all(size.isdecimal() and len(size) < 10 for size in sizes):
        raise ArgumentError(f"shape is {text!r}; give whole numbers, such as 2, 5, 2, 3.")
    return tuple(map(int, sizes))
