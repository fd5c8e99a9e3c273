"""Run some work-groups of a launch, a batch at a time, so that memory stays bounded."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from clkit._display import format_bytes
from clkit.errors import ArgumentError, BuildError, Unsupported
from clkit.interpreter import loops
from clkit.interpreter.compiler import Compiler
from clkit.interpreter.lanes import Batch, Value
from clkit.interpreter.machine import Machine
from clkit.interpreter.memory import REGION_SHIFT, WIDEST, Region, Target
from clkit.interpreter.record import Record
from clkit.interpreter.solo.running import Solo, SoloMachine
from clkit.interpreter.stops import Allowance, Overrun, Stop
from clkit.interpreter.tree import Refusal, Variable
from clkit.layouts.pixels import ImageFormat
from clkit.layouts.samplers import Sampler
from clkit.source.messages import quote
from clkit.source.text import Program

BATCH_LANES = 2**14  # Wider batches would spill from the processor's cache.
BATCH_BYTES = 2**26
MAX_GROUP_BYTES = 2**28  # of private and local memory
MAX_REGIONS = 2**12
DEFAULT_SUB_GROUP_SIZE = 8
_FEW_LANES = 8  # So many run sooner one by one, if each is a work-group of its own.
_MAX_DEPTH = 20_000  # Python's frames: a sum of n terms is a tree n deep.

Size = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Compiled:
    """A kernel that is ready to run."""

    program: Program
    name: str
    compiler: Compiler
    required_size: Size | None
    sub_group_size: int
    guesses_sub_group_size: bool  # The source does not declare it, and it matters.
    extents: dict[int, int]  # the first and the last line of every function in the program

    @property
    def parameters(self) -> list[Variable]:
        return self.compiler.kernel.parameters


class Memory(NamedTuple):
    """A buffer's bytes. `unset` has 0xFF for those with no value, or is None."""

    data: np.ndarray
    unset: np.ndarray | None = None


class LocalBytes(NamedTuple):
    nbytes: int


class Span(NamedTuple):
    """Some bytes of a buffer. With a `format`, they are an image."""

    buffer: str
    start: int
    end: int
    format: ImageFormat | None = None


# A buffer's name or a part of it, local memory, a sampler, a value, or a null pointer.
Argument = str | Span | LocalBytes | Sampler | np.generic | np.ndarray | None


@dataclass(frozen=True, eq=False)
class Call:
    kernel: Compiled
    arguments: Sequence[Argument]
    global_size: Size
    local_size: Size
    global_offset: Size

    @property
    def group_counts(self) -> Size:
        return tuple(a // b for a, b in zip(self.global_size, self.local_size, strict=True))


@lru_cache(maxsize=128)
def compile_kernel(
    program: Program,
    name: str,
    options: tuple[str, ...],
    extensions: frozenset[str],
    unaligned: bool = False,
    sub_group_size: int | None = None,
) -> Compiled:
    from clkit.interpreter.reading.unit import read  # `import clkit` must not load libclang.

    unit = read(program, options, extensions)
    if name not in unit.kernels:
        found = ", ".join(unit.kernels) or "no kernel under these defines"
        raise BuildError(f"The source must define the kernel {name}, but it has {found}.")
    try:
        with _deep():
            compiler = Compiler(unit.kernel(name), unit.uncontracted, unaligned=unaligned)
    except Refusal as refusal:
        message = f"the interpreter cannot run {refusal.construct}. {refusal.advice}"
        where = quote(program.origin(refusal.line), message.strip())
        raise Unsupported(f"Cannot interpret {name}.\n{where}") from None
    except RecursionError:
        raise Unsupported(f"{name} nests too deeply. Split its longest expression.") from None
    if len(compiler.variables) + len(compiler.parameters) >= MAX_REGIONS:
        raise Unsupported(f"{name} has more than {MAX_REGIONS:,} arrays and structs. Use fewer.")
    required = unit.attribute(name, "reqd_work_group_size")
    # A group that could be one sub-group most likely was written to be one.
    fitting = required and math.prod(required)
    declared = unit.attribute(name, "intel_reqd_sub_group_size")
    (lanes,) = declared or (
        sub_group_size or (fitting if fitting in (16, 32) else DEFAULT_SUB_GROUP_SIZE),
    )
    is_guess = not declared and compiler.has_sub_groups
    return Compiled(program, name, compiler, required, lanes, is_guess, unit.extents)


class Execution:
    """One launch. The caller's `memory` is never changed: `self.memory` is what it becomes.

    Region 0 is where a null pointer leads. `stop` says why the launch ended early, if it did.
    """

    def __init__(
        self, call: Call, memory: Mapping[str, Memory], record: Record, allowance: Allowance
    ) -> None:
        self.call: Call = call
        self.record, self.allowance = record, allowance
        self.group_size = math.prod(call.local_size)
        self.stop: Stop | None = None
        self.solos: dict[object, Solo | None] = {}
        self.regions = [Region("no buffer", "global", 0)]
        self.targets: dict[int, Target] = {}  # by the number in a pointer
        self.images: dict[int, tuple[str, ImageFormat]] = {}  # by their values
        self._before, self.buffers = memory, dict[str, Region]()
        self._spans: dict[Span, int] = {}
        self.addresses = {
            variable: self._add(
                Region(
                    variable.name, variable.space, variable.type.size, variable.alignment, variable
                )
            )
            for variable in call.kernel.compiler.variables
        }
        parameters = call.kernel.parameters
        if len(parameters) != len(call.arguments):
            raise ArgumentError(
                f"{call.kernel.name} takes {len(parameters)} arguments, but the plan passes "
                f"{len(call.arguments)}. Keep the kernel's parameters as they were."
            )
        self._values = [self._bind(*pair) for pair in zip(parameters, call.arguments, strict=True)]
        self._groups_at_once = self._batch_length()

    @property
    def memory(self) -> dict[str, Memory]:
        changed = {
            name: Memory(region.contents.data, region.unset.data if region.unset else None)
            for name, region in self.buffers.items()
            if not region.is_borrowed
        }
        return {**self._before, **changed}

    @property
    def local_bytes(self) -> int:
        return sum(region.nbytes for region in self.regions if region.space == "local")

    def run(
        self, groups: Sequence[int], machine: Callable[..., Machine] = SoloMachine
    ) -> "Execution":
        """Run the work-groups with these flattened ids."""
        for region in self.regions:
            if region.variable and not region.stride:
                region.allocate(1)
        with np.errstate(all="ignore"), _deep():
            for start in range(0, len(groups), self._groups_at_once):
                ids = np.array(groups[start : start + self._groups_at_once], np.int64)
                batch = Batch(start * self.group_size, len(ids), self.group_size, self.record)
                self._run_batch(machine(self, batch, ids))
                if self.stop:
                    break
        return self

    def _run_batch(self, machine: Machine) -> None:
        compiler, batch = self.call.kernel.compiler, machine.batch
        for region in self.regions:
            if region.stride:
                region.allocate(batch.groups if region.space == "local" else batch.width)
        try:
            self.allowance.check()
            for fill in () if batch.first else compiler.statics:
                fill(machine)
            for write, value in zip(compiler.parameters, self._values, strict=True):
                write(machine, value)
            compiler.code.run(machine)
        except Stop as stop:
            if isinstance(stop, Overrun):
                stop.loop = stop.loop or loops.busiest(machine)
            self.stop = stop.with_traceback(None)

    def _add(self, region: Region) -> np.int64:
        region.number = len(self.regions)
        self.regions.append(region)
        self.targets[region.number] = Target(region, 0, region.nbytes)
        return region.address

    def _bind(self, parameter: Variable, argument: Argument) -> Value:
        c_type = parameter.type
        space = c_type.element.space if c_type.kind == "pointer" else None
        if space == "local" and isinstance(argument, LocalBytes):
            # A driver need align it only as far as the parameter's type asks.
            alignment = WIDEST if c_type.element.kind == "void" else c_type.element.alignment
            return self._add(Region(parameter.name, "local", argument.nbytes, alignment, parameter))
        if space in ("global", "constant"):
            if argument is None:
                return np.int64(0)
            if isinstance(argument, str):
                return self._buffer(argument).address
            if isinstance(argument, Span) and not argument.format:
                return self._window(argument)
        elif c_type.kind == "image":
            if (
                isinstance(argument, Span)
                and argument.format
                and argument.format.kind == c_type.image
            ):
                first = self._window(argument)
                self.images[int(first)] = argument.buffer, argument.format
                return first
        elif c_type.kind == "sampler":
            if isinstance(argument, Sampler):
                return np.int64(argument._bits)
        elif space is None and isinstance(argument, np.generic | np.ndarray):
            raw = np.frombuffer(argument.tobytes(), np.uint8)
            if len(raw) == c_type.size:
                value = raw.view(c_type.dtype)
                return value[: c_type.rows[0], None] if c_type.rows else value[0]
        wanted = f"a {space} pointer" if space else f"a value of type {c_type.name}"
        place = self.call.kernel.parameters.index(parameter) + 1
        raise ArgumentError(
            f"Parameter {place} of {self.call.kernel.name} is {wanted}, but the plan passes "
            f"{argument!r}."
        )

    def _buffer(self, name: str) -> Region:
        if name not in self.buffers:  # A buffer that is passed twice is one region.
            given = self._before[name]
            region = self.buffers[name] = Region(name, "global", len(given.data))
            region.borrow(*given)
            self._add(region)
        return self.buffers[name]

    def _window(self, span: Span) -> np.int64:
        """It has a number that is no region's, and so bounds of its own."""
        number = MAX_REGIONS + self._spans.setdefault(span, len(self._spans))
        self.targets[number] = Target(self._buffer(span.buffer), span.start, span.end)
        return np.int64((number << REGION_SHIFT) + span.start)

    def _batch_length(self) -> int:
        copies = {"local": 1, "private": self.group_size}
        needed = sum(region.nbytes * copies.get(region.space, 0) for region in self.regions)
        if needed > MAX_GROUP_BYTES:
            raise Unsupported(
                f"A work-group of {self.call.kernel.name} has {format_bytes(needed)} of private "
                f"and local arrays; the limit is {format_bytes(MAX_GROUP_BYTES)}. Use smaller ones."
            )
        # Lanes that retry an exchange take turns, and a turn costs more in a wide batch.
        is_narrow = self.group_size == 1 and math.prod(self.call.group_counts) <= _FEW_LANES
        if is_narrow or self.call.kernel.compiler.retries:
            return 1
        return max(min(BATCH_LANES // self.group_size, BATCH_BYTES // max(needed, 1)), 1)


@contextmanager
def _deep() -> Iterator[None]:
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(max(before, _MAX_DEPTH))
    try:
        yield
    finally:
        sys.setrecursionlimit(before)
