"""The fused Winograd convolution for CPUs: which tile to use, and how to cut up the work."""

from functools import partial

import numpy as np

from clkit._rounding import ceil_div, round_up
from clkit.ops.cpu import products as cpu
from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import constant, given, launch, scratch
from clkit.ops.framework.operands import zero_padded
from clkit.ops.framework.tiling import StridedTiling, Tiling
from clkit.ops.framework.winograd_stages import accurate_tiles, tile_count
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan

# Multiplications that a core can do in the time that one weight takes to come from the shared
# cache, and from main memory.
_CACHE_COST, _MEMORY_COST = 2, 7
# Weights so heavy stream past once. Fetching one lasts this many vectors of multiplications.
_HEAVY_BYTES, _STREAMING_COST = 2**23, 1.75
_LIGHT_BYTES = 4 * cpu.CACHE_BYTES  # of weights, which every thread may as well read
# Pixels that are transformed together. It is odd, so that a column spreads over the cache.
_LINE = 41
# For F(5,5), with infinity. They give a quarter of the error that 0, ±1, ±2, ±1/2 and 4 would.
_NINE_POINTS = ("1/4", "-1/4", "2/3", "-2/3", "8/7", "-8/7", "7/3", "-7/3")


def convolve(p: Convolution, device: Device, m: int | None, block: str | None) -> Plan:
    tiling = _tiling(p, m or _best_tile(p, device))
    planes, tiles = tiling.patch.area, tile_count(p, tiling)
    # With few tiles, narrower panels let more threads each read a part of heavy weights.
    heavy = 4 * planes * p.channels * p.filters > _LIGHT_BYTES
    narrow = heavy and _readers(p, device) > ceil_div(tiles, 18)
    vectors = 2 if narrow else 4
    tile = cpu.register_tile(device, max(tiles, cpu.FEWEST_ROWS), p.filters, most_vectors=vectors)
    blocks, panels = ceil_div(p.channels, tile.width), ceil_div(p.filters, tile.panel)
    unrolled = min(tile.width, 8)
    weights = constant("w", tile.panels(zero_padded(tiling.filters(p.w), 1, unrolled, 1)))

    all_groups = ceil_div(tiles, tile.rows)
    group_bytes = 4 * planes * tile.rows * (blocks * tile.width + tile.panel)
    fitting = cpu.BLOCK_BYTES[block] // group_bytes
    runs = _runs(device, all_groups, panels, fitting, weights.nbytes)
    run_tiles = ceil_div(all_groups, runs) * tile.rows
    line = 16 // tile.width  # vectors in a cache line
    patch_pitch = (ceil_div(run_tiles * blocks, line) | 1) * line
    product_pitch = (ceil_div(run_tiles * tile.vectors, line) | 1) * line
    vectors_each = tiling.patch.y * _LINE + planes * (patch_pitch + product_pitch)
    threads = cpu.thread_count(device, runs * panels, vectors_each * tile.width, p.scratch_limit)

    step = launch(
        "conv2d/cpu_winograd.cl",
        *(given("x", p.x), weights, *p.epilogue.arguments(tile.panel), p.output()),
        scratch("lines", (threads, tiling.patch.y, _LINE, tile.width)),
        scratch("patches", (threads, planes, patch_pitch, tile.width)),
        scratch("products", (threads, planes, product_pitch, tile.width)),
        cpu.tallies(threads),
        *(p.batch, p.channels, p.filters, p.size, p.out, p.padding, tiling.tiles(p.out)),
        *(runs, patch_pitch, product_pitch),
        items=(threads,),
        group=(1,),
        defines=tile.defines()
        | tiling.defines()
        | {"STRIDE": p.stride.x, "LINE": _LINE, "STEP": unrolled},
        headers=tiling.headers(),
    )
    return p.tiled_plan(device, tiling, np.dtype("float32"), step)


def outruns_its_weights(p: Convolution, device: Device) -> bool:
    """On a few pixels, fetching heavy transformed weights takes longer than the direct method."""
    waiting = _STREAMING_COST * cpu.register_width(device)

    def outruns(m: int) -> bool:
        planes = (m + p.taps.y - 1) ** 2
        tiles = p.batch * ceil_div(p.out.y, m) * ceil_div(p.out.x, m)
        is_light = 4 * planes * p.channels * p.filters < _HEAVY_BYTES
        # The next weights are fetched during the multiplying, so the longer of the two counts.
        return is_light or planes * max(tiles, waiting) < p.taps.area * p.batch * p.out.area

    # So few pixels cannot be shared out, so the direct method needs a panel for every thread.
    return _readers(p, device) > 1 or any(map(outruns, accurate_tiles(p)))


def pays_with_stride(p: Convolution, device: Device) -> bool:
    """It saves under half of the multiplications, so the transforms must be a small part."""
    enough = p.channels * p.filters >= 20 * (p.channels + p.filters)
    # With narrower vectors, multiplying takes longer beside the transforms' traffic.
    share = 0.7 if cpu.register_width(device) == 16 else 0.95
    return enough and _cost(p, device, _best_tile(p, device)) < share * _cost(p, device, 1)


def _tiling(p: Convolution, m: int) -> Tiling:
    if p.stride != (1, 1):
        return StridedTiling(m)
    points = _NINE_POINTS if (m, m) == p.taps == (5, 5) else None
    return Tiling(m, p.taps, points, limit=9)


def _best_tile(p: Convolution, device: Device) -> int:
    tiles = accurate_tiles(p)
    # With more channels, or a patch that is nearly all padding, its error can pass 2e-5.
    if p.taps == (5, 5) and p.channels <= 96 and min(p.size) >= 5:
        tiles.append(5)
    return min(tiles, key=partial(_cost, p, device))


def _cost(p: Convolution, device: Device, m: int) -> int:
    """A large tile saves most multiplications, but it also makes the weights larger."""
    planes = ((m - 1) * p.stride.y + p.taps.y) ** 2
    weights = (m + p.taps.y - 1) ** 2
    tiles = p.batch * ceil_div(p.out.y, m) * ceil_div(p.out.x, m)
    cached = _stays_cached(device, 4 * weights * p.channels * p.filters)
    reading = weights * _readers(p, device) * (_CACHE_COST if cached else _MEMORY_COST)
    return planes * max(tiles, cpu.FEWEST_ROWS) + reading


def _readers(p: Convolution, device: Device) -> int:
    """How many threads must read each weight, once all the widest panels have been shared out."""
    return ceil_div(device.compute_units, ceil_div(p.filters, 4 * cpu.register_width(device)))


def _stays_cached(device: Device, weight_bytes: int) -> bool:
    return 2 * weight_bytes <= device._cache_bytes


def _runs(device: Device, groups: int, panels: int, fitting: int, weight_bytes: int) -> int:
    """A short run keeps its patches in the core's cache, but every run reads all the weights."""
    threads = device.compute_units
    length = max(fitting, 3 if _stays_cached(device, weight_bytes) else 8)
    runs = max(ceil_div(groups, length), ceil_div(threads, panels))
    # Threads that share a run each transform it, which is worth it only to share heavy weights.
    light = weight_bytes <= _LIGHT_BYTES
    return min(round_up(runs, threads) if light or runs >= threads else runs, groups)
