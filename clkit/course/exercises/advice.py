"""Put a wrong or missing value into words. Each sentence says only what the run shows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from clkit.checking import Report
from clkit.course.exercises import evidence
from clkit.course.exercises.evidence import Comparison
from clkit.course.exercises.exercise import describe_sizes
from clkit.course.exercises.trials import Fault, Trial
from clkit.errors import Unsupported
from clkit.tracing import Finding
from clkit.tracing.debugger import at_first_fault
from clkit.tracing.grid import id_text, unflatten
from clkit.tracing.values.provenance import list_elements


def explain(trial: Trial, fault: Fault) -> str:
    if fault.reason == "wrong-values":
        return "\n".join(_wrong(trial, str(fault.buffer)))
    if fault.reason not in ("out-of-bounds", "race", "uninitialised", "unwritten"):
        return fault.details
    details = fault.details or _unwritten(trial, str(fault.buffer))
    facts = details.removesuffix(f"\n  {fault.finding.cause}") if fault.finding else details
    if fault.finding and fault.reason == "out-of-bounds":
        details = facts = "\n  ".join([facts, *_variables(trial, fault.finding)])
    if fault.finding and fault.finding.pattern:  # In so small a case, it is a coincidence.
        details = facts
    # A wrong index shows as one of these on a ragged shape, and as what it is on another.
    for other in (trial, *_neighbours(trial)):
        comparisons = evidence.compare_if_possible(other)
        if any(f.missing and f.extra for c in comparisons[:1] for f in c.inputs.values()):
            where = "" if other is trial else f"With {describe_sizes(other.sizes)}: "
            facts = details.removesuffix(f"\n  {fault.finding.cause}") if fault.finding else details
            return f"{facts}\n\n{where}{' '.join(_flow(other, comparisons))}"
    return details


def _variables(trial: Trial, finding: Finding) -> Iterator[str]:
    with suppress(Unsupported):  # The fault comes later than a debugger can record.
        if found := at_first_fault(trial.trace._logs[0], finding.items[0]):
            values = ", ".join(f"{name} = {value}" for name, value in found[1].items())
            yield f"The first to stray in that group is work-item {found[0]}, with {values}."


def _neighbours(trial: Trial) -> Iterator[Trial]:
    """A slightly larger case, and a square one."""
    larger = trial.exercise.nearest({name: size + 2 for name, size in trial.sizes.items()})
    square = trial.exercise.nearest(dict.fromkeys(trial.sizes, 3))
    return (replace(trial, sizes=sizes) for sizes in (larger, square) if sizes != trial.sizes)


def _flow(trial: Trial, comparisons: list[Comparison]) -> Iterator[str]:
    yield from evidence.sentences(first := comparisons[0])
    if moved := [name for name, flowed in first.inputs.items() if flowed.missing and flowed.extra]:
        more = [c for other in _neighbours(trial) for c in evidence.compare_if_possible(other)]
        yield from filter(None, (evidence.pattern(name, comparisons + more) for name in moved))


def _unwritten(trial: Trial, name: str) -> str:
    unwritten = trial.trace.coverage[name].never_written
    if unwritten.all():
        return f"No work-item stores anything in `{name}`."
    last = np.argwhere(~unwritten)[-1]
    writer = unflatten(trial.trace.ownership(name).item[tuple(last)], trial.case._global_size)
    return (
        f"No work-item stores to {unwritten.sum():,} of its {unwritten.size:,} elements; the first "
        f"is {name}{np.argwhere(unwritten)[0].tolist()}. The last that is stored is "
        f"{name}{last.tolist()}, by work-item {id_text(writer)}."
    )


def _wrong(trial: Trial, name: str) -> Iterator[str]:
    report = trial.reports[name]
    index = tuple(np.argwhere(report.wrong)[0].tolist())
    got, want = report.got[index], report.want[index].astype(report.got.dtype)
    yield (
        f"Wrong elements: {report.wrong.sum():,} of {report.wrong.size:,}. "
        f"{name}{list(index)} is {got!s}, but should be {want!s}."
    )
    try:
        why, origin = trial.trace.why(index, name), np.isnan(got) and trial.trace.nan_origin
    except Unsupported as error:
        yield str(error).removesuffix(" Use smaller arrays.")
        return
    yield f"Work-item {why._who} wrote it, on line {why.line}."
    comparisons = evidence.compare_if_possible(trial)
    if origin:
        yield repr(origin).partition("\n")[2]
        if origin.source:
            yield "Padding and spare slots hold NaN here. Leave them unread: even 0 × NaN is NaN."
    elif comparisons and comparisons[0].inputs:
        yield from _flow(trial, comparisons)
    else:
        sources = " and ".join(list_elements(*pair) for pair in why.inputs.items())
        yield f"It came from {sources or 'no element of any input'}."
        if sources and comparisons and comparisons[0].is_complete:
            yield "It depends on the right elements, so look at what is done with them."
        yield from _likeness(report)


def _likeness(report: Report) -> Iterator[str]:
    got, want = report.got[report.wrong].astype(float), report.want[report.wrong].astype(float)
    if np.allclose(np.sort(got), np.sort(want), report.rtol, report.atol):
        yield "The wrong elements hold the right values, in the wrong places."
    elif report.got.dtype.kind == "i" and (np.abs(got - want) == 1).all():
        yield "Each wrong value is off by one."
    elif report.got.dtype.kind == "f" and np.allclose(got, want, rtol=0.01, atol=0):
        yield "Each wrong value is within 1%, as it would be if digits were rounded away."
    elif np.allclose(got, -want, report.rtol, report.atol):
        yield "Only the sign is wrong."
