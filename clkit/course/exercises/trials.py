"""Run an answer on one shape, and find its first fault."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from clkit._display import format_shape
from clkit.checking import Report, check
from clkit.course.exercises.exercise import Case, Exercise, Output, Sizes, describe_sizes
from clkit.course.exercises.verdicts import Picture, Reason, picture
from clkit.errors import ArgumentError, KernelTimeout, Unsupported
from clkit.interpreter.stops import Allowance
from clkit.runtime.devices.device import INTERPRETER
from clkit.runtime.kernel import Kernel
from clkit.runtime.plan import Plan, poison
from clkit.tracing import Finding, Trace
from clkit.tracing.stages import prepare
from clkit.tracing.tracer import TooManyAccesses, trace_stages

# These are counts and not seconds, so that a slow machine gives the same verdict.
MOST_STATEMENTS = 150_000  # A right answer takes a few thousand.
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
    """One that is about an output's values gets its details from advice.py."""

    reason: Reason
    headline: str
    details: str = ""
    draw: Picture | None = None
    buffer: str | None = None
    element: tuple[int, ...] | None = None
    finding: Finding | None = None


@dataclass
class Trial:
    """`given` takes the place of the exercise's own case."""

    kernel: Kernel
    exercise: Exercise
    sizes: Sizes
    given: Case | None = None

    @cached_property
    def case(self) -> Case:
        return self.given or self.exercise.case(self.sizes)

    @cached_property
    def arguments(self) -> dict[str, Any]:
        names = [parameter.name for parameter in self.kernel._parameters(INTERPRETER)]
        if len(names) != len(self.case.arguments):
            raise ArgumentError(
                f"The exercise is at fault: its case has {len(self.case.arguments)} arguments, "
                f"and its kernel takes {len(names)}."
            )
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
            global_size=self.case._global_size,
            local_size=self.case.group,
            device=INTERPRETER,
        )

    @cached_property
    def trace(self) -> Trace:
        stages, allowance = [prepare(self.plan, 0, INTERPRETER)], Allowance(None, MOST_STATEMENTS)
        return trace_stages(
            self.plan, stages, INTERPRETER, {*self.outputs}, MOST_ACCESSES, allowance
        )

    @cached_property
    def reports(self) -> dict[str, Report]:
        results = self.trace.result()
        return {
            name: check(results[name], output.want, rtol=output.rtol, atol=output.atol)
            for name, output in self.outputs.items()
        }

    @property
    def description(self) -> str:
        items, group = format_shape(self.case._global_size), format_shape(self.case.group)
        crew = "1 work-item" if items == "1" else f"{items} work-items, in groups of {group}"
        return f"{describe_sizes(self.sizes)} ({crew})"

    def fault(self) -> Fault | None:
        headline = "It did not finish, and was stopped."
        try:
            return self._finding() or self._changed_input() or self._wrong_output()
        except KernelTimeout as error:
            return Fault("timeout", headline, str(error).partition("\n")[2])
        except TooManyAccesses as error:
            if error.loop:
                return Fault("timeout", headline, error.loop)
            raise Unsupported(
                f"It makes more than {MOST_ACCESSES:,} accesses. Try a plainer way to write it."
            ) from None

    def _finding(self) -> Fault | None:
        for reason, headline in _HEADLINES.items():
            for finding in self.trace.findings:
                if finding.kind == reason:
                    draw = picture("plot_finding", self.trace, finding)
                    place = finding.buffer, finding.element
                    return Fault(reason, headline, repr(finding), draw, *place, finding)
        return None

    def _changed_input(self) -> Fault | None:
        for name, coverage in self.trace.coverage.items():
            if name not in self.outputs and not coverage.never_written.all():
                advice = "Its owner may need it again. Keep what you work out in a variable."
                headline = f"It writes to `{name}`, which is an input."
                element = _first(~coverage.never_written)
                return Fault("changed-input", headline, advice, None, name, element)
        return None

    def _wrong_output(self) -> Fault | None:
        inputs = {name: a for name, a in self.arguments.items() if isinstance(a, np.ndarray)}
        for name, report in self.reports.items():
            unwritten = self.trace.coverage[name].never_written
            draw = picture("plot_values", inputs, name, report, unwritten)
            if unwritten.any():
                headline = f"It does not fill `{name}`."
                return Fault("unwritten", headline, "", draw, name, _first(unwritten))
            if not report:
                headline = f"`{name}` is not what it should be."
                return Fault("wrong-values", headline, "", draw, name, _first(report.wrong))
        return None


def _first(mask: np.ndarray) -> tuple[int, ...]:
    return tuple(np.argwhere(mask)[0].tolist())
