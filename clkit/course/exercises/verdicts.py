"""What the checker says about an answer."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from html import escape
from importlib import import_module
from typing import TYPE_CHECKING, Literal

from clkit.errors import Error
from clkit.tracing import Finding, Trace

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
# A sign, words and a colour. The colour is only a tint, so the text keeps the theme's own.
_LOOKS = {
    "passed": ("✓", "Passed", "0,158,115"),
    "over-budget": ("◐", "Right, but over budget", "230,159,0"),
    "not-attempted": ("○", "Not attempted", "128,128,128"),
    "not-checked": ("?", "Not checked", "128,128,128"),
    "out-of-time": ("?", "Not checked", "128,128,128"),
}
_FAILED = ("✗", "Not yet", "213,94,0")
_TEXT_STYLE = "white-space:pre-wrap;word-break:normal;margin:6px 0 0;background:none"


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if the answer passed. `reason` is one word for what happened; `message` explains it.

    `points` is what it earns.
    Where a case failed, `trace` is its trace. `buffer` and `element`, in logical coordinates, are
    where it went wrong, and `finding` is the tracer's. Each is None where there is none.
    """

    exercise: str
    reason: Reason
    message: str
    _draw: Picture | None = field(default=None, compare=False)
    _: KW_ONLY
    points: float = field(default=0, compare=False)
    trace: Trace | None = field(default=None, compare=False)
    buffer: str | None = field(default=None, compare=False)
    element: tuple[int, ...] | None = field(default=None, compare=False)
    finding: Finding | None = field(default=None, compare=False)
    # In a notebook: where to find help, and pieces of code to unfold, by their captions.
    _next_step: str = field(default="", compare=False)
    _listings: dict[str, str] = field(default_factory=dict, compare=False)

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
        return "\n\n".join(filter(None, [f"{self.exercise}: {self.message}", self._next_step]))

    def _repr_html_(self) -> str | None:
        if self.reason == "not-attempted":
            return None
        step = f'<p style="margin:8px 0 0"><b>{escape(self._next_step)}</b></p>'
        listings = "".join(listing_html(*pair) for pair in self._listings.items())
        below = step * bool(self._next_step) + listings
        return verdict_html(self.exercise, self.reason, self.message, below) + self._picture_html()

    def _picture_html(self) -> str:
        """The viewer, opened where it went wrong. Only the image has the expected values."""
        if self.trace is None:
            return self._image_html()
        if self.finding:
            return self.trace.view()._repr_html_()
        if self.element is None:  # A budget's own picture shows the waste better.
            return self._image_html()
        return self._image_html() + self.trace.view(self.element, buffer=self.buffer)._repr_html_()

    def _image_html(self) -> str:
        """The failing case as a plain image, which needs no script."""
        if self._draw is None:
            return ""
        from clkit.viz import style

        return style.html_image(self.plot(), "The failing case")


def verdict_html(name: str, reason: str, message: str, below: str = "") -> str:
    sign, words, color = _LOOKS.get(reason, _FAILED)
    text = message.partition(". ")[2]  # The heading takes the place of its first words.
    return (
        '<div class="clkit-verdict tex2jax_ignore mathjax_ignore" style="padding:8px 12px;'
        f'margin:0 0 8px;border-left:6px solid rgb({color});background-color:rgba({color},0.14)">'
        f'<b style="font-size:1.2em">{sign} {words}: {escape(name)}</b>'
        f'<pre style="{_TEXT_STYLE}">{escape(text)}</pre>{below}</div>'
    )


def listing_html(caption: str, code: str) -> str:
    code = code.strip("\n")
    return (
        f'<details style="margin:6px 0 0"><summary>{escape(caption)}</summary>'
        f'<pre style="{_TEXT_STYLE}">{escape(code)}</pre></details>'
    )


def picture(function: str, *arguments: object) -> Picture:
    """A call into pictures.py, put off until it is shown: grading never needs matplotlib."""
    return lambda: getattr(import_module("clkit.course.exercises.pictures"), function)(*arguments)


def not_attempted(name: str) -> Verdict:
    advice = "Edit the cell above, run it, then run this one."
    return Verdict(name, "not-attempted", f"not attempted yet. {advice}")
