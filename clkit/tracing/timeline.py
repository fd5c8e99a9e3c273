"""The barriers, async copies and waits of each work-group. Each is one tick of its clock."""

from typing import NamedTuple

import numpy as np

from clkit.interpreter.record import Meeting, Site

NEVER = np.iinfo(np.int32).max
FENCES = {"local": 1, "global": 2, "image": 4}


class Copy(NamedTuple):
    """The ticks between which an async copy is under way, for each of some accesses."""

    issued: np.ndarray
    waited: np.ndarray


class Timeline:
    """`teams` numbers the work-group of each meeting's slots, or else the sub-group."""

    def __init__(
        self, meetings: list[Meeting], sites: list[Site], teams: list[np.ndarray], count: int
    ) -> None:
        lengths, nothing = [len(some) for some in teams], np.zeros(0, np.int64)
        team = np.concatenate([nothing, *teams])
        order = np.argsort(team, kind="stable")
        self.group = team[order]
        self.site = np.repeat(np.array([m.site for m in meetings], int), lengths)[order]
        step = np.repeat(np.array([m.step for m in meetings], int), lengths)[order]
        value = np.concatenate([nothing, *(np.int64(m.values) for m in meetings)])[order]
        self._moments = self.group << 32 | step
        self._first = np.searchsorted(self.group, np.arange(count + 1 if meetings else 1))

        def is_a(*actions: str) -> np.ndarray:
            return np.array([site.action in actions for site in sites], bool)[self.site]

        is_barrier = is_a("barrier", "sub-group barrier")
        fences = [is_barrier & (value & flag > 0) for flag in FENCES.values()]
        self._passed = np.zeros((len(FENCES) + 1, len(order) + 1), np.int32)
        np.cumsum([*fences, is_barrier], axis=1, out=self._passed[:, 1:])

        # A copy ends at the first later wait for its event.
        self.copies, waits = np.flatnonzero(is_a("copy")), np.flatnonzero(is_a("wait"))
        self.waited = np.full(len(order) + 1, NEVER)
        if len(self.copies):
            events = np.unique(self.group << 32 | value & 0xFFFFFFFF, return_inverse=True)[1]
            keys = events << 32 | np.arange(len(order))
            ends = np.append(np.sort(keys[waits]), -1)
            found = ends[np.searchsorted(ends[:-1], keys[self.copies])]
            tick = (found & 0xFFFFFFFF) - self._first[self.group[self.copies]] + 1
            self.waited[self.copies] = np.where(found >> 32 == events[self.copies], tick, NEVER)

    def __len__(self) -> int:
        return len(self.group)

    def tick(self, group: np.ndarray, step: np.ndarray) -> np.ndarray:
        """How many of its meetings a group had been to, at a step."""
        if not len(self):
            return np.zeros_like(group)
        moments = np.int64(group) << 32 | step
        return np.searchsorted(self._moments, moments, "right") - self._first[group]

    def epoch(self, group: np.ndarray, tick: np.ndarray, space: str | None = None) -> np.ndarray:
        """How many barriers came before a tick: all, or only those that fence `space`."""
        if not len(self):
            return tick
        passed, first = self._passed[(*FENCES, None).index(space)], self._first[group]
        return passed[first + tick] - passed[first]

    def copy(self, group: np.ndarray, tick: np.ndarray) -> Copy:
        return Copy(tick, self.waited[self._first[group] + tick - 1 if len(self) else tick])
