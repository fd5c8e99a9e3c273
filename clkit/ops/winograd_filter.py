"""Winograd's filter transform: the part of the convolution that is done once for each model."""

import math
from typing import Any

import numpy as np

from clkit.ops.framework.launching import Step, constant, given, launch
from clkit.ops.framework.operands import pair, tensor
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.problem import Problem, size_of
from clkit.ops.framework.tiling import Tiling
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer, Plan


class WinogradFilter(Problem):
    """Transform w (O, C, KH, KW) for output tiles of side m, into (planes, C, O).

    Plane i·a + j holds (G·w·Gᵀ)[i, j], where a = m + KW − 1. A filter with one row or one column
    gives the a planes of G·w. `points` are the interpolation points, as for winograd.derive.
    """

    inputs = ("w",)

    def __init__(self, w: Any, m: int, *, points: Any = None) -> None:
        self.w = tensor("w", w, "O C KH KW")
        self.filters, self.channels = self.w.shape[:2]
        self.tiling = Tiling(m, pair("w's window", self.w.shape[2:], 1), points)
        taps, patch = self.tiling.taps, self.tiling.patch
        self.operands, self.shape = (self.w,), (patch.area, self.channels, self.filters)
        self.flops = 2 * self.filters * self.channels * patch.y * taps.x * (taps.y + patch.x)

    @staticmethod
    def example(
        random: Any,
        filters: int = 7,
        channels: int = 5,
        height: int = 3,
        width: int = 3,
        m: int = 4,
    ) -> dict[str, Any]:
        return {"w": random(filters, channels, height, width), "m": m}

    def reference(self) -> np.ndarray:
        vertical, horizontal = self.matrices()
        transformed = vertical @ self.w.astype(np.float64) @ horizontal.T
        return transformed.transpose(2, 3, 1, 0).reshape(self.shape)

    def magnitude(self) -> float:
        return size_of(self.w) * math.prod(float(np.abs(g).max()) for g in self.matrices())

    def matrices(self) -> tuple[np.ndarray, np.ndarray]:
        return self.tiling.vertical.arrays()[1], self.tiling.horizontal.arrays()[1]


winograd_filter = Operation("winograd_filter", WinogradFilter)


@winograd_filter.variant("winograd_filter/naive.cl")
def naive(p: WinogradFilter, device: Device) -> Plan:
    """One output for each work-item, with G read from a buffer."""
    vertical, horizontal = (g.astype(np.float32) for g in p.matrices())
    step = launch(
        "winograd_filter/naive.cl",
        *(given("w", p.w), constant("vertical", vertical), constant("horizontal", horizontal)),
        *(p.output(), p.filters, p.channels, p.tiling.taps, p.tiling.patch),
        items=(p.filters, p.channels, p.tiling.patch.area),
        group=(32, 2, 1),
    )
    return p.plan(device, step)


@winograd_filter.variant("winograd_filter/generated.cl")
def generated(p: WinogradFilter, device: Device) -> Plan:
    """A whole filter for each work-item, in code generated from the SymPy matrices."""
    return p.plan(device, filter_step(p.tiling, given("w", p.w), p.output()))


@winograd_filter.variant("winograd_filter/generated.cl")
def tuned(p: WinogradFilter, device: Device) -> Plan:
    """The generated code."""
    return generated(p, device)


def filter_step(tiling: Tiling, w: Buffer, transformed: Buffer) -> Step:
    filters, channels = w.layout.shape[:2]
    return launch(
        "winograd_filter/generated.cl",
        *(w, transformed, filters, channels),
        items=(filters, channels),
        group=(32, 2),
        defines=tiling.defines(),
        headers=tiling.headers(),
    )
