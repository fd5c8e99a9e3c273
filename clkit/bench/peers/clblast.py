"""CLBlast as a peer, if its library is installed. It runs on clkit's own device, in float32."""

import ctypes
from collections.abc import Callable
from ctypes import c_float, c_size_t, c_void_p
from ctypes.util import find_library
from functools import cache, partial
from typing import Any

import numpy as np

from clkit.bench.sides import Peer, Side, on_host_clock
from clkit.errors import Error
from clkit.measuring.ceilings import GPU_COPY_BYTES
from clkit.runtime.devices.device import Device
from clkit.runtime.programs import queue_for

_ROW_MAJOR, _AS_IT_IS, _CROSS_CORRELATION = 101, 111, 151  # from clblast_c.h


def matmul(device: Device, a: np.ndarray, b: np.ndarray) -> list[Peer]:
    (rows, depth), columns = a.shape, b.shape[1]

    def arguments(a: c_void_p, b: c_void_p, output: c_void_p) -> list[Any]:
        how = _ROW_MAJOR, _AS_IT_IS, _AS_IT_IS, *_sizes(rows, columns, depth)
        operands = c_float(1), a, *_sizes(0, depth), b, *_sizes(0, columns)
        return [*how, *operands, c_float(0), output, *_sizes(0, columns)]

    return _peers(device, "Sgemm", arguments, a, b, (rows, columns))


def convolution(
    device: Device, x: np.ndarray, w: np.ndarray, stride: int, padding: int
) -> list[Peer]:
    geometry = *x.shape[1:], *w.shape[2:], padding, padding, stride, stride, 1, 1, len(w), len(x)
    out = ((x.shape[n] + 2 * padding - w.shape[n]) // stride + 1 for n in (2, 3))

    def arguments(*buffers: c_void_p) -> list[Any]:
        from_the_start = (part for buffer in buffers for part in (buffer, c_size_t(0)))
        return [_CROSS_CORRELATION, *_sizes(*geometry), *from_the_start]

    return _peers(device, "Sconvgemm", arguments, x, w, (len(x), len(w), *out))


@cache
def library() -> ctypes.CDLL | None:
    path = find_library("clblast")
    return ctypes.CDLL(path) if path else None


def _sizes(*values: int) -> list[c_size_t]:
    return [c_size_t(value) for value in values]


def _peers(
    device: Device,
    routine: str,
    arguments: Callable[..., list[Any]],
    first: np.ndarray,
    second: np.ndarray,
    shape: tuple[int, ...],
) -> list[Peer]:
    if not library() or first.dtype != np.float32:
        return []
    start = partial(_start, device, routine, arguments, first, second, shape)
    return [Peer("CLBlast", "CLBlast", start)]


def _start(
    device: Device,
    routine: str,
    arguments: Callable[..., list[Any]],
    first: np.ndarray,
    second: np.ndarray,
    shape: tuple[int, ...],
) -> Side:
    import pyopencl as cl
    from pyopencl.array import to_device

    queue, function = queue_for(device), getattr(library(), f"CLBlast{routine}")
    arrays = [to_device(queue, array) for array in (first, second, np.zeros(shape, np.float32))]

    def enqueue() -> "cl.Event":
        """Returns the event of the routine's last launch."""
        buffers, last = (c_void_p(array.data.int_ptr) for array in arrays), c_void_p()
        places = map(ctypes.byref, (c_void_p(queue.int_ptr), last))
        if status := function(*arguments(*buffers), *places):
            raise Error(f"CLBlast{routine} gave the status {status}.")
        return cl.Event.from_int_ptr(last.value or 0, retain=False)

    if device.kind == "cpu":
        return on_host_clock(lambda: enqueue().wait(), lambda _: arrays[-1].get())
    size = min(GPU_COPY_BYTES, device.max_buffer)
    large = [cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, size) for _ in range(2)]

    def run() -> float:
        # As for clkit, copies empty the cache and keep the device busy while the host queues.
        *_, before = (cl.enqueue_copy(queue, *large) for _ in range(4))
        (after := enqueue()).wait()
        return float(after.profile.end - before.profile.end) / 1e9

    return Side(run, lambda index: (run(), arrays[-1].get())[1][index])
