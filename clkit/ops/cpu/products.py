"""Tuned matrix products for CPUs: register tiles, and work for each core."""

from typing import NamedTuple

import numpy as np

from clkit._rounding import ceil_div, round_up
from clkit.ops.framework.epilogue import Epilogue
from clkit.ops.framework.launching import Step, buffer, launch, scratch
from clkit.ops.framework.operands import zero_padded
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer
from clkit.source.numeric_types import C_NAMES

# What a thread can expect to keep in its core's own cache. OpenCL reports only the shared one.
CACHE_BYTES = 256 * 1024
SHARED_CACHE_BYTES = 12 * 2**20
BLOCK_BYTES = {None: CACHE_BYTES, "small": 2**16, "medium": 2**18, "large": 2**20}
# Every panel's width divides this. It suits a kernel that does not pad its columns to a panel.
_ANY_COLUMNS = 192
# A panel that is much deeper than this outgrows the core's cache.
_SLAB = 1024
FEWEST_ROWS = 4  # in a full register tile, which multiplies them whether they exist or not
_TALLY = 32  # as in cpu_threads.h


class RegisterTile(NamedTuple):
    """The shape of the sums in cpu_registers.h."""

    rows: int
    vectors: int
    width: int
    clang_builtins: bool

    @property
    def panel(self) -> int:
        return self.vectors * self.width

    def defines(self) -> dict[str, object]:
        names = "ROWS", "VECTORS", "WIDTH", "CLANG_BUILTINS"
        return {name: int(value) for name, value in zip(names, self, strict=True)}

    def panels(self, matrix: np.ndarray) -> np.ndarray:
        """(…, filters) → (panels, …, filters of one panel), in float32 and padded with zeros."""
        padded = zero_padded(matrix, *[1] * (matrix.ndim - 1), self.panel)
        split = padded.reshape(*matrix.shape[:-1], -1, self.panel)
        return np.ascontiguousarray(np.moveaxis(split, -2, 0), np.float32)


def register_width(device: Device) -> int:
    return 16 if device._hides_avx512 else min(max(device.vector_width, 4), 16)


def register_tile(
    device: Device, rows: int, columns: int, most_rows: int = 8, most_vectors: int = 4
) -> RegisterTile:
    """The tile that wastes least on a product of this size."""
    width = register_width(device)
    if rows < FEWEST_ROWS:  # Eight independent sums are needed to keep the multipliers busy.
        return RegisterTile(rows, 8 if rows == 1 else 4, width, device._is_pocl)
    registers = 16 if width == 8 else 32  # AVX2 has 16; AVX-512 and NEON have 32.
    # The sums leave room for a step's vectors, and for one scalar.
    tiles = [
        RegisterTile(height, vectors, width, device._is_pocl)
        for vectors in range(most_vectors, 1, -1)
        for height in range(most_rows, FEWEST_ROWS - 1, -1)
        if (height + 1) * vectors + 1 < registers
    ]

    def cost(tile: RegisterTile) -> float:
        loads = 1 / tile.rows + 1 / tile.vectors  # for each multiplication
        return round_up(rows, tile.rows) * round_up(columns, tile.panel) * (1 + 0.5 * loads)

    return min(tiles, key=cost)


def thread_count(device: Device, jobs: int, floats_each: int, scratch_limit: int) -> int:
    """One for each core, unless there are too few jobs, or too little scratch memory for all."""
    return max(min(device.compute_units, jobs, scratch_limit // (4 * (floats_each + _TALLY))), 1)


def tallies(threads: int) -> Buffer:
    """The counters by which the threads of cpu_threads.h share out jobs."""
    zeros = np.zeros((threads, _TALLY), np.int32)
    return buffer("tallies", "scratch", zeros.dtype, zeros.shape, contents=zeros)


def product(
    device: Device,
    a: Buffer,
    b: Buffer,
    output: Buffer,
    epilogue: Epilogue,
    batch: int,
    block: str | None,
    scratch_limit: int,
) -> list[Step]:
    """a (rows, depth) by each of the `batch` matrices in b. A deep one takes several launches."""
    rows, whole_depth = a.layout.shape
    columns = b.layout.size // (batch * whole_depth)
    # Partial sums wait in the output, where float16 would round them. A slab must be worth a
    # launch, and have enough rows to reuse a panel.
    splits = output.dtype == np.float32 and rows >= 64 and batch * rows * columns >= 2**14
    depth = ceil_div(whole_depth, max(round(whole_depth / _SLAB), 1) if splits else 1)
    tile = register_tile(device, max(rows, FEWEST_ROWS), _ANY_COLUMNS, most_rows=6)
    # A strip fits in the cache, and if there are enough columns, no two threads fill the same one.
    fitting = min(BLOCK_BYTES[block] // (4 * depth * tile.panel), 16)
    panels, spare = divmod(columns, tile.panel)
    strips = max(ceil_div(panels, max(fitting, 1)), ceil_div(device.compute_units, batch))
    strips = max(min(strips, panels), 1)
    strip_vectors = ceil_div(panels, strips) * tile.vectors + ceil_div(spare, tile.width)
    jobs = batch * strips * ceil_div(rows, tile.rows)
    room = (strip_vectors + ceil_div(tile.rows, tile.width) * (a.dtype == np.float16)) * depth
    threads = thread_count(device, jobs, room * tile.width, scratch_limit)
    strip = scratch("strip", (threads, room, tile.width))
    shared = a, b, *epilogue.arguments(tile.rows), output, strip, tallies(threads)
    return [
        launch(
            "matmul/cpu_panels.cl",
            *(*shared, batch, rows, columns, whole_depth, start, min(depth, whole_depth - start)),
            *(strips, strip_vectors),
            items=(threads,),
            group=(1,),
            defines={**tile.defines(), "LEFT": C_NAMES[a.dtype]},
        )
        for start in range(0, whole_depth, depth)
    ]


def store_defines(device: Device, output: Buffer, aligned: bool = True) -> dict[str, object]:
    """For cpu_builtins.h, in a kernel that only moves data."""
    clang = device.kind == "cpu" and device._is_pocl
    streaming = aligned and output.dtype != np.float16 and output.nbytes >= SHARED_CACHE_BYTES
    return {"CLANG_BUILTINS": int(clang), "STREAMING": int(streaming)}
