"""Cut accesses into cells, so that two accesses overlap exactly when they share a cell."""

from collections.abc import Iterator

import numpy as np

from clkit._rounding import ceil_div
from clkit.tracing.log import CHUNK, Accesses, Log, spread, without_repeats

NONE = np.iinfo(np.int64).max


class Cells:
    """The cells of one region: as wide as they can be while every access covers whole ones."""

    def __init__(self, table: Accesses, region: int, rows: np.ndarray) -> None:
        self.table, self.nbytes = table, table.log.regions[region].nbytes
        edges = np.bitwise_or.reduce(table.offset[rows] | table.size[rows], initial=128)
        self.width = int(edges & -edges)
        self.count = ceil_div(self.nbytes, self.width)
        self.per_access = max(int(table.size[rows].mean()) // self.width, 1) if len(rows) else 1

    def of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row once for each of its cells that lies in the region, and those cells."""
        rows, cells = spread(
            rows, self.table.offset[rows] // self.width, self.table.size[rows] // self.width
        )
        inside = (cells >= 0) & (cells < self.count)
        return (rows, cells) if inside.all() else (rows[inside], cells[inside])

    def in_chunks(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        length = max(CHUNK // self.per_access, 1)
        return (self.of(rows[start : start + length]) for start in range(0, len(rows), length))

    def first_and_last(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each cell, the first and the last of `rows` to touch it, or -1."""
        first, last = np.full(self.count, NONE), np.full(self.count, -1)
        for some, cells in self.in_chunks(rows):
            np.minimum.at(first, cells, some)
            np.maximum.at(last, cells, some)
        return np.minimum(first, last), last


def elements(table: Accesses, itemsize: int) -> tuple[np.ndarray, np.ndarray]:
    """The slot of each access once for each element that it touches, and those elements."""
    first = table.offset // itemsize
    if not ((table.strokes["size"] > itemsize).any() or (first * itemsize != table.offset).any()):
        return table.slot, first
    return spread(table.slot, first, (table.offset + table.size - 1) // itemsize - first + 1)


def touches(
    log: Log, strokes: np.ndarray, itemsize: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The same for some strokes, in chunks, and without their repeats."""
    return (elements(chunk, itemsize) for chunk in log.in_chunks(without_repeats(strokes)))


def extremes(log: Log, region: int, *, write: bool | None = None) -> np.ndarray:
    """For each element of a region, the first and the last slot to touch it, or -1."""
    first, last = ends = np.full((2, log.regions[region].layout.size), -1, np.int32)
    for slots, places in touches(
        log, log.executed(region, write=write), log.regions[region].itemsize
    ):
        np.minimum.at(first.view(np.uint32), places, slots.view(np.uint32))
        np.maximum.at(last, places, slots)
    return ends


def smallest_by_key(keys: np.ndarray, values: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each wanted key, the least of the values that have that key, or NONE."""
    known, inverse = np.unique(keys, return_inverse=True)
    least = np.full((len(known) + 1, *values.shape[1:]), NONE)
    for column in range(values.shape[1]):
        np.minimum.at(least[:, column], inverse, values[:, column])
    place = np.searchsorted(known, wanted)
    return least[np.where(np.append(known, -1)[place] == wanted, place, -1)]
