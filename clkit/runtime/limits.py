"""Hold a plan and its launches to a device's limits, and name the one that is passed."""

import math

import pyopencl as cl

from clkit._display import format_bytes
from clkit.errors import ArgumentError, BuildError, DeviceError, LaunchRefused
from clkit.runtime.devices.device import Device
from clkit.runtime.grid import Size, launchable_local_size
from clkit.runtime.plan import Launch, Local, Plan
from clkit.runtime.programs import build
from clkit.runtime.sharing import allocations
from clkit.source.text import Program

# The built-in programs that a driver has refused to launch, and why. Operations plan around them.
refused: dict[tuple[str, Program], str] = {}


def refuse_oversized(plan: Plan, device: Device) -> None:
    for buffer in plan.buffers:
        if buffer.nbytes > device.max_buffer:
            raise DeviceError(
                f"{plan.name} needs {format_bytes(buffer.nbytes)} for `{buffer.name}`, but the "
                f"largest buffer on {device} is {format_bytes(device.max_buffer)}. Split the work."
            )
    total = sum(group[0].nbytes for group in allocations(plan))
    if total > device.global_memory:
        raise DeviceError(
            f"{plan.name} needs {format_bytes(total)} in all, but {device} has "
            f"{format_bytes(device.global_memory)}. Split the work."
        )
    # To a CPU, constant memory is like any other, whatever limit its driver reports.
    for launch in plan.launches if device.kind != "cpu" else ():
        named = [
            launch.arguments[n] for n, p in launch._parameters.items() if p.space == "constant"
        ]
        needed = sum(plan.buffer(str(name)).nbytes for name in named)
        if needed > device._constant_memory:
            raise LaunchRefused(
                f"{launch.entry} takes {needed:,} bytes of constant memory, but the limit on "
                f"{device} is {device._constant_memory:,} (CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE). "
                f"Declare {' or '.join(f'`{name}`' for name in named)} as `global const`."
            )


def launchable(
    device: Device, queue: "cl.CommandQueue", launch: Launch
) -> tuple["cl.Kernel", Size | None, list[str]]:
    """The built kernel, the local size to launch it with, and the compiler's warnings."""
    compiled, built = build(queue, launch._program, launch.options, quiet=launch.builtin)
    if launch.entry not in built.kernels:
        raise BuildError(
            f"{launch.source.name} must define the kernel {launch.entry}, but it has "
            f"{', '.join(built.kernels) or 'no kernel under these defines'}."
        )
    limits = built.kernels[launch.entry]
    local_size = launchable_local_size(
        launch.entry, launch.global_size, launch.local_size, limits, device
    )
    needed = limits.local_memory + sum(
        argument.nbytes for argument in launch.arguments if isinstance(argument, Local)
    )
    # NVIDIA's compiler judges declared arrays itself, and allows more than its driver reports.
    judged = device._is_nvidia and needed == limits.local_memory
    if needed > device.local_memory and not judged:
        raise ArgumentError(
            f"{launch.entry} needs {needed:,} bytes of local memory, but {device} has "
            f"{device.local_memory:,}. Use smaller tiles."
        )
    kernel = cl.Kernel(compiled, launch.entry)
    if kernel.num_args != len(launch.arguments):
        raise ArgumentError(
            f"{launch.entry} takes {kernel.num_args} arguments, but the plan passes "
            f"{len(launch.arguments)}. Keep the kernel's parameters as they were."
        )
    return kernel, local_size, built.warnings


def refuse_launch(
    device: Device, queue: "cl.CommandQueue", kernel: "cl.Kernel", launch: Launch, error: "cl.Error"
) -> None:
    """Raise for a launch that the driver would not queue, unless an earlier one has crashed."""
    try:
        queue.finish()
    except cl.Error:
        return
    reason = f"{device} will not launch {launch.entry}: {error}."
    promised = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, queue.device)
    if (items := math.prod(launch.local_size or ())) > promised:
        reason += (
            f" Its groups have {items} work-items, and the driver promises this kernel only "
            f"{promised}. Use smaller groups, or fewer private variables."
        )
    if launch.builtin:
        refused[str(device), launch._program] = reason
    raise LaunchRefused(reason) from None
