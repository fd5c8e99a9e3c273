"""Work-items that run together, and variables that hold a value for each.

A lane is one work-item. A value is a NumPy array whose last axis runs over the active lanes: (n,)
for numbers, (4, n) for a float4. A value that all share is kept once: as a NumPy scalar, or (4, 1).
So a loop's counter costs the same however wide the launch is, and so does all that one lane does.
"""

from functools import cached_property
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from clkit.interpreter.record import Record

Value = Any


def is_uniform(value: Value) -> bool:
    return value.ndim == 0 or value.shape[-1] == 1


def widened(value: Value, count: int) -> np.ndarray:
    """The value with a place for each of `count` lanes."""
    return (
        value
        if value.shape[-1:] == (count,)
        else np.broadcast_to(value, (*value.shape[:-1], count))
    )


def narrowed(value: Value, chosen: np.ndarray) -> Value:
    """The part of a value that belongs to some of its lanes."""
    return value if is_uniform(value) else settled(value[..., chosen])


def settled(value: Value) -> Value:
    """A single number as a scalar, on which NumPy is ten times as fast."""
    return value[0] if value.shape == (1,) else value


class Batch:
    """Whole work-groups that run in lockstep. Its lane 0 is slot `first` of the launch."""

    def __init__(self, first: int, groups: int, group_size: int, record: Record) -> None:
        self.first, self.groups, self.group_size = first, groups, group_size
        self.width, self._record = groups * group_size, record
        self._sets: WeakValueDictionary[bytes, Lanes] = WeakValueDictionary()
        self.everyone = self.lanes(np.ones(self.width, bool))

    def lanes(self, mask: np.ndarray) -> "Lanes":
        """Equal sets are one object, so `is` compares them."""
        bits = np.packbits(mask).tobytes()
        lanes = self._sets.get(bits)
        if lanes is None:
            lanes = self._sets[bits] = Lanes(self, mask, bits, self._record)
        return lanes

    def lanes_at(self, index: np.ndarray) -> "Lanes":
        mask = np.zeros(self.width, bool)
        mask[index] = True
        return self.lanes(mask)


class Lanes:
    """Some of a batch's lanes, and never none. `number` stands for them in the record."""

    def __init__(self, batch: Batch, mask: np.ndarray, bits: bytes, record: Record) -> None:
        self.batch, self.mask = batch, mask
        self.index = np.flatnonzero(mask)
        self.count = len(self.index)
        self.number = record.number_lanes(batch.first, bits, self.count)
        self._within: dict[int, bool] = {}

    @cached_property
    def lane(self) -> Value:
        return settled(self.index)

    @cached_property
    def group(self) -> Value:
        """Each lane's work-group, counted within the batch."""
        groups = self.index // self.batch.group_size
        return groups[0] if groups[0] == groups[-1] else groups

    @cached_property
    def member(self) -> Value:
        """Each lane's place in its work-group."""
        size = self.batch.group_size
        return self.lane % size if size > 1 else np.int64(0)

    @cached_property
    def attendance(self) -> np.ndarray:
        """How many of each work-group are here."""
        return self.mask.reshape(self.batch.groups, -1).sum(axis=1)

    @cached_property
    def in_whole_groups(self) -> bool:
        return not (self.attendance % self.batch.group_size).any()

    def where(self, chosen: np.ndarray) -> "Lanes":
        return self.batch.lanes_at(self.index[chosen])

    def __or__(self, other: "Lanes") -> "Lanes":
        return self.batch.lanes(self.mask | other.mask)

    def within(self, other: "Lanes") -> bool:
        if other.number not in self._within:
            self._within[other.number] = bool(other.mask[self.index].all())
        return self._within[other.number]


class Register:
    """A variable. It keeps the latest value as it came, until other lanes want theirs."""

    __slots__ = ("_is_saved", "_saved", "lanes", "value")

    def __init__(self, everyone: Lanes, value: Value) -> None:
        self.lanes, self.value = everyone, value
        self._saved: np.ndarray | None = None
        self._is_saved = False

    def read(self, lanes: Lanes) -> Value:
        if lanes is not self.lanes and not (is_uniform(self.value) and lanes.within(self.lanes)):
            self.lanes, self.value = lanes, settled(self.whole().take(lanes.index, axis=-1))
        return self.value

    def write(self, lanes: Lanes, value: Value) -> None:
        if lanes is not self.lanes and not self.lanes.within(lanes):
            self.whole()
        self.lanes, self.value, self._is_saved = lanes, value, False

    def whole(self) -> np.ndarray:
        """The value in every lane of the batch. Later writes change this array."""
        if self._saved is None:
            shape = (*self.value.shape[:-1], self.lanes.batch.width)
            self._saved = np.zeros(shape, self.value.dtype)
        if not self._is_saved:
            everyone = self.lanes.count == self.lanes.batch.width
            self._saved[..., slice(None) if everyone else self.lanes.index] = self.value
            self._is_saved = True
        return self._saved
