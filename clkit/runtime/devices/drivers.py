"""What must happen before the drivers are loaded.

Oclgrind and a recent PoCL both export LLVM's tables, and in one process the copy loaded first
serves both. The second driver then crashes in its compiler. So a real driver is always loaded
first, and the simulator runs in a worker that loads no other.
"""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyopencl as cl

# The loader in pyopencl's wheel reads the .icd files here after the system's, in no fixed order.
WHEEL_DRIVERS = Path(cl.__file__).parent / ".libs"
# `clkit setup` writes this. Like any .icd file, it holds the path of a library.
ADDED_DRIVER = WHEEL_DRIVERS / "conda-forge-pocl.icd"
_SIMULATOR = WHEEL_DRIVERS / "oclgrind.icd"


def load_added_driver() -> None:
    """Load it before the loader can come upon Oclgrind."""
    if os.environ.get("OCL_ICD_VENDORS") != str(_SIMULATOR):
        with suppress(OSError):  # Usually there is none.
            ctypes.CDLL(ADDED_DRIVER.read_text(encoding="utf-8").strip())


@contextmanager
def spreading_pocl_threads() -> Iterator[None]:
    """Linux tends to wake PoCL's threads on one core, where a short kernel runs at half speed.

    PoCL reads this setting as it is loaded, so no child process need inherit it. It pins thread n
    to core n, so this is only for a process that may use every core.
    """
    chosen = {"POCL_AFFINITY", "POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"} & {*os.environ}
    pins = sys.platform == "linux" and not chosen and len(os.sched_getaffinity(0)) == os.cpu_count()
    if pins:
        os.environ["POCL_AFFINITY"] = "1"
    try:
        yield
    finally:
        if pins:
            os.environ.pop("POCL_AFFINITY", None)


def simulator_alone() -> dict[str, str]:
    """The environment in which the loader sees only the wheel's Oclgrind."""
    return {"OCL_ICD_VENDORS": str(_SIMULATOR)} if _SIMULATOR.exists() else {}
