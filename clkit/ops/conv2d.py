"""Convolution, from the definition up to Winograd's minimal filtering."""

from typing import Any

import numpy as np

from clkit._arguments import one_of
from clkit.errors import Unsupported
from clkit.ops.cpu import depthwise as cpu_depthwise
from clkit.ops.cpu import direct as cpu_direct
from clkit.ops.cpu import winograd as cpu_winograd
from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import BLOCKS, constant, given, launch, scratch
from clkit.ops.framework.operands import Pair, float_type
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.tiling import MAX_PATCH, Tiling
from clkit.ops.framework.winograd_stages import input_step, output_step, tile_count
from clkit.ops.gpu import depthwise as gpu_depthwise
from clkit.ops.gpu import pipelined
from clkit.ops.gpu import products as gpu
from clkit.ops.matmul import packed_product
from clkit.ops.winograd_filter import filter_step
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Local, Plan

conv2d = Operation("conv2d", Convolution)
_TILES = (None, 1, 2, 3, 4, 5, 6)


@conv2d.variant("conv2d/naive.cl")
def naive(p: Convolution, device: Device) -> Plan:
    """One output for each work-item, straight from the definition."""
    return _one_output_each(p, device, "conv2d/naive.cl", Pair(4, 16))


@conv2d.variant("conv2d/depthwise.cl")
def depthwise(p: Convolution, device: Device) -> Plan:
    """For filters that see one channel: a work-group shares its pixels and their halo."""
    for group in Pair(8, 16), Pair(2, 4), Pair(1, 1):
        axes = zip(group, p.stride, p.span, strict=True)
        extent = Pair(*((items - 1) * stride + span for items, stride, span in axes))
        if (patch := Local("float32", extent.area)).nbytes <= device.local_memory:
            return _one_output_each(p, device, "conv2d/depthwise.cl", group, patch, extent)
    raise Unsupported(
        f"A window that covers {tuple(p.span)} pixels does not fit in the local memory of "
        f"{device}. Use variant='tuned'."
    )


@conv2d.variant("conv2d/im2col.cl", "matmul/packed.cl", "conv2d/add_bias.cl")
def im2col(p: Convolution, device: Device) -> Plan:
    """Copy every window into a column, and multiply matrices."""
    # Each group of each image is a product of its own.
    windows = scratch("windows", (p.batch * p.groups, p.depth, p.out.area))
    matrices = p.w.reshape(p.groups, -1, p.depth).swapaxes(1, 2).astype(np.float32)
    weights = constant("w", np.tile(matrices, (p.batch, 1, 1)) if p.groups > 1 else matrices[0])
    product = scratch("product", (p.batch * p.groups, p.group_filters, p.out.area))
    gather = launch(
        "conv2d/im2col.cl",
        *(given("x", p.x), windows, p.size, p.out, p.taps, p.stride, p.padding, p.dilation),
        items=(p.out.x, p.out.y, p.batch * p.channels),
        group=(16, 4, 1),
    )
    finish = launch(
        "conv2d/add_bias.cl",
        *(product, *p.epilogue.arguments(), p.output(), p.filters, p.out.area),
        items=(p.out.area, p.batch * p.filters),
        group=(64, 1),
    )
    return p.plan(device, gather, packed_product(weights, windows, product), finish)


@conv2d.variant(
    "winograd_filter/generated.cl",
    "conv2d/winograd_input.cl",
    "matmul/packed.cl",
    "conv2d/winograd_output.cl",
    tile=(None, 2, 4, 6),
    points=(None,),
    intermediate=("float32", "float16"),
)
def winograd(
    p: Convolution,
    device: Device,
    tile: int | None = None,
    points: Any = None,
    intermediate: Any = "float32",
) -> Plan:
    """Transform filters and overlapping patches, multiply plane by plane, and transform back.

    `tile` is the side of an output tile: 4 by default, or as much as fits. `intermediate` is what
    the transformed data is stored in; float16 shows how it overflows.
    """
    if p.stride != (1, 1):
        raise Unsupported(
            f"Winograd needs stride 1, not {tuple(p.stride)}. Use variant='im2col' or 'tuned'."
        )
    _refuse_groups_and_dilation(p)
    if tile is None:
        tile = max(1, min(4, MAX_PATCH + 1 - max(p.taps)))
    tiling, stored = Tiling(tile, p.taps, points), float_type("intermediate", intermediate)
    planes, tiles = tiling.patch.area, tile_count(p, tiling)
    filters = scratch("filters", (planes, p.channels, p.filters), stored)
    patches = scratch("patches", (planes, p.channels, tiles), stored)
    products = scratch("products", (planes, p.filters, tiles), stored)
    return p.tiled_plan(
        *(device, tiling, stored),
        filter_step(tiling, constant("w", p.w.astype(stored)), filters),
        input_step(p, tiling, patches),
        packed_product(filters, patches, products),
        output_step(p, tiling, products),
    )


@conv2d.variant(
    "conv2d/cpu_winograd.cl",
    "conv2d/cpu_direct.cl",
    "conv2d/winograd_input.cl",
    "conv2d/gpu_planes.cl",
    "conv2d/gpu_hopper_planes.cl",
    "conv2d/winograd_output.cl",
    "conv2d/gpu_output.cl",
    "conv2d/gpu_direct.cl",
    "matmul/gpu_pipelined.cl",
    "conv2d/cpu_depthwise.cl",
    "conv2d/gpu_depthwise.cl",
    tile=_TILES,
    block=BLOCKS,
)
def tuned(
    p: Convolution, device: Device, tile: int | None = None, block: str | None = None
) -> Plan:
    """Register-tiled Winograd where it pays, and a register-tiled direct method elsewhere.

    `tile` is the side of Winograd's output tile; 1 is the direct method.
    """
    tile, block = one_of("tile", tile, _TILES), one_of("block", block, BLOCKS)
    if tile not in (None, 1):
        _refuse_groups_and_dilation(p)
    elif _has_narrow_groups(p):
        return (cpu_depthwise if device.kind == "cpu" else gpu_depthwise).convolve(p, device)
    elif pipelined.applies(p, device):
        return pipelined.convolve(p, device, block)
    elif p.groups > 1 or p.span != p.taps:
        tile = 1
    by_phases = device.kind == "cpu" and p.taps == (3, 3) and p.stride == (2, 2)
    applies = by_phases or (p.taps in ((3, 3), (5, 5)) and p.stride == (1, 1))
    if tile not in (None, 1) and not applies:
        raise Unsupported(
            "The tuned Winograd needs a 3×3 or 5×5 window and stride 1, or on a CPU 3×3 and "
            f"stride 2, not {tuple(p.taps)} and {tuple(p.stride)}. Leave tile= out."
        )
    # With few channels the transforms cost more than the multiplications that they save.
    pays = applies and min(p.channels, p.filters) >= 8
    if by_phases:
        pays = cpu_winograd.pays_with_stride(p, device)
    elif pays:
        judge = cpu_winograd.outruns_its_weights if device.kind == "cpu" else gpu.winograd_pays
        pays = judge(p, device)
    if tile == 1 or (tile is None and not pays):
        return (cpu_direct.convolve if device.kind == "cpu" else gpu.convolve)(p, device, block)
    return (cpu_winograd.convolve if device.kind == "cpu" else gpu.winograd)(p, device, tile, block)


def _one_output_each(
    p: Convolution, device: Device, file: str, group: Pair, *more: Local | Pair
) -> Plan:
    step = launch(
        file,
        *(given("x", p.x), constant("w", p.w), *p.epilogue.arguments(), p.output()),
        *(p.group_channels, p.filters, p.groups),
        *(p.size, p.out, p.taps, p.stride, p.padding, p.dilation, *more),
        items=(p.out.x, p.out.y, p.batch * p.filters),
        group=(group.x, group.y, 1),
    )
    return p.plan(device, step)


def _refuse_groups_and_dilation(p: Convolution) -> None:
    if p.groups > 1 or p.span != p.taps:
        raise Unsupported(
            f"Winograd needs groups=1 and dilation=1, not {p.groups} and {tuple(p.dilation)}. "
            "Use variant='tuned', and leave tile= out."
        )


def _has_narrow_groups(p: Convolution) -> bool:
    """Whether a matrix product would be mostly padding, and strips.h can unroll the window."""
    is_narrow = p.groups > 1 and (p.group_filters < 8 or p.group_channels == 1)
    return is_narrow and p.taps.area <= 81 and max(p.span.y, p.stride.y) <= 64
