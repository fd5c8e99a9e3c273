"""From a matrix product back to a C4NHW4 tensor, with the bias and the activation."""

from typing import Any, ClassVar

import numpy as np

from clkit._arguments import whole
from clkit._rounding import ceil_div, round_up
from clkit.errors import ArgumentError
from clkit.ops.cpu.products import store_defines
from clkit.ops.framework.epilogue import ACTIVATIONS, Epilogue
from clkit.ops.framework.launching import given, launch
from clkit.ops.framework.operands import dimensions, tensor
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.problem import Problem, size_of
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan

ROWS_PER_ITEM = (4, 1, 8)


class TransposeBias(Problem):
    """Turn product (N·H·W, C), padded or not, into `shape` = (N, C, H, W), adding a bias."""

    inputs = ("product",)
    choices: ClassVar = {"activation": ACTIVATIONS}

    def __init__(
        self,
        product: Any,
        bias: Any,
        shape: Any,
        *,
        activation: str | None = None,
        slope: Any = None,
    ) -> None:
        self.product = tensor("product", product, "N·H·W C")
        self.shape = batch, self.channels, height, width = dimensions("shape", shape, "N C H W")
        self.pixels, self.pitch = batch * height * width, self.product.shape[1]
        if len(self.product) < self.pixels or self.pitch < self.channels:
            raise ArgumentError(
                f"product has shape {self.product.shape}, but shape {self.shape} needs at least "
                f"(N·H·W, C) = ({self.pixels}, {self.channels})."
            )
        self.epilogue = Epilogue(self.channels, bias, activation, slope)
        self.operands = (self.product[: self.pixels, : self.channels],)
        self.flops = self.pixels * self.channels

    @staticmethod
    def example(
        random: Any, batch: int = 2, channels: int = 7, height: int = 3, width: int = 5
    ) -> dict[str, Any]:
        product = random(round_up(batch * height * width, 16), round_up(channels, 16))
        return {
            "product": product,
            "bias": random(channels),
            "shape": (batch, channels, height, width),
        }

    def reference(self) -> np.ndarray:
        batch, channels, height, width = self.shape
        by_pixel = self.operands[0].astype(np.float64).reshape(batch, height, width, channels)
        return self.epilogue.reference(by_pixel.transpose(0, 3, 1, 2))

    def magnitude(self) -> float:
        return size_of(self.epilogue.bias)

    def arguments(self, multiple: int) -> tuple[Any, ...]:
        buffers = given("product", self.product), *self.epilogue.arguments(multiple)
        return *buffers, self.output("C4NHW4"), self.channels, self.pixels, self.pitch


transpose_bias = Operation("transpose_bias", TransposeBias)


@transpose_bias.variant("transpose_bias/naive.cl")
def naive(p: TransposeBias, device: Device) -> Plan:
    """One element for each work-item."""
    items = p.pixels, round_up(p.channels, 4)
    return p.plan(
        device, launch("transpose_bias/naive.cl", *p.arguments(1), items=items, group=(64, 1))
    )


@transpose_bias.variant("transpose_bias/blocked.cl", rows_per_item=ROWS_PER_ITEM)
def blocked(p: TransposeBias, device: Device, rows_per_item: int = 4) -> Plan:
    """Each work-item moves 4 channels of several pixels, and loads their bias once."""
    return _blocks(p, device, whole("rows_per_item", rows_per_item, 1), (8, 4))


@transpose_bias.variant("transpose_bias/cpu_lines.cl", "transpose_bias/blocked.cl")
def tuned(p: TransposeBias, device: Device) -> Plan:
    """The work is shaped so that whole cache lines are used on both sides."""
    if device.kind != "cpu":
        return _blocks(p, device, 1, (8, 16), ALIGNED=int(p.pitch % 4 == 0))
    run = 512
    step = launch(
        "transpose_bias/cpu_lines.cl",
        *(*p.arguments(16), run),
        items=(ceil_div(p.pixels, run),),
        group=(1,),
        defines=store_defines(device, p.output(), p.pixels % 4 == 0),
    )
    return p.plan(device, step)


def _blocks(
    p: TransposeBias, device: Device, rows_per_item: int, group: tuple[int, int], **defines: int
) -> Plan:
    step = launch(
        "transpose_bias/blocked.cl",
        *(*p.arguments(4), rows_per_item),
        items=(ceil_div(p.pixels, rows_per_item), ceil_div(p.channels, 4)),
        group=group,
        defines=defines,
    )
    return p.plan(device, step)
