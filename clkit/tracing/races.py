"""Find pairs of accesses to the same bytes that nothing puts in order.

Two accesses race if one writes, they are not both atomic, and they come from different work-groups,
or from different work-items with no barrier between them that fences their address space. A
sub-group's barrier orders only its own lanes. An async copy acts for the whole group, from the
barrier before it until it is waited for.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from clkit.interpreter.record import Site
from clkit.tracing.cells import NONE, Cells, extremes, smallest_by_key
from clkit.tracing.log import ATOMIC, COPYING, Accesses, Log, spread
from clkit.tracing.timeline import FENCES


class Races(NamedTuple):
    """Accesses that race, one that each races with, and a byte that they share."""

    rows: np.ndarray
    others: np.ndarray
    offsets: np.ndarray


def contested(log: Log, region: int) -> np.ndarray:
    """The strokes that could race.

    In global memory, none can unless work-items share an element that is written. In local memory,
    only those can that have a write between the same two barriers.
    """
    strokes = log.executed(region)
    if not strokes["write"].any():
        return strokes[:0]
    if len(log.timeline.copies):
        return strokes
    if log.regions[region].space == "global":
        first, last = extremes(log, region)
        is_shared = (first != last).any() and (
            extremes(log, region, write=True)[1][first != last] >= 0
        ).any()
        return strokes if is_shared else strokes[:0]
    barriers = [
        meeting.step
        for meeting in log.record.meetings
        if meeting.is_of_all and log.sites[meeting.site].action == "barrier"
        if (meeting.values & FENCES["local"]).all()
    ]
    phases = np.searchsorted(barriers, strokes["step"], "right") + log.batches(strokes)
    return strokes[np.isin(phases, phases[strokes["write"]])]


def find_races(table: Accesses, region: int) -> Races:
    """`table` holds good accesses to one region, by work-item."""
    rows = np.arange(len(table))
    found = [(rows[:0],) * 3]
    cells = Cells(table, region, rows)
    if table.write[rows].any():
        space = table.log.fence(region)
        if space != "local":
            found += _between_groups(table, cells, rows)
        for chunk in table.by_groups(rows, cells.per_access):
            copying = table.has_action(chunk, *COPYING)
            if table.grid.group_size > 1:
                found += _within_groups(table, cells, chunk[~copying], space)
            if copying.any():
                found += _with_copies(table, cells, chunk[copying], chunk[~copying], space)
    rows, others, shared = (np.concatenate(column) for column in zip(*found, strict=True))
    rows, first = np.unique(rows, return_index=True)
    return Races(rows, others[first], shared[first] * cells.width)


def find_stale_reads(table: Accesses, region: int) -> Races:
    """Reads of a read_only image that follow the same work-item's own write to those bytes."""
    rows = np.arange(len(table))
    cells, is_cached = Cells(table, region, rows), table.log.per_site(reads_cache, bool)
    first, _ = cells.first_and_last(rows[table.write])
    reads, cell = cells.of(rows[is_cached[table.site]])
    writes = first[cell]
    is_stale = (writes >= 0) & (writes < reads) & (table.slot[writes] == table.slot[reads])
    reads, once = np.unique(reads[is_stale], return_index=True)
    return Races(reads, writes[is_stale][once], cell[is_stale][once] * cells.width)


def reads_cache(site: Site) -> bool:
    """A read_only image is read through a cache that no write of the launch need reach."""
    return site.space == "image" and site.node.children[0].type.is_read_only


Pairs = Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]


def _rivals(table: Accesses, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Writes, and the accesses that they must not meet."""
    atomic, write = table.has_action(rows, *ATOMIC), table.write[rows]
    for writes, exposed in ((write & ~atomic, rows), (write & atomic, rows[~atomic])):
        if writes.any() and len(exposed):
            yield rows[writes], exposed


def _between_groups(table: Accesses, cells: Cells, rows: np.ndarray) -> Pairs:
    # Rows are sorted by group: if any other group wrote a cell, its first or last writer did.
    for writes, exposed in _rivals(table, rows):
        extremes = cells.first_and_last(writes)
        for ours, cell in cells.in_chunks(exposed):
            for writers in extremes:
                other = writers[cell]
                races = (other >= 0) & (table.group(other) != table.group(ours))
                yield ours[races], other[races], cell[races]


def _within_groups(table: Accesses, cells: Cells, rows: np.ndarray, space: str) -> Pairs:
    if not len(rows):
        return
    log, phase = table.log, np.zeros(rows[-1] + 1 - rows[0], np.int64)
    epoch = table.epoch(rows, space)
    whole = np.int64(table.group(rows) - table.group(rows[0])) * (epoch.max() + 1) + epoch
    # Who must differ, and the phases within which they meet.
    levels = [(table.slot, whole)]
    if len(clock := log.sub_group_timeline):
        team = log.sub_group(table.slot[rows])
        inner = clock.epoch(team, clock.tick(team, table.step[rows]), space)
        within = np.unique(np.column_stack([whole, team, inner]), axis=0, return_inverse=True)[1]
        levels = [(log.sub_group(table.slot), whole), (table.slot, within.ravel())]

    for (who, phases), (writes, exposed) in product(levels, _rivals(table, rows)):
        phase[rows - rows[0]] = phases * cells.count
        writes, written = cells.of(writes)
        ours, cell = cells.of(exposed)
        keys, wanted = phase[writes - rows[0]] + written, phase[ours - rows[0]] + cell
        for other in np.abs(smallest_by_key(keys, np.column_stack([writes, -writes]), wanted)).T:
            races = np.flatnonzero(other != NONE)
            races = races[who[other[races]] != who[ours[races]]]
            yield ours[races], other[races], cell[races]


def _with_copies(
    table: Accesses, cells: Cells, copies: np.ndarray, plain: np.ndarray, space: str
) -> Pairs:
    first_group = int(table.group(copies[0]))
    copies, copied = cells.of(copies)
    plain, touched = cells.of(plain)
    places = np.concatenate([copied, touched])
    rows = np.concatenate([copies, plain])
    keys = (table.group(rows) - first_group).astype(np.int64) * cells.count + places
    keys = np.unique(keys, return_inverse=True)[1] << 32
    is_copy = np.arange(len(rows)) < len(copies)
    issued, waited = table.log.timeline.copy(table.group(copies), table.tick[copies])
    ours = keys[is_copy]

    # Sorted by cell and then time, the accesses that a copy can meet make one run.
    for exposed in (is_copy, ~is_copy):
        for write in (True, False):
            theirs = np.flatnonzero(exposed & (table.write[rows] == write))
            theirs = theirs[np.argsort(keys[theirs] | table.tick[rows[theirs]], kind="stable")]
            by_tick = keys[theirs] | table.tick[rows[theirs]]
            start, end = (np.searchsorted(by_tick, ours | tick) for tick in (issued, waited))
            if exposed is not is_copy and table.grid.group_size > 1:
                by_epoch = keys[theirs] | table.epoch(rows[theirs], space)
                start = np.searchsorted(by_epoch, ours | table.epoch(copies, space))
            # Two of a run are enough: one of them may be the copy's own access.
            lengths = np.clip(end - start, 0, 2) * (write | table.write[copies])
            which, met = spread(np.arange(len(copies)), start, lengths)
            races = rows[theirs[met]] != copies[which]
            which, met = which[races], met[races]
            yield rows[theirs[met]], copies[which], copied[which]
