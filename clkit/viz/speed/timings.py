"""One measurement, and the parts that every figure of timings shares."""

import textwrap
from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from clkit._display import format_seconds
from clkit._drawing import draws
from clkit.measuring.measure import Measurement
from clkit.viz import style

MARKERS = "osD^v<>P"


@draws(Measurement)
def plot_measurement(measurement: Measurement) -> Figure:
    launches = measurement.launches
    several = len(launches) > 1
    heights = [2.2, 0.6 + 0.24 * len(launches)] if several else [2.6]
    fig = style.figure(7, sum(heights) + 0.2)
    parts = fig.add_gridspec(len(heights), 1, height_ratios=heights)

    runs = fig.add_subplot(parts[0])
    samples = measurement.samples
    runs.plot(range(1, len(samples) + 1), samples, ".", markersize=4 if len(samples) > 50 else 8)
    runs.axhspan(*measurement.interval, color=style.ORANGE, alpha=0.3, linewidth=0)
    runs.axhline(measurement.seconds, color=style.ORANGE, linewidth=1.2)
    # A rare long run would flatten all the others.
    if max(samples) > 4 * measurement.seconds:
        runs.set_yscale("log")
        label_logarithmic(runs.yaxis, format_seconds)
    else:
        runs.set_ylim(0, 1.15 * max(samples))
        runs.yaxis.set_major_formatter(FuncFormatter(lambda s, _: format_seconds(s) if s else "0"))
    runs.xaxis.set_major_locator(MaxNLocator(integer=True))
    runs.set(xlabel="run", ylabel="time")
    runs.grid(axis="y")
    style.title(runs, f"{shorten(measurement.name)}: median {format_seconds(measurement.seconds)}")

    if several:
        shares = fig.add_subplot(parts[1])
        times = [launch.seconds for launch in launches]
        bars = shares.barh(range(len(times)), times, height=0.65)
        shares.bar_label(bars, list(map(format_seconds, times)), padding=4, size=style.SMALL_SIZE)
        label_rows(shares, [launch.entry for launch in launches])
        shares.set_xticks([])
        shares.spines["bottom"].set_visible(False)
        shares.margins(x=0.15)
        style.title(shares, "Each launch")
    return fig


def shorten(text: object, width: int = 48) -> str:
    line = " ".join(str(text).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Name horizontal bars, the first at the top."""
    axes.set_yticks(range(len(labels)), [style.literal(shorten(label)) for label in labels])
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0, labelcolor=style.INK)


def label_logarithmic(axis: Axis, formatter: Any = "{:,.12g}".format) -> None:
    """Plain numbers on a logarithmic axis, and enough of them however short it is."""
    low, high = sorted(axis.get_view_interval())
    if high / low < 4:
        axis.set_major_locator(MaxNLocator(5))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: formatter(value)))
    axis.set_minor_formatter(NullFormatter())


def legend(axes: Axes, entries: Sequence[tuple[Any, str]]) -> None:
    """A legend to the right of the axes, where it hides nothing."""
    axes.legend(
        [handle for handle, _ in entries],
        [style.literal(textwrap.fill(shorten(label, 60), 28)) for _, label in entries],
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        frameon=False,
        fontsize=style.SMALL_SIZE,
        labelcolor=style.INK,
    )


def footnote(fig: Figure, lines: Sequence[str]) -> None:
    width = int(fig.get_figwidth() * 15)
    text = style.literal("\n".join(shorten(line, width) for line in lines))
    fig.supxlabel(text, x=0.01, ha="left", size=style.SMALL_SIZE, color=style.MUTED)
