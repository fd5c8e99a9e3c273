"""The shapes of work that gpu_tiles.h can take, and the rule that picks one."""

from typing import Any, NamedTuple

import numpy as np

from clkit._rounding import ceil_div, round_up
from clkit.ops.framework.launching import Step, launch
from clkit.ops.gpu import nvidia
from clkit.runtime.devices.device import Device
from clkit.source.numeric_types import C_NAMES


class Tile(NamedTuple):
    rows: int
    columns: int
    item_rows: int
    item_columns: int
    depth: int
    registers: int = 128
    splits: int = 1  # work-groups that share one tile's sum

    @property
    def items(self) -> int:
        return self.rows // self.item_rows * (self.columns // self.item_columns)

    @property
    def local_bytes(self) -> int:
        return 2 * 4 * self.depth * (self.rows + self.columns + 8)

    def launch(
        self,
        device: Device,
        file: str,
        *arguments: Any,
        groups: tuple[int, int, int],
        types: tuple[np.dtype, np.dtype],
        **defines: object,
    ) -> Step:
        """`types` are those of the operands and of the result."""
        names = "TILE_ROWS", "TILE_COLUMNS", "ITEM_ROWS", "ITEM_COLUMNS", "DEPTH"
        defines |= dict(zip(names, self, strict=False))
        defines |= {"ELEMENT": C_NAMES[types[0]], "RESULT": C_NAMES[types[1]]}
        if has_tensor_cores(device):
            defines["TENSOR_CORES"] = 80
        return launch(
            file,
            *arguments,
            items=(groups[0] * self.items, *groups[1:]),
            group=(self.items, 1, 1),
            defines=defines,
            options=nvidia.register_limit(device, self.registers),
        )


def has_tensor_cores(device: Device) -> bool:
    """Whether three TF32 products beat one in float32: so far, on data-centre cards alone."""
    return device._compute_capability in ((8, 0), (9, 0), (10, 0))


_TILES = {
    "small": Tile(32, 64, 4, 8, 16, 168),
    "medium": Tile(64, 64, 4, 8, 16, 128),
    "large": Tile(64, 128, 8, 8, 16, 168),
}


def best_tile(
    device: Device, rows: int, columns: int, depth: int, block: str | None, batch: int = 1
) -> Tile:
    """Large tiles are efficient, but they pad more, and too few of them leave units idle."""

    def groups(tile: Tile) -> int:
        return batch * ceil_div(rows, tile.rows) * ceil_div(columns, tile.columns)

    if block is None:
        wasteful = round_up(rows, 32) < 0.8 * round_up(rows, 64)
        plenty = depth >= 1024 and groups(_TILES["large"]) >= 3.5 * device.compute_units
        block = "small" if wasteful else "large" if plenty else "medium"
    tile = _TILES[block]
    if groups(tile) >= 2 * device.compute_units:
        return tile

    # With no other group to run during a wait for memory, wait less often, and share out the sum.
    deeper = tile._replace(depth=32, registers=168)
    if deeper.local_bytes <= device.local_memory:
        tile = deeper
    splits = min(3 * device.compute_units // groups(tile), depth // (2 * tile.depth), 16)
    return tile._replace(splits=max(splits, 1) if batch == 1 else 1)
