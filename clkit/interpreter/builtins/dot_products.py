"""Dot products of small integers, with which quantised kernels add up four bytes at a time."""

from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter.builtins.tables import Builder
from clkit.interpreter.lanes import Value, settled
from clkit.interpreter.machine import Evaluate
from clkit.interpreter.tree import Node

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

_SHIFTS = np.arange(0, 32, 8, dtype=np.uint32)[:, None]


def _components(value: Value, sign: str) -> Value:
    """Of a vector; or, with a `sign` of s or u, the four bytes of a packed word."""
    if sign:
        value = (value >> _SHIFTS).astype(np.int8 if sign == "s" else np.uint8)
    return np.int64(value)


def _dot(compiler: "Compiler", node: Node, saturates: str | None, signs: str = "") -> Evaluate:
    operands, limits = [*map(compiler.value, node.children)], np.iinfo(node.type.dtype)

    def apply(a: Value, b: Value, start: Value = 0) -> Value:
        total = (_components(a, signs[:1]) * _components(b, signs[1:])).sum(axis=0) + start
        total = total.clip(limits.min, limits.max) if saturates else total
        return settled(total.astype(node.type.dtype))

    return lambda machine: machine.blend(node, apply, *[operand(machine) for operand in operands])


FUNCTIONS: dict[str, Builder] = {
    "(?:arm_)?dot(?:_acc)?(_sat)?": _dot,
    "dot(_acc_sat)?_4x8packed_([su][su])_u?int": _dot,
    "qcom_(u?)dot8_acc": lambda compiler, node, u: _dot(compiler, node, "_sat", f"{u or 's'}u"),
}
