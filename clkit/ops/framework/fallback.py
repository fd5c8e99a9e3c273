"""A tuned kernel leans on its compiler. Find out whether it works before relying on it."""

from collections.abc import Callable
from functools import lru_cache

from clkit.checking import check
from clkit.errors import ArgumentError, BuildError, DeviceError, Error
from clkit.runtime import limits
from clkit.runtime.devices.device import Device
from clkit.runtime.loaded import is_safe_here
from clkit.runtime.plan import Plan
from clkit.runtime.programs import queue_for


def obstacle(plan: Plan) -> str | None:
    """Why the plan's kernels cannot be built or launched on its device, if that is known."""
    device = plan.device
    for launch in plan.launches if is_safe_here(device) else ():
        try:
            if reason := limits.refused.get((device.cl, launch._program)):
                return reason
            limits.launchable(device, queue_for(device), launch)
        except (BuildError, ArgumentError) as error:
            return " ".join(str(error).split("\n")[:2])
        except DeviceError:  # It was planned for a device that is not here.
            return None
    return None


def uses_ptx(plan: Plan) -> bool:
    return any(launch.defines.get("TENSOR_CORES") for launch in plan.launches)


@lru_cache(maxsize=64)
def ptx_works(example: Callable[[str, Device], Plan], dtype: str, device: Device) -> bool:
    """A driver may report an NVIDIA card's capability, and yet not take its instructions."""
    plan = example(dtype, device)
    try:
        got, (want, rtol, atol) = plan.run(isolated=True), plan._expected()
    except Error:
        return False
    return check(got, want, rtol=rtol, atol=atol).passed
