"""The half-precision 1×1 convolution for GPUs with tensor cores."""

from typing import NamedTuple

import numpy as np

from clkit._rounding import ceil_div, round_up
from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import constant, given, launch, scratch
from clkit.ops.framework.operands import zero_padded
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan

# The types that move so many pixels at once.
_PIECES = {8: "uint4", 4: "uint2", 1: "ushort"}


class HalfTile(NamedTuple):
    """The parameters of gpu_half.cl, in the order of `defines`."""

    rows: int
    columns: int
    warp_rows: int
    warp_columns: int
    depth: int
    stages: int

    @property
    def items(self) -> int:
        return 32 * (self.rows // self.warp_rows) * (self.columns // self.warp_columns)

    def defines(self) -> dict[str, object]:
        names = ("TILE_ROWS", "TILE_COLUMNS", "WARP_ROWS", "WARP_COLUMNS", "DEPTH", "STAGES")
        return dict(zip(names, self, strict=True))

    def packed(self, matrix: np.ndarray) -> np.ndarray:
        """(filters, channels), in the order in which the lanes of half_tensor_cores.h hold it."""
        padded = zero_padded(matrix, self.rows, self.depth)
        # (tile, block, row / 8, g) by (block, k / 8, t, k % 2)
        digits = padded.reshape(len(padded) // self.rows, self.rows // 16, 2, 8, -1, 2, 4, 2)
        return digits.transpose(0, 4, 1, 3, 6, 5, 2, 7).reshape(-1, 32, 8)


_TILES = {
    "small": HalfTile(64, 64, 32, 32, 32, 4),
    "medium": HalfTile(128, 64, 64, 32, 32, 3),
    "large": HalfTile(128, 128, 64, 64, 16, 5),
}


def has_tensor_cores(device: Device) -> bool:
    return device._compute_capability >= (8, 0)


def best_tile(device: Device, rows: int, columns: int, block: str | None) -> HalfTile:
    """The largest that pads no more than the smallest, and leaves each unit several groups."""
    if block:
        return _TILES[block]
    for name, fewest in ("large", 2.9), ("medium", 1.4):
        tile = _TILES[name]
        groups = ceil_div(rows, tile.rows) * ceil_div(columns, tile.columns)
        if round_up(rows, 128) == round_up(rows, 64) and groups >= fewest * device.compute_units:
            return tile
    return _TILES["small"]


def convolve(p: Convolution, device: Device, block: str | None) -> Plan:
    columns = p.batch * p.out.area
    tile = best_tile(device, p.filters, columns, block)
    x, plane, steps = given("x", p.x), p.out.area, []
    if not p.is_pointwise or plane % 4:
        plane = round_up(columns, 8)
        gathered = scratch("gathered", (p.channels, plane), p.dtype)
        gather = launch(
            "conv1x1/gpu_gather.cl",
            *(x, gathered, p.batch, p.channels, plane, p.size, p.out, p.stride),
            items=(plane, ceil_div(p.channels, 8)),
            group=(128, 1),
        )
        x, steps = gathered, [gather]

    bias, slope, activation = p.epilogue.arguments(tile.rows)
    multiply = launch(
        "conv1x1/gpu_half.cl",
        *(x, constant("w", tile.packed(p.w[:, :, 0, 0])), bias, slope, p.output()),
        *(p.batch, p.channels, p.filters, plane, p.out.area),
        items=(ceil_div(p.filters, tile.rows) * ceil_div(columns, tile.columns) * tile.items,),
        group=(tile.items,),
        defines={
            **tile.defines(),
            "ACTIVATION": activation,
            "IN_PIECE": _piece(plane),
            "OUT_PIECE": _piece(p.out.area),
            "TENSOR_CORES": int(has_tensor_cores(device)),
        },
    )
    return p.plan(device, *steps, multiply)


def _piece(plane: int) -> str:
    return next(name for pixels, name in _PIECES.items() if plane % pixels == 0)
