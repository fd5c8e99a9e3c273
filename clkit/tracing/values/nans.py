"""Follow a NaN in an output back to the operation that made it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clkit.interpreter.flow import Operation
from clkit.runtime.handover import format_value
from clkit.runtime.plan import Plan
from clkit.tracing.findings import element_name
from clkit.tracing.log import Log
from clkit.tracing.values.replays import Replay, Replays

_Value = tuple[Replay, Operation, int]  # and its place in the operation's result


@dataclass(frozen=True, eq=False, repr=False)
class NanOrigin:
    """The operation that made a NaN from `operands` that were none, in work-item `item`.

    The NaN ends in `element` of `buffer`. If it was in memory from the start, `expression` is the
    read, there are no operands, and `source` names the element. If an operand is infinite,
    `infinity` tells in the same way where that was made.
    """

    launch: int
    file: str
    line: int
    expression: str
    item: int
    operands: tuple[Any, ...]
    source: str | None
    buffer: str
    element: tuple[int, ...]
    infinity: "NanOrigin | None" = None
    _who: str = field(default="", kw_only=True)
    _written: str = field(default="", kw_only=True)

    def _event(self, made: str) -> str:
        operands = " and ".join(map(format_value, self.operands))
        what = f"reads {made} from {self.source}" if self.source else f"makes {made}"
        return (
            f"{self.file}:{self.line}: in `{self.expression}`, work-item {self._who} {what}"
            f"{f' from {operands}' if operands else ''}.\n{self.line:5} | {self._written.strip()}"
        )

    def __repr__(self) -> str:
        lines = [f"{self.buffer}{list(self.element)} is NaN.", self._event("NaN")]
        return "\n".join(lines + ([self.infinity._event("that infinity")] if self.infinity else []))


def find_nan_origin(plan: Plan, replays: Replays) -> NanOrigin | None:
    outputs = [b for b in plan.buffers if b.role in ("output", "inout") and b.dtype.kind == "f"]
    for buffer in sorted(outputs, key=lambda buffer: buffer.role != "output"):
        states = [(log, log.after[buffer.name].data.view(buffer.dtype)) for log in replays.logs]
        if not any(np.isnan(values).any() for _, values in states[-1:]):
            continue
        is_open = ~buffer.layout.padding_mask()  # whether no later launch has written it
        for log, values in reversed(states):
            is_nan = np.isnan(values) & is_open
            is_written = replays.writers(log, buffer.name)[1] >= 0
            is_open &= ~is_written
            if len(found := np.argwhere(buffer.layout.unpack(is_nan & is_written))):
                element = tuple(found[0].tolist())
                offset = buffer.layout.offset(element) * buffer.dtype.itemsize
                stored = _stored(replays, [log], buffer.name, offset + buffer.dtype.itemsize - 1)
                return stored and _origin(replays, stored, buffer.name, element)
    return None


def _origin(replays: Replays, stored: _Value, buffer: str, element: tuple[int, ...]) -> NanOrigin:
    def described(replay: Replay, operation: Operation, place: int) -> NanOrigin:
        log, node, source = replay.log, operation.node, None
        slot, line = replay.slots(operation.at(operation.slots, place)), log.stage.line(node)
        if operation.kind == "load":
            source = element_name(*replay.target(operation.at(operation.pointers, place)))
        where = log.stage.number, line.file, line.number, node.text, int(log.grid.item(slot))
        private: dict[str, Any] = {"_who": log.grid.item_name(slot), "_written": line.written}
        return NanOrigin(*where, operation.operands_at(place), source, buffer, element, **private)

    first = _first(replays, stored, np.isnan)
    infinite = first[1].kind == "compute" and _earlier(replays, first, np.isinf)
    infinity = described(*_first(replays, infinite, np.isinf)) if infinite else None
    return replace(described(*first), infinity=infinity)


def _first(replays: Replays, value: _Value, is_bad: Callable[[Any], Any]) -> _Value:
    """The way back may lead through integers that only carry the bits."""
    first = value
    while earlier := _earlier(replays, value, is_bad):
        value, operation = earlier, earlier[1]
        if operation.value.dtype.kind == "f" or (operation.kind == "load" and _is_input(*value)):
            first = value
    return first


def _is_input(replay: Replay, load: Operation, place: int) -> bool:
    return not any(load.at(tags, place) for tags in load.inputs)


def _earlier(replays: Replays, value: _Value, is_bad: Callable[[Any], Any]) -> _Value | None:
    """One of the values that this was made from, which is bad too, or only carries its bytes."""
    replay, operation, place = value
    tags = [int(operation.at(given, place)) for given in operation.inputs]
    sources: list[_Value] = [(replay, *replay.flow.find(tag)) for tag in tags if tag]
    if operation.kind == "load" and not sources:
        region, offset = replay.target(operation.at(operation.pointers, place))
        before = replays.logs[: replays.logs.index(replay.log)]
        stored = _stored(replays, before, region.name, offset) if region.buffer else None
        sources = [stored] if stored else []
    for source in sources:
        number = source[1].at(source[1].value, source[2])
        is_moved = source[1].kind != "compute" and operation.kind != "compute"
        bits = number.view(f"f{number.itemsize}") if number.itemsize > 1 else 0.0
        if is_bad(bits) or (is_moved and number.dtype.kind != "f"):
            return source
    return None


def _stored(replays: Replays, logs: list[Log], buffer: str, offset: int) -> _Value | None:
    """The last store to a byte, in these launches."""
    for log in reversed(logs):
        replay = replays.of_writers(log, buffer, np.array([offset]))
        if replay and (tag := int(replay.tags(buffer, np.array(offset)))):
            return replay, *replay.flow.find(tag)
    return None
