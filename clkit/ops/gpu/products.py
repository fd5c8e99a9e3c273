"""Tuned matrix products and convolutions for GPUs: their buffers and launches."""

import numpy as np

from clkit._rounding import ceil_div, round_up
from clkit.ops.framework.epilogue import Epilogue
from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import Step, constant, given, scratch
from clkit.ops.framework.operands import zero_padded
from clkit.ops.framework.tiling import Tiling
from clkit.ops.framework.winograd_stages import accurate_tiles, input_step, output_step, tile_count
from clkit.ops.gpu import hopper as gpu_hopper
from clkit.ops.gpu import nvidia
from clkit.ops.gpu.splits import split_sum
from clkit.ops.gpu.tiles import best_tile
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer, Plan

_FLOPS_WORTH_WINOGRAD = 4e6  # for each compute unit


def product(
    device: Device,
    a: Buffer,
    b: Buffer,
    output: Buffer,
    epilogue: Epilogue | None,
    block: str | None,
) -> list[Step]:
    """a (rows, depth) by b (depth, columns), with a bias and an activation for each column."""
    (rows, depth), columns = a.layout.shape, b.layout.shape[1]
    tile = best_tile(device, rows, columns, depth, block)
    has_bias, epilogue = epilogue is not None, epilogue or Epilogue(columns)
    target, finish = split_sum(tile.splits, output, epilogue, 1, 4)
    multiply = tile.launch(
        device,
        "matmul/gpu_tiles.cl",
        *(a, b, *epilogue.arguments(4), target, rows, columns, depth),
        groups=(ceil_div(columns, tile.columns), ceil_div(rows, tile.rows), tile.splits),
        types=(a.dtype, target.dtype),
        DEPTH_ALIGNED=depth % 4 == 0,
        COLUMNS_ALIGNED=columns % 4 == 0,
        HAS_BIAS=has_bias and not finish,
    )
    return [multiply, *finish]


def convolve(p: Convolution, device: Device, block: str | None) -> Plan:
    pixels = p.batch * p.out.area
    by_quad = zero_padded(p.w, 1, 4, 1, 1).reshape(p.filters, -1, 4, p.taps.area)
    matrix = by_quad.transpose(1, 3, 2, 0).reshape(-1, p.groups, p.group_filters)
    tile = best_tile(device, p.group_filters, pixels, len(matrix), block, p.groups)
    weights = constant("w", zero_padded(matrix, tile.depth, 1, tile.rows))
    row_tiles = p.groups * ceil_div(p.group_filters, tile.rows)
    target, finish = split_sum(tile.splits, p.output(), p.epilogue, p.out.area, 1)
    aligned = p.out.area % 4 == 0
    multiply = tile.launch(
        device,
        "conv2d/gpu_direct.cl",
        *(given("x", p.x), weights, *p.epilogue.arguments(), target),
        *(p.batch, p.group_channels, p.group_filters, len(matrix)),
        *(p.size, p.out, p.stride, p.padding),
        groups=(row_tiles, ceil_div(pixels, tile.columns), tile.splits),
        types=(p.dtype, target.dtype),
        **p.taps.defines("WINDOW"),
        **p.dilation.defines("DILATION"),
        GROUPS=p.groups,
        PIXELS_ALIGNED=aligned,
        POINTWISE=aligned and p.is_pointwise,
        HAS_BIAS=not finish,
    )
    return p.plan(device, multiply, *finish)


def winograd_pays(p: Convolution, device: Device) -> bool:
    """A small 3×3 layer is over before Winograd's three launches could repay their cost."""
    return p.taps != (3, 3) or p.flops >= _FLOPS_WORTH_WINOGRAD * device.compute_units


def winograd(p: Convolution, device: Device, m: int | None, block: str | None) -> Plan:
    m = m or _best_side(p)
    tiling = Tiling(m, p.taps)
    planes, tiles = tiling.patch.area, tile_count(p, tiling)
    # If the transformed data would be too large, the tiles go through in turns.
    fitting = max(p.scratch_limit // (4 * planes * (p.channels + p.filters)) // 8 * 8, 8)
    pitch = round_up(ceil_div(tiles, ceil_div(tiles, fitting)), 8)

    transformed = tiling.filters(p.w).astype(np.float32)
    patches = scratch("patches", (planes, p.channels, pitch))
    products = scratch("products", (planes, p.filters, pitch))
    multiply = _planes(device, transformed, patches, products, block)
    in_quads = m == 4 and p.out.x % 4 == 0
    finish = "conv2d/winograd_output.cl" if in_quads else "conv2d/gpu_output.cl"
    steps = []
    for first in range(0, tiles, pitch):
        steps += [input_step(p, tiling, patches, first), multiply]
        steps += [output_step(p, tiling, products, first, finish)]
    return p.tiled_plan(device, tiling, patches.dtype, *steps)


def _planes(
    device: Device, weights: np.ndarray, patches: Buffer, products: Buffer, block: str | None
) -> Step:
    """Winograd's products, with weights (planes, channels, filters)."""
    by_rule = block is None and nvidia.generation(device) == 90
    if by_rule and (step := gpu_hopper.planes(device, weights, patches, products)):
        return step
    (planes, channels, filters), pitch = weights.shape, patches.layout.shape[-1]
    tile = best_tile(device, filters, pitch, channels, block, planes)
    padded = constant("w", zero_padded(weights, 1, tile.depth, tile.rows))
    return tile.launch(
        device,
        "conv2d/gpu_planes.cl",
        *(padded, patches, products, filters, pitch, channels),
        groups=(ceil_div(filters, tile.rows), ceil_div(pitch, tile.columns), planes),
        types=(patches.dtype, products.dtype),
    )


def _best_side(p: Convolution) -> int:
    """4 has the fastest transforms, so 5 must fit the image much better to win."""

    def cost(m: int) -> float:
        products = (m + p.taps.y - 1) ** 2 * ceil_div(p.out.y, m) * ceil_div(p.out.x, m)
        return products * (1 if m == 4 else 1.15)

    # With so few tiles the time goes on reading the weights, which a small side keeps smallest.
    if p.taps == (3, 3) and p.batch * ceil_div(p.out.y, 4) * ceil_div(p.out.x, 4) <= 32:
        return 2
    sides = accurate_tiles(p)
    return min((m for m in sides if m in (4, 5)), key=cost, default=max(sides))
