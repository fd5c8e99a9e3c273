"""Run an answer on one shape, and put what went wrong into words."""

import io
import re
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from clkit._display import format_shape
from clkit.checking import check
from clkit.course.exercises.advice import explain_unwritten, explain_wrong
from clkit.course.exercises.exercise import Case, Exercise, Output, Sizes, describe_sizes
from clkit.course.exercises.verdicts import Picture, Reason, picture
from clkit.errors import KernelCrash, KernelTimeout, Unsupported
from clkit.runtime.devices.selection import current_device
from clkit.runtime.kernel import Kernel
from clkit.runtime.plan import Plan, poison
from clkit.tracing import Trace, trace

SECONDS = 3.0  # A right answer takes a few milliseconds.
SIMULATED_SECONDS = 60.0
MOST_ACCESSES = 1_000_000

# In the order of mending: a stray access often brings a race with it, and a race a bad read.
_HEADLINES: dict[Reason, str] = {
    "barrier-divergence": "Some work-items of a group wait at a barrier that others never reach.",
    "out-of-bounds": "It reaches outside an array.",
    "misaligned": "It uses a vector at an address that is not a multiple of the vector's size.",
    "race": "It has a race: the result depends on which work-item happens to run first.",
    "uninitialised": "It reads memory that nothing has written yet.",
}


class Fault(NamedTuple):
    reason: Reason
    headline: str
    details: str
    draw: Picture | None = None


@dataclass
class Trial:
    kernel: Kernel
    exercise: Exercise
    sizes: Sizes
    printed: str = field(default="", init=False)

    @cached_property
    def case(self) -> Case:
        return self.exercise.case(self.sizes)

    @cached_property
    def arguments(self) -> dict[str, Any]:
        names = (parameter.name for parameter in self.kernel.parameters)
        return dict(zip(names, self.case.arguments, strict=True))

    @cached_property
    def outputs(self) -> dict[str, Output]:
        return {name: one for name, one in self.arguments.items() if isinstance(one, Output)}

    @cached_property
    def plan(self) -> Plan:
        poisoned = {
            name: np.full(output.want.shape, poison(np.dtype(output.dtype)))
            for name, output in self.outputs.items()
        }
        return self.kernel.plan(
            *{**self.arguments, **poisoned}.values(),
            global_size=self.case.global_size,
            local_size=self.case.group,
            timeout=SIMULATED_SECONDS if current_device().kind == "simulator" else SECONDS,
        )

    @cached_property
    def trace(self) -> Trace:
        return trace(self.plan, unwritten=self.outputs, limit=MOST_ACCESSES)

    @property
    def description(self) -> str:
        items, group = format_shape(self.case.global_size), format_shape(self.case.group)
        return f"{describe_sizes(self.sizes)} ({items} work-items, in groups of {group})"

    def fault(self) -> Fault | None:
        try:
            return self._first_fault()
        except KernelTimeout:
            advice = (
                "Look for a loop whose counter never reaches its limit, or a barrier that some "
                "work-items miss."
            )
            return Fault("timeout", "It did not finish, and was stopped.", advice)
        except KernelCrash as error:
            return Fault("crash", "It crashed.", str(error).splitlines()[0])

    def _first_fault(self) -> Fault | None:
        """The trace comes first: it survives a stray access, and can name the line."""
        try:
            fault = self._finding() or self._changed_input()
        except Unsupported as error:
            self.plan.run()  # An endless loop overflows a trace. This tells if that was the cause.
            # The tracer's own advice is about arguments that a student cannot pass.
            cause = re.split("Trace only|One work-group makes", str(error))[0].strip()
            raise Unsupported(f"{cause} Try a plainer way to write it.") from None
        return fault or self._wrong_output()

    def _finding(self) -> Fault | None:
        for reason, headline in _HEADLINES.items():
            for finding in self.trace.findings:
                if finding.kind == reason:
                    draw = picture("plot_finding", self.trace, finding)
                    return Fault(reason, headline, repr(finding), draw)
        return None

    def _changed_input(self) -> Fault | None:
        for name, coverage in self.trace.coverage.items():
            if name not in self.outputs and not coverage.never_written.all():
                advice = "Its owner may need it again. Keep what you work out in a variable."
                return Fault("changed-input", f"It writes to `{name}`, which is an input.", advice)
        return None

    def _wrong_output(self) -> Fault | None:
        with redirect_stdout(io.StringIO()) as printed:
            results = self.plan.run()
        self.printed = printed.getvalue()
        inputs = {name: a for name, a in self.arguments.items() if isinstance(a, np.ndarray)}
        for name, output in self.outputs.items():
            report = check(results[name], output.want, rtol=output.rtol, atol=output.atol)
            unwritten = self.trace.coverage[name].never_written
            draw = picture("plot_values", inputs, name, report, unwritten)
            if unwritten.any():
                details = explain_unwritten(name, unwritten)
                return Fault("unwritten", f"It does not fill `{name}`.", details, draw)
            if not report:
                details = explain_wrong(self.trace, name, report)
                return Fault("wrong-values", f"`{name}` is not what it should be.", details, draw)
        return None
