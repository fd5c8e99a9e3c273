"""Why an element has its value: who stored it, the steps that made it, and the inputs behind it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, Literal

import numpy as np

from clkit._display import Table, Tabular
from clkit.errors import ArgumentError
from clkit.interpreter.flow import Operation
from clkit.interpreter.memory import REGION_SHIFT
from clkit.runtime.handover import format_value
from clkit.runtime.plan import Buffer
from clkit.tracing.findings import counted, element_name
from clkit.tracing.values.replays import Replay, Replays

Element = tuple[int, ...]
_Behind = list[tuple[Replay, Operation, np.ndarray]]  # latest first
_STEPS_SHOWN, _ELEMENTS_SHOWN = 16, 6


@dataclass(frozen=True)
class Step:
    """One value, in one work-item. For a read or a write, `element` names the place."""

    launch: int
    file: str
    line: int
    item: int
    action: Literal["read", "compute", "write"]
    expression: str
    element: str | None
    value: Any


@dataclass(frozen=True, eq=False, repr=False)
class Provenance(Tabular):
    """`item` is the flattened id of the work-item that stored `value`, at `line`.

    `inputs` holds, by buffer, the logical elements whose values flowed into it, as they were before
    the traced launches. An index or a condition chooses what flows, and is not itself counted.
    """

    buffer: str
    element: Element
    value: Any
    launch: int
    file: str
    line: int
    item: int
    inputs: dict[str, list[Element]]
    _who: str = field(kw_only=True)
    _padding: dict[str, int] = field(kw_only=True)  # places that are no logical element
    _behind: _Behind = field(kw_only=True)

    @cached_property
    def steps(self) -> list[Step]:
        """Every read, operation and write that led to the value, in order."""
        return list(self._steps_backwards())[::-1]

    def _steps_backwards(self) -> Iterator[Step]:
        for replay, operation, places in self._behind:
            node, log = operation.node, replay.log
            if node.kind == "convert" and node.detail is None:
                continue  # Nobody wrote it.
            action: Any = {"load": "read", "store": "write"}.get(operation.kind, "compute")
            where, text = (log.stage.number, *log.stage.line(node)[:2]), node.text
            items = log.grid.item(replay.slots(operation.at(operation.slots, places)))
            for place, item in zip(places[::-1], items[::-1].tolist(), strict=True):
                element = None
                if operation.pointers is not None:
                    pointer = operation.at(operation.pointers, place)
                    element = element_name(*replay.target(pointer)) if pointer else "a bad address"
                yield Step(
                    *where, item, action, text, element, operation.at(operation.value, place)
                )

    def _summary(self) -> str:
        sources = [f"{name}: {list_elements(name, some)}" for name, some in self.inputs.items()]
        sources = [
            f"  {counted(len(e), 'element')} of {s}"
            for s, e in zip(sources, self.inputs.values(), strict=True)
        ]
        sources += [
            f"  {counted(n, 'place')} of {name}'s padding" for name, n in self._padding.items()
        ]
        is_long = next(islice(self._steps_backwards(), _STEPS_SHOWN, None), None)
        lines = [
            f"{self.buffer}{list(self.element)} is {format_value(self.value)}. "
            f"Work-item {self._who} stored it at {self.file}:{self.line}.",
            "It comes from:" if sources else "No element of any array flows into it.",
            *sources,
            f"The last {_STEPS_SHOWN} of its steps:" if is_long else "Its steps:",
        ]
        return "\n".join(lines)

    def _table(self) -> Table:
        steps = list(islice(self._steps_backwards(), _STEPS_SHOWN))[::-1]
        rows = [
            [
                s.line,
                s.item,
                s.expression,
                f"{s.action} {s.element}" if s.element else "",
                format_value(s.value),
            ]
            for s in steps
        ]
        return ["line", "work-item", "expression", "access", "value"], rows


def list_elements(name: str, elements: list[Element]) -> str:
    names = [f"{name}{list(element)}" for element in (*elements[:_ELEMENTS_SHOWN], *elements[-1:])]
    if len(elements) > _ELEMENTS_SHOWN:
        return ", ".join([*names[: _ELEMENTS_SHOWN - 2], "…", names[-1]])
    return ", ".join(names[:-1])


def find_provenance(replays: Replays, buffer: Buffer, place: int) -> Provenance:
    size, element = buffer.dtype.itemsize, buffer.layout.index(place)
    # Going back through the launches, these are the bytes whose history is still to be found.
    wanted: dict[str, np.ndarray] = {buffer.name: place * size + np.arange(size)}
    behind: _Behind = []
    for log in reversed(replays.logs):
        earlier: list[tuple[str, np.ndarray]] = []
        for name, offsets in wanted.items():
            replay = replays.of_writers(log, name, offsets)
            tags = replay.tags(name, offsets) if replay else np.zeros_like(offsets)
            earlier.append((name, offsets[tags == 0]))
            if replay is None:
                continue
            masks = 1 << replay.flow.bytes_in(replay.execution.buffers[name])[offsets[tags > 0]]
            for operation, places, used in replay.flow.bytes_behind(tags[tags > 0], masks):
                behind.append((replay, operation, places))
                earlier += _first_reads(replay, operation, places, used)
        wanted = {
            name: np.unique(np.concatenate([some for other, some in earlier if other == name]))
            for name in dict(earlier)
        }
    if not behind:
        raise ArgumentError(
            f"No traced work-item wrote {buffer.name}{list(element)}. Pick an element that "
            "trace.ownership() shows."
        )

    replay, store, places = behind[0]
    log, inputs, padding = replay.log, {}, {}
    for source in log.stage.plan.buffers:
        read = np.unique(wanted.get(source.name, places[:0]) // source.dtype.itemsize)
        indices = [source.layout.index(n) for n in read.tolist()]
        if found := sorted(index for index in indices if index is not None):
            inputs[source.name] = found
        if len(found) < len(indices):
            padding[source.name] = len(indices) - len(found)
    slot = replay.slots(store.at(store.slots, places[0]))
    value = log.after[buffer.name].data.view(buffer.dtype)[place]
    where = log.stage.number, *log.stage.line(store.node)[:2], int(log.grid.item(slot))
    private: dict[str, Any] = {
        "_who": log.grid.item_name(slot),
        "_padding": padding,
        "_behind": behind,
    }
    return Provenance(buffer.name, element, value, *where, inputs, **private)


def _first_reads(
    replay: Replay, operation: Operation, places: np.ndarray, used: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """The bytes of buffers that a load found as they were before the launch, and that were used."""
    if operation.kind != "load" or operation.pointers is None:
        return
    each = np.arange(operation.value.itemsize)
    is_first = np.column_stack([operation.at(tags, places) == 0 for tags in operation.inputs])
    pointers = operation.at(operation.pointers, places)[:, None] + each
    numbers, offsets = np.divmod(
        pointers[is_first & (used[:, None] >> each & 1 > 0)], 1 << REGION_SHIFT
    )
    for number in set(numbers.tolist()):
        if replay.log.regions[number].buffer:
            yield replay.log.regions[number].name, offsets[numbers == number]
