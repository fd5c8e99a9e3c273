"""The work-items of a launch, and which of them are traced."""

import math
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from clkit._display import format_shape
from clkit.errors import ArgumentError

Size = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Grid:
    """Ids are flattened with axis 0 fastest. Slots number the traced items, group by group."""

    global_size: Size
    local_size: Size
    traced: Sequence[int]  # the flattened ids of the traced work-groups, ascending
    offset: Size  # the first work-item's global id

    @property
    def first_item(self) -> int:
        """The first work-item's flattened id: 0, unless there is an offset."""
        return _flattened(self.offset, self.global_size)

    @property
    def group_counts(self) -> Size:
        return tuple(map(operator.floordiv, self.global_size, self.local_size))

    @property
    def group_count(self) -> int:
        return math.prod(self.group_counts)

    @property
    def group_size(self) -> int:
        return math.prod(self.local_size)

    @property
    def slots(self) -> int:
        return len(self.traced) * self.group_size

    @property
    def is_whole(self) -> bool:
        return len(self.traced) == self.group_count

    def group(self, slot: Any) -> Any:
        place = np.int64(slot) // self.group_size
        if isinstance(self.traced, range):
            return self.traced.start + place * self.traced.step
        return np.array(self.traced, int)[place]

    def place(self, slot: Any) -> Any:
        """How many work-items come before this one in the whole grid."""
        group = unflatten(self.group(slot), self.group_counts)
        member = unflatten(slot % self.group_size, self.local_size)
        along = tuple(g * n + m for g, n, m in zip(group, self.local_size, member, strict=True))
        return np.ravel_multi_index(along, self.global_size, order="F")

    def item(self, slot: Any) -> Any:
        return self.place(slot) + self.first_item

    def global_id(self, item: int) -> Size:
        along = unflatten(item - self.first_item, self.global_size)
        return tuple(int(n + first) for n, first in zip(along, self.offset, strict=True))

    def place_of(self, item: Any) -> int:
        """For a work-item given by its global id, flattened or not."""
        return flat_id("item", item, self.global_size, self.offset)

    def slot(self, item: Any) -> int:
        """The slot of a work-item given by its global id, flattened or not."""
        place = unflatten(self.place_of(item), self.global_size)
        outer, inner = zip(*map(divmod, place, self.local_size), strict=True)
        member = flat_id("item", inner, self.local_size)
        return self.first_slot(outer) + member

    def first_slot(self, group: Any) -> int:
        flat = flat_id("group", group, self.group_counts)
        if flat not in self.traced:
            raise ArgumentError(f"Work-group {flat} was not traced. Trace with groups=[{flat}].")
        return self.traced.index(flat) * self.group_size

    def item_name(self, slot: int) -> str:
        return id_text(self.global_id(self.item(slot)))

    def group_name(self, slot: int) -> str:
        return id_text(unflatten(self.group(slot), self.group_counts))


def unflatten(flat: Any, size: Size) -> tuple[Any, ...]:
    return np.unravel_index(flat, size, order="F")


def id_text(place: Sequence[Any]) -> str:
    return str(int(place[0])) if len(place) == 1 else str(tuple(map(int, place)))


def flat_id(name: str, given: Any, size: Size, offset: Size = (0, 0, 0)) -> int:
    """Counted from the grid's start, which has the ids in `offset`."""
    place, first = as_id(name, given), _flattened(offset, size)
    if isinstance(place, int) and 0 <= place - first < math.prod(size):
        return place - first
    if isinstance(place, tuple) and len(place) == len(size):
        along = tuple(map(operator.sub, place, offset))
        if all(0 <= n < side for n, side in zip(along, size, strict=True)):
            return _flattened(along, size)
    start = f", which starts at {id_text(offset)}" if first else ""
    raise ArgumentError(
        f"{name} {place} is not in the grid of {format_shape(size)}{start}. Give an id for each "
        f"axis, or one flattened id below {first + math.prod(size)}."
    )


def _flattened(ids: Size, size: Size) -> int:
    return sum(n * math.prod(size[:axis]) for axis, n in enumerate(ids))


def as_id(name: str, given: Any) -> int | Size:
    try:
        return tuple(map(operator.index, given)) if np.ndim(given) else operator.index(given)
    except (TypeError, ValueError):
        raise ArgumentError(
            f"{name} is {given!r}; give a whole number, or one for each axis, such as (2, 0)."
        ) from None


def select_groups(grids: list[Grid], groups: Any) -> list[Grid]:
    """The grids with only these work-groups traced. A launch ignores those that it lacks."""
    if isinstance(groups, range) and groups and min(groups[0], groups[-1]) >= 0:
        wanted = groups if groups.step > 0 else groups[::-1]
        chosen: list[Sequence[int]] = [
            range(wanted.start, min(wanted.stop, grid.group_count), wanted.step) for grid in grids
        ]
        if not any(chosen):
            raise _no_such_group(wanted[0], grids)
    else:
        listed = (
            isinstance(groups, Iterable) and not isinstance(groups, str) and np.iterable(groups)
        )
        found: list[set[int]] = [set() for _ in grids]
        for group in groups if listed else [groups]:
            place = as_id("A work-group in groups", group)
            ids = [_id_within(place, grid) for grid in grids]
            if all(flat is None for flat in ids):
                raise _no_such_group(place, grids)
            for ours, flat in zip(found, ids, strict=True):
                ours.update(() if flat is None else [flat])
        if not any(found):
            raise ArgumentError("groups is empty. Name some work-groups, such as groups=[0].")
        chosen = [tuple(sorted(ids)) for ids in found]
    return [replace(grid, traced=ids) for grid, ids in zip(grids, chosen, strict=True)]


def _id_within(place: int | Size, grid: Grid) -> int | None:
    try:
        return flat_id("group", place, grid.group_counts)
    except ArgumentError:
        return None


def _no_such_group(group: object, grids: list[Grid]) -> ArgumentError:
    counts = ", ".join(format_shape(grid.group_counts) for grid in grids)
    return ArgumentError(
        f"There is no work-group {group}: the work-groups number {counts}, and count from 0."
    )
