"""Keep a processor's cores awake while a plan is run again and again.

A driver's threads sleep between launches, and a core with nothing to do halts. Waking it can take
longer than a small layer does, above all in a virtual machine. The threads of PyTorch and
onnxruntime spin instead of sleeping. PoCL's cannot be told to, so here a stand-in spins on each
core, at the idle priority that gives way to any other thread. Polling for the end of a launch, or a
queue without profiling, saves too little to take its place.
"""

import ctypes
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

LINGER_SECONDS = 0.01
# A longer run has nothing to gain, and an interrupt may keep its end from being noted.
_MOST_SECONDS = 1.0
# Now and then Linux gives even an idle thread a whole turn, and a launch waits for it. On 16 cores
# that happens often enough to cost more than staying awake saves.
_MOST_CORES = 4
# Where a container's allowance of processor time is stated, and the words for none.
_QUOTAS = Path("/sys/fs/cgroup/cpu.max"), Path("/sys/fs/cgroup/cpu/cpu.cfs_quota_us")
_UNLIMITED = "max", "-1"


class Wakefulness:
    """Cores stay awake within a `with`, and for LINGER_SECONDS or so after it."""

    def __init__(self) -> None:
        self._allowed = _may_spin()
        self._watcher = threading.Thread()
        self._deadline = 0.0

    def __enter__(self) -> None:
        self._deadline = time.monotonic() + _MOST_SECONDS
        if self._allowed and not self._watcher.is_alive():
            self._watcher = threading.Thread(target=self._watch, name="clkit-awake", daemon=True)
            with suppress(RuntimeError):  # No thread may start, as at exit. The run needs none.
                self._watcher.start()

    def __exit__(self, *exception: object) -> None:
        self._deadline = time.monotonic() + LINGER_SECONDS

    def _watch(self) -> None:
        spinners: list[_Spinner] = []
        try:
            for core in os.sched_getaffinity(0):
                spinners.append(_Spinner())
                spinners[-1].settle_on(core)
            while time.monotonic() < self._deadline:
                time.sleep(LINGER_SECONDS)
        except OSError:  # Some sandboxes have no idle priority.
            self._allowed = False
        finally:
            for spinner in spinners:
                spinner.stop()


class _Spinner:
    """A thread that waits for a spin lock.

    It is no Python thread, because at idle priority one could be set aside while it held the GIL.
    """

    def __init__(self) -> None:
        self._system = ctypes.CDLL(None)
        self._lock, self._thread = ctypes.pointer(ctypes.c_int()), ctypes.c_ulong()
        self._call("pthread_spin_init", self._lock, 0)
        self._call("pthread_spin_lock", self._lock)
        routine = self._system.pthread_spin_lock
        self._call("pthread_create", ctypes.byref(self._thread), None, routine, self._lock)

    def settle_on(self, core: int) -> None:
        priority, cores = ctypes.c_int(0), (1 << core).to_bytes(core // 64 * 8 + 8, "little")
        self._call("pthread_setschedparam", self._thread, os.SCHED_IDLE, ctypes.byref(priority))
        self._call("pthread_setaffinity_np", self._thread, ctypes.c_size_t(len(cores)), cores)

    def stop(self) -> None:
        self._call("pthread_spin_unlock", self._lock)
        self._call("pthread_join", self._thread, None)

    def _call(self, function: str, *arguments: object) -> None:
        if code := getattr(self._system, function)(*arguments):
            raise OSError(code, os.strerror(code), function)


def _may_spin() -> bool:
    """Only on a small machine, and not where it would use up an allowance that kernels need."""
    if sys.platform != "linux" or os.environ.get("CLKIT_SPIN") == "0":
        return False
    if len(os.sched_getaffinity(0)) > _MOST_CORES:
        return False
    for quota in _QUOTAS:
        with suppress(OSError):
            return quota.read_text(encoding="ascii").startswith(_UNLIMITED)
    return True


awake = Wakefulness()
