"""The landscape of a search: a cell for each candidate, coloured by how far it is from the best."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axis import Axis
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from clkit._display import format_seconds
from clkit._drawing import draws
from clkit.measuring.tune import Tuning, describe
from clkit.viz import style
from clkit.viz.speed.timings import footnote, label_logarithmic, shorten

_MOST_LETTERED = 24, 10  # rows and columns


@draws(Tuning)
def plot_tuning(tuning: Tuning) -> Figure:
    down, across = _split(tuning)
    rows, columns = (_places(tuning, names) for names in (down, across))
    lettered = len(rows) <= _MOST_LETTERED[0] and len(columns) <= _MOST_LETTERED[1]
    fig = style.figure(
        min(max(3 + 0.8 * len(columns), 6.5), 9.5), min(max(1.7 + 0.4 * len(rows), 2.6), 9)
    )
    axes = fig.add_subplot()

    times = [candidate.seconds for candidate in tuning if candidate.measurement]
    least = min(times, default=1.0)
    slowness = np.full((len(rows), len(columns)), np.nan)
    most = max([2.0, *(seconds / least for seconds in times)])
    scale = LogNorm(1, most)
    for candidate in tuning:
        row = rows[tuple(candidate.options.get(name) for name in down)]
        column = columns[tuple(candidate.options.get(name) for name in across)]
        corner = column - 0.5, row - 0.5
        if candidate.measurement:
            slowness[row, column] = ratio = candidate.seconds / least
            text, color = format_seconds(candidate.seconds), style.INK
            color = style.BACKGROUND if scale(ratio) > 0.45 else color
        else:
            hatch = None if lettered else "////"
            axes.add_patch(
                Rectangle(corner, 1, 1, fc=style.FAINT, ec=style.BACKGROUND, hatch=hatch)
            )
            text = candidate.status.replace("not ", "not\n")
            color = style.MUTED if candidate.status == "refused" else style.RED
        if candidate.options == tuning.best:
            frame: Any = {"fill": False, "lw": 2.5, "clip_on": False, "zorder": 4}
            axes.add_patch(Rectangle(corner, 1, 1, ec=style.INK, **frame))
        if lettered:
            axes.text(column, row, text, ha="center", va="center", size=style.SMALL_SIZE, c=color)

    image = axes.imshow(slowness, cmap=style.SEQUENTIAL.reversed(), norm=scale, aspect="auto")
    bar = fig.colorbar(image, ax=axes, label="time / the best time", aspect=12)
    label_logarithmic(bar.ax.yaxis, "{:.3g}×".format)
    _label(axes.yaxis, down, list(rows))
    _label(axes.xaxis, across, list(columns))
    if sum(len(label.get_text()) for label in axes.get_xticklabels()) > 55:
        axes.tick_params(axis="x", rotation=90)
    style.title(axes, f"{shorten(tuning.name, 40)}: the time of each candidate")

    winner = f"Winner: {describe(tuning.best)}, {format_seconds(tuning.measurement.seconds)}"
    winner += "." if tuning.recalled or not tuning.best else " when timed once more."
    if tuning.default and tuning.best:
        winner += f" The default takes {format_seconds(tuning.default.seconds)}."
    winner += "" if lettered else " Hatched: failed."
    winner += " Blank: not tried." if len(tuning) < slowness.size else ""
    footnote(fig, [winner, tuning.measurement.device])
    return fig


def _split(tuning: Tuning) -> tuple[list[str], list[str]]:
    """The first options run down and the others across, to keep the grid compact."""
    names = [name for name, values in tuning.space.items() if len(values) > 1] or list(tuning.space)
    counts = [len(tuning.space[name]) for name in names]

    def cost(cut: int) -> float:
        return max(math.prod(counts[:cut]) / 2, math.prod(counts[cut:]))

    cut = 1 if len(names) <= 2 else min(range(1, len(names)), key=cost)
    return names[:cut], names[cut:]


def _places(tuning: Tuning, names: Sequence[str]) -> dict[tuple[Any, ...], int]:
    """A number for each combination that was tried, in the order that the space gives."""
    order = [{value: place for place, value in enumerate(tuning.space[name])} for name in names]
    tried = {tuple(candidate.options.get(name) for name in names) for candidate in tuning}
    ranked = sorted(tried, key=lambda row: [o.get(v, 0) for o, v in zip(order, row, strict=True)])
    return {values: place for place, values in enumerate(ranked)}


def _label(axis: Axis, names: Sequence[str], places: Sequence[tuple[Any, ...]]) -> None:
    ticks = range(0, len(places) * bool(names), math.ceil(len(places) / 32))
    texts = (", ".join(map(str, places[tick])) for tick in ticks)
    axis.set_ticks(ticks, [style.literal(shorten(text, 28)) for text in texts])
    axis.set_label_text(style.literal(shorten(", ".join(names), 60)))
