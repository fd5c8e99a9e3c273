"""From a C4NHW4 tensor to the padded matrix that a matrix product wants."""

from typing import Any

import numpy as np

from clkit._rounding import ceil_div, round_up
from clkit.errors import ArgumentError
from clkit.ops.cpu.products import store_defines
from clkit.ops.framework.launching import given, launch
from clkit.ops.framework.operands import dimensions, tensor
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.problem import Problem
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan


class TransposePad(Problem):
    """Turn x (N, C, H, W) into a (C, N·H·W) matrix, padded with zeros to `shape`."""

    def __init__(self, x: Any, shape: Any) -> None:
        self.x = tensor("x", x, "N C H W")
        batch, self.channels, height, width = self.x.shape
        self.pixels = batch * height * width
        self.shape = self.rows, self.columns = dimensions("shape", shape, "rows columns")
        if self.rows < self.channels or self.columns < self.pixels:
            raise ArgumentError(
                f"shape is {self.shape}, but x {self.x.shape} needs at least "
                f"(C, N·H·W) = ({self.channels}, {self.pixels})."
            )
        self.operands, self.flops = (self.x,), 0

    @staticmethod
    def example(
        random: Any, batch: int = 2, channels: int = 7, height: int = 3, width: int = 5
    ) -> dict[str, Any]:
        shape = round_up(channels, 4), round_up(batch * height * width, 16)
        return {"x": random(batch, channels, height, width), "shape": shape}

    def reference(self) -> np.ndarray:
        matrix = np.zeros(self.shape)
        by_channel = self.x.swapaxes(0, 1).reshape(self.channels, self.pixels)
        matrix[: self.channels, : self.pixels] = by_channel
        return matrix

    @property
    def tolerance(self) -> float:
        return 0.0

    def rung(self, device: Device, file: str, *more: int, **grid: Any) -> Plan:
        buffers = given("x", self.x, "C4NHW4"), self.output()
        return self.plan(
            device, launch(file, *buffers, self.channels, self.pixels, *self.shape, *more, **grid)
        )


transpose_pad = Operation("transpose_pad", TransposePad)


@transpose_pad.variant("transpose_pad/naive.cl")
def naive(p: TransposePad, device: Device) -> Plan:
    """One element for each work-item."""
    return p.rung(device, "transpose_pad/naive.cl", items=(p.columns, p.rows), group=(64, 1))


@transpose_pad.variant("transpose_pad/blocked.cl")
def blocked(p: TransposePad, device: Device) -> Plan:
    """Each work-item transposes a 4×4 block in registers."""
    items = ceil_div(p.columns, 4), ceil_div(p.rows, 4)
    return p.rung(device, "transpose_pad/blocked.cl", items=items, group=(32, 1))


@transpose_pad.variant("transpose_pad/cpu_lines.cl", "transpose_pad/blocked.cl")
def tuned(p: TransposePad, device: Device) -> Plan:
    """Whole cache lines on a CPU; on a GPU, the 4×4 blocks with one instruction for a vector."""
    blocks = ceil_div(p.rows, 4)
    if device.kind != "cpu":
        grid = {"items": (ceil_div(p.columns, 4), blocks), "group": (128, 1)}
        defines = {"ALIGNED": int(p.columns % 4 == 0)}
        return p.rung(device, "transpose_pad/blocked.cl", **grid, defines=defines)
    run = 16384
    return p.rung(
        device,
        "transpose_pad/cpu_lines.cl",
        run,
        items=(ceil_div(p.columns, run), blocks),
        group=(1, 1),
        defines=store_defines(device, p.output(), p.columns % 16 == 0),
    )
