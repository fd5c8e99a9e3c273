"""The product of one to eight rows with a matrix, for GPUs: a language model's every layer."""

import numpy as np

from clkit._rounding import ceil_div
from clkit.ops.framework.epilogue import Epilogue
from clkit.ops.framework.launching import Step, constant, launch
from clkit.ops.framework.operands import zero_padded
from clkit.ops.gpu import nvidia
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer

MOST_ROWS = 8
_SECTOR_BYTES = 32
_WARPS = 16
_PARTIAL_BYTES = 32 * 1024  # of local memory, for a work-group's partial sums


def product(
    device: Device, a: Buffer, b: Buffer | np.ndarray, output: Buffer, epilogue: Epilogue | None
) -> Step:
    """a (rows, depth) by b (depth, columns), which is packed if it is an array of weights."""
    (rows, depth), columns = a.layout.shape, output.layout.shape[1]
    is_packed, is_half = isinstance(b, np.ndarray), a.dtype == np.float16
    # Wide loads need more sums, which leave room for fewer work-items.
    width = 8 if is_half and rows <= 2 and (is_packed or columns % 8 == 0) else 4
    # Narrow panels make enough work-groups, but a plain matrix is read faster in longer runs.
    panel = _SECTOR_BYTES // a.dtype.itemsize
    if not is_packed and rows <= 2 and columns >= 1.5 * panel * device.compute_units:
        panel *= 2
    room = min(device.local_memory, _PARTIAL_BYTES) // (4 * rows * width)
    across, quads = panel // width, ceil_div(depth, 4)
    most = min(min(room, device.max_work_group_size, 512) // across, max(2 * quads - 1, 32))
    slices = 2 ** (most.bit_length() - 1)

    steps = panel, 4 * columns, columns
    if isinstance(b, np.ndarray):
        # (panel, k % 4, k / 4, column), so that neighbouring slices read neighbouring addresses.
        digits = zero_padded(b, 4, panel).reshape(quads, 4, -1, panel)
        b = constant("w", np.ascontiguousarray(digits.transpose(2, 1, 0, 3)))
        steps = 4 * quads * panel, panel, quads * panel
    return launch(
        "matmul/gpu_few_rows.cl",
        *(a, b, *(epilogue or Epilogue(columns)).arguments(), output, columns, depth, *steps),
        items=(ceil_div(columns, panel) * across * slices,),
        group=(across * slices,),
        defines={
            "ROWS": rows,
            "WIDTH": width,
            "ACROSS": across,
            "SLICES": slices,
            "DEPTH_ALIGNED": depth % 4 == 0,
            "COLUMNS_ALIGNED": is_packed or columns % width == 0,
            "HAS_BIAS": epilogue is not None,
        },
    )


def linear(device: Device, x: Buffer, w: np.ndarray, output: Buffer, epilogue: Epilogue) -> Step:
    """x (batch, inputs) by the transpose of w (neurons, inputs)."""
    (batch, inputs), neurons = x.layout.shape, len(w)
    if x.dtype != np.float16 or inputs % 8 or not nvidia.generation(device):
        return product(device, x, w.T, output, epilogue)
    groups, steps = ceil_div(neurons, 8), ceil_div(inputs, 32)
    # With few work-groups, each must keep more loads under way.
    unrolled = min(ceil_div(steps, _WARPS), 8 if groups <= 2 * device.compute_units else 4)
    digits = zero_padded(w, 8, 32).reshape(groups, 8, steps, 32)
    weights = constant("w", digits.swapaxes(1, 2).reshape(-1, 32, 8))
    return launch(
        "linear/gpu_tensor_rows.cl",
        *(x, weights, *epilogue.arguments(), output, batch, inputs, neurons),
        items=(groups * _WARPS * 32,),
        group=(_WARPS * 32,),
        defines={
            "WARPS": _WARPS,
            "UNROLLED": unrolled,
            "TENSOR_CORES": min(nvidia.generation(device), 80),
        },
    )
