"""Where a token's time goes, against the time that reading its weights must take."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from clkit._display import Table, Tabular, format_bytes, format_seconds
from clkit._drawing import Figure, draw
from clkit.runtime.executor import Run

BETWEEN = "between launches"


class Stage(NamedTuple):
    """All the launches of one kind. `bytes` counts their weights, or for attention the cache."""

    name: str
    launches: int
    seconds: float
    bytes: int


@dataclass(frozen=True, repr=False)
class TokenProfile(Tabular):
    """`gbytes_per_s` is the device's memory roof, as a copy measures it.

    `fused_seconds` is a token's time with the stages fused into fewer launches, if they can be.
    """

    stages: tuple[Stage, ...]
    gbytes_per_s: float
    fused_seconds: float | None = None

    @property
    def seconds(self) -> float:
        return sum(stage.seconds for stage in self.stages)

    @property
    def least_seconds(self) -> float:
        """How long the bytes alone take, at the roof."""
        return sum(stage.bytes for stage in self.stages) / self.gbytes_per_s / 1e9

    def plot(self) -> Figure:
        """A bar for each stage, with the time that its bytes need at the roof."""
        return draw(self)

    def _summary(self) -> str:
        took, least = format_seconds(self.seconds), format_seconds(self.least_seconds)
        if self.fused_seconds is not None:
            took = f"{format_seconds(self.fused_seconds)}, or {took} with a launch for each layer"
        return f"A token takes {took}. At {self.gbytes_per_s:.0f} GB/s, its bytes need {least}."

    def _table(self) -> Table:
        rows = [
            [name, count or "", format_seconds(seconds), format_bytes(size) if size else ""]
            for name, count, seconds, size in self.stages
        ]
        return ["stage", "launches", "time", "bytes"], rows


def by_stage(runs: Sequence[Run], names: Sequence[str], sizes: Sequence[int]) -> tuple[Stage, ...]:
    """Medians over the runs. What the host waited beyond the launches is a stage too."""
    seconds, stages = np.array([run.launch_seconds for run in runs]), []
    for name in dict.fromkeys(names):
        own = np.array(names) == name
        took = float(np.median(seconds[:, own].sum(axis=1)))
        stages.append(Stage(name, int(own.sum()), took, int(np.array(sizes)[own].sum())))
    gaps = np.array([run.wall_seconds for run in runs]) - seconds.sum(axis=1)
    return *stages, Stage(BETWEEN, 0, float(np.median(gaps)), 0)
