"""A sweep: a line for each variant across the sizes, or bars where there is nothing to cross."""

from collections import defaultdict
from itertools import pairwise
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from clkit._arguments import one_of
from clkit._display import format_seconds
from clkit._drawing import draws
from clkit.errors import ArgumentError
from clkit.measuring.measure import Measurement, format_rate
from clkit.measuring.sweep import Sweep, SweepRow
from clkit.viz import style
from clkit.viz.speed.timings import (
    MARKERS,
    footnote,
    label_logarithmic,
    label_rows,
    legend,
    shorten,
)

_METRICS = {"gflops": "GFLOP/s", "gbytes_per_s": "GB/s", "seconds": "time"}


class _Point(NamedTuple):
    place: Any
    value: float
    low: float
    high: float


Lines = dict[str, list[_Point]]


@draws(Sweep)
def plot_sweep(
    sweep: Sweep,
    metric: str | None = None,
    against: Sweep | None = None,
    beside: Sweep | None = None,
) -> Figure:
    panels = [[sweep] if against is None else [sweep, against], *([[beside]] if beside else [])]
    sweeps = [each for panel in panels for each in panel]
    measurements = [timed for each in sweeps for timed in each.measurements]
    for empty in (first for first, *_ in panels if not first.measurements):
        reasons = "".join(f" {row.failure}" for row in empty.failures[:1])
        raise ArgumentError(f"No case of this sweep was measured, so there is no plot.{reasons}")
    metric = one_of("metric", metric or _telling_metric(measurements), _METRICS)
    if not all(getattr(timed, metric) for timed in measurements):
        raise ArgumentError(
            f"Some plans have no count for {metric}. Plot 'seconds', or give kernel.plan a flops=."
        )
    rows = [row for each in sweeps for row in each.rows]
    names = dict.fromkeys(name for row in rows for name in row.settings)
    varying = [name for name in names if len({row.settings.get(name) for row in rows}) > 1]
    labels = list(_lines(tuple(rows), varying, metric))

    better = "less" if metric == "seconds" else "more"
    subject = "" if sweep.name == "plan" else f"{shorten(sweep.name, 30)}: "
    heading = f"{subject}{_METRICS[metric]} ({better} is better)"
    # Side by side, the devices are the titles.
    notes = [f"{heading}. Each side has its own scale." if beside else sweep.measurements[0].device]
    if against is not None and against.measurements:
        notes.append(f"Compared with {against.measurements[0].device}")
    if failed := sweep.failures:
        notes.append(
            f"{len(failed)} not measured, such as {failed[0].variant}: {failed[0].failure}"
        )
    height = max(3.6, 0.21 * len(labels)) if varying else 1 + 0.3 * len(labels) * len(panels[0])
    fig = style.figure(9.5 if beside else 7.5, height + 0.16 * len(notes))
    entries: dict[str, Any] = {}
    for place, panel in enumerate(panels, start=1):
        axes = fig.add_subplot(1, len(panels), place)
        lines = [_lines(each.rows, varying, metric) for each in panel]
        if varying:
            entries |= _draw_lines(axes, lines, labels, metric)
            axes.set_xlabel(style.literal(varying[0]))
        else:
            _draw_bars(axes, lines, labels, metric)
        style.title(axes, shorten(panel[0].measurements[0].device, 34) if beside else heading)
    if entries:
        dashed = [(Line2D([], [], color=style.MUTED, linestyle="--"), "compared")] * bool(against)
        legend(axes, [(handle, label) for label, handle in entries.items()] + dashed)
    footnote(fig, notes)
    return fig


def _telling_metric(measurements: list[Measurement]) -> str:
    """Arithmetic where there is much of it for each byte, and otherwise traffic."""
    if all(m.flops for m in measurements) and any((m.intensity or 0) > 2 for m in measurements):
        return "gflops"
    return "gbytes_per_s" if all(m.bytes for m in measurements) else "seconds"


def _lines(rows: "tuple[SweepRow, ...]", varying: list[str], metric: str) -> Lines:
    lines: Lines = defaultdict(list)
    for row in rows:
        if timed := row.measurement:
            others = (f"{name}={row.settings.get(name)}" for name in varying[1:])
            value = getattr(timed, metric)
            rates = sorted(value * timed.seconds / bound for bound in timed.interval)
            place = row.settings.get(varying[0]) if varying else None
            point = _Point(place, value, *(timed.interval if metric == "seconds" else rates))
            lines[", ".join([row.variant, *others])].append(point)
    return dict(lines)


def _draw_lines(axes: Axes, sweeps: list[Lines], labels: list[str], metric: str) -> dict[str, Any]:
    """Returns a line for each label, for the legend."""
    points = [point for lines in sweeps for line in lines.values() for point in line]
    places = list(dict.fromkeys(point.place for point in points))
    numeric = all(isinstance(place, int | float) for place in places)
    position = {place: place if numeric else index for index, place in enumerate(places)}

    entries: dict[str, Any] = {}
    for lines, dashes in zip(sweeps, ("-", "--"), strict=False):
        for label, line in lines.items():
            index = labels.index(label)
            color, marker = style.categorical(index), MARKERS[(index + index // 8) % 8]
            ordered = sorted((position[place], *values) for place, *values in line)
            x, values, low, high = zip(*ordered, strict=True)
            filling = color if dashes == "-" else style.BACKGROUND
            drawn = axes.plot(x, values, dashes, color=color, marker=marker, ms=4.5, mfc=filling)
            axes.fill_between(x, low, high, color=color, alpha=0.15, linewidth=0)
            entries.setdefault(label, drawn[0])

    if numeric and min(places) > 0 and max(places) >= 8 * min(places) and not _is_even(places):
        axes.set_xscale("log")
        label_logarithmic(axes.xaxis)
    if not numeric or len(places) <= 10:
        texts = [style.literal(shorten(place, 32)) for place in places]
        slant = {"rotation": 30, "ha": "right"} if sum(map(len, texts)) > 50 else {}
        axes.set_xticks(list(position.values()), texts, **slant)  # type: ignore[arg-type]
        axes.set_xticks([], minor=True)
    heights = [point.value for point in points]
    if metric == "seconds" or max(heights) > 20 * min(heights):
        axes.set_yscale("log")
        # A flat curve should look flat, and not fill the plot with its noise.
        spare = max(1.1, (3 * min(heights) / max(heights)) ** 0.5)
        axes.set_ylim(min(p.low for p in points) / spare, max(p.high for p in points) * spare)
        label_logarithmic(axes.yaxis, format_seconds if metric == "seconds" else format_rate)
    else:
        axes.set_ylim(bottom=0)
    axes.set_ylabel(_METRICS[metric])
    axes.grid(axis="y")
    return entries


def _is_even(places: list[float]) -> bool:
    return len({round(b - a, 9) for a, b in pairwise(sorted(places))}) == 1


def _draw_bars(axes: Axes, sweeps: list[Lines], labels: list[str], metric: str) -> None:
    height = 0.7 / len(sweeps)
    write = format_seconds if metric == "seconds" else format_rate
    for index, (lines, color) in enumerate(zip(sweeps, (style.BLUE, style.RULE), strict=False)):
        for label, (point, *_) in lines.items():
            y = labels.index(label) + (index - (len(sweeps) - 1) / 2) * height
            axes.barh(y, point.value, height, color=color)
            axes.plot([point.low, point.high], [y, y], color=style.INK, linewidth=1)
            axes.text(point.high, y, f"  {write(point.value)}", va="center", size=style.SMALL_SIZE)
    if len(sweeps) > 1:
        legend(axes, [(Patch(color=style.RULE), "compared")])
    label_rows(axes, labels)
    axes.margins(x=0.15)
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)
