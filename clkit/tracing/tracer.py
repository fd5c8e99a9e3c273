"""clkit.trace: run a plan's kernels on the interpreter, and study its record."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from clkit._arguments import whole
from clkit._display import format_shape
from clkit.errors import ArgumentError, Error, KernelTimeout, Unsupported
from clkit.interpreter.launching import Execution
from clkit.interpreter.record import Record
from clkit.interpreter.stops import Allowance, Divergence, Overrun
from clkit.runtime import handover
from clkit.runtime.devices.device import Device
from clkit.runtime.devices.selection import resolve
from clkit.runtime.loaded import checked_timeout
from clkit.runtime.plan import Plan
from clkit.runtime.sub_groups import assumption
from clkit.tracing.diagnosis import diagnose, divergence, shared_vectors
from clkit.tracing.findings import Finding
from clkit.tracing.grid import select_groups
from clkit.tracing.log import Log
from clkit.tracing.results import Trace
from clkit.tracing.stages import (
    Stage,
    interpret_unseen,
    launch_number,
    prepare,
    refuse_huge,
    run_unseen,
)
from clkit.tracing.values.replays import Replays
from clkit.tracing.values.unset import find_unset

DEFAULT_LIMIT = 20_000_000
MAX_LIMIT = 2**28
_LONG_LOOP = 1000  # turns


def trace(
    plan: Plan,
    *,
    groups: Any = None,
    launch: int | str | None = None,
    unwritten: Iterable[str] | str = (),
    limit: int = DEFAULT_LIMIT,
    timeout: float | None = None,
    device: Any = None,
) -> Trace:
    """Record every global, local and constant access that a plan makes, and find its faults.

    `groups` traces only some work-groups: a list or range of flattened ids, or a list of tuples.
    `launch` traces only that launch, given by its place in the plan or its kernel's name.
    `unwritten` names arrays, such as a kernel's output, whose contents count as garbage at first.
    A trace stops with an error once it passes `limit` accesses, or `timeout` seconds. By default
    that is three times the plan's, but a trace goes on if the plan ends on its device in that time.
    """
    allowance = allowance_for("trace", plan)
    device = plan.device if device is None else resolve(device)
    if timeout is None:
        allowance.excuse = partial(_ends_on_the_device, plan, device, allowance.seconds)
    else:
        allowance.seconds = checked_timeout(timeout)
    limit = whole("limit", limit, 1, MAX_LIMIT)
    many = isinstance(unwritten, Iterable) and not isinstance(unwritten, str)
    garbage = {plan.buffer(str(name)).name for name in (unwritten if many else [unwritten])}

    only = None if launch is None else launch_number(plan, launch)
    numbers = range(len(plan.launches)) if only is None else [only]
    stages = [prepare(plan, number, device) for number in numbers]
    if groups is not None:
        grids = select_groups([stage.grid for stage in stages], groups)
        stages = [replace(stage, grid=grid) for stage, grid in zip(stages, grids, strict=True)]
    refuse_huge(plan, sum(stage.grid.slots for stage in stages))
    return trace_stages(plan, stages, device, garbage, limit, allowance)


def count_flops(plan: Plan) -> int:
    """The floating-point operations of a whole plan. No access is kept, so none is too many."""
    allowance, memory, total = (
        allowance_for("count", plan),
        handover.initial_memory(plan.buffers),
        0,
    )
    for number in range(len(plan.launches)):
        try:
            execution = interpret_unseen(plan, number, plan.device, memory, allowance)
        except (KernelTimeout, Unsupported) as error:
            raise Unsupported(
                f"The operations of {plan.name} could not be counted, so give their number: "
                f"kernel.plan(..., flops=n). {error}"
            ) from None
        memory, total = execution.memory, total + execution.record.flops.total()
    return total


def allowance_for(caller: str, plan: Plan) -> Allowance:
    if not isinstance(plan, Plan):
        raise ArgumentError(
            f"{caller} takes a Plan, not a {type(plan).__name__}. Make one with kernel.plan(...) "
            "or op.plan(...)."
        )
    timeout = checked_timeout(plan.timeout)
    if all(launch.builtin for launch in plan.launches):  # It ends, however long that takes.
        timeout = None
    return Allowance(timeout and handover.SLOWDOWN * timeout)


def _ends_on_the_device(plan: Plan, device: Device, seconds: float | None) -> bool:
    """The clock cannot tell a slow trace from an endless one, but a device can."""
    if device.kind == "interpreter":
        return False
    try:
        with replace(plan, timeout=seconds).load(device, isolated=True) as loaded:
            loaded._run_quietly()
    except Error:
        return False
    warnings.warn(
        f"The trace of {plan.name} has taken {seconds:g} s. The plan does end on {device}, so it "
        "goes on. To see which loop is slow, interrupt it and pass timeout=.",
        stacklevel=1,
    )
    return True


def trace_stages(
    plan: Plan,
    stages: list[Stage],
    device: Device,
    garbage: set[str],
    limit: int,
    allowance: Allowance,
) -> Trace:
    garbage = garbage | {buffer.name for buffer in plan.buffers if buffer.contents is None}
    memory = handover.initial_memory(plan.buffers, garbage)
    allowance.restart()
    for number in range(stages[0].number if stages else 0):
        memory = run_unseen(plan, number, device, memory, allowance)

    logs: list[Log] = []
    notes, left = list(_notes(plan, stages)), limit
    for stage in stages:
        execution = Execution(stage.call, memory, Record(left), allowance)
        handover.refuse_large_tiles(execution, device)
        stop = execution.run(stage.grid.traced).stop
        log = Log(stage, execution, memory)
        logs += [log] * bool(stage.grid.traced)
        if isinstance(stop, Divergence):
            notes.append("The trace stops at the divergent barrier: what follows is undefined.")
            return Trace(plan, logs, [divergence(log, stop)], notes, None)
        if isinstance(stop, Overrun):
            if stop.reason == "accesses":
                raise _past_limit(log, stop, limit)
            raise handover.timeout(stage.call, stage.grid.traced, stop, allowance.seconds)
        left -= execution.record.accesses
        if stage.grid.is_whole or stage is stages[-1]:
            memory = log.after
        else:  # Later launches need what the other work-groups compute.
            memory = run_unseen(plan, stage.number, device, memory, allowance)

    findings = _findings(Replays(logs), notes)
    is_complete = all(s.grid.is_whole and s.number == len(plan.launches) - 1 for s in stages[-1:])
    result = {b.name: memory[b.name].data.view(b.dtype) for b in plan.buffers}
    return Trace(plan, logs, findings, notes, result if is_complete else None)


def _findings(replays: Replays, notes: list[str]) -> list[Finding]:
    """One for each kind, place and buffer. What could not be checked is added to the notes."""
    findings: dict[tuple[object, ...], Finding] = {}
    for log in replays.logs:
        found = [*diagnose(log), *find_unset(replays, log, notes)]
        for one in sorted(found, key=lambda one: (one.line, one.kind)):
            place = one.file, one.line, one.expression * log.stage.by_expression
            findings.setdefault((one.kind, place, one.buffer), one)
        if not any(one.kind == "race" for one in found):
            notes += shared_vectors(log)
    return list(findings.values())


def _past_limit(log: Log, stop: Overrun, limit: int) -> Unsupported:
    stage, plan = log.stage, log.stage.plan
    message = f"{plan.name} makes more than {limit:,} accesses, the limit of this trace. "
    if len(log.strokes):
        busiest = np.bincount(log.strokes["site"], log.strokes["count"]).argmax()
        line = log.lines[busiest]
        message += f"Many are `{log.sites[busiest].expression}` at {line.file}:{line.number}. "
    if len(plan.launches) == len(stage.grid.traced) == 1:
        message += "One work-group makes them all: look for a loop that never ends, or use "
    else:
        narrower = ", launch=0" if len(plan.launches) > 1 else ""
        message += (
            f"Trace only some work-groups, as in clkit.trace(plan, groups=[0]{narrower}), or use "
        )
    error = TooManyAccesses(f"{message}smaller arrays.")
    if stop.loop and stop.loop.turns >= _LONG_LOOP:
        error.loop = handover.describe_loop(stage.call, stage.grid.traced, stop.loop, endless=False)
        error.args = (f"{error}\n{error.loop}",)
    return error


class TooManyAccesses(Unsupported):
    loop = ""  # the long loop that was running, in words


def _notes(plan: Plan, stages: list[Stage]) -> Iterator[str]:
    if len(stages) < len(plan.launches):
        yield f"Only launch {stages[0].number} ({stages[0].launch.entry}) was traced."
    for stage in stages:
        grid, entry, kernel = stage.grid, stage.launch.entry, stage.call.kernel
        if not grid.is_whole:
            yield (
                f"{len(grid.traced):,} of the {grid.group_count:,} work-groups of {entry} traced: "
                "findings and coverage speak only of those."
            )
        if stage.launch.local_size is None and not kernel.required_size:
            yield (
                f"{entry} leaves its local size to the driver; the trace used "
                f"{format_shape(grid.local_size)}."
            )
        if kernel.guesses_sub_group_size and not stage.launch.sub_group_size:
            yield assumption(entry, kernel.sub_group_size)
