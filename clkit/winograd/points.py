"""Interpolation points: the defaults, the check of a user's own, and how a set is written."""

from collections.abc import Sequence, Set
from typing import Any

from sympy import Rational

from clkit.errors import ArgumentError
from clkit.winograd.inputs import exact_numbers, sizes, unbracketed

Points = tuple[Rational, ...]

# Up to tiles of 8, pairs ±p, which share arithmetic. Larger tiles are limited by rounding error,
# which grows more slowly with pairs p, −1/p.
_DEFAULTS = exact_numbers("points", "0, ±1, ±2, ±1/2, 4, -1/4, 3/4, -4/3, -4, 1/4, -3/4, 4/3")

# Each is long enough for the largest tile; a smaller tile takes the start of it.
_RIVALS = [
    exact_numbers("points", pattern)
    for pattern in (
        "0, ±1, ±2, ±3, ±4, ±5, ±6, ±7",
        "0, ±1, ±3, ±1/3, ±2, ±1/2, ±3/2, ±2/3",
        "0, ±1, ±1/2, ±2, ±1/4, ±4, ±3/4, ±4/3",
        "0, ±1, 1/2, -2, -1/2, 2, -1/4, 4, 3/4, -4/3, 1/4, -4, -3/4, 4/3",
        "0, ±1, ±3/2, ±2/3, ±3, ±1/3, ±6, ±1/6",
        "0, ±2/3, ±3/2, ±1, ±1/3, ±3, ±1/6, ±6",
        "0, ±1/2, ±2, ±1, ±3/2, ±2/3, ±4, ±1/4",
        "0, ±1, ±1/2, ±1/3, ±1/4, ±1/5, ±1/6, ±1/7",
    )
]


def default_points(m: int, r: int) -> Points:
    return _DEFAULTS[: m + r - 2]


def candidate_points(m: int, r: int) -> list[Points]:
    """A few sets worth comparing for F(m,r): the default, small integers, and rival patterns."""
    m, r = sizes(m, r)
    starts = (pattern[: m + r - 2] for pattern in (_DEFAULTS, *_RIVALS))
    distinct: dict[frozenset[Rational], Points] = {}
    for points in starts:
        distinct.setdefault(frozenset(points), points)
    return list(distinct.values())


def checked_points(m: int, r: int, given: Any) -> Points:
    if given is None:
        return default_points(m, r)
    if isinstance(given, str):  # A transform prints its points with the one that is always added.
        given = unbracketed(given).removesuffix(", ∞")
    if isinstance(given, Set):  # A set has no order of its own, so it gets the usual one.
        points = tuple(sorted(exact_numbers("points", iter(given)), key=lambda p: (abs(p), -p)))
    else:
        points = exact_numbers("points", given)

    repeated = [point for index, point in enumerate(points) if point in points[:index]]
    if repeated:
        fault = f"{repeated[0]} is repeated in ({', '.join(map(str, points))})"
    elif len(points) != m + r - 2:
        fault = f"points has {len(points)}: ({', '.join(map(str, points))})"
    else:
        return points
    raise ArgumentError(
        f"F({m},{r}) needs m+r−2 = {m + r - 2} distinct points (∞ is added for you), but {fault}. "
        f"The default is ({describe(default_points(m, r))})."
    )


def describe(points: Sequence[Rational]) -> str:
    """Text such as "0, ±1, 1/2, −2", which reads back as the same points in the same order."""
    words: list[str] = []
    for index, point in enumerate(points):
        if point < 0 and index > 0 and points[index - 1] == -point:
            words[-1] = f"±{-point}"
        else:
            words.append(str(point).replace("-", "−"))
    return ", ".join(words)
