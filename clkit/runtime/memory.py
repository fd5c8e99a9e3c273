"""A buffer on the device, with or without guard zones around it."""

import zlib
from typing import Any

import numpy as np
import pyopencl as cl

from clkit.errors import KernelCrash, Unsupported
from clkit.runtime.plan import Buffer, Pixels, Window

GUARD_BYTES = 16384
_HUGE_PAGE = 2**21


class Memory:
    """The device memory of one buffer. `handle` is what a kernel is given."""

    def __init__(self, queue: "cl.CommandQueue", buffer: Buffer, handle: Any = None) -> None:
        self.queue, self.buffer = queue, buffer
        self.handle = _allocate(queue, buffer.name, buffer.nbytes) if handle is None else handle
        self._whole, self._start = self.handle, 0

    def window(self, window: Window | Pixels) -> "cl.Buffer":
        device = self.queue.device
        if not window.start and (isinstance(window, Pixels) or window.nbytes == self.buffer.nbytes):
            return self.handle  # An image may be shorter than its buffer.
        if window.start % (alignment := device.mem_base_addr_align // 8):
            raise Unsupported(
                f"{device.name} starts a sub-buffer only at a multiple of {alignment} bytes, but "
                f"one starts at byte {window.start:,} of `{window.buffer}`. The interpreter can "
                "run it: plan.run('interpreter')."
            )
        return self._whole.get_sub_region(self._start + window.start, window.nbytes)

    def write(self, flat: np.ndarray) -> None:
        if flat.size:
            cl.enqueue_copy(self.queue, self.handle, flat.view(np.uint8))

    def read(self) -> np.ndarray:
        flat = np.empty(self.buffer.layout.size, self.buffer.dtype)
        if flat.size:
            cl.enqueue_copy(self.queue, flat.view(np.uint8), self.handle)
        return flat

    def inspect(self) -> None:
        """Raise if a kernel has written nearby. Without guard zones there is no telling."""


def _allocate(queue: "cl.CommandQueue", name: str, nbytes: int) -> "cl.Buffer":
    flags, size = cl.mem_flags.READ_WRITE, max(nbytes, 1)  # OpenCL has no empty buffers.
    if queue.device.type != cl.device_type.CPU or size < _HUGE_PAGE // 4:
        return cl.Buffer(queue.context, flags, size)
    # NumPy asks the system for huge pages, and drivers do not. With small ones, a kernel that
    # strides through a large tensor spends much of its time looking pages up.
    room = np.empty(size + 3 * _HUGE_PAGE, np.uint8)
    stagger = zlib.crc32(name.encode()) % 512 * 128  # so that buffers use different sets
    start = -room.ctypes.data % _HUGE_PAGE + stagger
    return cl.Buffer(queue.context, flags | cl.mem_flags.USE_HOST_PTR, hostbuf=room[start:][:size])


class GuardedMemory(Memory):
    """Memory between two zones of known bytes, which a stray write disturbs."""

    def __init__(self, queue: "cl.CommandQueue", buffer: Buffer) -> None:
        flags = cl.mem_flags.READ_WRITE
        whole = _allocate(queue, buffer.name, buffer.nbytes + 2 * GUARD_BYTES)
        inside = whole.get_sub_region(GUARD_BYTES, max(buffer.nbytes, 1), flags)
        super().__init__(queue, buffer, inside)
        self._whole, self._start = whole, GUARD_BYTES
        self._starts = {"before the start": 0, "past the end": GUARD_BYTES + buffer.nbytes}

        # The pattern differs between buffers, so that copying one zone onto another shows. It
        # reads as numbers of modest size, so that `y[i] += x[i]` shows too; NaN would hide that.
        seed = zlib.crc32(buffer.name.encode())
        self._pattern = np.random.default_rng(seed).integers(1, 255, GUARD_BYTES, np.uint8)
        if buffer.dtype.itemsize > 1:
            self._pattern[1::2] = 0x40
        for start in self._starts.values():
            cl.enqueue_copy(queue, self._whole, self._pattern, dst_offset=start)

    def inspect(self) -> None:
        buffer = self.buffer
        for side, start in self._starts.items():
            zone = np.empty_like(self._pattern)
            cl.enqueue_copy(self.queue, zone, self._whole, src_offset=start)
            changed = np.flatnonzero(zone != self._pattern) + start - GUARD_BYTES
            if changed.size:
                first, last = changed[[0, -1]] // buffer.dtype.itemsize
                where = f"index {first}" if first == last else f"indices {first} to {last}"
                raise KernelCrash(
                    f"The kernel wrote {side} of `{buffer.name}`: at {where}, but it has "
                    f"{buffer.layout.size} elements. Check the bounds test and the global size."
                )
