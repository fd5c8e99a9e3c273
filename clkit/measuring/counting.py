"""The arithmetic that a plan really does, where that is less than the direct method's."""

from clkit._rounding import ceil_div
from clkit.runtime.plan import Plan


def executed_flops(plan: Plan) -> float | None:
    """For a Winograd convolution, the products between its transforms; otherwise `plan.flops`.

    Tiles that hang over the edge of the image count in full. The transforms do not count.
    """
    tiled = [launch.defines for launch in plan.launches if "TAPS_Y" in launch.defines]
    outputs = [buffer.layout.shape for buffer in plan.buffers if buffer.role == "output"]
    if not (plan.flops and tiled and plan.name.startswith("conv2d:") and len(outputs) == 1):
        return plan.flops
    flops, stride = float(plan.flops), int(str(tiled[0].get("STRIDE", 1)))
    for axis, length in zip("YX", outputs[0][-2:], strict=True):
        tile, taps = (int(str(tiled[0][f"{name}_{axis}"])) for name in ("TILE", "TAPS"))
        flops = flops * ceil_div(length, tile) * ((tile - 1) * stride + taps) / (length * taps)
    return flops
