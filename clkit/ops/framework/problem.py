"""A problem is an operation with its arguments checked: what to compute, and what that costs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from clkit._arguments import one_of
from clkit.checking import TOLERANCES
from clkit.ops.framework.launching import Step, buffer
from clkit.ops.framework.operands import FLOATS
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer, Expected, Plan

PRECISIONS = ("float32", "tf32")


class Problem(ABC):
    """A subclass's __init__ is the operation's signature, and its docstring the operation's."""

    dtypes: ClassVar[Sequence[str]] = FLOATS
    inputs: ClassVar[Sequence[str]] = ("x",)  # what changes between runs, and stays on the device
    choices: ClassVar[dict[str, tuple[Any, ...]]] = {}  # values to offer for each setting

    operands: tuple[np.ndarray, ...]  # every array that must be read
    shape: tuple[int, ...]  # of the output, as the kernels see it
    result_shape: tuple[int, ...] | None = None  # as the caller sees it, if that differs
    flops: int
    allows_tf32 = False

    @staticmethod
    @abstractmethod
    def example(random: Any, *sizes: Any, **named_sizes: Any) -> dict[str, Any]:
        """Arguments of the given sizes. `random(*shape, dtype=None)` makes an array."""

    @abstractmethod
    def reference(self) -> np.ndarray:
        """The result in float64 or exact integers."""

    def magnitude(self) -> float:
        """The size of the sums behind the outputs. Rounding errors are in proportion to it."""
        return 0.0

    @property
    def dtype(self) -> np.dtype:
        """The output's. The operands may each have another."""
        return self.operands[0].dtype

    @property
    def tolerance(self) -> float:
        # TF32 has as many significant bits as float16.
        return TOLERANCES.get("float16" if self.allows_tf32 else self.dtype.name, 0.0)

    @property
    def scratch_limit(self) -> int:
        """The bytes of scratch memory that a tuned variant may use."""
        inputs = sum(array.nbytes for array in self.operands[: len(self.inputs)])
        return max(4 * (inputs + self.output_bytes), 256 * 10**6)

    @property
    def output_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def set_precision(self, precision: Any) -> None:
        """Float16 loses nothing to TF32, so there the setting changes nothing."""
        if one_of("precision", precision, PRECISIONS) == "tf32" and self.dtype == np.float32:
            self.allows_tf32 = True

    def output(self, layout: str | None = None) -> Buffer:
        return buffer("output", "output", self.dtype, self.shape, layout)

    def plan(
        self, device: Device, *steps: Step, note: str = "", tolerance: float | None = None
    ) -> Plan:
        buffers = {buffer.name: buffer for step in steps for buffer in step.buffers}
        launches = tuple(step.launch for step in steps)
        notes = (note,) if note else ()
        return self.adopt(Plan(tuple(buffers.values()), launches, device, notes=notes), tolerance)

    def adopt(self, plan: Plan, tolerance: float | None = None) -> Plan:
        """Give a plan this problem's counts and reference."""
        return replace(
            plan,
            flops=self.flops,
            bytes=sum(array.nbytes for array in self.operands) + self.output_bytes,
            _expect=partial(self.expected, max(tolerance or 0.0, self.tolerance)),
            _result_shape=self.result_shape,
        )

    def result(self) -> np.ndarray:
        return self.reference().reshape(self.result_shape or self.shape)

    def expected(self, tolerance: float) -> Expected:
        smallest = float(np.finfo(self.dtype).smallest_subnormal) if tolerance else 0.0
        return Expected(self.result(), tolerance, tolerance * self.magnitude() + smallest)


def size_of(array: np.ndarray) -> float:
    """The root mean square of the finite elements."""
    return math.sqrt(_mean(np.square(array, dtype=np.float64)))


def size_of_sums(left: np.ndarray, right: np.ndarray, terms: int) -> float:
    """How large a sum of products grows: random parts by √terms, and the means by terms."""
    drift = abs(_mean(left) * _mean(right))
    return math.sqrt(terms) * size_of(left) * size_of(right) + terms * drift


def _mean(array: np.ndarray) -> float:
    finite = array[np.isfinite(array)]
    return float(finite.mean(dtype=np.float64)) if finite.size else 0.0
