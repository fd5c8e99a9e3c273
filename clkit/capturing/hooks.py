"""clkit.capture(): record the launches that pyopencl makes in this process.

A loader takes its layers only as it starts, so here pyopencl's own functions are wrapped. That
needs no compiler, and works on every system. layer/layer.c does the same job for a whole program.
"""

import struct
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from typing import Any

import pyopencl as cl

from clkit.capturing.captures import Capture
from clkit.capturing.choices import DEFAULT_LIMIT, choose
from clkit.capturing.recorder import Recorder

# Each of a kernel's methods that sets arguments, and how to read places and values from its own.
_SETTERS: dict[str, Callable[..., Iterable[tuple[int, Any]]]] = {
    "set_arg": lambda place, value: [(place, value)],
    "_set_arg_buf": lambda place, value: [(place, value)],
    "_set_arg_svm": lambda place, value: [(place, value)],
    "_set_arg_null": lambda place: [(place, None)],
    "_set_arg_multi": lambda flat: zip(flat[::2], flat[1::2], strict=True),
    "_set_arg_buf_multi": lambda flat: zip(flat[::2], flat[1::2], strict=True),
    "_set_arg_buf_pack_multi": lambda flat: (
        (flat[n], _packed(flat[n + 1].decode(), flat[n + 2])) for n in range(0, len(flat), 3)
    ),
}


@contextmanager
def capture(
    kernels: Iterable[str] | str | None = None,
    *,
    count: int | None = None,
    limit: int = DEFAULT_LIMIT,
) -> Iterator[Capture]:
    """Record each launch that pyopencl makes in a `with` block, in any thread.

    `kernels` names those to keep, where `*` stands for any text. `count` keeps only the first
    launches of each. Those that would take the capture past `limit` bytes are left out, and noted.
    """
    recorder = Recorder(choose(kernels, count, limit))
    import_module("pyopencl.invoker")  # It reads the setting below as it is imported.
    with ExitStack() as stack:
        # On some platforms pyopencl would load a cached binary, which has no source.
        stack.callback(setattr, cl, "_PYOPENCL_NO_CACHE", cl._PYOPENCL_NO_CACHE)
        cl._PYOPENCL_NO_CACHE = True
        for name in filter(vars(cl.Kernel).get, [*_SETTERS, "clone"]):  # macOS has only some.
            original = getattr(cl.Kernel, name)
            setattr(cl.Kernel, name, _noting(recorder, original, name))
            stack.callback(setattr, cl.Kernel, name, original)
        enqueue = cl._cl.enqueue_nd_range_kernel
        _replace_enqueue(enqueue, ours := recorder.wrap(enqueue))
        stack.callback(_replace_enqueue, ours, enqueue)
        stack.callback(recorder.close)
        yield Capture(recorder.records, recorder.settle)


def _noting(recorder: Recorder, original: Any, name: str) -> Callable[..., Any]:
    def clone(kernel: "cl.Kernel") -> "cl.Kernel":
        recorder.note_clone(kernel, made := original(kernel))
        return made

    def set_arguments(kernel: "cl.Kernel", *given: Any) -> None:
        original(kernel, *given)
        recorder.note_arguments(kernel, _SETTERS[name](*given))

    return clone if name == "clone" else set_arguments


def _packed(code: str, value: Any) -> bytes:
    return struct.pack(code, float(value) if code in "fd" else value if code == "c" else int(value))


def _replace_enqueue(old: object, new: object) -> None:
    """In every module, since any may have imported the function by name."""
    for module in list(sys.modules.values()):
        names = object.__getattribute__(module, "__dict__") if isinstance(module, type(sys)) else {}
        if names.get("enqueue_nd_range_kernel") is old:
            names["enqueue_nd_range_kernel"] = new
