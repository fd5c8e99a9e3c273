"""libclang's cursors as the interpreter's nodes."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from clang.cindex import Cursor

from clkit.interpreter.reading import cursors
from clkit.interpreter.reading.c_types import Types
from clkit.interpreter.reading.spelling import Speller
from clkit.interpreter.tree import CType, Field, Function, Node, Refusal, Variable
from clkit.source.c_types import swizzle

# Nodes that are no more than their children.
_PLAIN = {
    "COMPOUND_STMT": "block",
    "IF_STMT": "if",
    "WHILE_STMT": "while",
    "DO_STMT": "do_while",
    "SWITCH_STMT": "switch",
    "DEFAULT_STMT": "default",
    "BREAK_STMT": "break",
    "CONTINUE_STMT": "continue",
    "RETURN_STMT": "return",
    "NULL_STMT": "block",
    "UNEXPOSED_STMT": "block",  # a statement with a hint, such as #pragma unroll
    "PAREN_EXPR": "parentheses",
    "CONDITIONAL_OPERATOR": "choice",
    "INIT_LIST_EXPR": "list",
    "StmtExpr": "statements",
}
_CONSTANTS = [
    "INTEGER_LITERAL",
    "FLOATING_LITERAL",
    "CHARACTER_LITERAL",
    "CXX_BOOL_LITERAL_EXPR",
    "CXX_UNARY_EXPR",
]
_REFUSED = {
    "ASM_STMT": "inline assembly",
    "GENERIC_SELECTION_EXPR": "_Generic",
    "INDIRECT_GOTO_STMT": "a computed goto",
    "ADDR_LABEL_EXPR": "a computed goto",
    "BLOCK_EXPR": "a block",
}
_VOID = CType("void", "void", np.dtype("uint8"), 1, 1)


class Reader:
    """`refusals` has the functions that libclang could not read whole, by name."""

    def __init__(self, text: str, classes: dict[int, str], macros: frozenset[str]) -> None:
        self.refusals: dict[str, Refusal] = {}
        self._classes, self._types, self._speller = classes, Types(), Speller(text, macros)
        self._variables: dict[int, Variable] = {}
        self._functions: dict[int, Function] = {}
        self._open: set[int] = set()

    def function(self, cursor: Cursor) -> Function:
        key, line = cursor.data[0], cursor.location.line
        if key in self._open:
            raise Refusal(line, f"{cursor.spelling}, which calls itself", "Write a loop.")
        if key not in self._functions:
            if cursor.spelling in self.refusals:
                raise self.refusals[cursor.spelling]
            self._open.add(key)
            try:
                parameters = [self._variable(one) for one in cursor.get_arguments()]
                body = next(c for c in cursor.get_children() if cursors.kind(c) == "COMPOUND_STMT")
                name, returned = cursor.spelling, self._types.of(cursor.result_type)
                result = Variable(
                    f"{name}()", returned, line, returned.alignment, False, None, True
                )
                self._functions[key] = Function(name, line, parameters, result, self._node(body))
            finally:
                self._open.remove(key)
        return self._functions[key]

    def _variable(self, cursor: Cursor) -> Variable:
        key, line = cursor.data[0], cursor.location.line
        if key in self._variables:
            return self._variables[key]
        is_parameter = cursors.kind(cursor) == "PARM_DECL"
        c_type = (self._types.of_parameter if is_parameter else self._types.of)(cursor.type)
        if c_type.innermost[1].kind == "opaque":
            raise Refusal(line, f"`{cursor.spelling}`, whose type is {c_type.name}")
        alignment = max([c_type.alignment, *_alignments(cursor)])
        in_memory = c_type.is_aggregate or c_type.space != "private"
        variable = Variable(cursor.spelling, c_type, line, alignment, in_memory, None, is_parameter)
        self._variables[key] = variable
        if not is_parameter and (value := cursors.initialiser(cursor)) is not None:
            try:
                variable.initialiser = self._node(value)
            except Refusal:
                del self._variables[key]
                raise
        # Memory knows which of a vector's components have been set.
        variable.in_memory |= c_type.kind == "vector" and variable.starts_unset
        return variable

    def _node(self, cursor: Cursor) -> Node:
        kind = cursors.kind(cursor)
        spell = partial(self._speller.spell, cursor)
        node = Node("", self._types.of(cursor.type), cursor.location.line, [], None, spell)
        if kind in _PLAIN:
            node.kind, node.children = _PLAIN[kind], self._children(cursor)
        elif kind in _CONSTANTS:
            self._constant(node, cursor)
        elif method := getattr(self, f"_{kind.lower()}", None):
            method(node, cursor)
        else:
            raise Refusal(node.line, _REFUSED.get(kind, f"`{self._speller.written(cursor)}`"))
        return node

    def _children(self, cursor: Cursor) -> list[Node]:
        return [self._node(child) for child in cursor.get_children()]

    def _last(self, cursor: Cursor) -> list[Node]:
        """The operand, without the type that is written before it."""
        return [self._node(list(cursor.get_children())[-1])]

    def _constant(self, node: Node, cursor: Cursor) -> None:
        value = cursors.constant(cursor)
        if value is None:
            raise Refusal(node.line, f"`{self._speller.written(cursor)}`")
        with np.errstate(all="ignore"):
            node.kind, node.detail = "constant", np.array(value).astype(node.type.dtype)[()]

    def _decl_stmt(self, node: Node, cursor: Cursor) -> None:
        node.kind = "declarations"
        for child in cursor.get_children():
            if cursors.kind(child) == "VAR_DECL":
                variable = self._variable(child)
                values = [variable.initialiser] if variable.initialiser else []
                line, spell = variable.line, partial(self._speller.spell, child)
                node.children.append(Node("declare", variable.type, line, values, variable, spell))

    def _for_stmt(self, node: Node, cursor: Cursor) -> None:
        missing = Node("nothing", _VOID, node.line, [])
        parts = cursors.for_parts(cursor)
        node.kind = "for"
        node.children = [missing if part is None else self._node(part) for part in parts]

    def _case_stmt(self, node: Node, cursor: Cursor) -> None:
        *bounds, _ = cursor.get_children()
        numbers = [
            np.array(cursors.constant(b)).astype(self._types.of(b.type).dtype) for b in bounds
        ]
        node.kind, node.detail, node.children = (
            "case",
            (numbers[0], numbers[-1]),
            self._last(cursor),
        )

    def _label_stmt(self, node: Node, cursor: Cursor) -> None:
        node.kind, node.detail, node.children = "label", cursor.spelling, self._children(cursor)

    def _goto_stmt(self, node: Node, cursor: Cursor) -> None:
        node.kind, node.detail = "goto", next(cursor.get_children()).spelling

    def _string_literal(self, node: Node, cursor: Cursor) -> None:
        node.kind, node.detail = "string", codecs.escape_decode(cursor.spelling[1:-1].encode())[0]

    def _decl_ref_expr(self, node: Node, cursor: Cursor) -> None:
        target = cursor.referenced
        if cursors.kind(target) == "ENUM_CONSTANT_DECL":
            return self._constant(node, cursor)
        definition = cursors.definition(target)
        if definition is None or cursors.kind(target) == "FUNCTION_DECL":
            raise Refusal(node.line, f"`{target.spelling}`, which is not a variable of this source")
        node.kind, node.detail = "variable", self._variable(definition)
        node.type = node.detail.type
        return None

    def _member_ref_expr(self, node: Node, cursor: Cursor) -> None:
        node.kind, node.children = "member", self._objects(cursor)
        # libclang hides the step into a member that has no name.
        node.detail = next(_members(node.children[0].type, cursor.spelling, 0))

    def _objects(self, cursor: Cursor) -> list[Node]:
        """What stands before a `.`; or before a `->`, with the `*` that this implies."""
        (base,) = self._children(cursor)
        if base.type.kind != "pointer":
            return [base]
        return [
            replace(base, kind="dereference", type=base.type.element, children=[base], detail="->")
        ]

    def _array_subscript_expr(self, node: Node, cursor: Cursor) -> None:
        node.kind, node.children = "index", self._children(cursor)
        if node.children[1].type.kind == "pointer":
            node.children.reverse()
            node.detail = "reversed"
        if node.children[0].type.kind == "vector":
            _give_address(node.children[0])

    def _unary_operator(self, node: Node, cursor: Cursor) -> None:
        node.detail, node.children = cursors.unary_operator(cursor), self._children(cursor)
        kinds = {"&": "address", "*": "dereference", "__extension__": "value"}
        is_step = node.detail.endswith(("++", "--"))
        node.kind = "increment" if is_step else kinds.get(node.detail, "unary")
        if node.kind == "address":
            _give_address(node.children[0])
        elif is_step:
            node.type = node.children[0].type

    def _binary_operator(self, node: Node, cursor: Cursor) -> None:
        node.detail, node.children = cursors.binary_operator(cursor), self._children(cursor)
        node.kind = {"=": "assign", ",": "comma"}.get(node.detail, "binary")
        if node.type.kind == "array":
            node.type = _decayed(node.type)

    def _compound_assignment_operator(self, node: Node, cursor: Cursor) -> None:
        self._binary_operator(node, cursor)
        node.kind = "update"

    def _cstyle_cast_expr(self, node: Node, cursor: Cursor) -> None:
        node.kind, node.detail, node.children = "convert", "written", self._last(cursor)

    def _compound_literal_expr(self, node: Node, cursor: Cursor) -> None:
        node.kind, node.children = "literal", self._last(cursor)

    def _call_expr(self, node: Node, cursor: Cursor) -> None:
        name, definition = cursor.spelling, cursor.get_definition()
        if re.fullmatch(r"__builtin_(?:inf|nan|huge_val)f?", name):
            return self._constant(node, cursor)
        node.children = [self._node(argument) for argument in cursor.get_arguments()]
        if definition is None:
            node.kind, node.detail = "builtin", name
        else:
            node.kind, node.detail = "call", self.function(definition)
        return None

    def _unexposed_expr(self, node: Node, cursor: Cursor) -> None:
        node.kind = self._classes.get(cursors.node_class(cursor), "")
        children = list(cursor.get_children())
        if node.kind == "swizzle":
            node.children, letters = self._objects(cursor), cursors.selector(cursor)
            node.detail = letters, _components(node.children[0].type.length, letters)
        elif node.kind == "reinterpret":
            node.children = self._last(cursor)
        elif node.kind == "shuffle":
            node.children = [self._node(child) for child in children[:2]]
            node.detail = [cursors.constant(child) for child in children[2:]]
            if not node.detail:
                raise Refusal(node.line, "__builtin_shufflevector with a vector of indices")
        elif node.kind == "otherwise":
            node.children = [self._node(children[0]), self._node(children[-1])]
        elif node.kind == "chosen":
            chosen = children[1 if cursors.constant(children[0]) else 2]
            node.kind, node.children = "value", [self._node(chosen)]
        elif node.type.kind == "void" and len(children) > 1:
            node.kind, node.children = "designated", self._last(cursor)
            node.detail = [_designator(child) for child in children[:-1]]
        elif not children or cursors.kind(children[-1]) == "MEMBER_REF":  # such as offsetof
            self._constant(node, cursor)
        else:
            operand = max(children, key=lambda child: cursors.kind(child) != "TYPE_REF")
            node.children = [self._node(operand)]
            _name_conversion(node)


def _name_conversion(node: Node) -> None:
    source, target = node.children[0].type, node.type
    if target.kind == "array":  # libclang shows a parameter as it was written.
        target = node.type = source if source.kind == "pointer" else _decayed(target)
    if source.kind == "array":
        node.kind = "decay"
    else:
        node.kind = (
            "value" if (source.dtype, source.rows) == (target.dtype, target.rows) else "convert"
        )


def _decayed(array: CType) -> CType:
    return CType("pointer", array.name, np.dtype("int64"), 8, 8, element=array.element)


def _give_address(place: Node) -> None:
    while (place := place.bare).kind == "swizzle":
        place = place.children[0]
    if place.kind == "variable":
        place.detail.in_memory = True


def _members(record: CType, name: str, start: int) -> Iterator[Field]:
    for member in record.fields:
        if member.name == name or not name.isidentifier():
            yield member._replace(offset=start + member.offset)
        elif not member.name:
            yield from _members(member.type, name, start + member.offset)


def _designator(cursor: Cursor) -> Any:
    return cursor.spelling if cursors.kind(cursor) == "MEMBER_REF" else cursors.constant(cursor)


def _components(length: int, letters: str) -> list[int]:
    """A 3-vector's halves are those of a 4-vector."""
    return [3 if n is None else n for n in swizzle([*range(length)], letters)]


def _alignments(variable: Cursor) -> list[int]:
    if not any(cursors.kind(child) == "ALIGNED_ATTR" for child in variable.get_children()):
        return []
    # Clang prints the attribute's expression and not its value. Unless that is a plain number,
    # the largest alignment is assumed, which can only hide a fault and never invent one.
    number = re.search(r"aligned\(\(*(\d+)[uUlL]*\)", cursors.heading(variable))
    return [int(number[1]) if number else 128]
