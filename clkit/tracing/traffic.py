"""What each line of the source asks of memory."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from clkit._display import format_bytes, html_table, text_table
from clkit._rounding import ceil_div
from clkit.tracing.cells import touches
from clkit.tracing.log import Log, distinct
from clkit.tracing.requests import SECTOR_BYTES, Hardware, Requests


@dataclass(frozen=True)
class LineTraffic:
    """One line's reads, or its writes, of one buffer in one launch.

    `reuse` is the bytes moved for each distinct byte (of each group's own, in local memory).
    `sectors` and `fewest_sectors` are means over the warps' `requests`, and None for local memory.
    `conflict` is the worst request's bank conflict: 1 for none, and None outside local memory.
    """

    launch: int
    file: str
    line: int
    buffer: str
    space: str
    write: bool
    accesses: int
    bytes: int
    reuse: float
    requests: int
    sectors: float | None
    fewest_sectors: float | None
    conflict: int | None
    # In a helper function: the file and line of each of the kernel's calls that lead here.
    _callers: frozenset[tuple[str, int]] = field(repr=False, kw_only=True)

    @property
    def waste(self) -> float:
        """The sectors or passes that a request takes, as a multiple of the fewest possible."""
        if self.space == "image":  # Only the driver knows which pixels share a sector.
            return 1
        return self.conflict or (self.sectors or 1) / (self.fewest_sectors or 1)

    @property
    def _cost(self) -> str:
        if self.conflict is None:
            noun = "sector" if self.sectors == 1 else "sectors"
            return f"{self.sectors:.3g} {noun} (fewest {self.fewest_sectors:.3g})"
        return "no bank conflict" if self.conflict == 1 else f"{self.conflict}-way bank conflict"

    @property
    def _access(self) -> str:
        space = f"{self.space} " if self.space in ("local", "image") else ""
        return f"{'write' if self.write else 'read'} {space}{self.buffer}"

    @property
    def _summary(self) -> str:
        return f"{self._access}: {format_bytes(self.bytes)}, reuse {self._reuse}, {self._cost}"

    @property
    def _reuse(self) -> str:
        return f"{self.reuse:,.0f}×" if self.reuse >= 100 else f"{self.reuse:.3g}×"


class Traffic(tuple[LineTraffic, ...]):
    """A row for each line, buffer and direction."""

    warp_width: int
    banks: int

    def __new__(
        cls, rows: Iterable[LineTraffic], warp_width: int = 32, banks: int = 32
    ) -> "Traffic":
        traffic = super().__new__(cls, rows)
        traffic.warp_width, traffic.banks = warp_width, banks
        return traffic

    @property
    def _label(self) -> str:
        has_images = any(row.space == "image" for row in self)
        return (
            f"A model of source-level accesses, not a measurement: warps of {self.warp_width}, "
            f"{SECTOR_BYTES}-byte sectors, {self.banks} banks, no caches, no optimiser."
        ) + " Images count as stored row by row, though a GPU keeps them in tiles." * has_images

    def _table(self) -> tuple[list[str], list[list[object]]]:
        several = len({(row.launch, row.file) for row in self}) > 1
        rows: list[list[object]] = [
            [
                *([row.launch, f"{row.file}:{row.line}"] if several else [row.line]),
                row._access,
                format_bytes(row.bytes),
                row._reuse,
                f"{row.requests:,}",
                row._cost,
            ]
            for row in self
        ]
        header = ["line", "access", "moved", "reuse", "requests", "each request"]
        return ["launch"] * several + header, rows

    def __repr__(self) -> str:
        return f"{self._label}\n{text_table(*self._table())}"

    def _repr_html_(self) -> str:
        return html_table(*self._table(), self._label)


def measure_traffic(logs: list[Log], hardware: Hardware) -> Traffic:
    rows = (row for log in logs for row in _launch_traffic(log, hardware))
    return Traffic(rows, hardware.warp_width, hardware.banks)


def _launch_traffic(log: Log, hardware: Hardware) -> Iterator[LineTraffic]:
    lines = sorted({line[:2] for line in log.lines})
    numbers = {line: number for number, line in enumerate(lines)}
    line_of_site = np.array([numbers[line[:2]] for line in log.lines], np.int64)

    def keys(strokes: np.ndarray) -> np.ndarray:
        return (line_of_site[strokes["site"]] * 2 + strokes["write"]) * len(log.regions) + strokes[
            "region"
        ]

    strokes = log.executed()
    # Moving a request by whole sectors changes nothing, so one step can stand for many.
    is_first = np.diff(strokes["step"], prepend=-1) != 0
    steps = strokes.compress(is_first)
    alike = (
        steps["offset"] % SECTOR_BYTES,
        *(steps[k] for k in ("pattern", "lanes", "region", "site")),
    )
    samples, weights = distinct(steps["step"], *alike)
    totals = np.zeros((4, 2 * len(lines) * len(log.regions)), np.int64)
    for chunk in log.in_chunks(strokes.compress(np.isin(strokes["step"], samples))):
        requests = Requests(chunk, hardware)
        made = chunk.strokes[chunk.stroke[requests.row]]
        key, weight = keys(made), weights[np.searchsorted(samples, made["step"])]
        np.add.at(totals[0], key, weight)
        np.add.at(totals[1], key, weight * requests.sectors)
        np.add.at(totals[2], key, weight * requests.fewest_sectors)
        np.maximum.at(totals[3], key, requests.conflict)

    order = np.argsort(every := keys(strokes), kind="stable")
    present, starts = np.unique(every[order], return_index=True)
    for key, places in zip(present, np.split(order, starts[1:]), strict=False):
        ours = strokes.take(places)
        count, sectors, fewest, conflict = totals[:, key].tolist()
        site, region = ours[0]["site"], ours[0]["region"]
        space, counts = log.space(site, region), np.int64(ours["count"])
        moved, is_local = int(counts @ ours["size"]), space == "local"
        yield LineTraffic(
            log.stage.number,
            log.lines[site].file,
            log.lines[site].number,
            log.regions[region].name,
            space,
            bool(ours[0]["write"]),
            int(counts.sum()),
            moved,
            moved / _distinct_bytes(log, ours, is_local),
            count,
            None if is_local else sectors / count,
            None if is_local else fewest / count,
            conflict if is_local else None,
            _callers=frozenset(log.lines[n - 1][:2] for n in np.unique(ours["caller"]) if n),
        )


def _distinct_bytes(log: Log, strokes: np.ndarray, per_group: bool) -> int:
    """They are counted in the widest cells of which every access covers whole ones."""
    alignments = (log.sites[site].alignment for site in np.unique(strokes["site"]))
    width = math.gcd(*alignments, *(int(np.gcd.reduce(strokes[k])) for k in ("offset", "size")))
    length, size = ceil_div(log.regions[strokes[0]["region"]].nbytes, width), log.grid.group_size
    batches = log.batches(strokes) if per_group else np.zeros(len(strokes), int)
    firsts, starts = np.unique(batches, return_index=True)
    count = 0
    for first, ours in zip(firsts, np.split(strokes, starts[1:]), strict=True):
        last = max(log.slots(lanes)[-1] for lanes in np.unique(ours["lanes"])) if per_group else 0
        touched = np.zeros(((last - first) // size + 1) * length, bool)
        for slots, cells in touches(log, ours, width):
            touched[(slots - first) // size * length + cells if per_group else cells] = True
        count += int(np.count_nonzero(touched))
    return count * width
