"""Which pixels a read takes, and their weights: the specification's rules, an axis at a time."""

from typing import NamedTuple

import numpy as np

from clkit.interpreter.lanes import Value
from clkit.layouts.samplers import Sampler

_FAR = 2**30  # Beyond any image, and exact both as a float and as an int.
_HALF = np.float32(0.5)


class Tap(NamedTuple):
    """A pixel's place along one axis. One outside the image stands for the border's colour."""

    index: Value
    weight: Value = None


def in_pixels(coordinate: Value, size: int, sampler: Sampler) -> Value:
    """Pixel n covers n up to n + 1, so its centre is at n + 0.5."""
    if sampler.addressing == "repeat":
        coordinate = coordinate - np.floor(coordinate)
    elif sampler.addressing == "mirrored_repeat":
        coordinate = np.abs(coordinate - 2 * np.rint(_HALF * coordinate))
    return coordinate * np.float32(size) if sampler.normalized else coordinate


def taps(place: Value, size: int, sampler: Sampler) -> list[Tap]:
    """The nearest pixel to a place, or the two on either side of it."""
    if place.dtype.kind != "f":
        return [Tap(_addressed(np.int64(place), size, sampler))]
    place = np.clip(place, -_FAR, _FAR)
    if sampler.filter == "nearest":
        return [Tap(_addressed(np.int64(np.floor(place)), size, sampler))]
    left = np.floor(place - _HALF)
    share = place - _HALF - left
    first, second = (_addressed(np.int64(left) + n, size, sampler) for n in (0, 1))
    return [Tap(first, 1 - share), Tap(second, share)]


def layer(coordinate: Value, count: int) -> Tap:
    """An array's layers are never blended, and whatever the sampler, the nearest is taken."""
    return Tap(np.int64(np.clip(np.rint(np.float64(coordinate)), 0, count - 1)))


def _addressed(index: Value, size: int, sampler: Sampler) -> Value:
    if sampler.addressing == "repeat":
        return index % size
    if sampler.addressing in ("clamp_to_edge", "mirrored_repeat"):
        return np.minimum(np.maximum(index, 0), size - 1)
    return index
