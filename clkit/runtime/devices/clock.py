"""Check a device's clock against the host's. Apple's is reported to count ticks as nanoseconds."""

import time
from functools import cache

import numpy as np
import pyopencl as cl

_TOLERANCE = 1.1


@cache
def seconds_per_tick(device: "cl.Device", context: "cl.Context") -> float:
    """A nanosecond, as OpenCL promises, unless the host's clock rules that out."""
    queue = cl.CommandQueue(context, device, cl.command_queue_properties.PROFILING_ENABLE)
    shortest, longest = _bounds(queue, 0.005)
    if shortest / _TOLERANCE <= 1e-9 <= longest * _TOLERANCE:
        return 1e-9
    return sum(_bounds(queue, 0.2)) / 2


def _bounds(queue: "cl.CommandQueue", pause: float) -> tuple[float, float]:
    """The least and the most that a tick can be, from two copies with a pause between them."""
    word = np.zeros(1, np.int32)
    memory = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, word.nbytes)

    def stamps() -> tuple[float, int, float]:
        before = time.perf_counter()
        event = cl.enqueue_copy(queue, memory, word)
        event.wait()
        return before, event.profile.end, time.perf_counter()

    stamps()  # The first may also allocate.
    first = stamps()
    time.sleep(pause)
    second = stamps()
    if (ticks := second[1] - first[1]) <= 0:  # Some drivers time nothing.
        return 1e-9, 1e-9
    return (second[0] - first[2]) / ticks, (second[2] - first[0]) / ticks
