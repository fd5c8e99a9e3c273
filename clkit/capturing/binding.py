"""Give a launch's raw arguments the types of its kernel's parameters, and make its buffers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from clkit.errors import Unsupported
from clkit.layouts import Layout
from clkit.layouts.pixels import CHANNEL_TYPES, CODES, KINDS, ORDERS, ImageFormat
from clkit.layouts.samplers import ADDRESSING, FILTERS, Sampler
from clkit.runtime.plan import Argument, Buffer, Local, Pixels, Window
from clkit.source.numeric_types import stored_lanes
from clkit.source.signatures import Parameter

_ADDRESS_NONE, _FILTER_NEAREST = 0x1130, 0x1140
_NAMES = {code: name for name, code in CODES.items()}
_UNSEEN = {
    "svm": "is shared virtual memory, whose size a capture cannot tell",
    "unknown": "was set before the capture began, or its memory has been released",
    "value": "was not made by one of OpenCL's own calls",
}


class Given(NamedTuple):
    """An argument, as records.py describes it, and the bytes of its memory."""

    parameter: Parameter
    facts: dict[str, Any]
    contents: Any

    @property
    def span(self) -> range:
        return range(self.facts["start"], self.facts["start"] + self.facts["size"])


@dataclass
class Bound:
    arguments: dict[str, Argument] = field(default_factory=dict)
    buffers: list[Buffer] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)


def bind(given: Sequence[Given]) -> Bound:
    bound = Bound()
    for one in given:
        bound.arguments[one.parameter.name] = None if _is_memory(one) else _argument(one)
    for sharers in _overlapping([one for one in given if _is_memory(one)]):
        _add_buffer(bound, sorted(sharers, key=lambda one: [*bound.arguments].index(one[0].name)))
    bound.buffers.sort(key=lambda buffer: [*bound.arguments].index(buffer.name))
    return bound


def _is_memory(one: Given) -> bool:
    spaces = {"buffer": ("global", "constant"), "image": ("image",)}
    return one.parameter.space in spaces.get(one.facts["kind"], ())


def _argument(one: Given) -> Argument:
    parameter, facts, kind = one.parameter, one.facts, one.facts["kind"]
    raw = bytes.fromhex(facts.get("hex", ""))
    if parameter.space == "local" and kind == "room":
        dtype = _elements(parameter, facts["size"])
        return Local(dtype, facts["size"] // dtype.itemsize)
    if parameter.space == "private" and kind == "value":
        if len(raw) != parameter.dtype.itemsize * stored_lanes(parameter.lanes):
            raise Unsupported(f"`{parameter.declaration}` was given {len(raw)} bytes.")
        value = np.frombuffer(raw, parameter.dtype).copy()
        if parameter.lanes > 1:
            return value
        return value.reshape(()) if parameter.dtype.names else value[0]
    if parameter.space == kind == "sampler":
        normalized, addressing, filter = facts["modes"]
        modes = ADDRESSING[addressing - _ADDRESS_NONE], FILTERS[filter - _FILTER_NEAREST]
        return Sampler(*modes, normalized=bool(normalized))
    is_null = kind == "room" or (kind == "value" and not any(raw))
    if parameter.space in ("global", "constant") and is_null:
        return None
    raise Unsupported(f"`{parameter.declaration}` {_UNSEEN.get(kind, f'was given a {kind}')}.")


def _elements(parameter: Parameter, size: int) -> np.dtype:
    return np.dtype("uint8") if size % parameter.dtype.itemsize else parameter.dtype


def _format(one: Given) -> ImageFormat:
    kind, (order, channels) = one.parameter.image, map(_NAMES.get, one.facts["format"])
    if order not in ORDERS or channels not in CHANNEL_TYPES:
        codes = ", ".join(f"{_NAMES.get(code) or hex(code)}" for code in one.facts["format"])
        raise Unsupported(f"`{one.parameter.declaration}` has a format that clkit lacks: {codes}.")
    return ImageFormat(kind, tuple(one.facts["pixels"][: len(KINDS[kind])]), order, channels)


def _overlapping(buffers: list[Given]) -> Iterator[list[Given]]:
    """Sub-buffers that overlap are one piece of memory, and those that do not are their own."""
    run: list[Given] = []
    for one in sorted(buffers, key=lambda one: (one.facts["memory"], one.span.start)):
        is_apart = not run or run[0].facts["memory"] != one.facts["memory"]
        if is_apart or one.span.start >= max(other.span.stop for other in run):
            yield from [run] * bool(run)
            run = []
        run.append(one)
    yield from [run] * bool(run)


def _add_buffer(bound: Bound, sharers: list[Given]) -> None:
    name, start = sharers[0].parameter.name, min(one.span.start for one in sharers)
    size = max(one.span.stop for one in sharers) - start
    memory = np.frombuffer(sharers[0].contents, np.uint8)
    if len(memory) < size:
        memory = np.empty(size, np.uint8)
        for one in sharers:
            memory[one.span.start - start : one.span.stop - start] = memoryview(one.contents)
    for one in sharers:
        is_whole, first = len(one.span) == size, one.span.start - start
        argument: Argument = name if is_whole else Window(name, first, len(one.span))
        if one.parameter.image:
            argument = Pixels(name, _format(one), first)
        bound.arguments[one.parameter.name] = argument
        if is_whole and one is not sharers[0]:
            bound.aliases[one.parameter.name] = name
    own = bound.arguments[name]
    if isinstance(own, Pixels) and own.nbytes == size:
        contents = memory.view(own.format.dtype).reshape(own.format.shape)
        layout = Layout._of_image(contents.shape, len(own.format.size))
    else:
        contents = memory.view(_elements(sharers[0].parameter, size))
        layout = Layout.plain(contents.shape)
    role: Any = "input" if all(one.parameter.const for one in sharers) else "inout"
    bound.buffers.append(Buffer(name, role, contents.dtype, layout, contents))
