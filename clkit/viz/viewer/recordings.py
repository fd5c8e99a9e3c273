"""A work-group's run for the viewer to play: each statement, who ran it, and what it changed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from clkit.interpreter.journal import Journal, JournalMachine
from clkit.interpreter.launching import Execution, Memory
from clkit.interpreter.memory import REGION_SHIFT
from clkit.interpreter.record import GOOD, Record
from clkit.interpreter.stops import Allowance, Overrun
from clkit.interpreter.tree import Node, Variable
from clkit.source.text import Line
from clkit.tracing.debugger import Stepper, _contents
from clkit.tracing.log import Accesses, Log
from clkit.tracing.requests import Hardware, Requests
from clkit.tracing.stages import Stage
from clkit.tracing.tracer import MAX_LIMIT
from clkit.viz.viewer.flows import items_of
from clkit.viz.viewer.page import Scene
from clkit.viz.viewer.tensors import NO_PLACES, Shown, describe_values

MAX_STEPS = 2_000
MAX_NUMBERS = 200_000  # that the steps change, or read

Snapshot = tuple[np.ndarray, np.ndarray]  # rows of numbers, and which of those are unset


class _Counting(JournalMachine):
    def __init__(self, *arguments: Any, journal: Journal, counts: list[int]) -> None:
        super().__init__(*arguments, journal=journal)
        self.counts = counts

    def begin(self, node: Node) -> None:
        self.counts.append(len(self.record))
        super().begin(node)


class Recorder(Stepper):
    """A stepper over one group's first statements, which keeps their accesses too, in `log`."""

    def __init__(self, stage: Stage, group: int, memory: dict[str, Memory], steps: int) -> None:
        self._steps = steps
        super().__init__(replace(stage, grid=replace(stage.grid, traced=(group,))), memory)

    def _record(self, steps: int) -> None:
        stage, self._journal = self._stage, Journal(self._steps)
        self.accesses_before: list[int] = []  # each statement, counted in the record's steps
        machine = partial(_Counting, journal=self._journal, counts=self.accesses_before)
        self._execution = Execution(stage.call, self._memory, Record(MAX_LIMIT), Allowance())
        self._execution.run(stage.grid.traced, machine)
        self.log = Log(stage, self._execution, self._memory)
        self._regions = self.log.regions

    def _reaches(self, position: int) -> bool:
        return position < len(self._journal.moments)


class _Track:
    """The changes to one variable or array."""

    def __init__(self, look: Callable[[], Snapshot], start: Snapshot | None, **facts: Any) -> None:
        self.look, self.facts = look, facts
        now = look()
        self.latest = start or (now[0], np.ones_like(now[1]))
        self.changes = [(NO_PLACES, NO_PLACES, now[0][:0], now[1][:0])]

    def update(self, moment: int) -> int:
        (old, was_unset), (new, unset) = self.latest, self.look()
        self.latest = new, unset
        differs = old != new
        if new.dtype.kind == "f":  # A NaN is not equal to itself, and -0 is equal to 0.
            differs = old.view(f"u{old.itemsize}") != new.view(f"u{new.itemsize}")
        rows = np.flatnonzero(((differs & ~unset) | (was_unset != unset)).any(axis=1))
        self.changes.append((np.full(len(rows), moment), rows, new[rows], unset[rows]))
        return len(rows) * new.shape[1]

    def describe(self) -> Scene:
        when, rows, numbers, unset = map(np.concatenate, zip(*self.changes, strict=True))
        return {
            "when": when,
            "index": rows,
            "values": describe_values(numbers, unset),
            **self.facts,
        }


def describe_recording(
    recorder: Recorder,
    first: int,
    arrays: dict[int, Shown],
    row_of: Callable[[Line], int],
    hardware: Hardware,
    most_numbers: int = MAX_NUMBERS,
) -> Scene:
    """From statement `first` on, as far as the limit allows. `arrays` go by regions' numbers."""
    journal, log, execution = recorder._journal, recorder.log, recorder._execution
    tracks, changed_by = _tracks(recorder._go(first), arrays)
    numbering = {key: number for number, key in enumerate(tracks)}
    steps = np.searchsorted(recorder.accesses_before, log.strokes["step"], "right") - 1
    touched = np.bincount(steps.clip(0), log.strokes["count"], len(journal.moments) + 1)

    statements: dict[Node | None, int] = {}
    masks: dict[bytes, int] = {}
    scopes: dict[tuple[int, ...], int] = {}
    rows, numbers, stale = [], 0, set(tracks.values())
    for position in range(first, len(journal.moments) + 1):
        moment = recorder._go(position)._moment
        numbers += sum(track.update(position - first) for track in stale) + touched[position]
        seen = tuple(numbering[v] for v in recorder._visible() if v in numbering)
        line, mask = recorder._line, recorder.active.tobytes()
        rows.append(
            (
                row_of(line) if line else -1,
                statements.setdefault(moment and moment.node, len(statements)),
                masks.setdefault(mask, len(masks)),
                scopes.setdefault(seen, len(scopes)),
                moment.printed if moment else len(execution.record.printed),
            )
        )
        if moment is None or (numbers > most_numbers and position > first):
            break
        following = journal.moments[position + 1 : position + 2]
        changes = journal.changes[moment.changes : following[0].changes if following else None]
        stale = {t for one in changes if (t := changed_by.get(one.array.ctypes.data))}

    stop = execution.stop
    is_cut = moment is not None or (isinstance(stop, Overrun) and stop.reason == "recording")
    within = (steps >= first) & (steps < position)
    line, statement, mask, scope, printed = np.array(rows, np.int64).T
    return {
        "group": log.grid.traced[0],
        "first": first,
        "items": np.int64(recorder.items) - log.grid.first_item,
        "ending": "" if is_cut else recorder._ending(),
        "line": line,
        "statement": statement,
        "mask": mask,
        "masks": [np.frombuffer(one, np.uint8) for one in masks],
        "scope": scope,
        "scopes": list(scopes),
        "printed": printed,
        "prints": execution.record.printed[: printed[-1]],
        "tracks": [track.describe() for track in tracks.values()],
        "numbers": numbers,
        "moment": steps[within] - first,
        "accesses": describe_accesses(Accesses(log, log.strokes[within]), row_of),
        "requests": _requests(log, log.strokes[within], hardware),
    }


def describe_accesses(table: Accesses, row_of: Callable[[Line], int]) -> Scene:
    """A row for each stroke, and in `item` and `offset` one for each of their accesses."""
    log, strokes = table.log, table.strokes
    counts = np.bincount(table.stroke, minlength=len(strokes))
    return {
        "count": counts,
        "line": np.array([*map(row_of, log.lines)], np.int64)[strokes["site"]],
        "bad": np.uint8(strokes["status"] != GOOD),
        "write": np.uint8(strokes["write"]),
        **{name: np.int64(strokes[name]) for name in ("site", "region", "size")},
        "item": items_of(log, table.slot),
        "offset": np.int64(table.offset),
    }


def _requests(log: Log, strokes: np.ndarray, hardware: Hardware) -> Scene:
    good = np.flatnonzero(strokes["status"] == GOOD)
    if not len(good):
        return dict.fromkeys(("stroke", "warp", "sectors", "fewest", "conflict"), NO_PLACES)
    requests = Requests(table := Accesses(log, strokes[good]), hardware)
    return {
        "stroke": good[table.stroke[requests.row]],
        "warp": hardware.warp(log.grid, table.slot[requests.row]),
        "sectors": requests.sectors,
        "fewest": requests.fewest_sectors,
        "conflict": requests.conflict,
    }


def _tracks(
    recorder: Recorder, arrays: dict[int, Shown]
) -> tuple[dict[object, _Track], dict[int, _Track]]:
    """The tracks by variable or region, and by the address of each array that holds their bytes."""
    journal, execution, log = recorder._journal, recorder._execution, recorder.log
    tracks: dict[object, _Track] = {}
    holders: dict[object, list[np.ndarray]] = {}

    def bytes_of(number: int) -> list[np.ndarray]:
        region = execution.regions[number]
        return [one.data for one in (region.contents, region.unset) if one]

    def variable_now(variable: Variable) -> Snapshot:
        numbers, unset = recorder._values(variable)
        return numbers.reshape(len(numbers), -1), unset.reshape(len(numbers), -1).copy()

    def array_now(number: int) -> Snapshot:
        region, shown = execution.regions[number], arrays[number]
        if buffer := log.regions[number].buffer:
            unset = region.unset.data if region.unset else None
            return buffer_rows(Memory(region.contents.data, unset), buffer.dtype, shown)
        assert region.variable is not None
        c_type = region.variable.type
        numbers, flags = _contents(region, c_type.element if c_type.kind == "pointer" else c_type)
        if numbers.size % max(shown.layout.size, 1):  # The host counted it in other units.
            return buffer_rows(Memory(*bytes_of(number)), np.dtype(np.uint8), shown)
        return shown.rows(numbers, flags)

    for variable in recorder._variables():
        if variable.in_memory and variable in execution.addresses:
            holders[variable] = bytes_of(int(execution.addresses[variable]) >> REGION_SHIFT)
        elif variable in journal.values:
            holders[variable] = [journal.values[variable], journal.unset[variable]]
        else:
            continue
        tracks[variable] = _Track(partial(variable_now, variable), None, name=variable.name)
    for number, shown in arrays.items():
        region = log.regions[number]
        if region.space == "local" or (region.buffer and len(log.executed(number, write=True))):
            buffer, before = region.buffer, log.before
            start = buffer_rows(before[buffer.name], buffer.dtype, shown) if buffer else None
            tracks[number] = _Track(partial(array_now, number), start, region=number)
            holders[number] = bytes_of(number)
    return tracks, {a.ctypes.data: tracks[key] for key, some in holders.items() for a in some}


def buffer_rows(memory: Memory, dtype: np.dtype, shown: Shown) -> Snapshot:
    length = shown.layout.size * dtype.itemsize
    numbers = memory.data[:length].view(dtype)
    if memory.unset is None:
        return shown.rows(numbers, np.broadcast_to(False, numbers.shape))
    return shown.rows(numbers, memory.unset[: length : dtype.itemsize] != 0)
