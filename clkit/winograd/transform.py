"""derive(), and the Transform that it returns."""

from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sympy import ImmutableMatrix, Rational

from clkit._arguments import whole
from clkit._display import format_shape
from clkit._drawing import Figure, draw
from clkit.errors import ArgumentError
from clkit.winograd import codegen, matrices, proof, steps
from clkit.winograd.document import Document, Equation
from clkit.winograd.inputs import exact_numbers, float_type, real_array, sizes
from clkit.winograd.points import Points, checked_points, describe
from clkit.winograd.sharing import Program, naive_program, shared_program, to_float

_FLOATS = ("float16", "float32", "float64")


class Multiplications(NamedTuple):
    """Products of data with filter, for one output tile and one pair of channels."""

    winograd: int
    direct: int

    @property
    def saving(self) -> float:
        """How many times fewer Winograd needs."""
        return self.direct / self.winograd


class Operations(NamedTuple):
    """Adds, multiplies and fused multiply-adds in one transform. A change of sign is free."""

    shared: int  # As generated.
    naive: int  # Each row on its own, skipping zeros.


def derive(m: int, r: int, points: Any = None, *, scales: Any = None) -> "Transform":
    """Derive F(m, r): m outputs of an r-tap filter, from m + r − 1 multiplications (at most 16).

    points: m + r − 2 distinct numbers; ∞ is added as the last. Give ints, Fractions, SymPy
        rationals, strings ("2/3", "±2") or one string ("0, ±1, 1/2, -2"). A float stands for the
        simple fraction that rounds to it: 0.5 is ½ and 2 / 3 is ⅔, but 0.667 is 667/1000.
    scales: m + r − 1 non-zero numbers. Row i of G is scales[i] · (1, p, p², …), and Bᵀ makes up
        for it. The default gives the published F(2,3), F(4,3) and F(4,5).
    """
    m, r = sizes(m, r)
    points = checked_points(m, r, points)
    if scales is not None:
        scales = exact_numbers("scales", scales)
        if len(scales) != m + r - 1 or 0 in scales:
            raise ArgumentError(
                f"scales is ({', '.join(map(str, scales))}), but F({m},{r}) needs m+r−1 = "
                f"{m + r - 1} non-zero scales: one for each point, then one for ∞."
            )
    return _derive(m, r, points, scales)


@lru_cache(maxsize=512)
def _derive(m: int, r: int, points: Points, scales: tuple[Rational, ...] | None) -> "Transform":
    scales = scales or matrices.default_filter_scales(m, r, points)
    return Transform(m, r, points, scales, *matrices.build(m, r, points, scales))


@dataclass(frozen=True, repr=False)
class Transform(Document):
    """The exact matrices of y = Aᵀ[(G g) ⊙ (Bᵀ d)]. Make one with derive()."""

    m: int
    r: int
    points: Points  # Without ∞, which has the last row of G and Bᵀ and the last column of Aᵀ.
    scales: tuple[Rational, ...]  # Of the rows of G, with ∞.
    AT: ImmutableMatrix
    G: ImmutableMatrix
    BT: ImmutableMatrix

    @property
    def tile(self) -> int:
        """The side of an input tile, m + r − 1."""
        return self.m + self.r - 1

    def arrays(self, dtype: DTypeLike = np.float64) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """(Aᵀ, G, Bᵀ) as new NumPy arrays."""
        precision = float_type("dtype", dtype, _FLOATS)

        def rounded(matrix: ImmutableMatrix) -> np.ndarray:
            values = np.array([to_float(Fraction(w.p, w.q)) for w in matrix.flat()])
            if np.abs(values).max() > float(np.finfo(precision).max):
                raise ArgumentError(
                    f"{self._name} has an entry of {np.abs(values).max():.3g}, too large for "
                    f"{precision}: use a wider dtype, a smaller tile or points nearer to 1."
                )
            return values.astype(precision).reshape(matrix.shape)

        return rounded(self.AT), rounded(self.G), rounded(self.BT)

    def opencl(self, name: str = "winograd", type: str = "float") -> str:
        """OpenCL C that defines {name}_input, {name}_filter and {name}_output.

        They apply Bᵀ, G and Aᵀ to private arrays, as f(const type *in, type *out, int stride).
        type is float, a vector of floats, or a typedef or macro for one.
        """
        return codegen.opencl(self, name, type)

    def steps(self) -> steps.Steps:
        """The derivation, step by step: typeset in a notebook, and as plain text by print()."""
        return steps.explain(self)

    def prove(self, dimensions: int = 1) -> proof.Proof:
        """Expand the algorithm on symbols and subtract the correlation, in 1-D or nested in 2-D."""
        return proof.prove(self, whole("dimensions", dimensions, 1, 2))

    def multiplications(self, dimensions: int = 2) -> Multiplications:
        """The count for one tile, beside that of direct correlation."""
        power = whole("dimensions", dimensions, 1, 2)
        return Multiplications(self.tile**power, (self.m * self.r) ** power)

    def operations(self, dimensions: int = 1) -> dict[str, Operations]:
        """The cost of the "input", "filter" and "output" transforms of one tile."""
        nested = whole("dimensions", dimensions, 1, 2) == 2
        counts = {}
        for stage, (matrix, letter) in self._stages.items():
            # In 2-D, every column is transformed, and then every row of the result.
            calls = matrix.cols + matrix.rows if nested else 1
            shared, naive = self._program(stage), naive_program(matrix, letter)
            counts[stage] = Operations(calls * shared.operations(), calls * naive.operations())
        return counts

    def correlate(self, d: ArrayLike, g: ArrayLike, dtype: DTypeLike = np.float64) -> np.ndarray:
        """Run one tile d and filter g, both 1-D or both 2-D, through the generated code's steps.

        NumPy does the work, rounding every product and sum to dtype. Overflow gives inf or NaN.
        """
        precision = float_type("dtype", dtype, _FLOATS)
        data, taps = real_array("d", d), real_array("g", g)
        if (data.shape, taps.shape) not in [((self.tile,) * n, (self.r,) * n) for n in (1, 2)]:
            raise ArgumentError(
                f"d is {format_shape(data.shape)} and g is {format_shape(taps.shape)}, but "
                f"{self._name} takes {self.tile} and {self.r} values, or "
                f"{self.tile}×{self.tile} and {self.r}×{self.r}."
            )
        with np.errstate(all="ignore"):
            data, taps = data.astype(precision)[..., None], taps.astype(precision)[..., None]
            dimensions = data.ndim - 1
            products = self._apply("input", data, dimensions) * self._apply(
                "filter", taps, dimensions
            )
            return self._apply("output", products, dimensions)[..., 0]

    def plot(self) -> Figure:
        """The three matrices, as coloured tables."""
        return draw(self)

    def _apply(self, stage: str, values: np.ndarray, dimensions: int) -> np.ndarray:
        """Transform the first one or two axes; the others are a batch."""
        for axis in range(dimensions):
            values = self._program(stage).evaluate(values.swapaxes(0, axis)).swapaxes(0, axis)
        return values

    def _blocks(self) -> list[str | Equation]:
        count = self.multiplications(1)
        return [
            f"{self._name} on {self._all_points}: {count.winograd} "
            f"multiplication{'s' * (count.winograd > 1)} in place of {count.direct}.",
            Equation.of({"Aᵀ": self.AT, "G": self.G}),
            Equation.of({"Bᵀ": self.BT}),
        ]

    @property
    def _all_points(self) -> str:
        return f"{describe(self.points)}, ∞" if self.points else "∞"

    @property
    def _name(self) -> str:
        return f"F({self.m},{self.r})"

    @property
    def _stages(self) -> dict[str, tuple[ImmutableMatrix, str]]:
        """Each stage's matrix, and the letter for the values that it is applied to."""
        return {"input": (self.BT, "d"), "filter": (self.G, "g"), "output": (self.AT, "m")}

    def _program(self, stage: str) -> Program:
        return shared_program(*self._stages[stage])
