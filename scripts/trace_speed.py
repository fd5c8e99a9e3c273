"""How long a trace takes, and how much memory: `python scripts/trace_speed.py`."""

import multiprocessing
import os
import re
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from clkit import ops
from clkit._display import text_table
from clkit.checking import check
from clkit.errors import Error, Unsupported
from clkit.runtime.devices.selection import current_device
from clkit.runtime.worker.parent import borrow_worker
from clkit.tracing import trace


class Case(NamedTuple):
    """A variant of matmul, the side of its matrices, and the work-groups to trace."""

    variant: str
    side: int
    groups: list[int] | None = None


# About a million accesses, then ten; then a product far past the limit, and one group of it.
CASES = (
    Case("naive", 80),
    Case("local_tiles", 80),
    Case("naive", 172),
    Case("local_tiles", 176),
    Case("local_tiles", 1024),
    Case("local_tiles", 1024, [0]),
)


def measure(case: Case) -> list[str]:
    """The time covers the run, findings, coverage, traffic and the table of accesses."""
    arguments = ops.matmul.example(rows=case.side, columns=case.side, depth=case.side)
    plan = ops.matmul.plan(**arguments, variant=case.variant)
    trace(plan, groups=[0])  # This pays for the build.

    started, own_started = time.perf_counter(), time.process_time()
    try:
        traced = trace(plan, groups=case.groups)
        _ = traced.traffic(), traced.coverage
        outcome = f"{len(traced.accesses):,}"
    except Unsupported:
        traced, outcome = None, "past the limit"
    seconds = time.perf_counter() - started, time.process_time() - own_started

    with closing(borrow_worker(current_device())) as worker:
        peaks = [_peak_megabytes(pid) for pid in (os.getpid(), worker._process.pid)]

    if traced and (traced.findings or not (case.groups or check(traced.result(), plan.run()))):
        raise Error(f"The trace of {plan.name} is wrong, so its time means nothing.\n{traced}")
    name = f"{case.variant}, {case.side}³" + (f", groups={case.groups}" if case.groups else "")
    return [name, outcome, *(f"{s:.2f}" for s in seconds), *peaks]


def _peak_megabytes(pid: int) -> str:
    status = Path(f"/proc/{pid}/status")  # Only Linux tells of another running process.
    peak = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
    return f"{int(peak[1]) * 1024 / 1e6:.0f}" if peak else "unknown"


def main() -> None:
    # Each case gets a fresh process, so that its peak memory is its own.
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        rows = list(pool.map(measure, CASES))
    header = ["matmul", "accesses", "seconds", "host CPU seconds", "peak MB", "worker's peak MB"]
    print(current_device(), text_table(header, rows), sep="\n")


if __name__ == "__main__":
    main()
