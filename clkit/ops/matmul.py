"""Matrix product: the ladder on which every other multiplying operation stands."""

from typing import Any

import numpy as np

from clkit._arguments import one_of
from clkit._rounding import ceil_div
from clkit.errors import ArgumentError
from clkit.ops.cpu import products as cpu
from clkit.ops.framework.epilogue import Epilogue
from clkit.ops.framework.launching import BLOCKS, Step, given, launch, scratch
from clkit.ops.framework.operands import tensor
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.problem import Problem, size_of_sums
from clkit.ops.gpu import few_rows, pipelined
from clkit.ops.gpu import products as gpu
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer, Plan


class Matmul(Problem):
    """The matrix product of a (rows, depth) and b (depth, columns), summed in float32.

    precision="tf32" lets tensor cores round float32 operands to 11 bits.
    """

    inputs = ("a", "b")

    def __init__(self, a: Any, b: Any, *, precision: str = "float32") -> None:
        self.a = tensor("a", a, "rows depth")
        self.b = tensor("b", b, "depth columns", [self.a.dtype.name])
        (self.rows, self.depth), self.columns = self.a.shape, self.b.shape[1]
        if self.b.shape[0] != self.depth:
            raise ArgumentError(
                f"a has shape {self.a.shape} and b {self.b.shape}: b needs {self.depth} rows."
            )
        self.operands, self.shape = (self.a, self.b), (self.rows, self.columns)
        self.set_precision(precision)
        self.flops = 2 * self.rows * self.columns * self.depth

    @staticmethod
    def example(random: Any, rows: int = 37, columns: int = 21, depth: int = 19) -> dict[str, Any]:
        return {"a": random(rows, depth), "b": random(depth, columns)}

    def reference(self) -> np.ndarray:
        return self.a.astype(np.float64) @ self.b.astype(np.float64)

    def magnitude(self) -> float:
        return size_of_sums(self.a, self.b, self.depth)

    def rung(self, device: Device, file: str, **grid: Any) -> Plan:
        operands = given("a", self.a), given("b", self.b), self.output()
        return self.plan(device, launch(file, *operands, *self.shape, self.depth, **grid))


matmul = Operation("matmul", Matmul)


@matmul.variant("matmul/naive.cl")
def naive(p: Matmul, device: Device) -> Plan:
    """One output for each work-item, with neighbours a row apart."""
    return p.rung(device, "matmul/naive.cl", items=(p.rows, p.columns), group=(32, 4))


@matmul.variant("matmul/coalesced.cl")
def coalesced(p: Matmul, device: Device) -> Plan:
    """Neighbouring work-items touch neighbouring addresses."""
    return p.rung(device, "matmul/coalesced.cl", items=(p.columns, p.rows), group=(32, 4))


@matmul.variant("matmul/local_tiles.cl", tile=(16, 8, 4))
def local_tiles(p: Matmul, device: Device, tile: int = 16) -> Plan:
    """A work-group shares tiles of both operands in local memory."""
    tile = one_of("tile", tile, (2, 4, 8, 16, 32))
    grid = {"items": (p.columns, p.rows), "group": (tile, tile), "defines": {"TILE": tile}}
    return p.rung(device, "matmul/local_tiles.cl", **grid)


@matmul.variant("matmul/register_tiles.cl", block=(4, 2, 8))
def register_tiles(p: Matmul, device: Device, block: int = 4) -> Plan:
    """A work-item keeps a block of outputs in registers."""
    block = one_of("block", block, (1, 2, 4, 8))
    items = ceil_div(p.columns, block), ceil_div(p.rows, block)
    defines = {"GROUP": 8, "BLOCK": block}
    return p.rung(device, "matmul/register_tiles.cl", items=items, group=(8, 8), defines=defines)


@matmul.variant("matmul/vectorised.cl")
def vectorised(p: Matmul, device: Device) -> Plan:
    """Loads, stores and arithmetic are eight numbers wide."""
    items = ceil_div(p.columns, 8), ceil_div(p.rows, 8)
    return p.rung(device, "matmul/vectorised.cl", items=items, group=(8, 8))


@matmul.variant("matmul/to_panels.cl", "matmul/panels.cl")
def panels(p: Matmul, device: Device) -> Plan:
    """Both operands are first copied into the order in which they are read: a CPU's next step."""

    def pack(matrix: Buffer, lines: int, steps: tuple[int, int], width: int) -> tuple[Step, Buffer]:
        count = ceil_div(lines, width)
        packed = scratch(f"{matrix.name}_panels", (count, p.depth, width))
        grid: Any = {"items": (p.depth, count), "group": (64, 1), "defines": {"WIDTH": width}}
        return launch("matmul/to_panels.cl", matrix, packed, lines, p.depth, *steps, **grid), packed

    pack_a, a = pack(given("a", p.a), p.rows, (p.depth, 1), 6)
    pack_b, b = pack(given("b", p.b), p.columns, (1, p.columns), 16)
    grid: Any = {"items": (a.layout.shape[0], b.layout.shape[0]), "group": (8, 1)}
    multiply = launch("matmul/panels.cl", a, b, p.output(), *p.shape, p.depth, **grid)
    return p.plan(device, pack_a, pack_b, multiply)


@matmul.variant("matmul/double_buffered.cl")
def double_buffered(p: Matmul, device: Device) -> Plan:
    """The next tiles are on their way while these are multiplied: a GPU's next step."""
    items = ceil_div(p.columns, 8), ceil_div(p.rows, 8)
    return p.rung(device, "matmul/double_buffered.cl", items=items, group=(16, 16))


@matmul.variant(
    "matmul/cpu_panels.cl",
    "matmul/gpu_tiles.cl",
    "matmul/gpu_pipelined.cl",
    "matmul/gpu_few_rows.cl",
    block=BLOCKS,
)
def tuned(p: Matmul, device: Device, block: str | None = None) -> Plan:
    """Packed panels in a CPU's cache, or a pipeline of tiles on a GPU."""
    operands = given("a", p.a), given("b", p.b), p.output()
    block = one_of("block", block, BLOCKS)
    if device.kind != "cpu":
        if p.rows <= few_rows.MOST_ROWS and block is None:
            return p.plan(device, few_rows.product(device, *operands, None))
        if pipelined.applies(p, device):
            return p.plan(device, *pipelined.product(device, *operands, block))
        return p.plan(device, *gpu.product(device, *operands, None, block))
    steps = cpu.product(device, *operands, Epilogue(p.rows), 1, block, p.scratch_limit)
    # Packing a few very long columns would mostly store padding.
    packed = sum(buffer.nbytes for buffer in steps[0].buffers if buffer.role == "scratch")
    return p.plan(device, *steps) if packed <= p.scratch_limit else coalesced(p, device)


def packed_product(left: Buffer, right: Buffer, product: Buffer, half_sums: bool = False) -> Step:
    """left (depth, rows) by right (depth, columns). A batch axis may lead right, or both."""
    *batch, rows, columns = product.layout.shape
    depth = right.layout.shape[-2]
    left_step = depth * rows if len(left.layout.shape) == 3 else 0
    return launch(
        "matmul/packed.cl",
        *(left, right, product, rows, columns, depth, left_step),
        items=(ceil_div(columns, 8), ceil_div(rows, 4), *(batch or [1])),
        group=(8, 8, 1),
        defines={"HALF_SUMS": int(half_sums)},
    )
