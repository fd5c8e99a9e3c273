"""The Layout: where each element of a logical tensor lives in a flat buffer."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import prod
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from clkit._arguments import as_array
from clkit._display import format_shape
from clkit._drawing import Figure, Viewer, draw
from clkit.errors import ArgumentError
from clkit.layouts import arguments, formulas, grammar, packing
from clkit.layouts.digits import Digit, Margins, block_length, make_digits

__all__ = ["Layout"]

MAX_SIZE = 2**62  # so that every offset fits an int64


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Layout:
    """The arrangement in memory of a tensor of one shape.

    `name` is a oneDNN tag ("nChw16c"), an OpenVINO name ("b_fs_yx_fsv16"), or capitals as MNN
    and TensorRT write them ("NC4HW4", "CHW32"). `shape` is always in logical order, (N, C, H, W)
    or (O, I, H, W), whatever the order in memory. `margins` reserves (before, after) unused
    elements along each axis. Offsets and sizes count elements, not bytes.

    With bars, a tag packs the tensor into an OpenCL image: MNN's "nh|Cw|4c" has a row for each n
    and h, and four channels in a pixel. `image_shape` is that image's array, and otherwise None.

    Two layouts are equal when they have the same shape and size and put every element in the
    same place, whatever their names.
    """

    name: str
    shape: tuple[int, ...]
    margins: Margins
    axes: tuple[str, ...]
    size: int
    image_shape: tuple[int, ...] | None
    _digits: tuple[Digit, ...]
    _folds: tuple[int, ...]

    def __init__(
        self,
        name: str,
        shape: Iterable[SupportsIndex] | SupportsIndex,
        *,
        margins: Iterable[Iterable[SupportsIndex]] | None = None,
    ) -> None:
        sizes = arguments.as_shape(shape)
        nesting = grammar.parse(name, len(sizes))
        pairs = arguments.as_margins(margins, nesting.axes)
        digits = make_digits(nesting, sizes, pairs)
        if prod(max(digit.extent, 1) for digit in digits) > MAX_SIZE:
            raise ArgumentError(
                f"Layout {name!r} of shape {sizes} spans more than 2**62 elements. "
                "Use a smaller shape."
            )
        size = prod(digit.extent for digit in digits)
        vars(self).update(
            name=str(name), shape=sizes, margins=pairs, axes=nesting.axes, size=size, _digits=digits
        )
        extents = (digit.extent for digit in digits)
        folded = tuple(prod(islice(extents, count)) for count in nesting.folds)
        vars(self).update(image_shape=folded or None, _folds=nesting.folds)

    @classmethod
    def plain(cls, shape: Iterable[SupportsIndex] | SupportsIndex) -> Layout:
        """Row-major order, as NumPy stores an array of any rank."""
        return cls("plain", shape)

    @classmethod
    def _of_image(cls, shape: tuple[int, ...], sides: int, names: Sequence[str] = ()) -> Layout:
        """An array that is an image as it stands, with an axis for its channels or without."""
        layout, folded = cls.plain(shape), (*shape, 1)[: sides + 1]
        axes = tuple(names) or (*("z", "y", "x")[-sides:], "channel")[: len(shape)]
        folds = (1,) * sides + (len(shape) - sides,)
        vars(layout).update(name="image", axes=axes, image_shape=folded, _folds=folds)
        return layout

    @cached_property
    def is_plain(self) -> bool:
        """Whether memory is exactly the row-major array, so that packing moves nothing."""
        return self == Layout.plain(self.shape)

    @property
    def storage_shape(self) -> tuple[int, ...]:
        """Memory seen as a row-major array: (N, C/16, H, W, 16) for nChw16c."""
        return tuple(digit.extent for digit in self._digits)

    @property
    def storage_axes(self) -> tuple[str, ...]:
        """What indexes each axis of `storage_shape`: ("n", "c/16", "h", "w", "c%16")."""
        return tuple(formulas.digit_text(digit, self.axes, self.margins) for digit in self._digits)

    # From an index to an offset and back.

    def offset(self, index: Sequence[ArrayLike] | np.ndarray | int) -> Any:
        """Where the element at `index` is stored.

        Integer coordinates give an int. Arrays of coordinates broadcast, and give an int64 array.
        """
        coordinates = arguments.as_index(index, self.shape, self.axes)
        total = sum(self._axis_offset(axis, along) for axis, along in enumerate(coordinates))
        return total if np.ndim(total) else int(total)

    def index(self, offset: ArrayLike) -> Any:
        """Which element is stored at `offset`: the inverse of `offset`.

        An integer gives a tuple of ints, or None if that place is padding. An array gives a
        tuple of int64 arrays, one per axis, in which every coordinate of padding is -1.
        """
        offsets = arguments.as_positions(offset, self.size, "An offset")
        coordinates = [np.full(offsets.shape, -before, np.int64) for before, _ in self.margins]
        for digit in self._digits:
            coordinates[digit.axis] += offsets // digit.stride % digit.extent * digit.divisor

        padding = np.zeros(offsets.shape, bool)
        for along, size in zip(coordinates, self.shape, strict=True):
            padding |= (along < 0) | (along >= size)
        if offsets.ndim == 0:
            return None if padding else tuple(map(int, coordinates))
        return tuple(np.where(padding, -1, along) for along in coordinates)

    def axis_offsets(self) -> tuple[np.ndarray, ...]:
        """An int64 table per axis: an element's offset is the sum of table[axis][index[axis]]."""
        return tuple(
            self._axis_offset(axis, np.arange(size, dtype=np.int64))
            for axis, size in enumerate(self.shape)
        )

    def _axis_offset(self, axis: int, coordinate: np.ndarray) -> np.ndarray:
        position = coordinate + self.margins[axis][0]
        digits = (digit for digit in self._digits if digit.axis == axis)
        return np.asarray(sum(digit.of(position) * digit.stride for digit in digits))

    # Whole arrays.

    def pack(self, a: ArrayLike, fill: Any = 0) -> np.ndarray:
        """A new flat array of `size` elements: `a` in this layout, with `fill` in the padding."""
        array = as_array(a, "The array to pack")
        if array.shape != self.shape:
            raise ArgumentError(
                f"{self!r} cannot pack an array of shape {array.shape}. Give an array of shape "
                f"{self.shape}, with its axes in the order ({', '.join(self.axes)})."
            )
        return packing.pack(array, self._digits, self.margins, arguments.as_fill(fill, array.dtype))

    def unpack(self, flat: ArrayLike) -> np.ndarray:
        """A new row-major array of `shape`, read from a buffer in this layout."""
        array = as_array(flat, "The buffer to unpack")
        if array.shape not in ((self.size,), self.storage_shape):
            raise ArgumentError(
                f"{self!r} cannot unpack an array of shape {array.shape}. "
                f"Give a flat buffer of {self.size} elements."
            )
        return packing.unpack(array, self._digits, self.margins, self.shape)

    def padding_mask(self) -> np.ndarray:
        """A flat array that is True where memory holds no element: spare slots and margins."""
        return self.pack(np.zeros(self.shape, bool), fill=True)

    # The offset as text.

    def formula(self, *, symbolic: bool = False) -> str:
        """The offset as a C expression in `axes`. With `symbolic`, sizes are capital letters."""
        return self._expression("{}", symbolic)

    def _equations(self) -> str:
        """For an image, a pixel's coordinates and channel. Otherwise, the offset."""
        if not self._folds:
            return f"offset = {self.formula()}"
        digits, equations = iter(self._digits), []
        names = (*"zyx"[4 - len(self._folds) :], "channel")
        for name, count in zip(names, self._folds, strict=True):
            own = [*islice(digits, count)]
            scaled = tuple(d._replace(stride=d.stride // max(own[-1].stride, 1)) for d in own)
            equations += [f"{name} = {formulas.with_strides(scaled, self.axes, self.margins)}"]
        return ",  ".join([*equations[-2::-1], equations[-1]])

    def macro(self, name: str = "OFFSET", *, symbolic: bool = False) -> str:
        """An OpenCL #define of `name`(coordinates). With `symbolic`, the sizes follow them."""
        if not (isinstance(name, str) and re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name)):
            raise ArgumentError(
                f"A macro's name is a C identifier such as 'INPUT_OFFSET', not {name!r:.60}."
            )
        parameters = [*self.axes, *map(str.upper, self.axes)] if symbolic else self.axes
        return f"#define {name}({', '.join(parameters)}) ({self._expression('({})', symbolic)})\n"

    def _expression(self, variable: str, symbolic: bool) -> str:
        coordinates = [variable.format(axis) for axis in self.axes]
        if symbolic:
            sizes = [coordinate.upper() for coordinate in coordinates]
            return formulas.with_sizes(self._digits, coordinates, self.margins, sizes)
        return formulas.with_strides(self._digits, coordinates, self.margins)

    # Comparing and showing.

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Layout):
            return NotImplemented
        if (self.shape, self.size) != (other.shape, other.size):
            return False
        if 0 in self.shape or (self._digits, self.margins) == (other._digits, other.margins):
            return True
        origin = (0,) * len(self.shape)
        return self.offset(origin) == other.offset(origin) and all(
            self._steps_match(other, axis) for axis in range(len(self.shape))
        )

    def _steps_match(self, other: Layout, axis: int) -> bool:
        # The steps along an axis repeat with every block. Two repeating sequences that agree
        # for the sum of their periods agree for ever (Fine and Wilf), so a long axis costs nothing.
        periods = block_length(self._digits, axis) + block_length(other._digits, axis)
        along = np.arange(min(self.shape[axis], periods + 1))
        ours, theirs = self._axis_offset(axis, along), other._axis_offset(axis, along)
        return np.array_equal(np.diff(ours), np.diff(theirs))

    def __hash__(self) -> int:
        return hash((self.shape, self.size))

    def __repr__(self) -> str:
        margins = f", margins={self.margins}" if any(map(any, self.margins)) else ""
        return f"Layout({self.name!r}, {self.shape}{margins})"

    def _repr_html_(self) -> str:
        return self.view()._repr_html_()

    def _summary(self) -> str:
        padding = self.size - prod(self.shape)
        share = f"{padding:,} of them padding ({padding / self.size:.0%})" if padding else None
        return (
            f"{self.name}, {format_shape(self.shape)}: "
            f"{self.size:,} {'place' if self.size == 1 else 'places'} in memory, "
            f"{share or 'no padding'}"
        )

    def plot(
        self, highlight: Sequence[int] | None = None, *, color_by: str | None = None
    ) -> Figure:
        """Draw the logical tensor beside linear memory.

        `highlight` is the index of an element to mark in both. `color_by` is the one of `axes`
        that sets each element's colour: by default the blocked axis, or else the channels.
        """
        return draw(self, highlight, color_by)

    def view(
        self, highlight: Sequence[int] | None = None, *, color_by: str | None = None
    ) -> Viewer:
        """The same, live and at any size: point at an element, or type its coordinates."""
        return draw(self, highlight, color_by, view="viewer")
