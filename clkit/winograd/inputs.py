"""Turn what a person types into exact numbers, or say what is wrong with it."""

import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Set
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np
import sympy
from sympy import Rational
from sympy.ntheory import continued_fraction_convergents, continued_fraction_iterator

from clkit._arguments import whole
from clkit.errors import ArgumentError

MAX_TILE = 16  # The largest m + r − 1. Float32 keeps few digits at this size.
_MAX_DIGITS = 100

# Fraction would accept "1e999999999" too, and spend minutes writing it out.
_NUMBER = re.compile(r"[+-]?(\d+/0*[1-9]\d*|(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,3})?)")
_INFINITY = re.compile(r"[+-]?(∞|oo|inf|infinity)", re.IGNORECASE)
_NO_INFINITY = "give finite numbers only (the point at infinity is always added for you)"


def sizes(m: Any, r: Any) -> tuple[int, int]:
    m = whole("m, the number of outputs,", m, 1, MAX_TILE)
    r = whole("r, the number of filter taps,", r, 1, MAX_TILE)
    if m + r - 1 > MAX_TILE:
        raise ArgumentError(
            f"F({m},{r}) has an input tile of m+r−1 = {m + r - 1}, and the limit is {MAX_TILE}: "
            f"use m ≤ {MAX_TILE + 1 - r}."
        )
    return m, r


def float_type(name: str, value: Any, allowed: tuple[str, ...]) -> np.dtype:
    try:
        if value is not None and np.dtype(value).name in allowed:
            return np.dtype(np.dtype(value).name)
    except (TypeError, ValueError, SyntaxError):  # NumPy raises each of these for some string.
        pass
    raise ArgumentError(f"{name} is {value!r}: use one of {', '.join(allowed)}.")


def real_array(name: str, value: Any) -> np.ndarray:
    try:
        if not np.iscomplexobj(value):
            return np.asarray(value, dtype=np.float64)
    except (TypeError, ValueError):
        pass
    raise ArgumentError(
        f"{name} is {reprlib.repr(value)}: give a rectangular array of real numbers."
    )


def simplest_fraction(value: Rational, close_enough: Callable[[Rational], bool]) -> Rational:
    """The first convergent of value's continued fraction that is close enough, or value."""
    convergents = continued_fraction_convergents(continued_fraction_iterator(abs(value)))
    signed = (-fraction if value < 0 else fraction for fraction in convergents)
    return next(filter(close_enough, signed), value)


def exact(name: str, value: Any) -> Rational:
    """One number as a fraction. A float stands for the simple fraction that rounds to it."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    number = _as_fraction(name, value)
    if max(abs(number.p), number.q) >= 10**_MAX_DIGITS:
        raise ArgumentError(
            f"{name} holds about {number.evalf(3)}, a fraction of more than {_MAX_DIGITS} digits: "
            "use a simpler number."
        )
    return number


def exact_numbers(name: str, values: Any) -> tuple[Rational, ...]:
    """A sequence of numbers, or text such as "0, ±1, 1/2, -2", with or without brackets."""
    if isinstance(values, str):
        values = re.sub(r"(?<=[-+−±/])\s+|\s+(?=/)", "", unbracketed(values))
        values = values.replace(",", " ").split()
    is_scalar_array = isinstance(values, np.ndarray) and values.ndim == 0
    if isinstance(values, sympy.MatrixBase):
        values = values.flat()
    if not isinstance(values, Iterable) or isinstance(values, bytes | Mapping | Set):
        raise ArgumentError(f"{name} is {values!r}: give a list of numbers, in the order of rows.")
    if is_scalar_array:
        raise ArgumentError(f"{name} is the one number {values}: give a list of numbers.")

    most = 4 * MAX_TILE
    items = list(islice(values, most + 1))
    if len(items) > most:
        raise ArgumentError(
            f"{name} has more than {most} entries: F(m,r) needs m+r−2 distinct points and "
            f"m+r−1 scales, with m+r−1 at most {MAX_TILE}."
        )
    numbers = []
    for item in items:
        if isinstance(item, str) and item.strip().startswith("±"):
            magnitude = exact(name, item.strip()[1:])
            numbers += [magnitude, -magnitude]
        else:
            numbers.append(exact(name, item))
    return tuple(numbers)


def unbracketed(text: str) -> str:
    text = text.strip()
    return text[1:-1].strip() if text[:1] + text[-1:] in ("()", "[]", "{}") else text


def _as_fraction(name: str, value: Any) -> Rational:
    if isinstance(value, str | Decimal):
        return _parse(name, str(value))
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return Rational(int(value))
    if isinstance(value, Fraction | Rational):
        return Rational(value)
    if isinstance(value, float | np.floating | sympy.Float):
        return _from_float(name, value)
    if isinstance(value, sympy.Expr) and value.is_infinite:
        raise ArgumentError(f"{name} holds {value}: {_NO_INFINITY}.")
    if isinstance(value, sympy.Expr) and value.is_number and value.is_real:
        raise ArgumentError(
            f"{name} holds {value}, which is not a fraction: pass float({value}) to use a "
            "fraction that agrees with it to 16 digits."
        )
    raise ArgumentError(
        f"{name} holds {value!r}: give a real number, such as 2, 0.5, '2/3' or Fraction(2, 3)."
    )


def _from_float(name: str, value: Any) -> Rational:
    rounded: Any = type(value) if isinstance(value, np.float16 | np.float32) else float
    value = rounded(value)
    if not np.isfinite(value):
        raise ArgumentError(f"{name} holds {value}: {_NO_INFINITY}.")
    return simplest_fraction(
        Rational(*value.as_integer_ratio()),
        lambda fraction: rounded(fraction.p / fraction.q) == value,
    )


def _parse(name: str, text: str) -> Rational:
    plain = re.sub(r"\s*/\s*", "/", text.strip().replace("−", "-"))
    if re.fullmatch(r"[+-]?[¼-¾⅐-⅞]", plain):
        plain = unicodedata.normalize("NFKC", plain).replace("\N{FRACTION SLASH}", "/")
    if _INFINITY.fullmatch(plain):
        raise ArgumentError(f"{name} holds {text!r}: {_NO_INFINITY}.")
    if len(plain) > 2 * _MAX_DIGITS or not _NUMBER.fullmatch(plain):
        raise ArgumentError(
            f"{name} holds {text[:40]!r}, which is not a number: write an integer, a decimal or "
            "a fraction, such as '-2', '0.5' or '2/3'."
        )
    return Rational(Fraction(plain))
