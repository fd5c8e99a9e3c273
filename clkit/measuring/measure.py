"""Time one plan: check it, warm it up, and run it until the median is worth having."""

import math
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from statistics import median
from typing import Any, NamedTuple, Self

from clkit import checking
from clkit._arguments import whole
from clkit._display import Table, Tabular, format_seconds
from clkit._drawing import Figure, draw
from clkit.errors import ArgumentError, Error
from clkit.runtime.devices.device import with_timings
from clkit.runtime.devices.selection import resolve
from clkit.runtime.loaded import Loaded
from clkit.runtime.plan import Plan

FEWEST_RUNS, MOST_RUNS = 5, 1000
MOST_REPEATS = 100_000
UNCHECKED_ADVICE = "\nTo time it all the same, pass check=False."


class LaunchTime(NamedTuple):
    """One launch of a plan, and the median of its times."""

    entry: str
    seconds: float


@dataclass(frozen=True, repr=False)
class Measurement(Tabular):
    """The times of repeated runs, each from the first launch's start to the last one's end.

    `flops` counts the direct method, and `executed_flops` what Winograd multiplies in its place.
    `relative_error` is ‖got − want‖₂ / ‖want‖₂, or None if the result was not checked.
    """

    name: str
    device: str
    samples: tuple[float, ...]
    launches: tuple[LaunchTime, ...] = ()
    flops: float | None = None
    executed_flops: float | None = None
    bytes: int | None = None
    relative_error: float | None = None

    @property
    def seconds(self) -> float:
        """The median."""
        return median(self.samples)

    @property
    def interval(self) -> tuple[float, float]:
        """Where the true median lies, with 95% confidence."""
        return median_interval(self.samples)

    @property
    def gflops(self) -> float | None:
        return self._billions_per_second(self.flops)

    @property
    def executed_gflops(self) -> float | None:
        return self._billions_per_second(self.executed_flops)

    @property
    def gbytes_per_s(self) -> float | None:
        """The least traffic that the job needs, over the time taken."""
        return self._billions_per_second(self.bytes)

    @property
    def intensity(self) -> float | None:
        """Operations for each byte: the place along a roofline."""
        return self.flops / self.bytes if self.flops is not None and self.bytes else None

    def plot(self) -> Figure:
        """Draw every run's time, and each launch's share."""
        return draw(self)

    def _billions_per_second(self, count: float | None) -> float | None:
        return None if count is None else count / self.seconds / 1e9

    def _summary(self) -> str:
        low, high = map(format_seconds, self.interval)
        parts = [f"{format_seconds(self.seconds)} ({low} to {high}, {len(self.samples)} runs)"]
        if self.gflops:
            parts.append(f"{format_rate(self.gflops)} GFLOP/s")
        if self.executed_flops != self.flops:
            parts[-1] += f" ({format_rate(self.executed_gflops)} executed)"
        if self.gbytes_per_s:
            parts.append(f"{format_rate(self.gbytes_per_s)} GB/s")
        parts.append("not checked" if self.relative_error is None else "checked")
        return f"{self.name}: {', '.join(parts)}"

    def _table(self) -> Table:
        total = sum(launch.seconds for launch in self.launches) or math.inf
        rows = [[e, format_seconds(s), f"{s / total:.0%}"] for e, s in self.launches]
        return ["launch", "time", "share"], rows if len(rows) > 1 else []

    def _to_json(self) -> dict[str, Any]:
        stored = {field.name: getattr(self, field.name) for field in fields(self)}
        samples = [float(f"{sample:.6g}") for sample in self.samples]
        return {"seconds": self.seconds, "interval": self.interval, **stored, "samples": samples}

    @classmethod
    def _from_json(cls, stored: Mapping[str, Any]) -> Self:
        values = {field.name: stored[field.name] for field in fields(cls)}
        values["samples"] = tuple(map(float, stored["samples"]))
        if not min(values["samples"]) > 0:
            raise ValueError("a time is not above zero")
        values["launches"] = tuple(LaunchTime(*launch) for launch in stored["launches"])
        return cls(**values)


def measure(
    plan: Plan,
    *,
    want: Any = None,
    rtol: float | None = None,
    atol: float | None = None,
    check: bool = True,
    seconds: float = 0.2,
    repeats: int | None = None,
    device: Any = None,
    isolated: bool | None = None,
) -> Measurement:
    """Time a plan for about `seconds`, or exactly `repeats` times. A wrong result is refused.

    A built-in operation is checked against its reference. For a kernel of your own, `want` maps
    parameters to what they should hold after one run; `rtol` and `atol` are as in `check`. Inout
    buffers are restored before each run.
    """
    if not isinstance(plan, Plan):
        raise ArgumentError(
            f"measure takes a Plan, not a {type(plan).__name__}. Make one with .plan(...), as in "
            "clkit.measure(ops.matmul.plan(a, b))."
        )
    seconds, repeats = checked_effort(seconds, repeats)
    with_timings(plan.device if device is None else resolve(device))
    with plan.load(device, isolated=isolated) as loaded:
        loaded._run_quietly()  # The first run also compiles.
        error = _verify(loaded, want, rtol, atol) if check else None
        loaded._repeat(seconds / 4, 1, MOST_RUNS)
        runs = loaded._repeat(seconds, repeats or FEWEST_RUNS, repeats or MOST_RUNS)
    by_launch = zip(plan.launches, *(run.launch_seconds for run in runs), strict=True)
    return Measurement(
        plan.name,
        str(loaded.device),
        tuple(run.seconds for run in runs),
        tuple(LaunchTime(launch.entry, median(times)) for launch, *times in by_launch),
        **counts_of(plan),
        relative_error=error,
    )


def counts_of(plan: Plan) -> dict[str, Any]:
    """A plan's counts as Python's own numbers, which JSON can hold."""
    flops = plan.flops
    executed = flops if plan.executed_flops is None else plan.executed_flops
    return {
        "flops": None if flops is None else float(flops),
        "executed_flops": None if executed is None else float(executed),
        "bytes": None if plan.bytes is None else int(plan.bytes),
    }


def checked_effort(seconds: object, repeats: object = None) -> tuple[float, int | None]:
    if not isinstance(seconds, numbers.Real) or not 0 <= float(seconds) < math.inf:
        raise ArgumentError(f"seconds is {seconds!r}; give how long to keep timing, such as 0.5.")
    return float(seconds), None if repeats is None else whole("repeats", repeats, 1, MOST_REPEATS)


def median_interval(samples: Sequence[float]) -> tuple[float, float]:
    """A 95% confidence interval for the median, whatever the shape of the distribution.

    Each sample falls below the true median as a coin falls heads, so the bounds are two of the
    sorted samples. Fewer than six cannot reach 95%, and give their whole range.
    """
    ordered, count = sorted(samples), len(samples)
    outcomes = 2**count
    heads, ways, tail = 0, 1, 1
    while 40 * tail <= outcomes:  # 2.5% on each side
        heads += 1
        ways = ways * (count + 1 - heads) // heads
        tail += ways
    dropped = max(heads - 1, 0)
    return ordered[dropped], ordered[-1 - dropped]


def format_rate(rate: float | None) -> str:
    if not rate:
        return "–"
    return f"{rate:.0f}" if rate >= 100 else f"{rate:.3g}"


def _verify(loaded: Loaded, want: Any, rtol: float | None, atol: float | None) -> float | None:
    """The relative error, or None if there is nothing to compare with."""
    plan, compare = loaded.plan, partial(checking.check, rtol=rtol, atol=atol)
    if isinstance(want, Mapping):
        reports = {f"`{name}`": compare(loaded.read(name), want[name]) for name in want}
    elif want is not None:
        got = loaded.result()
        if isinstance(got, Mapping):
            raise ArgumentError(
                f"{plan.name} has several arrays, so name the one to check: want={{name: array}}, "
                f"with a name among {', '.join(got)}."
            )
        reports = {"result": compare(got, want)}
    elif plan._expect is not None:
        values, own_rtol, own_atol = plan._expected()
        rtol, atol = own_rtol if rtol is None else rtol, own_atol if atol is None else atol
        reports = {"result": compare(loaded.result(), values, rtol=rtol, atol=atol)}
    else:
        return None
    for name, report in reports.items():
        if not report:
            raise Error(
                f"{plan.name} was not timed, because its {name} is wrong. {report}"
                + UNCHECKED_ADVICE
            )
    # Against a reference of all zeros, any error that passed is still relatively infinite.
    return max((min(report.relative_error, 1.0) for report in reports.values()), default=None)
