"""clkit.trace: rewrite a plan's kernels, run them, and study what they logged."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from clkit._arguments import whole
from clkit._display import format_shape
from clkit.errors import ArgumentError, Unsupported
from clkit.runtime.devices.selection import resolve
from clkit.runtime.plan import Plan
from clkit.tracing.diagnosis import diagnose
from clkit.tracing.divergence import check_barriers
from clkit.tracing.grid import select_groups
from clkit.tracing.log import decode
from clkit.tracing.recording import record
from clkit.tracing.results import Trace
from clkit.tracing.stages import Stage, launch_number, prepare

DEFAULT_LIMIT = 20_000_000
MAX_LIMIT = 2**28
MAX_WORK_ITEMS = 2**25
MAX_GROUPS = 2**32 - 1


def trace(
    plan: Plan,
    *,
    groups: Any = None,
    launch: int | str | None = None,
    unwritten: Iterable[str] | str = (),
    limit: int = DEFAULT_LIMIT,
    device: Any = None,
) -> Trace:
    """Record every global, local and constant access that a plan makes, and find its faults.

    `groups` traces only some work-groups: a list or range of flattened ids, or a list of tuples.
    `launch` traces only that launch, given by its place in the plan or its kernel's name.
    `unwritten` names arrays, such as a kernel's output, whose contents count as garbage at first.
    A trace stops with an error once it passes `limit` accesses.
    """
    if not isinstance(plan, Plan):
        raise ArgumentError(
            f"trace takes a Plan, not a {type(plan).__name__}. Make one with kernel.plan(...) or "
            "op.plan(...)."
        )
    device = plan.device if device is None else resolve(device)
    limit = whole("limit", limit, 1, MAX_LIMIT)
    many = isinstance(unwritten, Iterable) and not isinstance(unwritten, str)
    garbage = {plan.buffer(str(name)).name for name in (unwritten if many else [unwritten])}
    garbage |= {buffer.name for buffer in plan.buffers if buffer.contents is None}

    only = None if launch is None else launch_number(plan, launch)
    count = len(plan.launches) if only is None else only + 1
    stages = _select([prepare(plan, number, device) for number in range(count)], groups, only)
    _refuse_huge(plan, stages)
    findings, notes = check_barriers(plan, stages, device)
    if findings:
        note = "No accesses were recorded, because a divergent barrier can hang the device."
        return Trace(plan, [], findings, [note], None)

    records, memory = record(plan, stages, device, limit)
    logs = list(decode(records, stages))
    del records
    findings = diagnose(logs, garbage)
    complete = len(stages) == len(plan.launches) and all(s.grid.is_whole for s in stages[-1:])
    notes = [*_notes(stages, only, len(plan.launches) > 1), *notes]
    logs = [log for log in logs if log.grid.traced]
    return Trace(plan, logs, findings, notes, memory if complete else None)


def _select(stages: list[Stage], groups: Any, only: int | None) -> list[Stage]:
    first = only or 0
    grids = [stage.grid for stage in stages[first:]]
    if groups is not None:
        grids = select_groups(grids, groups)
    grids = [replace(stage.grid, traced=()) for stage in stages[:first]] + grids
    return [replace(stage, grid=grid) for stage, grid in zip(stages, grids, strict=True)]


def _refuse_huge(plan: Plan, stages: list[Stage]) -> None:
    earlier = sum(stage.grid.group_count * stage.grid.group_size for stage in stages[:-1])
    items = earlier + sum(stage.grid.slots for stage in stages[-1:])
    if items > MAX_WORK_ITEMS:
        narrower = ", launch=0" if len(stages) > 1 else ""
        raise Unsupported(
            f"Tracing {plan.name} would run {items:,} work-items, and the limit is "
            f"{MAX_WORK_ITEMS:,}. Trace only some work-groups, as in "
            f"clkit.trace(plan, groups=[0]{narrower}), or use smaller arrays."
        )
    for stage in stages:
        if stage.grid.group_count > MAX_GROUPS:
            raise Unsupported(
                f"{stage.launch.entry} has {stage.grid.group_count:,} work-groups, and a trace can "
                f"number {MAX_GROUPS:,}. Use a smaller global size."
            )


def _notes(stages: list[Stage], only: int | None, several: bool) -> Iterator[str]:
    if only is not None and several:
        yield f"Only launch {only} ({stages[only].launch.entry}) was traced."
    for stage in stages[only or 0 :]:
        grid, entry = stage.grid, stage.launch.entry
        if not grid.is_whole:
            yield (
                f"{len(grid.traced):,} of the {grid.group_count:,} work-groups of {entry} traced: "
                "findings and coverage speak only of those."
            )
        if stage.launch.local_size is None and not stage.entry.requires_size:
            yield (
                f"{entry} leaves its local size to the driver; the trace used "
                f"{format_shape(grid.local_size)}."
            )
