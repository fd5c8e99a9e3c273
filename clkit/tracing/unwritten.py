"""Find reads of memory that nothing has written.

A read counts only if no write could have come before it. Where one might have, the two race, and
that is the finding. A bad write was not executed, but counts here, so that one fault is told once.
"""

from typing import NamedTuple

import numpy as np

from clkit.interpreter.record import GOOD
from clkit.tracing.cells import Cells, smallest_by_key
from clkit.tracing.log import Accesses, Log

_ROW_BITS = 32
_ROW_MASK = 2**_ROW_BITS - 1


class Unwritten(NamedTuple):
    """Reads that come too early, and the first byte of each that has no value."""

    rows: np.ndarray
    offsets: np.ndarray


def doubtful(log: Log, region: int) -> np.ndarray:
    """The reads that met unset bytes as the interpreter ran them, and if any did, the writes."""
    sites = [site for site, where in log.record.early_reads if where == region]
    strokes = log.strokes.compress(log.strokes["region"] == region) if sites else log.strokes[:0]
    return strokes[np.isin(strokes["site"], sites) | strokes["write"]]


def find_unwritten(table: Accesses, region: int, ready: np.ndarray | None) -> Unwritten:
    """`ready` marks a global buffer's bytes that had a value before the launch."""
    rows = np.arange(len(table))
    cells = Cells(table, region, rows)
    found = [(rows[:0], rows[:0])]
    if ready is None:
        for chunk in table.by_groups(rows, cells.per_access):
            found += [
                _early_reads(table, cells, *pair, "local") for pair in _dependencies(table, chunk)
            ]
    else:
        padded = np.append(ready, np.ones(-len(ready) % cells.width, bool))
        given = np.asarray(padded.reshape(-1, cells.width).all(axis=1))
        for reads, writes in _dependencies(table, rows):
            found += _early_global_reads(table, cells, reads, writes, given)

    rows, places = (np.concatenate(column) for column in zip(*found, strict=True))
    rows, first = np.unique(rows, return_index=True)
    return Unwritten(rows, places[first] * cells.width)


def _dependencies(table: Accesses, rows: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Reads, and the writes that could give them a value. Atomics cannot start each other off."""
    write, atomic = table.write[rows], table.has_action(rows, "atomic")
    reads = ~write & (table.status[rows] == GOOD) & ~table.has_action(rows, "exchange")
    pairs = [(reads & ~atomic, write), (reads & atomic, write & ~atomic)]
    return [(rows[reading], rows[writing]) for reading, writing in pairs if reading.any()]


def _early_global_reads(
    table: Accesses, cells: Cells, reads: np.ndarray, writes: np.ndarray, given: np.ndarray
) -> list[tuple[np.ndarray, np.ndarray]]:
    first, last = cells.first_and_last(writes)
    writers = table.group(writes)
    found = []
    for chunk in table.by_groups(reads, cells.per_access):
        start, end = np.searchsorted(writers, [table.group(chunk[0]), table.group(chunk[-1]) + 1])
        ours, cell = _early_reads(table, cells, chunk, writes[start:end], "global")
        group = table.group(ours)
        alone = (table.group(first[cell]) == group) & (table.group(last[cell]) == group)
        early = ~given[cell] & (alone | (last[cell] < 0))
        found.append((ours[early], cell[early]))
    return found


def _early_reads(
    table: Accesses, cells: Cells, reads: np.ndarray, writes: np.ndarray, space: str
) -> tuple[np.ndarray, np.ndarray]:
    """The reads, with their cells, that no write of the same work-group can precede."""
    reads, read = cells.of(reads)
    writes, written = cells.of(writes)
    # Of the writes in a cell's earliest epoch, these pick out the first row and the last.
    epoch = table.epoch(writes, space).astype(np.int64) << _ROW_BITS
    first, last = smallest_by_key(
        table.group(writes).astype(np.int64) * cells.count + written,
        np.column_stack([epoch | writes, epoch | _ROW_MASK - writes]),
        table.group(reads).astype(np.int64) * cells.count + read,
    ).T
    lead = table.epoch(reads, space) - (first >> _ROW_BITS)
    early = lead < 0
    tied = np.flatnonzero(lead == 0)
    first, last = first[tied] & _ROW_MASK, _ROW_MASK - (last[tied] & _ROW_MASK)
    early[tied] = (first > reads[tied]) & (table.slot[last] == table.slot[reads[tied]])
    return reads[early], read[early]
