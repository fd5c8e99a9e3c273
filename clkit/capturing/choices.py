"""Which launches to capture."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from clkit._arguments import whole
from clkit.errors import ArgumentError

DEFAULT_LIMIT = 2**29
SMALLEST_LIMIT = 2**14


@dataclass(frozen=True)
class Choice:
    """At most `count` launches of each kernel that matches a pattern, in `limit` bytes.

    The last two are for the layer: at most `alike` launches that differ only in what their memory
    holds, and whether to keep the `results` of each. A count of 0 is no limit.
    """

    kernels: tuple[str, ...] = ("*",)
    count: int = 0
    limit: int = DEFAULT_LIMIT
    alike: int = 0
    results: bool = False


def choose(kernels: Iterable[str] | str | None, count: int | None, limit: int) -> Choice:
    given: Any = "*" if kernels is None else kernels
    patterns = tuple(given) if np.iterable(given) and not isinstance(given, str) else (given,)
    if not (patterns and all(isinstance(one, str) and one.split() == [one] for one in patterns)):
        raise ArgumentError(
            f"kernels is {kernels!r}; give a name or a list of names, where * is any text."
        )
    most = 0 if count is None else whole("count", count, 1, 2**62)
    return Choice(patterns, most, whole("limit", limit, SMALLEST_LIMIT, 2**62))
