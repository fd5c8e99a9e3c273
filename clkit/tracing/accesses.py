"""The table of every access, for questions that the trace does not answer itself."""

from itertools import pairwise

import numpy as np

from clkit.interpreter.record import GOOD
from clkit.tracing.log import ATOMIC, VIEWS, Log

_ROWS = 2**13  # These stay in the cache while their fields are filled.
_STROKES, _LANES = 2**10, 2**6  # of a rectangle: the most, and the fewest

# Strings are objects: at four bytes a character, a file's path would outweigh all the rest.
ACCESS = np.dtype(
    [
        ("launch", "i4"),
        ("item", "i8"),
        ("group", "i8"),
        ("space", "O"),
        ("buffer", "O"),
        ("offset", "i8"),
        ("size", "i4"),
        ("write", "?"),
        ("file", "O"),
        ("line", "i4"),
        ("epoch", "i4"),
        ("atomic", "?"),
        ("executed", "?"),
    ]
)


def tabulate(logs: list[Log]) -> np.ndarray:
    table = np.zeros(sum(map(len, logs)), ACCESS)  # With objects, far faster than np.empty.
    filled = 0
    for log in logs:
        _fill(table[filled : filled + len(log)], log)
        filled += len(log)
    return table


def _fill(table: np.ndarray, log: Log) -> None:
    if not len(strokes := log.strokes):
        return
    counts = np.zeros(log.grid.slots, np.int64)
    for lanes, times in enumerate(np.bincount(strokes["lanes"]).tolist()):
        if times:
            counts[log.slots(lanes)] += times
    ends = np.cumsum(counts)
    _place(table, log, ends - counts)

    site, region = strokes["site"], strokes["region"]
    view = log.per_site(
        lambda site: VIEWS.index(site.space) + 1 if site.space in VIEWS else 0, int
    )[site]
    spaces = np.array([*(region.space for region in log.regions), *VIEWS[::-1]], object)
    facts = {
        "space": spaces[np.where(view, -view, region)],
        "buffer": np.array([region.name for region in log.regions], object)[region],
        "size": strokes["size"].copy(),
        "write": strokes["write"].copy(),
        "file": np.array([line.file for line in log.lines], object)[site],
        "line": np.array([line.number for line in log.lines], np.int32)[site],
        "atomic": log.per_site(lambda site: site.action in ATOMIC, bool)[site],
        "executed": strokes["status"] == GOOD,
    }
    # Most facts are the same for every stroke of a launch.
    fixed = {name: values[0] for name, values in facts.items() if (values == values[:1]).all()}
    fixed["launch"] = log.stage.number
    for start in range(0, len(table), _ROWS):
        part = table[start : start + _ROWS]
        stroke = part["item"].copy()
        first, last = np.searchsorted(ends, [start, start + len(part) - 1], "right")
        slots = np.arange(first, last + 1)
        lengths = np.diff(np.minimum(ends[slots] - start, len(part)), prepend=0)
        part["item"] = np.repeat(log.grid.item(slots), lengths)
        part["group"] = np.repeat(log.grid.group(slots), lengths)
        for name in facts.keys() - fixed:
            part[name] = facts[name].take(stroke)
        for name in filter(fixed.get, fixed):
            part[name] = fixed[name]


def _place(table: np.ndarray, log: Log, free: np.ndarray) -> None:
    """Give each access's row its offset, its epoch, and its stroke, for which `item` has room.

    `free` is each slot's next row. Strokes that the same lanes make in a row are one rectangle.
    """
    strokes, timeline = log.strokes, log.timeline
    changes = np.flatnonzero(np.diff(strokes["lanes"], prepend=-1))
    cuts = np.union1d(changes, np.arange(0, len(strokes), _STROKES)).tolist()
    for start, end in pairwise([*cuts, len(strokes)]):
        run, slots = strokes[start:end], log.slots(int(strokes["lanes"][start]))
        numbers, which = np.unique(run["pattern"].clip(0), return_inverse=True)
        patterns = [np.broadcast_to(log.record.patterns[n], len(slots)) for n in numbers.tolist()]
        for first in range(0, len(slots), height := max(_ROWS // len(run), _LANES)):
            ours = slots[some := slice(first, first + height)]
            rows = free[ours, None] + np.arange(len(run))
            spans = np.column_stack([pattern[some] for pattern in patterns])
            table["offset"][rows] = spans.take(which, axis=1) + run["offset"]
            table["item"][rows] = np.arange(start, end)
            if len(timeline):
                groups, of_lane = np.unique(ours // log.grid.group_size, return_inverse=True)
                ticks = timeline.tick(groups[:, None], run["step"])
                table["epoch"][rows] = timeline.epoch(groups[:, None], ticks)[of_lane]
        free[slots] += len(run)
