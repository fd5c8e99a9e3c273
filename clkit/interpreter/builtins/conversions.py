"""convert_T, with its saturation and its four ways to round."""

from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter.builtins.tables import Builder
from clkit.interpreter.expressions import computed
from clkit.interpreter.lanes import Value
from clkit.interpreter.machine import Evaluate
from clkit.interpreter.operators import Operation
from clkit.interpreter.tree import Node

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

_TO_WHOLE = {"e": np.rint, "z": np.trunc, "p": np.ceil, "n": np.floor}


def conversion(source: np.dtype, target: np.dtype, saturate: bool, mode: str | None) -> Operation:
    if target.kind == "f":
        return target.type if mode in (None, "e") else lambda x: _directed(x, target, str(mode))
    if source.kind == "f":  # Out of range and not saturated, any result is allowed.
        return lambda x: _saturated(_TO_WHOLE[mode or "z"](np.float64(x)), target)
    if not saturate:
        return target.type
    low = source.type(max(np.iinfo(source).min, np.iinfo(target).min))
    high = source.type(min(np.iinfo(source).max, np.iinfo(target).max))
    return lambda x: target.type(np.minimum(np.maximum(x, low), high))


def _saturated(whole: Value, target: np.dtype) -> Value:
    limits = np.iinfo(target)
    too_large = whole >= float(limits.max + 1)
    inside = target.type(np.where(too_large | np.isnan(whole), 0, np.maximum(whole, limits.min)))
    return np.where(too_large, target.type(limits.max), inside)[()]


def _directed(x: Value, target: np.dtype, mode: str) -> Value:
    """Round to nearest, and step back if that went the wrong way."""
    nearest = target.type(x)
    back = np.float64(nearest)
    if x.dtype.kind == "f":
        above, below = back > x, back < x
    else:  # A double cannot hold every long.
        limits, whole = np.iinfo(x.dtype), _saturated(back, x.dtype)
        above, below = (
            (whole > x) | (back >= float(limits.max + 1)),
            (whole < x) | (back < limits.min),
        )
    down = above & {"n": True, "p": False, "z": x > 0}[mode]
    up = below & {"n": False, "p": True, "z": x < 0}[mode]
    towards = np.where(down, target.type(-np.inf), target.type(np.inf))
    return np.where(down | up, np.nextafter(nearest, towards), nearest)[()]


def _convert(compiler: "Compiler", node: Node, saturate: str | None, mode: str | None) -> Evaluate:
    (operand,) = node.children
    function = conversion(operand.type.dtype, node.type.dtype, bool(saturate), mode)
    return computed(node, function, compiler.value(operand))


FUNCTIONS: dict[str, Builder] = {r"convert_[a-z]+\d*(_sat)?(?:_rt([ezpn]))?": _convert}
