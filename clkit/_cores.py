"""How many cores this process can keep busy. A driver may report all of a shared server's."""

import math
import os
from contextlib import suppress
from pathlib import Path

_QUOTA = Path("/sys/fs/cgroup/cpu.max")  # a container's: microseconds, or "max", in each period


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):
        allowed, period = map(int, _QUOTA.read_text().split())
        return min(cores or 1, math.ceil(allowed / period))
    return cores or 1
