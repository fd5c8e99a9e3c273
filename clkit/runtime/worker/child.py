"""The worker process: it answers pickled calls to an Executor until its standard input closes."""

import ctypes
import os
import pickle
import queue
import sys
import threading
import time
import traceback
from typing import IO, Any

import pyopencl as cl

from clkit.errors import DeviceError, Error
from clkit.runtime.executor import Executor

TIMED_OUT = 124
_TICK_SECONDS = 0.05


class _Watchdog(threading.Thread):
    """Ends the process when a run outlasts its limit, since no launch can be cancelled."""

    def __init__(self, executor: Executor) -> None:
        super().__init__(daemon=True)
        self.executor = executor
        self.allowed: float | None = None
        self.seconds_left = 0.0
        self.events: object = None  # A new list of them is a new run, with a new allowance.
        self.lock = threading.Lock()

    def allow(self, seconds: float | None) -> None:
        with self.lock:
            self.allowed, self.events = seconds, None

    def run(self) -> None:
        while True:
            time.sleep(_TICK_SECONDS)
            with self.lock:
                if self.allowed is None or not self._kernel_is_running():
                    continue
                if self.events is not self.executor.events:
                    self.events, self.seconds_left = self.executor.events, self.allowed
                # The first tick may come just after the start, so it is free.
                if self.seconds_left <= 0:
                    _flush_printf()
                    os._exit(TIMED_OUT)
                self.seconds_left -= _TICK_SECONDS

    def _kernel_is_running(self) -> bool:
        if not self.executor.device._is_pocl:
            return True
        # PoCL compiles again at the first launch, which is not the kernel's time.
        running = cl.command_execution_status.RUNNING
        return any(event.command_execution_status == running for event in self.executor.events)


def _flush_printf() -> None:
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)


def _listen(requests: "queue.Queue[Any]") -> None:
    """Pass requests on. When the parent is gone, exit, even in the middle of an endless kernel."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    except EOFError:
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def _forbid_core_dumps() -> None:
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def serve(replies: IO[bytes]) -> None:
    _forbid_core_dumps()
    requests: queue.Queue[Any] = queue.Queue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    watchdog = None
    while True:
        device, method, arguments = requests.get()
        try:
            if watchdog is None:
                watchdog = _Watchdog(Executor(device, guarded=True))
                watchdog.start()
            watchdog.allow(arguments[0] if method in ("run", "repeat") else None)
            try:
                reply = getattr(watchdog.executor, method)(*arguments)
            finally:
                watchdog.allow(None)
        except Error as error:
            reply = error
        except Exception:
            reply = DeviceError(f"The worker failed.\n{traceback.format_exc()}")
        _flush_printf()
        pickle.dump(reply, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()


def main() -> None:
    # Replies take over the pipe, and printf joins the driver's messages in the parent's log file.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    serve(replies)
