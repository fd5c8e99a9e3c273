"""Sliding filters over images: the problem that conv2d, conv1x1 and their planners share."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from clkit._arguments import one_of, whole
from clkit.errors import ArgumentError
from clkit.ops.framework.epilogue import ACTIVATIONS, Epilogue
from clkit.ops.framework.launching import Step
from clkit.ops.framework.operands import Pair, pair, tensor
from clkit.ops.framework.problem import Problem, size_of, size_of_sums
from clkit.ops.framework.tiling import Tiling
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan


class Convolution(Problem):
    """Cross-correlate x (N, C, H, W) with w (O, C / groups, KH, KW), add a bias, and activate.

    stride, padding and dilation are a number or (vertical, horizontal); padding may also be "same"
    or "valid". Each of the groups of filters sees its own share of the channels, so groups=C is a
    depthwise layer. activation is None, "relu", "relu6", or "prelu" with a slope for each channel.
    precision="tf32" lets tensor cores round float32 operands to 11 bits.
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
        dilation: Any = 1,
        groups: int = 1,
        activation: str | None = None,
        slope: Any = None,
        precision: str = "float32",
    ) -> None:
        x = tensor("x", x, "N? C H W")
        self.x = x if x.ndim == 4 else x[np.newaxis]
        self.w = tensor("w", w, "O C KH KW", [x.dtype.name])
        self.batch, self.channels = self.x.shape[:2]
        self.filters = len(self.w)
        self.size, self.taps = Pair(*self.x.shape[2:]), pair("w's window", self.w.shape[2:], 1)
        self.groups = whole("groups", groups, 1)
        self.group_channels = self.channels // self.groups
        self.group_filters = self.filters // self.groups
        self._refuse_mismatched_channels(x.shape)
        self.stride, self.dilation = pair("stride", stride, 1), pair("dilation", dilation, 1)
        self.padding, self.padding_after = self._padding(padding)
        padded = [
            sum(axis) for axis in zip(self.size, self.padding, self.padding_after, strict=True)
        ]
        axes = zip(padded, self.span, self.stride, strict=True)
        self.out = Pair(*((length - span) // step + 1 for length, span, step in axes))
        if min(self.out) < 1:
            dilated = f", dilated to {tuple(self.span)}," if self.span != self.taps else ""
            raise ArgumentError(
                f"The window {tuple(self.taps)}{dilated} is larger than the padded image "
                f"{tuple(padded)}. Add padding."
            )

        self.epilogue = Epilogue(self.filters, bias, activation, slope)
        self.operands = (self.x, self.w)
        self.set_precision(precision)
        self.shape = (self.batch, self.filters, *self.out)
        self.result_shape = self.shape[-x.ndim :]
        self.depth = self.group_channels * self.taps.area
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
        groups: int = 1,
    ) -> dict[str, Any]:
        x = random(batch, channels, height, width)
        w = random(filters, channels // max(groups, 1), window, window)
        geometry = {"stride": stride, "padding": padding} | (
            {"groups": groups} if groups != 1 else {}
        )
        return {"x": x, "w": w, "bias": random(filters), **geometry}

    def reference(self) -> np.ndarray:
        margins = zip((0, 0, *self.padding), (0, 0, *self.padding_after), strict=True)
        padded = np.pad(self.x.astype(np.float64), list(margins))
        by_group = self.batch, self.groups, self.group_channels, self.out.area
        sums = np.zeros((self.batch, self.groups, self.group_filters, self.out.area))
        for i, j in np.ndindex(*self.taps):
            # What this one tap sees from every window.
            top, left = i * self.dilation.y, j * self.dilation.x
            seen = padded[:, :, top :: self.stride.y, left :: self.stride.x]
            weights = self.w[:, :, i, j].astype(np.float64)
            weights = weights.reshape(self.groups, self.group_filters, self.group_channels)
            sums += weights @ seen[:, :, : self.out.y, : self.out.x].reshape(by_group)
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

    @property
    def span(self) -> Pair:
        """The pixels that a window covers, with the gaps of its dilation."""
        return Pair(*((n - 1) * gap + 1 for n, gap in zip(self.taps, self.dilation, strict=True)))

    def window_defines(self) -> dict[str, int]:
        steps = self.stride.defines("STRIDE") | self.dilation.defines("DILATION")
        return self.taps.defines("WINDOW") | steps

    def _refuse_mismatched_channels(self, x_shape: tuple[int, ...]) -> None:
        seen = self.w.shape[1]
        if self.channels % self.groups or self.filters % self.groups:
            raise ArgumentError(
                f"groups={self.groups} must divide both the {self.channels} channels of x "
                f"{x_shape} and the {self.filters} filters of w {self.w.shape}."
            )
        if seen == self.group_channels:
            return
        advice = "Images are (N, C, H, W), and weights (O, C, KH, KW)."
        if self.groups > 1:
            advice = f"With groups={self.groups}, weights are (O, C / groups, KH, KW)."
        fitting = self.channels // max(seen, 1)
        if fitting and fitting * seen == self.channels and self.filters % fitting == 0:
            advice += f" These would fit conv2d's groups={fitting}."
        raise ArgumentError(
            f"x {x_shape} has {self.channels} channels, but w {self.w.shape} expects "
            f"{seen * self.groups}. {advice}"
        )

    def _padding(self, padding: Any) -> tuple[Pair, Pair]:
        if not isinstance(padding, str):
            return (pair("padding", padding, 0),) * 2
        if one_of("padding", padding, ("same", "valid")) == "valid":
            return Pair(0, 0), Pair(0, 0)
        if self.stride != (1, 1):
            raise ArgumentError(f"padding='same' needs stride 1, not {tuple(self.stride)}.")
        return Pair(*((n - 1) // 2 for n in self.span)), Pair(*(n // 2 for n in self.span))
