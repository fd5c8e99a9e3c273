"""read_image, write_image and the questions about an image.

An image's value is a pointer to its first pixel, so a pixel is loaded and stored as any vector is.
Only the launch knows an image's format, so each call makes its site when it first meets one.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial, reduce
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from clkit.interpreter import operators, places, sampling
from clkit.interpreter.builtins.conversions import conversion
from clkit.interpreter.builtins.tables import Builder
from clkit.interpreter.lanes import Value, narrowed, settled, widened
from clkit.interpreter.machine import Evaluate, Machine, Part, verdict
from clkit.interpreter.record import Action, Misuse, Reason, Site
from clkit.interpreter.tree import CType, Node, Refusal, number_type
from clkit.layouts.pixels import CODES, KINDS, ORDERS, ImageFormat, is_normalized
from clkit.layouts.samplers import Sampler

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

_NO_SAMPLER = Sampler("none")
_sampler = cache(Sampler._from_bits)


class _Access:
    """One call's use of an image, by the active lanes."""

    def __init__(self, machine: Machine, node: Node, image: Value, where: Value) -> None:
        self.machine, self.node, self.first = machine, node, _shared(machine, node, image)
        self.name, self.format = machine.execution.images[self.first]
        given = machine.plain(node, where, "address")
        rows = given[: len(self.format.size)] if given.ndim == 2 else [given]
        self.coordinates = [settled(row) for row in rows]

    def fault(self, reason: Reason, who: Value = np.True_, **more: Any) -> Value:
        """Record those of the lanes that are at fault, and return the others."""
        machine = self.machine
        if verdict(who) is not False:
            who = widened(who, machine.lanes.count)
            place = tuple(widened(x, len(who))[who.argmax()] for x in self.coordinates)
            slots = machine.batch.first + machine.lanes.index[who]
            where = self.node, machine.caller, slots, self.name, self.format, place
            machine.record.misuses.append(misuse := Misuse(reason, *where, **more))
            machine.count_accesses(len(slots) * misuse.is_fatal)
        return ~who

    def suits(self, letters: str) -> bool:
        """Whether the function that ends in these letters is for this image's channels."""
        format = self.format
        is_real = format.dtype.kind == "f" or is_normalized(format.channel_type)
        wanted = ("f", "h") if is_real else ("i",) if format.dtype.kind == "i" else ("ui",)
        if letters not in wanted:
            self.fault("channel type", instead=wanted[0])
        elif letters == "h" and format.channel_type == "FLOAT":
            self.fault("half of float")
        return letters in wanted

    def locate(self, site: Site, index: Sequence[Value], chosen: Value) -> list[Part]:
        """Where the `chosen` lanes' pixels are."""
        machine, size = self.machine, self.format.size
        pixel = sum(n * math.prod(size[:axis]) for axis, n in enumerate(index))
        pointer = self.first + pixel * site.type.size
        if (agreed := verdict(chosen)) is not None:
            return machine.locate(site, pointer) if agreed else []
        with machine.only(chosen):
            (part,) = machine.locate(site, narrowed(pointer, chosen))
        return [part._replace(chosen=chosen)]


def _shared(machine: Machine, node: Node, value: Value) -> int:
    """OpenCL C has no way to choose between images, or samplers, so all lanes have the same."""
    return int(machine.plain(node, value, "address").flat[0])


def _inside(places: Sequence[Value], size: Sequence[int]) -> Value:
    return reduce(np.logical_and, ((x >= 0) & (x < n) for x, n in zip(places, size, strict=False)))


def _sites(compiler: "Compiler", node: Node, action: Action) -> Callable[[ImageFormat], Site]:
    @cache
    def site(dtype: np.dtype, channels: int) -> Site:
        element, size = number_type("channel", dtype), channels * dtype.itemsize
        pixel = CType("vector", "pixel", dtype, size, size, "image", channels, element)
        place = places.InMemory(compiler, node, lambda m: None, pixel, "image", dtype.itemsize)
        return place.site(action)

    return lambda format: site(format.dtype, format.channels)


def _read(compiler: "Compiler", node: Node, letters: str) -> Evaluate:
    image, *sampler, where = map(compiler.value, node.children)
    site_for, dtype = _sites(compiler, node, "read"), node.type.dtype

    def evaluate(machine: Machine) -> Value:
        access = _Access(machine, node, image(machine), where(machine))
        how = _sampler(_shared(machine, node, sampler[0](machine))) if sampler else _NO_SAMPLER
        if not (access.suits(letters) and _can_sample(access, how, letters)):
            return node.type.zero
        format, site = access.format, site_for(access.format)
        axes, good = _taps(access, how)
        pixels, weights = [], []
        for corner in product(*axes):
            index = [tap.index for tap in corner]
            parts = access.locate(site, index, good & _inside(index, format.size))
            pixels.append(machine.load(site, parts))  # What is left out is zero, as a border is.
            weights.append(math.prod(tap.weight for tap in corner if tap.weight is not None))
        value = pixels[0]
        if len(pixels) > 1 or format.dtype != dtype:
            value = machine.compute(node, partial(_blended, format, dtype, weights), *pixels)
        if format.order == "RGBA":
            return value
        rows = [f"{'abcd'[: format.channels]}01".index(letter) for letter in ORDERS[format.order]]
        filled = machine.move(operators.side_by_side, value, dtype.type(0), dtype.type(1))
        return machine.move(places.picker(rows, format.channels + 2), filled)

    return evaluate


def _can_sample(access: _Access, sampler: Sampler, letters: str) -> bool:
    """The specification leaves the other combinations undefined."""
    is_whole, is_linear = access.coordinates[0].dtype.kind != "f", sampler.filter == "linear"
    reasons: dict[Reason, bool] = {
        "whole coordinates": is_whole and (is_linear or sampler.normalized or sampler._repeats),
        "blended integers": is_linear and letters in ("i", "ui"),
        "repeated pixels": sampler._repeats and not sampler.normalized,
    }
    reason = next((reason for reason, holds in reasons.items() if holds), None)
    return reason is None or bool(access.fault(reason, sampler=sampler).any())


def _taps(access: _Access, sampler: Sampler) -> tuple[list[list[sampling.Tap]], Value]:
    """For each axis, the pixels to take along it; and the lanes whose reads are defined."""
    format, given, good = access.format, access.coordinates, np.True_
    if given[0].dtype.kind == "f":
        good = access.fault("not finite", ~reduce(np.logical_and, map(np.isfinite, given)))
    sides = format.size[: -1 if format.is_array else None]
    spots = [sampling.in_pixels(x, n, sampler) for x, n in zip(given, sides, strict=False)]
    if sampler.addressing == "none":
        told = None if sampler is _NO_SAMPLER else sampler
        good = good & access.fault("read outside", good & ~_inside(spots, sides), sampler=told)
    axes = [sampling.taps(x, n, sampler) for x, n in zip(spots, sides, strict=True)]
    return axes + [[sampling.layer(given[-1], format.size[-1])]] * format.is_array, good


def _blended(format: ImageFormat, dtype: np.dtype, weights: list[Value], *pixels: Value) -> Value:
    if is_normalized(format.channel_type):
        most = np.float32(np.iinfo(format.dtype).max)
        pixels = tuple(np.maximum(pixel / most, -1) for pixel in pixels)
    if len(pixels) > 1:
        return dtype.type(sum(w * np.float32(x) for w, x in zip(weights, pixels, strict=True)))
    return dtype.type(pixels[0])


def _write(compiler: "Compiler", node: Node, letters: str) -> Evaluate:
    if len(node.children) != 3:
        raise Refusal(node.line, "an image with mipmaps")
    image, where, colour = map(compiler.value, node.children)
    site_for, dtype = _sites(compiler, node, "write"), node.children[2].type.dtype

    def evaluate(machine: Machine) -> None:
        access, value = _Access(machine, node, image(machine), where(machine)), colour(machine)
        if not access.suits(letters):
            return
        format, site, index = access.format, site_for(access.format), access.coordinates
        good = access.fault("write outside", ~_inside(index, format.size))
        if format.order != "RGBA":
            rows = [ORDERS[format.order].index(letter) for letter in "abcd"[: format.channels]]
            value = machine.move(lambda vector: vector[rows], value)
        if format.dtype != dtype:
            value = machine.compute(node, partial(_stored, format), value)
        machine.store(site, access.locate(site, [*map(np.int64, index)], good), value)

    return evaluate


def _stored(format: ImageFormat, value: Value) -> Value:
    """Rounded to the nearest, and saturated."""
    if is_normalized(format.channel_type):
        value = np.float32(value) * np.float32(np.iinfo(format.dtype).max)
    return conversion(value.dtype, format.dtype, True, "e")(value)


def _side(axis: str) -> Callable[[ImageFormat], int]:
    return lambda format: format.size[KINDS[format.kind].index(axis)]


_QUESTIONS: dict[str, Callable[[ImageFormat], object]] = {
    **{axis: _side(axis) for axis in ("width", "height", "depth")},
    "array_size": _side("layers"),
    "dim": lambda format: (*format.size, 0) if "depth" in KINDS[format.kind] else format.size[:2],
    "channel_order": lambda format: CODES[format.order],
    "channel_data_type": lambda format: CODES[format.channel_type],
}


def _question(compiler: "Compiler", node: Node, name: str) -> Evaluate:
    image = compiler.value(node.children[0])

    def evaluate(machine: Machine) -> Value:
        _, format = machine.execution.images[_shared(machine, node, image(machine))]
        answer = np.array(_QUESTIONS[name](format), node.type.dtype)
        return answer[:, None] if node.type.rows else answer[()]

    return evaluate


FUNCTIONS: dict[str, Builder] = {
    "read_image(f|h|i|ui)": _read,
    "write_image(f|h|i|ui)": _write,
    f"get_image_({'|'.join(_QUESTIONS)})": _question,
}
