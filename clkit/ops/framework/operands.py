"""Read an operation's arguments: accept what is unambiguous, and name what is wrong."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from clkit._arguments import one_of, whole
from clkit._rounding import round_up
from clkit.errors import ArgumentError
from clkit.runtime.device_arrays import to_host

FLOATS = ("float32", "float16")
# Kernels index with int. The margin is for indices that are computed but never used.
MAX_ELEMENTS = 2**31 - 2**27


class Pair(NamedTuple):
    """A size or step on both axes of an image. A kernel receives it as an int2 with .y and .x."""

    y: int
    x: int

    @property
    def area(self) -> int:
        return self.y * self.x

    def defines(self, name: str) -> dict[str, int]:
        return {f"{name}_Y": self.y, f"{name}_X": self.x}


def tensor(name: str, value: Any, axes: str, dtypes: Sequence[str] = FLOATS) -> np.ndarray:
    """A private copy of an array. In `axes`, such as "N? C H W", ? is optional and * is any."""
    array = to_host(value)
    if isinstance(value, list | tuple) and array.dtype.kind in "iuf" and dtypes[0] in FLOATS:
        array = array.astype(dtypes[0])  # A list has no dtype of its own.
    if array.dtype.name not in dtypes:
        raise ArgumentError(
            f"{name} holds {array.dtype}, but it must be {' or '.join(dtypes)}. "
            f"Pass {name}.astype(np.{dtypes[0]})."
        )
    names = axes.split()
    fewest = sum(not axis.endswith(("?", "*")) for axis in names)
    if array.ndim < fewest or (array.ndim > len(names) and "*" not in names):
        wanted = ", ".join(axis.rstrip("?") for axis in names)
        raise ArgumentError(f"{name} has shape {array.shape}, but its axes must be ({wanted}).")
    refuse_unindexable(name, array.size)
    stands_in = not array.flags.writeable and not any(array.strides)
    return array if stands_in else np.array(array, order="C")


def refuse_unindexable(name: str, elements: int) -> None:
    if elements > MAX_ELEMENTS:
        raise ArgumentError(
            f"{name} would have {elements:,} elements, past the limit of {MAX_ELEMENTS:,}. "
            "Split the batch."
        )


def per_channel(name: str, value: Any, channels: int) -> np.ndarray:
    """One float32 for each channel, whatever the tensors are stored in."""
    array = to_host(value)
    if array.dtype.kind not in "iuf":
        raise ArgumentError(f"{name} holds {array.dtype}; it must be real numbers.")
    if array.squeeze().shape not in ((), (channels,)):
        raise ArgumentError(
            f"{name} has shape {array.shape}, but there are {channels} output channels: "
            f"it must be ({channels},)."
        )
    return np.broadcast_to(array.reshape(-1), (channels,)).astype(np.float32)


def pair(name: str, value: Any, smallest: int) -> Pair:
    both = list(value) if isinstance(value, list | tuple) or np.ndim(value) else [value]
    if len(both) not in (1, 2):
        raise ArgumentError(f"{name} is {value!r}; give one number or (vertical, horizontal).")
    return Pair(whole(name, both[0], smallest), whole(name, both[-1], smallest))


def dimensions(name: str, value: Any, axes: str) -> tuple[int, ...]:
    if not isinstance(value, list | tuple | np.ndarray) or len(value) != len(axes.split()):
        raise ArgumentError(f"{name} is {value!r}; it must be ({', '.join(axes.split())}).")
    return tuple(whole(name, length, 0, MAX_ELEMENTS) for length in value)


def float_type(name: str, value: Any) -> np.dtype:
    """float32 or float16, by name or as a NumPy type."""
    return np.dtype(one_of(name, getattr(value, "__name__", value), FLOATS))


def zero_padded(array: np.ndarray, *multiples: int) -> np.ndarray:
    """The array with each axis extended by zeros to a multiple of the number given for it."""
    extra = (round_up(n, multiple) - n for n, multiple in zip(array.shape, multiples, strict=True))
    return np.pad(array, [(0, count) for count in extra])
