"""A plan's launches as the interpreter runs them: their grids, their memory, and their order."""

import math
import numbers
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clkit.errors import ArgumentError, Unsupported
from clkit.interpreter import memory as interpreted
from clkit.interpreter.launching import Call, Execution, Memory
from clkit.interpreter.record import Record
from clkit.interpreter.stops import Allowance, Divergence, Overrun
from clkit.interpreter.tree import Node
from clkit.layouts import Layout
from clkit.runtime import handover
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer, Launch, Local, Plan
from clkit.source.text import Line
from clkit.tracing.grid import Grid

MAX_WORK_ITEMS = 2**25
MAX_FAULTS = 20_000_000  # bad accesses, in a launch that is run but not traced


class Region(NamedTuple):
    """Memory that a pointer can lead into: a plan's buffer, or an array in the source."""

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
    """Launch `number` of a plan. Its findings are one to a line, or else `by_expression`."""

    plan: Plan
    number: int
    call: Call
    grid: Grid
    by_expression: bool = False

    @property
    def launch(self) -> Launch:
        return self.plan.launches[self.number]

    def line(self, node: Node) -> Line:
        return self.call.kernel.program.origin(node.line)

    def place(self, node: Node) -> tuple[object, ...]:
        """Faults of one kind, in one buffer and at one place, make one finding."""
        return *self.line(node)[:2], node.text * self.by_expression

    def regions(self, execution: Execution) -> tuple[Region, ...]:
        return (NOWHERE, *map(self._region, execution.regions[1:]))

    def _region(self, region: interpreted.Region) -> Region:
        variable = region.variable
        if variable is None:
            buffer = self.plan.buffer(region.name)
            return Region(buffer.name, "global", buffer.layout, buffer.dtype.itemsize, buffer)
        if variable.type.kind != "pointer" or not variable.is_parameter or region.space != "local":
            shape, element = variable.type.innermost
            return Region(region.name, region.space, Layout.plain(shape), element.size)
        given = self.launch.arguments[self.call.kernel.parameters.index(variable)]
        assert isinstance(given, Local)
        row = variable.type.element.innermost[0]
        rows, rest = divmod(given.count, math.prod(row))
        layout = Layout.plain((given.count,) if rest else (rows, *row))
        return Region(region.name, "local", layout, given.dtype.itemsize)


def prepare(plan: Plan, number: int, device: Device) -> Stage:
    call = handover.prepare(plan.launches[number], device)
    groups = range(math.prod(call.group_counts))
    grid = Grid(call.global_size, call.local_size, groups, call.global_offset)
    return Stage(plan, number, call, grid)


def refuse_huge(plan: Plan, items: int) -> None:
    if items > MAX_WORK_ITEMS:
        narrower = ", launch=0" if len(plan.launches) > 1 else ""
        raise Unsupported(
            f"Tracing {plan.name} would run {items:,} work-items, and the limit is "
            f"{MAX_WORK_ITEMS:,}. Trace only some work-groups, as in "
            f"clkit.trace(plan, groups=[0]{narrower}), or use smaller arrays."
        )


def run_unseen(
    plan: Plan, number: int, device: Device, memory: dict[str, Memory], allowance: Allowance
) -> dict[str, Memory]:
    """Run a whole launch, only for what it leaves in memory. The device runs clkit's own."""
    launch = plan.launches[number]
    if launch.builtin and device.kind != "interpreter":
        given = map(plan.buffer, dict.fromkeys(launch._buffers))
        buffers = tuple(replace(b, contents=memory[b.name].data.view(b.dtype)) for b in given)
        with Plan(buffers, (launch,), device, name=plan.name).load() as loaded:
            loaded.run()
            after = {b.name: loaded.read(b.name, packed=True).view(np.uint8) for b in buffers}
        return memory | {name: Memory(data) for name, data in after.items()}
    return interpret_unseen(plan, number, device, memory, allowance).memory


def interpret_unseen(
    plan: Plan, number: int, device: Device, memory: dict[str, Memory], allowance: Allowance
) -> Execution:
    stage = prepare(plan, number, device)
    refuse_huge(plan, stage.grid.slots)
    record, groups = Record(MAX_FAULTS, faults_only=True), stage.grid.traced
    execution = Execution(stage.call, memory, record, allowance).run(groups)
    stop = execution.stop
    if isinstance(stop, Overrun) and stop.reason != "accesses":
        raise handover.timeout(stage.call, groups, stop, allowance.seconds)
    if stop:
        fault = "a divergent barrier" if isinstance(stop, Divergence) else "too many bad accesses"
        raise Unsupported(
            f"Launch {number} ({stage.launch.entry}) has to run whole, and it has {fault}. See "
            f"clkit.trace(plan, launch={number})."
        )
    return execution


def launch_number(plan: Plan, launch: object) -> int:
    """A launch's place in the plan, given that or its kernel's name."""
    entries = [one.entry for one in plan.launches]
    if isinstance(launch, str) and entries.count(launch) == 1:
        return entries.index(launch)
    if isinstance(launch, numbers.Integral) and -len(entries) <= int(launch) < len(entries):
        return int(launch) % len(entries)
    choices = ", ".join(f"{place} ({entry})" for place, entry in enumerate(entries))
    raise ArgumentError(f"launch={launch!r} does not name one launch. Give one of: {choices}.")
