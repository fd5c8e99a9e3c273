"""Measure rounding error against tile size, points and precision.

The measure is that of Barabasz et al. (arXiv 1803.10986): the mean absolute error of an output,
on tiles and filters drawn from uniform(−1, 1). NumPy runs the steps of the generated OpenCL code,
rounding every product and sum, so a result depends on neither a device nor a BLAS.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import islice
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import DTypeLike

from clkit._arguments import whole
from clkit._display import html_table, text_table
from clkit._drawing import Figure, draw
from clkit.errors import ArgumentError
from clkit.winograd.inputs import MAX_TILE, float_type, sizes
from clkit.winograd.points import candidate_points
from clkit.winograd.transform import Transform, derive

_PRECISIONS = ("float16", "float32")
_SAMPLE_VALUES = 100_000  # Input values in a default sample.
_MAX_SAMPLE_VALUES = 20_000_000
_MAX_CANDIDATES = 1000


@dataclass(frozen=True, repr=False)
class Accuracy:
    """Absolute errors of one transform. They are infinite if anything overflowed."""

    transform: Transform
    precision: str
    dimensions: int
    channels: int
    trials: int
    mean: float
    largest: float
    standard_error: float  # Of the mean: two means this close are a tie.
    direct: float  # The mean for direct correlation, on the same data in the same precision.

    def __repr__(self) -> str:
        return repr(AccuracyTable((self,)))

    def _repr_html_(self) -> str:
        return AccuracyTable((self,))._repr_html_()


@dataclass(frozen=True, repr=False)
class AccuracyTable(Sequence[Accuracy]):
    """A sequence of Accuracy that shows itself as a table. A slice is a table too."""

    _rows: tuple[Accuracy, ...]
    _ranked: bool = False

    def __len__(self) -> int:
        return len(self._rows)

    @overload
    def __getitem__(self, index: int) -> Accuracy: ...
    @overload
    def __getitem__(self, index: slice) -> "AccuracyTable": ...
    def __getitem__(self, index: int | slice) -> "Accuracy | AccuracyTable":
        if isinstance(index, slice):
            return AccuracyTable(self._rows[index], self._ranked)
        return self._rows[index]

    def plot(self) -> Figure:
        return draw(self, view="ranked" if self._ranked else "plot")

    def __repr__(self) -> str:
        return text_table(*self._cells())

    def _repr_html_(self) -> str:
        return html_table(*self._cells())

    def _cells(self) -> tuple[list[str], list[list[str]]]:
        header = ["algorithm", "points", "precision", "mean error", "largest", "direct's mean"]
        return header, [
            [
                f"{row.transform._name} {row.dimensions}-D",
                row.transform._all_points,
                row.precision,
                *(f"{error:.2e}" for error in (row.mean, row.largest, row.direct)),
            ]
            for row in self
        ]


def measure_error(
    transform: Transform,
    precision: DTypeLike = "float32",
    *,
    dimensions: int = 2,
    channels: int = 1,
    trials: int | None = None,
    seed: int = 0,
) -> Accuracy:
    """Measure a transform's error against float64, with all its arithmetic in `precision`.

    channels: products are summed over this many, in order, before the output transform.
    trials: the number of random tiles. By default they hold about 100,000 input values.
    """
    if not isinstance(transform, Transform):
        raise ArgumentError(f"transform is {transform!r}: give the result of derive(m, r, points).")
    dtype = float_type("precision", precision, _PRECISIONS)
    dimensions = whole("dimensions", dimensions, 1, 2)
    channels = whole("channels", channels, 1, 1024)
    seed = whole("seed", seed, 0, 2**64 - 1)
    values = channels * transform.tile**dimensions
    if trials is None:
        trials = max(20, _SAMPLE_VALUES // values)
    trials = whole("trials", trials, 2, _MAX_SAMPLE_VALUES // values)

    sample = _sample(transform.m, transform.r, dtype, dimensions, channels, trials, seed)
    with np.errstate(all="ignore"):
        U = transform._apply("filter", sample.g, dimensions)
        V = transform._apply("input", sample.d, dimensions)
        y = transform._apply("output", _sum_channels(U * V), dimensions)
    errors = np.abs(y - sample.exact).reshape(-1, trials)

    statistics = [np.inf] * 3
    if np.isfinite(errors).all():
        # A tile's outputs share rounding errors, so only whole tiles are independent.
        spread = errors.mean(axis=0).std(ddof=1)
        statistics = [float(errors.mean()), float(errors.max()), float(spread / trials**0.5)]
    mean, largest, standard_error = statistics
    settings = transform, dtype.name, dimensions, channels, trials
    return Accuracy(*settings, mean, largest, standard_error, sample.direct_error)


def error_by_tile(
    r: int = 3, m: Any = None, precisions: Any = _PRECISIONS, **options: Any
) -> AccuracyTable:
    """measure_error() for each output size in `m` (2 to 8 by default), on the default points."""
    _, r = sizes(1, r)
    if m is None:
        m = range(min(2, MAX_TILE + 1 - r), min(8, MAX_TILE + 1 - r) + 1)
    transforms = [derive(size, r) for size in _several("m", m, MAX_TILE)]
    return AccuracyTable(
        tuple(
            measure_error(transform, precision, **options)
            for precision in _several("precisions", precisions, len(_PRECISIONS))
            for transform in transforms
        )
    )


def rank_points(
    m: int, r: int, candidates: Any = None, precision: DTypeLike = "float32", **options: Any
) -> AccuracyTable:
    """measure_error() for each set of points, all on the same data, most accurate first."""
    if candidates is None:
        candidates = candidate_points(m, r)
    distinct: dict[frozenset, Transform] = {}
    for points in _several("candidates", candidates, _MAX_CANDIDATES):
        if points is not None and not isinstance(points, Iterable):
            raise ArgumentError(
                f"candidates holds {points!r}: give a list of point sets, such as "
                "['0, ±1, ±2', [0, 1, -1, 0.5, -2]]."
            )
        transform = derive(m, r, points)
        distinct.setdefault(frozenset(transform.points), transform)
    results = (measure_error(transform, precision, **options) for transform in distinct.values())
    return AccuracyTable(tuple(sorted(results, key=lambda result: result.mean)), _ranked=True)


def _several(name: str, given: Any, most: int) -> list[Any]:
    is_one = isinstance(given, str) or not np.iterable(given)
    items = [given] if is_one else list(islice(given, most + 1))
    if not 1 <= len(items) <= most:
        count = f"more than {most}" if items else "no"
        raise ArgumentError(f"{name} has {count} entries: give from 1 to {most}.")
    return items


class _Sample(NamedTuple):
    """Arrays of shape (position in the tile…, channel, trial); exact has no channel axis."""

    d: np.ndarray
    g: np.ndarray
    exact: np.ndarray
    direct_error: float


@lru_cache(maxsize=2)  # A ranking asks for the same sample many times running.
def _sample(
    m: int, r: int, dtype: np.dtype, dimensions: int, channels: int, trials: int, seed: int
) -> _Sample:
    random = np.random.default_rng(seed)
    # Rounded first, so that only the arithmetic is blamed, not the storage of the inputs.
    d, g = (
        random.uniform(-1, 1, (*[side] * dimensions, channels, trials)).astype(dtype)
        for side in (m + r - 1, r)
    )

    def direct(d: np.ndarray, g: np.ndarray) -> np.ndarray:
        taps = np.ndindex((r,) * dimensions)
        terms = (d[tuple(slice(k, k + m) for k in tap)] * g[tap] for tap in taps)
        return _sum_channels(reduce(np.add, terms))

    exact = direct(d.astype(np.float64), g.astype(np.float64))
    return _Sample(d, g, exact, float(np.abs(direct(d, g) - exact).mean()))


def _sum_channels(values: np.ndarray) -> np.ndarray:
    """One running sum, as a kernel keeps. np.sum would add in pairs, or in a wider type."""
    return reduce(np.add, np.moveaxis(values, -2, 0))
