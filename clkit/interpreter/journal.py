"""A work-group's run as a list of statements and of what each changed, to be played both ways."""

from typing import Any, NamedTuple

import numpy as np

from clkit.interpreter.lanes import Value
from clkit.interpreter.machine import Machine, Part
from clkit.interpreter.record import Site
from clkit.interpreter.stops import Overrun
from clkit.interpreter.tree import Node, Variable

MAX_BYTES = 2**28  # of changed values


class Moment(NamedTuple):
    """Just before a statement. `changes` and `printed` count what has happened by then."""

    node: Node
    active: np.ndarray
    depth: int  # of calls
    changes: int
    printed: int


class Change(NamedTuple):
    array: np.ndarray
    places: Any
    old: Value
    new: Value


class Journal:
    """The variables here, and the launch's regions, stand as they did at the moment last sought."""

    def __init__(self, most_moments: int) -> None:
        self.most_moments = most_moments
        self.moments: list[Moment] = []
        self.changes: list[Change] = []
        self.values: dict[Variable, np.ndarray] = {}
        self.unset: dict[Variable, np.ndarray] = {}
        self.nbytes = self._applied = 0

    def note(self, array: np.ndarray, places: Any, old: Value) -> None:
        self.changes.append(Change(array, places, old, array[places].copy()))
        self._applied += 1
        self.nbytes += 2 * old.nbytes

    def seek(self, moment: int) -> None:
        """Past the last moment is the end."""
        wanted = self.moments[moment].changes if moment < len(self.moments) else len(self.changes)
        for array, places, old, _ in reversed(self.changes[wanted : self._applied]):
            array[places] = old
        for array, places, _, new in self.changes[self._applied : wanted]:
            array[places] = new
        self._applied = wanted


class JournalMachine(Machine):
    def __init__(self, *arguments: Any, journal: Journal) -> None:
        super().__init__(*arguments)
        self.journal = journal

    def begin(self, node: Node) -> None:
        journal = self.journal
        if len(journal.moments) >= journal.most_moments or journal.nbytes > MAX_BYTES:
            raise Overrun("recording")
        so_far = len(journal.changes), len(self.record.printed)
        journal.moments.append(Moment(node, self.lanes.mask, 1 + len(self.calls), *so_far))
        super().begin(node)

    def write(self, node: Node, variable: Variable, value: Value) -> None:
        super().write(node, variable, value)
        self._set(variable, value, False)

    def forget(self, node: Node, variable: Variable) -> None:
        if not variable.in_memory:
            self._set(variable, variable.type.zero, True)
        self._around(self._copies(variable), super().forget, node, variable)

    def clear(self, variable: Variable) -> None:
        self._around(self._copies(variable), super().clear, variable)

    def store(self, site: Site, parts: list[Part], value: Value) -> None:
        touched = []
        for _, region, places in parts:
            region.own()
            shape = f"u{site.type.dtype.itemsize}"
            arrays = filter(None, (region.contents, region.unset))
            touched += [(array.view(np.dtype(shape)), places) for array in arrays]
        self._around(touched, super().store, site, parts, value)

    def _copies(self, variable: Variable) -> list[tuple[np.ndarray, Any]]:
        if not variable.in_memory or not (region := self.region_of(variable)).unset:
            return []
        arrays = region.contents, region.unset
        return [(array.data.reshape(-1, region.stride), self.lanes.index) for array in arrays]

    def _around(self, touched: list[tuple[np.ndarray, Any]], action: Any, *arguments: Any) -> None:
        before = [array[places].copy() for array, places in touched]
        action(*arguments)
        for (array, places), old in zip(touched, before, strict=True):
            self.journal.note(array, places, old)

    def _set(self, variable: Variable, value: Value, unset: bool) -> None:
        journal, places = self.journal, (..., self.lanes.index)
        if variable not in journal.values:
            c_type = variable.type
            journal.values[variable] = np.zeros((*c_type.rows, self.batch.width), c_type.dtype)
            journal.unset[variable] = np.ones(self.batch.width, bool)
        for array, new in ((journal.values[variable], value), (journal.unset[variable], unset)):
            old, array[places] = array[places], new
            journal.note(array, places, old)
