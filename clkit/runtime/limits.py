"""Hold a plan and its launches to a device's limits, and name the one that is passed."""

import math

import pyopencl as cl

from clkit._display import format_bytes
from clkit.errors import ArgumentError, BuildError, DeviceError, LaunchRefused
from clkit.runtime.devices.device import Device
from clkit.runtime.grid import Size, launchable_local_size
from clkit.runtime.plan import Launch, Local, Plan, buffer_of
from clkit.runtime.programs import build
from clkit.runtime.sharing import allocations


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


def launchable(
    device: Device, queue: "cl.CommandQueue", launch: Launch
) -> tuple["cl.Program", Size | None, list[str]]:
    """The built program, the local size to launch it with, and the compiler's warnings."""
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
    return compiled, local_size, built.warnings


def refusal(
    plan: Plan, launch: Launch, kernel: "cl.Kernel", device: "cl.Device", error: "cl.Error"
) -> LaunchRefused:
    """Why a driver would not queue a launch. Some go past what they report, so it was tried."""
    reason = f"{device.name} will not launch {launch.entry}: {error}."
    promised = kernel.get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device)
    if (items := math.prod(launch.local_size or ())) > promised:
        reason += (
            f" Its groups have {items} work-items, and the driver promises this kernel only "
            f"{promised}. Use smaller groups, or fewer private variables."
        )
    constant = (launch.arguments[n] for n, p in launch._parameters.items() if p.space == "constant")
    named = [name for name in map(buffer_of, constant) if name]
    needed, limit = sum(plan.buffer(name).nbytes for name in named), device.max_constant_buffer_size
    if needed > limit:
        reason += (
            f" It takes {needed:,} bytes of constant memory, and the limit is {limit:,} "
            f"(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE). Make `{'` or `'.join(named)}` global."
        )
    return LaunchRefused(reason)
