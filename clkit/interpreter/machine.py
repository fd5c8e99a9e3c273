"""The state of one batch of work-groups, and the few things that compiled code asks of it.

Every value is made, moved, loaded and stored through these methods. So a subclass can watch:
flow.py follows where values come from, and journal.py notes what each statement changes.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from clkit.interpreter import memory
from clkit.interpreter.lanes import Batch, Lanes, Register, Value, narrowed, settled, widened
from clkit.interpreter.memory import HALF_REGION, REGION_SHIFT, Region
from clkit.interpreter.record import (
    BAD_INDEX,
    GOOD,
    MISALIGNED,
    OUT_OF_BOUNDS,
    UNIFORM,
    Meeting,
    Pattern,
    Site,
    Stray,
    step,
)
from clkit.interpreter.stops import Divergence, Overrun
from clkit.interpreter.tree import CType, Node, Variable

if TYPE_CHECKING:
    from clkit.interpreter.control import Code, Going, Turn
    from clkit.interpreter.launching import Execution
    from clkit.interpreter.loops import Loop, Progress

Evaluate = Callable[["Machine"], Value]


class Part(NamedTuple):
    """Those `chosen` of the active lanes (None for all) reach `places` of a region's bytes."""

    chosen: np.ndarray | None
    region: Region
    places: Value


class Row(NamedTuple):
    """What `node` indexes. With no `array`, it is whatever a pointer leads to, and has no ends."""

    node: Node
    stride: int
    array: Node | None = None
    name: str = ""  # if not the array's text
    space: str = ""
    length: int = 0


class Registers(dict[Variable, Register]):
    def __init__(self, everyone: Lanes, first_value: Callable[[Variable], Value]) -> None:
        self._everyone, self._first_value = everyone, first_value

    def __missing__(self, variable: Variable) -> Register:
        self[variable] = Register(self._everyone, self._first_value(variable))
        return self[variable]


class Machine:
    """`lanes` are the active ones. `groups` holds the flattened id of each work-group."""

    def __init__(self, execution: "Execution", batch: Batch, groups: np.ndarray) -> None:
        self.execution, self.batch, self.groups = execution, batch, groups
        self.record, self.regions = execution.record, execution.regions
        self.targets = execution.targets
        self.allowance, self.addresses = execution.allowance, execution.addresses
        self.lanes = batch.everyone
        self.registers = Registers(self.lanes, lambda variable: variable.type.zero)
        self.unset = Registers(self.lanes, lambda variable: np.True_)
        self.calls: tuple[int, ...] = ()  # the sites of those under way
        self.loops: list[dict[Loop, Progress]] = []  # for each function that is under way
        self.events = 0
        # For each lane: where it last tried an atomic exchange, and how often in a row it failed.
        self.contested, self.losses = np.zeros((2, batch.width), np.int64)

    @property
    def caller(self) -> int:
        """One more than the site of the kernel's own call that is under way, or 0."""
        return self.calls[0] + 1 if self.calls else 0

    # Values

    def compute(self, node: Node, function: Callable[..., Value], *operands: Value) -> Value:
        """Each component of the result comes from the same component of the operands."""
        return function(*operands)

    def blend(self, node: Node, function: Callable[..., Value], *operands: Value) -> Value:
        """Each component of the result comes from all of theirs."""
        return function(*operands)

    def move(self, function: Callable[..., Value], *operands: Value) -> Value:
        """The function only rearranges components and lanes."""
        return function(*operands)

    def derive(self, function: Callable[..., Value], *operands: Value) -> Value:
        """For addresses and truth values, whose history nobody follows."""
        return function(*operands)

    def by_lanes(self, node: Node, evaluate: Evaluate) -> Value:
        """For an expression that uses more of the machine than its methods."""
        return evaluate(self)

    def reinterpret(self, node: Node, value: Value) -> Value:
        return same_bytes(value, node.children[0].type, node.type)

    def plain(self, node: Node, value: Value, use: str) -> Value:
        """The value decides something: its `use` is "branch", "address" or "selection"."""
        return value

    def chosen_by(self, node: Node, selector: Value, value: Value) -> Value:
        """Each component of the value was picked by the selector's, and not made from it."""
        return value

    def undefined(self, node: Node, c_type: CType) -> Value:
        """A value that the specification leaves open."""
        self.record.doubtful_lanes.add(self.lanes.number)
        return c_type.zero

    # Variables

    def read(self, variable: Variable) -> Value:
        return self.registers[variable].read(self.lanes)

    def write(self, node: Node, variable: Variable, value: Value) -> None:
        self.registers[variable].write(self.lanes, value)
        if variable.starts_unset:
            self.unset[variable].write(self.lanes, np.False_)

    def read_if_set(self, node: Node, variable: Variable) -> Value:
        unset = self.unset[variable].read(self.lanes)
        if unset is not np.False_ and unset.any():
            self.doubt(node, variable, unset)
        return self.read(variable)

    def doubt(self, node: Node, variable: Variable, who: Value = np.True_) -> None:
        """Some of the active lanes read it while it has no value."""
        self.record.doubtful_lanes.add(self.lanes.number)
        if variable not in self.record.doubtful_reads:
            slot = self.batch.first + int(self.lanes.index[who.argmax()])
            self.record.doubtful_reads[variable] = node, self.caller, slot

    def garbage(self, variable: Variable) -> Value:
        """What a register holds until it is set."""
        return variable.type.zero

    def forget(self, node: Node, variable: Variable) -> None:
        if variable.in_memory:
            self.region_of(variable).forget(self.lanes)
        else:
            self.registers[variable].write(self.lanes, self.garbage(variable))
            self.unset[variable].write(self.lanes, np.True_)

    def clear(self, variable: Variable) -> None:
        """Fill a variable in memory with zeros."""
        self.region_of(variable).clear(self.lanes)

    def region_of(self, variable: Variable) -> Region:
        return self.regions[self.addresses[variable] >> REGION_SHIFT]

    # Memory

    def element(self, row: Row, first: Value, index: Value) -> Value:
        """A pointer to an element of a row. One past its ends is recorded, and marked as bad."""
        if row.array is None:
            return memory.advanced(row.stride, first, index)
        if not index.ndim and 0 <= (at := int(index)) < row.length:
            return first + at * row.stride
        wide: Value = np.int64(index)
        outside = (wide < 0) | (wide >= row.length)
        if verdict(outside) is False:
            return first + wide * row.stride
        lanes = self.lanes.where(outside) if wide.ndim else self.lanes
        name = row.name or row.array.text
        self.stray(row.node, lanes, name, row.space, row.length, int(wide[outside].flat[0]))
        return memory.advanced(row.stride, first, wide) | outside * memory.BAD_INDEX_MARK

    def locate(self, site: Site, pointer: Value) -> list[Part]:
        """Record an access, and say where its good lanes land."""
        lanes, (first, end) = self.lanes, site.span
        address = int(pointer[0] if pointer.ndim else pointer)
        number = address + HALF_REGION >> REGION_SHIFT
        if number in self.targets:
            (region, low, high), offset = self.targets[number], address - (number << REGION_SHIFT)
            pattern = self.record.pattern(site, pointer - address) if pointer.ndim else UNIFORM
            inside = low - first - pattern.lowest <= offset <= high - end - pattern.highest
            if inside and not (offset | pattern.bits | region.alignment) & site.alignment - 1:
                if region.space != "private":
                    self._log(site, region, GOOD, lanes, offset, pattern)
                places = offset + site.cells
                if region.stride:
                    places = places + region.start(lanes)
                return [Part(None, region, places + pattern.offsets if pointer.ndim else places)]
        return list(self._locate_each(site, widened(pointer, lanes.count)))

    def _locate_each(self, site: Site, pointer: np.ndarray) -> Iterator[Part]:
        """The lanes are in several regions, or some are at fault."""
        marks = np.where(pointer > 0, pointer + HALF_REGION, 0)
        marks &= memory.BAD_INDEX_MARK | memory.MISALIGNED_MARK
        numbers = pointer - marks + HALF_REGION >> REGION_SHIFT
        offsets = pointer - marks - (numbers << REGION_SHIFT)
        numbers[~np.isin(numbers, list(self.targets))] = 0
        for number in np.unique(numbers).tolist():
            region, low, high = self.targets.get(number, (self.regions[0], 0, 0))
            askew = (
                offsets | region.alignment
            ) & site.alignment - 1 | marks & memory.MISALIGNED_MARK
            outside = (offsets + site.span[0] < low) | (offsets + site.span[1] > high)
            faults = [outside, marks & memory.BAD_INDEX_MARK != 0, askew != 0]
            statuses = np.select(faults, [OUT_OF_BOUNDS, BAD_INDEX, MISALIGNED], GOOD)
            if region.space == "private":  # Its alignment is the compiler's business.
                statuses[statuses == MISALIGNED] = GOOD
            for status in np.unique(statuses[numbers == number]).tolist():
                chosen = (numbers == number) & (statuses == status)
                lanes, ours = self.lanes.where(chosen), offsets[chosen]
                if region.space != "private":
                    if status == OUT_OF_BOUNDS and number != region.number:
                        self.record.left_windows[len(self.record)] = low, high
                    pattern = self.record.pattern(site, ours - ours[0])
                    self._log(site, region, status, lanes, int(ours[0]), pattern)
                elif status == OUT_OF_BOUNDS and not marks[chosen].all():
                    self._ran_off(site, region, lanes, int(ours[0]))
                if status == GOOD:
                    yield Part(chosen, region, settled(ours) + region.start(lanes) + site.cells)

    def _ran_off(self, site: Site, region: Region, lanes: Lanes, offset: int) -> None:
        assert region.variable is not None
        size = region.variable.type.innermost[1].size
        index = (offset + site.span[0] if offset < 0 else max(offset, region.nbytes)) // size
        self.stray(site.node, lanes, region.name, "private", region.nbytes // size, index)

    def stray(
        self, node: Node, lanes: Lanes, array: str, space: str, length: int, index: int
    ) -> None:
        slots = self.batch.first + lanes.index
        self.record.strays.append(Stray(node, self.caller, slots, array, space, length, index))
        self.count_accesses(lanes.count)

    def _log(
        self, site: Site, region: Region, status: int, lanes: Lanes, offset: int, pattern: Pattern
    ) -> None:
        record = self.record
        if status != GOOD or not (site.silent or record.faults_only):
            kept = pattern.number or record.keep(pattern)
            facts = site.number, self.caller, region.number, status, lanes.number, kept
            record.steps += step(*facts, offset)
            self.count_accesses(lanes.count)

    def count_accesses(self, accesses: int) -> None:
        self.record.accesses += accesses
        if self.record.accesses > self.record.limit:
            raise Overrun("accesses")

    def load(self, site: Site, parts: list[Part]) -> Value:
        """A bad read gives zero."""
        for part in parts:
            region = part.region
            if region.unset is not None and _any(region.unset_at(site, part.places)):
                if not (region.variable and region.space == "private"):
                    self.record.early_reads.add((site.number, region.number))
                elif (unset := self.unset_private(site, [part])).any():
                    self.doubt(site.node, region.variable, np.atleast_2d(unset).any(axis=0))
        if len(parts) == 1 and parts[0].chosen is None:
            return parts[0].region.read(site, parts[0].places)
        return self.gather(site.type, parts, lambda region, places: region.read(site, places))

    def unset_private(self, site: Site, parts: list[Part]) -> Value:
        """For each component of a load, whether it is private memory that nothing has set."""

        def is_unset(region: Region, places: Value) -> Value:
            return region.space == "private" and region.unset_at(site, places) != 0

        unset = self.gather(site.type, parts, is_unset, bool)
        return unset & site.type.is_filled if site.type.is_aggregate else unset

    def gather(
        self, like: CType, parts: list[Part], read: Callable[..., Value], dtype: Any = None
    ) -> Value:
        value = np.zeros((*like.rows, self.lanes.count), dtype or like.dtype)
        for chosen, region, places in parts:
            value[..., slice(None) if chosen is None else chosen] = read(region, places)
        return settled(value)

    def store(self, site: Site, parts: list[Part], value: Value) -> None:
        """A bad write goes nowhere."""
        if site.space != "private":
            self.record.note_stored(site, value)
        for chosen, region, places in parts:
            region.write(site, places, value if chosen is None else narrowed(value, chosen))

    # Control

    def begin(self, node: Node) -> None:
        """The active lanes are about to run a statement."""
        self.record.statements[node.line, self.lanes.number] += 1
        self.allowance.used += 1

    def call(self, code: "Code", sites: tuple[int, ...]) -> None:
        self.allowance.check()
        calls, self.calls = self.calls, self.calls + sites
        code.run(self)
        self.calls = calls

    def go_round(self, turn: "Turn") -> "Going":
        """The active lanes are about to take another turn of a loop."""
        return turn.head

    def count_flops(self, node: Node, each: int) -> None:
        self.record.flops[node.line] += each * self.lanes.count

    @contextmanager
    def only(self, chosen: np.ndarray) -> Iterator[None]:
        lanes, self.lanes = self.lanes, self.lanes.where(chosen)
        yield
        self.lanes = lanes

    def either(self, test: Value, yes: Evaluate, no: Evaluate) -> Value:
        """Evaluate each side in its own lanes only."""
        agreed = verdict(test)
        if agreed is not None:
            return yes(self) if agreed else no(self)
        with self.only(test):
            first = yes(self)
        with self.only(~test):
            second = no(self)
        if first is None or second is None:
            return None

        def interleave(first: Value, second: Value) -> np.ndarray:
            both = np.empty((*first.shape[:-1], len(test)), first.dtype)
            both[..., test], both[..., ~test] = first, second
            return both

        return self.move(interleave, first, second)

    def assemble(self, node: Node, *arguments: Value) -> None:
        """Stop, unless whole work-groups are here and each agrees on the arguments."""
        lanes, size = self.lanes, self.batch.group_size
        if not lanes.in_whole_groups:
            group = int(np.flatnonzero(lanes.attendance % size)[0])
            came = lanes.mask[group * size : (group + 1) * size]
            raise Divergence(node, self.batch.first + group * size, came)
        for argument in arguments:
            if argument.ndim:
                by_group = argument.reshape(-1, size)
                for lane in lanes.index[(by_group != by_group[:, :1]).ravel()][:1].tolist():
                    first = self.batch.first + lane - lane % size
                    raise Divergence(node, first, np.ones(size, bool), lane % size)

    def meet(self, site: Site, leaders: np.ndarray | slice, value: Value) -> None:
        """Record a barrier, a copy or a wait. `leaders` picks the lanes that speak for the rest."""
        if not self.record.faults_only:
            slots = self.batch.first + self.lanes.index[leaders]
            values = widened(value, self.lanes.count)[leaders]
            is_of_all = self.lanes is self.batch.everyone
            meeting = Meeting(len(self.record), site.number, slots, values, is_of_all)
            self.record.meetings.append(meeting)


def verdict(test: Value) -> bool | None:
    """What all the lanes say, or None if they differ."""
    if not test.ndim:
        return bool(test)
    count = int(np.count_nonzero(test))
    return count > 0 if count in (0, len(test)) else None


def _any(flags: Value) -> bool:
    return bool(np.count_nonzero(flags) if flags.ndim else flags)


def same_bytes(value: Value, source: CType, target: CType) -> Value:
    if source.rows == target.rows:
        return value.view(target.dtype)
    rows = np.zeros((np.shape(value)[-1] if value.ndim else 1, source.size), np.uint8)
    rows.view(source.dtype)[:, : source.length] = np.atleast_2d(value).T
    columns = rows.view(target.dtype)[:, : target.length].T
    return columns if target.rows else settled(columns[0])
