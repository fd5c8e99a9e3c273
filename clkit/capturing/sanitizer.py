"""Trace a capture's launches, or a sample of them that is the same on every run."""

import math
import random
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Any

import numpy as np

from clkit.capturing.captures import Capture
from clkit.capturing.launches import CapturedLaunch
from clkit.capturing.origins import Neighbourhood
from clkit.capturing.records import BY_CHOICE
from clkit.capturing.suppressions import Suppression
from clkit.capturing.verdicts import Case, Checked, Verdict
from clkit.errors import Error, KernelTimeout
from clkit.interpreter.stops import Allowance
from clkit.runtime.plan import Plan
from clkit.tracing.grid import select_groups
from clkit.tracing.results import Trace
from clkit.tracing.stages import prepare
from clkit.tracing.tracer import DEFAULT_LIMIT, TooManyAccesses, trace_stages

ALIKE = 16  # launches to capture, of those that differ only in what their memory holds
# For each kernel of each program, when sampling:
LAUNCHES, ACCESSES = 100, 20_000_000
# For each launch, when sampling and when not:
WORK_ITEMS, WHOLE_WORK_ITEMS = 2**17, 2**24
LAUNCH_ACCESSES, WHOLE_ACCESSES = 5_000_000, 100_000_000
SECONDS, WHOLE_SECONDS = 60, 600


def sanitize(
    capture: Capture,
    suppressions: Sequence[Suppression] = (),
    *,
    sample: bool = True,
    near: Neighbourhood | None = None,
) -> Verdict:
    sanitizer = _Sanitizer(suppressions, sample, near or Neighbourhood([Path.cwd()]))
    verdict, kernels = sanitizer.verdict, dict[tuple[str, str], list[CapturedLaunch]]()
    for launch in capture.launches:
        kernels.setdefault((launch.kernel, launch._description["program"]), []).append(launch)
    with warnings.catch_warnings(action="ignore"):  # The program's compiler has had its say.
        for launches in kernels.values():
            sanitizer.check(launches)
    for (kernel, why), times in (+capture._records.left_out).items():
        checked = verdict._kernels.setdefault(kernel, Checked())
        checked.launches += times
        checked.unchecked += times * (why not in BY_CHOICE)
    verdict._sampled += capture._choices()
    verdict._unchecked += capture._losses()
    return verdict


class _Sanitizer:
    def __init__(self, suppressions: Sequence[Suppression], sample: bool, near: Neighbourhood):
        self.verdict, self._sample, self._near = Verdict(suppressions), sample, near

    def check(self, launches: list[CapturedLaunch]) -> None:
        """The launches of one kernel of one program."""
        kernel, verdict = launches[0].kernel, self.verdict
        checked = verdict._kernels.setdefault(kernel, Checked())
        checked.launches += len(launches)
        accesses, is_stuck, source = 0, False, None
        for place, (launch, *repeats) in enumerate(_in_turn(launches)):
            times = 1 + len(repeats)
            if self._sample and (is_stuck or place >= LAUNCHES or accesses >= ACCESSES):
                checked.passed_over += times
                continue
            try:
                if launch.problem:
                    raise Error(launch.problem)
                plan = launch.plan
                found = self._trace(_changed(plan, source=source) if source else plan)
                if found.findings and source is None:
                    source = self._near.located(launch._recipe, kernel)
                    found = self._trace(_changed(plan, source=source))
            except Exception as error:  # Whatever stops one launch, the others are still checked.
                why = str(error) if isinstance(error, Error) else f"clkit failed: {error!r}"
                checked.problems[why] += times
                checked.unchecked += times
                is_stuck = isinstance(error, KernelTimeout)
                continue
            accesses += sum(map(len, found._logs))
            checked.add(found, times)
            checked.notes |= dict.fromkeys(_forgotten_state(found))
            checked.has_free_groups |= launch.local_size is None
            again = partial(self._trace, found.plan)  # A trace is too large to keep.
            for finding in found.findings:
                verdict._add(Case(finding, launch, again), times)

    def _trace(self, plan: Plan) -> Trace:
        """The whole launch, or else as many of its work-groups as the limits allow."""
        call = prepare(plan, 0, plan.device).call
        plan = _changed(plan, local_size=call.local_size)  # The verdict has one note for all these.
        # Findings that share a line stay apart, or to suppress one would hide the others.
        whole = replace(prepare(plan, 0, plan.device), by_expression=True)
        items, limit, seconds = (
            (WORK_ITEMS, LAUNCH_ACCESSES, SECONDS)
            if self._sample
            else (WHOLE_WORK_ITEMS, WHOLE_ACCESSES, WHOLE_SECONDS)
        )
        total = math.prod(call.group_counts)
        count = min(total, max(1, items // math.prod(call.local_size)))
        while True:
            stage = whole
            if count < total:
                (grid,) = select_groups([whole.grid], some_groups(call.group_counts, count))
                stage = replace(whole, grid=grid)
            most = max(limit, DEFAULT_LIMIT) if count <= 2 else limit  # A race takes two.
            try:
                return trace_stages(plan, [stage], plan.device, set(), most, Allowance(seconds))
            except TooManyAccesses:
                if count == 1:
                    raise
                count = max(2, count // 8) if count > 2 else 1


def _forgotten_state(trace: Trace) -> Iterator[str]:
    for log in trace._logs:
        for region in log.regions[1:]:
            if region.space == "global" and region.buffer is None:
                yield (
                    f"{log.stage.launch.entry} was traced with the program's variable "
                    f"{region.name} at its first value, whatever earlier launches left in it."
                )


def _changed(plan: Plan, **changes: Any) -> Plan:
    return replace(plan, launches=(replace(plan.launches[0], **changes),))


def _in_turn(launches: list[CapturedLaunch]) -> Iterator[list[CapturedLaunch]]:
    """Equal launches together. The first and last lead, then new sizes, then new arguments."""
    equal: dict[tuple[object, ...], list[CapturedLaunch]] = {}
    for one in launches:
        equal.setdefault((one._entry.description, one._entry.before), []).append(one)
    first, *rest = equal.values()
    last, rest = rest[-1:], rest[:-1]
    random.Random(0).shuffle(rest)
    seen: set[object] = set()

    def rank(same: list[CapturedLaunch]) -> int:
        one = same[0]
        memory = tuple(argument.get("size") for argument in one._description["arguments"])
        traits = {(one.global_size, one.local_size, memory), one._entry.description}
        known = len(traits & seen)
        seen.update(traits)
        return known

    for same in (first, *last):
        rank(same)
    return iter([first, *last, *sorted(rest, key=rank)])


def some_groups(counts: tuple[int, ...], wanted: int) -> list[int]:
    """Flattened ids. Faults gather at a grid's corners, and races are mostly between neighbours."""
    corners = product(*([count - 1, 0] for count in counts))
    beside = product(*({0, min(1, count - 1), max(count - 2, 0), count - 1} for count in counts))
    places = [tuple(0 for _ in counts)] * (wanted > 1) + [*corners, *sorted(beside)]
    ids = [int(np.ravel_multi_index(place, counts, order="F")) for place in places]
    others = random.Random(0).sample(range(math.prod(counts)), wanted)
    return list(dict.fromkeys(chain(ids, others)))[:wanted]
