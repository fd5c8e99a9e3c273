"""Count a loop's turns, and notice when it can never end.

A loop is endless for a lane if the variables that steer it come back to what they were. Where
memory steers it, the whole machine has to stand still, since another lane may yet write there.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter.lanes import Lanes
from clkit.interpreter.machine import Machine
from clkit.interpreter.stops import Overrun, Running
from clkit.interpreter.tree import Node, Variable

if TYPE_CHECKING:
    from clkit.interpreter.control import Scope

FIRST_LOOK = 64  # turns; and then at every power of two
_JUMPS = ("break", "continue", "return")
_STORES = ("assign", "update", "increment")
_IMPURE = ("dereference", "index", "member", "call", "statements", "goto", "label")
_SHARING = re.compile(r"atom|vload|vstore|group_(?!id)|shfl|async")
# The children that decide whether, or how often, the others run.
_DECIDING = {"if": 0, "switch": 0, "while": 0, "choice": 0, "otherwise": 0, "for": 1, "do_while": 1}


@dataclass
class Progress:
    turns: int = 0
    lane: int = 0
    registers: dict[Variable, np.ndarray] = field(default_factory=dict)
    lanes: Lanes | None = None  # those that were at the end of a turn, at the last look
    first_lane: object = None  # its steering variables, at the last look
    memory: list[bytes] | None = None
    stood_still_in: list[bytes] | None = None


class Loop:
    def __init__(self, node: Node, scope: "Scope | None") -> None:
        self.node, self._scope = node, scope

    def enter(self, machine: Machine) -> None:
        machine.loops[-1].pop(self, None)

    def leave(self, machine: Machine) -> None:
        progress = machine.loops[-1].get(self)
        if progress and progress.stood_still_in is None:
            del machine.loops[-1][self]

    def turn(self, machine: Machine) -> bool:
        """False if these lanes can get no further until others have run."""
        progress = machine.loops[-1].get(self) or machine.loops[-1].setdefault(self, Progress())
        progress.turns += 1
        progress.lane = machine.lanes.index[0]
        if machine.allowance.is_spent:
            raise Overrun("time")
        if progress.lanes:
            return self._compare(machine, progress)
        if progress.turns < FIRST_LOOK:
            return True
        # All lanes are compared a turn after each look. One is watched for longer cycles too.
        state = None if self._steering is None else self._first_lane(machine)
        if state and state == progress.first_lane:
            raise Overrun("endless", self.running(machine, progress))
        if not progress.turns & progress.turns - 1:
            progress.first_lane = state
            watched = machine.registers if self._steering is None else self._steering
            progress.registers = {v: machine.registers[v].whole().copy() for v in watched}
            progress.lanes = machine.lanes
        return True

    def _first_lane(self, machine: Machine) -> list[object]:
        values = (machine.registers[v].read(machine.lanes) for v in self._steering or ())
        return [machine.lanes.index[0], *((x[..., 0] if x.ndim else x).tobytes() for x in values)]

    def _compare(self, machine: Machine, progress: Progress) -> bool:
        lanes = machine.lanes
        assert progress.lanes is not None
        same = progress.lanes.mask[lanes.index]
        for variable, before in progress.registers.items():
            bits = f"u{before.itemsize}"  # A NaN is the same as itself.
            equal = before.view(bits) == machine.registers[variable].whole().view(bits)
            same &= np.atleast_2d(equal)[:, lanes.index].all(axis=0)
        if self._steering is not None and same.any():
            progress.lane = lanes.index[same.argmax()]
            raise Overrun("endless", self.running(machine, progress))
        is_still = bool(same.all()) and lanes is progress.lanes
        memory = (
            [region.contents.data.tobytes() for region in machine.regions] if is_still else None
        )
        if is_still and progress.memory is None:
            progress.memory = memory
            return True
        is_still = is_still and memory == progress.memory
        progress.registers, progress.lanes, progress.memory = {}, None, None
        if is_still:
            if progress.stood_still_in == memory:
                raise Overrun("endless", self.running(machine, progress))
            progress.stood_still_in, progress.turns = memory, FIRST_LOOK - 2
        return not is_still

    def running(self, machine: Machine, progress: Progress) -> Running:
        scope, visible = self._scope, []
        while scope:
            visible.append(scope.variable)
            scope = scope.outer
        tested = [node.detail for node in self._test.walk() if node.kind == "variable"]
        shown = [*tested, *(v for v, _ in self._dependencies if v), *(self._steering or ())]
        if self.node.kind == "goto":
            shown = [variable for variable in reversed(visible) if variable.type.kind != "pointer"]
        variables = {
            variable.name: machine.registers[variable].whole()[..., progress.lane].copy()[()]
            for variable in shown
            if variable in visible and not variable.in_memory and variable.type.kind != "pointer"
        }
        slot = machine.batch.first + int(progress.lane)
        return Running(self.node, progress.turns, slot, variables)

    @property
    def _test(self) -> Node:
        return (
            self.node if self.node.kind == "goto" else self.node.children[_DECIDING[self.node.kind]]
        )

    @cached_property
    def _dependencies(self) -> list[tuple[Variable | None, list[Node]]]:
        """For each variable that the loop sets, what decides its value. None is the path taken."""
        repeated = self.node.children[self.node.kind == "for" :]
        return [(None, [self._test]), *(pair for part in repeated for pair in _effects(part, []))]

    @cached_property
    def _steering(self) -> list[Variable] | None:
        """The variables that alone decide whether a lane leaves, or None if more does."""
        if any(node.kind in ("goto", "label") for node in self.node.walk()):
            return None
        steering: list[Variable | None] = [None]
        for wanted in steering:
            deciders = (
                n for target, nodes in self._dependencies if target is wanted for n in nodes
            )
            for node in (inner for decider in deciders for inner in decider.walk()):
                if node.kind in _IMPURE or (
                    node.kind == "builtin" and _SHARING.search(node.detail)
                ):
                    return None
                if node.kind == "variable" and node.detail.in_memory:
                    return None
                if node.kind == "variable" and node.detail not in steering:
                    steering.append(node.detail)
        return [variable for variable in steering if variable]


def _effects(node: Node, guards: list[Node]) -> Iterator[tuple[Variable | None, list[Node]]]:
    if node.kind in _JUMPS:
        yield None, guards
    elif node.kind == "declare":
        yield node.detail, [node, *guards]
    elif node.kind in _STORES:
        target = node.children[0].bare
        while target.kind == "swizzle":
            target = target.children[0].bare
        if target.kind == "variable":
            yield target.detail, [node, *guards]
    deciding = (
        0 if node.kind == "binary" and node.detail in ("&&", "||") else _DECIDING.get(node.kind)
    )
    inner = guards if deciding is None else [*guards, node.children[deciding]]
    for child in node.children:
        yield from _effects(child, inner)


def busiest(machine: Machine) -> Running | None:
    """Of the loops under way, the one that has taken the most turns."""
    running = [pair for loops in machine.loops for pair in loops.items()]
    if not running:
        return None
    loop, progress = max(running, key=lambda pair: pair[1].turns)
    return loop.running(machine, progress)
