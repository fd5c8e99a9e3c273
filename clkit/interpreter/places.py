"""Expressions that name something to read or write: a register, or some bytes of memory."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter.lanes import Value, settled
from clkit.interpreter.machine import Evaluate, Machine, Row
from clkit.interpreter.record import Action, Site
from clkit.interpreter.tree import CType, Node, Refusal, Variable, merged

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

Assign = Callable[[Machine, Value], None]
# Given the old value, and whatever else it needs, a change returns the new one.
Change = Callable[[Machine, Value, Value], Value]
Update = Callable[[Machine, Value], tuple[Value, Value]]


@dataclass
class InRegister:
    """A variable, or some `components` of it."""

    node: Node
    variable: Variable
    components: list[int] | None = None

    def reader(self) -> Evaluate:
        variable = self.variable
        if self.components is not None:
            pick = picker(self.components, variable.type.length)
            return lambda machine: machine.move(pick, machine.read(variable))
        if variable.starts_unset:
            return lambda machine: machine.read_if_set(self.node, variable)
        return lambda machine: machine.read(variable)

    def writer(self, by: Node) -> Assign:
        variable, components = self.variable, self.components
        if components is None:
            return lambda machine, value: machine.write(by, variable, value)
        length = variable.type.length

        def insert(old: np.ndarray, part: Value) -> np.ndarray:
            width = max(old.shape[1], part.shape[-1] if part.ndim else 1)
            new = np.empty((length + 1, width), old.dtype)  # with room for a 3-vector's padding
            new[:length], new[components] = old, part
            return new[:length]

        return lambda machine, value: machine.write(
            by, variable, machine.move(insert, machine.read(variable), value)
        )

    def updater(self, by: Node, change: Change) -> Update:
        read, write = self.reader(), self.writer(by)

        def update(machine: Machine, operand: Value) -> tuple[Value, Value]:
            new = change(machine, old := read(machine), operand)
            write(machine, new)
            return old, new

        return update


@dataclass
class InMemory:
    """A value of `type`, or some `components` of it, `start` bytes past an aligned pointer."""

    compiler: "Compiler"
    node: Node
    pointer: Evaluate
    type: CType
    space: str
    alignment: int
    start: int = 0
    components: list[int] | None = None
    name: str = ""
    silent: bool = False

    def address(self) -> Evaluate:
        pointer, start = self.pointer, self.start
        return (lambda m: m.derive(operator.add, pointer(m), start)) if start else pointer

    def site(self, action: Action) -> Site:
        whole, start, size = self.type, self.start, self.type.dtype.itemsize
        moved = whole if self.components is None else self.node.type
        cells = start + size * np.array(self.components or range(*whole.rows or [1]))
        pieces = tuple((start + first, length) for first, length in whole.pieces)
        end = sum(pieces[-1])
        if self.components is not None:
            pieces = merged([(int(cell), size) for cell in cells if cell < end]) or ((end, size),)
            end = int(cells.max()) + size
        elif whole.kind != "scalar":
            # A 3-vector is moved with its padding, and so is a struct.
            end = start + whole.size
            if whole.kind == "vector" and action != "read":
                pieces = ((start, whole.size),)
        is_part = self.components is not None and action != "read"
        return self.compiler.site(
            action,
            self.node,
            moved,
            space=self.space,
            cells=cells[:, None] if moved.rows else int(cells[0]),
            pieces=pieces,
            span=(int(cells.min()), end),
            alignment=self.alignment,
            vector=(start, whole.size) if is_part else None,
            silent=self.silent,
        )

    def reader(self) -> Evaluate:
        site, pointer = self.site("read"), self.pointer
        return lambda machine: machine.load(site, machine.locate(site, pointer(machine)))

    def writer(self, by: Node) -> Assign:
        site, pointer = self.site("write"), self.pointer
        return lambda machine, value: machine.store(
            site, machine.locate(site, pointer(machine)), value
        )

    def updater(self, by: Node, change: Change) -> Update:
        site, pointer = self.site("update"), self.pointer

        def update(machine: Machine, operand: Value) -> tuple[Value, Value]:
            parts = machine.locate(site, pointer(machine))
            new = change(machine, old := machine.load(site, parts), operand)
            machine.store(site, parts, new)
            return old, new

        return update


Place = InRegister | InMemory


def picker(components: list[int], length: int) -> Callable[[np.ndarray], Value]:
    rows = np.minimum(components, length - 1)
    if len(rows) > 1:
        return lambda vector: vector.take(rows, axis=0)
    row = int(rows[0])
    return lambda vector: settled(vector[row])


def is_place(node: Node) -> bool:
    node = node.bare
    if node.kind == "swizzle":
        return is_place(node.children[0])
    return node.kind in ("variable", "dereference", "index", "member")


def of_variable(compiler: "Compiler", node: Node, variable: Variable) -> Place:
    compiler.uses(variable)
    if not variable.in_memory:
        return InRegister(node, variable)
    c_type = variable.type
    return InMemory(
        compiler,
        node,
        lambda machine: machine.addresses[variable],
        c_type,
        variable.space,
        min(c_type.alignment, variable.alignment),
        name=variable.name,
    )


def behind(compiler: "Compiler", node: Node, pointer: Node, c_type: CType) -> InMemory:
    """What a pointer leads to, taken for a value of some type."""
    value, target = compiler.value(pointer), pointer.type.element
    return InMemory(
        compiler,
        node,
        lambda machine: machine.plain(pointer, value(machine), "address"),
        c_type,
        target.space,
        target.alignment,
    )


def place(compiler: "Compiler", node: Node, *, checked: bool = True) -> Place:
    """With `checked`, an index must keep within its own row. Taking an address does not check."""
    node = node.bare
    if node.kind == "variable":
        found = of_variable(compiler, node, node.detail)
        if isinstance(found, InMemory):  # A named number is compiled in, like a literal.
            found.silent = found.space == "constant" and not node.type.is_aggregate
        return found
    if node.kind == "dereference":
        return behind(compiler, node, node.children[0], node.children[0].type.element)
    if node.kind == "index":
        return _element(compiler, node, checked)
    if node.kind == "member":
        outer = in_memory(compiler, node.children[0], checked=checked)
        return replace(
            outer, node=node, type=node.detail.type, start=outer.start + node.detail.offset
        )
    if node.kind == "swizzle" and is_place(node):
        vector, chosen = place(compiler, node.children[0], checked=checked), node.detail[1]
        if vector.components is not None:
            chosen = [vector.components[min(n, len(vector.components) - 1)] for n in chosen]
        return replace(vector, node=node, components=chosen)
    return compiler.temporary(node)


def in_memory(compiler: "Compiler", node: Node, *, checked: bool = False) -> InMemory:
    """For what is to be indexed, or to have its address taken."""
    found = place(compiler, node, checked=checked)
    if isinstance(found, InRegister) or (np.diff(found.components or []) != 1).any():
        raise Refusal(node.line, f"`{node.text}` as an array", "Copy it to a variable first.")
    if found.components:
        start = found.start + found.components[0] * found.type.element.size
        return replace(found, type=node.type, start=start, components=None)
    return found


def _element(compiler: "Compiler", node: Node, checked: bool) -> InMemory:
    base, index_node = node.children
    c_type, index, row = base.type.element, compiler.value(index_node), None
    if base.type.kind == "vector" or base.bare.kind == "decay":
        row = base if base.type.kind == "vector" else base.bare.children[0]
        outer = in_memory(compiler, row, checked=checked)
        c_type, alignment = row.type.element, min(outer.alignment, row.type.element.alignment)
        # The bounds of a whole array that work-items share are its region's.
        is_shared = outer.space != "private" and row.bare.kind == "variable"
        if not checked or is_shared or (outer.space == "global" and row.type.kind == "array"):
            row = None
    else:
        outer = behind(compiler, node, base, c_type)
        alignment = c_type.alignment
    name, length = "" if outer.space == "private" else outer.name, row.type.length if row else 0
    bounds = Row(node, c_type.size, row, name, outer.space, length)
    pointer = indexed(bounds, outer.address(), index_node, index)
    return InMemory(compiler, node, pointer, c_type, outer.space, alignment, name=outer.name)


def indexed(row: Row, start: Evaluate, node: Node, index: Evaluate) -> Evaluate:
    return lambda m: m.element(row, start(m), m.plain(node, index(m), "address"))
