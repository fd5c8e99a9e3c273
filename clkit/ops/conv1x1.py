"""1×1 convolution: a matrix product in disguise, and a first meeting with half precision."""

import math
from typing import Any, ClassVar

import numpy as np

from clkit._arguments import one_of
from clkit._rounding import ceil_div
from clkit.errors import ArgumentError
from clkit.ops.conv2d import tuned as tuned_convolution
from clkit.ops.framework.epilogue import ACTIVATIONS
from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import BLOCKS, buffer, constant, given, launch
from clkit.ops.framework.operands import FLOATS, float_type, zero_padded
from clkit.ops.framework.operation import Operation
from clkit.ops.matmul import packed_product
from clkit.ops.transpose_bias import ROWS_PER_ITEM, transpose_bias
from clkit.ops.transpose_pad import transpose_pad
from clkit.runtime.builder import placeholder
from clkit.runtime.device_arrays import to_host
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan


class Conv1x1(Convolution):
    """Multiply the channels of each pixel of x (N, C, H, W) by w, which is (O, C) or (O, C, 1, 1).

    Sums are made in float32. With accumulate="float16", every product and every partial sum is
    rounded to half precision, in order of channel, as half-precision hardware would round it.
    precision="tf32" lets tensor cores round float32 operands to 11 bits.
    """

    choices: ClassVar = {"activation": ACTIVATIONS, "accumulate": FLOATS}

    def __init__(
        self,
        x: Any,
        w: Any,
        bias: Any = None,
        stride: Any = 1,
        *,
        activation: str | None = None,
        slope: Any = None,
        accumulate: Any = "float32",
        precision: str = "float32",
    ) -> None:
        weights = to_host(w)
        if weights.ndim < 2 or weights.shape[2:] not in ((), (1, 1)):
            raise ArgumentError(
                f"w has shape {weights.shape}; it must be (O, C) or (O, C, 1, 1). "
                "For larger windows, use ops.conv2d."
            )
        weights = weights.reshape(*weights.shape[:2], 1, 1)
        w = weights.tolist() if isinstance(w, list | tuple) else weights
        super().__init__(
            x, w, bias, stride, activation=activation, slope=slope, precision=precision
        )
        self.matrix = self.w[:, :, 0, 0]
        self.half_sums = float_type("accumulate", accumulate) == np.float16
        if self.half_sums and self.dtype != np.float16:
            raise ArgumentError(
                f"accumulate='float16' is for float16 tensors, but x holds {self.dtype}. "
                "Convert x and w with .astype(np.float16)."
            )

    @staticmethod
    def example(  # type: ignore[override]
        random: Any,
        batch: int = 2,
        channels: int = 11,
        filters: int = 5,
        height: int = 3,
        width: int = 13,
        stride: int = 1,
    ) -> dict[str, Any]:
        x, w = random(batch, channels, height, width), random(filters, channels)
        return {"x": x, "w": w, "bias": random(filters), "stride": stride}

    @property
    def tolerance(self) -> float:
        # Every rounding of the sum adds its own error, and these add up like a random walk.
        return super().tolerance * (max(1.0, math.sqrt(self.channels) / 2) if self.half_sums else 1)

    def arguments(self) -> tuple[Any, ...]:
        buffers = given("x", self.x), constant("w", self.matrix), *self.epilogue.arguments()
        return (
            *buffers,
            self.output(),
            self.channels,
            self.filters,
            self.size,
            self.out,
            self.stride,
        )


conv1x1 = Operation("conv1x1", Conv1x1)


@conv1x1.variant("conv1x1/naive.cl")
def naive(p: Conv1x1, device: Device) -> Plan:
    """One output for each work-item."""
    step = launch(
        "conv1x1/naive.cl",
        *p.arguments(),
        items=(p.out.x, p.out.y, p.batch * p.filters),
        group=(16, 4, 1),
        defines={"HALF_SUMS": int(p.half_sums)},
    )
    return p.plan(device, step)


@conv1x1.variant("conv1x1/staged_rows.cl")
def staged_rows(p: Conv1x1, device: Device) -> Plan:
    """Rows are staged in local memory by async copies, and computed 8 columns at a time."""
    columns, bits = 64, {2: "ushort", 4: "float"}[p.dtype.itemsize]
    step = launch(
        "conv1x1/staged_rows.cl",
        *p.arguments(),
        items=(ceil_div(p.out.x, 8), p.filters, p.batch * p.out.y),
        group=(columns // 8, 8, 1),
        defines={"HALF_SUMS": int(p.half_sums), "COLUMNS": columns, "CHANNELS": 32, "BITS": bits},
    )
    return p.plan(device, step)


@conv1x1.variant(
    "transpose_pad/blocked.cl",
    "matmul/packed.cl",
    "transpose_bias/blocked.cl",
    rows_per_item=ROWS_PER_ITEM,
)
def packed_gemm(p: Conv1x1, device: Device, rows_per_item: int = 4) -> Plan:
    """Transpose and pad, multiply matrices, then transpose and add the bias, on C4NHW4."""
    weights = constant("w", zero_padded(p.matrix.T, 4, 16))
    depth, columns = weights.layout.shape
    rows = ceil_div(p.batch * p.out.area, 16) * 16
    kept = p.x[:, :, :: p.stride.y, :: p.stride.x]
    plan = transpose_pad.plan(kept, (depth, rows), variant="blocked", device=device)
    if p.stride != (1, 1):
        plan = _subsample(p, device).then(plan)

    matrix = buffer("matrix", "input", p.dtype, (depth, rows))
    product = buffer("output", "output", p.dtype, (rows, columns))
    multiply = p.plan(device, packed_product(matrix, weights, product, p.half_sums))
    finish = transpose_bias.plan(
        placeholder((rows, columns), p.dtype),
        shape=p.shape,
        variant="blocked",
        rows_per_item=rows_per_item,
        device=device,
        **p.epilogue.settings(),
    )
    return p.adopt(plan.then(multiply).then(finish))


@conv1x1.variant(
    "matmul/cpu_panels.cl",
    "conv2d/gpu_direct.cl",
    "matmul/gpu_pipelined.cl",
    block=BLOCKS,
)
def tuned(p: Conv1x1, device: Device, block: str | None = None) -> Plan:
    """The tuned matrix product, on tensor cores where there are any."""
    block = one_of("block", block, BLOCKS)
    if p.half_sums:  # The fast kernels sum in float32.
        return staged_rows(p, device)
    return tuned_convolution(p, device, block=block)


def _subsample(p: Conv1x1, device: Device) -> Plan:
    kept = buffer("output", "output", p.dtype, (p.batch, p.channels, *p.out), "C4NHW4")
    step = launch(
        "conv1x1/subsample.cl",
        *(given("x", p.x, "C4NHW4"), kept, p.size, p.out, p.stride),
        items=(p.out.x, p.out.y, p.batch * ceil_div(p.channels, 4)),
        group=(16, 4, 1),
    )
    return p.plan(device, step)
