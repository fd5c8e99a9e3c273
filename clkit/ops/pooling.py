"""Maximum and average pooling, in floats and in 8-bit integers."""

import math
from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np

from clkit._arguments import one_of, whole
from clkit._rounding import ceil_div
from clkit.errors import ArgumentError
from clkit.ops.cpu.products import register_tile, register_width, store_defines
from clkit.ops.framework.epilogue import ACTIVATIONS, activate
from clkit.ops.framework.launching import given, launch
from clkit.ops.framework.operands import FLOATS, Pair, pair, tensor
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.problem import Problem, size_of
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan

BLOCKED = "fs_bs_yx_bsv4_fsv32"
MAX_WINDOW_CELLS = 2**22  # so that a sum of bytes, doubled, fits in an int
# As in the enums of pooling/window.h.
CELLS_INSIDE, CELLS_WITH_PADDING = -1, 0
ROUNDINGS = ("half_away", "half_even")


class MaxPool(Problem):
    """The maximum of each window of x (N, C, H, W). Padding never wins, and a NaN always does.

    stride defaults to kernel_size. With ceil_mode a last, partial window is kept, provided that it
    starts before the data ends.
    """

    dtypes = (*FLOATS, "int8", "uint8")
    choices: ClassVar = {"ceil_mode": (False, True), "activation": ACTIVATIONS[:3]}
    divisor, rounding = CELLS_WITH_PADDING, ROUNDINGS[0]

    def __init__(
        self,
        x: Any,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        *,
        ceil_mode: bool = False,
        activation: str | None = None,
    ) -> None:
        x = tensor("x", x, "N? C H W", self.dtypes)
        self.x = x if x.ndim == 4 else x[np.newaxis]
        self.batch, self.channels = self.x.shape[:2]
        self.size, self.window = Pair(*x.shape[-2:]), pair("kernel_size", kernel_size, 1)
        self.stride = self.window if stride is None else pair("stride", stride, 1)
        self.padding = pair("padding", padding, 0)
        self.activation = one_of("activation", activation, ACTIVATIONS[:3])
        whole("The window's area", self.window.area, 1, MAX_WINDOW_CELLS)
        if self.padding.y >= self.window.y or self.padding.x >= self.window.x:
            raise ArgumentError(
                f"padding {tuple(self.padding)} must be less than kernel_size "
                f"{tuple(self.window)}, or some windows would hold nothing but padding."
            )
        ceil_mode = one_of("ceil_mode", ceil_mode, (False, True))
        axes = zip(self.size, self.window, self.stride, self.padding, strict=True)
        self.out = Pair(*(_window_count(*axis, ceil_mode) for axis in axes))
        if min(self.out) < 1 or min(self.size) < 1:
            raise ArgumentError(
                f"kernel_size {tuple(self.window)} does not fit in an image of {tuple(self.size)} "
                f"with padding {tuple(self.padding)}."
            )
        self.operands, self.shape = (self.x,), (self.batch, self.channels, *self.out)
        self.result_shape = self.shape[-x.ndim :]
        self.flops = math.prod(self.shape) * self.window.area

    @staticmethod
    def example(
        random: Any,
        batch: int = 3,
        channels: int = 35,
        height: int = 6,
        width: int = 7,
        kernel_size: int = 3,
        stride: int = 2,
        padding: int = 1,
    ) -> dict[str, Any]:
        x = random(batch, channels, height, width)
        return {"x": x, "kernel_size": kernel_size, "stride": stride, "padding": padding}

    def reference(self) -> np.ndarray:
        result = np.empty(self.shape)
        for place, cells, _ in self.windows():
            result[place] = cells.max(axis=(2, 3))
        return self.finished(result)

    def windows(self) -> Iterator[tuple[Any, np.ndarray, int]]:
        """For each window: its place, its cells in the image, and how many it has with padding."""
        for row, column in np.ndindex(*self.out):
            top, left = (
                row * self.stride.y - self.padding.y,
                column * self.stride.x - self.padding.x,
            )
            bottom = min(top + self.window.y, self.size.y + self.padding.y)
            right = min(left + self.window.x, self.size.x + self.padding.x)
            cells = self.x[:, :, max(top, 0) : bottom, max(left, 0) : right]
            yield np.s_[:, :, row, column], cells, (bottom - top) * (right - left)

    def finished(self, values: np.ndarray) -> np.ndarray:
        values = activate(values, self.activation)
        if self.dtype.kind == "f":
            return values
        return np.clip(values, np.iinfo(self.dtype).min, np.iinfo(self.dtype).max).astype(
            self.dtype
        )

    def rung(self, device: Device, file: str, layout: str | None, **grid: Any) -> Plan:
        integer = self.dtype.kind != "f"
        defines = {
            "AVERAGE": int(isinstance(self, AvgPool)),
            "NUMBER": "int" if integer else "float",
            "LOWEST": f"({np.iinfo(self.dtype).min})" if integer else "(-INFINITY)",
            "HIGHEST": np.iinfo(self.dtype).max if integer else "INFINITY",
        }
        step = launch(
            file,
            *(given("x", self.x, layout), self.output(layout), self.size, self.out),
            *(self.window, self.stride, self.padding, self.divisor),
            *(ROUNDINGS.index(self.rounding), ACTIVATIONS.index(self.activation)),
            *((self.batch, self.channels) if layout else ()),
            defines=defines | grid.pop("defines", {}),
            **grid,
        )
        return self.plan(device, step)

    @property
    def blocked_planes(self) -> int:
        return ceil_div(self.batch, 4) * ceil_div(self.channels, 32)


class AvgPool(MaxPool):
    """The average of each window of x (N, C, H, W).

    The divisor is divisor_override if given; otherwise the cells inside the padded image, or with
    count_include_pad=False those inside the image. Integer averages are exact: ties go away from
    zero ("half_away") or to the even neighbour ("half_even"), and the result saturates.
    """

    choices: ClassVar = {
        **MaxPool.choices,
        "count_include_pad": (True, False),
        "divisor_override": (None, 4, 9),
        "rounding": ROUNDINGS,
    }

    def __init__(
        self,
        x: Any,
        kernel_size: Any,
        stride: Any = None,
        padding: Any = 0,
        *,
        ceil_mode: bool = False,
        count_include_pad: bool = True,
        divisor_override: int | None = None,
        rounding: str = "half_away",
        activation: str | None = None,
    ) -> None:
        super().__init__(
            x, kernel_size, stride, padding, ceil_mode=ceil_mode, activation=activation
        )
        self.rounding = one_of("rounding", rounding, ROUNDINGS)
        if not one_of("count_include_pad", count_include_pad, (False, True)):
            self.divisor = CELLS_INSIDE
        if divisor_override is not None:
            self.divisor = whole("divisor_override", divisor_override, 1, MAX_WINDOW_CELLS)

    def reference(self) -> np.ndarray:
        result = np.empty(self.shape)
        for place, cells, with_padding in self.windows():
            counts = {CELLS_INSIDE: math.prod(cells.shape[2:]), CELLS_WITH_PADDING: with_padding}
            total = cells.sum(axis=(2, 3), dtype=np.float64)
            result[place] = total / counts.get(self.divisor, self.divisor)
        if self.dtype.kind != "f":
            # float64 holds these sums and every tie exactly.
            away = np.trunc(result + np.copysign(0.5, result))
            result = away if self.rounding == "half_away" else np.rint(result)
        return self.finished(result)

    def magnitude(self) -> float:
        return size_of(self.x) * (self.window.area / self.divisor if self.divisor > 0 else 1.0)


def _window_count(length: int, window: int, stride: int, padding: int, ceil_mode: bool) -> int:
    span = length + 2 * padding - window
    count = (ceil_div(span, stride) if ceil_mode else span // stride) + 1
    return min(count, ceil_div(length + padding, stride))  # None starts beyond the data.


max_pool2d = Operation("max_pool2d", MaxPool)
avg_pool2d = Operation("avg_pool2d", AvgPool)


@max_pool2d.variant("pooling/naive.cl")
@avg_pool2d.variant("pooling/naive.cl")
def naive(p: MaxPool, device: Device) -> Plan:
    """One output for each work-item, on plain NCHW."""
    items = p.out.x, p.out.y, p.batch * p.channels
    return p.rung(device, "pooling/naive.cl", None, items=items, group=(8, 8, 1))


@max_pool2d.variant("pooling/blocked.cl")
@avg_pool2d.variant("pooling/blocked.cl")
def blocked(p: MaxPool, device: Device) -> Plan:
    """On fs_bs_yx_bsv4_fsv32, with 4 images × 4 channels for each work-item."""
    items = p.out.x, p.out.y, p.blocked_planes * 8
    return p.rung(device, "pooling/blocked.cl", BLOCKED, items=items, group=(1, 1, 8))


@max_pool2d.variant("pooling/wide.cl", "pooling/cpu_bytes.cl", "pooling/cpu_rows.cl")
@avg_pool2d.variant("pooling/wide.cl", "pooling/cpu_bytes.cl", "pooling/cpu_rows.cl")
def tuned(p: MaxPool, device: Device) -> Plan:
    """Bytes stay packed in words, in the blocked layout; floats stay in NCHW."""
    unrollable = p.window.area <= 25
    if p.dtype.kind == "f":
        in_vectors = device.kind == "cpu" and unrollable and p.stride.x <= 2
        return _rows(p, device) if in_vectors else naive(p, device)
    if p.blocked_planes * 128 > 8 * p.batch * p.channels:  # Most lanes would be spare.
        return naive(p, device)
    return _packed(p, device) if unrollable else blocked(p, device)


def _rows(p: MaxPool, device: Device) -> Plan:
    defines = register_tile(device, 1, 1).defines() | {"SIZE_X": p.window.x, "STRIDE_X": p.stride.x}
    grid = {"items": (p.batch * p.channels,), "group": (1,), "defines": defines}
    return p.rung(device, "pooling/cpu_rows.cl", None, **grid)


def _packed(p: MaxPool, device: Device) -> Plan:
    on_cpu = device.kind == "cpu"
    in_bytes = on_cpu and not isinstance(p, AvgPool)
    words, field = 8 if on_cpu and not in_bytes else 4, "char" if in_bytes else "int"
    defines = {
        **store_defines(device, p.output(BLOCKED)),
        "ROUNDING": ROUNDINGS.index(p.rounding),
        **{"SIZE_Y": p.window.y, "SIZE_X": p.window.x, "WORDS": words},
        "FIELD": field if p.dtype.kind == "i" else f"u{field}",
        "FIELDS": 4 * words if in_bytes else words,
    }
    if on_cpu:
        file, across, group = "pooling/cpu_bytes.cl", 1, (1, 16, 1)
        fresh = min(p.stride.x, p.window.x)
        defines |= {"SHARERS": 1, "FRESH": fresh, "WIDTH": register_width(device)}
    else:  # Eight neighbours share every pixel of four.
        file, across, group = "pooling/wide.cl", 8 * ceil_div(p.out.x, 4), (32, 4, 1)
        defines |= {"SHARERS": 8}
    items = across, p.out.y, p.blocked_planes
    return p.rung(device, file, BLOCKED, items=items, group=group, defines=defines)
