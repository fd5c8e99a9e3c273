"""Which inputs each output of an exercise should depend on. It is found without the solution.

An exercise makes its inputs and its expected outputs from random draws. So one draw is nudged, the
case is made again, and whatever changes with it depends on it.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from clkit.course.exercises.exercise import Case, Exercise, Output, Sizes

MAX_DRAWS = 600
_FAR = 40  # beyond any other value, so that a maximum or a ReLU shows what it could depend on


class Probe(NamedTuple):
    """A case that differs from `real` in a single element of one input."""

    argument: int
    element: tuple[int, ...]
    case: Case
    real: Case

    def sways(self, output: int, element: tuple[int, ...]) -> bool:
        """Whether an element of the expected output changes with it."""
        before, after = (cast(Output, c.arguments[output]).want for c in (self.real, self.case))
        return bool(differs(before[element], after[element]))


class _Nudging:
    """A Generator whose draw number `which` is pushed far up or down. All floats are shifted."""

    def __init__(self, rng: np.random.Generator, which: int, upwards: bool, shift: float) -> None:
        self._shift = shift
        self._rng, self._which, self._upwards, self.count = rng, which, upwards, 0

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return partial(self._draw, name)

    def _draw(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        values = np.array(getattr(self._rng, name)(*arguments, **keywords))
        if values.dtype.kind == "f":
            values += self._shift
        place, self.count = self._which - self.count, self.count + values.size
        if 0 <= place < values.size and values.dtype.kind == "f":
            values.flat[place] += _FAR if self._upwards else -_FAR
        elif 0 <= place < values.size and name == "integers" and len(arguments) > 1:
            ends = np.broadcast_to(arguments[self._upwards], values.shape)
            values.flat[place] = ends.flat[place] - self._upwards
        return values[()]


def probes(exercise: Exercise, sizes: Sizes, shift: float = 0) -> list[Probe] | None:
    """None if the case is too large. An input element that no draw changes alone gets no probe."""

    def made(which: int, upwards: bool) -> tuple[Case, int]:
        rng = _Nudging(exercise.random(*sizes.values()), which, upwards, shift)
        return exercise.make(cast(np.random.Generator, rng), **sizes), rng.count

    real, draws = made(-1, True)
    if draws > MAX_DRAWS:
        return None
    found = []
    for case, _ in (made(which, upwards) for which in range(draws) for upwards in (True, False)):
        changes = [
            (number, tuple(element))
            for number, (before, after) in enumerate(
                zip(real.arguments, case.arguments, strict=True)
            )
            if isinstance(before, np.ndarray)
            for element in np.argwhere(differs(before, after)).tolist()
        ]
        found += [Probe(*changes[0], case, real)] if len(changes) == 1 else []
    return found


def differs(a: Any, b: Any) -> Any:
    """By more than rounding. A NaN is the same as another."""
    return ~np.isclose(a, b, rtol=1e-9, atol=1e-9, equal_nan=True)
