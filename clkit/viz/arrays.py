"""Plain figures of plain arrays: photographs, small tensors and curves."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import Locator, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from clkit.errors import ArgumentError
from clkit.viz import cells, style
from clkit.viz.tensor import arrange_tensor, paint_tensor

__all__ = ["plot_images", "plot_lines", "plot_tensors", "plot_timelines"]

MAX_PANELS = 8
WIDTH = 9.0  # inches
_MOST_LABELS = 400
_MOST_TICKS = 12


def plot_images(images: Mapping[str, ArrayLike]) -> Figure:
    """Pictures side by side, by title: colour (3, H, W) or grey (H, W), from 0 to 1."""
    pictures = _arrays("images", images)
    for title, picture in pictures.items():
        if not picture.size or picture.ndim < 2 or picture.shape[:-2] not in ((), (1,), (3,)):
            raise ArgumentError(f"{title} has shape {picture.shape}; give (3, H, W) or (H, W).")
    side = min(3.6, WIDTH / len(pictures))
    tallest = max(picture.shape[-2] / picture.shape[-1] for picture in pictures.values())
    fig = style.figure(side * len(pictures), side * min(tallest, 1.5) + 0.35)
    for place, (title, picture) in enumerate(pictures.items(), start=1):
        axes = fig.add_subplot(1, len(pictures), place)
        planes = np.clip(picture, 0, 1).reshape(-1, *picture.shape[-2:])
        shown = planes[0] if len(planes) == 1 else planes.transpose(1, 2, 0)
        axes.imshow(shown, cmap="gray", vmin=0, vmax=1)
        axes.set_axis_off()
        style.title(axes, title)
    return fig


def plot_tensors(tensors: Mapping[str, ArrayLike], axes: Sequence[str] | None = None) -> Figure:
    """Tensors side by side, by title, on one colour scale. Values are written in if they fit."""
    arrays = _arrays("tensors", tensors)
    finite = np.concatenate([array[np.isfinite(array)] for array in arrays.values()])
    low, high = (finite.min(), finite.max()) if finite.size else (0, 1)
    # A colorbar widens a range that is too narrow, which after the painting would be too late.
    scale = Normalize(*Locator().nonsingular(low, high))
    colors = ScalarMappable(scale, style.SEQUENTIAL)
    room = (WIDTH - 1) / len(arrays)
    grids = [
        cells.fit(partial(arrange_tensor, array.shape, _names(array, axes)), room, 4.5)
        for array in arrays.values()
    ]
    titled = zip(grids, arrays, strict=True)
    widths = [max(grid.width, 0.11 * len(title)) + 0.2 for grid, title in titled]
    height = max(grid.height for grid in grids) + 0.3
    total, tall = sum(widths) + 1, max(height, 1.2) + 0.4
    fig = style.figure(total, tall, layout=None)

    left = 0.1
    for (title, array), grid, width in zip(arrays.items(), grids, widths, strict=True):
        panel = fig.add_axes((left / total, 0.05 / tall, (width - 0.1) / total, 1 - 0.5 / tall))
        fig.text(left / total, 1 - 0.28 / tall, style.literal(title), **_TITLE)
        labels = np.char.mod("%.3g", array) if array.size <= _MOST_LABELS else None
        paint_tensor(
            panel, array, axes=_names(array, axes), colors=colors, labels=labels, cell=grid.cell
        )
        left += width
    bar = fig.add_axes(((left + 0.1) / total, 0.25 / tall, 0.12 / total, 1 - 0.75 / tall))
    fig.colorbar(colors, cax=bar, label="value").outline.set_visible(False)
    return fig


def plot_lines(
    x: ArrayLike,
    lines: Mapping[str, ArrayLike],
    *,
    xlabel: str,
    ylabel: str,
    title: str = "",
    log: str = "",
) -> Figure:
    """A curve for each label, over the same x. `log` names the logarithmic axes: "x", "y", "xy"."""
    (places,) = _arrays("x", {"x": x}).values()
    if log not in ("", "x", "y", "xy"):
        raise ArgumentError(f"log is {log!r}; give 'x', 'y' or 'xy'.")
    fig = style.figure(7, 3.4)
    axes = fig.subplots()
    curves = _arrays("lines", lines)
    for number, (label, values) in enumerate(curves.items()):
        if values.shape != places.shape or values.ndim != 1:
            raise ArgumentError(
                f"{label} has shape {values.shape} and x has {places.shape}; give two equal lists."
            )
        marker = "os^DvPX*"[number] if len(places) <= 40 else ""
        axes.plot(places, values, marker=marker, markersize=4.5)
    axes.set(xlabel=style.literal(xlabel), ylabel=style.literal(ylabel))
    axes.set(xscale="log" if "x" in log else "linear", yscale="log" if "y" in log else "linear")
    for axis in (getattr(axes, f"{name}axis") for name in log):
        low, high = axis.get_view_interval()
        steps = (1,) if high > 300 * low else (1, 2, 5) if high > 5 * low else range(1, 10)
        axis.set_major_locator(LogLocator(subs=steps))
        axis.set_major_formatter("{x:g}")
        axis.set_minor_locator(NullLocator())
    if len(places) <= _MOST_TICKS:
        axes.set_xticks(places, [f"{place:g}" for place in places])
    elif "x" not in log and not (places % 1).any():
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 4, 8, 10]))
    if "y" not in log and all((values >= 0).all() for values in curves.values()):
        axes.set_ylim(bottom=0)
    axes.grid(axis="y")
    style.title(axes, title)
    _legend_below(fig, axes.get_lines(), list(curves))
    return fig


def plot_timelines(
    timelines: Mapping[str, ArrayLike], states: Sequence[str], *, rows: str, columns: str
) -> Figure:
    """Who does what when. In each array, by title, a cell is the number of one of the `states`."""
    arrays = _arrays("timelines", timelines)
    colors = to_rgba_array([style.FAINT, style.GREEN, style.ORANGE, style.BLUE, style.PURPLE])
    for title, array in arrays.items():
        known = np.isin(array, range(min(len(states), len(colors)))).all()
        if array.ndim != 2 or not array.size or not known:
            raise ArgumentError(
                f"{title} must be a matrix of the states' numbers, and there may be {len(colors)}."
            )
    widths = [array.shape[1] for array in arrays.values()]
    tallest = max(map(len, arrays.values()))
    fig = style.figure(WIDTH, 1.3 + min(0.2 * tallest, 2.4))
    panels = fig.subplots(1, len(arrays), width_ratios=widths, squeeze=False)[0]
    for axes, (title, array) in zip(panels, arrays.items(), strict=True):
        axes.imshow(colors[array.astype(int)], aspect="auto", interpolation="nearest")
        for axis, count in zip((axes.yaxis, axes.xaxis), array.shape, strict=True):
            axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
            rule = axes.axhline if axis is axes.yaxis else axes.axvline
            for edge in np.arange(0.5, count - 1) if count <= 64 else ():
                rule(edge, color=style.BACKGROUND, linewidth=0.6)
        axes.set_xlabel(style.literal(columns))
        style.title(axes, title)
    panels[0].set_ylabel(style.literal(rows))
    patches = [Patch(color=color) for color in colors[: len(states)]]
    _legend_below(fig, patches, states[: len(colors)])
    return fig


def _legend_below(fig: Figure, handles: Sequence[Artist], labels: Sequence[str]) -> None:
    fig.legend(
        handles,
        [style.literal(label) for label in labels],
        loc="outside lower center",
        ncols=min(len(labels), 4),
        frameon=False,
        fontsize=style.SMALL_SIZE,
        labelcolor=style.INK,
    )


_TITLE: dict = {"size": style.TITLE_SIZE, "weight": "bold", "color": style.INK}


def _names(array: np.ndarray, axes: Sequence[str] | None) -> tuple[str, ...]:
    usual = {1: ("i",), 2: ("row", "column"), 3: tuple("chw"), 4: tuple("nchw")}
    names = tuple(axes or usual.get(array.ndim, (f"axis {n}" for n in range(array.ndim))))
    if len(names) != array.ndim:
        raise ArgumentError(f"axes is {names}, but a tensor has shape {array.shape}. Name each.")
    return names


def _arrays(name: str, given: Mapping[str, ArrayLike]) -> dict[str, np.ndarray]:
    if not isinstance(given, Mapping) or not 1 <= len(given) <= MAX_PANELS:
        raise ArgumentError(
            f"{name} must be a dict of 1 to {MAX_PANELS} arrays by title, such as {{'input': x}}."
        )
    try:
        return {str(title): np.asarray(array, np.float64) for title, array in given.items()}
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"{name} must hold arrays of numbers: {error}.") from None
