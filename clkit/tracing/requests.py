"""A model of a GPU's memory system, applied to the accesses that the source makes.

A warp is a run of consecutive work-items of one group. Those of its lanes that make an
access together make one request. Global memory serves a request in whole
sectors. Local memory serves it in passes, one 4-byte word from each bank in a pass.
"""

from dataclasses import dataclass

import numpy as np

from clkit._arguments import whole
from clkit._rounding import ceil_div
from clkit.tracing.grid import Grid
from clkit.tracing.log import Accesses, spread

SECTOR_BYTES = 32
BANK_BYTES = 4
MAX_WIDTH = 1024
_OFFSET_BITS = 38


@dataclass(frozen=True)
class Hardware:
    warp_width: int
    banks: int

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            object.__setattr__(self, name, whole(name, value, 1, MAX_WIDTH))

    def warp(self, grid: Grid, slots: np.ndarray) -> np.ndarray:
        """The number of each slot's warp, counted through the traced work-groups."""
        group, member = np.divmod(slots.astype(np.int64), grid.group_size)
        return group * self.warps_per_group(grid) + member // self.warp_width

    def warps_per_group(self, grid: Grid) -> int:
        return ceil_div(grid.group_size, self.warp_width)

    def lane(self, grid: Grid, slots: np.ndarray) -> np.ndarray:
        return slots % grid.group_size % self.warp_width


def bank_phases(lanes: np.ndarray, sizes: np.ndarray, banks: int) -> np.ndarray:
    """Accesses wider than a bank are served in phases, each of as many lanes as fill the banks."""
    return np.where(sizes > BANK_BYTES, lanes // np.maximum(banks * BANK_BYTES // sizes, 1), 0)


class Requests:
    """The requests among some whole steps, in the order in which they ran.

    Each array has an entry for each request, apart from `of_row`.
    """

    def __init__(self, table: Accesses, hardware: Hardware) -> None:
        occasion = (2 * np.int64(table.step) + table.write) << 32
        self.of_row = _numbered(occasion | hardware.warp(table.grid, table.slot))
        count = int(self.of_row.max()) + 1
        self.row = np.empty(count, np.int64)  # one of its accesses
        self.row[self.of_row] = np.arange(len(table))

        spans = _Spans(self.of_row, table.offset, table.size)
        self.sectors = spans.total(spans.distinct(SECTOR_BYTES)[1])
        self.fewest_sectors = ceil_div(spans.total(spans.distinct(1)[1]), SECTOR_BYTES)

        # How many times more passes its worst phase takes than its size calls for.
        self.conflict = np.zeros(count, np.int64)
        is_local = np.array([region.space == "local" for region in table.log.regions])
        if len(rows := np.flatnonzero(is_local[table.region])):
            lanes, banks = hardware.lane(table.grid, table.slot[rows]), hardware.banks
            phase = self.of_row[rows] * MAX_WIDTH + bank_phases(lanes, table.size[rows], banks)
            spans = _Spans(phase := _numbered(phase), table.offset[rows], table.size[rows])
            first, lengths = spans.distinct(BANK_BYTES)
            owner, words = spread(spans.owner, first, lengths)
            words = words - (owner << _OFFSET_BITS) // BANK_BYTES
            pairs, depths = np.unique(owner * banks + words % banks, return_counts=True)
            passes = np.zeros(phase.max() + 1, np.int64)
            np.maximum.at(passes, pairs // banks, depths)
            excess = ceil_div(passes, ceil_div(spans.total(lengths), banks))
            np.maximum.at(self.conflict, self.of_row[rows], excess[phase])


class _Spans:
    """Each owner's accesses, laid end to end in one address space so that one sort serves all."""

    def __init__(self, owner: np.ndarray, offsets: np.ndarray, sizes: np.ndarray) -> None:
        self.starts = owner << _OFFSET_BITS | offsets
        self.ends = np.sort(self.starts + sizes, kind="stable")  # the fastest on long runs
        self.starts.sort(kind="stable")
        self.owner = self.starts >> _OFFSET_BITS

    def distinct(self, unit: int) -> tuple[np.ndarray, np.ndarray]:
        """The first of the units that each access adds to its owner's, and how many."""
        first, end = self.starts // unit, ceil_div(self.ends, unit)
        first[1:] = np.maximum(first[1:], end[:-1])
        return first, end - first

    def total(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.owner, amounts).astype(np.int64)


def _numbered(keys: np.ndarray) -> np.ndarray:
    """Each key's place among the distinct ones."""
    rises = np.diff(keys, prepend=keys[0])
    return np.cumsum(rises > 0) if rises.min() >= 0 else np.unique(keys, return_inverse=True)[1]
