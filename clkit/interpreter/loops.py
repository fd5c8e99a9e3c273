"""Count a loop's turns, and notice when it can never end.

A loop is endless for a lane if the variables that steer it come back to what they were. Where
memory steers it, all its lanes have to stand still, and twice: others may yet write there.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clkit.interpreter.lanes import Lanes
from clkit.interpreter.machine import Machine
from clkit.interpreter.memory import HALF_REGION, REGION_SHIFT
from clkit.interpreter.steering import Steering
from clkit.interpreter.stops import Overrun, Running
from clkit.interpreter.tree import Node, Scope, Variable

FIRST_LOOK = 64  # turns; and then at every power of two
_NUMBERS = ("scalar", "vector")
_GLANCE = 16  # turns between comparisons with the last look


@dataclass
class Progress:
    started: int  # statements that had run by the first turn
    turns: int = 0
    lane: int = 0
    # At the last look: who was there, the values that matter, and those of the first lane.
    lanes: Lanes | None = None
    registers: dict[Variable, np.ndarray] = field(default_factory=dict)
    first_lane: list[object] | None = None
    glances: int = 0
    regions: set[int] = field(default_factory=set)
    memory: list[bytes] | None = None
    stood_still_in: list[bytes] | None = None


class Loop:
    def __init__(self, node: Node, scope: Scope | None) -> None:
        self.node, self._scope = node, scope

    @cached_property
    def steering(self) -> Steering:
        return Steering(self.node)

    def enter(self, machine: Machine) -> None:
        machine.loops[-1].pop(self, None)

    def leave(self, machine: Machine) -> None:
        progress = machine.loops[-1].get(self)
        if progress and progress.stood_still_in is None:
            del machine.loops[-1][self]

    def turn(self, machine: Machine) -> bool:
        """False if these lanes can get no further until others have run."""
        loops = machine.loops[-1]
        progress = loops.get(self) or loops.setdefault(self, Progress(machine.allowance.used))
        turns = progress.turns = progress.turns + 1
        progress.lane = machine.lanes.index[0]
        machine.allowance.check()
        if turns < FIRST_LOOK or turns % _GLANCE:
            return True
        goes_on = progress.lanes is None or self._glance(machine, progress)
        if goes_on and not turns & turns - 1:
            self._look(machine, progress)
        return goes_on

    def _look(self, machine: Machine, progress: Progress) -> None:
        steering = self.steering
        watched, progress.regions = steering.variables, _regions(machine, steering.reads)
        if not steering.is_known or progress.regions & _regions(machine, steering.writes):
            watched, progress.regions = list(machine.registers), set(range(len(machine.regions)))
        progress.registers = {v: machine.registers[v].whole().copy() for v in watched}
        progress.lanes, progress.glances, progress.memory = machine.lanes, 0, None
        progress.first_lane = _first_lane(machine, progress)

    def _glance(self, machine: Machine, progress: Progress) -> bool:
        """All lanes are compared once after each look. One is watched for longer cycles too."""
        lanes = machine.lanes
        progress.glances += 1
        if progress.glances > 1 and _first_lane(machine, progress) != progress.first_lane:
            return True
        assert progress.lanes is not None
        same = progress.lanes.mask[lanes.index]
        for variable, before in progress.registers.items():
            bits = f"u{before.itemsize}"  # A NaN is the same as itself.
            equal = before.view(bits) == machine.registers[variable].whole().view(bits)
            same &= np.atleast_2d(equal)[:, lanes.index].all(axis=0)
        if not progress.regions and same.any():
            progress.lane = lanes.index[same.argmax()]
            raise Overrun("endless", self.running(machine, progress))
        if not (same.all() and lanes is progress.lanes):
            return True

        memory = [machine.regions[n].contents.data.tobytes() for n in sorted(progress.regions)]
        before_that, progress.memory = progress.memory, memory
        if before_that is not None:
            progress.lanes = progress.memory = None
        if before_that != memory:
            return True
        if progress.stood_still_in == memory:
            raise Overrun("endless", self.running(machine, progress))
        progress.stood_still_in, progress.turns = memory, FIRST_LOOK - _GLANCE
        return False

    def running(self, machine: Machine, progress: Progress) -> Running:
        scope, visible = self._scope, []
        while scope:
            visible.append(scope.variable)
            scope = scope.outer
        shown = visible[::-1] if self.node.kind == "goto" else self.steering.shown
        variables = {
            variable.name: machine.registers[variable].whole()[..., progress.lane].copy()[()]
            for variable in shown
            if variable in visible and not variable.in_memory and variable.type.kind in _NUMBERS
        }
        slot = machine.batch.first + int(progress.lane)
        return Running(self.node, progress.turns, slot, variables)


def _first_lane(machine: Machine, progress: Progress) -> list[object]:
    values = (machine.registers[v].read(machine.lanes) for v in progress.registers)
    return [machine.lanes.index[0], *((x[..., 0] if x.ndim else x).tobytes() for x in values)]


def _regions(machine: Machine, variables: set[Variable]) -> set[int]:
    """Those that some variables are, or point into."""
    pointers = [
        machine.addresses.get(v, 0) if v.in_memory else machine.registers[v].whole()
        for v in variables
    ]
    numbers = {n for some in pointers for n in np.unique(some + HALF_REGION >> REGION_SHIFT)}
    return {machine.targets[n].region.number for n in numbers & machine.targets.keys()}


def busiest(machine: Machine) -> Running | None:
    """Of the loops under way, the one that has taken the most turns."""
    running = [pair for loops in machine.loops for pair in loops.items()]
    if not running:
        return None
    loop, progress = max(running, key=lambda pair: pair[1].turns)
    return loop.running(machine, progress)
