"""Functions that move data: vloadN and vstoreN, async copies, and a sub-group's blocks."""

from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter import operators, places
from clkit.interpreter.builtins.conversions import conversion
from clkit.interpreter.builtins.groups import sub_groups
from clkit.interpreter.builtins.tables import Builder, by_lanes
from clkit.interpreter.expressions import computed
from clkit.interpreter.lanes import Value, narrowed, settled, widened
from clkit.interpreter.machine import Evaluate, Machine, Row, verdict
from clkit.interpreter.memory import MISALIGNED_MARK
from clkit.interpreter.record import Action, Site
from clkit.interpreter.tree import CType, Node, Refusal

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

_BLOCK_ALIGNMENT = {"read": 4, "write": 16}
_BYTE = CType("scalar", "uchar", np.dtype("uint8"), 1, 1)


def _packed(element: CType, length: int) -> CType:
    """A vector with no padding."""
    if length == 1:
        return element
    return replace(
        element, kind="vector", size=length * element.size, length=length, element=element
    )


def _vector_access(
    compiler: "Compiler", node: Node, verb: str, aligned: str, width: str, mode: str | None
) -> Evaluate:
    *given, index_node, pointer = node.children
    element, length = pointer.type.element, int(width or 1)
    place = places.behind(compiler, node, pointer, _packed(element, length))
    stride = element.size * (4 if aligned and length == 3 else length)
    index, first = compiler.value(index_node), place.pointer
    place.alignment = stride if aligned else element.size
    place.pointer = places.indexed(Row(node, stride), first, index_node, index)
    if verb == "load":
        read = place.reader()
        return (
            read if node.type.dtype == element.dtype else computed(node, node.type.dtype.type, read)
        )
    value, write = compiler.value(given[0]), place.writer(node)
    if given[0].type.dtype != element.dtype:
        value = computed(node, conversion(given[0].type.dtype, element.dtype, False, mode), value)
    return lambda machine: write(machine, value(machine))


def _streaming(compiler: "Compiler", node: Node) -> Evaluate:
    *given, pointer = node.children
    place = places.behind(compiler, node, pointer, pointer.type.element)
    if not given:
        return place.reader()
    value, write = compiler.value(given[0]), place.writer(node)
    return lambda machine: write(machine, value(machine))


def _copy_bytes(compiler: "Compiler", node: Node) -> Evaluate:
    *pointers, size = node.children
    size = next(inner for inner in size.walk() if inner.kind not in ("convert", "value"))
    if size.kind != "constant" or not size.detail:
        raise Refusal(node.line, "__builtin_memcpy, unless its size is a number or a sizeof")
    moved = replace(_packed(_BYTE, int(size.detail)), kind="array" if size.detail > 1 else "scalar")
    target, source = (places.behind(compiler, node, pointer, moved) for pointer in pointers)
    read, write = source.reader(), target.writer(node)
    return lambda machine: write(machine, read(machine))


def _no_effect(compiler: "Compiler", node: Node) -> Evaluate:
    """A hint, or a fence, which lanes in lockstep do not need."""
    operands = [compiler.value(child) for child in node.children]
    return lambda machine: ([operand(machine) for operand in operands], None)[1]


def _plain_arguments(compiler: "Compiler", node: Node) -> Evaluate:
    operands = [compiler.value(child) for child in node.children]
    return lambda machine: [machine.plain(node, each(machine), "address") for each in operands]


def _copy(compiler: "Compiler", node: Node, strided: str | None, axes: str | None) -> Evaluate:
    """The elements of each line are dealt out to the group's work-items in turn."""
    arguments, meeting = _plain_arguments(compiler, node), compiler.site("copy", node, node.type)
    target, source = node.children[:2]
    element = _as_written(source).type.element
    size = element.size

    def site(action: Action, pointer: Node) -> Site:
        moved = element.element if element.kind == "vector" else _BYTE if element.rows else element
        place = places.behind(compiler, node, pointer, _packed(moved, size // moved.size))
        return replace(place, alignment=element.alignment).site(action)

    reading, writing = site("copy from", source), site("copy to", target)

    def evaluate(machine: Machine) -> Value:
        *given, event = arguments(machine)
        machine.assemble(node, *given)
        machine.events += 1
        event = np.where(event == 0, machine.events, event)[()]
        group_size = machine.batch.group_size
        machine.meet(meeting, slice(None, None, group_size), event)

        numbers: list[Value] = [np.int64(value) for value in given]
        to, origin, length, *rest = numbers
        steps: list[Value] = [1, 1]
        if strided:
            steps[writing.space != "local"], rest = rest[0], []
        rest += (1, 0, 0, 1, 0, 0)[len(rest) :]  # A plain copy has one line, and one plane.
        lines, from_gap, to_gap, planes, from_skip, to_skip = rest
        length = np.where(length < 0, 2**62, length)[()]  # It is unsigned.
        for plane, line in product(range(np.max(planes)), range(np.max(lines))):
            starts = [
                pointer + size * ((plane * lines + line) * (length + gap) + plane * skip)
                for pointer, gap, skip in ((origin, from_gap, from_skip), (to, to_gap, to_skip))
            ]
            for first in range(0, np.max(length), group_size):
                machine.allowance.check()
                n = first + machine.lanes.member
                wanted = widened(
                    (n < length) & (line < lines) & (plane < planes), machine.lanes.count
                )
                if verdict(wanted) is not False:
                    here, there = (
                        narrowed(start + n * step * size, wanted)
                        for start, step in zip(starts, steps, strict=True)
                    )
                    with machine.only(wanted):
                        value = machine.load(reading, machine.locate(reading, here))
                        machine.store(writing, machine.locate(writing, there), value)
        return event

    return evaluate


def _as_written(pointer: Node) -> Node:
    while pointer.type.element.kind == "void" and pointer.kind == "value":
        pointer = pointer.children[0]
    return pointer


def _wait(compiler: "Compiler", node: Node) -> Evaluate:
    arguments, meeting = _plain_arguments(compiler, node), compiler.site("wait", node, node.type)
    events = node.children[1]
    site = places.behind(compiler, node, events, events.type.element).site("read")

    def evaluate(machine: Machine) -> None:
        count, pointer = arguments(machine)
        machine.assemble(node, count)
        for n in range(np.max(count)):
            parts = machine.locate(site, pointer + n * site.type.size)
            if not parts:
                break
            event = machine.plain(node, machine.load(site, parts), "selection")
            machine.meet(meeting, slice(None, None, machine.batch.group_size), event)

    return evaluate


def _block(compiler: "Compiler", node: Node, verb: str, width: str | None) -> Evaluate:
    """Component k of lane l is pointer[l + k * lanes], and the pointer is the first lane's."""
    pointer, *given = node.children
    place = places.behind(compiler, node, pointer, pointer.type.element)
    site, values = (
        place.site("read" if verb == "read" else "write"),
        list(map(compiler.value, given)),
    )
    site.block_alignment, length, size = _BLOCK_ALIGNMENT[verb], int(width or 1), place.type.size

    def evaluate(machine: Machine) -> Value:
        teams = sub_groups(machine, node)
        start = widened(place.pointer(machine), machine.lanes.count)[teams.first]
        start = (start + teams.lane * size) | (start % site.block_alignment != 0) * MISALIGNED_MARK
        stored, loaded = [value(machine) for value in values], []
        for k in range(length):
            parts = machine.locate(site, settled(start + k * teams.size * size))
            if not stored:
                loaded.append(machine.load(site, parts))
            else:
                part = machine.move(places.picker([k], length), *stored) if width else stored[0]
                machine.store(site, parts, part)
        if stored:
            return None
        return machine.move(operators.side_by_side, *loaded) if width else loaded[0]

    return evaluate


FUNCTIONS: dict[str, Builder] = {
    r"v(load|store)(a?)(?:_half)?(\d*)(?:_rt([enpz]))?": _vector_access,
    "__builtin_nontemporal_(?:load|store)": _streaming,
    "(?:__builtin_)?prefetch|(?:read_|write_)?mem_fence|atomic_work_item_fence": _no_effect,
    "__builtin_(?:assume|unreachable)": _no_effect,
    "__builtin_memcpy": _copy_bytes,
    "async_work_group_(strided_)?copy(?:_(2D2D|3D3D))?": by_lanes(_copy),
    "wait_group_events": by_lanes(_wait),
    r"intel_sub_group_block_(read|write)(?:_u[icsl])?(\d+)?": by_lanes(_block),
}
