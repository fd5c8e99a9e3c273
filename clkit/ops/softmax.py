"""Softmax: scores become probabilities."""

import math
from typing import Any

import numpy as np

from clkit._arguments import one_of
from clkit.ops.framework import rows as by_row
from clkit.ops.framework.launching import Scalar, given, launch
from clkit.ops.framework.operands import tensor
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.problem import Problem
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan


class Softmax(Problem):
    """exp(x) over its sum along the last axis. A row with NaN or +inf, or all -inf, gives NaN."""

    def __init__(self, x: Any) -> None:
        x = tensor("x", x, "* columns")
        self.shape = self.rows, self.columns = math.prod(x.shape[:-1]), x.shape[-1]
        self.x, self.result_shape = x.reshape(self.shape), x.shape
        self.operands, self.flops = (self.x,), 5 * x.size

    @staticmethod
    def example(random: Any, rows: int = 5, columns: int = 83) -> dict[str, Any]:
        return {"x": random(rows, columns)}

    def reference(self) -> np.ndarray:
        return softmax_of(self.x.astype(np.float64))

    def magnitude(self) -> float:
        return 1e-3 / max(self.columns, 1)  # Far smaller probabilities may be flushed to zero.

    def rung(self, device: Device, file: str, *more: Any, **grid: Any) -> Plan:
        sizes = Scalar("rows", self.rows), self.columns
        step = launch(file, given("x", self.x), self.output(), *sizes, *more, **grid)
        return self.plan(device, step)


def softmax_of(x: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        weights = np.exp(x - x.max(axis=-1, keepdims=True, initial=-np.inf))
        return weights / weights.sum(axis=-1, keepdims=True)


softmax = Operation("softmax", Softmax)


@softmax.variant("softmax/naive.cl")
def naive(p: Softmax, device: Device) -> Plan:
    """One row for each work-item, in three passes."""
    return p.rung(device, "softmax/naive.cl", items=(p.rows,), group=(32,))


@softmax.variant("softmax/tree.cl", group=by_row.GROUPS)
def tree(p: Softmax, device: Device, group: int = 64) -> Plan:
    """A work-group shares a row, and reduces it by halves."""
    grid = by_row.group_for_each(p.rows, one_of("group", group, by_row.GROUPS))
    return p.rung(device, "softmax/tree.cl", **grid)


@softmax.variant("softmax/online.cl", group=by_row.GROUPS)
def online(p: Softmax, device: Device, group: int = 64) -> Plan:
    """A running maximum finds the greatest value and the sum in one pass."""
    grid = by_row.group_for_each(p.rows, one_of("group", group, by_row.GROUPS))
    return p.rung(device, "softmax/online.cl", **grid)


@softmax.variant("softmax/cpu_vectors.cl", "softmax/gpu_registers.cl", "softmax/online.cl")
def tuned(p: Softmax, device: Device) -> Plan:
    """A row stays in a CPU's cache, or in a GPU's registers."""
    if device.kind == "cpu":
        more, grid = by_row.on_threads(device, *p.shape)
        return p.rung(device, "softmax/cpu_vectors.cl", *more, **grid)
    if held := by_row.in_registers(device, *p.shape):
        return p.rung(device, "softmax/gpu_registers.cl", **held)
    return online(p, device, 256)
