"""The roofline: how fast a job could run, given how much arithmetic it does for each byte."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from clkit._display import Table, Tabular
from clkit._drawing import Figure, draw
from clkit.errors import ArgumentError
from clkit.measuring.ceilings import ceilings
from clkit.measuring.measure import Measurement, format_rate, measure
from clkit.measuring.sweep import Sweep
from clkit.runtime.devices.selection import resolve
from clkit.runtime.plan import Plan
from clkit.tracing.tracer import count_flops


@dataclass(frozen=True, repr=False)
class Roofline(Tabular):
    """A device's measured ceilings, in float32, and the measurements to set against them."""

    device: str
    gflops: float
    gbytes_per_s: float
    measurements: tuple[Measurement, ...] = ()

    @property
    def ridge(self) -> float:
        """The operations per byte below which memory is the limit."""
        return self.gflops / self.gbytes_per_s

    def attainable(self, intensity: float) -> float:
        """The height of the roof, in GFLOP/s, at so many operations per byte."""
        return min(self.gflops, intensity * self.gbytes_per_s)

    def share(self, measurement: Measurement) -> float:
        """How much of the roof it reaches, by executed operations. Cached data can exceed 1."""
        return max(self._shares(measurement).values())

    def plot(self) -> Figure:
        return draw(self)

    def _shares(self, measurement: Measurement) -> dict[str, float]:
        return {
            "memory": (measurement.gbytes_per_s or 0) / self.gbytes_per_s,
            "arithmetic": (measurement.executed_gflops or 0) / self.gflops,
        }

    def _summary(self) -> str:
        return (
            f"{self.device}: {format_rate(self.gflops)} GFLOP/s and "
            f"{format_rate(self.gbytes_per_s)} GB/s, which meet at {self.ridge:.1f} FLOP per byte."
        )

    def _table(self) -> Table:
        rows = []
        for timed in self.measurements:
            rates = map(format_rate, (timed.intensity, timed.gflops, timed.gbytes_per_s))
            roof, share = max(self._shares(timed).items(), key=lambda item: item[1])
            rows.append([timed.name, *rates, f"{share:.0%}", roof])
        return ["plan", "FLOP per byte", "GFLOP/s", "GB/s", "of the roof", "roof"], rows


def roofline(*subjects: Any, device: Any = None) -> Roofline:
    """Measure the device's ceilings, once in a process, and place the subjects under them.

    A subject is a measurement, a plan, a sweep, a list of these, or a dict of them by label. If a
    plan has no `flops`, the interpreter counts them.
    """
    chosen = resolve(device)
    measurements = tuple(_measurements(subjects))
    for timed in measurements:
        if timed.device != str(chosen):
            raise ArgumentError(
                f"{timed.name} was measured on {timed.device}, but the roofline is for {chosen}. "
                "Pass that device as device=, or measure again."
            )
        if timed.flops is None or timed.bytes is None:
            raise ArgumentError(
                f"{timed.name} has no count of its operations. Pass roofline the plan itself, "
                "which is counted, or give a count: kernel.plan(..., flops=n)."
            )
    return Roofline(str(chosen), *ceilings(chosen), measurements)


def _measurements(subject: Any) -> Iterator[Measurement]:
    if isinstance(subject, Measurement):
        yield subject
    elif isinstance(subject, Plan):
        yield measure(
            subject if subject.flops is not None else replace(subject, flops=count_flops(subject))
        )
    elif isinstance(subject, Sweep):
        yield from (replace(r.measurement, name=r.variant) for r in subject if r.measurement)
    elif isinstance(subject, Mapping):
        for label, each in subject.items():
            yield from (replace(timed, name=str(label)) for timed in _measurements(each))
    elif isinstance(subject, Iterable) and not isinstance(subject, str):
        for each in subject:
            yield from _measurements(each)
    else:
        raise ArgumentError(
            f"roofline takes measurements, plans and sweeps, not a {type(subject).__name__}."
        )
