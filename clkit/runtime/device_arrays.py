"""pyopencl arrays: a plan runs on their own queue, and their data stays on the device."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import pyopencl as cl

from clkit._arguments import as_unmasked
from clkit.errors import ArgumentError
from clkit.layouts import Layout
from clkit.runtime.builder import Builder
from clkit.runtime.devices.device import describe, refuse_inherited_drivers
from clkit.runtime.executor import Executor
from clkit.runtime.plan import Buffer, Plan
from clkit.runtime.worker.parent import rehearse

if TYPE_CHECKING:
    from pyopencl.array import Array


def is_device_array(value: object) -> bool:
    # Whoever has one has imported the module, which is slow to load.
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(value, module.Array)


def shared_queue(values: Iterable[object]) -> "cl.CommandQueue | None":
    """The queue of the pyopencl arrays among `values`, or None if there are none."""
    arrays: list[Any] = [value for value in values if is_device_array(value)]
    if not arrays:
        return None
    refuse_inherited_drivers()
    if any(array.context != arrays[0].context for array in arrays):
        raise ArgumentError("The pyopencl arrays belong to different contexts. Make them in one.")
    queues = [array.queue for array in arrays if array.queue is not None]
    if not queues:
        raise ArgumentError("The pyopencl arrays have no queue. Pass array.with_queue(queue).")
    for queue in queues:
        queue.finish()
    for array in arrays:
        array.finish()
    return queues[0]


def to_host(value: Any) -> np.ndarray:
    """Any array as NumPy in this machine's byte order, without a copy where none is needed."""
    if is_device_array(value):
        return _view_of(value, _whole_memory(value))
    array = as_unmasked(value)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


def copy_to_device(target: "Array", values: np.ndarray) -> None:
    memory = _whole_memory(target)
    _view_of(target, memory)[...] = values
    cl.enqueue_copy(shared_queue([target]), target.base_data, memory)


def empty_like_buffer(queue: "cl.CommandQueue", buffer: Buffer) -> "Array":
    from pyopencl.array import empty

    return empty(queue, buffer.layout.shape, buffer.dtype)


def bind(plan: Plan, queue: "cl.CommandQueue", arrays: Mapping[str, "Array"]) -> Executor:
    """Load a plan with these arrays as the buffers of the same names.

    An array that is a view, or not in its buffer's layout, is rearranged by extra launches.
    """
    builder, bound, after = Builder(plan.device), {}, []
    for buffer in plan.buffers:
        builder.declare(replace(buffer, contents=None) if buffer.name in arrays else buffer)
    for name, array in arrays.items():
        buffer = builder[name]
        if not array.size:
            continue
        reshaped = array.shape != buffer.layout.shape
        packed = buffer.layout.is_plain or (reshaped and array.shape == (buffer.layout.size,))
        if packed and array.flags.c_contiguous and not array.offset:
            bound[name] = array.base_data
            continue

        memory = Layout.plain((array.base_data.size // array.dtype.itemsize,))
        view = Buffer(builder.unused(f"{name}_view"), "scratch", array.dtype, memory)
        bound[builder.declare(view).name] = array.base_data
        outer = _view_terms(array)
        if reshaped and not packed:  # It has no batch axis, or several: make them one.
            first = len(outer) - len(buffer.layout.shape) + 1
            batch = reduce(np.add.outer, outer[:first], np.zeros(1, int))
            outer = [batch.ravel(), *outer[first:]]
        inner = (Layout.plain(array.shape) if packed else buffer.layout).axis_offsets()
        if buffer.role != "output":
            builder.rearrange(view, buffer, outer, inner)
        if buffer.role in ("output", "inout"):
            after.append((buffer, view, inner, outer))
    builder.launches += plan.launches
    for copy in after:
        builder.rearrange(*copy)

    executor = Executor(describe(queue.device), queue)
    whole = builder.plan(plan.name, timeout=plan.timeout)
    rehearse(whole, executor.device)
    executor.load(whole, bound)
    return executor


def _view_terms(array: "Array") -> list[np.ndarray]:
    size = array.dtype.itemsize
    steps = zip(array.shape, array.strides, strict=True)
    terms = [np.arange(length) * (stride // size) for length, stride in steps] or [np.zeros(1, int)]
    terms[0] += array.offset // size
    return terms


def _whole_memory(array: "Array") -> np.ndarray:
    memory = np.empty(array.base_data.size if array.size else 0, np.uint8)
    if array.size:
        cl.enqueue_copy(shared_queue([array]), memory, array.base_data)
    return memory


def _view_of(array: "Array", memory: np.ndarray) -> np.ndarray:
    if not array.size:
        return np.empty(array.shape, array.dtype)
    return np.ndarray(array.shape, array.dtype, memory, array.offset, array.strides)
