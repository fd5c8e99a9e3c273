"""The table of every access, for questions that the trace does not answer itself."""

import numpy as np

from clkit.interpreter.record import GOOD
from clkit.tracing.log import ATOMIC, CHUNK, Log

_ROWS = 2**13  # These stay in the cache while their fields are filled.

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

    # First each access goes to its row, as an offset and a stroke, for which `item` has room.
    free, done = ends - counts, 0
    for chunk in log.in_chunks(strokes, 2 * CHUNK):
        slot = chunk.sorted().slot
        starts = np.flatnonzero(np.diff(slot, prepend=-1))
        lengths = np.diff(starts, append=len(slot))
        rows = np.repeat(free[slot[starts]] - starts, lengths) + np.arange(len(slot))
        free[slot[starts]] += lengths
        table["offset"][rows], table["item"][rows] = chunk.offset, chunk.stroke + done
        done += len(chunk.strokes)

    site, region = strokes["site"], strokes["region"]
    is_constant = log.per_site(lambda site: site.space == "constant", bool)[site]
    spaces = np.array([*(region.space for region in log.regions), "constant"], object)
    facts = {
        "space": spaces[np.where(is_constant, -1, region)],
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
    fixed["launch"], steps = log.stage.number, strokes["step"].copy()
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
        if len(log.timeline):
            group = np.repeat(slots // log.grid.group_size, lengths)
            part["epoch"] = log.timeline.epoch(group, log.timeline.tick(group, steps.take(stroke)))
