"""Compare what flowed into a wrong element with what should have, and name the pattern if any.

Nothing is said on the strength of the flow alone. An element counts as missing only if changing it
changes the right result and not the answer's, and as extra only the other way round.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from clkit.course.exercises.dependence import Probe, differs, probes
from clkit.course.exercises.trials import Trial
from clkit.errors import Error
from clkit.tracing.values.provenance import Element, list_elements

_WRONG_ELEMENTS, _CONFIRMED = 6, 4  # how many are looked at, and of the differences for each
_SHIFT = 0.33


class Flowed(NamedTuple):
    """The elements of one input, for one wrong output. `missing` and `extra` are confirmed."""

    shape: tuple[int, ...]
    got: list[Element]
    want: list[Element]
    missing: list[Element]
    extra: list[Element]


class Comparison(NamedTuple):
    output: str
    inputs: dict[str, Flowed]
    is_complete: bool  # whether every input that flowed in could be probed


def compare(trial: Trial) -> list[Comparison]:
    """For the first few elements that were written and are wrong."""
    names = list(trial.arguments)
    wrong = [
        (name, tuple(element))
        for name, report in trial.reports.items()
        for element in np.argwhere(
            report.wrong & ~trial.trace.coverage[name].never_written
        ).tolist()
    ]
    # With a race, the values are only those of one possible order.
    is_sure = not any(finding.kind == "race" for finding in trial.trace.findings)
    nudged = probes(trial.exercise, trial.sizes) if wrong and is_sure else None
    if not nudged:
        return []
    # A factor that happens to be zero hides what it multiplies, so other data is tried too.
    shifted = probes(trial.exercise, trial.sizes, _SHIFT) or []

    @cache
    def results(number: int) -> dict[str, np.ndarray]:
        return replace(trial, given=nudged[number].case).trace.result()

    def comparison(name: str, element: Element) -> Comparison:
        def swaying(some: list[Probe], argument: int) -> set[Element]:
            ours = (probe for probe in some if probe.argument == argument)
            return {probe.element for probe in ours if probe.sways(names.index(name), element)}

        def answer_follows(argument: int, source: Element) -> bool:
            ours = (n for n, probe in enumerate(nudged) if probe[:2] == (argument, source))
            return any(
                differs(results(n)[name][element], trial.reports[name].got[element]) for n in ours
            )

        flowed, inputs, is_complete = trial.trace.why(element, name).inputs, {}, True
        for argument, (source, array) in enumerate(trial.arguments.items()):
            known = {probe.element for probe in nudged if probe.argument == argument}
            got = flowed.get(source, [])
            is_complete &= isinstance(array, np.ndarray) <= (known >= set(got) and bool(known))
            here = swaying(nudged, argument)
            want = sorted(here | swaying(shifted, argument))
            lacking = sorted(here.difference(got))[:_CONFIRMED]
            surplus = [e for e in got if e in known and e not in want][:_CONFIRMED]
            missing = [e for e in lacking if not answer_follows(argument, e)]
            extra = [e for e in surplus if answer_follows(argument, e)]
            got = [e for e in got if e in extra or e not in surplus]  # Some are times zero.
            if missing or extra:
                inputs[source] = Flowed(np.shape(array), got, want, missing, extra)
        return Comparison(f"{name}{list(element)}", inputs, is_complete)

    return [comparison(*pair) for pair in wrong[:_WRONG_ELEMENTS]]


def compare_if_possible(trial: Trial) -> list[Comparison]:
    """Another shape may be one on which the answer does not finish."""
    try:
        return compare(trial)
    except Error:
        return []


def sentences(comparison: Comparison) -> Iterator[str]:
    output = comparison.output
    for name, (_, got, want, missing, extra) in comparison.inputs.items():
        if missing and not set(got) <= set(want):
            yield (
                f"{output} came from {list_elements(name, got)}, and should come from "
                f"{list_elements(name, want)}."
            )
        elif missing:
            terms = list_elements(name, missing)
            yield f"A term is missing: {output} should depend on {terms}, and does not."
        else:
            yield f"{output} depends on {list_elements(name, extra)}, and should not."


def pattern(name: str, comparisons: list[Comparison]) -> str:
    """A rule is named if it alone explains each wrong element whose terms can be paired."""
    seen = [c.inputs[name] for c in comparisons if name in c.inputs]
    # At an edge, a wrong index may also change how many terms there are.
    rules = [set(_rules(name, one)) for one in seen if len(one.got) == len(one.want)]
    shared = set.intersection(*rules) if len(rules) > max(len(seen) // 2, 1) else set()
    return shared.pop() if len(shared) == 1 else ""


def _rules(name: str, flowed: Flowed) -> Iterator[str]:
    """Each rule that turns the elements that should have flowed into those that did."""
    shape = flowed.shape
    want, strides = np.array(flowed.want), _strides(shape)
    got = np.sort(np.array(flowed.got) @ strides)

    def fits(offsets: np.ndarray) -> bool:
        return np.array_equal(np.sort(offsets), got)

    for a, b in combinations(range(len(shape)), 2):
        order = np.arange(len(shape))
        order[[a, b]] = b, a
        if fits(want[:, order] @ strides) or fits(want[:, order] @ _strides(np.take(shape, order))):
            yield f"Axes {a} and {b} of `{name}` are swapped."
    for axis, stride in enumerate(strides):
        along = f" along axis {axis}" * (len(shape) > 1)
        for step, side in ((1, "high"), (-1, "low")):
            if fits(want @ strides + step * stride) and shape[axis] > 1:
                yield f"The index into `{name}` is off by one{along}: one too {side}."
        if total := want[:, axis].sum():
            change, rest = divmod(got.sum() - (want @ strides).sum(), total)
            if not rest and stride + change > 0 and fits(want @ strides + change * want[:, axis]):
                yield f"The stride of `{name}`{along} is wrong."


def _strides(shape: "tuple[int, ...] | np.ndarray") -> np.ndarray:
    return np.append(np.cumprod(shape[:0:-1])[::-1], 1).astype(int)
