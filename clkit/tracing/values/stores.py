"""Whether writes that race store equal values, found by running the launch again."""

from collections.abc import Collection
from functools import partial
from typing import Any

import numpy as np

from clkit.interpreter.lanes import Value, widened
from clkit.interpreter.launching import Execution
from clkit.interpreter.machine import Machine, Part
from clkit.interpreter.record import Record, Site
from clkit.interpreter.stops import Allowance
from clkit.tracing.log import Accesses
from clkit.tracing.values.replays import MAX_STATEMENTS

_MAX_WRITES = 2**18
Stored = dict[int, tuple[np.ndarray, np.ndarray]]  # by step: the slots, and each one's bytes


class _Noting(Machine):
    def __init__(self, *arguments: Any, steps: Collection[int], stored: Stored) -> None:
        super().__init__(*arguments)
        self.steps, self.stored = steps, stored

    def store(self, site: Site, parts: list[Part], value: Value) -> None:
        super().store(site, parts, value)
        if site.space != "private" and (step := len(self.record) - 1) in self.steps:
            rows = np.atleast_2d(widened(value, self.lanes.count)).T.copy()
            self.stored.setdefault(step, (self.batch.first + self.lanes.index, rows.view(np.uint8)))


def store_equal_values(table: Accesses, racing: np.ndarray) -> bool:
    """Whether all the writes of these rows' sites agree, at each place where the rows race.

    In a launch that is too long to look into, they are not taken to.
    """
    log, rows = table.log, np.flatnonzero(np.isin(table.site, table.site[racing]))
    if log.record.statements.total() > MAX_STATEMENTS or len(rows) > _MAX_WRITES:
        return False
    places = [table.offset[rows]]
    if log.regions[table.region[rows[0]]].space == "local":
        places += [table.group(rows), table.epoch(rows, "local")]
    place = np.unique(np.column_stack(places), axis=0, return_inverse=True)[1].ravel()
    is_contested = np.isin(place, place[np.isin(rows, racing)])
    rows, place = rows[is_contested], place[is_contested]

    stored: Stored = {}
    steps = table.step[rows]
    machine = partial(_Noting, steps=set(steps.tolist()), stored=stored)
    record = Record(log.record.limit)
    Execution(log.stage.call, log.before, record, Allowance()).run(log.grid.traced, machine)
    if len(stored) < len(set(steps.tolist())):
        return False
    values = np.zeros((len(rows), max(some.shape[1] for _, some in stored.values())), np.uint8)
    order = np.argsort(steps)
    for ours in np.split(order, np.flatnonzero(np.diff(steps[order])) + 1):
        slots, some = stored[int(steps[ours[0]])]
        values[ours, : some.shape[1]] = some[np.searchsorted(slots, table.slot[rows[ours]])]
    return len(np.unique(np.column_stack([place, values]), axis=0)) == len(np.unique(place))
