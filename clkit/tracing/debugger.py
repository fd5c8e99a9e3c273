"""clkit.debug: step one work-group through a kernel, forwards and backwards."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from clkit._arguments import ByName, whole
from clkit._display import Table, text_table
from clkit._drawing import draw
from clkit.errors import ArgumentError, Unsupported
from clkit.interpreter.control import BARRIERS
from clkit.interpreter.journal import MAX_BYTES, Journal, JournalMachine, Moment
from clkit.interpreter.launching import Execution, Memory
from clkit.interpreter.memory import HALF_REGION, REGION_SHIFT, Region
from clkit.interpreter.record import Record
from clkit.interpreter.stops import Allowance, Divergence, Overrun
from clkit.interpreter.tree import CType, Variable
from clkit.layouts.samplers import Sampler
from clkit.runtime import handover
from clkit.runtime.handover import format_value
from clkit.runtime.plan import Plan, poison
from clkit.source.text import Line
from clkit.tracing.grid import flat_id
from clkit.tracing.log import Log
from clkit.tracing.stages import MAX_FAULTS, Stage, launch_number, prepare, run_unseen
from clkit.tracing.tracer import allowance_for

MAX_STEPS = 100_000
_FIRST_STEPS, _GROWTH = 2000, 4
_ROWS_SHOWN, _VALUES_SHOWN, _CONTEXT = 16, 4, 2


def debug(plan: Plan, group: Any = 0, launch: int | str | None = None) -> "Stepper":
    """Stop one work-group before its first statement. `launch` is by default the plan's first.

    Earlier launches run whole. Of this launch, only that work-group runs.
    """
    allowance = allowance_for("debug", plan)
    number = launch_number(plan, 0 if launch is None else launch)
    stage = prepare(plan, number, plan.device)
    chosen = flat_id("group", group, stage.grid.group_counts)
    memory = handover.initial_memory(plan.buffers)
    for earlier in range(number):
        memory = run_unseen(plan, earlier, plan.device, memory, allowance)
    return Stepper(replace(stage, grid=replace(stage.grid, traced=(chosen,))), memory)


def at_first_fault(log: Log, item: int) -> tuple[str, dict[str, Any]] | None:
    """Who in this item's work-group first makes a bad access, and their whole numbers then."""
    grid = replace(log.grid, traced=(int(log.grid.group(log.grid.slot(item))),))
    stepper = Stepper(replace(log.stage, grid=grid), log.before, 0).step(MAX_STEPS - 1)
    record = stepper._execution.record
    if not record.accesses:
        return None
    slot = (record.strays[0].slots if record.strays else record.slots(record.table()[0]["lanes"]))[
        0
    ]
    numbers = (v for v in stepper._visible() if v.type.kind == "scalar" and not v.type.is_float)
    found = ((v.name, *stepper._values(v)) for v in numbers)
    return grid.item_name(slot), {name: x[slot] for name, x, unset in found if not unset[slot]}


class Stepper:
    """A work-group that has stopped before a statement. Each move returns the stepper itself.

    `position` counts the statements behind it. Work-items are in order of flattened local id, and
    `items` holds their flattened global ids.
    """

    def __init__(self, stage: Stage, memory: dict[str, Memory], _faults: int = MAX_FAULTS) -> None:
        self._faults = _faults  # how many bad accesses to let pass
        self._stage, self._memory, self.position = stage, memory, 0
        self.items: np.ndarray = stage.grid.item(np.arange(stage.grid.group_size))
        self._record(_FIRST_STEPS)
        self._go(0)
        self._has_moved = self._hides_unset = False

    # Moving

    def step(self, count: int = 1) -> Self:
        """Run the next statement, in the work-items that are active. A call is stepped into."""
        return self._go(self.position + whole("count", count, 0, 2**62))

    def back(self, count: int = 1) -> Self:
        """Undo the last statement."""
        return self._go(max(self.position - whole("count", count, 0, 2**62), 0))

    def run_to(self, line: int, *, file: str | None = None) -> Self:
        """Go on until a statement on this line is next, or to the end."""
        kernel = self._stage.call.kernel
        wanted = file or self._stage.launch.source.name, whole("line", line, 1, 2**31)
        nodes = {node for node in kernel.compiler.scopes if self._stage.line(node)[:2] == wanted}
        if not nodes:
            places = {self._stage.line(node)[:2] for node in kernel.compiler.scopes}
            near = sorted(places, key=lambda p: (p[0] != wanted[0], abs(p[1] - line), p[1]))[:2]
            choices = " or ".join(f"{name}:{number}" for name, number in sorted(near))
            raise ArgumentError(
                f"{kernel.name} has no statement at {wanted[0]}:{line}. Try {choices}."
            )
        return self._seek(lambda position: self._journal.moments[position].node in nodes)

    def run_to_barrier(self) -> Self:
        """Go on until a barrier is next, or to the end."""
        return self._seek(lambda position: self._journal.moments[position].node.detail in BARRIERS)

    def run_until(self, condition: Callable[[Self], Any]) -> Self:
        """Go on until `condition(stepper)` is true, for any work-item, or to the end.

        Where it asks for a variable that is not in scope or has no value, it counts as false.
        """
        if not callable(condition):
            raise ArgumentError(
                f"condition is {condition!r}; give a function of the stepper, such as "
                "lambda s: s.variables['sum'] > 1."
            )
        missing: list[KeyError | None] = []

        def holds(position: int) -> bool:
            try:
                self._hides_unset = True
                answer = bool(np.any(condition(self._go(position))))
            except KeyError as error:
                missing[:] = missing or [error]
                return False
            finally:
                self._hides_unset = False
            missing[:] = [None]
            return answer

        start = self.position
        self._seek(holds)
        if missing and missing[0]:  # It never could be asked, so the name is most likely wrong.
            self._go(start)
            raise missing[0]
        return self

    # Looking

    @property
    def finished(self) -> bool:
        return self._moment is None

    @property
    def line(self) -> int | None:
        """The line of the next statement, or None at the end."""
        return self._line.number if self._line else None

    @property
    def file(self) -> str | None:
        return self._line.file if self._line else None

    @property
    def active(self) -> np.ndarray:
        """For each work-item, whether it runs the next statement."""
        return self._moment.active.copy() if self._moment else np.zeros(len(self.items), bool)

    @property
    def variables(self) -> dict[str, np.ndarray]:
        """The private variables in scope, each with a row for every work-item.

        One that has no value yet holds NaN, or for an integer the bytes 0x55. A pointer, an image
        or a sampler is text.
        """
        found = ((variable.name, *self._values(variable)) for variable in self._visible())
        return ByName(
            (name, np.ma.array(values, mask=unset) if self._hides_unset and unset.any() else values)
            for name, values, unset in found
        )

    def memory(self, name: str) -> np.ndarray:
        """A local, constant or global array as it stands, in its logical shape."""
        for region, shown in zip(self._execution.regions[1:], self._regions[1:], strict=True):
            if region.name == name and region.variable and region.space != "private":
                c_type = region.variable.type
                c_type = c_type.element if region.variable.is_parameter else c_type
                values = _contents(region, c_type)[0]
                return values if region.variable.is_parameter else values[0]
            if shown.buffer and name in (region.name, *self._aliases_of(region.name)):
                return shown.layout.unpack(region.contents.data.view(shown.buffer.dtype)).copy()
        names = ", ".join(r.name for r in self._regions[1:] if r.space != "private")
        raise ArgumentError(f"{self._stage.launch.entry} has no array {name!r}. It has: {names}.")

    @property
    def printed(self) -> str:
        """What printf has written so far."""
        return "".join(self._execution.record.printed[: self._moment and self._moment.printed])

    def __repr__(self) -> str:
        tables = (text_table(*table) for table in self._tables())
        listing = (f"{mark:2}{number:4} | {text}" for mark, number, text in self._listing())
        return "\n\n".join(["\n".join([self._headline(), *listing]), *tables])

    def _repr_html_(self) -> str:
        return draw(self, view="viewer")._repr_html_()

    # The record

    def _record(self, steps: int) -> None:
        """Run from the start again. A longer record is made only when a move needs it."""
        stage, self._journal = self._stage, Journal(min(steps, MAX_STEPS))
        record = Record(self._faults, faults_only=True)
        self._execution = Execution(stage.call, self._memory, record, Allowance())
        self._execution.run(stage.grid.traced, partial(JournalMachine, journal=self._journal))
        self._regions = stage.regions(self._execution)

    def _reaches(self, position: int) -> bool:
        """Whether a statement is run at this position."""
        while position >= len(self._journal.moments):
            stop, length = self._execution.stop, len(self._journal.moments)
            if not isinstance(stop, Overrun) or stop.reason != "recording":
                return False
            if length < self._journal.most_moments or length == MAX_STEPS:
                self._journal.seek(self.position)
                loop = stop.loop and self._describe(stop)
                raise Unsupported(
                    f"debug can record {MAX_STEPS:,} statements and {MAX_BYTES >> 20} MiB of their "
                    f"changes, and this work-group passes that after {length:,} statements. Use "
                    f"smaller arrays.\n{loop or ''}".strip()
                )
            self._record(max(_GROWTH * length, position + 1))
        return True

    def _go(self, position: int) -> Self:
        self.position = position if self._reaches(position) else len(self._journal.moments)
        self._journal.seek(self.position)
        self._has_moved = True
        return self

    def _seek(self, is_wanted: Callable[[int], bool]) -> Self:
        position = self.position + self._has_moved  # The very first statement counts too.
        while self._reaches(position) and not is_wanted(position):
            position += 1
        return self._go(position)

    @property
    def _moment(self) -> Moment | None:
        moments = self._journal.moments
        return moments[self.position] if self.position < len(moments) else None

    @property
    def _line(self) -> Line | None:
        return self._moment and self._stage.line(self._moment.node)

    def _aliases_of(self, name: str) -> list[str]:
        return [alias for alias, target in self._stage.plan._aliases.items() if target == name]

    def _visible(self) -> list[Variable]:
        """At the end, those that the last statement could see."""
        moments, found = self._journal.moments, dict[str, Variable]()
        last = moments[min(self.position, len(moments) - 1)] if moments else None
        scope = last and self._stage.call.kernel.compiler.scopes[last.node]
        while scope:
            found.setdefault(scope.variable.name, scope.variable)
            scope = scope.outer
        return [v for v in reversed(found.values()) if v.space == "private" and v.name]

    def _variables(self) -> list[Variable]:
        """All that any statement so far could see."""
        scopes, found = self._stage.call.kernel.compiler.scopes, dict[Variable, None]()
        for scope in map(scopes.get, dict.fromkeys(m.node for m in self._journal.moments)):
            while scope and scope.variable not in found:
                found[scope.variable], scope = None, scope.outer
        return [v for v in found if v.space == "private" and v.name]

    def _values(self, variable: Variable) -> tuple[np.ndarray, np.ndarray]:
        """A variable in each work-item, and which of its numbers have no value."""
        c_type, journal, count = variable.type, self._journal, len(self.items)
        if variable.in_memory:
            region = self._execution.regions[self._execution.addresses[variable] >> REGION_SHIFT]
            values, unset = _contents(region, c_type)
        else:
            values = journal.values.get(
                variable, np.zeros((*c_type.rows, count), c_type.dtype)
            ).T.copy()
            unset = journal.unset.get(variable, np.ones(count, bool))
            unset = np.broadcast_to(unset, values.T.shape).T
            values[unset] = poison(values.dtype)
        if c_type.kind in ("pointer", "image", "sampler"):
            texts = {n: self._text(n, c_type) for n in set(values.tolist())}
            values = np.where(unset, "?", np.array([texts[n] for n in values.tolist()], object))
        return values, unset

    def _text(self, value: int, c_type: CType) -> str:
        if c_type.kind == "sampler":
            return str(Sampler._from_bits(value))
        return self._pointer_text(value, c_type.element.size if c_type.element else 1)

    def _pointer_text(self, pointer: int, size: int) -> str:
        number = pointer + HALF_REGION >> REGION_SHIFT
        if number not in self._execution.targets:
            return hex(pointer) if pointer else "NULL"
        name = self._execution.targets[number].region.name
        offset = pointer - (number << REGION_SHIFT)
        distance = f"{abs(offset)} bytes" if offset % size else abs(offset) // size
        return name + f" {'+-'[offset < 0]} {distance}" * bool(offset)

    # Showing

    def _describe(self, stop: Overrun) -> str:
        if stop.loop is None:
            return "It makes too many bad accesses."
        where = self._stage.call, self._stage.grid.traced
        return handover.describe_loop(*where, stop.loop, endless=stop.reason == "endless")

    def _headline(self) -> str:
        stage = self._stage
        who = f"{stage.launch.entry}, group {stage.grid.group_name(0)}, step {self.position:,}"
        if self._line:
            count = f"{self.active.sum()} of {len(self.items)} work-items"
            return f"{who}: {count} are about to run line {self.line} of {self.file}."
        return f"{who}: {self._ending()}"

    def _ending(self) -> str:
        stage, stop = self._stage, self._execution.stop
        if isinstance(stop, Divergence):
            return (
                f"stuck. Its work-items disagree about `{stop.node.text}` on line "
                f"{stage.line(stop.node).number}; {stop.came.sum()} of {len(self.items)} reach it."
            )
        return f"stopped.\n{self._describe(stop)}" if isinstance(stop, Overrun) else "finished."

    def _listing(self) -> list[tuple[str, int, str]]:
        here, program = self._line, self._stage.call.kernel.program
        near = {
            line.number: line.written.expandtabs(4)
            for line in program.lines[::-1]
            if here and line.file == here.file and abs(line.number - here.number) <= _CONTEXT
        }
        return [("→" * (n == self.line), n, near[n]) for n in sorted(near)]

    def _tables(self) -> list[Table]:
        return [table for table in (self._variable_table(), self._local_table()) if table[1]]

    def _variable_table(self) -> Table:
        active, grid = self.active, self._stage.grid
        # Both ends of each run of active or waiting work-items matter most, and then the first few.
        edges = np.flatnonzero(np.diff(active))
        edges = edges if len(edges) <= _ROWS_SHOWN // 4 else edges[:0]
        telling = dict.fromkeys(
            [0, len(active) - 1, *np.ravel([edges, edges + 1], "F"), *range(len(active))]
        )
        shown = sorted(list(telling)[:_ROWS_SHOWN])
        columns = {}
        for variable in self._visible():
            values, unset = self._values(variable)
            if not (
                variable.is_parameter
                and variable.type.kind in ("pointer", "image")
                and values[0] == variable.name
            ):
                columns[variable.name] = [_cell(values[n], unset[n]) for n in shown]
        rows: list[list[object]] = []
        for row, n in enumerate(shown):
            rows += [["…", *[""] * (len(columns) + 1)]] * bool(row and n > shown[row - 1] + 1)
            rows.append(
                [grid.item_name(n), "yes" if active[n] else "", *(c[row] for c in columns.values())]
            )
        return ["work-item", "active", *columns], rows

    def _local_table(self) -> Table:
        rows = []
        for region in self._execution.regions:
            if region.space == "local" and (variable := region.variable):
                c_type = variable.type.element if variable.is_parameter else variable.type
                values, unset = _contents(region, c_type)
                written = f"{np.count_nonzero(~unset):,} of {unset.size:,}"
                rows.append([region.name, written, _cell(values, unset, _ROWS_SHOWN)])
        return ["local memory", "written", "values"], rows


def _contents(region: Region, c_type: CType) -> tuple[np.ndarray, np.ndarray]:
    """A region's copies as values of a type, one after another; and which numbers are unset."""
    dtype = c_type.stored_as
    if not dtype.itemsize:
        return np.zeros((1, 0)), np.zeros((1, 0), bool)

    def whole_values(data: np.ndarray) -> np.ndarray:
        copies = data.reshape(-1, region.stride or region.nbytes)
        return copies[:, : region.nbytes // dtype.itemsize * dtype.itemsize].copy().ravel()

    values = np.frombuffer(whole_values(region.contents.data), dtype)
    flags = region.unset.data if region.unset else np.zeros_like(region.contents.data)
    unset = np.asarray(whole_values(flags).reshape(*values.shape, -1).all(axis=-1))
    if not values.dtype.names:
        values[unset] = poison(values.dtype)
    element = c_type.innermost[1]
    kept = (..., slice(element.length)) if element.kind == "vector" else ...
    return values[kept], unset[kept]


def _cell(values: Any, unset: Any, most: int = _VALUES_SHOWN) -> str:
    pairs = zip(np.ravel(values)[:most], np.ravel(unset), strict=False)
    texts = ["?" if missing else format_value(value) for value, missing in pairs]
    text = ", ".join(texts + ["…"] * (np.size(values) > most))
    return f"({text})" if np.ndim(values) else text
