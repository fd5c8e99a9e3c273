"""Give a variable its first value, from an expression or from a list in braces."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter import places
from clkit.interpreter.machine import Evaluate, Machine
from clkit.interpreter.tree import CType, Field, Node, Variable

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler


def initialise(compiler: "Compiler", node: Node, variable: Variable, given: Node) -> Evaluate:
    target = places.of_variable(compiler, node, variable)
    if isinstance(target, places.InRegister):
        write, value = target.writer(node), compiler.value(given)
        return lambda machine: write(machine, value(machine))

    stores = [
        (replace(target, type=c_type, start=offset, silent=True).writer(node), compiler.value(part))
        for offset, c_type, part in _parts(variable.type, 0, given)
    ]
    has_gaps = given.kind in ("list", "string") or given.bare.kind == "string"

    def run(machine: Machine) -> None:
        if has_gaps:
            machine.clear(variable)
        for write, value in stores:
            write(machine, value(machine))

    return run


def _parts(c_type: CType, offset: int, given: Node) -> Iterator[tuple[int, CType, Node]]:
    """Each expression of an initialiser, with the place and the type that it fills."""
    if c_type.kind == "array" and given.bare.kind == "string":
        element = c_type.element
        for n, code in enumerate(np.frombuffer(given.bare.detail, element.dtype)[: c_type.length]):
            yield offset + n, element, replace(given, kind="constant", type=element, detail=code)
    elif given.kind == "list" and c_type.is_aggregate:
        yield from _listed(c_type, offset, given.children)
    elif c_type.kind == "vector" and not given.type.rows:  # A number fills all of a vector.
        yield (
            offset,
            c_type,
            replace(given, kind="convert", type=c_type, children=[given], detail=None),
        )
    else:
        yield offset, c_type, given


def _listed(whole: CType, start: int, items: list[Node]) -> Iterator[tuple[int, CType, Node]]:
    # Inner braces may be left out, so `path` says how deep the next item lies, and where.
    path = [(whole, start, 0)]

    def current() -> Field:
        c_type, offset, n = path[-1]
        if c_type.fields:
            return c_type.fields[n]._replace(offset=offset + c_type.fields[n].offset)
        return Field("", offset + n * c_type.element.size, c_type.element)

    def enter(n: int) -> None:
        _, offset, c_type = current()
        path.append((c_type, offset, n))

    for item in items:
        if item.kind == "designated":
            path = [(whole, start, _position(whole, item.detail[0]))]
            for designator in item.detail[1:]:
                enter(_position(current().type, designator))
            item = item.children[0]
        if not path:
            return
        while not _fills(item, current().type):
            enter(0)
        _, offset, c_type = current()
        yield from _parts(c_type, offset, item)
        while path:
            c_type, offset, n = path.pop()
            if n + 1 < (len(c_type.fields) or c_type.length) and c_type.kind != "union":
                path.append((c_type, offset, n + 1))
                break


def _position(c_type: CType, designator: str | int) -> int:
    if isinstance(designator, int):
        return designator
    names = [member.name for member in c_type.fields]
    return names.index(designator if designator.isidentifier() else "")


def _fills(item: Node, c_type: CType) -> bool:
    """Whether the item is for the whole of this member, and not for the first thing in it."""
    if item.kind == "list" or not c_type.is_aggregate:
        return True
    if c_type.kind == "array":
        return item.bare.kind == "string" and not c_type.element.rows
    return item.type.kind == c_type.kind and item.type.size == c_type.size
