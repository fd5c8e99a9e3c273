"""Run some of a trace's work-groups again, this time following every value."""

from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from clkit.errors import Unsupported
from clkit.interpreter.flow import MAX_VALUES, Flow, FlowMachine
from clkit.interpreter.launching import Execution
from clkit.interpreter.memory import REGION_SHIFT
from clkit.interpreter.record import Record
from clkit.interpreter.stops import Allowance, Overrun
from clkit.tracing.cells import extremes
from clkit.tracing.log import Log
from clkit.tracing.stages import MAX_FAULTS, Region

MAX_STATEMENTS = 100_000  # Lanes in lockstep run a statement once between them.


@dataclass(frozen=True)
class Replay:
    """`places` say which of the log's work-groups ran."""

    log: Log
    places: np.ndarray
    flow: Flow
    execution: Execution

    def slots(self, slots: Any) -> Any:
        """The log's slots, for the replay's own."""
        size = self.log.grid.group_size
        return self.places[slots // size] * size + slots % size

    def tags(self, buffer: str, offsets: np.ndarray) -> np.ndarray:
        """Of some bytes of a buffer, once the launch is over."""
        return self.flow.tags_in(self.execution.buffers[buffer])[offsets]

    def target(self, pointer: int) -> tuple[Region, int]:
        number, offset = divmod(int(pointer), 1 << REGION_SHIFT)
        return self.log.regions[number], offset


class Replays:
    def __init__(self, logs: list[Log]) -> None:
        self.logs = logs
        self._run = lru_cache(maxsize=4)(_replay)
        self._depend = lru_cache(maxsize=None)(_groups_depend)
        self._writers = lru_cache(maxsize=8)(_writers)

    def of(self, log: Log, places: np.ndarray, statements: int | None = None) -> Replay:
        """At least these of the log's work-groups. If groups pass values to each other, all."""
        every = range(len(log.grid.traced))
        chosen = tuple(every if self._depend(log) else np.unique(places).tolist())
        return self._run(log, chosen, statements or MAX_STATEMENTS)

    def writers(self, log: Log, buffer: str) -> np.ndarray:
        """For each place of a buffer, the first and the last work-group to write it, or -1."""
        return self._writers(log, buffer)

    def of_writers(self, log: Log, buffer: str, offsets: np.ndarray) -> Replay | None:
        """The work-groups that wrote any of these bytes."""
        itemsize = log.stage.plan.buffer(buffer).dtype.itemsize
        places = self.writers(log, buffer)[:, offsets // itemsize]
        return self.of(log, places[places >= 0]) if (places >= 0).any() else None


def _writers(log: Log, buffer: str) -> np.ndarray:
    region = log.buffer_region(buffer)
    if region is None:
        return np.broadcast_to(-1, (2, log.stage.plan.buffer(buffer).layout.size))
    return extremes(log, region, write=True) // log.grid.group_size


def _groups_depend(log: Log) -> bool:
    """Whether one work-group touches an element that another writes."""
    for number in np.unique(log.executed(write=True)["region"]):
        if log.regions[number].space == "global":
            first, last = extremes(log, number) // log.grid.group_size
            if ((first != last) & (extremes(log, number, write=True)[1] >= 0)).any():
                return True
    return False


def _replay(log: Log, places: tuple[int, ...], most: int) -> Replay:
    chosen, size = np.array(places), log.grid.group_size
    statements = 0
    runs_here = lru_cache(None)(lambda lanes: np.isin(log.slots(lanes) // size, chosen).any())
    for (_, lanes), times in log.record.statements.items():
        statements += times if runs_here(lanes) else 0
    if statements > most:
        raise _too_long(log, f"{statements:,} statements")
    flow, record = Flow(), Record(MAX_FAULTS, faults_only=True)
    execution = Execution(
        log.stage.call, log.before, record, Allowance(statements=2 * MAX_STATEMENTS)
    )
    groups = log.grid.group(chosen * size).tolist()
    if isinstance(execution.run(groups, partial(FlowMachine, flow=flow)).stop, Overrun):
        raise _too_long(log, "more")
    return Replay(log, chosen, flow, execution)


def _too_long(log: Log, needed: str) -> Unsupported:
    return Unsupported(
        f"Values can be followed through {MAX_STATEMENTS:,} statements and {MAX_VALUES:,} values "
        f"of a launch, and this would take {needed} of {log.stage.launch.entry}. "
        "Use smaller arrays."
    )
