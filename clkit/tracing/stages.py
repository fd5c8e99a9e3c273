"""Prepare each launch of a plan for tracing: its rewritten kernel, its grid, and its memory."""

import math
import numbers
from dataclasses import dataclass, replace
from typing import NamedTuple

from clkit.errors import ArgumentError, BuildError, Unsupported
from clkit.layouts import Layout
from clkit.runtime.arguments import check_edited_launch
from clkit.runtime.compiler import Compiler
from clkit.runtime.devices.device import Device
from clkit.runtime.grid import Limits, launchable_local_size
from clkit.runtime.plan import Buffer, Launch, Local, Plan
from clkit.runtime.programs import Built
from clkit.tracing.grid import Grid, choose_local_size
from clkit.tracing.sites import Entry, Instrumented, Variable


class Region(NamedTuple):
    """Memory that a pointer can lead into: a plan's buffer, or a local or constant array."""

    name: str
    space: str
    layout: Layout
    itemsize: int
    buffer: Buffer | None = None

    @property
    def nbytes(self) -> int:
        return self.layout.size * self.itemsize


NOWHERE = Region("no buffer", "global", Layout.plain((0,)), 1)


@dataclass(frozen=True, eq=False)
class Stage:
    """One launch. `bound` holds the region of each pointer argument, and None for a value."""

    number: int
    launch: Launch
    program: Instrumented
    grid: Grid
    regions: tuple[Region, ...]
    bound: tuple[int | None, ...]

    @property
    def entry(self) -> Entry:
        return self.program.entries[self.launch.entry]

    @property
    def may_diverge(self) -> bool:
        sides = (*self.grid.local_size, 1, 1)
        return any(sides[axis] > 1 for axis in self.entry.doubtful_axes)


def prepare(plan: Plan, number: int, device: Device) -> Stage:
    launch = plan.launches[number]
    launch = replace(launch, source=launch.source._traceable())
    program = _instrumented(launch, device)
    entry = program.entries[launch.entry]
    if len(entry.parameters) != len(launch.arguments):
        raise ArgumentError(
            f"{launch.entry} takes {len(entry.parameters)} arguments, but the plan passes "
            f"{len(launch.arguments)}. Keep the kernel's parameters as they were."
        )
    if launch._original is not None:
        check_edited_launch(launch, device)

    limits = Limits(device.max_work_group_size, None, 0)
    if entry.requires_size and launch.local_size is None:
        limits = _build(launch, device).kernels[launch.entry]
    whole = launch.global_size
    group = launchable_local_size(launch.entry, whole, launch.local_size, limits, device)
    group = group or choose_local_size(
        whole, min(limits.work_group_size, *device.max_work_item_sizes)
    )
    grid = Grid(whole, group, range(math.prod(whole) // math.prod(group)))
    return Stage(number, launch, program, grid, *_regions(plan, launch, entry))


def _instrumented(launch: Launch, device: Device) -> Instrumented:
    from clkit.tracing.instrumenting import instrument

    # Where the source is at fault, the driver's own complaint is the better one.
    try:
        program = instrument(launch._program, (*launch.options, "-DCLKIT_TRACING"), device)
    except (Unsupported, BuildError):
        _build(launch, device)
        raise
    if launch.entry in program.entries:
        return program
    kernels = _build(launch, device).kernels
    if launch.entry not in kernels:
        raise BuildError(
            f"{launch.source.name} must define the kernel {launch.entry}, but it has "
            f"{', '.join(kernels) or 'no kernel under these defines'}."
        )
    reason = program.refusals.get(launch.entry, "libclang does not find it in the source.")
    raise Unsupported(f"Cannot trace {launch.entry}.\n{reason}")


def _build(launch: Launch, device: Device) -> Built:
    return Compiler(device, launch.options).build(launch._program)


def _regions(
    plan: Plan, launch: Launch, entry: Entry
) -> tuple[tuple[Region, ...], tuple[int | None, ...]]:
    regions = [NOWHERE, *map(_declared, entry.variables)]
    known: dict[str, int] = {}  # A buffer that is passed twice is one region.
    bound: list[int | None] = []
    for place, (pointer, value) in enumerate(zip(entry.parameters, launch.arguments, strict=True)):
        if pointer is None and not isinstance(value, str | Local):
            bound.append(None)
        elif pointer and pointer.space == "local" and isinstance(value, Local):
            rows, rest = divmod(value.count, math.prod(pointer.row))
            layout = Layout.plain((value.count,) if rest else (rows, *pointer.row))
            regions.append(Region(pointer.name, "local", layout, value.dtype.itemsize))
            bound.append(len(regions) - 1)
        elif pointer and pointer.space != "local" and isinstance(value, str):
            buffer = plan.buffer(value)
            if buffer.name not in known:
                known[buffer.name] = len(regions)
                itemsize = buffer.dtype.itemsize
                regions.append(Region(buffer.name, "global", buffer.layout, itemsize, buffer))
            bound.append(known[buffer.name])
        else:
            wanted = f"a {pointer.space} pointer" if pointer else "a value"
            raise ArgumentError(
                f"Parameter {place + 1} of {launch.entry} is {wanted}, but the plan passes "
                f"{value!r}."
            )
    return tuple(regions), tuple(bound)


def _declared(variable: Variable) -> Region:
    return Region(variable.name, variable.space, Layout.plain(variable.shape), variable.itemsize)


def launch_number(plan: Plan, launch: object) -> int:
    """A launch's place in the plan, given that or its kernel's name."""
    entries = [one.entry for one in plan.launches]
    if isinstance(launch, str) and entries.count(launch) == 1:
        return entries.index(launch)
    if isinstance(launch, numbers.Integral) and -len(entries) <= int(launch) < len(entries):
        return int(launch) % len(entries)
    choices = ", ".join(f"{place} ({entry})" for place, entry in enumerate(entries))
    raise ArgumentError(f"launch={launch!r} does not name one launch. Give one of: {choices}.")
