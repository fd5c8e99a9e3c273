"""The results of a benchmark: to read, plot, save, and set beside those of other machines."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any, Self

from clkit._display import html_table, text_table
from clkit._drawing import Figure, draw
from clkit.bench.outcomes import Outcome, Score, format_error, score
from clkit.bench.targets import TARGETS
from clkit.errors import ArgumentError
from clkit.measuring.roofline import Roofline
from clkit.runtime import storage

_FORMAT = "clkit-benchmark", 1
_RECORDED = Path(__file__).parent / "recorded"
_COLUMNS = "case", "clkit", "error", "peer", "its time", "speed-up", "TF32"
_WIDEST_USUAL_INTERVAL = 1.5
Table = tuple[list[str], list[list[str]]]


@dataclass(frozen=True, repr=False)
class Benchmark:
    """An outcome for each case, and the machine, versions, command and method behind them.

    `peers_on` is the kind of device that the peers ran on. `planned` is the number of cases asked
    for, which is more than there are outcomes if the run was cut short.
    """

    device: str
    device_kind: str
    peers_on: str
    gflops: float
    gbytes_per_s: float
    date: str
    command: str
    method: str
    machine: dict[str, str]
    planned: int
    outcomes: tuple[Outcome, ...] = ()
    is_recorded: bool = False
    variant: str = "tuned"

    @property
    def label(self) -> str:
        variant = "" if self.variant == "tuned" else f", variant {self.variant}"
        return self.device + variant + (f", recorded {self.date[:10]}" if self.is_recorded else "")

    @property
    def failures(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.measurement is None]

    @property
    def scores(self) -> list[Score]:
        """A row for each target that some case bears on, then the same for the unseen shapes."""
        has_targets = self.peers_on == self.device_kind and self.variant == "tuned"
        kind = self.device_kind if has_targets else None
        rows = []
        for unseen, prefix in ((False, ""), (True, "unseen: ")):
            outcomes = [o for o in self.outcomes if (o.suite == "unseen") == unseen]
            for target in TARGETS:
                row = score(target._replace(title=prefix + target.title), outcomes, kind)
                # With no target, PyTorch alone would only repeat the row for the fastest peer.
                if row and (row.target or target.library != "PyTorch" or target.kind == "network"):
                    rows.append(row)
        return rows

    def __iter__(self) -> Iterator[Outcome]:
        return iter(self.outcomes)

    def __len__(self) -> int:
        return len(self.outcomes)

    def only(self, *suites: str) -> Self:
        """The same results, for some of the suites."""
        present = list(dict.fromkeys(outcome.suite for outcome in self.outcomes))
        for suite in suites:
            if suite not in present:
                raise ArgumentError(f"There is no suite {suite!r} here, only {', '.join(present)}.")
        kept = tuple(outcome for outcome in self.outcomes if outcome.suite in suites)
        return replace(self, outcomes=kept, planned=len(kept))

    def roofline(self) -> Roofline:
        """Every case under the ceilings that were measured with it."""
        timed = (replace(o.measurement, name=o.kind) for o in self.outcomes if o.measurement)
        return Roofline(self.label, self.gflops, self.gbytes_per_s, tuple(timed))

    def plot(self) -> Figure:
        """Draw each case's speed-up over its fastest peer, with its interval."""
        return draw(self)

    def plot_summary(self, beside: "Benchmark | Iterable[Benchmark]" = ()) -> Figure:
        """Draw the mean speed-up for each kind of layer, beside other runs if they are given."""
        others: Any = list(beside) if isinstance(beside, list | tuple | Iterator) else [beside]
        if not all(isinstance(other, Benchmark) for other in others):
            raise ArgumentError(
                "beside takes benchmarks, as from Benchmark.load(path) or Benchmark.recorded()."
            )
        return draw(self, others, view="summary")

    def markdown(self, cases: bool = False) -> str:
        """The summary as Markdown, with the machine and the command; with `cases`, every case."""
        machine = "; ".join(f"{name} {value}" for name, value in self.machine.items())
        parts = [_escaped(f"{self._heading()} Measured {self.date[:10]} with: {self.command}")]
        parts += [_escaped(f"{machine}. {self.method}"), _markdown_table(*self._score_table())]
        parts += [_markdown_table(*self._case_table())] if cases else []
        return "\n\n".join([*parts, *map(_escaped, self._remarks())])

    def save(self, path: storage.PathLike) -> Path:
        stored = vars(self) | {"outcomes": [outcome._to_json() for outcome in self.outcomes]}
        del stored["is_recorded"]
        return storage.save(path, *_FORMAT, stored)

    @classmethod
    def load(cls, path: storage.PathLike) -> Self:
        def read(stored: dict[str, Any]) -> Any:
            texts = "device", "device_kind", "peers_on", "date", "command", "method"
            return cls(
                **{name: str(stored[name]) for name in texts},  # type: ignore[arg-type]
                gflops=float(stored["gflops"]),
                gbytes_per_s=float(stored["gbytes_per_s"]),
                machine=dict(stored["machine"]),
                planned=int(stored["planned"]),
                outcomes=tuple(map(Outcome._from_json, stored["outcomes"])),
                variant=str(stored.get("variant", "tuned")),
            )

        return storage.load(path, *_FORMAT, read)

    @classmethod
    def recorded(cls) -> list[Self]:
        """The results that ship with clkit. Tables and figures label them as recorded."""
        paths = sorted(_RECORDED.glob("*.json"))
        return [replace(cls.load(path), is_recorded=True) for path in paths]

    def _heading(self) -> str:
        ceilings = f"{self.gflops:,.0f} GFLOP/s and {self.gbytes_per_s:,.0f} GB/s"
        return f"{self.label}: ceilings of {ceilings}."

    def _remarks(self) -> list[str]:
        remarks = [f"Failed: {outcome!r}" for outcome in self.failures]
        lost = (note for o in self.outcomes for note in o.notes if note.startswith("Left out"))
        remarks += dict.fromkeys(lost)
        spans = [high / low for low, high in filter(None, (o.interval for o in self.outcomes))]
        if spans and median(spans) > _WIDEST_USUAL_INTERVAL:
            remarks.append(
                "The intervals are wide, as on a busy machine: trust these figures little."
            )
        if len(self) < self.planned:
            remarks.append(f"The run was cut short, after {len(self)} of {self.planned} cases.")
        absent = [name for name in ("torch", "onnxruntime") if name not in self.machine]
        if absent and self.peers_on == "cpu":
            remarks.append(f"Not installed, so not among the peers: {', '.join(absent)}.")
        if self.peers_on != self.device_kind:
            remarks.append("All peers but CLBlast ran on the CPU, so the targets do not apply.")
        return remarks

    def _score_table(self) -> Table:
        rows = [
            [
                row.title,
                f"{row.cases}" + (f", {row.failed} failed" if row.failed else ""),
                f"{row.mean:.2f}×" if row.mean else "–",
                f"{row.worst:.2f}× ({row.worst_case})" if row.worst else "–",
                format_error(row.relative_error),
                row.target or "–",
                {True: "yes", False: "no", None: "–"}[row.met],
            ]
            for row in self.scores
        ]
        return ["layers", "cases", "speed-up", "worst", "error", "target", "met"], rows

    def _case_table(self) -> Table:
        rows = [outcome._cells() for outcome in self.outcomes]
        header = [name for name in _COLUMNS if any(name in row for row in rows)]
        return header, [[row.get(name, "") for name in header] for row in rows]

    def __repr__(self) -> str:
        return "\n".join([self._heading(), text_table(*self._score_table()), *self._remarks()])

    def _repr_html_(self) -> str:
        summary = html_table(*self._score_table(), " ".join([self._heading(), *self._remarks()]))
        cases = html_table(*self._case_table())
        return f"{summary}<details><summary>Every case</summary>{cases}</details>"


def _markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(_escaped, line))} |" for line in lines)


def _escaped(text: str) -> str:
    return " ".join(text.split()).translate({ord(mark): f"\\{mark}" for mark in "\\`*[]<|$"})
