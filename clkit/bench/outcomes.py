"""What became of one case, and what several cases say about a target."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import geometric_mean
from typing import Any, NamedTuple, Self

from clkit._display import format_seconds
from clkit.bench.targets import Target
from clkit.measuring.measure import Measurement


class PeerTime(NamedTuple):
    """A peer's measurement. One that is `beside`, as TF32 is, does not count."""

    library: str
    beside: bool
    measurement: Measurement


@dataclass(frozen=True, repr=False)
class Outcome:
    """One case. It has either clkit's `measurement` or, in `failure`, the reason why not.

    `notes` say what was checked, what the plan chose, and which peers could not be timed.
    """

    suite: str
    name: str
    kind: str
    counted: bool
    measurement: Measurement | None = None
    peers: tuple[PeerTime, ...] = ()
    failure: str | None = None
    notes: tuple[str, ...] = field(default=())

    def fastest(self, library: str | None = None, *, beside: bool = False) -> Measurement | None:
        """The peer to beat: the fastest of all, or of one library."""
        able = (p for p in self.peers if p.beside == beside and library in (None, p.library))
        return min((p.measurement for p in able), key=lambda timed: timed.seconds, default=None)

    def speedup(self, library: str | None = None) -> float | None:
        """The fastest peer's time over clkit's."""
        peer = self.fastest(library)
        return peer.seconds / self.measurement.seconds if peer and self.measurement else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """The least and the greatest speed-up that the two medians' intervals allow."""
        if not ((peer := self.fastest()) and self.measurement):
            return None
        (low, high), (peer_low, peer_high) = self.measurement.interval, peer.interval
        return peer_low / high, peer_high / low

    def _cells(self) -> dict[str, str]:
        cells = {"case": self.name + ("" if self.counted else " (not counted)")}
        if not (ours := self.measurement):
            return cells | {"clkit": "failed"}
        cells |= {"clkit": format_seconds(ours.seconds), "error": format_error(ours.relative_error)}
        if (peer := self.fastest()) and self.interval:
            cells |= {"peer": peer.name, "its time": format_seconds(peer.seconds)}
            low, high = self.interval
            cells["speed-up"] = f"{self.speedup():.2f}× ({low:.2f}–{high:.2f})"
        if tf32 := self.fastest(beside=True):
            cells["TF32"] = f"{format_seconds(tf32.seconds)}, {format_error(tf32.relative_error)}"
        return cells

    def __repr__(self) -> str:
        cells = self._cells()
        text = f"{cells['case']}: {self.failure or cells['clkit']}"
        if "peer" in cells:
            text += f", {cells['speed-up']} {cells['peer']}"
        return text + (f"; TF32 {cells['TF32']}" if "TF32" in cells else "")

    def _to_json(self) -> dict[str, Any]:
        peers = [p._asdict() | {"measurement": p.measurement._to_json()} for p in self.peers]
        ours = self.measurement and self.measurement._to_json()
        return vars(self) | {"measurement": ours, "peers": peers}

    @classmethod
    def _from_json(cls, stored: Mapping[str, Any]) -> Self:
        read = Measurement._from_json
        return cls(
            *(str(stored["suite"]), str(stored["name"]), str(stored["kind"])),
            bool(stored["counted"]),
            stored["measurement"] and read(stored["measurement"]),
            tuple(
                PeerTime(p["library"], p["beside"], read(p["measurement"])) for p in stored["peers"]
            ),
            stored["failure"],
            tuple(stored["notes"]),
        )


class Score(NamedTuple):
    """How the cases of one kind fared. `met` is None where there is no target to meet."""

    title: str
    cases: int
    mean: float | None  # geometric, of the speed-ups
    worst: float | None
    worst_case: str
    relative_error: float | None  # the largest
    failed: int
    target: str
    met: bool | None


def score(target: Target, outcomes: Sequence[Outcome], device_kind: str | None) -> Score | None:
    """None if no case bears on the target. A case that failed makes it missed."""
    counted = [o for o in outcomes if o.kind == target.kind and o.counted]
    ratios = [(ratio, o.name) for o in counted if (ratio := o.speedup(target.library))]
    failed = sum(o.measurement is None for o in counted)
    if not (ratios or (failed and not target.library)):
        return None
    mean = geometric_mean(ratio for ratio, _ in ratios) if ratios else None
    worst, worst_case = min(ratios) if ratios else (None, "")
    error = max((o.measurement.relative_error or 0 for o in counted if o.measurement), default=None)

    wording, met = "", None
    if device_kind in target.means:
        least, floor = target.means[device_kind], (target.floors or {}).get(device_kind, 0)
        wording = f"{least}×" + (f", none under {floor}×" if floor else "")
        wording += f", error ≤ {target.error:.0e}" if target.error else ""
        accurate = not target.error or (error or 0) <= target.error
        met = not failed and (mean or 0) >= least and (worst or 0) >= floor and accurate
    return Score(target.title, len(ratios), mean, worst, worst_case, error, failed, wording, met)


def format_error(error: float | None) -> str:
    return "–" if error is None else f"{error:.1e}" if error else "0"
