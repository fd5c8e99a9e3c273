"""Winograd's float32 products on NVIDIA's Hopper: the launch of gpu_hopper_planes.cl."""

import numpy as np

from clkit._rounding import ceil_div
from clkit.ops.framework.launching import Step, constant, launch
from clkit.ops.framework.operands import zero_padded
from clkit.ops.gpu import nvidia
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer

# Small work-groups fall out of step, so one multiplies while another splits or stores.
_WARPS, _RESIDENT = 4, 3
_COLUMNS, _FILTERS = 16 * _WARPS, 64
_SIGNAL_BYTES = 128


def planes(device: Device, weights: np.ndarray, patches: Buffer, products: Buffer) -> Step | None:
    """The products with weights (planes, channels, filters), if they suit the kernel."""
    (count, channels, filters), columns = weights.shape, patches.layout.shape[-1]
    depth = next((depth for depth in (32, 24, 16) if channels % depth == 0), channels)
    room = nvidia.local_bytes(device, _RESIDENT) - _SIGNAL_BYTES
    stages = min(room // (4 * depth * (2 * _FILTERS + _COLUMNS)), 6)
    # Too few columns would not repay reading two parts of every weight.
    if depth % 8 or stages < 3 or columns < _COLUMNS:
        return None

    padded = zero_padded(weights, 1, 1, _FILTERS)
    high = nvidia.rounded_to_tf32(padded)
    with np.errstate(invalid="ignore"):
        parts = np.stack([high, padded - high])
    # (part, plane, step, piece, channel, tile, filter)
    digits = parts.reshape(2, count, channels // depth, depth // 4, 4, -1, _FILTERS)
    packed = digits.transpose(1, 5, 2, 0, 3, 6, 4).reshape(-1, _FILTERS, 4)
    tiles = count * ceil_div(columns, _COLUMNS) * ceil_div(filters, _FILTERS)
    return launch(
        "conv2d/gpu_hopper_planes.cl",
        *(constant("w", packed), patches, products, tiles),
        items=(min(tiles, _RESIDENT * device.compute_units) * _WARPS * 32,),
        group=(_WARPS * 32,),
        defines={
            "WARPS": _WARPS,
            "DEPTH": depth,
            "STAGES": stages,
            "CHANNELS": channels,
            "FILTERS": filters,
            "IN_PLANE": columns,
            "TENSOR_CORES": 90 if nvidia.generation(device) == 90 else 0,
        },
        options=nvidia.register_limit(device, nvidia.registers_each(_RESIDENT * _WARPS * 32)),
    )
