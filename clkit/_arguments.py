"""The checks that every layer makes of its arguments."""

import operator
from collections.abc import Collection
from typing import Any, TypeVar

import numpy as np

from clkit.errors import ArgumentError, UnknownName, UnreadableArray

MAX_SETTING = 2**14
T = TypeVar("T")


def whole(name: str, value: Any, smallest: int, largest: int = MAX_SETTING) -> int:
    try:
        number = None if isinstance(value, bool | np.bool_) else operator.index(value)
    except TypeError:
        number = None
    if number is None or not smallest <= number <= largest:
        shown = value if number is None else number
        raise ArgumentError(
            f"{name} is {shown!r}; it must be a whole number from {smallest} to {largest:,}."
        )
    return number


def as_array(value: Any, name: str = "It") -> np.ndarray:
    if type(value).__module__ == "pyopencl.array":  # NumPy would make an array of objects.
        raise ArgumentError(f"{name} is on a device. Copy it to NumPy with .get() first.")
    try:
        return np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise UnreadableArray(
            f"Cannot read a {type(value).__name__} as an array. {name} must be a NumPy array or "
            f"evenly nested lists: {error}"
        ) from None


def as_unmasked(value: Any) -> np.ndarray:
    if np.ma.is_masked(value):
        raise ArgumentError(
            "A masked array would be read without its mask. Pass array.filled(0), or array.data."
        )
    return as_array(value)


class ByName(dict[str, T]):
    """A dict that answers a wrong name with the right ones."""

    def __missing__(self, name: object) -> T:
        raise UnknownName(f"There is no {name!r} here. The names are: {', '.join(self)}.")


def one_of(name: str, value: Any, choices: Collection[Any]) -> Any:
    for choice in choices:
        if np.ndim(value) == 0 and value == choice:
            return choice
    raise ArgumentError(f"{name} is {value!r}; use one of {', '.join(map(repr, choices))}.")
