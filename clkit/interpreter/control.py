"""Control flow: a function's body as a list of instructions, and lanes that move along it.

Where lanes disagree at a branch they part, and each set waits at its own instruction. The set
that is furthest behind always runs next, so they join again where their paths do. That one rule
serves if, loops, switch, break, return and goto, and it is how a GPU runs a warp.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from clkit.interpreter import places
from clkit.interpreter.expressions import condition
from clkit.interpreter.initialisers import initialise
from clkit.interpreter.lanes import Lanes, widened
from clkit.interpreter.loops import Loop
from clkit.interpreter.machine import Evaluate, Machine, verdict
from clkit.interpreter.stops import Divergence
from clkit.interpreter.tree import Node, Refusal, Variable

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

BARRIERS = ("barrier", "work_group_barrier")


@dataclass(eq=False)
class Label:
    at: int = -1


class Move(NamedTuple):
    """Lanes that are `held` go on only when no others can: at a barrier, or spinning on a lock."""

    to: Label
    lanes: Lanes
    held: str = ""


# An instruction sends all its lanes on to the next (None), or to a label, or parts them.
Run = Callable[[Machine], Label | list[Move] | None]


class Scope(NamedTuple):
    variable: Variable
    outer: "Scope | None"


@dataclass
class _Switch:
    cases: list[tuple[np.generic, np.generic, Label]] = field(default_factory=list)
    default: Label | None = None


class Code:
    """`result` takes what is returned. An instruction has a node if a statement starts there."""

    def __init__(self, compiler: "Compiler", result: Variable, scope: Scope | None) -> None:
        self.compiler, self.result, self.scope = compiler, result, scope
        self.instructions: list[tuple[Node | None, Run]] = []
        self.end = Label()
        self._labels: dict[str, Label] = {}
        self._breaks: list[Label] = []
        self._continues: list[Label] = []
        self._switches: list[_Switch] = []

    def run(self, machine: Machine) -> None:
        instructions, entered = self.instructions, machine.lanes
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
            stop, moves = min(waiting, default=len(instructions)), None
            while at < stop and moves is None:
                node, instruction = instructions[at]
                if node is not None:
                    machine.begin(node)
                going = instruction(machine)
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
                elif to.at < len(instructions):
                    waiting[to.at] = waiting[to.at] | some if to.at in waiting else some
        machine.loops.pop()
        machine.lanes = entered

    def _release(self, machine: Machine, held: dict[tuple[str, int], Lanes]) -> dict[int, Lanes]:
        if spinning := [key for key in held if key[0] == "spinning"]:
            return {at: held.pop((why, at)) for why, at in spinning}
        # Every other lane has finished, so these will wait for ever.
        size = machine.batch.group_size
        first = min(int(lanes.index[0]) for lanes in held.values()) // size * size
        stuck = [
            (self.instructions[at][0], lanes.mask[first : first + size])
            for (_, at), lanes in sorted(held.items())
        ]
        *others, (node, came) = [pair for pair in stuck if pair[1].any()]
        assert node is not None
        other = others[0][0] if others else None
        raise Divergence(node, machine.batch.first + first, came, other=other)

    def fall_off(self, node: Node) -> None:
        """What is returned for lanes that meet no `return`."""
        write = places.InRegister(node, self.result).writer(node)
        self._emit(None, lambda machine: write(machine, machine.undefined(node, node.type)))

    def finish(self) -> "Code":
        self._mark(self.end)
        return self

    def add(self, node: Node) -> None:
        getattr(self, f"_{node.kind}", self._expression)(node)

    def _emit(self, node: Node | None, run: Run) -> None:
        if node is not None:
            self.compiler.scopes[node] = self.scope
        self.instructions.append((node, run))

    def _do(self, node: Node, *effects: Evaluate, then: Label | None = None) -> None:
        def run(machine: Machine) -> Label | None:
            for effect in effects:
                effect(machine)
            return then

        self._emit(node, run)

    def _mark(self, label: Label) -> Label:
        label.at = len(self.instructions)
        return label

    def _unless(self, test: Node, otherwise: Label) -> None:
        holds, following = condition(self.compiler, test), Label()

        def run(machine: Machine) -> Label | list[Move] | None:
            agreed = verdict(chosen := holds(machine))
            if agreed is not None:
                return None if agreed else otherwise
            lanes = machine.lanes
            return [Move(following, lanes.where(chosen)), Move(otherwise, lanes.where(~chosen))]

        self._emit(test, run)
        self._mark(following)

    def _nothing(self, node: Node) -> None:
        """A part of a `for` that was left out."""

    def _expression(self, node: Node) -> None:
        effect = self.compiler.value(node)
        if node.kind != "builtin" or node.detail not in BARRIERS:
            return self._do(node, effect)
        here, following = self._mark(Label()), Label()

        def run(machine: Machine) -> list[Move] | None:
            lanes = machine.lanes
            if lanes.in_whole_groups:
                return effect(machine)
            whole = (lanes.attendance == machine.batch.group_size)[
                widened(lanes.group, lanes.count)
            ]
            moves = [Move(here, lanes.where(~whole), "barrier")]
            if whole.any():
                machine.lanes = lanes.where(whole)
                effect(machine)
                moves.append(Move(following, machine.lanes))
            return moves

        self._emit(node, run)
        self._mark(following)
        return None

    def _block(self, node: Node) -> None:
        scope = self.scope
        for child in node.children:
            self.add(child)
        self.scope = scope

    def _declarations(self, node: Node) -> None:
        effects: list[Evaluate] = []
        for child in node.children:
            self.compiler.uses(child.detail)
            if child.detail.space == "private":
                effects += self._declaration(child, child.detail)
        if effects:
            self._do(node, *effects)
        for child in node.children:
            self.scope = Scope(child.detail, self.scope)

    def _declaration(self, node: Node, variable: Variable) -> Iterator[Evaluate]:
        if variable.starts_unset:
            yield lambda machine: machine.forget(node, variable)
        if variable.initialiser:
            yield initialise(self.compiler, node, variable, variable.initialiser)

    def _if(self, node: Node) -> None:
        test, body, *otherwise = node.children
        other, end = Label(), Label()
        self._unless(test, other)
        self.add(body)
        if otherwise:
            self._emit(None, lambda machine: end)
        self._mark(other)
        for statement in otherwise:
            self.add(statement)
        self._mark(end)

    def _for(self, node: Node) -> None:
        scope, (start, test, increment, body) = self.scope, node.children
        self.add(start)
        self._loop(node, test, body, increment, None)
        self.scope = scope

    def _while(self, node: Node) -> None:
        self._loop(node, node.children[0], node.children[1], None, None)

    def _do_while(self, node: Node) -> None:
        self._loop(node, None, node.children[0], None, node.children[1])

    def _loop(
        self,
        node: Node,
        before: Node | None,
        body: Node,
        increment: Node | None,
        after: Node | None,
    ) -> None:
        loop, again, end = Loop(node, self.scope), Label(), Label()
        self._emit(None, loop.enter)
        head = self._mark(Label())
        if before and before.kind != "nothing":
            self._unless(before, end)
        self._breaks.append(end)
        self._continues.append(again)
        self.add(body)
        del self._breaks[-1], self._continues[-1]
        self._mark(again)
        if increment:
            self.add(increment)
        if after:
            self._unless(after, end)
        self._emit(None, _turning(loop, head))
        self._mark(end)
        self._emit(None, loop.leave)

    def _switch(self, node: Node) -> None:
        subject, body = node.children
        value, switch, end = self.compiler.value(subject), _Switch(), Label()

        def run(machine: Machine) -> list[Move]:
            lanes = machine.lanes
            values = widened(machine.plain(subject, value(machine), "branch"), lanes.count)
            ways = [(to, (low <= values) & (values <= high)) for low, high, to in switch.cases]
            rest = ~np.any([chosen for _, chosen in ways] or [values != values], axis=0)
            ways.append((switch.default or end, rest))
            return [Move(to, lanes.where(chosen)) for to, chosen in ways if chosen.any()]

        self._emit(subject, run)
        self._switches.append(switch)
        self._breaks.append(end)
        self.add(body)
        del self._switches[-1], self._breaks[-1]
        self._mark(end)

    def _case(self, node: Node) -> None:
        low, high = node.detail
        self._switches[-1].cases.append((low, high, self._mark(Label())))
        self.add(node.children[0])

    def _default(self, node: Node) -> None:
        self._switches[-1].default = self._mark(Label())
        self.add(node.children[0])

    def _break(self, node: Node) -> None:
        self._do(node, then=self._breaks[-1])

    def _continue(self, node: Node) -> None:
        self._do(node, then=self._continues[-1])

    def _return(self, node: Node) -> None:
        effects = [self.compiler.value(child) for child in node.children]
        if effects and self.result.type.kind != "void":
            write, (value,) = places.InRegister(node, self.result).writer(node), effects
            effects = [lambda machine: write(machine, value(machine))]
        self._do(node, *effects, then=self.end)

    def _label(self, node: Node) -> None:
        self._mark(self._labels.setdefault(node.detail, Label()))
        self.add(node.children[0])

    def _goto(self, node: Node) -> None:
        label = self._labels.setdefault(node.detail, Label())
        if label.at < 0:
            self._do(node, then=label)
        else:
            self._emit(node, _turning(Loop(node, self.scope), label))


def _turning(loop: Loop, head: Label) -> Run:
    return lambda machine: head if loop.turn(machine) else [Move(head, machine.lanes, "spinning")]


def refuse_jumps_out(statements: Node) -> None:
    """The statements of `({ … })` run as a function of their own."""

    def visit(node: Node, allowed: set[str]) -> None:
        if node.kind in ("return", "goto", "break", "continue") and node.kind not in allowed:
            raise Refusal(node.line, f"a {node.kind} inside a statement expression")
        inner = {"break", "continue"} if node.kind in ("for", "while", "do_while") else allowed
        for child in node.children:
            visit(child, inner | {"break"} if node.kind == "switch" else inner)

    visit(statements, set())
