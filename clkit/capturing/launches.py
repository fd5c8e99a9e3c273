"""One captured launch, and its plan."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import numpy as np
import pyopencl as cl

from clkit._display import format_shape
from clkit.capturing.binding import Bound, Given, bind
from clkit.capturing.programs import Recipe, recipe
from clkit.capturing.records import Description, Entry, Records
from clkit.errors import ArgumentError, Error, Unsupported
from clkit.layouts import Layout
from clkit.runtime.compiler import Compiler
from clkit.runtime.devices.device import Device, listed_devices
from clkit.runtime.devices.selection import current_device
from clkit.runtime.plan import Launch, Plan
from clkit.source.signatures import Parameter
from clkit.source.text import Source
from clkit.tracing.findings import counted


def launches(count: int) -> str:
    return counted(count, "launch", "launches")


class Planner:
    """Makes a capture's plans, and reads each of its programs once."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.description, self.recipe = cache(records.parsed), cache(self._recipe)
        self.kernel, self.plan = cache(self._kernel), cache(self._plan)

    def _recipe(self, program: str, platform: str) -> Recipe:
        return recipe(self.records.parsed(program), self.records.headers.get(program, {}), platform)

    def _kernel(
        self, program: str, entry: str, device_name: str, platform: str
    ) -> tuple[Source, tuple[Parameter, ...], Device]:
        built = self.recipe(program, platform)
        same = (d for d in listed_devices() if (d.name, d._address[1]) == (device_name, platform))
        device, source = next(same, None) or current_device(), built.source(entry)
        parameters = Compiler(device, built.options).signature(
            source._program(built.defines), entry
        )
        # C lets a parameter go without a name.
        named = (replace(p, name=p.name or f"argument{n}") for n, p in enumerate(parameters))
        return source, tuple(named), device

    def _read(self, it: Description) -> tuple[Source, tuple[Parameter, ...], Device]:
        return self.kernel(it["program"], it["kernel"], it["device"].strip(), it["platform"])

    def bound(self, description: str, contents: Sequence[str]) -> Bound:
        it: Description = self.description(description)
        parameters, memory = self._read(it)[1], map(self.records.data.get, contents)
        if len(parameters) != len(it["arguments"]):
            raise Unsupported(
                f"It was given {len(it['arguments'])} arguments, but as clkit reads its source it "
                f"takes {len(parameters)}."
            )
        return bind(list(map(Given, parameters, it["arguments"], memory)))

    def _plan(self, description: str, contents: tuple[str, ...]) -> Plan:
        it: Description = self.description(description)
        source, parameters, device = self._read(it)
        built, bound = self.recipe(it["program"], it["platform"]), self.bound(description, contents)
        launch = Launch(
            source,
            it["kernel"],
            tuple(bound.arguments.values()),
            tuple(it["global_size"]),
            tuple(it["local_size"]) or None,
            built.defines,
            built.options,
            global_offset=tuple(it["global_offset"]) if any(it["global_offset"]) else None,
            sub_group_size=it.get("sub_group_size"),
            _parameters=dict(enumerate(parameters)),
        )
        moved = f"It was captured on {it['device'].strip()}, and is read as {device} would read it."
        return Plan(
            tuple(bound.buffers),
            (launch,),
            device,
            name=it["kernel"],
            bytes=sum(buffer.nbytes for buffer in bound.buffers),
            notes=() if device._address[1] == it["platform"] else (moved,),
            _aliases=bound.aliases,
        )


class CapturedLaunch:
    """A launch that a program made. `number` is its place among the capture's launches."""

    def __init__(self, planner: Planner, entry: Entry, number: int) -> None:
        self._planner, self._entry, self.number = planner, entry, number
        self._description: Description = planner.description(entry.description)
        self.kernel = self._description["kernel"]
        self.global_size = tuple(self._description["global_size"])
        self.local_size = tuple(self._description["local_size"]) or None

    def __repr__(self) -> str:
        return f"<Launch {self.number}: {self.kernel} over {format_shape(self.global_size)}>"

    @property
    def _recipe(self) -> Recipe:
        return self._planner.recipe(self._description["program"], self._description["platform"])

    @cached_property
    def problem(self) -> str | None:
        """Why it has no plan, or None."""
        if status := self._entry.status:
            return f"The driver refused it: {cl.status_code.to_string(status, 'error %d')}."
        try:
            self._planner.plan(self._entry.description, self._entry.before)
        except Error as error:
            return str(error)
        return None

    @property
    def plan(self) -> Plan:
        """The launch alone, with its memory as the program had it just before."""
        if self.problem:
            raise Unsupported(f"Launch {self.number} ({self.kernel}) has no plan. {self.problem}")
        return self._planner.plan(self._entry.description, self._entry.before)

    @property
    def results(self) -> dict[str, np.ndarray] | None:
        """What the program's own device left in memory, as `plan.run()` gives it, or None."""
        if self._entry.after is None or self.problem:
            return None
        bound = self._planner.bound(self._entry.description, self._entry.after)
        arrays: dict[str, Any] = {buffer.name: buffer.contents for buffer in bound.buffers}
        return arrays | {alias: arrays[name] for alias, name in bound.aliases.items()}

    def shaped(self, **shapes: Any) -> Plan:
        """The plan with its flat buffers given shapes, or Layouts, so that pictures show them."""
        plan = self.plan
        buffers = {buffer.name: buffer for buffer in plan.buffers}
        for name, shape in shapes.items():
            buffer = plan.buffer(name)
            layout = shape if isinstance(shape, Layout) else Layout.plain(shape)
            if layout.size != buffer.layout.size:
                raise ArgumentError(
                    f"{name} has {buffer.layout.size:,} elements of {buffer.dtype}, but the shape "
                    f"{format_shape(layout.shape)} takes {layout.size:,}."
                )
            buffers[buffer.name] = replace(buffer, layout=layout, contents=buffer.packed())
        return replace(plan, buffers=tuple(buffers.values()))
