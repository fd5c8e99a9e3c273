"""Memory is bytes, in regions: one for each buffer, and for each variable that has an address.

    pointer = (region << 48) + byte offset

Arithmetic and casts carry the region along unawares, so an index that runs off one buffer is
never taken for a place in another.
"""

from typing import Any, NamedTuple

import numpy as np

from clkit._rounding import round_up
from clkit.interpreter.lanes import Lanes, Value, widened
from clkit.interpreter.record import Site
from clkit.interpreter.tree import Variable

REGION_SHIFT = 48
HALF_REGION = 1 << REGION_SHIFT - 1  # Rounding keeps a negative offset with its own region.
FARTHEST = HALF_REGION >> 3  # that one index moves a pointer
WIDEST = 128  # the alignment of the widest type, and so of a buffer
# Marks on a pointer that is about to be used, and must not be.
BAD_INDEX_MARK, MISALIGNED_MARK = 1 << 62, 1 << 61


def advanced(stride: int, pointer: Value, count: Value) -> Value:
    """So many elements further on; but never so far that a pointer would leave its region."""
    if not count.ndim and -FARTHEST <= (distance := int(count) * stride) <= FARTHEST:
        return pointer + distance
    wide, most = np.int64(count), FARTHEST // abs(stride)
    if 1 << 8 * count.dtype.itemsize > most:
        wide = np.minimum(np.maximum(wide, -most), most)
    return pointer + wide * stride


class Bytes:
    """An array of bytes, in which a value of any type can start at any place."""

    def __init__(self, data: np.ndarray) -> None:
        self.data = data
        self._views: dict[np.dtype, np.ndarray] = {}

    def view(self, dtype: np.dtype) -> np.ndarray:
        """Element n is the value that starts at byte n."""
        view = self._views.get(dtype)
        if view is None:
            length = max(len(self.data) - dtype.itemsize + 1, 0)
            view = self._views[dtype] = np.ndarray(length, dtype, self.data, strides=(1,))
        return view


class Region:
    """Local memory has a copy for each work-group of a batch, and private memory for each lane.

    `unset` has 0xFF for each byte that nothing has written, and is None if there are none.
    """

    def __init__(
        self,
        name: str,
        space: str,
        nbytes: int,
        alignment: int = WIDEST,
        variable: Variable | None = None,
    ) -> None:
        self.name, self.space, self.nbytes, self.variable = name, space, nbytes, variable
        self.alignment, self.number = alignment, 0
        self.stride = round_up(nbytes, 8) if space in ("local", "private") else 0
        self.contents = Bytes(np.zeros(0, np.uint8))
        self.unset: Bytes | None = None
        self.is_borrowed = False

    @property
    def address(self) -> np.int64:
        return np.int64(self.number << REGION_SHIFT)

    def allocate(self, copies: int) -> None:
        size = copies * self.stride or self.nbytes
        self.contents = Bytes(np.zeros(size, np.uint8))
        self.unset = Bytes(np.full(size, 0xFF, np.uint8)) if self.stride else None

    def borrow(self, data: np.ndarray, unset: np.ndarray | None) -> None:
        """Start from a caller's arrays, which are copied at the first write."""
        self.contents, self.is_borrowed = Bytes(data), True
        self.unset = None if unset is None else Bytes(unset)

    def start(self, lanes: Lanes) -> Value:
        """Where each lane's copy begins."""
        if not self.stride:
            return 0
        return (lanes.group if self.space == "local" else lanes.lane) * self.stride

    def read(self, site: Site, places: Value) -> Value:
        return self.contents.view(site.type.dtype)[places]

    def unset_at(self, site: Site, places: Value) -> Value:
        assert self.unset is not None
        return self.unset.view(_FLAGS[site.type.dtype.itemsize])[places]

    def own(self) -> None:
        if self.is_borrowed:
            self.borrow(self.contents.data.copy(), self.unset.data.copy() if self.unset else None)
            self.is_borrowed = False

    def write(self, site: Site, places: Value, value: Value) -> None:
        self.own()
        put(self.contents.view(site.type.dtype), places, value)
        if self.unset is not None:
            self.unset.view(_FLAGS[site.type.dtype.itemsize])[places] = 0

    def forget(self, lanes: Lanes) -> None:
        """A declaration is reached again, and its variable has no value."""
        assert self.unset is not None
        self.unset.data.reshape(-1, self.stride)[lanes.lane] = 0xFF

    def clear(self, lanes: Lanes) -> None:
        if self.unset is not None:  # Constant memory is filled once, and starts as zeros.
            for array in (self.contents, self.unset):
                array.data.reshape(-1, self.stride)[lanes.lane] = 0


class Target(NamedTuple):
    """The bytes of a region that a pointer may reach: all of them, or a sub-buffer's."""

    region: Region
    start: int
    end: int


_FLAGS = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def put(array: np.ndarray, places: Any, value: Value) -> None:
    """Of lanes that store to one place, the last wins."""
    if value.ndim and value.shape != np.shape(places) and value.shape[-1] > 1:
        places = widened(np.asarray(places), value.shape[-1])
    elif value.ndim and not np.ndim(places):
        value = value[0]
    if np.ndim(places) == 2 and places.shape[1] > 1:
        places, value = places.T, np.transpose(value)
    array[places] = value
