"""Run the rewritten kernels in the worker, and bring back their log.

The rewritten plan has four buffers: all of the original's memory in one, the tables that describe
it, the log, and the log's length. kernels/tracing/record.cl says what is in them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from clkit._rounding import ceil_div, round_up
from clkit.errors import BuildError, KernelCrash, Unsupported
from clkit.layouts import Layout
from clkit.runtime.devices.device import Device
from clkit.runtime.loaded import checked_timeout
from clkit.runtime.plan import Argument, Buffer, Launch, Local, Plan
from clkit.tracing.grid import id_array
from clkit.tracing.log import decode
from clkit.tracing.sites import ALIGNMENT, DIRECTIONS, Site
from clkit.tracing.stages import Stage

RECORD = np.dtype(
    [
        ("value", "i8"),
        ("slot", "i4"),
        ("site", "u2"),
        ("caller", "u2"),
        ("tick", "i4"),
        ("step", "u4"),
    ]
)
SPACE_CODES = {"global": 1, "local": 2, "constant": 3}
SLOWDOWN = 3  # A traced run gets this many times the plan's timeout.
_FIRST_ITEMS, _FIRST_CAPACITY, _GROWTH = 2**14, 2**18, 16


class Recording(NamedTuple):
    records: np.ndarray
    memory: dict[str, np.ndarray]  # each buffer as the last launch left it, flat


def record(plan: Plan, stages: list[Stage], device: Device, limit: int) -> Recording:
    """Trace more and more work-items, so as to learn the log's size, or that it is too long."""
    total = sum(stage.grid.slots for stage in stages)
    items, capacity = _FIRST_ITEMS, min(_FIRST_CAPACITY, limit)
    while True:
        attempt = _Attempt(plan, stages, device, items, capacity, limit)
        count, recording = attempt.run()
        if count > limit:
            raise _past_limit(plan, stages, limit, recording.records)
        if attempt.items == total and count <= capacity:
            return recording
        each = max(count, 1) / max(attempt.items, 1)
        if attempt.items == total:
            capacity = min(count + count // 16, limit)  # Atomics can make the next run differ.
        elif total <= _GROWTH * attempt.items and each * total <= limit:
            items, capacity = total, min(int(1.1 * each * total) + 1024, limit)
        else:
            items = attempt.items + 1 + min(_GROWTH * attempt.items, int(1.1 * limit / each))


class _Attempt:
    """A rewritten plan that goes as far as the work-group in which `items` have been traced."""

    def __init__(
        self, plan: Plan, stages: list[Stage], device: Device, items: int, capacity: int, limit: int
    ) -> None:
        self.plan, self.device, self.capacity, self.limit = plan, device, capacity, limit
        self.items = 0
        self._tables: list[np.ndarray] = []
        self._launches: list[Launch] = []
        self._size = 2 * max((stage.program.sink for stage in stages), default=ALIGNMENT)
        self._starts = {buffer.name: self._allocate(buffer.nbytes) for buffer in plan.buffers}
        for stage in stages:
            grid = stage.grid
            traced = grid.traced[: ceil_div(max(items - self.items, 0), grid.group_size)]
            self._add(stage, traced, recording=True)
            self.items += len(traced) * grid.group_size
            if len(traced) < len(grid.traced):
                break
            # Later launches need what the other work-groups compute.
            if stage is not stages[-1] and not grid.is_whole:
                rest = np.delete(np.arange(grid.group_count), id_array(traced))
                self._add(stage, rest, recording=False)

    def run(self) -> tuple[int, Recording]:
        memory = np.zeros(self._size, np.uint8)
        for buffer in self.plan.buffers:
            memory[self._span(buffer)] = buffer.packed().view(np.uint8)
        contents: dict[str, np.ndarray] = {
            "memory": memory,
            "tables": np.concatenate([*self._tables, [0]]).astype(np.int64),
            "count": np.zeros(1, np.uint32),
        }
        buffers = [
            Buffer(n, "input", a.dtype, Layout.plain(a.shape), a) for n, a in contents.items()
        ]
        log_bytes = self.capacity * RECORD.itemsize
        buffers.append(Buffer("log", "scratch", np.dtype(np.uint8), Layout.plain((log_bytes,))))
        timeout = checked_timeout(self.plan.timeout)
        rewritten = Plan(
            tuple(buffers),
            tuple(self._launches),
            self.device,
            name=f"The trace of {self.plan.name}",
            timeout=timeout and SLOWDOWN * timeout,
        )
        try:
            with rewritten.load(isolated=True) as loaded:
                loaded._run_quietly()
                count = int(loaded.read("count")[0])
                records, memory = loaded.read("log").view(RECORD)[:count], loaded.read("memory")
        except BuildError as error:
            raise Unsupported(
                f"Cannot trace {self.plan.name}: it does not build once rewritten. {error}"
            ) from None
        except KernelCrash as crash:
            raise KernelCrash(
                f"{str(crash).split(' Usual causes')[0].splitlines()[0]} A trace makes bad "
                "accesses to buffers harmless, so look for a barrier that some work-items miss, "
                "a huge private array, or a pointer that runs off a private array."
            ) from None
        flat = {b.name: memory[self._span(b)].view(b.dtype) for b in self.plan.buffers}
        return count, Recording(records, flat)

    def _add(self, stage: Stage, groups: Sequence[int] | np.ndarray, *, recording: bool) -> None:
        if not len(groups):
            return
        grid, program = stage.grid, stage.program
        rows, local_bytes = [], 2 * program.sink
        for region in stage.regions:
            if region.space == "local":
                start, local_bytes = local_bytes, local_bytes + _aligned(region.nbytes)
            else:
                buffer = region.buffer
                start = self._starts[buffer.name] if buffer else self._allocate(region.nbytes)
            rows.append((start, region.nbytes, SPACE_CODES[region.space], 0))
        if local_bytes > self.device.local_memory:
            raise Unsupported(
                f"Tracing {stage.launch.entry} takes {local_bytes:,} bytes of local memory, a "
                f"little more than running it, but {self.device} has {self.device.local_memory:,}. "
                "Use smaller tiles, or pass device='cpu'."
            )

        ids = groups if isinstance(groups, np.ndarray) else id_array(groups)
        regions, sites = self._table(rows), self._table([*map(_site_row, program.sites)])
        settings = [regions, len(rows), sites, self._table(ids), self.items]
        counts = (*grid.group_counts, 1, 1)[:3]
        arguments: list[Argument] = [
            value if region is None else np.uint32(region)
            for value, region in zip(stage.launch.arguments, stage.bound, strict=True)
        ]
        arguments += ["memory", Local(np.uint8, local_bytes), "tables", "log", "count"]
        arguments.append(np.array([*counts, local_bytes // 4], np.uint32))
        arguments.append(np.array([*settings, self.capacity, self.limit, recording], np.uint32))
        row = (len(groups) * grid.local_size[0], *grid.local_size[1:])
        options = (*stage.launch.options, "-w")
        self._launches.append(
            Launch(
                program.source,
                stage.launch.entry,
                tuple(arguments),
                row,
                grid.local_size,
                program.defines,
                tuple(option for option in options if option != "-Werror"),
            )
        )

    def _allocate(self, nbytes: int) -> int:
        start = self._size
        self._size += _aligned(nbytes)
        return start

    def _span(self, buffer: Buffer) -> slice:
        return slice(self._starts[buffer.name], self._starts[buffer.name] + buffer.nbytes)

    def _table(self, rows: object) -> int:
        start = sum(map(len, self._tables))
        self._tables.append(np.asarray(rows, np.int64).ravel())
        return start


def _aligned(nbytes: int) -> int:
    return round_up(nbytes, ALIGNMENT)


def _site_row(site: Site) -> tuple[int, ...]:
    if not site.pieces:
        return 0, 0, 1, 0
    return site.pieces[0][0], sum(site.pieces[-1]), site.alignment, any(DIRECTIONS[site.action])


def _past_limit(plan: Plan, stages: list[Stage], limit: int, records: np.ndarray) -> Unsupported:
    """`records` are the first that were logged."""
    message = f"{plan.name} makes more than {limit:,} accesses, the limit of this trace. "
    if log := max(decode(records, stages), key=len):
        busiest = log.sites[np.bincount(log.site).argmax()]
        message += f"Many are `{busiest.expression}` at {busiest.line.file}:{busiest.line.number}. "
    if sum(len(stage.grid.traced) for stage in stages) == 1:
        advice = (
            "One work-group makes them all: look for a loop that never ends, or use smaller arrays."
        )
        return Unsupported(message + advice)
    narrower = ", launch=0" if len(stages) > 1 else ""
    return Unsupported(
        f"{message}Trace only some work-groups, as in clkit.trace(plan, groups=[0]{narrower}), "
        "or use smaller arrays."
    )
