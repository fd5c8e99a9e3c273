"""A plan on a device, ready to run as often as you like."""

import numbers
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np

from clkit._arguments import ByName
from clkit.errors import (
    ArgumentError,
    BuildWarning,
    DeviceError,
    DeviceWarning,
    Error,
    KernelCrash,
    KernelTimeout,
)
from clkit.runtime.arguments import as_value, check_edited_launch
from clkit.runtime.device_arrays import to_host
from clkit.runtime.devices.device import (
    FORK_ADVICE,
    Device,
    may_have_inherited_drivers,
    with_timings,
)
from clkit.runtime.executor import Executor, Run
from clkit.runtime.handover import refuse_lone_sub_groups
from clkit.runtime.interpreter_device import Interpreted
from clkit.runtime.limits import refuse_oversized
from clkit.runtime.plan import Plan
from clkit.runtime.worker.parent import Worker, borrow_worker, rehearse
from clkit.source.messages import remarks_of
from clkit.source.signatures import Parameter

Runner = Executor | Worker | Interpreted
_odd_clocks: set[Device] = set()


class Loaded:
    """Built kernels and filled buffers. Close it, or use it in a `with`, to free them."""

    def __init__(
        self,
        plan: Plan,
        device: Device,
        isolated: bool | None = None,
        *,
        _environment: Mapping[str, str] | None = None,
    ) -> None:
        self._timeout = checked_timeout(plan.timeout)
        if isolated is None:
            builtin = all(launch.builtin for launch in plan.launches)
            isolated = not (builtin and is_safe_here(device))
            if builtin:  # It ends, however slowly it is simulated.
                self._timeout = None
        self.plan, self.device, self.isolated = plan, device, isolated
        self._owner = os.getpid()
        refuse_oversized(plan, device)
        runner: Runner
        if device.kind == "interpreter":  # It runs nothing natively, so it needs no worker.
            runner, self.isolated = Interpreted(), False
        else:
            if plan.launches:
                refuse_lone_sub_groups(plan, device)
            rehearse(plan, device)
            runner = borrow_worker(device, _environment) if isolated else Executor(device)
        self._runner: Runner | None = runner
        try:
            messages = self._load(runner)
        except BaseException:
            self.close()
            raise
        if any(launch._original is not None for launch in plan.launches):
            warn_of(messages)

    def _load(self, runner: Runner) -> list[str]:
        try:
            messages = runner.load(self.plan)
        except DeviceError:  # A driver rejects a parameter of another size without saying why.
            self._check_edits()
            raise
        self._check_edits()
        return messages

    def _check_edits(self) -> None:
        for launch in self.plan.launches:
            if launch._original is not None:
                check_edited_launch(launch, self.device)

    def run(self) -> Run:
        """Execute every launch and wait. Nothing is copied. What printf wrote is printed."""
        runner = self._open()
        try:
            return self._run_quietly()
        finally:
            if isinstance(runner, Worker | Interpreted):
                print(runner.printed, end="")

    def _run_quietly(self) -> Run:
        with self._closed_on_failure():
            return self._checked_clock(self._open().run(self._timeout))

    def _repeat(self, seconds: float, fewest: int, most: int) -> list[Run]:
        with_timings(self.device)
        with self._closed_on_failure():
            return cast(Executor | Worker, self._open()).repeat(
                self._timeout, seconds, fewest, most
            )

    @contextmanager
    def _closed_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (KernelCrash, KernelTimeout, KeyboardInterrupt):
            self.close()
            raise

    def _checked_clock(self, run: Run) -> Run:
        if run._tick != 1e-9 and self.device not in _odd_clocks:
            _odd_clocks.add(self.device)
            warnings.warn(
                f"A nanosecond on the clock of {self.device} lasts {run._tick * 1e9:.3g} on the "
                "host's. Its times are multiplied by that.",
                DeviceWarning,
                stacklevel=4,
            )
        return run

    def set(self, /, **scalars: Any) -> None:
        """Change some of `plan.scalars` for the runs that follow. Nothing is built or copied."""
        values = {name: as_value(self._scalars[name], value) for name, value in scalars.items()}
        self._open().set(values)

    @cached_property
    def _scalars(self) -> dict[str, Parameter]:
        return ByName(
            (p.name, p) for launch in self.plan.launches for p in launch._scalars.values()
        )

    def write(self, name: str, array: Any) -> None:
        """Replace a buffer's contents with a logical array of its shape and dtype."""
        buffer = replace(self.plan.buffer(name), contents=to_host(array))
        self._open().write(buffer.name, buffer.packed())

    def read(self, name: str, *, packed: bool = False) -> np.ndarray:
        """A buffer's logical array, or with `packed` its flat memory, spare slots and all."""
        buffer = self.plan.buffer(name)
        flat = self._open().read(buffer.name)
        if packed:
            return flat
        layout = buffer.layout
        return flat.reshape(layout.shape) if layout.is_plain else layout.unpack(flat)

    def result(self) -> Any:
        """An operation's output, or for a kernel of your own a dict of arrays by parameter name."""
        outputs = [buffer.name for buffer in self.plan.buffers if buffer.role == "output"]
        if len(outputs) == 1:
            output = self.read(outputs[0])
            return output.reshape(self.plan._result_shape or output.shape)
        names = [buffer.name for buffer in self.plan.buffers if buffer.role != "scratch"]
        return {name: self.read(name) for name in (*names, *self.plan._aliases)}

    def reset(self) -> None:
        """Put back what the inout buffers held when they were loaded or last written."""
        self._open().reset()

    def close(self) -> None:
        if os.getpid() != self._owner:
            return  # It is the parent's to close.
        runner, self._runner = self._runner, None
        if runner is not None:
            runner.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Loaded {self.plan.name}{'' if self._runner else ', closed'}>"

    def _open(self) -> Runner:
        if os.getpid() != self._owner:
            raise DeviceError(f"{self.plan.name} was loaded by another process. {FORK_ADVICE}")
        if self._runner is None:
            raise Error(f"{self.plan.name} was closed, or its last run failed. Load it again.")
        return self._runner


def is_safe_here(device: Device) -> bool:
    """Whether a built-in kernel can run in this process. drivers.py says why not."""
    return device.kind in ("cpu", "gpu") and not may_have_inherited_drivers()


def checked_timeout(timeout: object) -> float | None:
    if timeout is None:
        return None
    if not isinstance(timeout, numbers.Real) or not float(timeout) > 0:
        raise ArgumentError(f"timeout is {timeout!r}; give seconds above 0, or None for no limit.")
    return float(timeout)


def warn_of(messages: list[str]) -> None:
    if messages:
        # Each message names its own place, and a rebuild should repeat it.
        said = "the compiler says:", *dict.fromkeys(messages)
        # Its text is a plain str, since pytest-xdist can pass on no other kind.
        warning: Any = BuildWarning("\n".join(said))
        warning.remarks = remarks_of(*said)
        warnings.warn_explicit(warning, BuildWarning, "OpenCL", 1)
