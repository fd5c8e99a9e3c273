"""A benchmark's speed-ups: case by case, and as means beside other machines'."""

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from clkit._drawing import draws
from clkit.bench.report import Benchmark
from clkit.viz import style
from clkit.viz.speed.timings import footnote, label_logarithmic, label_rows, shorten

_NOTE: dict[str, Any] = {"va": "center", "size": style.SMALL_SIZE, "color": style.MUTED}


@draws(Benchmark)
def plot_cases(results: Benchmark) -> Figure:
    fig = style.figure(8.5, 1.5 + 0.2 * max(len(results), 3))
    axes = fig.add_subplot(xscale="log")
    margin = axes.get_yaxis_transform()
    reach = [1.0]
    for row, outcome in enumerate(results):
        if row and outcome.suite != results.outcomes[row - 1].suite:
            axes.axhline(row - 0.5, color=style.RULE, linewidth=0.6)
        speedup, interval, peer = outcome.speedup(), outcome.interval, outcome.fastest()
        if not (speedup and interval and peer):
            axes.text(
                1.01, row, "failed" if outcome.failure else "no peer", transform=margin, **_NOTE
            )
            continue
        color = style.BLUE if speedup >= 1 else style.RED
        axes.plot(interval, (row, row), color=color, linewidth=1.4)
        axes.plot(speedup, row, "o", ms=5, color=color, mfc=color if outcome.counted else "white")
        text = style.literal(f"{speedup:.2f}× {shorten(peer.name, 24)}")
        axes.text(1.01, row, text, transform=margin, **_NOTE)
        reach += interval
    if len(results):
        label_rows(axes, [outcome.name for outcome in results])
    axes.set_xlim(min(reach) / 1.2, max(reach) * 1.2)
    label_logarithmic(axes.xaxis, "{:g}×".format)
    _finish(axes, "Speed-up over the fastest peer")
    hollow = "" if all(outcome.counted for outcome in results) else " Hollow: not counted."
    footnote(fig, [results.label, f"Lines span the 95% intervals of both medians.{hollow}"])
    return fig


@draws(Benchmark, "summary")
def plot_scores(first: Benchmark, others: Sequence[Benchmark]) -> Figure:
    runs = [first, *others]
    scores = [{s.title: s for s in run.scores if s.mean} for run in runs]
    # The first run decides the rows, so that a short run is not lost among a long one's.
    titles = list(scores[0])
    height = 0.8 / len(runs)
    fig = style.figure(7.5, 1.3 + 0.2 * len(runs) + max(len(titles), 2) * (0.1 + 0.17 * len(runs)))
    axes = fig.add_subplot()
    handles: list[Any] = []
    for index, (run, by_title) in enumerate(zip(runs, scores, strict=True)):
        look: dict[str, Any] = {
            "facecolor": style.categorical(index),
            "edgecolor": style.BACKGROUND,
            "hatch": "///" if run.is_recorded else None,
        }
        handles.append(Patch(**look, label=style.literal(shorten(run.label, 90))))
        for row, title in enumerate(titles):
            if (found := by_title.get(title)) and found.mean and found.worst:
                y = row + (index - (len(runs) - 1) / 2) * height
                axes.barh(y, found.mean, height, **look)
                axes.plot(found.worst, y, "|", color=style.INK, markersize=7)
                text = f"{found.mean:.2f}×, {found.cases} case{'s' * (found.cases > 1)}"
                axes.text(1.01, y, text, transform=axes.get_yaxis_transform(), **_NOTE)
    handles.append(Line2D([], [], color=style.INK, marker="|", ls="none", label="the worst case"))
    fig.legend(handles=handles, loc="outside lower left", frameon=False, fontsize=style.SMALL_SIZE)
    if titles:
        label_rows(axes, titles)
    _finish(axes, "Mean speed-up, each over its own peers")
    return fig


def _finish(axes: Axes, title: str) -> None:
    axes.axvline(1, color=style.INK, linewidth=0.8, zorder=1)
    axes.grid(axis="x")
    axes.set_xlabel("peer's time / clkit's time")
    style.title(axes, title)
