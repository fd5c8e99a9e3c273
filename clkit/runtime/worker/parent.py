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
from contextlib import suppress
from dataclasses import replace
from typing import IO, Any

import numpy as np

from clkit._folders import python_path
from clkit.errors import BuildError, DeviceError, Error, KernelCrash, KernelTimeout
from clkit.runtime.devices.device import Device
from clkit.runtime.devices.drivers import simulator_alone
from clkit.runtime.executor import Run
from clkit.runtime.plan import Plan
from clkit.runtime.programs import Built
from clkit.runtime.worker.child import TIMED_OUT
from clkit.runtime.worker.simulator import SimulatorReport, raise_invalid_access, split_reports
from clkit.source.text import Program

BUILD_TIMEOUT = 120.0
MAX_PRINTED_BYTES = 1_000_000
_TRACE_ADVICE = "To find the line at fault, use clkit.trace(plan), or clkit.trace(kernel.plan(…))."
_DIED = object()
_START = "from clkit.runtime.worker.child import main; main()"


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
        self.stop = weakref.finalize(self, _stop, self._process, self._log)
        threading.Thread(target=_listen, args=(self._process, self._replies), daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def build(self, program: Program, options: tuple[str, ...]) -> Built:
        return self._call("build", program, options, limit=BUILD_TIMEOUT)

    def load(self, plan: Plan) -> list[str]:
        self._plan = plan
        for launch in plan.launches:
            launch._program  # noqa: B018  (making one can take a worker, so it is done here)
        limit = BUILD_TIMEOUT * max(len(plan.launches), 1)
        return self._call("load", replace(plan, _expect=None), limit=limit)

    def write(self, name: str, flat: np.ndarray) -> None:
        self._call("write", name, flat)

    def read(self, name: str) -> np.ndarray:
        return self._call("read", name)

    def reset(self) -> None:
        self._call("reset")

    def run(self, timeout: float | None) -> Run:
        assert self._plan is not None
        try:
            run = self._call("run", timeout, limit=timeout and timeout + BUILD_TIMEOUT)
            reports: tuple[SimulatorReport, ...] = ()
            if self.device.kind == "simulator":
                self.printed, reports = split_reports(self.printed, self._plan)
                self._has_reported |= bool(reports)
                if self._strict:
                    raise_invalid_access(reports, self._plan)
        except KernelCrash as crash:
            self.stop()  # Whatever else it overwrote must not reach the next kernel.
            raise KernelCrash(f"{crash}\n{_TRACE_ADVICE}") from None
        return replace(run, printed=self.printed, _reports=reports)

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
            if reply is _DIED:
                raise self._cause_of_death(method, arguments)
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

    def _cause_of_death(self, method: str, arguments: tuple[Any, ...]) -> Error:
        status = self._process.wait()
        name = self._plan.name if self._plan else "The kernel"
        if status == TIMED_OUT:
            return KernelTimeout(
                f"{name} was stopped after {arguments[0]:g} s. Look for a loop that never ends or "
                "a barrier that some work-items miss; if it is only slow, pass a larger timeout."
            )
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        if method != "run":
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
    process.kill()
    replies.put(_DIED)


def _drain(log: IO[bytes]) -> str:
    log.seek(0)
    text = log.read(MAX_PRINTED_BYTES).decode(errors="replace")
    if log.read(1):
        text += f"\n… cut after {MAX_PRINTED_BYTES:,} bytes\n"
    log.seek(0)
    log.truncate()
    return text


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    assert process.stdin is not None
    process.kill()
    process.wait()
    with log, suppress(OSError):  # Closing flushes what a dead worker cannot read.
        process.stdin.close()


_MAX_IDLE = 2
_idle: list[Worker] = []
_idle_lock = threading.Lock()


def borrow_worker(device: Device, environment: Mapping[str, str] | None = None) -> Worker:
    """An idle worker for the device, or a new one. `close` gives it back."""
    with _idle_lock:
        for worker in reversed(_idle):
            if (worker.device, worker.environment) == (device, environment or {}) and worker.alive:
                _idle.remove(worker)
                return worker
    return Worker(device, environment)
