"""Turn pyopencl's objects into a capture's records, without ever making the program wait.

A launch's memory is read just before it, on its own queue. The bytes are collected later.
"""

import gc
import json
import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from clkit.capturing.choices import Choice
from clkit.capturing.programs import headers_on_disk
from clkit.capturing.records import Entry, Part, Records, line, name_of, room

_HIDDEN = cl.mem_flags.HOST_WRITE_ONLY | cl.mem_flags.HOST_NO_ACCESS
_PATIENCE = 5.0  # seconds to wait for earlier reads, once they fill the limit
_LABEL = 80  # bytes in the file, beside each piece of data


class Pending(NamedTuple):
    kernel: str
    description: bytes
    program: bytes
    contents: list[np.ndarray | None]
    reads: list["cl.Event"]


class Recorder:
    def __init__(self, choice: Choice) -> None:
        self.records, self._choice, self._lock = Records(), choice, threading.RLock()
        self._arguments: dict[int, dict[int, Any]] = {}
        self._programs: dict[cl._cl._Program, bytes] = {}
        self._seen, self._pending = Counter[str](), deque[Pending]()
        self._stored = self._unread = 0  # bytes
        self._is_open = True

    def close(self) -> None:
        self._is_open, self._arguments, self._programs = False, {}, {}
        self._collect()

    def note_arguments(self, kernel: "cl.Kernel", pairs: Iterable[tuple[int, Any]]) -> None:
        for place, value in pairs if self._is_open else ():
            is_memory = isinstance(value, cl.MemoryObjectHolder)
            noted = value if is_memory else _facts_of_value(value)
            self._arguments.setdefault(kernel.int_ptr, {})[place] = noted

    def note_clone(self, kernel: "cl.Kernel", clone: "cl.Kernel") -> None:
        self._arguments[clone.int_ptr] = dict(self._arguments.get(kernel.int_ptr, {}))

    def wrap(self, enqueue: Callable[..., "cl.Event"]) -> Callable[..., "cl.Event"]:
        def enqueue_nd_range_kernel(
            queue: Any,
            kernel: Any,
            global_work_size: Any,
            local_work_size: Any,
            global_work_offset: Any = None,
            wait_for: Any = None,
            g_times_l: bool = False,
            allow_empty_ndrange: bool = False,
        ) -> "cl.Event":
            sizes = global_work_size, local_work_size, global_work_offset
            waits, options = list(wait_for or ()), (g_times_l, allow_empty_ndrange)
            if not self._is_open or not all(global_work_size):
                return enqueue(queue, kernel, *sizes, waits, *options)
            with self._lock:
                launch = self._start(queue, kernel, _grid(*sizes, g_times_l), waits)
                waits += launch.reads if launch else ()
                event = enqueue(queue, kernel, *sizes, waits, *options)
                if launch:
                    self._pending.append(launch)
                    self._unread += sum(c.nbytes for c in launch.contents if c is not None)
                    queue.flush()
                return event

        return enqueue_nd_range_kernel

    def _start(self, queue: Any, kernel: Any, grid: dict[str, Any], waits: Any) -> Pending | None:
        name, given = kernel.function_name, self._arguments.get(kernel.int_ptr, {})
        values = [given.get(place, {"kind": "unknown"}) for place in range(kernel.num_args)]
        if why := self._why_not(name, values):
            self.records.left_out[name, why] += 1
            return None
        try:
            arguments = [_facts(value, values) for value in values]
            pairs = zip(values, arguments, strict=True)
            reads = [_start_reading(queue, *pair, waits) for pair in pairs]
        except cl.Error:
            self.records.left_out[name, "unreadable"] += 1
            return None
        program, device = self._program(kernel, queue.device), queue.device
        where = {"device": device.name, "platform": device.platform.version}
        if grid["local_size"] and "_subgroups" in device.extensions:
            where |= _sub_group_size(kernel, device, grid["local_size"])
        description = line(
            kernel=name, program=name_of(program), **where, **grid, arguments=arguments
        )
        events = [event for _, event in reads if event is not None]
        return Pending(name, description, program, [array for array, _ in reads], events)

    def _why_not(self, name: str, values: list[Any]) -> str | None:
        choice = self._choice
        if not any(fnmatchcase(name, pattern) for pattern in choice.kernels):
            return "name"
        self._seen[name] += 1
        if 0 < choice.count < self._seen[name]:
            return "count"
        sizes = [value.size for value in values if not isinstance(value, dict)]
        if max(sizes, default=0) > room(choice.limit):
            return "limit"
        deadline = time.monotonic() + _PATIENCE
        self._collect()
        while self._unread > choice.limit and time.monotonic() < deadline:
            time.sleep(0.001)
            self._collect()
        return "limit" if self._unread > choice.limit else None

    def _program(self, kernel: Any, device: Any) -> bytes:
        program = kernel.program._prg
        if program not in self._programs:
            try:
                text = program.get_info(cl.program_info.SOURCE) or _source_before_caching(program)
            except UnicodeDecodeError as error:  # Stray bytes are harmless in comments.
                text = error.object.decode(errors="replace")
            options = program.get_build_info(device, cl.program_build_info.OPTIONS)
            part = Part(source=text, options=options, folder=str(Path.cwd()), headers={})
            if headers := headers_on_disk([part], device.platform.version):
                # Another build may find other text in them.
                part["built"] = time.time()
            self._programs[program] = json.dumps([part if text else None]).encode()
            name = name_of(self._programs[program])
            self.records.headers[name] = headers
            self._stored += len(line(program=name, headers=self.records.headers[name]))
        return self._programs[program]

    def settle(self) -> None:
        """Wait for the launches that have not yet been reached on their queues."""
        for launch in list(self._pending):
            for read in launch.reads:
                with suppress(cl.Error):
                    read.wait()
        self._collect()

    def _collect(self) -> None:
        with self._lock:
            while self._pending:
                statuses = [read.command_execution_status for read in self._pending[0].reads]
                if max(statuses, default=0) > cl.command_execution_status.COMPLETE:
                    return
                launch = self._pending.popleft()
                self._unread -= sum(c.nbytes for c in launch.contents if c is not None)
                if why := "unreadable" if any(statuses) else self._store(launch):
                    self.records.left_out[launch.kernel, why] += 1

    def _store(self, launch: Pending) -> str | None:
        pieces = [None if array is None else array.data for array in launch.contents]
        pieces += [memoryview(launch.description), memoryview(launch.program)]
        names = ["" if piece is None else name_of(piece) for piece in pieces]
        pairs = zip(names, pieces, strict=True)
        new = {name: piece for name, piece in pairs if piece and name not in self.records.data}
        needed = sum(len(piece) + _LABEL for piece in new.values()) + _LABEL + 36 * len(names)
        if self._stored + needed > room(self._choice.limit):
            return "limit"
        self._stored += needed
        self.records.data |= {name: piece.toreadonly() for name, piece in new.items()}
        self.records.entries.append(Entry(names[-2], tuple(names[:-2])))
        return None


def _source_before_caching(program: Any) -> str:
    """A binary from pyopencl's cache has its source only in the object that asked for it."""
    owners = (vars(one) for one in gc.get_objects() if type(one) is cl.Program)
    sources = (
        owner.get("_source")
        for owner in owners
        if owner.get("_prg") is not None and owner["_prg"] == program
    )
    source = next(filter(None, sources), "")
    return source.decode(errors="replace") if isinstance(source, bytes) else source


def _sub_group_size(kernel: Any, device: Any, group: list[int]) -> dict[str, int]:
    """A driver that is older than OpenCL 2.1 may crash if it is asked."""
    if device.platform.version >= "OpenCL 2.1":
        with suppress(cl.Error):
            what = cl.kernel_sub_group_info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE
            return {"sub_group_size": kernel.get_sub_group_info(device, what, tuple(group))}
    return {}


def _grid(whole: Any, group: Any, offset: Any, in_groups: bool) -> dict[str, list[int]]:
    whole, group, offset = (
        [*map(int, () if one is None else one)] for one in (whole, group, offset)
    )
    if group and in_groups:
        pairs = list(zip_longest(whole, group, fillvalue=1))
        whole, group = [count * side for count, side in pairs], [side for _, side in pairs]
        offset = [start * side for start, side in zip(offset, group, strict=False)]
    return {"global_size": whole, "local_size": group, "global_offset": offset}


def _facts_of_value(value: Any) -> dict[str, Any]:
    if value is None or isinstance(value, cl.LocalMemory):
        return {"kind": "room", "size": value.size if value else 0}
    if isinstance(value, cl.Sampler):
        modes = value.normalized_coords, value.addressing_mode, value.filter_mode
        return {"kind": "sampler", "modes": list(map(int, modes))}
    if hasattr(value, "svm_ptr"):
        return {"kind": "svm"}
    if isinstance(value, cl.CommandQueue):
        return {"kind": "queue"}
    return {"kind": "value", "hex": bytes(memoryview(value)).hex()}


def _facts(value: Any, values: list[Any]) -> dict[str, Any]:
    if isinstance(value, dict):
        return value
    wholes = [None if isinstance(other, dict) else _allocation(other)[0] for other in values]
    whole, start = _allocation(value)
    where = {"memory": wholes.index(whole), "start": start}
    if not isinstance(value, cl.Image):
        return {"kind": "buffer", **where, "size": value.size}
    pixels = [*filter(None, (value.width, value.height, value.depth, value.array_size)), 1, 1][:3]
    format = [value.format.channel_order, value.format.channel_data_type]
    size = math.prod(pixels) * value.element_size
    return {"kind": "image", "format": format, "pixels": pixels, **where, "size": size}


def _allocation(memory: Any) -> tuple[int, int]:
    """The handle of the memory that this is a part of, and where in that it starts."""
    if memory.type == cl.mem_object_type.IMAGE1D_BUFFER:
        memory = memory.buffer
    parent = memory.associated_memobject if memory.type == cl.mem_object_type.BUFFER else None
    return (memory.int_ptr, 0) if parent is None else (parent.int_ptr, memory.offset)


def _start_reading(queue: Any, memory: Any, facts: dict[str, Any], waits: Any) -> tuple[Any, Any]:
    if "memory" not in facts:
        return None, None
    array = np.empty(facts["size"], np.uint8)
    # enqueue_copy knows only some kinds of image.
    image = (queue, memory, (0, 0, 0), tuple(facts["pixels"])) if "pixels" in facts else None
    if memory.flags & _HIDDEN:
        copy = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, array.size)
        if image:
            copied = cl._cl._enqueue_copy_image_to_buffer(*image[:2], copy, *image[2:], 0, waits)
        else:
            copied = cl.enqueue_copy(queue, copy, memory, wait_for=waits)
        memory, waits = copy, [copied]
    elif image:
        return array, cl._cl._enqueue_read_image(*image, array, wait_for=waits, is_blocking=False)
    return array, cl.enqueue_copy(queue, array, memory, is_blocking=False, wait_for=waits)
