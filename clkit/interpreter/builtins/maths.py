"""Functions of floating-point numbers. Most are computed in double, and rounded once."""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter import places
from clkit.interpreter.builtins.tables import Builder, elementwise, rows
from clkit.interpreter.lanes import Value
from clkit.interpreter.machine import Evaluate, Machine
from clkit.interpreter.operators import Operation
from clkit.interpreter.tree import Node

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

_INT = np.iinfo(np.int32)
_QUIET_NAN = {2: 0x7E00, 4: 0x7FC00000, 8: 0x7FF8 << 48}


def _each(function: Callable[..., float]) -> Operation:
    """For what NumPy lacks."""
    return lambda *values: np.vectorize(function, otypes=[float])(*map(np.float64, values))[()]


def _is_odd(x: Value) -> Value:
    return np.abs(np.fmod(x, 2)) == 1


def _sinpi(x: Value) -> Value:
    nearest = np.rint(x)
    sine = np.sin(np.pi * (x - nearest)) * np.where(_is_odd(nearest), -1, 1)
    return np.where(sine == 0, np.copysign(0, x), sine)


def _cospi(x: Value) -> Value:
    nearest = np.rint(x)
    return np.sin(np.pi * (0.5 - np.abs(x - nearest))) * np.where(_is_odd(nearest), -1, 1) + 0.0


def _round(x: Value) -> Value:
    whole = np.trunc(x)
    return np.copysign(whole + np.copysign(np.abs(x - whole) >= 0.5, x), x)


def _powr(x: Value, y: Value) -> Value:
    undefined = (x < 0) | np.isnan(y * np.log(x))
    return np.where(undefined, np.nan, np.power(np.abs(x), y))


def _rootn(x: Value, n: Value) -> Value:
    size = np.abs(x)
    root = np.power(size, 1 / n)
    # 1 / n is rounded, which matters to a double. One step of Newton's method makes up for it.
    half = np.power(root, n / 2)
    better = root + root * (size / half / half - 1) / n
    root = np.where(np.isfinite(better), better, root)
    undefined = (n == 0) | ((x < 0) & ~_is_odd(n))
    return np.where(undefined, np.nan, np.where(_is_odd(n), np.copysign(root, x), root))


def _gamma(x: float) -> float:
    try:
        return math.gamma(x)
    except OverflowError:
        return math.copysign(math.inf, x)
    except ValueError:
        return math.copysign(math.inf, x) if x == 0 else math.nan


def _log_gamma(x: float) -> float:
    try:
        return math.lgamma(x)
    except (OverflowError, ValueError):
        return math.inf


def _gamma_sign(x: Value) -> Value:
    is_pole = (x <= 0) & (x == np.floor(x))
    return np.where(is_pole, 0, np.where((x < 0) & _is_odd(np.floor(x)), -1, 1))


def _remainder(x: float, y: float) -> float:
    return math.nan if y == 0 or math.isinf(x) else math.remainder(x, y)


def _quotient(x: float, y: float) -> float:
    if y == 0 or not (math.isfinite(x) and math.isfinite(y)):
        return 0
    quotient = round(Fraction(x) / Fraction(y))
    return abs(quotient) % 128 * (-1 if quotient < 0 else 1)


def _exact_fma(a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b) and math.isfinite(c)):
        return c if math.isfinite(a) and math.isfinite(b) else a * b + c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    try:
        return float(exact) if exact else a * b + c
    except OverflowError:
        return math.inf if exact > 0 else -math.inf


def _fma(a: Value, b: Value, c: Value) -> Value:
    if a.dtype == np.float64:
        return _each(_exact_fma)(a, b, c)
    # The product is exact in double. The sum is rounded to odd, so that rounding again is safe.
    product = np.float64(a) * b
    total = product + c
    part = total - product
    error = (product - (total - part)) + (c - part)
    nudged = (np.abs(error) > 0) & (total.view(np.int64) & 1 == 0)
    return np.where(nudged, np.nextafter(total, np.copysign(np.inf, error)), total)


def _logb(x: Value) -> Value:
    special = np.where(x == 0, -np.inf, np.abs(x))
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, special)


def _fract(x: Value) -> Value:
    below_one = np.nextafter(x.dtype.type(1), x.dtype.type(0))
    return np.where(
        np.isinf(x) | (x == 0), np.copysign(0, x), np.minimum(x - np.floor(x), below_one)
    )


def _by_magnitude(x: Value, y: Value, sign: int, tie: Operation) -> Value:
    lead = sign * (np.abs(x) - np.abs(y))
    return np.where(lead > 0, x, np.where(lead < 0, y, tie(x, y)))


def _smoothstep(low: Value, high: Value, x: Value) -> Value:
    t = np.clip((x - low) / (high - low), 0, 1)
    return t * t * (3 - 2 * t)


def _nan(code: Value) -> Value:
    return (code | _QUIET_NAN[code.dtype.itemsize]).view(f"f{code.dtype.itemsize}")


_FAST = "(?:native_|half_)?"
_IN_DOUBLE: dict[str, Operation] = {
    **{
        _FAST + name: getattr(np, name)
        for name in ["cos", "sin", "tan", "exp", "exp2", "log", "log2", "log10", "sqrt"]
    },
    **{
        name: getattr(np, name)
        for name in ["cosh", "sinh", "tanh", "cbrt", "expm1", "log1p", "hypot"]
    },
    **{
        f"a{name}": getattr(np, f"arc{name}")
        for name in ["cos", "sin", "tan", "cosh", "sinh", "tanh", "tan2"]
    },
    "acospi": lambda x: np.arccos(x) / np.pi,
    "asinpi": lambda x: np.arcsin(x) / np.pi,
    "atanpi": lambda x: np.arctan(x) / np.pi,
    "atan2pi": lambda y, x: np.arctan2(y, x) / np.pi,
    "sinpi": _sinpi,
    "cospi": _cospi,
    "tanpi": lambda x: _sinpi(x) / _cospi(x),
    _FAST + "exp10": lambda x: np.power(10, x),
    _FAST + "rsqrt": lambda x: 1 / np.sqrt(x),
    _FAST + "powr": _powr,
    "(?:native|half)_recip": np.reciprocal,
    "(?:native|half)_divide": np.divide,
    "pown?": np.power,
    "rootn": _rootn,
    "erf": _each(math.erf),
    "erfc": _each(math.erfc),
    "tgamma": _each(_gamma),
    "lgamma": _each(_log_gamma),
    "remainder": _each(_remainder),
    "degrees": np.degrees,
    "radians": np.radians,
    "smoothstep": _smoothstep,
}
# These are exact, or nearly free: they count as no arithmetic.
_EXACT: dict[str, Operation] = {
    **{
        name: getattr(np, name)
        for name in ["ceil", "floor", "trunc", "rint", "fabs", "copysign", "nextafter"]
    },
    "round": _round,
    "fmod": np.fmod,
    "f?max": np.fmax,
    "f?min": np.fmin,
    "clamp": lambda x, low, high: np.fmin(np.fmax(x, low), high),
    "maxmag": lambda x, y: _by_magnitude(x, y, 1, np.fmax),
    "minmag": lambda x, y: _by_magnitude(x, y, -1, np.fmin),
    "fdim": lambda x, y: np.where(x <= y, 0, x - y),
    "step": lambda edge, x: ~(x < edge),
    "sign": lambda x: np.where(np.isnan(x), 0, np.copysign(x != 0, x)),
    "ldexp": np.ldexp,
    "logb": _logb,
    "ilogb": lambda x: np.nan_to_num(np.float64(_logb(x)), True, _INT.max, _INT.max, _INT.min),
    "nan": _nan,
}
# What each returns, and what it stores through its last argument.
_TWO_RESULTS: dict[str, tuple[Operation, Operation]] = {
    "fract": (_fract, np.floor),
    "modf": (lambda x: np.modf(x)[0], np.trunc),
    "frexp": (lambda x: np.frexp(x)[0], lambda x: np.where(np.isfinite(x), np.frexp(x)[1], 0)),
    "sincos": (lambda x: np.sin(np.float64(x)), lambda x: np.cos(np.float64(x))),
    "lgamma_r": (_each(_log_gamma), _gamma_sign),
    "remquo": (_each(_remainder), _each(_quotient)),
}


def _in_double(function: Operation, flops: int = 1) -> Builder:
    return elementwise(lambda *values: function(*map(np.float64, values)), flops)


def _with_second_result(compiler: "Compiler", node: Node, name: str) -> Evaluate:
    *given, pointer = node.children
    target, operands = pointer.type.element, [compiler.value(operand) for operand in given]
    write = places.behind(compiler, node, pointer, target).writer(node)
    returned, stored = _TWO_RESULTS[name]

    def evaluate(machine: Machine) -> Value:
        values = [operand(machine) for operand in operands]
        write(machine, machine.compute(node, lambda *v: target.dtype.type(stored(*v)), *values))
        return machine.compute(node, lambda *v: node.type.dtype.type(returned(*v)), *values)

    return evaluate


FUNCTIONS: dict[str, Builder] = {
    **rows(_IN_DOUBLE, _in_double),
    **rows(_EXACT, elementwise),
    "fma": elementwise(_fma, 2),
    "mad": _in_double(lambda a, b, c: a * b + c, 2),
    "mix": _in_double(lambda x, y, a: x + (y - x) * a, 3),
    f"({'|'.join(_TWO_RESULTS)})": _with_second_result,
}
