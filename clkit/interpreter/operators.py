"""C's operators, as functions of NumPy values. Clang has already given both operands one type."""

import operator
from collections.abc import Callable
from functools import partial

import numpy as np

from clkit.interpreter.lanes import Value
from clkit.interpreter.memory import advanced
from clkit.interpreter.tree import CType

Operation = Callable[..., Value]


def _remainder(a: Value, b: Value) -> Value:
    """C rounds a quotient towards zero. Python rounds it down, but sooner."""
    return a % b if not (a.ndim or b.ndim) and a >= 0 < b else np.fmod(a, b)


def _shift_count(a: Value, count: Value) -> Value:
    return (a.dtype.type(count) if count.ndim else int(count)) & 8 * a.itemsize - 1


ARITHMETIC: dict[str, Operation] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: (a - _remainder(a, b)) // b,
    "%": _remainder,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda a, count: a << _shift_count(a, count),
    ">>": lambda a, count: a >> _shift_count(a, count),
}
COMPARISONS: dict[str, Operation] = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": lambda a, b: (a != 0) & (b != 0),
    "||": lambda a, b: (a != 0) | (b != 0),
}
UNARY: dict[str, Operation] = {"+": operator.pos, "-": operator.neg, "~": operator.invert}


def arithmetic(sign: str, left: CType, right: CType) -> Operation:
    if left.kind == right.kind == "pointer":
        return lambda a, b: (a - b) // left.element.size
    if left.kind == "pointer":
        return partial(advanced, left.element.size * (1 if sign == "+" else -1))
    if right.kind == "pointer":
        return lambda count, pointer: advanced(right.element.size, pointer, count)
    return operator.truediv if sign == "/" and left.is_float else ARITHMETIC[sign]


def cast(source: np.dtype, target: np.dtype) -> Operation:
    """On one number, NumPy multiplies five times as fast as it converts."""
    convert, one = target.type, target.type(1)
    if source.kind == target.kind == "f" or (target.kind == "f" and source.itemsize < 8):
        return lambda x: convert(x) if x.ndim else one * float(x)
    if source.kind == "f" or target.kind not in "iu":
        return convert
    low, high = int(np.iinfo(target).min), int(np.iinfo(target).max)
    return lambda x: one * n if not x.ndim and low <= (n := int(x)) <= high else convert(x)


def truth(test: Operation, result: CType) -> Operation:
    """True is 1 in a scalar, and all ones in a vector."""
    number = cast(np.dtype(bool), result.dtype)
    if result.kind == "vector":
        return lambda *operands: -number(test(*operands))
    return lambda *operands: number(test(*operands))


def top_bit(value: Value) -> Value:
    return value.view(f"i{value.dtype.itemsize}") < 0


def contracted(addend_sign: int, product_sign: int) -> Operation:
    """±c ± a·b in floats, with no rounding of the product, as CPUs and GPUs compute it."""
    wide, narrow, one = np.float64, np.float32, np.float32(1)

    def apply(c: Value, a: Value, b: Value) -> Value:
        c, a = c if addend_sign > 0 else -c, a if product_sign > 0 else -a
        if type(a) is type(b) is type(c) is narrow:
            return one * (float(a) * float(b) + float(c))
        return narrow(np.multiply(a, b, dtype=wide) + c)

    return apply


def side_by_side(*values: Value) -> np.ndarray:
    """Numbers and vectors as the components of one vector."""
    rows = [np.atleast_2d(value) for value in values]
    joined = np.empty((sum(map(len, rows)), max(row.shape[1] for row in rows)), rows[0].dtype)
    start = 0
    for row in rows:
        joined[start : (start := start + len(row))] = row
    return joined
