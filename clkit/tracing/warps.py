"""One warp's requests on one line of the source, step by step."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from clkit._arguments import whole
from clkit._drawing import Figure, draw
from clkit.errors import ArgumentError
from clkit.tracing.findings import counted
from clkit.tracing.log import Log
from clkit.tracing.ownership import Drawn
from clkit.tracing.requests import Hardware, Requests


@dataclass(frozen=True, eq=False)
class WarpStep:
    """One request. `lanes`, `offsets` and `sizes` have an entry for each access, in bytes.

    `sectors` and `fewest_sectors` are None in local memory, and `conflict` is None outside it.
    """

    expression: str
    buffer: str
    space: str
    write: bool
    lanes: np.ndarray
    offsets: np.ndarray
    sizes: np.ndarray
    sectors: int | None
    fewest_sectors: int | None
    conflict: int | None


class WarpView(Drawn):
    """A sequence of `WarpStep`s. `warps` lists the warps that run the line; this is `warp`."""

    def __init__(self, log: Log, rows: np.ndarray, warp: Any, hardware: Hardware) -> None:
        self._log = log
        self._line = log.sites[log.site[rows[0]]].line
        self.launch, self.file, self.line = log.stage.number, self._line.file, self._line.number
        self.warp_width, self.banks = hardware.warp_width, hardware.banks
        warps = hardware.warp(log, rows)
        self.warps: np.ndarray = warps[np.diff(warps, prepend=-1) != 0]
        first, last = int(self.warps[0]), int(self.warps[-1])
        self.warp = first if warp is None else whole("warp", warp, first, last)
        self._rows = rows = rows[warps == self.warp]
        if not len(rows):
            raise ArgumentError(f"Warp {warp} does not run line {self.line}; warp {first} does.")
        group, place = divmod(self.warp, hardware.warps_per_group(log))
        self._who = f"warp {place} of group {log.grid.group_name(group * log.grid.group_size)}"
        self._lanes = hardware.lane(log, rows)
        self._requests = Requests(log, rows, hardware)

        # A request comes when the busiest of its lanes gets to it.
        progress = rows - np.searchsorted(log.slot, log.slot[rows])
        times = np.zeros(len(self._requests.row), np.int64)
        np.maximum.at(times, self._requests.of_row, progress)
        self._order = np.argsort(times, kind="stable")

    def __len__(self) -> int:
        return len(self._order)

    def __getitem__(self, step: int) -> WarpStep:
        log, requests, request = self._log, self._requests, self._order[operator.index(step)]
        ours = requests.of_row == request
        rows = self._rows[ours]
        site = log.sites[log.site[rows[0]]]
        is_local = site.space == "local"
        return WarpStep(
            site.expression,
            log.regions[log.region[rows[0]]].name,
            site.space,
            bool(log.write[rows[0]]),
            self._lanes[ours],
            log.offset[rows],
            log.size[rows],
            None if is_local else int(requests.sectors[request]),
            None if is_local else int(requests.fewest_sectors[request]),
            int(requests.conflict[request]) if is_local else None,
        )

    def plot(self, step: int = 0) -> Figure:
        """Draw lanes against addresses for one step, with its sectors or banks marked."""
        return draw(self, whole("step", step, -len(self), len(self) - 1) % len(self))

    def __repr__(self) -> str:
        return f"<WarpView of {self.file}:{self.line}: {self._who}, {counted(len(self), 'step')}>"
