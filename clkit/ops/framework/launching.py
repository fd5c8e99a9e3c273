"""The vocabulary in which variants describe their buffers and launches."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from clkit._rounding import round_up
from clkit.layouts import Layout
from clkit.ops.framework.operands import Pair, refuse_unindexable
from clkit.runtime.plan import Argument, Buffer, Launch, Local, Role, typed
from clkit.source.library import builtin_source
from clkit.source.numeric_types import C_NAMES
from clkit.source.signatures import Parameter

# How much a tuned kernel's thread or work-group takes on at once. None leaves it to a rule.
BLOCKS = (None, "small", "medium", "large")


class Step(NamedTuple):
    """A launch, with the buffers that it names."""

    launch: Launch
    buffers: tuple[Buffer, ...]


class Scalar(NamedTuple):
    """An argument that `Loaded.set` can change between runs."""

    name: str
    value: Any


def buffer(
    name: str,
    role: Role,
    dtype: Any,
    shape: Sequence[int],
    layout: str | None = None,
    contents: np.ndarray | None = None,
) -> Buffer:
    if layout is None and len(shape) == 4 and name in ("x", "output"):
        layout = "nchw"  # The same as plain, but pictures then give the axes their usual letters.
    arrangement = Layout(layout, shape) if layout else Layout.plain(shape)
    refuse_unindexable(name, arrangement.size)
    return Buffer(name, role, np.dtype(dtype), arrangement, contents)


def given(name: str, array: np.ndarray, layout: str | None = None) -> Buffer:
    """An input: data that changes from run to run."""
    return buffer(name, "input", array.dtype, array.shape, layout, array)


def constant(name: str, array: np.ndarray, layout: str | None = None) -> Buffer:
    """Weights and tables: data that is prepared once."""
    return buffer(name, "constant", array.dtype, array.shape, layout, array)


def scratch(name: str, shape: Sequence[int], dtype: Any = np.float32) -> Buffer:
    return buffer(name, "scratch", dtype, shape)


def launch(
    file: str,
    *arguments: Buffer | Local | Pair | Scalar | float | np.generic,
    items: Sequence[int],
    group: Sequence[int],
    defines: Mapping[str, object] | None = None,
    headers: Mapping[str, str] | None = None,
    options: Sequence[str] = (),
) -> Step:
    """Launch the kernel of `folder/name.cl`, which is called `folder_name`.

    `items` is rounded up to whole groups. ELEMENT is the type of the last buffer called `output`,
    or else of the first buffer. A Python int is passed as an int and a float as a float; NumPy's
    numbers keep their type.
    """
    buffers = tuple(argument for argument in arguments if isinstance(argument, Buffer))
    typical = next((b for b in buffers if b.name == "output"), buffers[0])
    described = Launch(
        builtin_source(file, tuple((headers or {}).items())),
        file.removesuffix(".cl").replace("/", "_"),
        tuple(map(_argument, arguments)),
        tuple(round_up(count, size) for count, size in zip(items, group, strict=True)),
        tuple(group),
        {"ELEMENT": C_NAMES.get(typical.dtype, "uchar"), **(defines or {})},
        tuple(options),
        builtin=True,
        _parameters={n: _parameter(a) for n, a in enumerate(arguments) if isinstance(a, Scalar)},
    )
    return Step(described, buffers)


def _argument(value: Any) -> Argument:
    if isinstance(value, Buffer):
        return value.name
    if isinstance(value, Pair):
        return np.array([value.x, value.y], np.int32)
    return typed(value.value if isinstance(value, Scalar) else value)


def _parameter(scalar: Scalar) -> Parameter:
    dtype = typed(scalar.value).dtype
    return Parameter(scalar.name, f"{C_NAMES[dtype]} {scalar.name}", "private", dtype, 1, False)
