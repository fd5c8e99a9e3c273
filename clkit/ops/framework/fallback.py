"""A tuned kernel leans on its compiler. Find out whether it works before relying on it."""

from collections.abc import Callable
from functools import lru_cache

from clkit.checking import check
from clkit.errors import ArgumentError, BuildError, DeviceError, Error, KernelCrash
from clkit.runtime.devices.caches import damaged_files
from clkit.runtime.devices.device import Device
from clkit.runtime.limits import launchable
from clkit.runtime.loaded import is_safe_here
from clkit.runtime.plan import Plan
from clkit.runtime.programs import queue_for

_launched: set[object] = set()


def obstacle(plan: Plan) -> str | None:
    """Why the plan's kernels cannot be built or launched on its device, if that is known."""
    device = plan.device
    kernels = device, *((launch._program, launch.local_size) for launch in plan.launches)
    try:
        if device.kind == "cpu" and is_safe_here(device) and not damaged_files():
            for launch in plan.launches:
                launchable(device, queue_for(device), launch)
        elif device.kind == "gpu" and kernels not in _launched:
            # Whether a GPU has the registers for a work-group shows only at a launch.
            with plan.load() as loaded:
                loaded.run()
            _launched.add(kernels)
    except (BuildError, ArgumentError) as error:
        return " ".join(str(error).split("\n")[:2])
    except (DeviceError, KernelCrash):  # The device is absent or full. A real run will say so.
        pass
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
