"""What tracing, checking and stepping cost: `python scripts/trace_speed.py [WORD...]`.

With words, only the rows whose names hold one are measured. Each gets a fresh process.
To trace with another version of clkit, put its checkout in PYTHONPATH.
"""

import multiprocessing
import os
import re
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import clkit
from clkit import ops
from clkit._display import text_table
from clkit.course import exercises

ALONE = """
kernel void alone(global const float *a, global const float *b, global float *output, int n) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
            float sum = 0.0f;
            for (int k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
            output[i * n + j] = sum;
        }
}"""


def product(variant: str, side: int) -> clkit.Plan:
    return ops.matmul.plan(
        **ops.matmul.example(rows=side, columns=side, depth=side), variant=variant
    )


def traced(plan: clkit.Plan, groups: list[int] | None = None) -> list[str]:
    """The time covers the run, findings, coverage, traffic and the table of accesses."""
    started = time.perf_counter()
    try:
        trace = clkit.trace(plan, groups=groups)
        _ = trace.traffic(), trace.coverage
        analysed = time.perf_counter() - started
        size = f"{len(trace.accesses):,}"
    except clkit.Unsupported:
        return ["past the limit", f"{time.perf_counter() - started:.2f}", "", peak_megabytes()]
    row = [size, f"{time.perf_counter() - started:.2f}", f"{analysed:.2f}", peak_megabytes()]
    outputs = [] if groups else [trace.result(), plan.run()]
    outputs = [one["output"] if isinstance(one, dict) else one for one in outputs]
    if trace.findings or (outputs and not clkit.check(*outputs)):
        raise clkit.Error(f"The trace of {plan.name} is wrong, so its time means nothing.\n{trace}")
    return row


def wide(variant: str, side: int, groups: list[int] | None = None) -> list[str]:
    plan = product(variant, side)
    clkit.trace(plan, groups=[0])  # This pays for reading the source.
    return traced(plan, groups)


def alone(side: int) -> list[str]:
    a, b = np.random.default_rng(0).random((2, side, side), np.float32)
    return traced(clkit.Kernel(ALONE).plan(a, b, 0 * a, side, global_size=1, local_size=1))


def long_source(lines: int) -> list[str]:
    body = "".join(f"sum += x[i + {n % 64}] * {n}.0f;\n" for n in range(lines))
    head = "kernel void k(global const float *x, global float *output)"
    text = f"{head} {{ const int i = get_global_id(0); float sum = 0;\n{body} output[i] = sum; }}"
    x = np.ones(128, np.float32)
    return traced(clkit.Kernel(text).plan(x, 0 * x, global_size=64, local_size=64))


def steps() -> list[str]:
    """A step and a look at everything, through a whole work-group of 256."""
    stepper, seconds = clkit.debug(product("local_tiles", 64)), []
    while not stepper.finished:
        started = time.perf_counter()
        _ = stepper.step().active, stepper.variables, stepper.memory("a_tile"), repr(stepper)
        seconds.append(time.perf_counter() - started)
    took = f"{statistics.median(seconds):.4f} (slowest {max(seconds):.4f})"
    return ["", took, "", peak_megabytes()]


def check(name: str) -> float:
    from clkit.course.exercises.packs import find  # An earlier release has none.

    started = time.perf_counter()
    if not (verdict := exercises.check(name, find(name).solution)):
        raise clkit.Error(f"The solution does not pass, so its time means nothing.\n{verdict}")
    return time.perf_counter() - started


def checks() -> list[str]:
    """Each solution in a process of its own, with no driver's cache."""
    seconds = []
    for name in exercises.names():
        with TemporaryDirectory() as folder:
            os.environ["XDG_CACHE_HOME"] = folder
            seconds.append(afresh(partial(check, name)))
    return ["", f"{statistics.median(seconds):.2f} (slowest {max(seconds):.2f})", "", ""]


ROWS: dict[str, Callable[[], list[str]]] = {
    "naive, 80³": partial(wide, "naive", 80),
    "naive, 172³": partial(wide, "naive", 172),
    "local_tiles, 176³": partial(wide, "local_tiles", 176),
    "local_tiles, 1024³": partial(wide, "local_tiles", 1024),
    "local_tiles, 1024³, groups=[0]": partial(wide, "local_tiles", 1024, [0]),
    "tuned, 128³": partial(wide, "tuned", 128),
    "one work-item, 80³": partial(alone, 80),
    "500 lines": partial(long_source, 500),
    "5,000 lines": partial(long_source, 5000),
    "a step of debug, median": steps,
    "an exercise, median": checks,
}


def peak_megabytes() -> str:
    status = Path("/proc/self/status")
    peak = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return f"{int(peak[1]) * 1024 / 1e6:.0f}" if peak else "unknown"


def afresh(function: Callable[[], Any]) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function).result()


if __name__ == "__main__":
    names = [name for name in ROWS if any(word in name for word in sys.argv[1:] or [""])]
    rows = [[name, *afresh(ROWS[name])] for name in names]
    header = ["", "accesses", "seconds", "before the table", "peak MB"]
    print(clkit.current_device(), text_table(header, rows), sep="\n")
