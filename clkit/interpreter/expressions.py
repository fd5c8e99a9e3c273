"""Each kind of expression, as a function from its node to a function that evaluates it."""

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter import operators, places
from clkit.interpreter.lanes import Value
from clkit.interpreter.machine import Evaluate, Machine
from clkit.interpreter.operators import COMPARISONS, Operation
from clkit.interpreter.tree import CType, Node, Refusal, number_type

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

_INT = number_type("int", np.int32)


def computed(node: Node, function: Operation, *operands: Evaluate, flops: int = 0) -> Evaluate:
    """`flops` counts the operations on each component, if they are on floating-point numbers."""
    flops *= node.type.length * node.type.is_float
    if len(operands) == 2 and not flops:  # the commonest case, written out for speed
        left, right = operands
        return lambda machine: machine.compute(node, function, left(machine), right(machine))

    def evaluate(machine: Machine) -> Value:
        if flops:
            machine.count_flops(node, flops)
        return machine.compute(node, function, *[operand(machine) for operand in operands])

    return evaluate


def moved(function: Operation, *operands: Evaluate) -> Evaluate:
    return lambda machine: machine.move(function, *[operand(machine) for operand in operands])


def condition(compiler: "Compiler", node: Node) -> Evaluate:
    """Evaluates to a bool for each lane."""
    node = node.bare
    if node.kind == "binary" and node.detail in ("&&", "||"):
        first, second = (condition(compiler, child) for child in node.children)
        settles = np.bool_(node.detail == "||")
        sides = (lambda machine: settles, second)[:: 1 if settles else -1]
        return lambda machine: machine.either(first(machine), *sides)
    if node.kind == "binary" and node.detail in COMPARISONS:
        test = computed(node, COMPARISONS[node.detail], *map(compiler.value, node.children))
        return lambda machine: machine.plain(node, test(machine), "branch")
    value = compiler.value(node)
    return lambda machine: _is_true(machine, node, value(machine))


def _is_true(machine: Machine, node: Node, value: Value) -> Value:
    return machine.derive(operator.ne, machine.plain(node, value, "branch"), 0)


def _constant(compiler: "Compiler", node: Node) -> Evaluate:
    value = node.detail
    return lambda machine: value


def _read(compiler: "Compiler", node: Node) -> Evaluate:
    return places.place(compiler, node).reader()


def _address(compiler: "Compiler", node: Node) -> Evaluate:
    return places.in_memory(compiler, node.children[0]).address()


def _swizzle(compiler: "Compiler", node: Node) -> Evaluate:
    if places.is_place(node):
        return _read(compiler, node)
    (vector,) = node.children
    return moved(places.picker(node.detail[1], vector.type.length), compiler.value(vector))


def _shuffle(compiler: "Compiler", node: Node) -> Evaluate:
    both = moved(operators.side_by_side, *map(compiler.value, node.children))
    return moved(places.picker(node.detail, 2 * node.children[0].type.length), both)


def _convert(compiler: "Compiler", node: Node) -> Evaluate:
    (operand,), target = node.children, node.type
    flag = _as_bool(operand) if target.rows else None
    value = compiler.value(flag or operand)
    if target.kind == "void":
        return lambda machine: (value(machine), None)[1]
    if target.is_aggregate and operand.type.kind != target.kind:
        raise Refusal(node.line, f"`{node.text}`, a cast to a union")
    if flag:
        cast = target.dtype.type  # In a vector, true is -1.
        value = computed(node, lambda holds: cast(-np.int8(holds)), value)
    elif operand.type.dtype != target.dtype:
        if operand.bare.kind == "constant" and not target.rows:
            with np.errstate(all="ignore"):
                number = target.dtype.type(operand.bare.detail)
            return lambda machine: number
        value = computed(node, operators.cast(operand.type.dtype, target.dtype), value)
    if operand.type.rows or not target.rows:
        return value
    return moved(lambda number: number.reshape(1, -1).repeat(target.length, axis=0), value)


def _as_bool(node: Node) -> Node | None:
    while node.kind == "convert" and node.detail is None and node.type.dtype != np.bool_:
        node = node.children[0]
    return node if node.type.dtype == np.bool_ else None


def _reinterpret(compiler: "Compiler", node: Node) -> Evaluate:
    value = compiler.value(node.children[0])
    return lambda machine: machine.reinterpret(node, value(machine))


def _list(compiler: "Compiler", node: Node) -> Evaluate:
    c_type = node.type
    if c_type.is_aggregate:
        return compiler.temporary(node).reader()
    values = [compiler.value(child) for child in node.children]
    zero = c_type.dtype.type(0)
    values += [lambda machine: zero] * (c_type.length - sum(c.type.length for c in node.children))
    return moved(operators.side_by_side, *values) if c_type.rows else values[0]


def _unary(compiler: "Compiler", node: Node) -> Evaluate:
    value = compiler.value(node.children[0])
    if node.detail == "!":
        return computed(node, operators.truth(lambda x: x == 0, node.type), value)
    if node.detail not in operators.UNARY:
        raise Refusal(node.line, f"the operator {node.detail}")
    return computed(node, operators.UNARY[node.detail], value)


def _binary(compiler: "Compiler", node: Node) -> Evaluate:
    sign, (left, right) = node.detail, node.children
    if sign in ("&&", "||") and not node.type.rows:
        number = operators.cast(np.dtype(bool), node.type.dtype)
        return computed(node, number, condition(compiler, node))
    if sign in ("+", "-"):
        flipped = -1 if sign == "-" else 1
        if factors := _factors(compiler, left):
            function, operands = operators.contracted(flipped, 1), [*factors, compiler.value(right)]
            return computed(node, lambda a, b, c: function(c, a, b), *operands, flops=2)
        if factors := _factors(compiler, right):
            function = operators.contracted(1, flipped)
            return computed(node, function, compiler.value(left), *factors, flops=2)
    operands = [compiler.value(left), compiler.value(right)]
    if sign in COMPARISONS:
        return computed(node, operators.truth(COMPARISONS[sign], node.type), *operands)
    return computed(node, operators.arithmetic(sign, left.type, right.type), *operands, flops=1)


def _factors(compiler: "Compiler", node: Node) -> list[Evaluate]:
    """The operands of a product that a compiler would fuse with the sum that it is in."""
    node = node.bare
    is_product = node.kind == "binary" and node.detail == "*" and node.type.dtype == np.float32
    if not is_product or node.line in compiler.uncontracted:
        return []
    if all(factor.bare.kind == "constant" for factor in node.children):
        return []
    # NumPy spreads a number over a vector by itself.
    left, right = node.children
    given = left.children[0] if left.kind == "convert" and left.type.rows else left
    is_spread = given.type.dtype == np.float32
    return [compiler.value(given if is_spread else left), compiler.value(right)]


def _assign(compiler: "Compiler", node: Node) -> Evaluate:
    value = compiler.value(node.children[1])
    write = places.place(compiler, node.children[0]).writer(node)

    def evaluate(machine: Machine) -> Value:
        write(machine, result := value(machine))
        return result

    return evaluate


def _update(compiler: "Compiler", node: Node) -> Evaluate:
    """`a += b` is worked out in the type of b, which Clang has converted as `a + b` would."""
    sign, (left, right) = node.detail[:-1], node.children
    operands = _factors(compiler, right) if sign in "+-" and left.type.is_float else []
    working = right.type
    if sign in ("<<", ">>") or left.type.kind == "pointer":
        working = _INT if left.type.size < _INT.size and not left.type.rows else left.type
    if operands:
        function = _within(working, left.type, operators.contracted(1, -1 if sign == "-" else 1))
    else:
        operands = [compiler.value(right)]
        function = _within(working, left.type, operators.arithmetic(sign, working, right.type))
    flops = len(operands) * left.type.length * working.is_float
    update = places.place(compiler, left).updater(
        node, lambda machine, old, others: machine.compute(node, function, old, *others)
    )

    def evaluate(machine: Machine) -> Value:
        if flops:
            machine.count_flops(node, flops)
        return update(machine, [operand(machine) for operand in operands])[1]

    return evaluate


def _within(working: CType, stored: CType, function: Operation) -> Operation:
    if working.dtype == stored.dtype:
        return function
    widen = operators.cast(stored.dtype, working.dtype)
    narrow = operators.cast(working.dtype, stored.dtype)
    return lambda old, *others: narrow(function(widen(old), *others))


def _increment(compiler: "Compiler", node: Node) -> Evaluate:
    (target,) = node.children
    c_type, which = target.type, 0 if node.detail.startswith("after") else 1
    working = _INT if c_type.dtype == np.bool_ else c_type
    function = _within(working, c_type, operators.arithmetic(node.detail[-1], working, _INT))
    one = working.dtype.type(1)
    update = places.place(compiler, target).updater(
        node, lambda machine, old, step: machine.compute(node, function, old, step)
    )
    return lambda machine: update(machine, one)[which]


def _choice(compiler: "Compiler", node: Node) -> Evaluate:
    test, *sides = node.children
    yes, no = map(compiler.value, sides)
    if test.type.rows:
        pick = selection(test, computed(test, operators.top_bit, compiler.value(test)), yes, no)
        return lambda machine: machine.by_lanes(node, pick)
    holds = condition(compiler, test)
    return lambda machine: machine.either(holds(machine), yes, no)


def selection(node: Node, test: Evaluate, yes: Evaluate, no: Evaluate) -> Evaluate:
    """Both sides are evaluated, and each component comes from one of them."""

    def evaluate(machine: Machine) -> Value:
        chosen = machine.plain(node, selector := test(machine), "selection")
        sides = yes(machine), no(machine)
        value = machine.move(lambda a, b: np.asarray(np.where(chosen, a, b))[()], *sides)
        return machine.chosen_by(node, selector, value)

    return evaluate


def _otherwise(compiler: "Compiler", node: Node) -> Evaluate:
    first, second = node.children
    kept = places.InRegister(node, compiler.spare(node))
    write, read = kept.writer(node), kept.reader()
    value = computed(node, node.type.dtype.type, compiler.value(first))
    other = compiler.value(second)

    def evaluate(machine: Machine) -> Value:
        write(machine, result := value(machine))
        return machine.either(_is_true(machine, first, result), read, other)

    return evaluate


def _comma(compiler: "Compiler", node: Node) -> Evaluate:
    first, second = map(compiler.value, node.children)
    return lambda machine: (first(machine), second(machine))[1]


def _inner(compiler: "Compiler", node: Node) -> Evaluate:
    return compiler.value(node.children[0])


EXPRESSIONS: dict[str, Callable[["Compiler", Node], Evaluate]] = {
    **dict.fromkeys(("parentheses", "value", "literal"), _inner),
    **dict.fromkeys(("variable", "dereference", "index", "member"), _read),
    **dict.fromkeys(("address", "decay"), _address),
    "constant": _constant,
    "swizzle": _swizzle,
    "shuffle": _shuffle,
    "convert": _convert,
    "reinterpret": _reinterpret,
    "list": _list,
    "unary": _unary,
    "binary": _binary,
    "assign": _assign,
    "update": _update,
    "increment": _increment,
    "choice": _choice,
    "otherwise": _otherwise,
    "comma": _comma,
}
