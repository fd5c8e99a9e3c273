"""Winograd's transforms for both axes of an image, as the kernels need them."""

import math
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from clkit._arguments import whole
from clkit._rounding import ceil_div
from clkit.checking import TOLERANCES
from clkit.errors import Unsupported
from clkit.ops.framework.operands import Pair

if TYPE_CHECKING:
    from clkit.winograd import Transform

MAX_PATCH = 8
# However badly the points are chosen, a check allows no more than this many times the usual error.
_MOST_LENIENT = 30.0


class Tiling:
    """F(m, r) along each axis that has several taps; an axis with one is left alone."""

    def __init__(self, m: Any, taps: Pair, points: Any = None, limit: int = MAX_PATCH) -> None:
        from clkit.winograd import derive  # SymPy is slow to import

        m = whole("The tile size", m, 1)
        if m + max(taps) - 1 > limit:
            room = limit + 1 - max(taps)
            raise Unsupported(
                f"F({m},{max(taps)}) needs patches of {m + max(taps) - 1}, past the limit of "
                f"{limit}. " + (f"Use a tile of at most {room}." if room > 0 else "Use im2col.")
            )
        self.vertical, self.horizontal = (
            derive(m, r, points) if r > 1 else derive(1, 1) for r in taps
        )
        self.taps = taps
        self.tile = Pair(self.vertical.m, self.horizontal.m)
        self.patch = Pair(self.tile.y + taps.y - 1, self.tile.x + taps.x - 1)

    def tiles(self, out: Pair) -> Pair:
        return Pair(ceil_div(out.y, self.tile.y), ceil_div(out.x, self.tile.x))

    def filters(self, w: np.ndarray) -> np.ndarray:
        """G·w·Gᵀ in float64: (O, C, KH, KW) → (planes, C, O)."""
        both = np.kron(self._filter_matrix(self.vertical), self._filter_matrix(self.horizontal))
        taps = w.transpose(2, 3, 1, 0).reshape(self.taps.area, -1).astype(np.float64)
        return (both @ taps).reshape(len(both), w.shape[1], w.shape[0])

    def _filter_matrix(self, transform: "Transform") -> np.ndarray:
        return transform.arrays()[1]

    def defines(self) -> dict[str, object]:
        return {
            "TAPS_Y": self.taps.y,
            "TAPS_X": self.taps.x,
            "TILE_Y": self.tile.y,
            "TILE_X": self.tile.x,
        }

    def headers(self) -> dict[str, str]:
        code = _code(self.vertical, "vertical"), _code(self.horizontal, "horizontal")
        return {"transforms.h": "\n".join(code)}

    def tolerance(self, stored: np.dtype) -> float:
        """The usual tolerance, widened by how much these matrices magnify rounding errors."""
        growth = _error_growth(self.vertical) * _error_growth(self.horizontal)
        # float32's tolerance has room for long sums, which absorbs some growth. float16's has none.
        spare = 4 if stored == np.float32 else 1
        return TOLERANCES[stored.name] * min(max(growth / spare, 1.0), _MOST_LENIENT)

    def summary(self) -> str:
        direct = self.tile.area * self.taps.area
        return (
            f"Winograd F({self.tile.y}×{self.tile.x}, {self.taps.y}×{self.taps.x}): "
            f"{self.patch.area} multiplications for a tile, in place of {direct}."
        )


class StridedTiling(Tiling):
    """For 3 taps at stride 2: F(m, 2) for the outer taps, and the middle one as it is."""

    def __init__(self, m: int) -> None:
        from clkit.winograd import derive

        self.vertical = self.horizontal = derive(m, 2)
        self.taps, self.tile, self.patch = Pair(3, 3), Pair(m, m), Pair(2 * m + 1, 2 * m + 1)

    def _filter_matrix(self, transform: "Transform") -> np.ndarray:
        outer = np.insert(super()._filter_matrix(transform), 1, 0, axis=1)
        return np.vstack([outer, [0, 1, 0]])

    def summary(self) -> str:
        return (
            f"Winograd F({self.tile.y}×{self.tile.x}, 2×2) on the phases of a stride: "
            f"{self.patch.area} multiplications for a tile, in place of {9 * self.tile.area}."
        )


@lru_cache(maxsize=64)
def _code(transform: "Transform", name: str) -> str:
    return transform.opencl(name, "VALUE")


def _error_growth(transform: "Transform") -> float:
    """The size of the terms in the worst output, over that of the direct method's terms."""
    at, g, bt = transform.arrays()
    products = np.square(g).sum(1) * np.square(bt).sum(1)
    return math.sqrt((np.square(at) @ products).max() / transform.r)
