"""The reasons for which a launch stops before its end."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from clkit.interpreter.tree import Node


@dataclass
class Allowance:
    """How long some launches may take between them: by the clock, or in statements.

    When the seconds are up, `excuse` may say that they should go on all the same.
    """

    seconds: float | None = None
    statements: float = np.inf
    excuse: Callable[[], bool] = lambda: False
    used: int = 0
    started: float = field(default_factory=time.monotonic)

    def restart(self) -> None:
        self.used, self.started = 0, time.monotonic()

    def check(self) -> None:
        is_late = self.seconds is not None and time.monotonic() - self.started > self.seconds
        if is_late and self.excuse():
            self.seconds = None
        elif is_late or self.used > self.statements:
            raise Overrun("time")


class Stop(Exception):
    """The machine is left as it was, to be looked at."""


@dataclass
class Divergence(Stop):
    """Only the members of a group who `came` made a call, or they gave it different arguments."""

    node: Node
    first_slot: int
    came: np.ndarray
    differs: int | None = None  # the first member whose arguments are not those of member 0
    other: Node | None = None  # a different barrier, at which others wait


@dataclass
class Running:
    """A loop that was under way, and its variables in one of the lanes that were in it."""

    node: Node
    turns: int
    slot: int
    variables: dict[str, Any]


@dataclass
class Overrun(Stop):
    """`loop` has taken the most turns of those that were running."""

    reason: Literal["endless", "time", "accesses", "recording"]
    loop: Running | None = None
