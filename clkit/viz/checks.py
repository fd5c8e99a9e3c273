"""Where a check failed: a map of the wrong elements, and their spread along each axis."""

from contextlib import suppress
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from clkit._drawing import draws
from clkit._rounding import ceil_div
from clkit.checking import Report
from clkit.errors import Unsupported
from clkit.viz import cells, style
from clkit.viz.tensor import arrange_tensor, paint_tensor

__all__: list[str] = []

WIDTH = 8.0  # inches
MOST_CELLS = 20_000  # A larger tensor shows only its worst plane,
MOST_PIXELS = 200  # at no more than this many cells a side.
STATES = {"right": style.FAINT, "wrong": style.RED, "NaN": style.PURPLE}
_COLORS = ScalarMappable(Normalize(0, 2), ListedColormap(list(STATES.values())))
_USUAL_AXES = {1: ("i",), 2: ("row", "column"), 3: tuple("chw"), 4: tuple("nchw")}


@draws(Report)
def plot_report(report: Report) -> Figure:
    states = np.atleast_1d(report.wrong.astype(np.uint8) + np.isnan(report.got))
    names = _USUAL_AXES.get(states.ndim) or tuple(f"axis {n}" for n in range(states.ndim))
    long_axes = [axis for axis, length in enumerate(states.shape) if length > 1 and states.size]
    heading = f"{np.count_nonzero(states):,} of {states.size:,} elements differ"

    grid, height = None, 3.2
    if states.size <= MOST_CELLS:
        with suppress(Unsupported):  # The shape is too awkward to draw whole.
            grid = cells.fit(partial(arrange_tensor, states.shape, names), WIDTH - 0.4, 4.0)
            height = grid.height + 0.05
    below = 1.45 if long_axes else 0.1
    total = height + below + 0.45
    fig = style.figure(WIDTH, total, layout=None)
    if grid is None:
        axes = fig.add_axes((0.1, (below + 0.4) / total, 0.87, (height - 0.4) / total))
        heading += _draw_worst_plane(axes, states, names)
    else:
        axes = fig.add_axes((0.2 / WIDTH, below / total, 1 - 0.4 / WIDTH, height / total))
        paint_tensor(axes, states, axes=names, colors=_COLORS, cell=grid.cell)

    fig.text(0.2 / WIDTH, 1 - 0.28 / total, heading, size=style.TITLE_SIZE, weight="bold")
    keys = [Patch(color=color, label=state) for state, color in STATES.items()]
    fig.legend(handles=keys, loc="upper right", ncols=3, frameon=False, fontsize=style.SMALL_SIZE)
    for place, axis in enumerate(long_axes):
        share = 0.95 / len(long_axes)
        box = (0.1 + place * share, 0.45 / total, share - 0.08, 0.8 / total)
        profile = fig.add_axes(box, xlabel=names[axis], ylabel="" if place else "wrong")
        _draw_profile(profile, states, axis)
    return fig


@draws(Report, "html")
def report_image(report: Report) -> str:
    """The figure as an HTML element."""
    return style.html_image(plot_report(report), "The wrong elements")


def _draw_worst_plane(axes: Axes, states: np.ndarray, names: tuple[str, ...]) -> str:
    """Returns the words that say which plane it is."""
    states = np.atleast_2d(states)
    counts = np.count_nonzero(states, axis=(-2, -1))
    index = np.unravel_index(np.argmax(counts), np.shape(counts))
    plane = states[index]
    rows, columns = plane.shape
    for axis, length in enumerate((rows, columns)):
        # The maximum of each block, so that a lone wrong element still shows.
        plane = np.maximum.reduceat(plane, _block_starts(length), axis)
    extent = (-0.5, columns - 0.5, rows - 0.5, -0.5)
    axes.imshow(_COLORS.to_rgba(plane), extent=extent, aspect="auto", interpolation="nearest")
    axes.set(xlabel=names[-1], ylabel=names[-2] if len(names) > 1 else "")
    for axis_line in (axes.xaxis, axes.yaxis):
        axis_line.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    where = ", ".join(f"{name}={value}" for name, value in zip(names, index, strict=False))
    return f", most at {where}" if where else ""


def _draw_profile(axes: Axes, states: np.ndarray, axis: int) -> None:
    others = tuple(other for other in range(states.ndim) if other != axis)
    length, starts = states.shape[axis], _block_starts(states.shape[axis])
    counts = np.add.reduceat((states > 0).sum(axis=others), starts)
    axes.stairs(counts, np.append(starts, length) - 0.5, fill=True, color=style.RED)
    axes.set(xlim=(-0.5, length - 0.5), ylim=(0, max(counts.max(), 1)))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.yaxis.set_major_locator(MaxNLocator(2, integer=True))


def _block_starts(length: int) -> np.ndarray:
    return np.arange(0, length, ceil_div(length, MOST_PIXELS))
