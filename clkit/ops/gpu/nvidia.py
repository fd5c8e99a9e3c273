"""What the planners need to know about NVIDIA's cards."""

import numpy as np

from clkit.runtime.devices.device import Device

# The driver reports 48 KB, but a kernel that targets Hopper may declare nearly all of a unit's.
_HOPPER_LOCAL_BYTES = 228 * 1024
_RESERVED_BYTES = 2048  # for each work-group there: the driver's share, and the alignment


def generation(device: Device) -> int:
    """TENSOR_CORES in gpu_ptx.h. Later cards lack Hopper's instructions, but have Ampere's."""
    capability = device._compute_capability
    if capability == (9, 0):
        return 90
    return 80 if capability >= (8, 0) else 75 if capability == (7, 5) else 0


def local_bytes(device: Device, resident: int) -> int:
    """How much local memory a work-group may declare, if so many are to share a compute unit."""
    room = _HOPPER_LOCAL_BYTES // resident - _RESERVED_BYTES
    return room if generation(device) == 90 else min(room, device.local_memory)


def registers_each(items: int) -> int:
    """The most that a work-item may have, if so many are to share a compute unit."""
    return min(2**16 // items // 8 * 8, 255)


def register_limit(device: Device, registers: int) -> list[str]:
    """Left to itself, the compiler takes so many registers that few work-groups fit on a unit."""
    return [f"-cl-nv-maxrregcount={registers}"] if device._is_nvidia else []


def rounded_to_tf32(array: np.ndarray) -> np.ndarray:
    """The nearest floats with 11 significant bits, short of making any infinite."""
    bits = np.ascontiguousarray(array).view(np.uint32)
    nearest = np.where(bits & 0x7FFFFFFF < 0x7F7FF000, bits + 0x1000, bits)
    return (nearest & 0xFFFFE000).view(np.float32)
