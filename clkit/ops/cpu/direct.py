"""The direct convolution for CPUs: how its weights are packed, and its work is cut into bands."""

import numpy as np

from clkit._rounding import ceil_div, round_up
from clkit.ops.cpu import products as cpu
from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import constant, given, launch, scratch
from clkit.ops.framework.operands import Pair, zero_padded
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan

# Every run reads all the weights, which with fewer pixels than this takes longer than using them.
_FEWEST_PIXELS = 48


def convolve(p: Convolution, device: Device, block: str | None) -> Plan:
    x, pixels = given("x", p.x), p.batch * p.out.area
    tile = cpu.register_tile(device, max(pixels, cpu.FEWEST_ROWS), p.group_filters)
    size, out = p.size, p.out
    if p.is_pointwise:
        fills_vectors = round_up(out.area, tile.width) <= 1.04 * out.area
        if fills_vectors and p.groups == 1:
            matrix = constant("w", p.w[:, :, 0, 0].astype(np.float32))
            operands = matrix, x, p.output(), p.epilogue
            return p.plan(device, *cpu.product(device, *operands, p.batch, block, p.scratch_limit))
        if out.area < 2 * _FEWEST_PIXELS:  # One long row is copied faster than several short.
            size = out = Pair(1, out.area)

    pitch = tile.width if p.group_channels >= tile.width or p.taps.x > 16 else 1
    # The floats that one step reads in a row.
    lanes = pitch if pitch > 1 else p.taps.x if p.dilation.x == 1 else 1
    blocks = ceil_div(p.group_channels, pitch)
    spacing = Pair(*map(min, p.stride, p.span))
    padded = Pair(*((n - 1) * s + span for n, s, span in zip(out, spacing, p.span, strict=True)))
    row_bytes = 4 * blocks * pitch * padded.x * spacing.y
    length = max(out.x * max(cpu.BLOCK_BYTES[block] // 2 // row_bytes, 1), _FEWEST_PIXELS)
    turns, panels = ceil_div(pixels, tile.rows), ceil_div(p.group_filters, tile.panel)
    threads_each = ceil_div(device.compute_units, p.groups)
    runs = min(round_up(ceil_div(pixels, length), threads_each), pixels // _FEWEST_PIXELS)
    runs = max(runs, 1)

    # The rows of the tall image that each run's windows cover.
    bounds = np.minimum(turns * np.arange(runs + 1, dtype=np.int64) // runs * tile.rows, pixels)
    images, rows = np.divmod(np.stack([bounds[:-1], bounds[1:] - 1]) // out.x, out.y)
    band_rows = int(np.diff(images * padded.y + rows * spacing.y, axis=0).max()) + p.span.y

    by_block = zero_padded(p.w, 1, pitch, 1, 1).reshape(p.groups, -1, blocks, pitch, *p.taps)
    weights = np.concatenate([tile.panels(group.transpose(1, 3, 4, 2, 0)) for group in by_block])
    channel_block, i, j = np.indices((blocks, p.taps.y, p.taps.x * pitch // lanes), np.int32)
    i, j = i * p.dilation.y, j * p.dilation.x
    offsets = (((channel_block * band_rows + i) * padded.x + j) * pitch).ravel()

    gaps = (out.x - 1) * (p.stride.x - spacing.x)
    band_size = round_up((blocks * band_rows * padded.x + gaps) * pitch, 16)
    threads = cpu.thread_count(device, p.groups * runs * panels, band_size, p.scratch_limit)
    step = launch(
        "conv2d/cpu_direct.cl",
        *(x, constant("w", weights), constant("offsets", offsets)),
        *(
            *p.epilogue.arguments(tile.panel, p.groups),
            p.output(),
            scratch("band", (threads, band_size)),
        ),
        *(cpu.tallies(threads), band_size, band_rows, p.batch, p.group_channels, p.group_filters),
        *(p.groups, len(offsets), size, out, padded, spacing, p.stride, p.padding, runs),
        items=(threads,),
        group=(1,),
        defines={**tile.defines(), "PITCH": pitch, "LANES": lanes},
    )
    return p.plan(device, step)
