"""Hand a plan to the interpreter, and put into words why it stopped."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from clkit.errors import BuildError, KernelTimeout, LaunchRefused, Unsupported
from clkit.interpreter.launching import (
    Call,
    Compiled,
    Execution,
    LocalBytes,
    Memory,
    Span,
    compile_kernel,
)
from clkit.interpreter.record import Record
from clkit.interpreter.stops import Allowance, Overrun, Running
from clkit.runtime.arguments import check_edited_launch
from clkit.runtime.compiler import Compiler
from clkit.runtime.devices.device import Device
from clkit.runtime.grid import Limits, Size, launchable_local_size
from clkit.runtime.plan import Argument, Buffer, Launch, Local, Pixels, Plan, Window
from clkit.source.messages import quote
from clkit.vendor.port import Port

SLOWDOWN = 3  # The interpreter gets this many times a plan's timeout.
DEFAULT_GROUP_SIZE = 64
_TRIAL_STATEMENTS = 5000
_MAX_SHOWN = 6  # variables of a loop


def prepare(launch: Launch, device: Device) -> Call:
    """The launch as its author wrote it, with the branches of #if that the device would take."""
    if launch._original is not None:
        check_edited_launch(launch, device)
    kernel, group = _compiled(launch, device), launch.local_size
    if isinstance(launch.source, Port):
        group = launch.source.group_as_written or group
    limits = Limits(device.max_work_group_size, kernel.required_size, 0)
    whole = launch.global_size
    group = launchable_local_size(launch.entry, whole, group, limits, device)
    group = group or _choose_local_size(
        whole, min(limits.work_group_size, *device.max_work_item_sizes)
    )
    offset = launch.global_offset or (0,) * len(whole)
    return Call(kernel, [*map(_argument, launch.arguments)], whole, group, offset)


def _argument(argument: Argument) -> Any:
    if isinstance(argument, Window | Pixels):
        format = argument.format if isinstance(argument, Pixels) else None
        return Span(argument.buffer, argument.start, argument.start + argument.nbytes, format)
    return LocalBytes(argument.nbytes) if isinstance(argument, Local) else argument


def _compiled(launch: Launch, device: Device) -> Compiled:
    source, options = launch.source, launch.options
    program = source.original(launch.defines) if isinstance(source, Port) else launch._program
    unaligned = isinstance(source, Port) and source.allows_unaligned_vectors
    try:
        if device.kind != "interpreter":
            program = Compiler(device, (*options, "-DCLKIT_TRACING")).settled(program)
        lanes = source.sub_group_size if isinstance(source, Port) else None
        settings = options, device.extensions, unaligned, lanes or launch.sub_group_size
        return compile_kernel(program, launch.entry, *settings)
    except (BuildError, Unsupported):
        # Where the source is at fault, the compiler's own complaint is the better one.
        Compiler(device, launch.options).build(launch._program)
        raise


def _choose_local_size(global_size: Size, most: int) -> Size:
    """For a launch that leaves it to the driver, whose choice could not be repeated."""
    room, sides = min(DEFAULT_GROUP_SIZE, most), []
    for total in global_size:
        sides.append(max(side for side in range(1, room + 1) if total % side == 0))
        room //= sides[-1]
    return tuple(sides)


def initial_memory(buffers: Sequence[Buffer], unwritten: Collection[str] = ()) -> dict[str, Memory]:
    memory = {}
    for buffer in buffers:
        unset = None
        if buffer.name in unwritten:  # Kernels load padding with its vector, and drop it.
            unset = np.repeat(~buffer.layout.padding_mask(), buffer.dtype.itemsize) * np.uint8(0xFF)
        memory[buffer.name] = Memory(buffer.packed().view(np.uint8), unset)
    return memory


def refuse_large_tiles(execution: Execution, device: Device) -> None:
    if execution.local_bytes > device.local_memory and not device._is_nvidia:  # See limits.py.
        raise LaunchRefused(
            f"{execution.call.kernel.name} needs {execution.local_bytes:,} bytes of local memory, "
            f"but {device} has {device.local_memory:,}. Use smaller tiles."
        )


def refuse_lone_sub_groups(plan: Plan, device: Device) -> None:
    """A stand-in would hang or crash on these. The first and last work-groups are tried here."""
    launch = plan.launches[0]
    source = launch.source
    if not (isinstance(source, Port) and source.needs_whole_groups(launch.entry, launch.defines)):
        return
    try:
        call, record = prepare(launch, device), Record(0, faults_only=True)
        ends = sorted({0, math.prod(call.group_counts) - 1}) * all(call.group_counts)
        allowance = Allowance(statements=_TRIAL_STATEMENTS)
        Execution(call, initial_memory(plan.buffers), record, allowance).run(ends)
    except Unsupported:  # Only the device can run it, so nothing is known against it.
        return
    if node := record.lone_sub_groups:
        problem = (
            f"only some of a work-group reach `{node.text}`. That is legal, but on {device} "
            "sub-groups have a stand-in, which needs them all. Call it from every work-item, or "
            "run it with plan.run('interpreter')."
        )
        raise Unsupported(quote(call.kernel.program.origin(node.line), problem))


def item_name(call: Call, groups: Sequence[int], slot: int) -> str:
    """The global id of a work-item, given its place among the groups that ran."""
    place, member = divmod(slot, math.prod(call.local_size))
    outer = np.unravel_index(groups[place], call.group_counts, order="F")
    inner = np.unravel_index(member, call.local_size, order="F")
    axes = zip(outer, call.local_size, inner, call.global_offset, strict=True)
    ids = tuple(int(first + g * n + m) for g, n, m, first in axes)
    return str(ids if len(ids) > 1 else ids[0])


def format_value(value: Any) -> str:
    if np.ndim(value):
        return f"({', '.join(map(format_value, value))})"
    return f"{value:.7g}" if isinstance(value, np.floating | float) else str(value)


def describe_loop(call: Call, groups: Sequence[int], loop: Running, *, endless: bool) -> str:
    who = f"work-item {item_name(call, groups, loop.slot)}"
    shown = list(loop.variables.items())[:_MAX_SHOWN]
    values = ", ".join(f"{name} = {format_value(value)}" for name, value in shown)
    if endless:
        text = f"this loop never ends: for {who}, the values that could end it only repeat"
    else:
        text = f"this loop was still running for {who}, after {loop.turns:,} turns"
    text += f". It has {values}." if values else "."
    return quote(call.kernel.program.origin(loop.node.line), text)


def timeout(
    call: Call, groups: Sequence[int], stop: Overrun, seconds: float | None
) -> KernelTimeout:
    parts = [f"{call.kernel.name} cannot finish."]
    if stop.reason != "endless":
        limit = f"in {seconds:g} s" if seconds else "in the steps that it is allowed"
        parts = [f"{call.kernel.name} did not finish {limit} on the interpreter."]
    if stop.loop:
        parts.append(describe_loop(call, groups, stop.loop, endless=stop.reason == "endless"))
    if stop.reason != "endless" and seconds:
        parts.append("If it is only slow, use smaller arrays, or pass a larger timeout=.")
    error = KernelTimeout("\n".join(parts))
    if stop.loop:
        line = call.kernel.program.origin(stop.loop.node.line)
        error.file, error.line, error.variables = line.file, line.number, stop.loop.variables
    return error
