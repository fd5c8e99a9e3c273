"""The most arithmetic and the most traffic that a device manages, found by trying."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from clkit.errors import DeviceError, Unsupported
from clkit.ops.framework.launching import buffer, given
from clkit.runtime.devices.device import Device, with_timings
from clkit.runtime.plan import Launch, Plan
from clkit.source.library import builtin_source

_RUNS = 20
# Several times any cache.
CPU_COPY_BYTES, GPU_COPY_BYTES = 2**27, 2**29


class Ceilings(NamedTuple):
    gflops: float  # float32, with a multiply-add as two
    gbytes_per_s: float  # read and written together


@cache
def ceilings(device: Device) -> Ceilings:
    if with_timings(device).kind == "simulator":
        raise Unsupported(
            f"{device} is a simulator, so it has no speed to measure. Use a real one."
        )
    # A long run hides the cost of a launch. A short one can fit between another program's turns.
    # The copy comes between them, so that one busy moment cannot lower both.
    long = _arithmetic(device, 1)
    bandwidth = max(map(_bandwidth, copy_plans(device)))
    return Ceilings(max(long, _arithmetic(device, 8)), bandwidth)


def copy_plans(device: Device) -> Iterator[Plan]:
    """One at a time, since each holds a large array."""
    # PoCL's compiler is Clang, which has a streaming store.
    streaming = (False, True) if device._is_pocl and device.kind == "cpu" else (False,)
    return (_copy(device, choice) for choice in streaming)


def _arithmetic(device: Device, shortened: int) -> float:
    if device.kind == "cpu":
        width, chains, steps = min(max(device.vector_width, 4), 16), 12, 2**18
        group, items = 1, 8 * device.compute_units
    else:
        width, chains, steps = 1, 8, 2**13
        group = min(256, device.max_work_group_size)
        items = 32 * group * device.compute_units
    steps //= shortened
    start = np.arange(chains * width, dtype=np.float32)
    output = buffer("output", "output", np.float32, (items, start.size))
    launch = Launch(
        builtin_source("bench/arithmetic.cl"),
        "bench_arithmetic",
        ("start", "output", np.float32(1), np.float32(3), np.int32(steps)),
        (items,),
        (group,),
        {"VALUE": f"float{width if width > 1 else ''}", "CHAINS": chains, "UNROLLED": 32},
        builtin=True,
    )
    plan = Plan((given("start", start), output), (launch,), device)
    return 2 * items * start.size * steps / _best_seconds(plan, start + 3 * steps) / 1e9


def _copy(device: Device, streaming: bool) -> Plan:
    wanted = CPU_COPY_BYTES if device.kind == "cpu" else GPU_COPY_BYTES
    size = min(wanted, device.max_buffer, device.global_memory // 4) // 2**20 * 2**20
    if device.kind == "cpu":
        width, run, group = 16, 2**14, 1
    else:
        width, run, group = 4, 1, 256 if device.max_work_group_size >= 256 else 1
    source = np.arange(size // 4, dtype=np.uint32)
    source *= np.uint32(2654435761)  # so that every bit changes, as in real data
    launch = Launch(
        builtin_source("bench/copy.cl"),
        "bench_copy",
        ("source", "output"),
        (source.size // (width * run),),
        (group,),
        {"VALUE": f"uint{width}", "RUN": run, "STREAMING": int(streaming)},
        builtin=True,
    )
    buffers = given("source", source), buffer("output", "output", np.uint32, source.shape)
    return Plan(buffers, (launch,), device, name="streaming copy" if streaming else "copy")


def _bandwidth(copy: Plan) -> float:
    source = copy.buffer("source").packed()
    return 2 * source.nbytes / _best_seconds(copy, source) / 1e9


def _best_seconds(plan: Plan, want: np.ndarray) -> float:
    """A ceiling is the best that was seen: whatever else the machine did can only lower it."""
    with plan.load() as loaded:
        best = min(loaded.run().seconds for _ in range(_RUNS))
        if not (loaded.result() == want).all():
            raise DeviceError(f"{plan.device} gets {plan.launches[0].entry} wrong. Use another.")
    return best
