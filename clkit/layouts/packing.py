"""Move whole arrays into and out of a layout: pad, split each axis into digits, reorder."""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod

import numpy as np

from clkit._display import format_bytes
from clkit.errors import OutOfMemory
from clkit.layouts.digits import Digit, Margins

__all__: list[str] = []


def pack(
    array: np.ndarray, digits: tuple[Digit, ...], margins: Margins, fill: np.ndarray
) -> np.ndarray:
    if array.size == 0:
        return filled((prod(digit.extent for digit in digits),), fill)

    padded_shape = _padded_shape(digits, array.ndim)
    if padded_shape != array.shape:
        padded = filled(padded_shape, fill)
        padded[_interior(array.shape, margins)] = array
        array = padded

    by_memory, by_axis = _orders(digits)
    split = array.reshape([digit.extent for digit in by_axis])
    with room_for(array.nbytes):
        return split.transpose([by_axis.index(digit) for digit in by_memory]).flatten()


def unpack(
    flat: np.ndarray, digits: tuple[Digit, ...], margins: Margins, shape: tuple[int, ...]
) -> np.ndarray:
    if 0 in shape:
        return np.empty(shape, flat.dtype)

    by_memory, by_axis = _orders(digits)
    stored = flat.reshape([digit.extent for digit in by_memory])
    split = stored.transpose([by_memory.index(digit) for digit in by_axis])
    with room_for(flat.nbytes):
        padded = split.copy().reshape(_padded_shape(digits, len(shape)))
    return padded if padded.shape == shape else padded[_interior(shape, margins)].copy()


def filled(shape: tuple[int, ...], fill: np.ndarray) -> np.ndarray:
    with room_for(prod(shape) * fill.itemsize):
        return np.full(shape, fill)


@contextmanager
def room_for(nbytes: int) -> Iterator[None]:
    try:
        yield
    except (MemoryError, ValueError):  # NumPy raises the second past its own largest size.
        raise OutOfMemory(
            f"This layout needs an array of {format_bytes(nbytes)}, which does not fit in memory. "
            "Use a smaller shape or margins. Its offset, index and formula work at any size."
        ) from None


def _orders(digits: tuple[Digit, ...]) -> tuple[list[Digit], list[Digit]]:
    """The digits that vary, as memory nests them and as the logical axes do."""
    by_memory = [digit for digit in digits if digit.extent > 1]
    return by_memory, sorted(by_memory, key=lambda digit: digit.axis)


def _padded_shape(digits: tuple[Digit, ...], rank: int) -> tuple[int, ...]:
    return tuple(
        prod(digit.extent for digit in digits if digit.axis == axis) for axis in range(rank)
    )


def _interior(shape: tuple[int, ...], margins: Margins) -> tuple[slice, ...]:
    return tuple(
        slice(before, before + size) for size, (before, _) in zip(shape, margins, strict=True)
    )
