"""Convolution, from the definition up to Winograd's minimal filtering."""

from typing import Any

import numpy as np

from clkit._arguments import one_of
from clkit.errors import Unsupported
from clkit.ops.cpu import direct as cpu_direct
from clkit.ops.cpu import winograd as cpu_winograd
from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import BLOCKS, constant, given, launch, scratch
from clkit.ops.framework.operands import precision
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.tiling import MAX_PATCH, Tiling
from clkit.ops.framework.winograd_stages import input_step, output_step, tile_count
from clkit.ops.gpu import products as gpu
from clkit.ops.matmul import packed_product
from clkit.ops.winograd_filter import filter_step
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan

conv2d = Operation("conv2d", Convolution)
_TILES = (None, 1, 2, 3, 4, 5, 6)


@conv2d.variant("conv2d/naive.cl")
def naive(p: Convolution, device: Device) -> Plan:
    """One output for each work-item, straight from the definition."""
    step = launch(
        "conv2d/naive.cl",
        *(given("x", p.x), constant("w", p.w), *p.epilogue.arguments(), p.output()),
        *(p.channels, p.filters, p.size, p.out, p.taps, p.stride, p.padding),
        items=(p.out.x, p.out.y, p.batch * p.filters),
        group=(16, 4, 1),
    )
    return p.plan(device, step)


@conv2d.variant("conv2d/im2col.cl", "matmul/packed.cl", "conv2d/add_bias.cl")
def im2col(p: Convolution, device: Device) -> Plan:
    """Copy every window into a column, and multiply matrices."""
    windows = scratch("windows", (p.batch, p.depth, p.out.area))
    weights = constant("w", p.w.reshape(p.filters, p.depth).T.astype(np.float32))
    product = scratch("product", (p.batch, p.filters, p.out.area))
    gather = launch(
        "conv2d/im2col.cl",
        *(given("x", p.x), windows, p.size, p.out, p.taps, p.stride, p.padding),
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
    if tile is None:
        tile = max(1, min(4, MAX_PATCH + 1 - max(p.taps)))
    tiling, stored = Tiling(tile, p.taps, points), precision("intermediate", intermediate)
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
    by_phases = device.kind == "cpu" and p.taps == (3, 3) and p.stride == (2, 2)
    applies = by_phases or (p.taps in ((3, 3), (5, 5)) and p.stride == (1, 1))
    if tile not in (None, 1) and not applies:
        raise Unsupported(
            "The tuned Winograd needs a 3×3 or 5×5 window and stride 1, or on a CPU 3×3 and "
            f"stride 2, not {tuple(p.taps)} and {tuple(p.stride)}. Leave tile= out."
        )
    # With few channels the transforms cost more than the multiplications that they save.
    pays = applies and min(p.channels, p.filters) >= 8
    pays = cpu_winograd.pays_with_stride(p, device) if by_phases else pays
    if tile == 1 or (tile is None and not pays):
        return (cpu_direct.convolve if device.kind == "cpu" else gpu.convolve)(p, device, block)
    return (cpu_winograd.convolve if device.kind == "cpu" else gpu.winograd)(p, device, tile, block)
