"""A trace: what a plan's kernels did to memory, and the ways to look at it."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from clkit._arguments import one_of, whole
from clkit._drawing import Figure, Viewer, draw
from clkit.errors import ArgumentError, Error, Unsupported
from clkit.runtime.plan import Buffer, Plan
from clkit.runtime.storage import PathLike
from clkit.tracing.accesses import tabulate
from clkit.tracing.activity import Activity, measure_activity
from clkit.tracing.coverage import Coverage, measure_coverage
from clkit.tracing.findings import Finding, counted
from clkit.tracing.focus import Focus
from clkit.tracing.log import Log
from clkit.tracing.ownership import Footprint, Ownership, find_footprint, find_ownership, writers
from clkit.tracing.requests import Hardware
from clkit.tracing.stages import launch_number
from clkit.tracing.traffic import Traffic, measure_traffic
from clkit.tracing.values.nans import NanOrigin, find_nan_origin
from clkit.tracing.values.provenance import Provenance, find_provenance
from clkit.tracing.values.replays import Replays
from clkit.tracing.warps import WarpView

PRINTED_LINES = 20


class Trace:
    """The result of `clkit.trace`. `notes` say what was left out, assumed or not checked.

    Where a method takes `launch`, that is a launch's place in the plan or its kernel's name.
    """

    def __init__(
        self,
        plan: Plan,
        logs: list[Log],
        findings: list[Finding],
        notes: list[str],
        memory: dict[str, np.ndarray] | None,
    ) -> None:
        self.plan, self.findings, self.notes = plan, findings, tuple(notes)
        self._replays, self._logs, self._memory = Replays(logs), logs, memory
        self._traffic: dict[Hardware, Traffic] = {}

    @cached_property
    def accesses(self) -> np.ndarray:
        """A structured array, by launch, then work-group, then work-item, then program order.

        Its fields are launch, item and group (flattened ids, axis 0 fastest), space, buffer, offset
        and size (bytes), write, file, line, epoch (barriers passed), atomic, and executed, which is
        False for an access that was out of bounds or misaligned.
        """
        return tabulate(self._logs)

    @cached_property
    def coverage(self) -> Coverage:
        """For each buffer, by name, the elements that were `never_read` and `never_written`."""
        return measure_coverage(self.plan, self._logs)

    def result(self) -> Any:
        """What `plan.run()` returns, as the traced kernels computed it."""
        if self._memory is None:
            raise Error(f"This trace did not run all of {self.plan.name}, so it has no result.")
        arrays = {b.name: b.layout.unpack(self._memory[b.name]) for b in self.plan.buffers}
        outputs = [buffer.name for buffer in self.plan.buffers if buffer.role == "output"]
        if len(outputs) == 1:
            return arrays[outputs[0]].reshape(self.plan._result_shape or arrays[outputs[0]].shape)
        names = [buffer.name for buffer in self.plan.buffers if buffer.role != "scratch"]
        return {name: arrays[self.plan.buffer(name).name] for name in (*names, *self.plan._aliases)}

    def traffic(self, *, warp_width: int = 32, banks: int = 32) -> Traffic:
        """Bytes, reuse, sectors and bank conflicts for each line: a model, not a measurement."""
        hardware = Hardware(warp_width, banks)
        if hardware not in self._traffic:
            self._traffic[hardware] = measure_traffic(self._logs, hardware)
        return self._traffic[hardware]

    def ownership(self, buffer: str | None = None, *, launch: int | str | None = None) -> Ownership:
        """Who wrote each element of a buffer: by default the output, in its last launch."""
        return find_ownership(*self._written(buffer, launch))

    def footprint(
        self,
        element: Any = None,
        *,
        item: Any = None,
        buffer: str | None = None,
        launch: int | str | None = None,
    ) -> Footprint:
        """What a work-item read: the writer of `element` of `buffer`, or `item`, a global id.

        With neither, it is the writer of the first element that was written.
        """
        if item is not None:
            if element is not None:
                raise ArgumentError("footprint takes an element or an item, not both.")
            log = self._written(buffer, launch)[0] if buffer else self._candidates(launch)[-1]
            return find_footprint(log, log.grid.slot(item), None)
        log, written = self._written(buffer, launch)
        slots, layout = writers(log, written), written.layout
        if element is None:
            element = np.unravel_index((slots >= 0).argmax(), slots.shape)
        index = layout.index(_offset(written, element))
        if slots[index] < 0:
            raise ArgumentError(
                f"No traced work-item wrote {written.name}{list(index)}. Pick an element that "
                "trace.ownership() shows, or name a work-item with item=."
            )
        return find_footprint(log, int(slots[index]), (written.name, index))

    def warp_view(
        self,
        line: int | None = None,
        *,
        buffer: str | None = None,
        write: bool | None = None,
        file: str | None = None,
        launch: int | str | None = None,
        warp: int | None = None,
        warp_width: int = 32,
        banks: int = 32,
    ) -> WarpView:
        """One warp's requests on a line: by default the most wasteful line, and its first warp."""
        logs = {log.stage.number: log for log in self._candidates(launch)}
        traffic = [r for r in self.traffic(warp_width=warp_width, banks=banks) if r.launch in logs]
        line = None if line is None else whole("line", line, 1, 2**31)
        wanted = {"line": line, "buffer": buffer, "write": write, "file": file}
        wanted = {name: value for name, value in wanted.items() if value is not None}
        matches = [r for r in traffic if all(getattr(r, n) == v for n, v in wanted.items())]
        if not traffic:
            raise ArgumentError(
                "This trace has no accesses that were executed, so no warp to show."
            )
        if not matches:
            asked = ", ".join(f"{name}={value!r}" for name, value in wanted.items())
            choices = ", ".join(dict.fromkeys(f"{r.line} ({r._access})" for r in traffic))
            raise ArgumentError(f"No access has {asked}. These lines have some: {choices}.")
        worst = max(matches, key=lambda row: (row.waste, row.bytes))
        log = logs[worst.launch]
        strokes = log.executed()
        chosen = np.array([one[:2] == (worst.file, worst.line) for one in log.lines])[
            strokes["site"]
        ]
        if buffer is not None or line is None:
            chosen &= np.array([r.name == worst.buffer for r in log.regions])[strokes["region"]]
        if write is not None or line is None:
            chosen &= strokes["write"] == worst.write
        return WarpView(log, strokes[chosen], warp, Hardware(warp_width, banks))

    def why(self, element: Any, buffer: str | None = None) -> Provenance:
        """How an element got its final value. The buffer is by default the output."""
        written = self._written(None, None)[1] if buffer is None else self.plan.buffer(buffer)
        return find_provenance(self._replays, written, _offset(written, element))

    @cached_property
    def nan_origin(self) -> NanOrigin | None:
        """Where the first NaN that the kernels stored in an output was made, or None."""
        return find_nan_origin(self.plan, self._replays)

    def activity(self, *, warp_width: int = 32) -> Activity:
        """For each line, how many of its warps' lanes were active, and its arithmetic."""
        return measure_activity(self._logs, Hardware(warp_width, 1))

    @property
    def flops(self) -> int:
        """The floating-point operations that the traced work-items did."""
        return sum(log.record.flops.total() for log in self._logs)

    @property
    def printed(self) -> str:
        """What the traced work-items wrote with printf."""
        return "".join(text for log in self._logs for text in log.record.printed)

    def plot(
        self, *, launch: int | str | None = None, warp_width: int = 32, banks: int = 32
    ) -> Figure:
        """Draw the source, with traffic and findings in the margin."""
        number = None if launch is None else launch_number(self.plan, launch)
        return draw(self, self.traffic(warp_width=warp_width, banks=banks), number)

    def html(self, *, warp_width: int = 32, banks: int = 32) -> str:
        """The same as HTML, with no script."""
        return draw(self, self.traffic(warp_width=warp_width, banks=banks), view="html")

    def view(
        self,
        element: Any = None,
        *,
        buffer: str | None = None,
        item: Any = None,
        line: int | None = None,
        group: Any = None,
        launch: int | str | None = None,
        color_by: str = "value",
        warp_width: int = 32,
        banks: int = 32,
    ) -> Viewer:
        """The live panes as which a notebook shows a trace, opened at something.

        That is an `element` of `buffer`, by default the output; or `item`, a global id; or the
        first request on `line`, which for a `buffer` alone is its most wasteful; or else the first
        finding. Work-group `group` can be stepped through. `color_by` is "value", or each
        element's writer: its "group" or its "item".
        """
        one_of("color_by", color_by, ("value", "group", "item"))
        if sum(given is not None for given in (element, item, line)) > 1:
            raise ArgumentError("view opens at one thing: an element, an item or a line.")
        hardware = Hardware(warp_width, banks)
        name = buffer if color_by == "value" or element is not None else None
        focus = self._focus(element, name, item, line, launch, hardware)
        if color_by != "value":
            owners = self.ownership(buffer, launch=launch)
            focus = replace(focus, color_by=color_by, draw=partial(owners.plot, element))
        if group is not None and focus.log:
            grid = focus.log.grid
            focus = replace(focus, group=grid.first_slot(group) // grid.group_size)
        return draw(self, focus, hardware, view="viewer")

    def save_html(self, path: PathLike) -> Path:
        """Write the viewer as one file that needs no kernel, server or network."""
        return self.view().save_html(path)

    def _repr_html_(self) -> str:
        return self.view()._repr_html_()

    def _focus(
        self, element: Any, name: str | None, item: Any, line: Any, launch: Any, hardware: Hardware
    ) -> Focus:
        listing: Callable[[], Figure] = partial(self.plot, launch=launch, **vars(hardware))
        if launch is None and not self._logs:
            return Focus(None, listing)
        logs = {log.stage.number: log for log in self._candidates(launch)}
        log, slot, draw_it, at = logs[max(logs)], 0, listing, dict[str, Any]()
        if element is not None:
            buffer = self._written(None, launch)[1] if name is None else self.plan.buffer(name)
            offset = _offset(buffer, element)
            given = [one for one in logs.values() if one.buffer_region(buffer.name) is not None]
            if not given:
                raise ArgumentError(f"No traced launch is given `{buffer.name}`.")
            index = buffer.layout.index(offset)
            found = [(one, writers(one, buffer)[index]) for one in given]
            log, slot = next((pair for pair in found[::-1] if pair[1] >= 0), (given[-1], -1))
            at["cell"] = log.buffer_region(buffer.name), offset
            if slot >= 0:
                draw_it = partial(_draw_footprint, log, slot, (buffer.name, index))
        elif item is not None:
            slot = log.grid.slot(item)
            at["item"] = int(log.grid.place(slot))
            draw_it = partial(_draw_footprint, log, slot, None)
        elif line is not None or name is not None:
            warp = self.warp_view(line, buffer=name, launch=launch, **vars(hardware))
            log, draw_it, at["line"] = logs[warp.launch], warp.plot, (warp.file, warp.line)
            at["cell"] = next(n for n, r in enumerate(log.regions) if r.name == warp[0].buffer), 0
            slot = warp.warp // hardware.warps_per_group(log.grid) * log.grid.group_size
        elif finding := next((f for f in self.findings if f.launch in logs), None):
            log = logs[finding.launch]
            slot = log.grid.slot(finding._first_items[0])
        return Focus(log, draw_it, max(int(slot), 0) // log.grid.group_size, **at)

    def _ran_to_its_end(self, log: Log) -> bool:
        stops = (f.launch for f in self.findings if f.kind == "barrier-divergence")
        return log.stage.number not in stops

    def __repr__(self) -> str:
        parts = ["\n".join([self._headline, *self.notes]), *map(repr, self.findings)]
        return "\n\n".join(parts + self._epilogue)

    @property
    def _epilogue(self) -> list[str]:
        texts = self._nan_story, self._printed_start, repr(self.coverage) if self._logs else ""
        return [text for text in texts if text]

    @property
    def _nan_story(self) -> str:
        try:
            return repr(self.nan_origin) if self.nan_origin else ""
        except Unsupported as error:
            return f"An output holds NaN. {error}"

    @property
    def _printed_start(self) -> str:
        lines = self.printed.splitlines()
        more = [f"… and {len(lines) - PRINTED_LINES:,} more lines"] * (len(lines) > PRINTED_LINES)
        return "\n".join(["It printed:", *lines[:PRINTED_LINES], *more]) if lines else ""

    @property
    def _headline(self) -> str:
        return f"Trace of {self.plan.name}: {self._summary}"

    @property
    def _summary(self) -> str:
        accesses = counted(sum(map(len, self._logs)), "access", "accesses")
        items = counted(sum(log.grid.slots for log in self._logs), "work-item")
        found = counted(len(self.findings), "finding") if self.findings else "no findings"
        return f"{accesses} by {items}, {found}" if self._logs else found

    def _candidates(self, launch: int | str | None) -> list[Log]:
        number = None if launch is None else launch_number(self.plan, launch)
        logs = [log for log in self._logs if number in (None, log.stage.number)]
        if not logs:
            which = "" if launch is None else f" of launch {launch!r}"
            raise ArgumentError(
                f"This trace has no accesses{which}. {' '.join(self.notes)}".strip()
            )
        return logs

    def _written(self, name: str | None, launch: int | str | None) -> tuple[Log, Buffer]:
        buffers = self.plan.buffers if name is None else (self.plan.buffer(name),)
        for log in reversed(self._candidates(launch)):
            for buffer in sorted(buffers, key=lambda buffer: buffer.role != "output"):
                region = log.buffer_region(buffer.name)
                if region is not None and len(log.executed(region, write=True)):
                    return log, buffer
        what = "any buffer" if name is None else f"`{name}`"
        raise ArgumentError(f"No traced work-item wrote to {what}. See trace.coverage.")


def _draw_footprint(log: Log, slot: int, element: Any) -> Figure:
    return find_footprint(log, slot, element).plot()


def _offset(buffer: Buffer, element: Any) -> int:
    offset = buffer.layout.offset(element)
    if np.ndim(offset):
        raise ArgumentError(f"element is the index of one element, not of {offset.size}.")
    return int(offset)
