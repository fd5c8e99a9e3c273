"""The shapes of work that gpu_pipelined.cl can take, and the estimate of time that picks one."""

import math
from typing import NamedTuple

from clkit._rounding import ceil_div
from clkit.ops.gpu import nvidia
from clkit.runtime.devices.device import Device


class Work(NamedTuple):
    """`groups` products of rows × columns. `pieces` is their depth, in 16 bytes."""

    rows: int
    columns: int
    pieces: int
    groups: int
    is_aligned: bool


class Pipeline(NamedTuple):
    """The kernel's parameters, and how many work-groups are to share a compute unit."""

    rows: int
    columns: int
    warps_down: int
    warps_across: int
    pieces: int
    stages: int
    ahead: int
    resident: int
    splits: int = 1

    @property
    def items(self) -> int:
        return 32 * self.warps_down * self.warps_across

    @property
    def registers(self) -> int:
        return nvidia.registers_each(self.items * self.resident)

    @property
    def ring_bytes(self) -> int:
        return self.stages * 16 * self.pieces * (self.rows + self.columns)

    def steps(self, work: Work) -> int:
        return ceil_div(work.pieces, self.pieces * self.splits)

    def work_groups(self, work: Work) -> int:
        tiles = ceil_div(work.rows, self.rows) * ceil_div(work.columns, self.columns)
        return tiles * work.groups * self.splits

    def defines(self, work: Work) -> dict[str, object]:
        steps = self.steps(work)
        return {
            "TILE_ROWS": self.rows,
            "TILE_COLUMNS": self.columns,
            "WARPS_DOWN": self.warps_down,
            "WARPS_ACROSS": self.warps_across,
            "PIECES": self.pieces,
            "STEPS": steps,
            "STAGES": min(self.stages, steps),
            "AHEAD": steps if steps <= self.stages else self.ahead,
            "SPLITS": self.splits,
        }


class Cycles(NamedTuple):
    """What the parts of a work-group's life cost. They were fitted to timings on an H100."""

    multiply: float  # for each output, and piece of depth
    copy: float  # for each piece
    store: float  # for each output
    latency: float  # of a copy
    barrier: float
    start: float
    finish: float  # for each output


_WGMMA: tuple[Pipeline, ...] = (
    Pipeline(64, 64, 4, 1, pieces=8, stages=12, ahead=10, resident=1),
    Pipeline(64, 128, 4, 1, pieces=8, stages=3, ahead=2, resident=3),
    Pipeline(64, 128, 4, 1, pieces=8, stages=8, ahead=6, resident=1),
    Pipeline(128, 64, 4, 1, pieces=8, stages=3, ahead=2, resident=3),
    Pipeline(128, 128, 8, 1, pieces=8, stages=7, ahead=5, resident=1),
    Pipeline(128, 192, 8, 1, pieces=8, stages=5, ahead=3, resident=1),
    Pipeline(128, 256, 8, 1, pieces=4, stages=8, ahead=6, resident=1),
)
# A sum that is over in a step or two is all loading and storing, and wants many work-items at it.
_WGMMA_SHORT = (
    Pipeline(64, 128, 4, 1, pieces=4, stages=3, ahead=2, resident=5),
    Pipeline(128, 64, 8, 1, pieces=8, stages=2, ahead=1, resident=4),
)
_WGMMA_CYCLES = Cycles(0.00248, 0.126, 0.144, 1080, 201, 49, 0.146)
# Other cards give a kernel a little under 48 KB, which three stages of 128 × 128 would fill.
_MMA: tuple[Pipeline, ...] = (
    Pipeline(32, 64, 2, 2, pieces=8, stages=3, ahead=2, resident=4),
    Pipeline(64, 64, 2, 2, pieces=4, stages=5, ahead=4, resident=4),
    Pipeline(64, 128, 1, 4, pieces=4, stages=3, ahead=2, resident=4),
    Pipeline(96, 128, 2, 2, pieces=4, stages=3, ahead=2, resident=2),
    Pipeline(128, 128, 2, 2, pieces=4, stages=2, ahead=1, resident=2),
)
_MMA_CYCLES = Cycles(0.0036, 0.188, 0.129, 933, 104, 819, 0.0735)
_SECOND_LAUNCH, _PARTIAL_SUM = 11_400, 0.33  # cycles


def best_pipeline(device: Device, work: Work, block: str | None) -> Pipeline:
    """The one that should finish first, of those that `block` allows."""
    generation = nvidia.generation(device)
    shapes, costs = (_WGMMA, _WGMMA_CYCLES) if generation == 90 else (_MMA, _MMA_CYCLES)
    if generation < 80 or not work.is_aligned:
        # Copies that wait in registers can be only one step ahead, and need room there.
        shapes = tuple(s._replace(stages=2, ahead=1, resident=min(s.resident, 3)) for s in shapes)
        shapes = tuple(s for s in shapes if work.is_aligned or s.columns == 64)
    elif generation == 90 and work.pieces <= 12:
        shapes = _WGMMA_SHORT
    if block:
        shapes = (shapes[{"small": 0, "medium": len(shapes) // 2, "large": -1}[block]],)
    fitting = [s for s in shapes if s.ring_bytes < nvidia.local_bytes(device, s.resident)]
    candidates = (
        shape._replace(splits=splits)
        for shape in fitting or shapes
        for splits in (1, 2, 3, 4, 8, 16)
        if splits == 1
        or (work.pieces >= 16 * splits and shape.work_groups(work) < device.compute_units)
    )
    return min(candidates, key=lambda shape: _cycles(device, work, shape, costs))


def _cycles(device: Device, work: Work, shape: Pipeline, costs: Cycles) -> float:
    """Roughly how long the busiest compute unit takes."""
    turns = ceil_div(shape.work_groups(work), device.compute_units)
    steps, outputs = shape.steps(work), shape.rows * shape.columns
    each_piece = costs.multiply * outputs + costs.copy * (shape.rows + shape.columns)
    busy = turns * (steps * shape.pieces * each_piece + costs.store * outputs)
    # Work-groups that share a unit wait at the same time, and partly while it is busy.
    life = (
        costs.start + steps * (costs.latency / shape.ahead + costs.barrier) + costs.finish * outputs
    )
    cycles = math.hypot(busy, ceil_div(turns, shape.resident) * life)
    if shape.splits == 1:
        return cycles
    partial_sums = shape.splits * work.groups * work.rows * work.columns
    return cycles + _SECOND_LAUNCH + _PARTIAL_SUM * partial_sums / device.compute_units
