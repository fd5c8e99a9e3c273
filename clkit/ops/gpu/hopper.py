"""The kernels of gpu_ring.h, for NVIDIA's Hopper: the shapes of their work, and their launches."""

import math
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from clkit._rounding import ceil_div, round_up
from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import Step, constant, given, launch
from clkit.ops.framework.operands import zero_padded
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer, Plan

# The driver reports 48 KB, but a kernel that targets Hopper may declare nearly all of a unit's.
_UNIT_LOCAL_BYTES = 228 * 1024
_RESERVED_BYTES = 2048  # for each work-group: the driver's share, the signals and the alignment


class Ring(NamedTuple):
    """The parameters of gpu_ring.h, and how many work-groups share a compute unit."""

    warps: int
    filters: int
    depth: int
    stages: int
    resident: int

    @property
    def registers(self) -> int:
        """The most that a work-item may have."""
        return min(2048 // (self.warps * self.resident) // 8 * 8, 255)

    def launch(
        self, device: Device, file: str, *arguments: Buffer | int, tiles: int, **defines: int
    ) -> Step:
        return launch(
            file,
            *(*arguments, tiles),
            items=(min(tiles, self.resident * device.compute_units) * self.warps * 32,),
            group=(self.warps * 32,),
            defines={
                "WARPS": self.warps,
                "TILE_FILTERS": self.filters,
                "WIDTH": math.gcd(self.filters, 256),
                "DEPTH": self.depth,
                "STAGES": self.stages,
                "TENSOR_CORES": int(is_hopper(device)),
                **defines,
            },
            options=[f"-cl-nv-maxrregcount={self.registers}"] if device._is_nvidia else [],
        )


class Cut(NamedTuple):
    """One way to cut the pixels of a 1×1 convolution into tiles."""

    file: str
    places: int
    pitch: int  # from one channel to the next, in a stage
    copied: int  # how many pixels of one channel a stage holds
    result_bytes: int  # the local memory in which results are put in order
    defines: dict[str, int]


def is_hopper(device: Device) -> bool:
    return device._compute_capability == (9, 0)


def planes(device: Device, weights: np.ndarray, patches: Buffer, products: Buffer) -> Step | None:
    """Winograd's products with weights (planes, channels, filters), if they suit the kernel."""
    (count, channels, filters), columns = weights.shape, patches.layout.shape[-1]
    depth = next((depth for depth in (32, 24, 16) if channels % depth == 0), channels)
    # Small work-groups fall out of step, so one multiplies while another splits or stores.
    stages = _stages(device, resident=3, stage_bytes=(2 * 64 + 64) * depth * 4)
    ring = Ring(warps=4, filters=64, depth=depth, stages=stages, resident=3)
    # Too few columns would not repay reading two parts of every weight.
    if depth % 8 or stages < 3 or columns < 64:
        return None

    padded = zero_padded(weights, 1, 1, ring.filters)
    high = ((padded.view(np.uint32) + 0x1000) & 0xFFFFE000).view(np.float32)
    with np.errstate(invalid="ignore"):
        parts = np.stack([high, padded - high])
    # (part, plane, step, piece, channel, tile, filter)
    digits = parts.reshape(2, count, channels // depth, depth // 4, 4, -1, ring.filters)
    packed = digits.transpose(1, 5, 2, 0, 3, 6, 4).reshape(-1, ring.filters, 4)
    return ring.launch(
        device,
        "conv2d/gpu_hopper_planes.cl",
        *(constant("w", packed), patches, products),
        tiles=count * ceil_div(columns, 16 * ring.warps) * ceil_div(filters, ring.filters),
        CHANNELS=channels,
        FILTERS=filters,
        IN_PLANE=columns,
    )


def convolve(p: Convolution, device: Device) -> Plan | None:
    """The half-precision 1×1 convolution, if its sizes suit either kernel."""
    # The largest work-groups have few registers, and are only for images that need them.
    fitting = [*choices(p, device)] or [*choices(p, device, (20, 24, 28, 32))]
    best = min(fitting, key=lambda choice: _cycles(p, device, *choice), default=None)
    return plan(p, device, *best) if best else None


def choices(
    p: Convolution, device: Device, warp_counts: tuple[int, ...] = (4, 8, 12, 16)
) -> Iterator[tuple[Cut, Ring]]:
    """Every tile that fits the registers and local memory, each with its deepest step."""
    for warps, filters, resident in product(warp_counts, (64, 128, 192, 256, 320), (1, 2)):
        cut = _by_images(p, warps, filters) or _by_rows(p, warps)
        if not cut:
            continue
        for depth in 64, 48, 32, 16:
            stage_bytes = 2 * depth * (filters + cut.copied)
            stages = _stages(device, resident, stage_bytes, cut.result_bytes)
            ring = Ring(warps, filters, depth, stages, resident)
            registers = filters // 2 + depth // 2 + 24
            if p.channels % depth == 0 and stages >= 3 and registers <= ring.registers:
                yield cut, ring
                break


def plan(p: Convolution, device: Device, cut: Cut, ring: Ring) -> Plan:
    # Four lanes read 16 pixels each, and should find them in different banks.
    spread = min((1, 2, 4), key=lambda spread: abs(spread * cut.pitch % 32 - 16))
    bias, slope, activation = p.epilogue.arguments(ring.filters)
    weights = constant("w", _packed(p.w[:, :, 0, 0], ring.filters, spread))
    step = ring.launch(
        device,
        cut.file,
        *(given("x", p.x), weights, bias, slope, p.output(), p.batch),
        tiles=cut.places * ceil_div(p.filters, ring.filters),
        **cut.defines,
        SPREAD=spread,
        PAIRED=int(_is_paired(p)),
        CHANNELS=p.channels,
        FILTERS=p.filters,
        IN_PLANE=p.size.area,
        OUT_PLANE=p.out.area,
        STRIDE_Y=p.stride.y,
        STRIDE_X=p.stride.x,
        ACTIVATION=activation,
    )
    return p.plan(device, step)


def _by_images(p: Convolution, warps: int, filters: int) -> Cut | None:
    """As many whole images as the warps hold."""
    images = min(16 * warps // p.out.area, warps, p.batch)
    if not images or p.filters % 8:
        return None
    return Cut(
        "conv1x1/gpu_images.cl",
        places=ceil_div(p.batch, images),
        pitch=p.size.area,
        copied=images * p.size.area,
        result_bytes=2 * images * filters * p.out.area,
        defines={"IMAGES": images, "IN_X": p.size.x, "OUT_X": p.out.x},
    )


def _by_rows(p: Convolution, warps: int) -> Cut | None:
    """As many rows as the warps hold, such that everything starts on 8 pixels."""
    in_x, out_x = (8, 8) if p.is_pointwise else (p.size.x, p.out.x)
    rows = 16 * warps // math.lcm(out_x, 8) * math.lcm(out_x, 8) // out_x
    pieces = rows * ceil_div((out_x - 1) * p.stride.x + 1, 8)
    if p.size.area % 8 or p.out.area % 8 or p.stride.y * in_x % 8 or not 0 < pieces <= 32 * warps:
        return None
    pitch = round_up(8 * pieces, 64)
    return Cut(
        "conv1x1/gpu_rows.cl",
        places=ceil_div(p.batch * p.out.area, rows * out_x),
        pitch=pitch,
        copied=pitch,
        result_bytes=2 * 2 * 32 * (16 * warps + 8),
        defines={"ROWS": rows, "IN_X": in_x, "OUT_X": out_x, "PITCH": pitch},
    )


def _cycles(p: Convolution, device: Device, cut: Cut, ring: Ring) -> float:
    """Roughly how many cycles the busiest compute unit takes."""
    # Whichever is slowest for 16 channels: the tensor cores, the way in, or local memory.
    arriving = ring.filters + cut.copied
    reads = ring.warps * (ring.filters / 16 + (4 if p.is_pointwise and _is_paired(p) else 8))
    block = max(ring.warps * ring.filters / 8, arriving / 2, reads + arriving / 4)
    barriers = 100 * p.channels / ring.depth
    stores = p.batch * p.out.area / cut.places * ring.filters / 16
    turns = ceil_div(cut.places * ceil_div(p.filters, ring.filters), device.compute_units)
    # A second work-group works while the first waits.
    overlap = 0.8 if min(ring.resident, turns) > 1 else 1
    return turns * overlap * (p.channels / 16 * block + barriers + stores)


def _stages(device: Device, resident: int, stage_bytes: int, other_bytes: int = 0) -> int:
    room = _UNIT_LOCAL_BYTES // resident - _RESERVED_BYTES
    if not is_hopper(device):
        room = min(room, device.local_memory - _RESERVED_BYTES)
    return min((room - other_bytes) // round_up(stage_bytes, 128), 6)


def _is_paired(p: Convolution) -> bool:
    """See PAIRED in gpu_hopper_half.h."""
    return p.out.area % 2 == 0 if p.is_pointwise else p.stride.x == 2 and p.size.x % 4 == 0


def _packed(matrix: np.ndarray, tile_filters: int, spread: int) -> np.ndarray:
    """(filters, channels), in the order of gpu_hopper_half.h."""
    piece, t, pair = np.indices((2, 4, 2))
    i = 2 * piece + pair
    order = t * spread + i % spread + i // spread * 4 * spread
    blocks = zero_padded(matrix, tile_filters, 16).reshape(-1, 16)[:, order]
    pieces = blocks.reshape(-1, tile_filters, matrix.shape[1] // 8, 8)
    return pieces.transpose(0, 2, 1, 3).reshape(-1, tile_filters, 8)
