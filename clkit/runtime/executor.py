"""Run a plan in this process. A worker wraps the same class in a process of its own."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from clkit._display import format_bytes, format_seconds
from clkit.errors import ArgumentError, BuildError, DeviceError, KernelCrash
from clkit.runtime.devices.device import Device
from clkit.runtime.devices.wakefulness import awake
from clkit.runtime.grid import Size, launchable_local_size
from clkit.runtime.memory import GuardedMemory, Memory
from clkit.runtime.plan import Buffer, Launch, Local, Plan
from clkit.runtime.programs import Built, build, queue_for
from clkit.runtime.worker.simulator import SimulatorReport
from clkit.source.text import Program


@dataclass(frozen=True, repr=False)
class Run:
    """One execution of a plan.

    `seconds` runs from the first launch's start to the last one's end, on the device's clock where
    it has one. `wall_seconds` is what the host waited. `printed` is the output of printf.
    `label` says which of a vendor's extensions were native, and which had stand-ins.
    """

    seconds: float
    wall_seconds: float
    launch_seconds: tuple[float, ...]
    printed: str = ""
    _reports: tuple[SimulatorReport, ...] = ()
    label: str = ""

    def __repr__(self) -> str:
        return f"<Run: {format_seconds(self.seconds)}{f' [{self.label}]' if self.label else ''}>"


class _Ready(NamedTuple):
    kernel: "cl.Kernel"
    global_size: Size
    local_size: Size | None


class Executor:
    def __init__(
        self, device: Device, queue: "cl.CommandQueue | None" = None, *, guarded: bool = False
    ) -> None:
        self.device = device
        self.queue = queue or queue_for(device)
        # The simulator checks every access itself, which spare room would prevent.
        self._guarded = guarded and device.kind != "simulator"
        self._memory: dict[str, Memory] = {}
        self._ready: list[_Ready] = []
        self._initial: dict[str, np.ndarray] = {}
        self._renewed: list[Buffer] = []  # before each run
        self.events: list[cl.Event] = []

    def build(self, program: Program, options: tuple[str, ...]) -> Built:
        return build(self.queue, program, options)[1]

    def load(self, plan: Plan, bound: Mapping[str, "cl.Buffer"] | None = None) -> list[str]:
        """Fill the buffers, except those `bound` to existing memory. Returns compiler warnings."""
        refuse_oversized(plan, self.device)
        bound = bound or {}
        # A built-in kernel leaves its counters as it found them, but an edited one may not.
        if any(launch._original is not None for launch in plan.launches):
            self._renewed = [
                b for b in plan.buffers if b.role == "scratch" and b.contents is not None
            ]
        with self._driver_errors(DeviceError, f"Cannot load {plan.name}"):
            for buffer in plan.buffers:
                if buffer.name in bound:
                    self._memory[buffer.name] = Memory(self.queue, buffer, bound[buffer.name])
                else:
                    allocate = GuardedMemory if self._guarded else Memory
                    self._memory[buffer.name] = allocate(self.queue, buffer)
                    self.write(buffer.name, buffer.packed())
            return [warning for launch in plan.launches for warning in self._prepare(launch)]

    def write(self, name: str, flat: np.ndarray) -> None:
        self._memory[name].write(flat)
        if self._memory[name].buffer.role == "inout":
            self._initial[name] = flat.copy()

    def read(self, name: str) -> np.ndarray:
        return self._memory[name].read()

    def reset(self) -> None:
        for name, flat in self._initial.items():
            self._memory[name].write(flat)

    def run(self, timeout: float | None = None) -> Run:
        """Execute and wait. Only a worker can honour `timeout`."""
        with self._driver_errors(KernelCrash, "The launch failed"):
            for buffer in self._renewed:
                self.write(buffer.name, buffer.packed())
            repeated = self.device.kind == "cpu" and bool(self.events)
            started = time.perf_counter()
            with awake if repeated else nullcontext():
                self.enqueue()
                self.queue.finish()
            wall = time.perf_counter() - started
            for memory in self._memory.values():
                memory.inspect()
            return self._timed(Run(wall, wall, ()))

    def enqueue(self) -> None:
        """Queue every launch, and do not wait."""
        self.events = []
        for ready in self._ready:
            if all(ready.global_size):
                # Waiting for the last event keeps the order on an out-of-order queue too.
                last = self.events[-1:]
                self.events.append(cl.enqueue_nd_range_kernel(self.queue, *ready, wait_for=last))

    def close(self) -> None:
        with suppress(cl.Error):  # An interrupted run may still be using the host's memory.
            self.queue.finish()
        self._memory, self._ready, self._initial, self.events = {}, [], {}, []
        self._renewed = []

    def _timed(self, run: Run) -> Run:
        spans = [(0, 0)] * len(self.events)
        if self.queue.properties & cl.command_queue_properties.PROFILING_ENABLE:
            spans = [(event.profile.start, event.profile.end) for event in self.events]
        lengths = iter((end - start) * 1e-9 for start, end in spans)
        launches = tuple(next(lengths) if all(r.global_size) else 0.0 for r in self._ready)
        whole = (spans[-1][1] - spans[0][0]) * 1e-9 if spans else 0.0
        # Some drivers report zero.
        return replace(run, seconds=whole if whole > 0 else run.seconds, launch_seconds=launches)

    def _prepare(self, launch: Launch) -> list[str]:
        compiled, built = build(self.queue, launch._program, launch.options, quiet=launch.builtin)
        if launch.entry not in built.kernels:
            raise BuildError(
                f"{launch.source.name} must define the kernel {launch.entry}, but it has "
                f"{', '.join(built.kernels) or 'no kernel under these defines'}."
            )
        limits = built.kernels[launch.entry]
        local_size = launchable_local_size(
            launch.entry, launch.global_size, launch.local_size, limits, self.device
        )
        needed = limits.local_memory + sum(
            argument.nbytes for argument in launch.arguments if isinstance(argument, Local)
        )
        # NVIDIA's compiler judges declared arrays itself, and allows more than its driver reports.
        judged = self.device._is_nvidia and needed == limits.local_memory
        if needed > self.device.local_memory and not judged:
            raise ArgumentError(
                f"{launch.entry} needs {needed:,} bytes of local memory, but {self.device} has "
                f"{self.device.local_memory:,}. Use smaller tiles."
            )

        kernel = cl.Kernel(compiled, launch.entry)
        if kernel.num_args != len(launch.arguments):
            raise ArgumentError(
                f"{launch.entry} takes {kernel.num_args} arguments, but the plan passes "
                f"{len(launch.arguments)}. Keep the kernel's parameters as they were."
            )
        for place, argument in enumerate(launch.arguments):
            if isinstance(argument, str):
                kernel.set_arg(place, self._memory[argument].handle)
            elif isinstance(argument, Local):
                kernel.set_arg(place, cl.LocalMemory(argument.nbytes))
            else:
                kernel.set_arg(place, argument.tobytes())
        self._ready.append(_Ready(kernel, launch.global_size, local_size))
        return built.warnings

    @contextmanager
    def _driver_errors(self, kind: type[Exception], what: str) -> Iterator[None]:
        try:
            yield
        except cl.Error as error:
            raise kind(f"{what} on {self.device}: {error}.") from None


def refuse_oversized(plan: Plan, device: Device) -> None:
    for buffer in plan.buffers:
        if buffer.nbytes > device.max_buffer:
            raise DeviceError(
                f"{plan.name} needs {format_bytes(buffer.nbytes)} for `{buffer.name}`, but the "
                f"largest buffer on {device} is {format_bytes(device.max_buffer)}. Split the work."
            )
    total = sum(buffer.nbytes for buffer in plan.buffers)
    if total > device.global_memory:
        raise DeviceError(
            f"{plan.name} needs {format_bytes(total)} in all, but {device} has "
            f"{format_bytes(device.global_memory)}. Split the work."
        )
