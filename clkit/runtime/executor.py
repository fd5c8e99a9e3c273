"""Run a plan in this process. A worker wraps the same class in a process of its own."""

import ctypes
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np
import pyopencl as cl

from clkit._display import format_seconds
from clkit.errors import ArgumentError, DeviceError, KernelCrash, Unsupported
from clkit.layouts.pixels import ImageFormat
from clkit.layouts.samplers import Sampler
from clkit.runtime.devices.clock import seconds_per_tick
from clkit.runtime.devices.device import Device, refuse_inherited_drivers
from clkit.runtime.grid import Size
from clkit.runtime.image_memory import ImageMemory, Staged, image_homes, make_image, make_sampler
from clkit.runtime.limits import launchable, refusal, refuse_oversized
from clkit.runtime.memory import GuardedMemory, Memory
from clkit.runtime.plan import Argument, Buffer, Launch, Local, Pixels, Plan, Window, buffer_of
from clkit.runtime.programs import Built, build, queue_for
from clkit.runtime.sharing import allocations
from clkit.runtime.worker.simulator import SimulatorReport
from clkit.source.text import Program


@dataclass(frozen=True, repr=False)
class Run:
    """One execution of a plan.

    `seconds` runs from the first launch's start to the last one's end, on the device's clock where
    it has one. `wall_seconds` is what the host waited. `printed` is the output of printf.
    `label` says which of a vendor's extensions were native, and which had stand-ins, and `notes`
    what was assumed. On the interpreter, the times are NaN.
    """

    seconds: float
    wall_seconds: float
    launch_seconds: tuple[float, ...]
    printed: str = ""
    _reports: tuple[SimulatorReport, ...] = ()
    label: str = ""
    _tick: float = 1e-9  # how long the device's nanosecond really is
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    def __repr__(self) -> str:
        took = "interpreted, not timed" if np.isnan(self.seconds) else format_seconds(self.seconds)
        label = f" [{self.label}]" if self.label else ""
        return "\n".join([f"<Run: {took}{label}>", *self.notes])


class _Ready(NamedTuple):
    kernel: "cl.Kernel"
    launch: Launch
    local_size: Size | None
    staged: list[Staged]


class Executor:
    def __init__(
        self, device: Device, queue: "cl.CommandQueue | None" = None, *, guarded: bool = False
    ) -> None:
        refuse_inherited_drivers()
        self.device = device
        self.queue = queue or queue_for(device)
        # The simulator checks every access itself, which spare room would prevent.
        self._guarded = guarded and device.kind != "simulator"
        self._forget()
        _executors.add(self)

    def _forget(self) -> None:
        self._plan: Plan | None = None
        self._memory: dict[str, Memory] = {}
        self._images: dict[str, ImageFormat | None] = {}
        self._made: list[object] = []  # A kernel does not keep its arguments alive.
        self._ready: list[_Ready] = []
        self._scalars: dict[str, list[tuple[cl.Kernel, int]]] = defaultdict(list)
        self._initial: dict[str, np.ndarray] = {}
        self._renewed: list[Buffer] = []  # before each run
        self._shared: list[Buffer] = []
        self._deferred: dict[str, np.ndarray] = {}  # contents, until the next run
        self._changed: dict[str, Any] = {}  # and scalars
        self.events: list[cl.Event] = []

    def build(self, program: Program, options: tuple[str, ...]) -> Built:
        return build(self.queue, program, options)[1]

    def load(self, plan: Plan, bound: Mapping[str, "cl.Buffer"] | None = None) -> list[str]:
        """Fill the buffers, except those `bound` to existing memory. Returns compiler warnings."""
        self._images = image_homes(plan)
        if self._images or not all(launch.builtin for launch in plan.launches):
            # A mistake should find poison and guard zones, and not another buffer's values.
            plan = replace(plan, _shares_scratch=False)
        refuse_oversized(plan, self.device)
        self._plan, bound = plan, bound or {}
        # A built-in kernel leaves its counters as it found them, but an edited one may not.
        if any(launch._original is not None for launch in plan.launches):
            self._renewed = [
                b for b in plan.buffers if b.role == "scratch" and b.contents is not None
            ]
        with self._driver_errors(DeviceError, f"Cannot load {plan.name}"):
            for first, *others in allocations(plan):
                if first.name in bound:
                    self._memory[first.name] = Memory(self.queue, first, bound[first.name])
                else:
                    self._allocate(first)
                handle = self._memory[first.name].handle
                self._memory |= {b.name: Memory(self.queue, b, handle) for b in others}
                self._shared += [first, *others] if others else []
            return [warning for launch in plan.launches for warning in self._prepare(launch)]

    def write(self, name: str, flat: np.ndarray) -> None:
        if self._memory[name].buffer in self._shared:
            self._stop_sharing()
        if self._shared:
            self._deferred[name] = flat.copy()
        else:
            self._fill(name, flat)

    def set(self, values: Mapping[str, Any]) -> None:
        self._changed |= values

    def read(self, name: str) -> np.ndarray:
        if self._memory[name].buffer in self._shared:
            self._stop_sharing()
        return self._deferred[name].copy() if name in self._deferred else self._memory[name].read()

    def reset(self) -> None:
        for name, flat in self._initial.items():
            self._memory[name].write(flat)

    def run(self, timeout: float | None = None) -> Run:
        """Execute and wait. Only a worker can honour `timeout`."""
        run = self._run_once()
        self._inspect()
        return run

    def repeat(self, timeout: float | None, seconds: float, fewest: int, most: int) -> list[Run]:
        """Runs in a row, for timing. Nothing comes between them that a worker alone would do."""
        runs: list[Run] = []
        deadline = time.perf_counter() + seconds
        while len(runs) < fewest or (len(runs) < most and time.perf_counter() < deadline):
            self.reset()
            runs.append(self._run_once())
        self._inspect()
        return runs

    def enqueue(self) -> None:
        """Queue every launch, and do not wait."""
        self.events = []
        # Waiting for the last event keeps the order on an out-of-order queue too.
        last: list[cl.Event] = []
        for kernel, launch, local_size, staged in self._ready:
            if all(launch.global_size):
                grid = launch.global_size, local_size, launch.global_offset
                for image in staged:
                    last = image.fill(last)
                try:
                    last = [cl.enqueue_nd_range_kernel(self.queue, kernel, *grid, wait_for=last)]
                except cl.Error as error:
                    self.queue.finish()  # This raises if an earlier launch has crashed.
                    if error.code == cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE:
                        raise
                    assert self._plan is not None
                    raise refusal(self._plan, launch, kernel, self.queue.device, error) from None
                self.events += last
                for image in staged:
                    last = image.save(last)

    def close(self) -> None:
        with suppress(cl.Error):  # An interrupted run may still be using the host's memory.
            self.queue.finish()
        self._forget()

    def _run_once(self) -> Run:
        with self._driver_errors(KernelCrash, "The launch failed"):
            self._write_deferred()
            for buffer in self._renewed:
                self._fill(buffer.name, buffer.packed())
            while self._changed:
                name, value = self._changed.popitem()
                for kernel, place in self._scalars[name]:
                    kernel.set_arg(place, value.tobytes())
            started = time.perf_counter()
            self.enqueue()
            self.queue.finish()  # Polling, or keeping the cores busy meanwhile, is no faster.
            return self._timed(time.perf_counter() - started)

    def _inspect(self) -> None:
        with self._driver_errors(KernelCrash, "The launch failed"):
            for memory in self._memory.values():
                memory.inspect()

    def _timed(self, wall: float) -> Run:
        spans, tick = [(0, 0)] * len(self.events), 1e-9
        if self.queue.properties & cl.command_queue_properties.PROFILING_ENABLE:
            spans = [(event.profile.start, event.profile.end) for event in self.events]
            if self.device.kind != "simulator":
                tick = seconds_per_tick(self.queue.device, queue_for(self.device).context)
        lengths = iter((end - start) * tick for start, end in spans)
        launches = tuple(next(lengths) if all(r.launch.global_size) else 0.0 for r in self._ready)
        whole = (spans[-1][1] - spans[0][0]) * tick if spans else 0.0
        return Run(whole if whole > 0 else wall, wall, launches, _tick=tick)  # Some report zero.

    def _allocate(self, buffer: Buffer) -> None:
        if format := self._images.get(buffer.name):
            self._memory[buffer.name] = ImageMemory(self.queue, buffer, format)
        else:
            # Memory between guards is a sub-buffer, over which some drivers make no image.
            is_guarded = self._guarded and buffer.name not in self._images
            kind = GuardedMemory if is_guarded else Memory
            self._memory[buffer.name] = kind(self.queue, buffer)
        self._fill(buffer.name, buffer.packed())

    def _fill(self, name: str, flat: np.ndarray) -> None:
        self._memory[name].write(flat)
        if self._memory[name].buffer.role == "inout":
            self._initial[name] = flat.copy()

    def _write_deferred(self) -> None:
        while self._deferred:
            self._fill(*self._deferred.popitem())

    def _stop_sharing(self) -> None:
        """Give each buffer memory of its own, and do the last run again to fill them."""
        with self._driver_errors(DeviceError, "Cannot give each buffer its own memory"):
            shared, self._shared = self._shared, []
            for buffer in shared:
                self._allocate(buffer)
            for kernel, launch, *_ in self._ready:
                self._set_buffers(kernel, launch)
            if self.events:
                self._replay(shared)
            self._write_deferred()

    def _replay(self, shared: list[Buffer]) -> None:
        """It shows the last run only if it gives the same outputs. Any state is put back."""
        kept = (m for m in self._memory.values() if m.buffer.role in ("output", "scratch"))
        before = {memory: memory.read() for memory in kept if memory.buffer not in shared}
        self.enqueue()
        outputs = (memory for memory in before if memory.buffer.role == "output")
        is_same = all(memory.read().tobytes() == before[memory].tobytes() for memory in outputs)
        for memory, flat in before.items():
            memory.write(flat)
        if not is_same:
            for buffer in shared:
                self._fill(buffer.name, buffer.packed())
            raise Unsupported(
                "Later layers have used that buffer's memory, and this plan does not give the same "
                "when it is run again. Each buffer now has its own, so read it after the next run."
            )

    def _prepare(self, launch: Launch) -> list[str]:
        compiled, local_size, warnings = launchable(self.device, self.queue, launch)
        kernel = cl.Kernel(compiled, launch.entry)
        if kernel.num_args != len(launch.arguments):
            raise ArgumentError(
                f"{launch.entry} takes {kernel.num_args} arguments, but the plan passes "
                f"{len(launch.arguments)}. Keep the kernel's parameters as they were."
            )
        staged: dict[Pixels, Staged] = {}
        for place, one in enumerate(launch.arguments):
            if isinstance(one, Pixels) and one.format.is_tiled and not self._images[one.buffer]:
                staged[one] = staged.get(one) or Staged(self._memory[one.buffer], launch, one)
                kernel.set_arg(place, staged[one].image)
            else:
                kernel.set_arg(place, self._for_driver(one))
        for place, parameter in launch._scalars.items():
            self._scalars[parameter.name].append((kernel, place))
        self._ready.append(_Ready(kernel, launch, local_size, [*staged.values()]))
        return warnings

    def _set_buffers(self, kernel: "cl.Kernel", launch: Launch) -> None:
        for place, argument in enumerate(launch.arguments):
            if buffer_of(argument):
                kernel.set_arg(place, self._for_driver(argument))

    def _for_driver(self, argument: Argument) -> Any:
        made: Any
        match argument:
            case str(name) | Pixels(name, ImageFormat(is_tiled=True)):
                return self._memory[name].handle
            case Local():
                return cl.LocalMemory(argument.nbytes)
            case Window(name):
                made = self._memory[name].window(argument)
            case Pixels(name, format):
                self._made.append(window := self._memory[name].window(argument))
                made = make_image(self.queue, name, format, window)
            case Sampler():
                made = make_sampler(self.queue.context, argument)
            case _:
                return None if argument is None else argument.tobytes()
        self._made.append(made)
        return made

    @contextmanager
    def _driver_errors(self, kind: type[Exception], what: str) -> Iterator[None]:
        try:
            yield
        except cl.Error as error:
            raise kind(f"{what} on {self.device}: {error}.") from None


_executors: "WeakSet[Executor]" = WeakSet()


def _never_release() -> None:
    """On NVIDIA, a forked child that frees what it inherited, even at exit, ruins its parent."""
    for executor in _executors:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(executor))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_never_release)
