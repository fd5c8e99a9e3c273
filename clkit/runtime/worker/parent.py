"""An Executor in a process of its own, where a crash or an endless loop can do no harm."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Mapping
from contextlib import closing, suppress
from dataclasses import replace
from typing import IO, Any, NamedTuple

import numpy as np

from clkit._folders import python_path
from clkit.errors import (
    BuildError,
    DeviceError,
    Error,
    KernelCrash,
    KernelTimeout,
    LaunchRefused,
    WorkerLost,
)
from clkit.runtime.devices.caches import CacheRepaired, damaged_files, repair
from clkit.runtime.devices.device import Device
from clkit.runtime.devices.drivers import simulator_alone
from clkit.runtime.executor import Run
from clkit.runtime.plan import Plan
from clkit.runtime.programs import Built
from clkit.runtime.worker.child import TIMED_OUT
from clkit.runtime.worker.simulator import SimulatorReport, raise_crash, split_reports
from clkit.source.text import Program

BUILD_TIMEOUT = 120.0
MAX_PRINTED_BYTES = 1_000_000
_TRACE_ADVICE = "To find the line at fault, use clkit.trace(plan), or clkit.trace(kernel.plan(…))."
_FROM_OUTSIDE = [s for s in signal.Signals if s.name in ("SIGKILL", "SIGTERM", "SIGHUP", "SIGINT")]
_START = "from clkit.runtime.worker.child import main; main()"


class _Ended(NamedTuple):
    """The listener's last word. If the replies turned to nonsense, it killed the process itself."""

    was_killed: bool


class Worker:
    """The same calls as an Executor. After a crash, a time-out or an interrupt it is dead."""

    def __init__(self, device: Device, environment: Mapping[str, str] | None = None) -> None:
        self.device = device
        self.environment = dict(environment or {})
        self.printed = ""  # during the last call, by printf or by the driver
        self._plan: Plan | None = None
        # Whoever configures the simulator wants its reports, not an exception for the first.
        self._strict = not any(name.startswith("OCLGRIND_") for name in self.environment)
        self._has_reported = False
        self._replies: queue.Queue[Any] = queue.Queue()
        self._log = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        drivers = simulator_alone() if device.kind == "simulator" else {}
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env={**os.environ, "PYTHONPATH": python_path(), **drivers, **self.environment},
            start_new_session=True,  # The Interrupt button is for this process to handle.
        )
        self.stop = weakref.finalize(self, _stop, self._process, self._log, os.getpid())
        threading.Thread(target=_listen, args=(self._process, self._replies), daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def build(self, program: Program, options: tuple[str, ...]) -> Built:
        return self._call("build", program, options, limit=BUILD_TIMEOUT)

    def load(self, plan: Plan) -> list[str]:
        self._plan = plan
        for launch in plan.launches:
            _ = launch._program  # Making one may need a worker, so it is sent ready made.
        limit = BUILD_TIMEOUT * max(len(plan.launches), 1)
        return self._call("load", replace(plan, _expect=None), limit=limit)

    def write(self, name: str, flat: np.ndarray) -> None:
        self._call("write", name, flat)

    def read(self, name: str) -> np.ndarray:
        return self._call("read", name)

    def reset(self) -> None:
        self._call("reset")

    def set(self, values: Mapping[str, Any]) -> None:
        self._call("set", values)

    def run(self, timeout: float | None) -> Run:
        run, reports = self._launching("run", timeout, limit=timeout and timeout + BUILD_TIMEOUT)
        return replace(run, printed=self.printed, _reports=reports)

    def repeat(self, timeout: float | None, seconds: float, fewest: int, most: int) -> list[Run]:
        limit = timeout and seconds + (fewest + 1) * timeout + BUILD_TIMEOUT
        return self._launching("repeat", timeout, seconds, fewest, most, limit=limit)[0]

    def _launching(
        self, method: str, *arguments: object, limit: float | None
    ) -> tuple[Any, tuple[SimulatorReport, ...]]:
        assert self._plan is not None
        try:
            reply = self._call(method, *arguments, limit=limit)
            reports: tuple[SimulatorReport, ...] = ()
            if self.device.kind == "simulator":
                self.printed, reports = split_reports(self.printed, self._plan)
                self._has_reported |= bool(reports)
                if self._strict:
                    raise_crash(reports, self._plan)
        except (LaunchRefused, WorkerLost):
            raise  # A trace would find nothing.
        except KernelCrash as crash:
            self.stop()  # Whatever else it overwrote must not reach the next kernel.
            raise KernelCrash(f"{crash}\n{_TRACE_ADVICE}") from None
        return reply, reports

    def close(self) -> None:
        """Free the plan, and keep the process for the next one."""
        self._plan = None
        # The simulator's reports can name buffers only in a process that has had no others (even a
        # build makes some), and it falls silent after a thousand reports.
        if self.device.kind == "simulator" and (self._strict or self._has_reported):
            self.stop()
        if self.alive:
            with suppress(Error):
                self._call("close", limit=BUILD_TIMEOUT)
                with _idle_lock:
                    _idle.append(self)
                    for surplus in _idle[:-_MAX_IDLE]:
                        surplus.stop()
                    del _idle[:-_MAX_IDLE]

    def _call(self, method: str, *arguments: object, limit: float | None = None) -> Any:
        if not self.stop.alive:
            raise DeviceError("This plan's worker has stopped. Load the plan again.")
        self.printed = ""
        try:
            assert self._process.stdin is not None
            with suppress(OSError):  # If it has died, the reply says so.
                request = (self.device, method, arguments)
                pickle.dump(request, self._process.stdin, pickle.HIGHEST_PROTOCOL)
                self._process.stdin.flush()
            reply = self._await_reply(limit)
            self.printed = _drain(self._log)
            if isinstance(reply, _Ended):
                reply = self._cause_of_death(method, arguments, reply)
                self.stop()
            if isinstance(reply, BuildError | DeviceError | KernelCrash) and (removed := repair()):
                raise CacheRepaired(
                    f"{self.device} failed, and its cache held damaged files such as {removed[0]}. "
                    "They have been removed, so try again."
                )
        except BaseException:
            self.stop()
            raise
        if isinstance(reply, Error):
            raise reply
        return reply

    def _await_reply(self, limit: float | None) -> Any:
        started = time.monotonic()
        # Short waits, because Windows cannot interrupt a long one.
        while limit is None or time.monotonic() - started < limit:
            with suppress(queue.Empty):
                return self._replies.get(timeout=0.2)
        raise KernelTimeout(f"{self.device} did not answer in {limit:g} s and was stopped.")

    def _cause_of_death(self, method: str, arguments: tuple[Any, ...], end: _Ended) -> Error:
        status = self._process.wait()
        name = self._plan.name if self._plan else "The kernel"
        if status == TIMED_OUT:
            return KernelTimeout(
                f"{name} was stopped after {arguments[0]:g} s. Look for a loop that never ends or "
                "a barrier that some work-items miss; if it is only slow, pass a larger timeout. "
                "clkit.trace(plan) names the loop or the barrier. If that finishes and finds "
                "nothing, the driver may be at fault."
            )
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        if -status in _FROM_OUTSIDE and not end.was_killed:
            return WorkerLost(
                f"The worker process was stopped from outside ({how}): by another program, or by "
                "the system when memory ran out. Load the plan again."
            )
        if method not in ("run", "repeat"):
            kind = BuildError if method in ("build", "load") else DeviceError
            return kind(f"{self.device} crashed in {method} ({how}). {self.printed[-1000:]}")
        return KernelCrash(
            f"{name} crashed ({how}). Usual causes: an index far out of bounds, a misaligned "
            "vector cast, a barrier that some work-items miss, a huge private array."
        )


def _listen(process: "subprocess.Popen[bytes]", replies: "queue.Queue[Any]") -> None:
    assert process.stdout is not None
    with process.stdout, suppress(Exception):  # The pipe has closed, or holds nonsense.
        while True:
            replies.put(pickle.load(process.stdout))
    with suppress(subprocess.TimeoutExpired):
        process.wait(timeout=2)
    end = _Ended(was_killed=process.returncode is None)
    process.kill()
    replies.put(end)


def _drain(log: IO[bytes]) -> str:
    log.seek(0)
    text = log.read(MAX_PRINTED_BYTES).decode(errors="replace")
    if log.read(1):
        text += f"\n… cut after {MAX_PRINTED_BYTES:,} bytes\n"
    log.seek(0)
    log.truncate()
    return text


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes], owner: int) -> None:
    if os.getpid() != owner:  # A forked child must leave its parent's worker and pipes alone.
        _inherited.append((process, log))
        return
    assert process.stdin is not None
    process.kill()
    process.wait()
    with log, suppress(OSError):  # Closing flushes what a dead worker cannot read.
        process.stdin.close()


_MAX_IDLE = 2
_idle: list[Worker] = []
_idle_lock = threading.Lock()
_inherited: list[object] = []


def _forget_workers() -> None:
    global _idle_lock
    _idle_lock = threading.Lock()
    _idle.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_workers)


def borrow_worker(device: Device, environment: Mapping[str, str] | None = None) -> Worker:
    """An idle worker for the device, or a new one. `close` gives it back."""
    with _idle_lock:
        for worker in reversed(_idle):
            if (worker.device, worker.environment) == (device, environment or {}) and worker.alive:
                _idle.remove(worker)
                return worker
    return Worker(device, environment)


def rehearse(plan: Plan, device: Device) -> None:
    """While a cache holds damaged files, try the plan where a failure only gets them removed."""
    if damaged_files():
        with suppress(Error), closing(borrow_worker(device)) as worker:
            worker.load(plan)
            worker.run(plan.timeout)
