"""What capturing adds to a program of small launches, none of which repeats.

python scripts/capture_speed.py

It exits with 1 if 1,000 launches cost 2 s more, or ten times as many cost over 15 times that.
"""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory

import numpy as np
import pyopencl as cl

SOURCE = "kernel void add(global float *y, float more) { y[get_global_id(0)] += more; }"
COUNTS, REPEATS = (1_000, 10_000), 5


def program() -> Callable[[int], None]:
    platform = next(one for one in cl.get_platforms() if one.name != "Oclgrind")
    queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
    kernel = cl.Program(queue.context, SOURCE).build().add

    def launch(count: int) -> None:
        y = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(256, "float32"))
        for _ in range(count):
            kernel(queue, (256,), (64,), y, np.float32(1))
        queue.finish()

    launch(1)
    return launch


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def added(timing: Callable[[bool], float]) -> float:
    """The best time with a capture, less the best without. They take turns."""
    turns = [(timing(True), timing(False)) for _ in range(REPEATS)]
    return min(slow for slow, _ in turns) - min(plain for _, plain in turns)


def main() -> int:
    import clkit

    launch = program()

    def in_a_block(count: int, is_captured: bool) -> float:
        def work() -> None:
            with clkit.capture() if is_captured else nullcontext() as captured:
                launch(count)
            assert captured is None or len(captured.plans) == count

        # On a busy machine a short run can be lucky, so each count is timed for as long.
        return mean(seconds(work) for _ in range(max(COUNTS) // count))

    def as_a_command(count: int, is_captured: bool, *, whole: bool) -> float:
        with TemporaryDirectory() as folder:
            file = Path(folder, "capture")
            wrapper = [sys.executable, "-m", "clkit", "capture", "-o", str(file), "--"]
            command = [*wrapper * is_captured, sys.executable, __file__, str(count)]
            start = time.perf_counter()
            printed = subprocess.run(command, capture_output=True, check=True).stdout
            total = time.perf_counter() - start
            assert not is_captured or len(clkit.Capture.load(file).launches) == count + 1
        return total if whole else float(printed)

    ways: dict[str, Callable[..., float]] = {
        "with clkit.capture(), and its plans": in_a_block,
        "clkit capture: inside the program": partial(as_a_command, whole=False),
        "clkit capture: the whole command": partial(as_a_command, whole=True),
    }
    print(f"{'Seconds added':38}{'1,000':>8}{'10,000':>8}{'ratio':>8}")
    holds = True
    for name, way in ways.items():
        few, many = (added(partial(way, count)) for count in COUNTS)
        print(f"{name:38}{few:8.2f}{many:8.2f}{many / few:8.1f}", flush=True)
        holds &= few < 2 and many < 15 * few
    return int(not holds)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(seconds(partial(program(), int(sys.argv[1]))))
    else:
        sys.exit(main())
