"""Control flow: a function's body as a list of instructions, and lanes that move along it.

Where lanes disagree at a branch they part, and each set waits at its own instruction. The set
that is furthest behind always runs next, so they join again where their paths do. That one rule
serves if, loops, switch, break, return and goto, and it is how a GPU runs a warp.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from clkit.interpreter.lanes import Lanes, widened
from clkit.interpreter.loops import Loop
from clkit.interpreter.machine import Evaluate, Machine, verdict
from clkit.interpreter.stops import Divergence
from clkit.interpreter.tree import Node

BARRIERS = ("barrier", "work_group_barrier")
# Exchanges that a lane loses in a row before it queues, and before it is taken to face a lock.
QUEUED, LOCKED_OUT = 2, 4


@dataclass(eq=False)
class Label:
    at: int = -1


class Move(NamedTuple):
    """Lanes that are `held` go on only when no others can: at a barrier, or spinning on a lock."""

    to: Label
    lanes: Lanes
    held: str = ""


# An instruction sends all its lanes on to the next (None), or to a label, or parts them.
Going = Label | list[Move] | None


class Instruction:
    """It has a `node` if a statement starts here. `calls` are those that were written out."""

    node: Node | None = None
    calls: tuple[int, ...] = ()
    at: int

    def run(self, machine: Machine) -> Going:
        raise NotImplementedError

    def part(self, lanes: Lanes, chosen: np.ndarray, others: Label) -> Going:
        """The chosen lanes go on, and the others jump."""
        agreed = verdict(chosen)
        if agreed is not None:
            return None if agreed else others
        return [Move(Label(self.at + 1), lanes.where(chosen)), Move(others, lanes.where(~chosen))]


@dataclass
class Do(Instruction):
    effects: Sequence[Evaluate] = ()
    then: Label | None = None

    def run(self, machine: Machine) -> Going:
        for effect in self.effects:
            effect(machine)
        return self.then


@dataclass
class Branch(Instruction):
    holds: Evaluate
    otherwise: Label

    def run(self, machine: Machine) -> Going:
        return self.part(machine.lanes, self.holds(machine), self.otherwise)


@dataclass
class Switch(Instruction):
    subject: Evaluate
    default: Label
    cases: list[tuple[np.generic, np.generic, Label]] = field(default_factory=list)

    def run(self, machine: Machine) -> Going:
        lanes = machine.lanes
        values = widened(self.subject(machine), lanes.count)
        ways = [(to, (low <= values) & (values <= high)) for low, high, to in self.cases]
        rest = ~np.any([chosen for _, chosen in ways] or [values != values], axis=0)
        ways.append((self.default, rest))
        return [Move(to, lanes.where(chosen)) for to, chosen in ways if chosen.any()]


@dataclass
class Barrier(Instruction):
    effect: Evaluate

    def run(self, machine: Machine) -> Going:
        lanes = machine.lanes
        if lanes.in_whole_groups:
            return self.effect(machine)
        whole = (lanes.attendance == machine.batch.group_size)[widened(lanes.group, lanes.count)]
        moves = [Move(Label(self.at), lanes.where(~whole), "barrier")]
        if whole.any():
            machine.lanes = lanes.where(whole)
            self.effect(machine)
            moves.append(Move(Label(self.at + 1), machine.lanes))
        return moves


@dataclass
class Edge(Instruction):
    """The way into a loop, or out of it."""

    loop: Loop
    enters: bool

    def run(self, machine: Machine) -> Going:
        (self.loop.enter if self.enters else self.loop.leave)(machine)
        return None


@dataclass
class Turn(Instruction):
    """The jump back to a loop's head."""

    code: "Code"
    loop: Loop
    head: Label

    def run(self, machine: Machine) -> Going:
        if not self.loop.turn(machine):
            return [Move(self.head, machine.lanes, "spinning")]
        return machine.go_round(self)


class Retry(Turn):
    """The turn of a loop that repeats an atomic exchange. Lanes that keep losing join the queue."""

    def run(self, machine: Machine) -> Going:
        lanes = machine.lanes
        if not self.loop.turn(machine):
            return [Move(self.head, lanes, "spinning")]
        going = self.part(lanes, machine.losses[lanes.index] >= QUEUED, self.head)
        return machine.go_round(self) if going is self.head else going


@dataclass
class Queue(Instruction):
    """One lane for each address tries again. If all did, n lanes would take n²/2 attempts."""

    head: Label

    def run(self, machine: Machine) -> Going:
        lanes = machine.lanes
        first = np.unique(machine.contested[lanes.index], return_index=True)[1]
        waits = np.ones(lanes.count, bool)
        waits[first] = machine.losses[lanes.index[first]] >= LOCKED_OUT
        if waits.all():  # Whoever holds the lock has to run first.
            machine.losses[lanes.index[first]] = LOCKED_OUT - 1
            return [Move(Label(self.at), lanes, "spinning")]
        rest = [Move(Label(self.at), lanes.where(waits))] if waits.any() else []
        return [Move(self.head, lanes.where(~waits)), *rest]


class Code(list[Instruction]):
    def run(self, machine: Machine) -> None:
        entered, calls = machine.lanes, machine.calls
        waiting: dict[int, Lanes] = {0: entered}
        held: dict[tuple[str, int], Lanes] = {}
        machine.loops.append({})
        while waiting or held:
            if not waiting:
                waiting = self._release(machine, held)
            at = min(waiting)
            machine.lanes = lanes = waiting.pop(at)
            if held and ("barrier", at) in held:
                machine.lanes = lanes = lanes | held.pop(("barrier", at))
            stop, moves = min(waiting, default=len(self)), None
            while at < stop and moves is None:
                instruction = self[at]
                machine.calls = calls + instruction.calls
                if instruction.node is not None:
                    machine.begin(instruction.node)
                going = instruction.run(machine)
                if going is None:
                    at += 1
                    stop = at if held and ("barrier", at) in held else stop
                elif isinstance(going, Label):
                    at = going.at
                    stop = at if held else stop
                else:
                    moves = going
            for to, some, why in [Move(Label(at), lanes)] if moves is None else moves:
                if why:
                    held[why, to.at] = held[why, to.at] | some if (why, to.at) in held else some
                elif to.at < len(self):
                    waiting[to.at] = waiting[to.at] | some if to.at in waiting else some
        machine.loops.pop()
        machine.lanes, machine.calls = entered, calls

    def _release(self, machine: Machine, held: dict[tuple[str, int], Lanes]) -> dict[int, Lanes]:
        if spinning := [key for key in held if key[0] == "spinning"]:
            return {at: held.pop((why, at)) for why, at in spinning}
        # Every other lane has finished, so these will wait for ever.
        size = machine.batch.group_size
        first = min(int(lanes.index[0]) for lanes in held.values()) // size * size
        stuck = [
            (self[at], lanes.mask[first : first + size]) for (_, at), lanes in sorted(held.items())
        ]
        *others, (barrier, came) = [pair for pair in stuck if pair[1].any()]
        assert barrier.node is not None
        other = others[0][0].node if others else None
        raise Divergence(barrier.node, machine.batch.first + first, came, other=other)
