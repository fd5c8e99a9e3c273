"""Products and convolutions in float16 or TF32 on tensor cores, by gpu_pipelined.cl."""

from typing import NamedTuple

import numpy as np

from clkit._rounding import ceil_div, round_up
from clkit.ops.framework.epilogue import Epilogue
from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import Step, constant, given, launch, scratch
from clkit.ops.framework.operands import Pair, zero_padded
from clkit.ops.framework.problem import Problem
from clkit.ops.gpu import nvidia
from clkit.ops.gpu.pipelines import Work, best_pipeline
from clkit.ops.gpu.splits import split_sum
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer, Plan
from clkit.source.numeric_types import C_NAMES

_ONE = Pair(1, 1)


class Windows(NamedTuple):
    """Where the rows of the left operand lie. By default, it is a plain matrix."""

    size: Pair = _ONE
    out: Pair = _ONE
    taps: Pair = _ONE
    stride: Pair = _ONE
    dilation: Pair = _ONE
    padding: Pair = Pair(0, 0)
    is_padded: bool = False
    groups: int = 1

    def defines(self) -> dict[str, object]:
        names = "IN", "OUT", "WINDOW", "STRIDE", "DILATION", "PADDING"
        pairs = (pair.defines(name) for name, pair in zip(names, self[:6], strict=True))
        both = {name: value for axes in pairs for name, value in axes.items()}
        return both | {"PADDED": self.is_padded, "GROUPS": self.groups}


def applies(p: Problem, device: Device) -> bool:
    generation = nvidia.generation(device)
    return generation >= 75 if p.dtype == np.float16 else p.allows_tf32 and generation >= 80


def product(device: Device, a: Buffer, b: Buffer, output: Buffer, block: str | None) -> list[Step]:
    """a (rows, depth) by b (depth, columns)."""
    if a.dtype == np.float16:
        return _multiply(device, a, b, output, None, Windows(), block)
    depth, columns = b.layout.shape
    turned = scratch("turned", (columns, round_up(depth, 4)))
    turn = launch(
        "matmul/gpu_transpose.cl",
        *(b, turned, depth, columns, turned.layout.shape[1]),
        items=(columns, 4 * ceil_div(depth, 32)),
        group=(32, 4),
    )
    return [turn, *_multiply(device, a, turned, output, None, Windows(), block)]


def linear(
    device: Device, x: Buffer, w: np.ndarray, output: Buffer, epilogue: Epilogue
) -> list[Step]:
    weights = _weights(w[:, :, np.newaxis], 1)
    return _multiply(device, x, weights, output, epilogue, Windows(), None)


def convolve(p: Convolution, device: Device, block: str | None) -> Plan:
    """The tensors are channels-last, so that a window's every tap is a run of aligned pieces."""
    is_padded = any((*p.padding, *p.padding_after))
    windows = Windows(p.size, p.out, p.taps, p.stride, p.dilation, p.padding, is_padded, p.groups)
    weights = _weights(p.w.reshape(p.filters, -1, p.taps.area), p.groups)
    operands = given("x", p.x, "nhwc"), weights, p.output("nhwc")
    return p.plan(device, *_multiply(device, *operands, p.epilogue, windows, block))


def _multiply(
    device: Device,
    a: Buffer,
    b: Buffer,
    output: Buffer,
    epilogue: Epilogue | None,
    windows: Windows,
    block: str | None,
) -> list[Step]:
    is_tf32, piece = a.dtype == np.float32, 16 // a.dtype.itemsize
    channels, columns = (tensor.layout.shape[1] // windows.groups for tensor in (a, output))
    rows = a.layout.shape[0] * windows.out.area
    b_depth, b_pitch = b.layout.shape[-2:][:: -1 if is_tf32 else 1]
    work = Work(
        *(rows, columns, windows.taps.area * ceil_div(channels, piece), windows.groups),
        is_aligned=channels % piece == 0 and (is_tf32 or b_pitch % piece == 0),
    )
    pipeline = best_pipeline(device, work, block)

    has_bias, epilogue = epilogue is not None, epilogue or Epilogue(columns)
    padded = (windows.groups - 1) * columns + round_up(columns, pipeline.columns)
    bias, slope, activation = epilogue.arguments(padded)
    target, finish = split_sum(pipeline.splits, output, epilogue, 1, padded)
    multiply = launch(
        "matmul/gpu_pipelined.cl",
        *(a, b, bias, slope, target, rows),
        items=(pipeline.work_groups(work) * pipeline.items,),
        group=(pipeline.items,),
        defines={
            **pipeline.defines(work),
            **windows.defines(),
            "CHANNELS": channels,
            "COLUMNS": columns,
            "B_DEPTH": b_depth,
            "B_PITCH": b_pitch,
            "HAS_BIAS": has_bias and not finish,
            "ACTIVATION": 0 if finish else activation,
            "RESULT": C_NAMES[target.dtype],
            "TF32": is_tf32,
            "TENSOR_CORES": nvidia.generation(device),
        },
        options=nvidia.register_limit(device, pipeline.registers),
    )
    return [multiply, *finish]


def _weights(w: np.ndarray, groups: int) -> Buffer:
    """(filters, channels, taps), in the order of gpu_pipelined.cl's b."""
    by_tap = zero_padded(w, 1, 16 // w.itemsize, 1).swapaxes(1, 2)
    matrices = by_tap.reshape(groups, len(w) // groups, -1)
    if w.dtype == np.float32:
        return constant("w", nvidia.rounded_to_tf32(matrices))
    return constant("w", np.ascontiguousarray(zero_padded(matrices, 1, 8, 1).swapaxes(1, 2)))
