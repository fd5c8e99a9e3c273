"""Turn what a caller passed into clean values, or say what is wrong with it."""

import operator
import reprlib
from collections.abc import Mapping, Set
from typing import Any

import numpy as np

from clkit._arguments import as_array
from clkit.errors import ArgumentError
from clkit.layouts.digits import Margins

__all__: list[str] = []

MAX_RANK = 64  # NumPy's own limit


def as_shape(shape: Any) -> tuple[int, ...]:
    sizes = _counts((shape,) if isinstance(shape, int | np.integer) else shape)
    if sizes is None or len(sizes) > MAX_RANK:
        raise ArgumentError(
            f"A layout's shape is up to {MAX_RANK} integers, none negative, such as "
            f"(1, 3, 8, 8), not {reprlib.repr(shape)}."
        )
    return sizes


def as_margins(margins: Any, axes: tuple[str, ...]) -> Margins:
    if margins is None:
        return ((0, 0),) * len(axes)
    pairs = [_counts(pair) or () for pair in margins] if _is_ordered(margins) else None
    if pairs is None or [len(pair) for pair in pairs] != [2] * len(axes):
        raise ArgumentError(
            f"margins needs a (before, after) pair of integers, none negative, for each of the "
            f"axes ({', '.join(axes)}), not {reprlib.repr(margins)}."
        )
    return tuple((before, after) for before, after in pairs)


def as_positions(values: Any, limit: int, what: str) -> np.ndarray:
    """`values` as int64, each at least 0 and below `limit`."""
    array = as_array(values, what)
    if array.size and array.dtype.kind not in "iu":
        raise ArgumentError(
            f"{what} must be an integer below {limit}, or an array of them, "
            f"not {reprlib.repr(values)}."
        )
    outside = array[(array < 0) | (array >= limit)] if array.size else array
    if outside.size:
        raise ArgumentError(f"{what} must be at least 0 and below {limit}, not {outside[0]}.")
    return array.astype(np.int64, copy=False)


def as_index(index: Any, shape: tuple[int, ...], axes: tuple[str, ...]) -> list[np.ndarray]:
    """One array of coordinates per axis, all in range and able to broadcast together."""
    parts = list(index) if _is_ordered(index) else [index]
    if len(parts) != len(shape):
        raise ArgumentError(
            f"An index is a tuple with one coordinate, or one array of them, for each of the "
            f"axes ({', '.join(axes)}), not {reprlib.repr(index)}."
        )
    coordinates = [
        as_positions(part, size, f"Coordinate {axis}")
        for part, size, axis in zip(parts, shape, axes, strict=True)
    ]
    shapes = [coordinate.shape for coordinate in coordinates]
    try:
        np.broadcast_shapes(*shapes)
    except ValueError as error:
        raise ArgumentError(
            f"An index's arrays have shapes {shapes}. Give shapes that broadcast together."
        ) from error
    return coordinates


def as_fill(fill: Any, dtype: np.dtype) -> np.ndarray:
    """`fill` as one element of `dtype`. It may be rounded, but never wrapped or truncated."""
    if type(fill) is int and fill == 0:
        return np.zeros((), dtype)
    refusal = ArgumentError(
        f"fill={reprlib.repr(fill)} does not fit in an array of {dtype}. "
        "Give one value of that type."
    )
    # NumPy would read None as NaN and "1" as 1, and drop an imaginary part.
    kinds = {"b": "biuf", "i": "biuf", "u": "biuf", "f": "biuf", "c": "biufc"}.get(dtype.kind)
    try:
        if kinds and np.asarray(fill).dtype.kind not in kinds:
            raise TypeError("not a number of the array's kind")
        with np.errstate(over="raise", invalid="raise"):
            element = np.array(fill, dtype)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise refusal from error
    if element.ndim or (dtype.kind in "biu" and element.item() != np.asarray(fill).item()):
        raise refusal
    return element


def _is_ordered(values: Any) -> bool:
    return np.iterable(values) and not isinstance(values, str | bytes | Set | Mapping)


def _counts(values: Any) -> tuple[int, ...] | None:
    """`values` as Python integers, or None unless they are all integers and none is negative."""
    if not _is_ordered(values):
        return None
    try:
        counts = tuple(map(operator.index, values))
    except TypeError:
        return None
    return counts if min(counts, default=0) >= 0 else None
