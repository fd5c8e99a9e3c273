"""Who wrote each element of a buffer, and what one of those work-items read."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from clkit._display import format_shape
from clkit._drawing import Figure, draw
from clkit.layouts import Layout
from clkit.runtime.plan import Buffer
from clkit.tracing.cells import elements, touches
from clkit.tracing.findings import counted
from clkit.tracing.grid import Grid
from clkit.tracing.log import Accesses, Log


class Drawn:
    """A notebook shows this as its figure."""

    def plot(self) -> Figure:
        raise NotImplementedError

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return self.plot()._repr_mimebundle_()  # type: ignore[attr-defined]


@dataclass(frozen=True, eq=False, repr=False)
class Ownership(Drawn):
    """Arrays of the buffer's logical shape, with the flattened ids of each element's writer.

    They hold -1 where the launch wrote nothing. Of several writers, the last in id order is shown.
    """

    buffer: str
    layout: Layout
    launch: int
    item: np.ndarray
    group: np.ndarray
    local_id: np.ndarray
    _entry: str = field(kw_only=True)
    _grid: Grid = field(kw_only=True)

    def plot(self, highlight: Any = None) -> Figure:
        """Draw the tiling. `highlight` is an element's index, whose writer's share stands out."""
        return draw(self, highlight)

    def __repr__(self) -> str:
        owned = self.item >= 0
        items, groups = (len(np.unique(ids[owned])) for ids in (self.item, self.group))
        return (
            f"<Ownership of {self.buffer} ({format_shape(self.layout.shape)}): "
            f"{counted(int(owned.sum()), 'element')} written by {counted(items, 'work-item')} "
            f"in {counted(groups, 'work-group')}>"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Touched:
    """How often each place of one array was accessed, in memory order: see `layout.unpack`."""

    space: str
    layout: Layout
    by_item: np.ndarray
    by_group: np.ndarray

    def __repr__(self) -> str:
        places = counted(int(np.count_nonzero(self.by_item)), "place")
        return f"<Touched: {places} of {self.layout.size:,}>"


@dataclass(frozen=True, eq=False, repr=False)
class Footprint(Drawn):
    """What one work-item, and its work-group, read and wrote in one launch, by array name."""

    launch: int
    item: int
    group: int
    reads: dict[str, Touched]
    writes: dict[str, Touched]
    _who: str = field(kw_only=True)
    _element: tuple[str, tuple[int, ...]] | None = field(kw_only=True)

    def plot(self, buffers: Any = None) -> Figure:
        """Draw each array that was read, as a tensor and as memory; or only those in `buffers`."""
        return draw(self, buffers)

    def __repr__(self) -> str:
        def listed(arrays: dict[str, Touched]) -> str:
            counts = {name: np.count_nonzero(one.by_item) for name, one in arrays.items()}
            return ", ".join(f"{n:,} of {name}" for name, n in counts.items() if n) or "nothing"

        return (
            f"<Footprint of {self._who}: reads {listed(self.reads)}; writes {listed(self.writes)}>"
        )


def writers(log: Log, buffer: Buffer) -> np.ndarray:
    """The slot that wrote each logical element, or -1."""
    slots = np.full(buffer.layout.size, -1, np.int32)
    if (region := log.buffer_region(buffer.name)) is not None:
        for slot, places in touches(log, log.executed(region, write=True), buffer.dtype.itemsize):
            np.maximum.at(slots, places, slot)
    return buffer.layout.unpack(slots)


def find_ownership(log: Log, buffer: Buffer) -> Ownership:
    grid, slots = log.grid, writers(log, buffer)
    known = np.maximum(slots, 0)
    ids = (grid.item(known), grid.group(known), known % grid.group_size)
    item, group, member = (np.where(slots < 0, -1, numbers) for numbers in ids)
    entry, number = log.stage.launch.entry, log.stage.number
    return Ownership(
        buffer.name, buffer.layout, number, item, group, member, _entry=entry, _grid=grid
    )


def find_footprint(log: Log, slot: int, element: tuple[str, tuple[int, ...]] | None) -> Footprint:
    grid = log.grid
    first = slot - slot % grid.group_size
    group = range(first, first + grid.group_size)
    reads: dict[str, Touched] = {}
    writes: dict[str, Touched] = {}
    # Buffers come first, then the local arrays that are filled from them.
    for number, region in sorted(enumerate(log.regions), key=lambda pair: not pair[1].buffer):
        for write, arrays in ((False, reads), (True, writes)):
            ours = Accesses(log, log.executed(number, write=write), group)
            if not len(ours):
                continue
            slots, places = elements(ours, region.itemsize)
            by_item, by_group = (
                np.bincount(some, minlength=region.layout.size).astype(np.int32)
                for some in (places[slots == slot], places)
            )
            name = f"{region.name} ({region.space})" if region.name in arrays else region.name
            arrays[name] = Touched(region.space, region.layout, by_item, by_group)
    who = f"work-item {grid.item_name(slot)} of group {grid.group_name(slot)}"
    ids = int(grid.item(slot)), int(grid.group(slot))
    return Footprint(log.stage.number, *ids, reads, writes, _who=who, _element=element)
