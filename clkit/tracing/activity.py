"""How busy each line keeps a warp's lanes, and how much arithmetic it does."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

from clkit._display import Table, Tabular
from clkit.tracing.log import Log
from clkit.tracing.requests import Hardware


@dataclass(frozen=True)
class LineActivity:
    """`runs` counts the line's statements, once for each work-item that ran one.

    `share` is the part of the lanes that were active, in the warps that ran the line. The others
    wait, so a GPU takes 1 / share times as long as the work calls for.
    """

    launch: int
    file: str
    line: int
    runs: int
    share: float
    flops: int

    @property
    def _share(self) -> str:
        return f"{min(self.share, 0.99):.0%}" if self.share < 1 else "100%"


class Activity(Tabular, tuple[LineActivity, ...]):
    """A row for each line that ran."""

    def _table(self) -> Table:
        several = len({(row.launch, row.file) for row in self}) > 1
        rows = [
            [
                *([row.launch, f"{row.file}:{row.line}"] if several else [row.line]),
                *(f"{row.runs:,}", row._share, f"{row.flops:,}"),
            ]
            for row in self
        ]
        return ["launch"] * several + ["line", "runs", "lanes active", "FLOP"], rows


def measure_activity(logs: list[Log], hardware: Hardware) -> Activity:
    return Activity(row for log in logs for row in _launch_activity(log, hardware))


def _launch_activity(log: Log, hardware: Hardware) -> Iterator[LineActivity]:
    grid, record, origin = log.grid, log.record, log.stage.call.kernel.program.origin

    @cache
    def occupied(lanes: int) -> int:
        """The lanes of every warp that has one of these. A group's last warp may be short."""
        warps = hardware.warp(grid, log.slots(lanes))
        places = warps[np.diff(warps, prepend=-1) != 0] % hardware.warps_per_group(grid)
        left = grid.group_size - places * hardware.warp_width
        return int(np.minimum(left, hardware.warp_width).sum())

    runs, issued, flops = (Counter[tuple[str, int]]() for _ in range(3))
    for (line, lanes), times in record.statements.items():
        runs[origin(line)[:2]] += times * record.lane_counts[lanes]
        issued[origin(line)[:2]] += times * occupied(lanes)
    for line, count in record.flops.items():
        flops[origin(line)[:2]] += count
    for place in sorted({*runs, *flops}):
        share = runs[place] / issued[place] if issued[place] else 1.0
        yield LineActivity(log.stage.number, *place, runs[place], share, flops[place])
