"""Functions across a vector's components, and the tests that give -1 for true in a vector."""

from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter import operators
from clkit.interpreter.builtins.tables import Builder, by_lanes, elementwise, rows
from clkit.interpreter.expressions import computed, selection
from clkit.interpreter.lanes import Value, settled
from clkit.interpreter.machine import Evaluate, Machine
from clkit.interpreter.operators import COMPARISONS, Operation
from clkit.interpreter.places import picker
from clkit.interpreter.tree import Node

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler


def _length(x: Value) -> Value:
    return np.abs(np.hypot.reduce(x, axis=0))


def _normalize(x: Value) -> Value:
    x = np.where(np.isinf(x).any(axis=0), np.isinf(x) * np.sign(x), x)
    length = np.where(np.isnan(x).any(axis=0), np.nan, _length(x))
    return np.where(length == 0, x, x / length)


def _cross(compiler: "Compiler", node: Node) -> Evaluate:
    operands, length = [compiler.value(child) for child in node.children], node.type.length
    ahead, behind = picker([1, 2, 0], length), picker([2, 0, 1], length)
    cast = node.type.dtype.type

    def determinant(a: Value, b: Value, c: Value, d: Value) -> Value:
        return cast(np.float64(a) * b - np.float64(c) * d)

    def evaluate(machine: Machine) -> Value:
        x, y = (operand(machine) for operand in operands)
        machine.count_flops(node, 9)
        terms = (ahead, x), (behind, y), (behind, x), (ahead, y)
        product = machine.compute(node, determinant, *(machine.move(*term) for term in terms))
        return machine.move(operators.side_by_side, product, cast(0)) if length > 3 else product

    return evaluate


def _across(function: Operation, flops: int = 0) -> Builder:
    """The function is given arrays with a row for each component, even of a scalar."""

    def build(compiler: "Compiler", node: Node) -> Evaluate:
        operands, given = [compiler.value(child) for child in node.children], node.children[0].type
        widen = np.float64 if given.is_float else given.dtype.type

        def apply(*values: Value) -> Value:
            result = node.type.dtype.type(function(*(np.atleast_2d(widen(x)) for x in values)))
            return result if node.type.rows else settled(result.ravel())

        def evaluate(machine: Machine) -> Value:
            if flops:
                machine.count_flops(node, flops * given.length)
            return machine.blend(node, apply, *[operand(machine) for operand in operands])

        return evaluate

    return build


def _test(function: Operation) -> Builder:
    return lambda compiler, node: computed(
        node, operators.truth(function, node.type), *map(compiler.value, node.children)
    )


def _bitselect(a: Value, b: Value, mask: Value) -> Value:
    x, y, bits = (value.view(f"u{a.dtype.itemsize}") for value in (a, b, mask))
    return (x & ~bits | y & bits).view(a.dtype)


def _select(compiler: "Compiler", node: Node) -> Evaluate:
    no, yes, test = map(compiler.value, node.children)
    holds = operators.top_bit if node.type.rows else lambda x: x != 0
    return selection(node, computed(node.children[2], holds, test), yes, no)


def _shuffle(compiler: "Compiler", node: Node) -> Evaluate:
    *sources, mask = map(compiler.value, node.children)

    def evaluate(machine: Machine) -> Value:
        joined = machine.move(operators.side_by_side, *[source(machine) for source in sources])
        wanted: Value = np.intp(machine.plain(node, selector := mask(machine), "selection"))
        value = machine.move(lambda x: np.take_along_axis(x, wanted % len(x), axis=0), joined)
        return machine.chosen_by(node, selector, value)

    return evaluate


_TESTS: dict[str, Operation] = {
    "isequal": COMPARISONS["=="],
    "isnotequal": COMPARISONS["!="],
    "isgreater": COMPARISONS[">"],
    "isgreaterequal": COMPARISONS[">="],
    "isless": COMPARISONS["<"],
    "islessequal": COMPARISONS["<="],
    "islessgreater": lambda x, y: (x < y) | (x > y),
    "isordered": lambda x, y: (x == x) & (y == y),
    "isunordered": lambda x, y: (x != x) | (y != y),
    "isnormal": lambda x: np.isfinite(x) & (np.abs(x) >= np.finfo(x.dtype).smallest_normal),
    **{name: getattr(np, name) for name in ("isfinite", "isinf", "isnan", "signbit")},
}

FUNCTIONS: dict[str, Builder] = {
    **rows(_TESTS, _test),
    "dot": _across(lambda x, y: (x * y).sum(axis=0), 2),
    "cross": _cross,
    "(?:fast_)?length": _across(_length, 2),
    "(?:fast_)?distance": _across(lambda x, y: _length(x - y), 3),
    "(?:fast_)?normalize": _across(_normalize, 3),
    "any": _across(lambda x: operators.top_bit(x).any(axis=0)),
    "all": _across(lambda x: operators.top_bit(x).all(axis=0)),
    "bitselect": elementwise(_bitselect),
    "select": by_lanes(_select),
    "shuffle2?": by_lanes(_shuffle),
}
