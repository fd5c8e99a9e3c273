"""A plan: buffers and launches as plain data. Running, checking, tracing and timing take one."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, InitVar, dataclass, field, replace
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, get_args

import numpy as np

from clkit._arguments import ByName
from clkit._display import format_bytes, format_shape, html_table, text_table
from clkit.errors import ArgumentError
from clkit.layouts import Layout
from clkit.layouts.pixels import ImageFormat
from clkit.layouts.samplers import Sampler
from clkit.runtime.devices.device import Device
from clkit.runtime.grid import as_offset
from clkit.source.lexing import blank_comments
from clkit.source.signatures import Parameter
from clkit.source.text import Program, Source

if TYPE_CHECKING:
    from clkit.runtime.loaded import Loaded

Role = Literal["input", "constant", "output", "inout", "scratch"]
DEFAULT_TIMEOUT = 10.0


@dataclass(frozen=True, init=False)
class Local:
    """An argument for a `local` pointer: room for `count` elements in each work-group."""

    dtype: np.dtype
    count: int

    def __init__(self, dtype: Any, count: int) -> None:
        try:
            dtype, count = np.dtype(dtype), operator.index(count)
        except TypeError as error:
            raise ArgumentError(f"{error}. Write, for example, Local('float32', 64).") from None
        if count < 1:
            raise ArgumentError(f"Local's count is {count}; it must be at least 1.")
        object.__setattr__(self, "dtype", dtype)
        object.__setattr__(self, "count", count)

    @property
    def nbytes(self) -> int:
        return self.dtype.itemsize * self.count


@dataclass(frozen=True)
class Window:
    """An argument that points at `nbytes` of a buffer, from byte `start`: OpenCL's sub-buffer.

    Windows of one buffer may overlap. To reach outside one is out of bounds.
    """

    buffer: str
    start: int
    nbytes: int


@dataclass(frozen=True)
class Pixels:
    """An argument that is an image, whose pixels are a buffer's bytes from `start` on."""

    buffer: str
    format: ImageFormat
    start: int = 0

    @property
    def nbytes(self) -> int:
        return self.format.nbytes


# A buffer by its name, a part of one, local memory, an image, a sampler, the bytes of a value, or
# a null pointer.
Argument = str | Window | Local | Pixels | Sampler | np.generic | np.ndarray | None


def buffer_of(argument: Argument) -> str | None:
    """The name of the buffer that an argument leads to."""
    if isinstance(argument, Window | Pixels):
        return argument.buffer
    return argument if isinstance(argument, str) else None


def renamed(argument: Argument, names: Mapping[str, str]) -> Argument:
    if isinstance(argument, Window | Pixels):
        return replace(argument, buffer=names.get(argument.buffer, argument.buffer))
    return names.get(argument, argument) if isinstance(argument, str) else argument


def typed(value: Any) -> Any:
    """Python's own numbers become an int or a float. Any other argument keeps its type."""
    if isinstance(value, np.generic) or not isinstance(value, int | float):
        return value
    if isinstance(value, int) and not -(2**31) <= value < 2**31:
        raise ArgumentError(f"{value:,} does not fit in an int. Give its type: np.int64({value}).")
    return np.float32(value) if isinstance(value, float) else np.int32(value)


def poison(dtype: np.dtype) -> np.ndarray:
    """What memory holds before it is written: NaN, or for integers the bytes 0x55."""
    byte = 0xFF if dtype.kind == "f" else 0x55
    return np.full(dtype.itemsize, byte, np.uint8).view(dtype).reshape(())


@dataclass(frozen=True, eq=False)
class Buffer:
    """Device memory. `contents` is logical, or flat and already packed, or None if unwritten."""

    name: str
    role: Role
    dtype: np.dtype
    layout: Layout
    contents: np.ndarray | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if self.role not in get_args(Role):
            raise ArgumentError(
                f"{self.name}'s role is {self.role!r}; use one of {get_args(Role)}."
            )
        object.__setattr__(self, "dtype", np.dtype(self.dtype))
        if self.contents is None:
            return
        if self.contents.dtype != self.dtype:
            raise ArgumentError(
                f"{self.name} holds {self.dtype}, but the array is {self.contents.dtype}. "
                f"Convert it with .astype(np.{self.dtype})."
            )
        if self.contents.shape not in (self.layout.shape, (self.layout.size,)):
            raise ArgumentError(
                f"{self.name} has shape {self.layout.shape}, or ({self.layout.size},) once "
                f"packed, but the array has shape {self.contents.shape}."
            )

    @property
    def nbytes(self) -> int:
        return self.layout.size * self.dtype.itemsize

    def packed(self) -> np.ndarray:
        """The memory as the first launch finds it. Whatever has no value is poisoned."""
        if self.contents is None:
            return np.full(self.layout.size, poison(self.dtype))
        if self.layout.is_plain or self.contents.shape != self.layout.shape:
            return np.ascontiguousarray(self.contents).reshape(-1)
        # Image kernels compute on whole pixels, and count on their hosts for zeros in the spare.
        fill = 0 if self.layout.image_shape else poison(self.dtype)
        return self.layout.pack(self.contents, fill=fill)


@dataclass(frozen=True, eq=False)
class Launch:
    """One kernel, its arguments in order, and the grid of work-items that runs it.

    `global_offset` is the first work-item's global id. `sub_group_size` is for the interpreter,
    where the source declares none.
    """

    source: Source
    entry: str
    arguments: tuple[Argument, ...]
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None = None
    defines: Mapping[str, object] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    _: KW_ONLY
    global_offset: tuple[int, ...] | None = None
    sub_group_size: int | None = None
    builtin: bool = False  # clkit's own source, which is trusted to run in this process
    _original: Source | None = None  # what an edit replaced
    _parameters: Mapping[int, Parameter] = field(default_factory=dict)  # by place, where known

    def __post_init__(self) -> None:
        object.__setattr__(self, "arguments", tuple(map(typed, self.arguments)))
        object.__setattr__(self, "global_offset", as_offset(self.global_offset, self.global_size))

    @property
    def _buffers(self) -> list[str]:
        return [name for name in map(buffer_of, self.arguments) if name is not None]

    @property
    def _scalars(self) -> dict[int, Parameter]:
        return {place: p for place, p in self._parameters.items() if p.space == "private"}

    @cached_property
    def _program(self) -> Program:
        return self.source._program(self.defines)

    def _edited(self, text: str) -> "Launch":
        original = self._original or self.source
        return replace(self, source=self.source._edited(text), builtin=False, _original=original)


class Expected(NamedTuple):
    """The right result, and how far rounding may take a kernel from it."""

    values: np.ndarray
    rtol: float
    atol: float


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """Everything needed to run some kernels, and no device object.

    It can be pickled for another process, but a pickle is not a stored format. `flops` counts the
    operations of the direct method, `executed_flops` those that Winograd does in their place (None
    if there is no such saving), and `bytes` the least possible traffic.
    `notes` say what was chosen for this device. `timeout` limits a run in the worker.
    """

    buffers: tuple[Buffer, ...]
    launches: tuple[Launch, ...]
    device: Device
    _: KW_ONLY
    name: str = "plan"
    flops: float | None = None
    executed_flops: float | None = None
    bytes: int | None = None
    notes: tuple[str, ...] = ()
    timeout: float | None = DEFAULT_TIMEOUT
    _expect: Callable[[], Expected] | None = None
    _result_shape: tuple[int, ...] | None = None  # if the output is to be reshaped
    _aliases: Mapping[str, str] = field(default_factory=dict)  # parameters that share a buffer
    _shares_scratch: bool = False  # Scratch buffers take turns in memory: see sharing.py.
    _is_checked: InitVar[bool] = False

    def __post_init__(self, _is_checked: bool) -> None:
        if self.flops is not None and not (isinstance(self.flops, Real) and self.flops >= 0):
            raise ArgumentError(f"flops is {self.flops!r}; give a count of operations, or None.")
        for launch in () if _is_checked else self.launches:
            for argument in launch.arguments:
                self._check_argument(argument)

    def _check_argument(self, argument: Argument) -> None:
        if (name := buffer_of(argument)) is None:
            return
        nbytes = self.buffer(name).nbytes
        if isinstance(argument, Window | Pixels) and not (
            0 <= argument.start < argument.start + argument.nbytes <= nbytes
        ):
            raise ArgumentError(f"{argument} is empty, or is not within that buffer's {nbytes:,}.")

    @cached_property
    def _by_name(self) -> dict[str, Buffer]:
        return {buffer.name: buffer for buffer in reversed(self.buffers)}

    def buffer(self, name: str) -> Buffer:
        if buffer := self._by_name.get(self._aliases.get(name, name)):
            return buffer
        names = ", ".join(buffer.name for buffer in self.buffers)
        raise ArgumentError(f"{self.name} has no buffer {name!r}. Its buffers are: {names}.")

    @property
    def scalars(self) -> dict[str, Any]:
        """The arguments that `Loaded.set` can change, by name, with their first values."""
        places = ((launch, *pair) for launch in self.launches for pair in launch._scalars.items())
        return ByName((p.name, launch.arguments[place]) for launch, place, p in places)

    @property
    def sources(self) -> dict[str, str]:
        """The text of each launch's file, by entry name."""
        return ByName((launch.entry, launch.source.text) for launch in self.launches)

    @property
    def source(self) -> str:
        """The kernel's text, for a plan that has only one."""
        texts = set(self.sources.values())
        if len(texts) != 1:
            raise ArgumentError(
                f"{self.name} has several kernels. Pick from .sources: {', '.join(self.sources)}."
            )
        return texts.pop()

    def reference(self) -> np.ndarray:
        """The right result of a built-in operation, computed by NumPy."""
        return self._expected().values

    def _expected(self) -> Expected:
        if self._expect is None:
            raise ArgumentError(
                f"{self.name} has no reference. Pass what you expect: clkit.check(got, want)."
            )
        return self._expect()

    def with_source(self, text: str) -> "Plan":
        """This plan with edited source, for those launches whose kernel the text defines."""
        if not isinstance(text, str):
            raise ArgumentError(f"with_source takes OpenCL text, not a {type(text).__name__}.")
        called = set(re.findall(r"\b(\w+)\s*\(", blank_comments(text, strings=True)))
        edited = set(self.sources) if len(self.sources) == 1 else called & set(self.sources)
        if not edited:
            raise ArgumentError(
                f"The text defines none of this plan's kernels. Keep one of these names: "
                f"{', '.join(self.sources)}."
            )
        launches = tuple(
            launch._edited(text) if launch.entry in edited else launch for launch in self.launches
        )
        name = f"{self.name.removesuffix(' (edited)')} (edited)"
        return replace(self, launches=launches, name=name)

    def then(
        self, following: "Plan", *, output: str | None = None, input: str | None = None
    ) -> "Plan":
        """Join two plans: this one's `output` buffer feeds the other's `input`, on the device.

        The names default to this plan's only output and the other's first input.
        """
        from clkit.runtime.builder import join

        return join(self, following, output, input)

    def load(self, device: Any = None, *, isolated: bool | None = None) -> "Loaded":
        """Build the kernels and fill the buffers, by default on the device it was planned for.

        Source that you wrote runs in a worker process, unless `isolated` is False.
        """
        from clkit.runtime.devices.selection import resolve
        from clkit.runtime.loaded import Loaded

        return Loaded(self, self.device if device is None else resolve(device), isolated)

    def run(self, device: Any = None, *, isolated: bool | None = None) -> Any:
        """Load, run once, and return the result."""
        with self.load(device, isolated=isolated) as loaded:
            loaded.run()
            return loaded.result()

    def _tables(self) -> list[tuple[list[str], list[list[object]]]]:
        buffers: list[list[object]] = [
            [
                b.name,
                b.role,
                b.dtype,
                format_shape(b.layout.shape),
                "plain" if b.layout.is_plain and not b.layout.image_shape else b.layout.name,
                format_bytes(b.nbytes),
            ]
            for b in self.buffers
        ]
        launches: list[list[object]] = [
            [
                launch.entry,
                launch.source.name,
                format_shape(launch.global_size),
                format_shape(launch.local_size) if launch.local_size else "driver's choice",
            ]
            for launch in self.launches
        ]
        return [
            (["buffer", "role", "dtype", "shape", "layout", "size"], buffers),
            (["launch", "source", "global size", "local size"], launches),
        ]

    def __repr__(self) -> str:
        tables = (text_table(*table) for table in self._tables())
        return "\n\n".join(["\n".join([f"Plan: {self.name}", *self.notes]), *tables])

    def _repr_html_(self) -> str:
        buffers, launches = self._tables()
        return html_table(*buffers, self.name) + html_table(*launches, " ".join(self.notes))
