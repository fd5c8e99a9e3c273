"""C's operators, as functions of NumPy values. Clang has already given both operands one type."""

import operator
from collections.abc import Callable

import numpy as np

from clkit.interpreter.lanes import Value
from clkit.interpreter.memory import FARTHEST
from clkit.interpreter.tree import CType

Operation = Callable[..., Value]


def _divide(a: Value, b: Value) -> Value:
    """C rounds towards zero, and NumPy down."""
    return (a - np.fmod(a, b)) // b


def _shift_count(a: Value, count: Value) -> Value:
    return a.dtype.type(count) & 8 * a.dtype.itemsize - 1


ARITHMETIC: dict[str, Operation] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": np.fmod,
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


def scaled(count: Value, stride: int) -> Value:
    """So many elements, in bytes; but never so far that a pointer would leave its region."""
    wide, most = np.int64(count), FARTHEST // abs(stride)
    if 1 << 8 * count.dtype.itemsize > most and (wide.ndim or not -most <= wide <= most):
        wide = np.minimum(np.maximum(wide, -most), most)
    return wide * stride


def arithmetic(sign: str, left: CType, right: CType) -> Operation:
    if left.kind == right.kind == "pointer":
        return lambda a, b: (a - b) // left.element.size
    if left.kind == "pointer":
        stride = left.element.size * (1 if sign == "+" else -1)
        return lambda pointer, count: pointer + scaled(count, stride)
    if right.kind == "pointer":
        return lambda count, pointer: pointer + scaled(count, right.element.size)
    return operator.truediv if sign == "/" and left.is_float else ARITHMETIC[sign]


def truth(test: Operation, result: CType) -> Operation:
    """True is 1 in a scalar, and all ones in a vector."""
    cast = result.dtype.type
    if result.kind == "vector":
        return lambda *operands: -cast(test(*operands))
    return lambda *operands: cast(test(*operands))


def top_bit(value: Value) -> Value:
    return value.view(f"i{value.dtype.itemsize}") < 0


def contracted(product_sign: int, addend_sign: int) -> Operation:
    """±a·b ± c in floats, with no rounding of the product, as CPUs and GPUs compute it."""
    wide, narrow = np.float64, np.float32
    if product_sign < 0:
        return lambda a, b, c: narrow(c - wide(a) * b)
    if addend_sign < 0:
        return lambda a, b, c: narrow(wide(a) * b - c)
    return lambda a, b, c: narrow(wide(a) * b + c)


def side_by_side(*values: Value) -> np.ndarray:
    """Numbers and vectors as the components of one vector."""
    rows = [np.atleast_2d(value) for value in values]
    joined = np.empty((sum(map(len, rows)), max(row.shape[1] for row in rows)), rows[0].dtype)
    start = 0
    for row in rows:
        joined[start : (start := start + len(row))] = row
    return joined
