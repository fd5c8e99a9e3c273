"""One launch's record, and its accesses as columns for the analyses to work on.

The record is small, because a step stands for all the lanes that made an access together. An
analysis picks the steps that it needs, and only those are spelled out, lane by lane.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from clkit._rounding import ceil_div
from clkit.interpreter.launching import Execution, Memory
from clkit.interpreter.record import GOOD, Site
from clkit.tracing.stages import Stage
from clkit.tracing.timeline import Timeline

CHUNK = 2**16  # Analyses work on about this many accesses at a time, to bound their memory.
ATOMIC = ("atomic", "exchange", "atomic read")
VIEWS = ("constant", "image")  # of a buffer
COPYING = ("copy from", "copy to")
# Whether each access that an action makes is a write, in order.
DIRECTIONS: dict[str, tuple[bool, ...]] = {
    **dict.fromkeys(("read", "atomic read", "copy from"), (False,)),
    **dict.fromkeys(("write", "copy to"), (True,)),
    **dict.fromkeys(("update", "atomic", "exchange"), (False, True)),
}
# A stroke is a step's reading, or its writing, of one run of bytes.
STROKE = np.dtype(
    [
        *((name, "i4") for name in ("step", "site", "caller", "region", "lanes", "count")),
        *[("pattern", "i4"), ("size", "i4"), ("offset", "i8"), ("status", "i1"), ("write", "?")],
    ],
    align=True,
)


class Log:
    """`before` and `after` are the plan's memory. `strokes` are in the order in which they ran."""

    def __init__(self, stage: Stage, execution: Execution, before: dict[str, Memory]) -> None:
        self.stage, self.grid, self.regions = stage, stage.grid, stage.regions(execution)
        self.before, self.after = before, execution.memory
        self.record, self.sites = execution.record, stage.call.kernel.compiler.sites
        self.alignments = [region.alignment for region in execution.regions]
        self.lines = [stage.line(site.node) for site in self.sites]
        self.slots = lru_cache(maxsize=256)(self.record.slots)

        shapes = [
            [(w, *p) for w in DIRECTIONS.get(s.action, ()) for p in s.pieces] for s in self.sites
        ]
        writes, firsts, sizes = np.array([*chain(*shapes)], np.int32).reshape(-1, 3).T
        counts, steps = np.array([*map(len, shapes)], int), self.record.table()
        starts = counts.cumsum() - counts
        step, shape = spread(np.arange(len(steps)), starts[steps["site"]], counts[steps["site"]])
        self.strokes = strokes = np.zeros(len(step), STROKE)
        for name in ("site", "caller", "region", "lanes", "pattern", "offset", "status"):
            strokes[name] = steps[name][step]
        strokes["step"], strokes["size"], strokes["write"] = step, sizes[shape], writes[shape]
        strokes["offset"] += firsts[shape]
        strokes["count"] = np.array(self.record.lane_counts, int)[strokes["lanes"]]
        del steps
        self.record.forget_steps()

    def __len__(self) -> int:
        return int(self.strokes["count"].sum(dtype=np.int64))

    def per_site(self, fact: Callable[[Site], Any], dtype: Any) -> np.ndarray:
        return np.array([fact(site) for site in self.sites], dtype)

    def space(self, site: int, region: int) -> str:
        """A buffer is constant memory, or an image, to the code that takes it as such."""
        taken_as = self.sites[site].space
        return taken_as if taken_as in VIEWS else self.regions[region].space

    def fence(self, region: int) -> str:
        """The memory that a barrier has to fence, to put accesses to a region in order."""
        sites = np.unique(self.strokes["site"][self.strokes["region"] == region])
        is_image = any(self.sites[site].space == "image" for site in sites)
        return "image" if is_image else self.regions[region].space

    def buffer_region(self, name: str) -> int | None:
        """The region that is this buffer of the plan, if the launch is given it."""
        return next((n for n, r in enumerate(self.regions) if r.buffer and r.name == name), None)

    def executed(self, region: int | None = None, *, write: bool | None = None) -> np.ndarray:
        """The strokes that were neither out of bounds nor misaligned."""
        chosen = self.strokes["status"] == GOOD
        for name, wanted in (("region", region), ("write", write)):
            if wanted is not None:
                chosen &= self.strokes[name] == wanted
        return self.strokes.compress(chosen)  # On records, five times as fast as a mask.

    def in_chunks(self, strokes: np.ndarray, length: int = CHUNK) -> Iterator["Accesses"]:
        """The accesses of some strokes, in the order in which they ran. No step is split."""
        ends = np.cumsum(strokes["count"], dtype=np.int64)
        marks = np.searchsorted(ends, np.arange(length, ends[-1] if len(ends) else 0, length))
        cuts = np.unique(np.searchsorted(strokes["step"], strokes["step"][marks], "right"))
        return (Accesses(self, some) for some in np.split(strokes, cuts) if len(some))

    def by_item(self, strokes: np.ndarray, slots: range | None = None) -> "Accesses":
        """The accesses of some strokes, or of some slots' only: by slot, then in program order."""
        return Accesses(self, strokes, slots).sorted()

    def batches(self, strokes: np.ndarray) -> np.ndarray:
        """For each stroke, the first slot of the work-groups that ran in lockstep with its own."""
        firsts = [*map(self.record.batch_of, range(len(self.record.lane_counts)))]
        return np.array(firsts, int)[strokes["lanes"]]

    def sub_group(self, slots: np.ndarray) -> np.ndarray:
        width, size = self.stage.call.kernel.sub_group_size, self.grid.group_size
        return np.int64(slots) // size * ceil_div(size, width) + slots % size // width

    @cached_property
    def timeline(self) -> Timeline:
        return self._timeline(False, lambda slots: slots // self.grid.group_size)

    @cached_property
    def sub_group_timeline(self) -> Timeline:
        return self._timeline(True, self.sub_group)

    def _timeline(self, of_sub_groups: bool, team: Callable[[Any], Any]) -> Timeline:
        meetings = [
            meeting
            for meeting in self.record.meetings
            if (self.sites[meeting.site].action == "sub-group barrier") == of_sub_groups
        ]
        teams = [team(meeting.slots) for meeting in meetings]
        return Timeline(meetings, self.sites, teams, team(self.grid.slots))


class Accesses:
    """A column for `slot`, `offset`, and each field of a stroke, with a row for each access."""

    site: np.ndarray
    step: np.ndarray
    caller: np.ndarray
    region: np.ndarray
    size: np.ndarray
    status: np.ndarray
    write: np.ndarray

    def __init__(self, log: Log, strokes: np.ndarray, slots: range | None = None) -> None:
        self.log, self.grid, self.strokes = log, log.grid, strokes
        lanes, patterns = strokes["lanes"].tolist(), log.record.patterns
        members = {number: log.slots(number) for number in set(lanes)}
        window = (slots.start, slots.stop) if slots else (0, log.grid.slots)
        kept = {n: slice(*np.searchsorted(all_, window)) for n, all_ in members.items()}
        members = {number: all_[kept[number]] for number, all_ in members.items()}
        parts, nothing = [members[number] for number in lanes], np.zeros(0, np.int32)
        counts = np.array([*map(len, parts)], int) if slots else strokes["count"]
        self.slot = np.concatenate([nothing, *parts])
        self.stroke = np.repeat(np.arange(len(strokes)), counts)
        self.offset = np.repeat(strokes["offset"], counts)
        varies = strokes["pattern"] > 0
        pairs = strokes[["pattern", "lanes"]][varies].tolist()
        spans = np.concatenate([nothing, *(patterns[p][kept[number]] for p, number in pairs)])
        self.offset[slice(None) if varies.all() else np.repeat(varies, counts)] += spans

    def __len__(self) -> int:
        return len(self.slot)

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in STROKE.fields:  # type: ignore[operator]
            raise AttributeError(name)
        vars(self)[name] = column = np.ascontiguousarray(self.strokes[name]).take(self.stroke)
        return column

    def sorted(self) -> "Accesses":
        order = np.argsort(self.slot, kind="stable")
        self.slot, self.stroke, self.offset = (
            column.take(order) for column in (self.slot, self.stroke, self.offset)
        )
        return self

    @cached_property
    def tick(self) -> np.ndarray:
        return self.log.timeline.tick(self.group(slice(None)), self.step)

    def group(self, rows: Any) -> np.ndarray:
        """The place of each access's work-group among those that were traced."""
        return self.slot[rows] // self.grid.group_size

    def epoch(self, rows: Any, space: str | None = None) -> np.ndarray:
        return self.log.timeline.epoch(self.group(rows), self.tick[rows], space)

    def has_action(self, rows: Any, *actions: str) -> np.ndarray:
        return self.log.per_site(lambda site: site.action in actions, bool)[self.site[rows]]

    def by_groups(self, rows: np.ndarray, weight: int = 1) -> Iterator[np.ndarray]:
        """Sorted `rows`, in chunks that do not split a work-group."""
        group, length = self.group(rows), max(CHUNK // weight, 1)
        cuts = np.unique(np.searchsorted(group, group[length::length]))
        return (chunk for chunk in np.split(rows, cuts) if len(chunk))


def distinct(strokes: np.ndarray, *keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of the strokes that agree on every key, in order; and how many each stands for."""
    keys = tuple(key for key in map(np.ascontiguousarray, keys) if (key != key[:1]).any())
    order = np.lexsort(keys) if keys else np.arange(len(strokes))
    is_new = np.arange(len(order)) == 0
    for key in keys:
        is_new[1:] |= np.diff(key[order]) != 0
    counts = np.zeros(len(order), np.int64)
    counts[order[is_new]] = np.diff(np.flatnonzero(is_new), append=len(order))
    return strokes.compress(counts > 0), counts[counts > 0]


def without_repeats(strokes: np.ndarray) -> np.ndarray:
    """Leave out those in which the same lanes touch the same bytes again."""
    return distinct(strokes, *(strokes[key] for key in ("offset", "size", "pattern", "lanes")))[0]


def spread(
    labels: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each label beside each number of its range(start, start + length)."""
    if (lengths == 1).all():
        return labels, starts
    before = np.cumsum(lengths) - lengths
    numbers = np.repeat(starts - before, lengths) + np.arange(lengths.sum())
    return np.repeat(labels, lengths), numbers
