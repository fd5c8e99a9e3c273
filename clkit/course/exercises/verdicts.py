"""What the checker says about an answer."""

from collections.abc import Callable
from dataclasses import dataclass, field
from html import escape
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from clkit.errors import Error

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Picture = Callable[[], "Figure"]
Reason = Literal[
    "passed",
    "not-attempted",
    "not-checked",
    "build-error",
    "signature",
    "timeout",
    "barrier-divergence",
    "out-of-bounds",
    "misaligned",
    "race",
    "uninitialised",
    "changed-input",
    "unwritten",
    "wrong-values",
    "over-budget",
]
_TEXT_STYLE = "font-family:var(--jp-code-font-family,monospace);white-space:pre-wrap;margin:0 0 1em"


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if the answer passed. `reason` is one word for what happened; `message` explains it."""

    exercise: str
    reason: Reason
    message: str
    _draw: Picture | None = field(default=None, compare=False)

    @property
    def passed(self) -> bool:
        return self.reason == "passed"

    def __bool__(self) -> bool:
        return self.passed

    def plot(self) -> "Figure":
        """Draw the failing case."""
        if self._draw is None:
            raise Error(f"The verdict on {self.exercise} is {self.reason!r}, which has no picture.")
        return self._draw()

    def __repr__(self) -> str:
        return f"{self.exercise}: {self.message}"

    def _repr_html_(self) -> str | None:
        if self._draw is None:
            return None
        from clkit.viz import style

        image = style.html_image(self.plot(), "The failing case")
        return f'<pre style="{_TEXT_STYLE}">{escape(repr(self))}</pre>{image}'


def picture(function: str, *arguments: object) -> Picture:
    """A call into pictures.py, put off until it is shown: grading never needs matplotlib."""
    return lambda: getattr(import_module("clkit.course.exercises.pictures"), function)(*arguments)


def not_attempted(name: str) -> Verdict:
    advice = "Edit the cell above, run it, then run this one."
    return Verdict(name, "not-attempted", f"not attempted yet. {advice}")
