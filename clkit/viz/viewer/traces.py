"""The scene of a trace, or of a stepper: as many launches and work-groups as a page can hold."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from clkit._display import format_shape
from clkit._drawing import draws
from clkit.interpreter.launching import Memory
from clkit.layouts import Layout
from clkit.source.text import Line
from clkit.tracing import Finding, Stepper, Trace
from clkit.tracing.focus import Focus
from clkit.tracing.log import Accesses, Log
from clkit.tracing.requests import Hardware
from clkit.tracing.stages import NOWHERE
from clkit.viz.traces.excerpts import KINDS, excerpts
from clkit.viz.traces.sheet import axis_names
from clkit.viz.viewer import recordings
from clkit.viz.viewer.flows import describe_flow, items_of
from clkit.viz.viewer.page import Scene, Viewer
from clkit.viz.viewer.recordings import Recorder, describe_accesses, describe_recording
from clkit.viz.viewer.tensors import MAX_CELLS, NO_PLACES, Shown, cell_sizes, describe_values

MAX_ACCESSES = 250_000
MAX_LAUNCHES = 5
MAX_ITEMS = 2**16
# Work-groups beyond the first are recorded for stepping while all of them stay under these.
SPARE_GROUPS, SPARE_STEPS, SPARE_NUMBERS = 16, 600, 40_000
_ROLES = "input", "constant", "scratch", "inout", "output"


@draws(Trace, "viewer")
def view_trace(trace: Trace, focus: Focus, hardware: Hardware) -> Viewer:
    def scene() -> Scene:
        return _Scenery(trace, focus, hardware).describe()

    return Viewer(repr(trace), scene if trace._logs else None, focus.draw)


@draws(Stepper, "viewer")
def view_stepper(stepper: Stepper) -> Viewer:
    def scene() -> Scene:
        stage, first = stepper._stage, max(stepper.position - recordings.MAX_STEPS // 2, 0)
        recorder = Recorder(
            stage, stage.grid.traced[0], _marked(stepper), first + recordings.MAX_STEPS
        )
        alone = Trace(stage.plan, [recorder.log], [], [], None)
        focus = Focus(recorder.log, alone.plot)
        scenery = _Scenery(alone, focus, Hardware(32, 32), (recorder, stepper.position))
        title = [stage.launch.entry, f"with only work-group {stage.grid.group_name(0)} running"]
        return scenery.describe() | {"title": title, "epilogue": []}

    return Viewer(repr(stepper), scene, lambda: None)


def _marked(stepper: Stepper) -> dict[str, Memory]:
    """Its memory, with no values in the buffers that nothing has had the chance to write."""
    plan, memory = stepper._stage.plan, stepper._memory
    given = {name for one in plan.launches[: stepper._stage.number] for name in one._buffers}
    fresh = (b.name for b in plan.buffers if b.contents is None and b.name not in given)
    return memory | {n: Memory(memory[n].data, np.full_like(memory[n].data, 0xFF)) for n in fresh}


@dataclass
class _Part:
    """What is shown of one launch. `groups` are places among those that were traced."""

    log: Log
    groups: range
    table: Accesses
    is_cut: bool
    arrays: dict[int, Shown] = field(default_factory=dict)  # by region

    @property
    def is_whole(self) -> bool:
        return len(self.groups) == self.log.grid.group_count and not self.is_cut

    @cached_property
    def items(self) -> np.ndarray:
        size = self.log.grid.group_size
        return items_of(self.log, np.arange(self.groups.start * size, self.groups.stop * size))

    def used(self, region: int) -> np.ndarray:
        """The first and the last place of each access to a region."""
        ours, size = self.table.region == region, self.log.regions[region].itemsize
        offsets = self.table.offset[ours]
        return np.append(offsets, offsets + self.table.size[ours] - 1) // size


def _choose(log: Log, around: int, most: int) -> _Part:
    """Neighbouring work-groups that make at most so many accesses, or the start of one."""
    grid, strokes = log.grid, log.strokes
    count = min(len(grid.traced) * most // max(len(log), 1), MAX_ITEMS // grid.group_size)
    count = min(max(count, 1), len(grid.traced))
    start = min(around // count * count, len(grid.traced) - count)
    slots = range(start * grid.group_size, (start + count) * grid.group_size)
    lanes, inverse = np.unique(strokes["lanes"], return_inverse=True)
    members = [np.diff(np.searchsorted(log.slots(n), (slots.start, slots.stop)))[0] for n in lanes]
    counts = np.array(members, int)[inverse]
    kept = (counts > 0) & (counts.cumsum() <= most * 1.25)  # Groups differ a little.
    table = Accesses(log, strokes[kept], slots)
    return _Part(log, range(start, start + count), table, kept.sum() < (counts > 0).sum())


class _Scenery:
    def __init__(
        self,
        trace: Trace,
        focus: Focus,
        hardware: Hardware,
        paused: tuple[Recorder, int] | None = None,
    ) -> None:
        self.trace, self.focus, self.hardware, self.paused = trace, focus, hardware, paused
        self.notes = list(trace.notes)
        at = trace._logs.index(focus.log) if focus.log else 0
        logs = trace._logs[max(at + 1 - MAX_LAUNCHES, 0) :][:MAX_LAUNCHES]
        if len(logs) < len(trace._logs):
            self.notes.append(
                f"Launches {logs[0].stage.number} to {logs[-1].stage.number} are shown. For "
                "others, use trace.view(launch=…)."
            )
        # A small launch leaves its share of the accesses to the larger ones.
        parts, left = {}, MAX_ACCESSES
        for nth, log in enumerate(sorted(logs, key=len)):
            around = focus.group if log is focus.log else 0
            parts[log] = _choose(log, around, left // (len(logs) - nth))
            left = max(left - len(parts[log].table), MAX_ACCESSES // MAX_LAUNCHES)
        self.parts = [parts[log] for log in logs]
        self.tensors: list[Shown] = []
        self.facts: list[Scene] = []
        self.values: dict[tuple[int, int], Scene] = {}
        self._gather_arrays()

    def _gather_arrays(self) -> None:
        """A buffer is one array for all the launches. Any other belongs to its own."""
        uses: dict[Any, list[tuple[_Part, int]]] = {}
        for part in self.parts:
            for number, region in enumerate(part.log.regions):
                is_used = region.buffer or (part.log.strokes["region"] == number).any()
                if is_used and region.space != "private" and region is not NOWHERE:
                    key = region.name if region.buffer else (id(part), number)
                    uses.setdefault(key, []).append((part, number))
        regions = {key: part.log.regions[n] for key, ((part, n), *_) in uses.items()}
        left = MAX_CELLS
        for nth, key in enumerate(sorted(uses, key=lambda key: regions[key].layout.size)):
            region, used = regions[key], np.concatenate([p.used(n) for p, n in uses[key]])
            most = max(left // (len(uses) - nth), 16)
            shown = Shown(
                region.name, region.layout, axis_names(region.layout), most=most, used=used
            )
            left -= len(shown.places)
            self.tensors.append(shown)
            self.facts.append({"space": region.space, "itemsize": region.itemsize})
            for part, number in uses[key]:
                part.arrays[number] = shown

    def describe(self) -> Scene:
        trace, focus = self.trace, self.focus
        launches = [self._launch(part) for part in self.parts]
        # Work-items are an array too, whose places are their flattened ids.
        grids = [Layout.plain(part.log.grid.global_size[::-1]) for part in self.parts]
        crews = [
            Shown(
                "work-items",
                grid,
                _id_names(part.log.grid.offset),
                most=2 * MAX_ITEMS,
                used=part.items,
            )
            for grid, part in zip(grids, self.parts, strict=True)
        ]
        sizes = cell_sizes(self.tensors + crews[-1:])
        for launch, crew in zip(launches, crews, strict=True):
            cell = min(cell_sizes([*self.tensors, crew])[-1], 0.24)
            launch["items"] = crew.describe(cell, space="items", itemsize=1)
        described = zip(self.tensors, sizes, self.facts, strict=False)
        is_blocked = not all(shown.layout.is_plain for shown in self.tensors)
        in_order = sorted(trace.plan.buffers, key=lambda buffer: _ROLES.index(buffer.role))
        buffers = [buffer.name for buffer in in_order]
        return {
            "kind": "trace",
            "title": [trace.plan.name, trace._summary],
            "notes": self.notes,
            "epilogue": [] if self.paused else trace._epilogue,
            "model": trace.traffic(**vars(self.hardware))._label,
            "warpWidth": self.hardware.warp_width,
            "banks": self.hardware.banks,
            "tensors": [shown.describe(cell, **facts) for shown, cell, facts in described],
            "buffers": [
                self.tensors.index(shown)
                for shown in sorted(self._buffers, key=lambda s: buffers.index(s.name))
                if len(shown.places)
            ],
            "values": list(self.values.values()),
            "launches": launches,
            "start": {
                "launch": next((n for n, p in enumerate(self.parts) if p.log is focus.log), 0),
                "position": self.paused and self.paused[1],
                "colorBy": focus.color_by,
                "arrays": "as both" if is_blocked and len(self.tensors) <= 4 else "as tensors",
                "item": focus.item,
                "cell": focus.cell,
                "line": focus.line,
            },
        }

    @cached_property
    def _buffers(self) -> list[Shown]:
        found = (s for p in self.parts for n, s in p.arrays.items() if p.log.regions[n].buffer)
        return list(dict.fromkeys(found))

    def _launch(self, part: _Part) -> Scene:
        log, grid, trace = part.log, part.log.grid, self.trace
        traffic = trace.traffic(**vars(self.hardware))
        rows: list[Scene] = []
        numbering: dict[tuple[str, int | None], int] = {}
        for excerpt in excerpts(trace, traffic, log.stage.number, every_statement=True):
            rows.append({"heading": excerpt.title})
            for row in excerpt.rows:
                numbering[excerpt.file, row.number] = len(rows)
                words = [(text, KINDS.get(color, "")) for text, color in row.words]
                rows.append(
                    {
                        "file": excerpt.file,
                        "number": row.number,
                        "words": words,
                        "notes": row.margin,
                    }
                )

        def row_of(line: Line | Finding) -> int:
            number = line.line if isinstance(line, Finding) else line.number
            return numbering.get((line.file, number), -1)

        entry = log.stage.launch.entry
        if len(part.groups) < len(grid.traced):
            self.notes.append(
                f"The panes hold {len(part.groups):,} of the {len(grid.traced):,} traced "
                f"work-groups of {entry}. For others, use trace.view(group=…)."
            )
        if part.is_cut:
            self.notes.append(f"The panes hold the first {len(part.table):,} accesses of {entry}.")
        written = {
            number: shown
            for number, shown in part.arrays.items()
            if log.regions[number].buffer and len(log.executed(number, write=True))
        }
        flow = None
        if not (self.paused or part.is_cut) and trace._ran_to_its_end(log):
            flow = describe_flow(trace._replays, log, part.groups, written, row_of)
        return {
            "name": f"{log.stage.number}: {entry}",
            "grid": f"in groups of {format_shape(grid.local_size)}",
            "globalSize": grid.global_size,
            "globalOffset": grid.offset,
            "localSize": grid.local_size,
            "groups": np.array([grid.traced[place] for place in part.groups], np.int64),
            "isWhole": part.is_whole,
            "rows": rows,
            "entry": row_of(
                log.stage.call.kernel.program.origin(log.stage.call.kernel.compiler.kernel.line)
            ),
            "expressions": [site.expression if site.pieces else "" for site in log.sites],
            "regions": [
                self.tensors.index(part.arrays[n]) if n in part.arrays else -1
                for n in range(len(log.regions))
            ],
            "written": list(written),
            "before": self._values(log, log.before),
            "after": self._values(log, log.after),
            "accesses": describe_accesses(part.table, row_of),
            "flow": flow,
            "findings": [
                _finding(one, row_of, grid.first_item)
                for one in trace.findings
                if one.launch == log.stage.number
            ],
            "recordings": self._recordings(part, row_of),
        }

    def _values(self, log: Log, memory: dict[str, Any]) -> dict[int, int]:
        """For each buffer's tensor, which of the scene's values it has. Launches share most."""
        found = {}
        for shown in self._buffers:
            contents, dtype = memory[shown.name], log.stage.plan.buffer(shown.name).dtype
            key = id(shown), id(contents.data)
            if key not in self.values:
                self.values[key] = describe_values(*recordings.buffer_rows(contents, dtype, shown))
            found[self.tensors.index(shown)] = list(self.values).index(key)
        return found

    def _recordings(self, part: _Part, row_of: Any) -> list[Scene]:
        """The group in focus, then those at fault, the last, which is often ragged, and others."""
        log, grid, facts = part.log, part.log.grid, (part.arrays, row_of, self.hardware)
        if self.paused:
            recorder, position = self.paused
            return [_around(recorder, position, facts)]
        faults = (f for f in self.trace.findings if f.launch == log.stage.number)
        at_fault = [grid.slot(item) // grid.group_size for f in faults for item in f._first_items]
        is_focus = log is self.focus.log
        first = self.focus.group if is_focus else part.groups[0]
        wanted = dict.fromkeys([first, *at_fault, part.groups[-1], *part.groups[:SPARE_GROUPS]])
        found: list[Scene] = []
        steps, numbers = SPARE_STEPS // len(self.parts), SPARE_NUMBERS // len(self.parts)
        for place in [place for place in wanted if place in part.groups][:SPARE_GROUPS]:
            if found and (len(found[0]["line"]) > steps or found[0]["numbers"] > numbers):
                break
            share = 1 if is_focus else len(self.parts)
            recorder = Recorder(
                log.stage, grid.traced[place], log.before, recordings.MAX_STEPS // share
            )
            found.append(describe_recording(recorder, 0, *facts, recordings.MAX_NUMBERS // share))
            steps, numbers = steps - len(found[-1]["line"]), numbers - found[-1]["numbers"]
        return found


def _id_names(offset: tuple[int, ...]) -> tuple[str, ...]:
    """Captions count from the grid's corner, and so read like id0−2=0."""
    return tuple(f"id{n}{f'−{first}' * bool(first)}" for n, first in enumerate(offset))[::-1]


def _around(recorder: Recorder, position: int, facts: Any) -> Scene:
    """A recording that holds this position, with as much before it as there is room for."""
    before = recordings.MAX_STEPS // 2
    while True:
        found = describe_recording(recorder, max(position - before, 0), *facts)
        if position < found["first"] + len(found["line"]):
            return found
        before //= 8


def _finding(finding: Finding, row_of: Any, first: int) -> Scene:
    """A scene counts work-items from the `first`, whatever the launch's offset."""
    return {
        "kind": finding.kind,
        "row": row_of(finding),
        "message": finding.message,
        "cause": finding.cause,
        "items": np.int64(finding.items[:MAX_ITEMS]) - first,
        "arrived": NO_PLACES if finding.arrived is None else np.int64(finding.arrived) - first,
        "parties": [
            one._asdict() | {"line": row_of(one.line), "item": one.item - first}
            for one in finding._parties
        ],
    }
