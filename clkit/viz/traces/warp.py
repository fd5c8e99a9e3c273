"""One request of a warp: each lane's bytes, over the sectors or the banks that serve them."""

from pathlib import PurePath
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from clkit._drawing import draws
from clkit._rounding import ceil_div
from clkit.tracing import WarpStep, WarpView
from clkit.tracing.findings import counted
from clkit.tracing.log import spread
from clkit.tracing.requests import BANK_BYTES, SECTOR_BYTES, bank_phases
from clkit.viz import style
from clkit.viz.traces.sheet import MARGIN, Sheet, tint

__all__ = ["plot_warp"]

WIDTH, HEIGHT, LEFT, TOP, LANES_HEIGHT, STRIP_HEIGHT = 9.0, 5.45, 0.85, 1.05, 2.75, 0.65
_GAP = 0.35  # the width, in sectors, of a jump over sectors that are not touched
_WASTED = tint(style.ORANGE, 0.55)


@draws(WarpView)
def plot_warp(view: WarpView, number: int) -> Figure:
    step = view[number]
    sheet = Sheet(WIDTH, HEIGHT)
    verb = "Writing" if step.write else "Reading"
    if step.conflict is None:
        verdict = (
            f"{counted(step.sectors or 0, 'sector')}; the fewest possible is {step.fewest_sectors}"
        )
    else:
        verdict = (
            "no bank conflict" if step.conflict == 1 else f"a {step.conflict}-way bank conflict"
        )
    in_kernel = view.file == view._log.stage.launch.source.name
    where = f"line {view.line}" if in_kernel else f"{PurePath(view.file).name}:{view.line}"
    sheet.heading(f"{verb} {step.buffer}: {verdict}", f"{where}: {step.expression}", monospace=True)
    place = view._who + f", step {number} of 0 to {len(view) - 1}" * (len(view) > 1)
    sheet.write(MARGIN, 0.8, place, color=style.MUTED, size=style.SMALL_SIZE)

    width = WIDTH - LEFT - MARGIN
    lanes = sheet.panel(LEFT, TOP, width, LANES_HEIGHT)
    strip = sheet.panel(LEFT, TOP + LANES_HEIGHT + 0.12, width, STRIP_HEIGHT)
    lanes.set(ylim=(view.warp_width, 0), xticks=[], ylabel="lane")
    ticks = np.unique(
        [*range(0, view.warp_width, ceil_div(view.warp_width, 4)), view.warp_width - 1]
    )
    lanes.set_yticks(ticks + 0.5, map(str, ticks))
    lanes.spines["bottom"].set_visible(False)
    key = (
        _sectors(lanes, strip, step)
        if step.conflict is None
        else _banks(lanes, strip, step, view.banks)
    )
    lanes.set_xlim(strip.get_xlim())
    sheet.key([*key, (None, "A model of source-level accesses.")])
    return sheet.figure


def _sectors(lanes: Axes, strip: Axes, step: WarpStep) -> list[tuple[Any, str]]:
    first, last = step.offsets // SECTOR_BYTES, (step.offsets + step.sizes - 1) // SECTOR_BYTES
    sectors = np.unique(spread(first, first, last - first + 1)[1])
    jumps = np.diff(sectors, prepend=sectors[0]) > 1
    lefts = np.arange(len(sectors)) + _GAP * np.cumsum(jumps)
    x = lefts[np.searchsorted(sectors, first)] + step.offsets % SECTOR_BYTES / SECTOR_BYTES
    widths = step.sizes / SECTOR_BYTES

    _stripes(lanes, lefts)
    outline = {"edgecolors": style.BLUE, "linewidths": 1.2 * (len(sectors) > 16)}
    _boxes(lanes, x, step.lanes + 0.06, widths, 0.88, style.BLUE, **outline)
    _boxes(strip, lefts, 0, 1, 1, _WASTED)
    _boxes(strip, x, 0, widths, 1, style.BLUE)
    if len(sectors) <= 128:
        _boxes(strip, lefts, 0, 1, 1, "none", edgecolors=style.BACKGROUND, linewidths=1.5)
    strip.set(xlim=(0, max(lefts[-1] + 1, 4)), ylim=(0, 1), yticks=[], ylabel="sectors")
    every = ceil_div(len(sectors), 8)
    strip.set_xticks(lefts[::every], map(str, sectors[::every] * SECTOR_BYTES))
    skipped = " (gaps skip the sectors that are not touched)" * bool(jumps.any())
    strip.set_xlabel(style.literal(f"byte offset in {step.buffer}{skipped}"))
    return [(style.BLUE, "bytes asked for"), (_WASTED, "bytes moved for nothing")]


def _banks(lanes: Axes, strip: Axes, step: WarpStep, banks: int) -> list[tuple[Any, str]]:
    first, last = step.offsets // BANK_BYTES, (step.offsets + step.sizes - 1) // BANK_BYTES
    owners, words = spread(step.lanes, first, last - first + 1)
    phases = np.repeat(bank_phases(step.lanes, step.sizes, banks), last - first + 1)
    # In each phase, a bank serves its distinct words one after another. Lanes share a word.
    (phase, distinct), which = np.unique([phases, words], axis=1, return_inverse=True)
    order = np.argsort(queues := phase * banks + distinct % banks, kind="stable")
    turn = np.empty(len(distinct), int)
    turn[order] = np.arange(len(distinct)) - np.searchsorted(queues[order], queues[order])
    colors = np.where(turn < ceil_div(np.bincount(phase), banks)[phase], style.BLUE, style.RED)
    lengths = np.zeros(phase.max() + 1, int)
    np.maximum.at(lengths, phase, turn + 1)
    turn += (np.cumsum(lengths) - lengths)[phase]

    _stripes(lanes, np.arange(banks))
    _boxes(lanes, words % banks + 0.06, owners + 0.06, 0.88, 0.88, colors[which.ravel()])
    gap = 0.1 * (turn.max() < 16)
    _boxes(strip, distinct % banks + 0.06, turn, 0.88, 1 - gap, colors)
    passes = int(turn.max()) + 1
    strip.set(xlim=(0, banks), ylim=(0, max(passes, 2)), yticks=[0, passes], ylabel="passes")
    ticks = np.unique([*range(0, banks, ceil_div(banks, 8)), banks - 1])
    strip.set_xticks(ticks + 0.5, map(str, ticks))
    strip.set_xlabel(f"bank: byte offset / {BANK_BYTES} % {banks}")
    return [(style.BLUE, "served without delay"), (style.RED, "waits for another word of its bank")]


def _stripes(ax: Axes, lefts: np.ndarray) -> None:
    shades = np.where(np.arange(len(lefts)) % 2, "#f5f6f8", style.FAINT)
    _boxes(ax, lefts, 0, 1, ax.get_ylim()[0], shades)


def _boxes(ax: Axes, x: Any, y: Any, width: Any, height: Any, colors: Any, **look: Any) -> None:
    x, y, width, height = np.broadcast_arrays(x, y, width, height)
    corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height)]
    boxes = PolyCollection(list(np.transpose(corners, (2, 0, 1))), facecolors=colors)
    boxes.set(**{"linewidths": 0, **look})
    ax.add_collection(boxes, autolim=False)
