"""The one style of every figure: its colours, its type sizes, and how a notebook shows it.

    fig = style.figure(7, 3)
    left, right = fig.subplots(1, 2)      # axes are styled as they are added
    style.title(left, "Throughput")
    left.set_xlabel(style.literal(name))  # for any text that a user wrote

Nothing here touches pyplot or matplotlib's global settings, so a user's own plots keep their look.
"""

from base64 import b64encode
from html import escape
from io import BytesIO
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image

from clkit.viz import theming

__all__ = ["PALETTE", "categorical", "figure", "literal", "png", "title"]

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
RED = "#d55e00"
PURPLE = "#cc79a7"
SKY = "#56b4e9"
YELLOW = "#f0e442"
SLATE = "#5f6b7a"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW, SLATE)

BACKGROUND = "#ffffff"
INK = "#1c2128"  # text, and outlines that must stand out
MUTED = "#59636e"  # ticks and secondary text
RULE = "#b6bec7"  # spines and hatching
FAINT = "#e9ecef"  # grid lines, and cells with nothing to say

SEQUENTIAL = colormaps["viridis"]

TITLE_SIZE = 11
LABEL_SIZE = 9.5
SMALL_SIZE = 8.5
MONOSPACE = "DejaVu Sans Mono"

DPI = 100  # a notebook shows an inch as this many CSS pixels
SHARPNESS = 1.5  # and its PNG holds this many pixels for each of those
PIXEL = 1 / (DPI * SHARPNESS)  # in inches
PHOTOGRAPH_COLORS = 12000  # a plot has fewer, even counting its smoothed edges


class StyledFigure(Figure):
    """A Figure that styles the axes added to it, and shows itself in a notebook as a PNG."""

    def add_subplot(self, *args: Any, **kwargs: Any) -> Any:
        return _style_axes(super().add_subplot(*args, **kwargs))

    def add_axes(self, *args: Any, **kwargs: Any) -> Any:
        return _style_axes(super().add_axes(*args, **kwargs))

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        return {"image/png": themed_png(self), "text/plain": "<Figure>"}, png_metadata(self)

    def _ipython_display_(self) -> None:
        # Once pyplot has been used, its own formatter for figures would overrule the bundle.
        from IPython.display import display

        data, metadata = self._repr_mimebundle_()
        display(data, metadata=metadata, raw=True)


def figure(width: float = 7.0, height: float = 4.0, *, layout: Any = "constrained") -> Figure:
    """An empty styled figure, sized in inches."""
    result = StyledFigure(figsize=(width, height), dpi=DPI, facecolor=BACKGROUND, layout=layout)
    FigureCanvasAgg(result)
    return result


def png(fig: Figure) -> bytes:
    """The figure as a compact, opaque PNG."""
    image = _compact(fig)
    image.info.pop("transparency", None)
    return encoded(image if image.mode == "P" else image.convert("RGB"))


def themed_png(fig: Figure) -> bytes:
    """The same for a notebook, where it can follow the theme. theming.py says how."""
    return encoded(_compact(fig))


def png_metadata(fig: Figure) -> dict[str, Any]:
    return {"image/png": {"width": round(fig.get_figwidth() * DPI), "clkit_themed": True}}


def encoded(image: Image.Image) -> bytes:
    file = BytesIO()
    image.save(file, "png")
    return file.getvalue()


def literal(text: object) -> str:
    """`text` in a form that matplotlib draws as it is, never as mathematics."""
    return str(text).replace("$", r"\$")


def title(axes: Axes, text: str) -> None:
    """Give `axes` a title in the project's style. The text is never read as mathematics."""
    axes.set_title(literal(text), loc="left", size=TITLE_SIZE, weight="bold", color=INK)


def categorical(numbers: ArrayLike) -> np.ndarray:
    """An RGBA colour for each integer. Neighbours differ; the palette repeats every 8."""
    return to_rgba_array(PALETTE)[np.asarray(numbers) % len(PALETTE)]


def html_image(fig: Figure, description: str) -> str:
    """The figure as an HTML element, for a result that shows text beside it."""
    data, width = b64encode(themed_png(fig)).decode(), round(fig.get_figwidth() * DPI)
    look = f'class="clkit-themed" width="{width}" alt="{escape(description)}"'
    return f'<img src="data:image/png;base64,{data}" {look}>'


def _compact(fig: Figure) -> Image.Image:
    image = _render(fig, DPI * SHARPNESS)
    if image.getcolors(PHOTOGRAPH_COLORS) is None:
        # A palette would spoil a photograph, so it saves its bytes on resolution instead.
        return _render(fig, DPI)
    return theming.with_palette(image)


def _render(fig: Figure, dpi: float) -> Image.Image:
    canvas = FigureCanvasAgg(fig)
    original = fig.dpi
    fig.set_dpi(dpi)
    try:
        with theming.without_paper(fig):
            canvas.draw()
        return theming.on_paper(Image.fromarray(np.asarray(canvas.buffer_rgba())), fig)
    finally:
        fig.set_dpi(original)


def _style_axes(axes: Axes) -> Axes:
    axes.set_facecolor(BACKGROUND)
    axes.set_prop_cycle(color=PALETTE)
    axes.set_axisbelow(True)
    for side, spine in axes.spines.items():
        spine.set(color=RULE, visible=side not in ("top", "right"))
    axes.tick_params(
        which="both", color=RULE, labelcolor=MUTED, labelsize=SMALL_SIZE, grid_color=FAINT
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.label.set(color=INK, size=LABEL_SIZE)
    return axes
