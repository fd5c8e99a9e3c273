"""The roofline: two ceilings, and measurements under them."""

from collections import defaultdict
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from clkit._drawing import draws
from clkit.measuring.measure import Measurement, format_rate
from clkit.measuring.roofline import Roofline
from clkit.viz import style
from clkit.viz.speed.timings import MARKERS, footnote, label_logarithmic, legend

# A plain copy has no place on a logarithmic axis, so it is drawn as one operation for each float.
_LEAST_INTENSITY = 1 / 8


@draws(Roofline)
def plot_roofline(roofline: Roofline) -> Figure:
    groups: dict[str, list[Measurement]] = defaultdict(list)
    for timed in roofline.measurements:
        if timed.bytes:
            groups[timed.name].append(timed)
    drawn = [timed for group in groups.values() for timed in group]
    fig = style.figure(7.5, max(4.2, 0.22 * len(groups) + 1.5))
    axes = fig.add_subplot(xscale="log", yscale="log")

    entries: list[tuple[Any, str]] = []
    for index, (name, group) in enumerate(groups.items()):
        look: dict[str, Any] = {
            "color": style.categorical(index),
            "marker": MARKERS[(index + index // 8) % 8],
            "markersize": 6,
            "linestyle": "none",
        }
        for timed in group:
            executed, direct = _place(timed, timed.executed_flops), _place(timed, timed.flops)
            if executed != direct:
                axes.plot(*zip(executed, direct, strict=True), color=look["color"], lw=0.6)
                axes.plot(*direct, **look, markerfacecolor=style.BACKGROUND)
            axes.plot(*executed, **look, zorder=3)
        entries.append((Line2D([], [], **look), name))
    if any(timed.executed_flops != timed.flops for timed in drawn):
        hollow = Line2D([], [], color=style.MUTED, marker="o", mfc=style.BACKGROUND, lw=0.6)
        entries.append((hollow, "hollow: Winograd, counted as the direct method"))
    if entries:
        legend(axes, entries)

    places = [_place(timed, n) for timed in drawn for n in (timed.flops, timed.executed_flops)]
    _draw_roof(axes, roofline, places)
    axes.set(xlabel="FLOP per byte of compulsory traffic", ylabel="GFLOP/s")
    axes.grid()
    style.title(axes, "Roofline")
    notes = [roofline.device]
    if not all(timed.flops for timed in drawn):
        notes.append("A plan with no arithmetic is drawn at 1/8 FLOP per byte.")
    footnote(fig, notes)
    return fig


def _place(timed: Measurement, flops: float | None) -> tuple[float, float]:
    assert timed.bytes and timed.gbytes_per_s
    intensity = flops / timed.bytes if flops else _LEAST_INTENSITY
    return intensity, intensity * timed.gbytes_per_s


def _draw_roof(axes: Axes, roofline: Roofline, places: list[tuple[float, float]]) -> None:
    ridge = roofline.ridge
    left = min([ridge / 30, *(x / 2 for x, _ in places)])
    right = max([ridge * 30, *(x * 2 for x, _ in places)])
    corners = left, ridge, right
    heights = [roofline.attainable(x) for x in corners]
    bottom = min([heights[0], *(y / 2 for _, y in places)])
    axes.plot(corners, heights, color=style.INK, linewidth=1.6)
    axes.fill_between(corners, bottom, heights, color=style.FAINT, alpha=0.4, linewidth=0)
    axes.set(xlim=(left, right), ylim=(bottom, 1.8 * max([heights[-1], *(y for _, y in places)])))
    label_logarithmic(axes.xaxis)
    label_logarithmic(axes.yaxis)

    lettering: dict[str, Any] = {
        "textcoords": "offset points",
        "size": style.SMALL_SIZE,
        "color": style.INK,
        "ha": "right",
    }
    arithmetic = f"arithmetic: {format_rate(roofline.gflops)} GFLOP/s"
    axes.annotate(arithmetic, (ridge, roofline.gflops), (-2, 5), **lettering)
    middle = (left * ridge) ** 0.5
    copy = f"copy:\n{format_rate(roofline.gbytes_per_s)} GB/s"
    axes.annotate(copy, (middle, roofline.attainable(middle)), (-4, 4), **lettering)
