"""Follow every value back to what it was made from.

Each component that an operation makes, in each lane, gets a number: its tag. Tags travel with
their values through variables, shuffles and memory, and an operation notes its operands' tags.
Tag 0 means no history: a constant, an id, or memory as the launch found it.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from clkit.interpreter.lanes import Value, narrowed, widened
from clkit.interpreter.machine import Machine, Part, Registers, same_bytes
from clkit.interpreter.memory import Region, put
from clkit.interpreter.record import Site
from clkit.interpreter.stops import Overrun
from clkit.interpreter.tree import CType, Node, Variable

MAX_VALUES = 20_000_000
_TAG = np.dtype(np.int32)
_EVERY_BYTE = np.uint8(0xFF)


class Tagged(NamedTuple):
    value: Value
    tags: np.ndarray  # with a place for every active lane


@dataclass(slots=True)
class Operation:
    """Its tags count up from `first`, over an array of `shape`. `inputs` broadcast to that.

    A load or a store has the `pointers` that it used. `unset` marks values that nothing gave.
    If it only copies bytes, each input gives an equal share of them, from its own byte in `starts`.
    """

    kind: Literal["compute", "load", "store", "unset"]
    node: Node
    caller: int
    slots: np.ndarray
    value: Value
    first: int
    shape: tuple[int, ...]
    inputs: list[np.ndarray]
    operands: tuple[Value, ...] = ()
    blends: bool = False
    selectors: tuple[np.ndarray, ...] = ()  # tags that picked the value, and are not its inputs
    pointers: np.ndarray | None = None
    unset: np.ndarray | None = None
    starts: list[Value] | None = None

    @property
    def tags(self) -> slice:
        return slice(self.first, self.first + int(np.prod(self.shape)))

    def at(self, array: Value, places: Any) -> Any:
        """Some elements of an array that broadcasts to the result, by flattened place."""
        return np.broadcast_to(array, self.shape)[np.unravel_index(places, self.shape)]

    def operands_at(self, place: int) -> tuple[Any, ...]:
        """What one component was computed from: numbers, or whole vectors if it blends them."""
        if self.blends:
            return tuple(
                widened(x, self.shape[-1])[..., place % self.shape[-1]][()] for x in self.operands
            )
        return tuple(self.at(operand, place) for operand in self.operands)


class Decision(NamedTuple):
    """Values that chose a branch or an address."""

    use: str
    node: Node
    caller: int
    slots: np.ndarray
    tags: np.ndarray


class Flow:
    """The operations of some work-groups, in order. `memory` has a tag for each byte."""

    def __init__(self) -> None:
        self.operations: list[Operation] = []
        self.decisions: list[Decision] = []
        self.memory: dict[Region, np.ndarray] = {}
        self.count, self.has_unset = 1, False
        self._bytes: dict[Region, np.ndarray] = {}

    def tags_in(self, region: Region) -> np.ndarray:
        if region not in self.memory:
            self.memory[region] = np.zeros(len(region.contents.data), _TAG)
        return self.memory[region]

    def bytes_in(self, region: Region) -> np.ndarray:
        """For each byte that has a tag, which byte of that value it is."""
        if len(self._bytes.get(region, ())) != len(region.contents.data):
            self._bytes[region] = np.zeros(len(region.contents.data), np.uint8)
        return self._bytes[region]

    def find(self, tag: int) -> tuple[Operation, int]:
        """The operation that made a value, and the value's place in its result."""
        operation = self.operations[bisect_right(self.operations, tag, key=lambda o: o.first) - 1]
        return operation, tag - operation.first

    def behind(self, tags: np.ndarray) -> Iterator[tuple[Operation, np.ndarray]]:
        """Each operation that led to these values, latest first, with the places that did."""
        return (found[:2] for found in self.bytes_behind(tags, _EVERY_BYTE))

    def bytes_behind(
        self, tags: np.ndarray, masks: Value
    ) -> Iterator[tuple[Operation, np.ndarray, np.ndarray]]:
        """The same for some bytes of the values, given and returned with a bit for each."""
        needed = np.zeros(self.count, np.uint8)
        np.bitwise_or.at(needed, tags, masks)
        end = self.count
        for operation in reversed(self.operations):
            (places,), end = needed[operation.first : end].nonzero(), operation.first
            if not len(places):
                continue
            masks = needed[operation.first + places]
            for n, given in enumerate(operation.inputs):
                theirs: Value = _EVERY_BYTE
                if operation.starts:
                    share = operation.value.itemsize // len(operation.inputs)
                    start = operation.at(operation.starts[n], places).astype(np.uint8)
                    theirs = (masks >> n * share & (1 << share) - 1) << start
                np.bitwise_or.at(needed, operation.at(given, places), theirs)
            yield operation, places, masks

    def unset_origins(self) -> np.ndarray:
        """For each tag, that of an unset value which flowed into it, or 0."""
        origins = np.zeros(self.count, _TAG)
        for operation in self.operations:
            ours = origins[operation.tags].reshape(operation.shape)
            for given in (*operation.inputs, *operation.selectors):
                np.maximum(ours, origins[given], out=ours)
            if operation.unset is not None:
                own = operation.first + np.arange(ours.size).reshape(ours.shape)
                np.copyto(ours, own, where=operation.unset, casting="unsafe")
        return origins


def _value(operand: Value) -> Value:
    return operand.value if type(operand) is Tagged else operand


class FlowMachine(Machine):
    def __init__(self, *arguments: Any, flow: Flow) -> None:
        super().__init__(*arguments)
        self.flow = flow
        self._tags = Registers(self.lanes, lambda v: np.zeros(np.shape(v.type.zero), _TAG)[()])
        self._slots: dict[int, np.ndarray] = {}
        for region in self.regions:
            if region.stride:
                flow.memory.pop(region, None)

    def _new(
        self, kind: Any, node: Node, value: Value, inputs: list[np.ndarray], **more: Any
    ) -> Tagged:
        flow, shape = self.flow, (*value.shape[:-1], self.lanes.count)
        operation = Operation(
            kind, node, self.caller, self._here(), value, flow.count, shape, inputs, **more
        )
        flow.operations.append(operation)
        flow.count += shape[0] * shape[-1] if len(shape) > 1 else shape[0]
        if flow.count > MAX_VALUES:
            raise Overrun("recording")
        return Tagged(value, np.arange(operation.first, flow.count, dtype=_TAG).reshape(shape))

    def _here(self) -> np.ndarray:
        if self.lanes.number not in self._slots:
            self._slots[self.lanes.number] = self.batch.first + self.lanes.index
        return self._slots[self.lanes.number]

    def _tags_of(self, operand: Value) -> Value:
        return operand.tags if type(operand) is Tagged else np.zeros(operand.shape, _TAG)[()]

    def compute(self, node: Node, function: Callable[..., Value], *operands: Value) -> Value:
        values = tuple(map(_value, operands))
        inputs = [operand.tags for operand in operands if type(operand) is Tagged]
        return self._new("compute", node, function(*values), inputs, operands=values)

    def blend(self, node: Node, function: Callable[..., Value], *operands: Value) -> Value:
        values = tuple(map(_value, operands))
        inputs = [row for x in operands if type(x) is Tagged for row in np.atleast_2d(x.tags)]
        return self._new("compute", node, function(*values), inputs, operands=values, blends=True)

    def move(self, function: Callable[..., Value], *operands: Value) -> Value:
        value = function(*map(_value, operands))
        if not any(type(operand) is Tagged for operand in operands):
            return value
        return Tagged(value, widened(function(*map(self._tags_of, operands)), self.lanes.count))

    def reinterpret(self, node: Node, value: Value) -> Value:
        source, target = node.children[0].type, node.type
        inputs, starts = [], []
        if type(value) is Tagged:
            by_byte = np.zeros((source.size, self.lanes.count), _TAG)
            rows = np.atleast_2d(value.tags).repeat(source.dtype.itemsize, axis=0)
            by_byte[: len(rows)], size = rows, target.dtype.itemsize
            for byte in range(size):
                ours: Value = (
                    byte + size * np.arange(target.length) if target.rows else np.int64(byte)
                )
                inputs.append(by_byte[ours])
                starts.append(ours[..., None] % source.dtype.itemsize)
        given = _value(value)
        more = {"operands": (given,), "blends": True, "starts": starts}
        return self._new("compute", node, same_bytes(given, source, target), inputs, **more)

    def plain(self, node: Node, value: Value, use: str) -> Value:
        if type(value) is Tagged and self.flow.has_unset and use != "selection":
            self.flow.decisions.append(Decision(use, node, self.caller, self._here(), value.tags))
        return _value(value)

    def chosen_by(self, node: Node, selector: Value, value: Value) -> Value:
        if not (type(selector) is Tagged and self.flow.has_unset):
            return value
        inputs = [value.tags] if type(value) is Tagged else []
        return self._new("compute", node, _value(value), inputs, selectors=(selector.tags,))

    def undefined(self, node: Node, c_type: CType) -> Value:
        self.flow.has_unset = True
        return self._new("unset", node, c_type.zero, [], unset=np.True_)

    def read(self, variable: Variable) -> Value:
        value, tags = super().read(variable), self._tags[variable].read(self.lanes)
        return Tagged(value, widened(tags, self.lanes.count))

    def write(self, node: Node, variable: Variable, value: Value) -> None:
        super().write(node, variable, _value(value))
        tags = self._tags_of(value)
        self._tags[variable].write(self.lanes, tags[0] if tags.shape == (1,) else tags)

    def read_if_set(self, node: Node, variable: Variable) -> Value:
        value, unset = self.read(variable), self.unset[variable].read(self.lanes)
        if not unset.any():
            return value
        self.flow.has_unset = True
        return self._new("unset", node, value.value, [value.tags], unset=unset)

    def forget(self, node: Node, variable: Variable) -> None:
        if variable.in_memory:
            self.clear(variable)
        else:
            self.write(node, variable, variable.type.zero)
        super().forget(node, variable)

    def clear(self, variable: Variable) -> None:
        super().clear(variable)
        region = self.region_of(variable)
        if region.stride:
            self.flow.tags_in(region).reshape(-1, region.stride)[self.lanes.lane] = 0

    def _pointers(self, site: Site, parts: list[Part]) -> np.ndarray:
        def pointer(region: Region, places: Value) -> Value:
            return region.address + (places % region.stride if region.stride else places)

        return self.gather(site.type, parts, pointer, np.int64)

    def load(self, site: Site, parts: list[Part]) -> Value:
        def marks(kept: Callable[[Region], np.ndarray], byte: int) -> np.ndarray:
            return self.gather(site.type, parts, lambda r, at: kept(r)[at + byte], _TAG)

        flow, size = self.flow, site.type.dtype.itemsize
        inputs = [marks(flow.tags_in, byte) for byte in range(size)]
        inputs = inputs if any((tags != inputs[0]).any() for tags in inputs) else inputs[:1]
        starts = [marks(flow.bytes_in, byte) for byte in range(len(inputs))]
        unset = self.unset_private(site, parts)
        flow.has_unset |= bool(unset.any())
        more = {"pointers": self._pointers(site, parts), "unset": unset if unset.any() else None}
        return self._new(
            "load", site.node, super().load(site, parts), inputs, starts=starts, **more
        )

    def store(self, site: Site, parts: list[Part], value: Value) -> None:
        super().store(site, parts, _value(value))
        inputs = [value.tags] if type(value) is Tagged else []
        pointers = self._pointers(site, parts)
        more = {"pointers": pointers, "starts": [0] * len(inputs)}
        tags = self._new("store", site.node, _value(value), inputs, **more).tags
        for chosen, region, places in parts:
            ours = tags if chosen is None else narrowed(tags, chosen)
            for byte in range(site.type.dtype.itemsize):
                put(self.flow.tags_in(region), places + byte, ours)
                self.flow.bytes_in(region)[places + byte] = byte
