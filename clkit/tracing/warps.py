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
        """`rows` are some of the log's strokes."""
        self._log, grid = log, log.grid
        self.launch, (self.file, self.line) = log.stage.number, log.lines[rows[0]["site"]][:2]
        self.warp_width, self.banks = hardware.warp_width, hardware.banks
        lanes = (log.slots(number) for number in np.unique(rows["lanes"]))
        each = [np.unique(hardware.warp(grid, slots)) for slots in lanes]
        self.warps: np.ndarray = np.unique(np.concatenate(each))
        first, last = int(self.warps[0]), int(self.warps[-1])
        self.warp = first if warp is None else whole("warp", warp, first, last)
        if self.warp not in self.warps:
            raise ArgumentError(f"Warp {warp} does not run line {self.line}; warp {first} does.")
        group, place = divmod(self.warp, hardware.warps_per_group(grid))
        self._who = f"warp {place} of group {grid.group_name(group * grid.group_size)}"
        members = range(group * grid.group_size, (group + 1) * grid.group_size)
        self._table = log.by_item(rows, members[place * self.warp_width :][: self.warp_width])
        self._lanes = hardware.lane(grid, self._table.slot)
        self._requests = Requests(self._table, hardware)

    def __len__(self) -> int:
        return len(self._requests.row)

    def __getitem__(self, step: int) -> WarpStep:
        log, table, requests = self._log, self._table, self._requests
        request = range(len(self))[operator.index(step)]
        ours, row = requests.of_row == request, requests.row[request]
        space = log.space(table.site[row], table.region[row])
        is_local = space == "local"
        return WarpStep(
            log.sites[table.site[row]].expression,
            log.regions[table.region[row]].name,
            space,
            bool(table.write[row]),
            self._lanes[ours],
            table.offset[ours],
            table.size[ours],
            None if is_local else int(requests.sectors[request]),
            None if is_local else int(requests.fewest_sectors[request]),
            int(requests.conflict[request]) if is_local else None,
        )

    def plot(self, step: int = 0) -> Figure:
        """Draw lanes against addresses for one step, with its sectors or banks marked."""
        return draw(self, whole("step", step, -len(self), len(self) - 1) % len(self))

    def __repr__(self) -> str:
        return f"<WarpView of {self.file}:{self.line}: {self._who}, {counted(len(self), 'step')}>"
