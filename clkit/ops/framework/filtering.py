"""Sliding filters over images: the problem that conv2d, conv1x1 and their planners share."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from clkit._arguments import one_of
from clkit.errors import ArgumentError
from clkit.ops.framework.epilogue import ACTIVATIONS, Epilogue
from clkit.ops.framework.launching import Step
from clkit.ops.framework.operands import Pair, pair, tensor
from clkit.ops.framework.problem import Problem, size_of, size_of_sums
from clkit.ops.framework.tiling import Tiling
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan


class Convolution(Problem):
    """Cross-correlate x (N, C, H, W) with w (O, C, KH, KW), add a bias, and activate.

    stride and padding are a number or (vertical, horizontal); padding may also be "same" or
    "valid". activation is None, "relu", "relu6", or "prelu" with a slope for each channel.
    """

    choices: ClassVar = {"activation": ACTIVATIONS}

    def __init__(
        self,
        x: Any,
        w: Any,
        bias: Any = None,
        stride: Any = 1,
        padding: Any = 0,
        *,
        activation: str | None = None,
        slope: Any = None,
    ) -> None:
        x = tensor("x", x, "N? C H W")
        self.x = x if x.ndim == 4 else x[np.newaxis]
        self.w = tensor("w", w, "O C KH KW", [x.dtype.name])
        self.batch, self.channels = self.x.shape[:2]
        self.filters = len(self.w)
        self.size, self.taps = Pair(*self.x.shape[2:]), pair("w's window", self.w.shape[2:], 1)
        if self.w.shape[1] != self.channels:
            raise ArgumentError(
                f"x {x.shape} has {self.channels} channels, but w {self.w.shape} expects "
                f"{self.w.shape[1]}. Images are (N, C, H, W), and weights (O, C, KH, KW)."
            )
        self.stride = pair("stride", stride, 1)
        self.padding, self.padding_after = self._padding(padding)
        padded = [
            sum(axis) for axis in zip(self.size, self.padding, self.padding_after, strict=True)
        ]
        axes = zip(padded, self.taps, self.stride, strict=True)
        self.out = Pair(*((length - taps) // step + 1 for length, taps, step in axes))
        if min(self.out) < 1:
            raise ArgumentError(
                f"The window {tuple(self.taps)} is larger than the padded image {tuple(padded)}. "
                "Add padding."
            )

        self.epilogue = Epilogue(self.filters, bias, activation, slope)
        self.operands = (self.x, self.w)
        self.shape = (self.batch, self.filters, *self.out)
        self.result_shape = self.shape[-x.ndim :]
        self.depth = self.channels * self.taps.area
        self.flops = 2 * math.prod(self.shape) * self.depth

    @staticmethod
    def example(
        random: Any,
        batch: int = 2,
        channels: int = 9,
        filters: int = 5,
        height: int = 7,
        width: int = 10,
        window: int = 3,
        stride: int = 1,
        padding: int = 1,
    ) -> dict[str, Any]:
        x, w = random(batch, channels, height, width), random(filters, channels, window, window)
        return {"x": x, "w": w, "bias": random(filters), "stride": stride, "padding": padding}

    def reference(self) -> np.ndarray:
        margins = zip((0, 0, *self.padding), (0, 0, *self.padding_after), strict=True)
        padded = np.pad(self.x.astype(np.float64), list(margins))
        sums = np.zeros((self.batch, self.filters, self.out.area))
        for i, j in np.ndindex(*self.taps):
            # What this one tap sees from every window.
            seen = padded[:, :, i :: self.stride.y, j :: self.stride.x][
                :, :, : self.out.y, : self.out.x
            ]
            weights = self.w[:, :, i, j].astype(np.float64)
            sums += weights @ seen.reshape(self.batch, self.channels, self.out.area)
        return self.epilogue.reference(sums.reshape(self.shape))

    def magnitude(self) -> float:
        return size_of_sums(self.x, self.w, self.depth) + size_of(self.epilogue.bias)

    def tiled_plan(self, device: Device, tiling: Tiling, stored: np.dtype, *steps: Step) -> Plan:
        """For Winograd. Tiles that overhang the image count in full, and transforms not at all."""
        plan = self.plan(device, *steps, note=tiling.summary(), tolerance=tiling.tolerance(stored))
        products = self.batch * tiling.tiles(self.out).area * tiling.patch.area
        return replace(plan, executed_flops=2 * products * self.channels * self.filters)

    @property
    def is_pointwise(self) -> bool:
        """Whether it is just a matrix product with each image."""
        return self.taps == self.stride == (1, 1) and self.out == self.size

    def _padding(self, padding: Any) -> tuple[Pair, Pair]:
        if not isinstance(padding, str):
            return (pair("padding", padding, 0),) * 2
        if one_of("padding", padding, ("same", "valid")) == "valid":
            return Pair(0, 0), Pair(0, 0)
        if self.stride != (1, 1):
            raise ArgumentError(f"padding='same' needs stride 1, not {tuple(self.stride)}.")
        return Pair(*((n - 1) // 2 for n in self.taps)), Pair(*(n // 2 for n in self.taps))
