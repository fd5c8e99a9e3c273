"""Limits on how an answer gets its result. They are counted in a trace, never timed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from clkit.course.exercises.verdicts import Picture, picture
from clkit.source.lexing import blank_comments
from clkit.tracing import Trace
from clkit.tracing.traffic import LineTraffic


class Excess(NamedTuple):
    message: str
    draw: Picture | None = None
    buffer: str | None = None


class Budget(Protocol):
    @property
    def rule(self) -> str:
        """The limit, as a sentence for the statement."""

    def excess(self, trace: Trace) -> Excess | None:
        """How the traced kernel breaks the rule, if it does."""


@dataclass(frozen=True)
class Moves:
    """The reads of a buffer, or its writes, come to at most `times` its size."""

    buffer: str
    times: int
    write: bool = False

    @property
    def rule(self) -> str:
        if not self.times:
            return f"`{self.buffer}` is never {self._verb}."
        return f"`{self.buffer}` is {self._verb} at most {_times(self.times)} per element."

    def excess(self, trace: Trace) -> Excess | None:
        buffer, accesses = trace.plan.buffer(self.buffer), trace.accesses
        ours = accesses[(accesses["buffer"] == self.buffer) & (accesses["write"] == self.write)]
        times = ours["size"].sum() / buffer.nbytes
        if times <= self.times:
            return None

        return Excess(
            f"Yours is {self._verb} {_times(times)} per element, on {_lines(ours)}. Keep a value "
            "that is needed again in a variable, or in local memory if other work-items need it.",
            picture("plot_counts", buffer, ours, self._verb, self.times),
            self.buffer,
        )

    @property
    def _verb(self) -> str:
        return "written" if self.write else "read"


@dataclass(frozen=True)
class Shared:
    """No work-item reads more than `most` floats from an address space."""

    space: str
    most: int

    @property
    def rule(self) -> str:
        values = "value" if self.most == 1 else "values"
        return f"No work-item reads more than {self.most} {values} from {self.space} memory."

    def excess(self, trace: Trace) -> Excess | None:
        reads = trace.accesses[(trace.accesses["space"] == self.space) & ~trace.accesses["write"]]
        items = int(np.prod(trace.plan.launches[0].global_size))
        counts = np.bincount(reads["item"].astype(int), reads["size"] / 4, items)
        if counts.max() <= self.most:
            return None

        return Excess(
            f"Work-item {counts.argmax()} reads {counts.max():g}, on {_lines(reads)}. The launch "
            "lasts as long as its busiest work-item, so share the work out.",
            picture("plot_workloads", counts, self.space, self.most),
        )


@dataclass(frozen=True)
class Vectors:
    """At least three quarters of what is read from a buffer comes in loads of 16 bytes or more."""

    buffer: str

    @property
    def rule(self) -> str:
        return f"Three quarters of `{self.buffer}` is read with vector loads, of 16 bytes or more."

    def excess(self, trace: Trace) -> Excess | None:
        accesses, name = trace.accesses, trace.plan.buffer(self.buffer).name
        reads = accesses[(accesses["buffer"] == name) & ~accesses["write"]]
        narrow = reads[reads["size"] < 16]
        share = narrow["size"].sum() / max(reads["size"].sum(), 1)
        if share <= 0.25:
            return None
        return Excess(
            f"Yours reads {share:.0%} of it in smaller pieces, on {_lines(narrow)}. Take single "
            "elements only where no whole vector is left.",
            buffer=self.buffer,
        )


class Coalesced:
    """The accesses to these buffers, or with none to all global memory, waste no sector."""

    def __init__(self, *buffers: str) -> None:
        self._buffers = buffers

    @property
    def rule(self) -> str:
        what = " and ".join(f"`{name}`" for name in self._buffers) or "global memory"
        return f"Access to {what} is coalesced: each warp of 32 touches as few sectors as it could."

    def excess(self, trace: Trace) -> Excess | None:
        row = _most_wasteful(trace, "global", self._buffers)
        if row is None:
            return None
        return Excess(
            f"On line {row.line}, a warp's {'write to' if row.write else 'read of'} `{row.buffer}` "
            f"touches {row.sectors:.3g} sectors of 32 bytes where {row.fewest_sectors:.3g} would "
            "do. Give neighbouring work-items neighbouring addresses.",
            lambda: trace.warp_view(row.line, buffer=row.buffer, write=row.write).plot(),
            row.buffer,
        )


class ConflictFree:
    rule = "Local memory has no bank conflict, with 32 banks."

    def excess(self, trace: Trace) -> Excess | None:
        row = _most_wasteful(trace, "local")
        if row is None:
            return None
        return Excess(
            f"On line {row.line}, {row.conflict} work-items of a warp want different words of "
            f"`{row.buffer}` from one bank, and must take turns. Words that are a multiple of 32 "
            "apart share a bank, so change the distance between them.",
            lambda: trace.warp_view(row.line, buffer=row.buffer, write=row.write).plot(),
            row.buffer,
        )


class SinglePrecision:
    rule = "The kernel does not use `double`."

    def excess(self, trace: Trace) -> Excess | None:
        if re.search(r"\b(convert_)?double\d*\b", blank_comments(trace.plan.source)):
            return Excess("Many GPUs lack it, or are very slow at it. Use `float` alone.")
        return None


def _times(count: float) -> str:
    return {1.0: "once", 2.0: "twice"}.get(count, f"{count:.4g} times")


def _lines(accesses: np.ndarray) -> str:
    numbers = np.unique(accesses["line"]).tolist()
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers))}"


def _most_wasteful(trace: Trace, space: str, buffers: Sequence[str] = ()) -> LineTraffic | None:
    names = [trace.plan.buffer(name).name for name in buffers]  # It refuses a misspelt one.
    rows = [row for row in trace.traffic() if row.space == space and row.waste > 1]
    rows = [row for row in rows if row.buffer in names or not names]
    return max(rows, key=lambda row: row.waste, default=None)
