"""RMS norm and layer norm: each row is scaled to a standard size. They share their kernels."""

import math
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from clkit._arguments import one_of
from clkit.errors import ArgumentError
from clkit.ops.framework import rows as by_row
from clkit.ops.framework.launching import Scalar, constant, given, launch
from clkit.ops.framework.operands import per_channel, tensor, zero_padded
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.problem import Problem, size_of
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan


class LayerNorm(Problem):
    """(x − mean) / √(variance + eps) × weight + bias, along the last axis."""

    is_centred: ClassVar = True

    def __init__(self, x: Any, weight: Any = None, bias: Any = None, eps: float = 1e-5) -> None:
        x = tensor("x", x, "* columns")
        self.shape = self.rows, self.columns = math.prod(x.shape[:-1]), x.shape[-1]
        self.x, self.result_shape = x.reshape(self.shape), x.shape
        if weight is not None and np.size(weight) == 1 != self.columns:
            raise ArgumentError(
                f"weight must be ({self.columns},). Unlike in PyTorch, no shape comes before it."
            )
        self.weight = per_channel("weight", 1 if weight is None else weight, self.columns)
        self.bias = per_channel("bias", 0 if bias is None else bias, self.columns)
        if not (isinstance(eps, Real) and 0 <= float(eps) < math.inf):
            raise ArgumentError(f"eps is {eps!r}; give a small number that is not negative.")
        self.eps: float = float(eps)
        self.operands = (self.x,)
        self.flops = (8 if self.is_centred else 4) * x.size

    @staticmethod
    def example(random: Any, rows: int = 5, columns: int = 83) -> dict[str, Any]:
        return {"x": random(rows, columns), "weight": random(columns), "bias": random(columns)}

    def reference(self) -> np.ndarray:
        def mean(values: np.ndarray) -> np.ndarray:
            return values.sum(axis=1, keepdims=True) / self.columns

        with np.errstate(invalid="ignore"):
            x = self.x.astype(np.float64)
            x -= mean(x) if self.is_centred else 0
            return x / np.sqrt(mean(x * x) + self.eps) * self.weight + self.bias

    def magnitude(self) -> float:
        return size_of(self.weight) + size_of(self.bias)

    def rung(self, device: Device, file: str, *more: Any, padded: int = 1, **grid: Any) -> Plan:
        tables = (constant(n, zero_padded(getattr(self, n), padded)) for n in ("weight", "bias"))
        arguments: Any = given("x", self.x), *tables, self.output(), Scalar("rows", self.rows)
        grid["defines"] = {**grid.get("defines", {}), "CENTRED": int(self.is_centred)}
        return self.plan(device, launch(file, *arguments, self.columns, self.eps, *more, **grid))


class RmsNorm(LayerNorm):
    """x / √(the mean of x² + eps) × weight, along the last axis."""

    is_centred: ClassVar = False

    def __init__(self, x: Any, weight: Any = None, eps: float = 1e-5) -> None:
        super().__init__(x, weight, None, eps)

    @staticmethod
    def example(random: Any, rows: int = 5, columns: int = 83) -> dict[str, Any]:
        return {"x": random(rows, columns), "weight": random(columns)}


def naive(p: LayerNorm, device: Device) -> Plan:
    """One row for each work-item."""
    return p.rung(device, "norm/naive.cl", items=(p.rows,), group=(32,))


def tree(p: LayerNorm, device: Device, group: int = 64) -> Plan:
    """A work-group shares a row, and reduces it by halves."""
    grid = by_row.group_for_each(p.rows, one_of("group", group, by_row.GROUPS))
    return p.rung(device, "norm/tree.cl", **grid)


def one_pass(p: LayerNorm, device: Device, group: int = 64) -> Plan:
    """A running mean finds the variance in one pass, with no cancellation."""
    grid = by_row.group_for_each(p.rows, one_of("group", group, by_row.GROUPS))
    return p.rung(device, "norm/one_pass.cl", **grid)


def tuned(p: LayerNorm, device: Device) -> Plan:
    """A row stays in a CPU's cache, or in a GPU's registers."""
    if device.kind == "cpu":
        more, grid = by_row.on_threads(device, *p.shape)
        return p.rung(device, "norm/cpu_vectors.cl", *more, padded=16, **grid)
    if held := by_row.in_registers(device, *p.shape):
        return p.rung(device, "norm/gpu_registers.cl", padded=4, **held)
    return one_pass(p, device, 256)


rms_norm, layer_norm = Operation("rms_norm", RmsNorm), Operation("layer_norm", LayerNorm)
for _norm in rms_norm, layer_norm:
    _norm.variant("norm/naive.cl")(naive)
    _norm.variant("norm/tree.cl", group=by_row.GROUPS)(tree)
    _norm.variant("norm/one_pass.cl", group=by_row.GROUPS)(one_pass)
    _norm.variant("norm/cpu_vectors.cl", "norm/gpu_registers.cl", "norm/one_pass.cl")(tuned)
