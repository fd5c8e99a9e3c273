"""Search a space of options for the fastest plan that is right."""

import textwrap
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from clkit._display import Table, Tabular, format_seconds
from clkit._drawing import Figure, draw
from clkit.errors import (
    ArgumentError,
    BuildError,
    Error,
    KernelCrash,
    KernelTimeout,
    TuningWarning,
)
from clkit.measuring.measure import UNCHECKED_ADVICE, Measurement, checked_effort, measure
from clkit.measuring.progress import progress_bar
from clkit.measuring.spaces import (
    Options,
    Subject,
    key_of,
    points_of,
    refuse_overridden,
    subject_of,
)
from clkit.runtime import tuning_store
from clkit.runtime.devices.device import with_timings
from clkit.runtime.loaded import checked_timeout
from clkit.runtime.plan import DEFAULT_TIMEOUT, Plan

_MOST_ROWS = 40
# measure raises a plain Error for a wrong result.
_STATUSES = {
    Error: "wrong",
    KernelCrash: "crashed",
    KernelTimeout: "timed out",
    BuildError: "did not build",
}
Attempt = Callable[[Options], "Candidate"]


@dataclass(frozen=True)
class Candidate:
    """One point of the space. It has either a measurement or, in `failure`, the reason why not.

    `status` is "timed", "wrong", "crashed", "timed out", "did not build" or "refused".
    """

    options: dict[str, Any]
    status: str
    measurement: Measurement | None = field(default=None, repr=False)
    failure: str | None = field(default=None, repr=False)

    @property
    def seconds(self) -> float:
        """The median, or infinity for a candidate that failed."""
        return self.measurement.seconds if self.measurement else float("inf")


@dataclass(frozen=True, repr=False)
class Tuning(Tabular):
    """`best` is the winning options and `plan` their plan. Candidates are in the space's order.

    For an operation, `default` is the time without options, and `best` is empty unless some
    candidate clearly beat it. `path` is the file that remembers the winner. `recalled` says that
    the winner was read from there, and nothing was searched.
    """

    name: str
    space: dict[str, tuple[Any, ...]]
    candidates: tuple[Candidate, ...]
    best: dict[str, Any]
    measurement: Measurement
    plan: Plan
    default: Measurement | None = None
    path: Path | None = None
    recalled: bool = False

    @property
    def failures(self) -> list[Candidate]:
        return [candidate for candidate in self.candidates if candidate.measurement is None]

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self.candidates)

    def __len__(self) -> int:
        return len(self.candidates)

    def plot(self) -> Figure:
        """Draw the landscape: every candidate's time, or what went wrong with it."""
        return draw(self)

    def forget(self) -> None:
        """Delete the remembered winner, so that later calls follow the default rules again."""
        if self.path:
            self.path.unlink(missing_ok=True)

    def _summary(self) -> str:
        counts = Counter(candidate.status for candidate in self.candidates)
        tally = ", ".join(f"{count} {status}" for status, count in counts.items())
        text = f"{self.name}: {describe(self.best)}, {format_seconds(self.measurement.seconds)}"
        if self.default and self.best:
            text += (
                f", {self.default.seconds / self.measurement.seconds:.2f}× as fast as the default"
            )
        text += ". Recalled and checked." if self.recalled else f". Candidates: {tally}."
        return text + (f" The best {_MOST_ROWS} follow." if len(self) > _MOST_ROWS else "")

    def _table(self) -> Table:
        rows = [
            [
                *(candidate.options.get(name, "") for name in self.space),
                format_seconds(candidate.seconds) if candidate.measurement else candidate.status,
                textwrap.shorten(candidate.failure or "", 120, placeholder=" …"),
            ]
            for candidate in sorted(self.candidates, key=lambda c: c.seconds)[:_MOST_ROWS]
        ]
        shown = None if self.failures else -1
        return [*self.space, "time", "why"][:shown], [row[:shown] for row in rows]


def describe(options: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in options.items()) or "the default"


def tune(
    subject: Any,
    /,
    *arguments: Any,
    space: Mapping[str, Iterable[Any]] | None = None,
    where: Callable[..., Any] | None = None,
    limit: int | None = None,
    want: Any = None,
    rtol: float | None = None,
    atol: float | None = None,
    seconds: float = 0.1,
    timeout: float | None = DEFAULT_TIMEOUT,
    remember: bool = True,
    reuse: bool = False,
    progress: bool | None = None,
    **keywords: Any,
) -> Tuning:
    """Check and time every point of `space` in a worker, and remember the winner for the device.

    `subject` takes the other arguments. It is an operation, whose space is by default its
    variant's options; or a Kernel, whose space is macros and `local_size`, and whose sizes may be
    functions of these; or a function that takes the options too, and returns a plan. The last two
    need `want`, as in `measure`.

    `where` is a function of the options that says which points to try, and `limit` tries a random
    few. With `reuse`, a remembered winner is checked and timed, and there is no search.
    """
    checked_effort(seconds)
    timeout = checked_timeout(timeout)
    with tuning_store.ignored():
        target = subject_of(subject, arguments, keywords, space)
        points = points_of(target.space, where, limit)
        first = _first_plan(target, points, want)
    device, key = with_timings(first.device), target.key or key_of(first, target.space)
    attempt = partial(_attempt, target, want, timeout, seconds=seconds, rtol=rtol, atol=atol)

    known = tuning_store.recall(device, key) if reuse else None
    with tuning_store.ignored():
        if known is not None and (again := attempt(known)).measurement:
            winner = known, again.measurement, _made(target, known, want)[0]
            stored = tuning_store.path_of(device, key)
            return Tuning(target.name, target.space, (again,), *winner, None, stored, recalled=True)

        candidates, best = _search(attempt, points, progress)
        default = attempt({}) if target.key else None
        if default and not _clearly_faster(best, default):
            best = default
        if best.measurement is None:
            raise Error(
                f"None of the {len(points)} candidates for {target.name} works. With "
                f"{describe(candidates[0].options)}: {candidates[0].failure}"
            )
        plan = _made(target, best.options, want)[0]

    path = _remember(plan, key, best) if remember else None
    found = target.name, target.space, tuple(candidates), best.options, best.measurement, plan
    return Tuning(*found, default=default.measurement if default else None, path=path)


def _search(
    attempt: Attempt, points: list[Options], progress: bool | None
) -> tuple[list[Candidate], Candidate]:
    """Every candidate, and the winner, which has no measurement if none works."""
    candidates = []
    with progress_bar(len(points), progress) as bar:
        for point in points:
            bar.set_description_str(describe(point))
            candidates.append(attempt(point))
            bar.update()
        # The least of many noisy times is partly luck. So a leader must lead again when it is
        # timed afresh, and the time that it reports is a third, which had no part in the choice.
        bar.set_description_str("timing the leaders again")
        confirmed: set[int] = set()
        while True:
            leader = min(range(len(points)), key=lambda place: candidates[place].seconds)
            if candidates[leader].measurement is None:
                return candidates, candidates[leader]
            afresh = attempt(points[leader])
            if leader in confirmed and afresh.measurement:
                return candidates, afresh
            candidates[leader] = afresh
            confirmed.add(leader)


def _attempt(
    target: Subject, want: Any, timeout: float | None, options: Options, **settings: Any
) -> Candidate:
    try:
        plan, want = _made(target, options, want)
        _refuse_uncheckable(target, plan, want)
        timed = measure(replace(plan, timeout=timeout), want=want, isolated=True, **settings)
    except Error as error:
        why = str(error).removesuffix(UNCHECKED_ADVICE)
        return Candidate(options, _STATUSES.get(type(error), "refused"), None, why)
    return Candidate(options, "timed", replace(timed, name=describe(options)))


def _made(target: Subject, options: Options, want: Any) -> tuple[Plan, Any]:
    made = target.make(options)
    return made if isinstance(made, tuple) and len(made) == 2 else (made, want)


def _first_plan(target: Subject, points: list[Options], want: Any) -> Plan:
    """It tells the device and the shapes, and shows a mistake in the call before any search."""
    errors = []
    for point in points:
        try:
            plan, want = _made(target, point, want)
        except Error as error:
            errors.append(error)
        else:
            _refuse_uncheckable(target, plan, want)
            for name in point:
                for other in _first_made(target, (p for p in points if p[name] != point[name])):
                    refuse_overridden(plan, other)
            return plan
    raise errors[0]


def _first_made(target: Subject, points: Iterable[Options]) -> list[Plan]:
    for point in points:
        with suppress(Error):  # The search will report it.
            return [_made(target, point, None)[0]]
    return []


def _refuse_uncheckable(target: Subject, plan: Any, want: Any) -> None:
    if not isinstance(plan, Plan):
        raise ArgumentError(f"{target.name} must return a Plan, not a {type(plan).__name__}.")
    named = want if isinstance(want, Mapping) else {}
    for name in named:
        plan.buffer(name)
    if not named and (isinstance(want, Mapping) or plan._expect is None):
        raise ArgumentError(
            f"Tuning {target.name} needs want={{parameter: array}}, the right result. Without it, "
            "the winner is often a candidate that skips work."
        )


def _clearly_faster(one: Candidate, other: Candidate) -> bool:
    if not (one.measurement and other.measurement):
        return one.measurement is not None
    return one.measurement.interval[1] < other.measurement.interval[0]


def _remember(plan: Plan, key: dict[str, Any], best: Candidate) -> Path | None:
    try:
        return tuning_store.remember(plan.device, key, best.options, best.seconds)
    except ArgumentError as error:  # The search is worth having all the same.
        advice = "The winner is not remembered: set CLKIT_TUNING_DIR to a folder you can write to."
        warnings.warn(f"{error} {advice}", TuningWarning, stacklevel=3)
        return None
