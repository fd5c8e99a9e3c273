"""What an exercise is: a folder of files, and a function that makes a test case of any size."""

import itertools
import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path

import numpy as np

from clkit._rounding import round_up
from clkit.course.exercises.budgets import Budget
from clkit.errors import ArgumentError
from clkit.source.lexing import blank_comments

Sizes = Mapping[str, int]
Choices = Mapping[str, Sequence[int]]  # the values that each size may take, in rising order

RANDOM_SHAPES = 8
SEEDED_SHAPES = 4


@dataclass(frozen=True)
class Output:
    """An array that the kernel must fill. It starts poisoned. The tolerances are `check`'s."""

    want: np.ndarray
    dtype: type = np.float32
    rtol: float = 1e-5
    atol: float = 1e-5


@dataclass(frozen=True)
class Case:
    """One call. `items` counts the work-items on each axis, and is rounded up to whole groups."""

    arguments: Sequence[np.ndarray | Output | int | float]
    items: tuple[int, ...]
    group: tuple[int, ...]

    def __post_init__(self) -> None:
        if np.ndim(self.items) != 1 or np.shape(self.items) != np.shape(self.group):
            raise ValueError("items and group need a number for each axis, such as (n,) and (64,).")

    @property
    def _global_size(self) -> tuple[int, ...]:
        return tuple(map(round_up, self.items, self.group))


@dataclass(frozen=True)
class Exercise:
    """The budgets are counted at `counted_at`, or on every shape if that is None.

    `hidden` are its other makers of cases, which only a grader tries. With a `seed` it has other
    shapes and other data. `over_budget` is the share of its points for being right but no more.
    """

    name: str
    make: Callable[..., Case]
    choices: Choices
    budgets: Sequence[Budget]
    counted_at: Choices | None
    folder: Path = Path()
    points: float = 1
    over_budget: float = 0.5
    hidden: Sequence["Exercise"] = ()
    seed: int | None = None

    @property
    def task(self) -> str:
        """The title and the text, without the hints."""
        return self._task_and_hints[0]

    @property
    def hints(self) -> list[str]:
        return self._task_and_hints[1:]

    @property
    def stub(self) -> str:
        return read_text(self.folder / "stub.cl")

    @property
    def solution(self) -> str:
        return read_text(self.folder / "solution.cl")

    @property
    def has_solution(self) -> bool:
        return (self.folder / "solution.cl").is_file()

    @property
    def largest(self) -> Sizes:
        return {name: values[-1] for name, values in self.choices.items()}

    def is_attempt(self, answer: str) -> bool:
        """Whether there is any code other than the stub's. Comments and spacing do not count."""
        return bare_code(answer) not in ("", bare_code(self.stub))

    def mark(self, reason: str) -> float:
        return self.points * {"passed": 1, "over-budget": self.over_budget}.get(reason, 0)

    def random(self, *salt: int) -> np.random.Generator:
        # Seeded, so that the student and the grader see the same verdict.
        secret = [] if self.seed is None else [self.seed, 1]
        return np.random.default_rng([zlib.crc32(self.name.encode()), *secret, *salt])

    def case(self, sizes: Sizes) -> Case:
        return self.make(self.random(*sizes.values()), **sizes)

    def shapes(self) -> list[Sizes]:
        """The extremes, one shape of whole tiles, and random ones. All of them, if they are few."""
        if math.prod(map(len, self.choices.values())) <= RANDOM_SHAPES + 3:
            return every_shape(self.choices)
        chosen = [{name: values[0] for name, values in self.choices.items()}, self.largest]
        chosen.append(self.nearest({n: 2 ** (s.bit_length() - 1) for n, s in self.largest.items()}))
        return _smallest_first([*chosen, *self._draw(RANDOM_SHAPES)])

    def shapes_beyond(self, seen: Sequence[Sizes]) -> list[Sizes]:
        """A few random shapes that are new. If none is left, some old ones."""
        drawn = self._draw(20 * SEEDED_SHAPES)
        return _smallest_first(([s for s in drawn if s not in seen] or drawn)[:SEEDED_SHAPES])

    def nearest(self, sizes: Sizes) -> Sizes:
        """The allowed shape that is closest to this one."""
        return {
            name: min(self.choices[name], key=lambda value: abs(value - size))
            for name, size in sizes.items()
        }

    def _draw(self, count: int) -> list[Sizes]:
        rng, choices = self.random(), self.choices.items()
        return [{n: v[int(rng.integers(len(v)))] for n, v in choices} for _ in range(count)]

    @property
    def _task_and_hints(self) -> list[str]:
        parts = [""]
        for line in read_text(self.folder / "task.md").splitlines(keepends=True):
            if line.lower().strip("0123456789: \n") == "## hint":
                parts.append("")
            else:
                parts[-1] += line
        return [part.strip() for part in parts]


Maker = Callable[..., Case]


def exercise(
    *budgets: Budget,
    counted_at: Mapping[str, int | Sequence[int]] | None = None,
    **sizes: int | Sequence[int],
) -> Callable[[Maker], Maker]:
    """Mark the function that makes an exercise's cases, from a random generator and these sizes.

    `n=201` lets n run from 1 to 201, and `n=[8, 16]` gives it those values only. The budgets hold
    on every shape, or only at `counted_at`, which gives each size a value or a list of them.
    """
    choices = {
        name: _values(name, range(1, size + 1) if isinstance(size, int) else size)
        for name, size in sizes.items()
    }
    counted = None
    if counted_at is not None:
        if counted_at.keys() != sizes.keys():
            raise ArgumentError(f"counted_at must give each of these sizes: {', '.join(sizes)}.")
        counted = {name: _values(name, np.ravel(counted_at[name]).tolist()) for name in sizes}
    for budget in budgets:
        if isinstance(budget, type) or not hasattr(budget, "excess"):
            raise ArgumentError(f"{budget!r} is not a budget, such as Coalesced().")

    def mark(make: Maker) -> Maker:
        vars(make)["exercise"] = Exercise(make.__name__, make, choices, budgets, counted)
        return make

    return mark


def normal(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """Random values with one decimal, so that a failing case can be worked through on paper."""
    return rng.standard_normal(shape, np.float32).round(1) + 0  # Adding 0 turns -0 into 0.


def every_shape(choices: Choices) -> list[Sizes]:
    combinations = itertools.product(*choices.values())
    return _smallest_first([dict(zip(choices, one, strict=True)) for one in combinations])


def describe_sizes(sizes: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {size}" for name, size in sizes.items()) or "its one size"


def bare_code(text: str) -> str:
    return "".join(blank_comments(text).split())


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise ArgumentError(f"{path} is not UTF-8 text. Save it again as that.") from None


def _values(name: str, values: Sequence[int]) -> list[int]:
    if not (len(values) and all(isinstance(one, Integral) and one >= 0 for one in values)):
        raise ArgumentError(f"The size {name} needs a largest value, or a list of whole numbers.")
    return sorted(set(map(int, values)))


def _smallest_first(shapes: Sequence[Sizes]) -> list[Sizes]:
    distinct = {tuple(sizes.values()): sizes for sizes in shapes}
    return [distinct[key] for key in sorted(distinct, key=lambda key: (math.prod(key), key))]
