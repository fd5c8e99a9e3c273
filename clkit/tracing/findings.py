"""A finding, and the words for the places and the work-items in one."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from clkit.interpreter.tree import Node
from clkit.source.text import Line, Source
from clkit.tracing.log import Log
from clkit.tracing.stages import Region

Kind = Literal[
    "out-of-bounds", "race", "uninitialised", "misaligned", "barrier-divergence", "image-misuse"
]


class Party(NamedTuple):
    """An access that a finding's message tells of, and the byte of the region that it is about."""

    item: int
    line: Line
    write: bool
    region: int
    offset: int


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    """One fault, however often it happened.

    `message` tells of its first occurrence and `cause` of what usually lies behind it. `element` is
    that occurrence's index in `buffer`, in logical coordinates; it is None for a place that has
    none. `items` holds the flattened global ids of the work-items at fault, `count` the number of
    accesses, and `other_line` the line of the other access in a race.

    `pattern` marks a race that is often meant: "same-value", if the writes that meet store equal
    values, or "compare-and-swap", if a plain read meets only atomic_cmpxchg. At a divergent
    barrier, `arrived` holds those of `items` that came to it.
    """

    kind: Kind
    file: str
    line: int
    expression: str
    message: str
    cause: str
    launch: int
    buffer: str | None
    element: tuple[int, ...] | None
    items: np.ndarray
    count: int
    other_line: int | None = None
    pattern: Literal["same-value", "compare-and-swap"] | None = field(default=None, kw_only=True)
    arrived: np.ndarray | None = field(default=None, kw_only=True)
    _written: str = field(default="", kw_only=True)
    _source: Source | None = field(default=None, kw_only=True)
    _parties: tuple[Party, ...] = field(default=(), kw_only=True)

    @property
    def _first_items(self) -> list[int]:
        """The work-items that the message tells of."""
        return [party.item for party in self._parties] or self.items[:1].tolist()

    def __repr__(self) -> str:
        quoted = f"{self.line:5} | {self._written.strip()}"
        heading = f"{self.file}:{self.line}: {self.kind}"
        return f"{heading}\n{quoted}\n  {self.message}\n  {self.cause}"


def finding(
    log: Log, kind: Kind, node: Node, slots: np.ndarray, message: str, cause: str, **where: Any
) -> Finding:
    """`slots` has an entry for each time that it happened."""
    items, line = np.sort(log.grid.item(np.unique(slots))), log.stage.line(node)
    details = {"buffer": None, "element": None, "items": items, "count": len(slots), **where}
    if details["count"] > 1:
        message += f" It happens {len(slots):,} times, in {counted(len(items), 'work-item')}."
    details["_source"] = log.stage.launch.source
    place = line.file, line.number, node.text
    return Finding(kind, *place, message, cause, log.stage.number, _written=line.written, **details)


def called_from(log: Log, node: Node, caller: int) -> str:
    if not caller:
        return ""
    where = line_name(log.lines[caller - 1], log.stage.line(node))
    return f" The kernel gets there through `{log.sites[caller - 1].expression}` on {where}."


def element_at(region: Region, offset: int) -> tuple[int, ...] | None:
    """The logical index at a byte offset. A plain array's first axis is extended to reach it."""
    layout, place = region.layout, offset // region.itemsize
    if 0 <= place < layout.size:
        return layout.index(place)
    if not (layout.is_plain and layout.shape and layout.size):
        return None
    row, rest = divmod(place, layout.size // layout.shape[0])
    return (row, *map(int, np.unravel_index(rest, layout.shape[1:]) if layout.shape[1:] else ()))


def element_name(region: Region, offset: int) -> str:
    index, place = element_at(region, offset), offset // region.itemsize
    if index is None:
        spare = ", which is padding" if 0 <= place < region.layout.size else ""
        return f"place {place} of {region.name}{spare}"
    return f"{region.name}[{', '.join(map(str, index))}]" if index else region.name


def line_name(line: Line, seen_from: Line) -> str:
    return f"line {line.number}" + ("" if line.file == seen_from.file else f" of {line.file}")


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
