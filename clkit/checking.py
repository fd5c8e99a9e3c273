"""Compare a result with what it should be, and say where they differ."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from clkit._display import html_table
from clkit._drawing import Figure, draw
from clkit.errors import ArgumentError
from clkit.runtime.device_arrays import to_host
from clkit.runtime.executor import Run
from clkit.runtime.plan import Plan

__all__ = ["Report", "check"]

# Room for the rounding of a sum of a few thousand terms, or for two roundings to half precision.
TOLERANCES = {"float16": 2e-3, "float32": 3e-5, "float64": 1e-12}
_WORST_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """True if every element passed. `wrong` is a mask, in logical coordinates, of the others."""

    got: np.ndarray
    want: np.ndarray
    wrong: np.ndarray
    rtol: float
    atol: float

    @property
    def passed(self) -> bool:
        return not self.wrong.any()

    def __bool__(self) -> bool:
        return self.passed

    @property
    def errors(self) -> np.ndarray:
        """|got − want| for each element."""
        return _distance(self.got, self.want)

    @property
    def max_error(self) -> float:
        return float(self.errors.max(initial=0.0))

    @property
    def relative_error(self) -> float:
        """‖got − want‖₂ / ‖want‖₂."""
        error = float(np.linalg.norm(self.errors.ravel()))
        scale = float(np.linalg.norm(self.want[np.isfinite(self.want)].astype(np.float64)))
        return error / scale if scale else error and np.inf

    def worst(self, count: int = _WORST_SHOWN) -> list[tuple[int, ...]]:
        """The indices of the elements that fail by most, NaN first."""
        misses = np.nan_to_num(self.errors[self.wrong], nan=np.inf)
        order = np.argsort(-misses, kind="stable")[:count]
        return [tuple(index) for index in np.argwhere(self.wrong)[order].tolist()]

    def plot(self) -> Figure:
        """Draw where the wrong elements are."""
        return draw(self)

    def _summary(self) -> str:
        if self.passed:
            return f"Passed: all {self.got.size:,} elements agree."
        places = np.argwhere(self.wrong)
        box = ", ".join(
            str(low) if low == high else f"{low}:{high + 1}"
            for low, high in zip(places.min(0), places.max(0), strict=True)
        )
        text = f"Failed: {len(places):,} of {self.got.size:,} elements differ"
        text += f", all within [{box}]." if box else "."
        if nans := np.count_nonzero(np.isnan(self.got)):
            text += (
                f" {nans:,} are NaN: clkit.trace(plan).nan_origin says where one was made, or is "
                "None if they were never written."
            )
        return text

    def _rows(self) -> list[tuple[list[int], str, str]]:
        return [(list(i), *_told_apart(self.got[i], self.want[i])) for i in self.worst()]

    def __repr__(self) -> str:
        rows = (f"  at {index}: got {got}, want {want}" for index, got, want in self._rows())
        return "\n".join([self._summary(), *rows])

    def _repr_html_(self) -> str | None:
        if self.passed:
            return None
        table = html_table(["index", "got", "want"], self._rows(), self._summary())
        return table + draw(self, view="html")


def check(
    got: Any, want: Any = None, *, rtol: float | None = None, atol: float | None = None
) -> Report:
    """Compare arrays: an element passes if |got − want| ≤ atol + rtol·|want|. NaN never passes.

    Integers must be equal. For floats, rtol follows `got`'s precision, and atol is rtol times the
    typical size of `want`. A built-in operation's plan may stand for `got`: it is run and compared
    with its own reference, within its own tolerance. So may, given `want`, a plan of your own that
    has one array to write to.
    """
    if isinstance(got, Plan):
        plan = got
        if want is None:
            want, own_rtol, own_atol = plan._expected()
            rtol, atol = own_rtol if rtol is None else rtol, own_atol if atol is None else atol
        got = plan.run()
        written = [buffer.name for buffer in plan.buffers if buffer.role == "inout"]
        if isinstance(got, Mapping) and len(written) == 1:
            got = got[written[0]]
    if isinstance(got, Mapping):
        choices = " or ".join(f"plan.run()[{name!r}]" for name in got)
        raise ArgumentError(f"got has several arrays. Pick one: {choices}.")
    if want is None:
        raise ArgumentError("check needs the expected array too: clkit.check(got, want).")
    got, want = _numbers("got", got), _numbers("want", want)
    if want.ndim == 0:
        want = np.broadcast_to(want, got.shape)
    if got.shape != want.shape:
        raise ArgumentError(f"got has shape {got.shape}, but want has shape {want.shape}.")

    if atol is None:
        atol = TOLERANCES.get(got.dtype.name, 0.0) * _typical_size(want) if rtol is None else 0.0
    if rtol is None:
        rtol = TOLERANCES.get(got.dtype.name, 0.0)
    if not all(isinstance(limit, Real) and limit >= 0 for limit in (rtol, atol)):
        raise ArgumentError(f"rtol is {rtol!r} and atol is {atol!r}; each must be a number ≥ 0.")
    allowed = atol + rtol * np.abs(np.where(np.isfinite(want), want, 0), dtype=np.float64)
    return Report(got, want, np.asarray(~(_distance(got, want) <= allowed)), rtol, atol)


def _told_apart(got: Any, want: Any) -> tuple[str, str]:
    """Seven digits, or all of them where seven would look alike."""
    short = f"{got:.7g}", f"{want:.7g}"
    return short if short[0] != short[1] else (str(got.item()), str(want.item()))


def _numbers(name: str, value: Any) -> np.ndarray:
    if isinstance(value, Run):
        raise ArgumentError(
            f"{name} is a Run, which holds only times. A kernel updates its arrays in place, so "
            "call it and then check the array: kernel(x, y, ...); clkit.check(y, want)."
        )
    array = np.array(to_host(value))
    if array.dtype.kind not in "biuf":
        what = f"is a {type(value).__name__}" if array.dtype.hasobject else f"holds {array.dtype}"
        raise ArgumentError(f"{name} {what}; check compares arrays of real numbers.")
    return array


def _distance(got: np.ndarray, want: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        distance = np.abs(np.subtract(got, want, dtype=np.float64))
    if got.dtype.kind != "f" and want.dtype.kind != "f":
        distance = np.maximum(distance, 1)  # float64 cannot tell large integers apart
    return np.where(got == want, 0.0, distance)


def _typical_size(values: np.ndarray) -> float:
    # The median, so that one huge element cannot excuse errors in all the others.
    sizes = np.abs(values[np.isfinite(values) & (values != 0)], dtype=np.float64)
    return float(np.median(sizes)) if sizes.size else 0.0
