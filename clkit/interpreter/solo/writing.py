"""Write instructions out as Python source.

The compiled expressions are run once, on a stand-in for the machine. Its values are the names of
Python variables, and where the machine would do something, it writes the line that does.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import BuiltinFunctionType
from typing import Any

import numpy as np

from clkit.interpreter.control import (
    Barrier,
    Branch,
    Code,
    Do,
    Edge,
    Instruction,
    Label,
    Switch,
    Turn,
)
from clkit.interpreter.lanes import Value
from clkit.interpreter.loops import Loop
from clkit.interpreter.machine import Evaluate, Machine, Row, same_bytes
from clkit.interpreter.memory import FARTHEST
from clkit.interpreter.operators import ARITHMETIC, COMPARISONS
from clkit.interpreter.record import Site
from clkit.interpreter.solo.ports import Port
from clkit.interpreter.tree import CType, Node, Variable

PAUSE = 256  # turns of a loop, or entries into loops, between checks
MAX_LINES = 20_000
_SIGNS: dict[object, str] = {
    function: sign
    for sign, function in (ARITHMETIC | COMPARISONS).items()
    if isinstance(function, BuiltinFunctionType)
}


@dataclass
class Tally:
    """What one run of some lines adds to the record, for each line of the kernel."""

    statements: Counter[int] = field(default_factory=Counter)
    flops: Counter[int] = field(default_factory=Counter)


class Writer:
    """Each of `variables`, `flags` (of being unset), `loops` and `tallies` has a Python name."""

    def __init__(self, machine: Machine) -> None:
        self.addresses, self.calls = machine.addresses, machine.calls
        self.results = machine.execution.call.kernel.compiler.results
        self.is_whole_group = machine.batch.group_size == 1
        self.lines: list[str] = []
        self.constants: dict[str, Any] = {}
        self.variables: dict[Variable, str] = {}
        self.flags: dict[Variable, str] = {}
        self.loops: dict[Loop, str] = {}
        self.tallies: dict[str, Tally] = {}
        self.ports: list[Port] = []
        self._indent, self._temporaries, self._depth, self._tally = 0, 0, 0, Tally()

    # Lines and names

    def line(self, text: str) -> None:
        if len(self.lines) > MAX_LINES:
            raise SyntaxError("too long")
        self.lines.append("    " * self._indent + text)

    @contextmanager
    def under(self, heading: str) -> Iterator[None]:
        self.line(f"{heading}:")
        self._indent += 1
        yield
        self._indent -= 1

    @contextmanager
    def counted(self) -> Iterator[None]:
        outer, self._tally, name = self._tally, Tally(), f"runs{len(self.tallies)}"
        self.tallies[name] = self._tally
        self.line(f"{name} += 1")
        yield
        self._tally = outer

    def name(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        self.constants[name := f"c{id(value)}"] = value
        return name

    def temporary(self, text: str) -> str:
        self._temporaries += 1
        self.line(f"t{self._temporaries} = {text}")
        return f"t{self._temporaries}"

    def applied(self, function: Any, *operands: Any) -> str:
        return f"{self.name(function)}({', '.join(map(self.name, operands))})"

    def variable(self, variable: Variable) -> str:
        return self.variables.setdefault(variable, f"v{len(self.variables)}")

    def flag(self, variable: Variable) -> str:
        return self.flags.setdefault(variable, f"unset{len(self.flags)}")

    # Control. `at` is the next instruction, and each run of them without a jump is one `if`.

    def instructions(self, code: Code, first: int, last: int) -> None:
        starts = {first, last + 1}
        for instruction in code[first : last + 1]:
            if targets := _targets(instruction):
                starts |= {instruction.at + 1, *(label.at for label in targets)}
        self._span(code, first, last, sorted(starts), self.calls, None)

    def _span(
        self, code: Code, first: int, last: int, starts: list[int], calls: Any, head: int | None
    ) -> None:
        at, turns = f"at{self._depth}", [i for i in code[first : last + 1] if isinstance(i, Turn)]
        while first <= last:
            end = first - 1
            for turn in turns if first != head else ():  # A goto's loop may overlap another.
                end = turn.at if first <= turn.head.at <= max(first, end) else end
            if end >= first:
                with self.under(f"while {first} <= {at} <= {end}"):
                    self._span(code, first, end, starts, calls, first)
            else:
                end = next(start for start in starts if start > first) - 1
                with self.under(f"if {at} == {first}"), self.counted():
                    self.line(f"{at} = {end + 1}")
                    for instruction in code[first : end + 1]:
                        self.calls, temporaries = calls + instruction.calls, self._temporaries
                        self._instruction(instruction, at)
                        self._temporaries = temporaries
            first = end + 1

    def _instruction(self, instruction: Instruction, at: str) -> None:
        me: Any = self
        if isinstance(instruction, Barrier) and not (self.is_whole_group or self._depth):
            return self.line(f"return {instruction.at}, ''")
        if instruction.node is not None:
            self._tally.statements[instruction.node.line] += 1
        match instruction:
            case Do(effects, then):
                for effect in effects:
                    effect(me)
                if then:
                    self.line(f"{at} = {then.at}")
            case Barrier(effect):
                effect(me)
            case Branch(holds, otherwise):
                self.line(f"if not {self.name(holds(me))}: {at} = {otherwise.at}")
            case Switch(subject, default, cases):
                value = self.name(subject(me))
                self.line(f"{at} = {default.at}")
                for low, high, label in cases:
                    self.line(f"if {low} <= {value} <= {high}: {at} = {label.at}")
            case Edge(loop, enters):
                self.line(f"{self._turns(loop)} = 0; loops.pop({self.name(loop)}, None)")
                if enters:
                    self.line("entries += 1")
                    self.line(f"if not entries % {PAUSE}: pause(locals())")
            case Turn(_, loop, head):
                self.line(f"{at} = {head.at}; {self._turns(loop)} += 1")
                with self.under(f"if not {self._turns(loop)} % {PAUSE}"):
                    goes_on = f"pause(locals(), {self.name(loop)})"
                    wait = f"if not {goes_on}: return {at}, 'spinning'"
                    self.line(goes_on if self._depth else wait)
        return None

    def _turns(self, loop: Loop) -> str:
        return self.loops.setdefault(loop, f"turns{len(self.loops)}")

    # The machine's methods

    def call(self, code: Code, sites: tuple[int, ...]) -> None:
        calls, self.calls = self.calls, self.calls + sites
        self._depth += 1
        self.line(f"at{self._depth} = 0")
        self.instructions(code, 0, len(code) - 1)
        self._depth, self.calls = self._depth - 1, calls

    def either(self, test: Value, yes: Evaluate, no: Evaluate) -> Value:
        result, me = self.temporary("None"), self
        for heading, side in ((f"if {self.name(test)}", yes), ("else", no)):
            with self.under(heading), self.counted():
                self.line(f"{result} = {self.name(side(me))}")  # type: ignore[arg-type]
        return result

    def derive(self, function: Callable[..., Value], *operands: Value) -> Value:
        if not any(isinstance(operand, str) for operand in operands):
            return function(*operands)
        if function in _SIGNS:
            return self.temporary(f" {_SIGNS[function]} ".join(map(self.name, operands)))
        return self.temporary(self.applied(function, *operands))

    move = derive

    def compute(self, node: Node, function: Callable[..., Value], *operands: Value) -> Value:
        return self.derive(function, *operands)

    blend = compute

    def reinterpret(self, node: Node, value: Value) -> Value:
        return self.derive(same_bytes, value, node.children[0].type, node.type)

    def plain(self, node: Node, value: Value, use: str) -> Value:
        return value

    def count_flops(self, node: Node, each: int) -> None:
        self._tally.flops[node.line] += each

    def undefined(self, node: Node, c_type: CType) -> Value:
        return self.temporary(self.applied("machine.undefined", node, c_type))

    def read(self, variable: Variable) -> Value:
        return self.temporary(self.variable(variable))

    def write(self, node: Node, variable: Variable, value: Value) -> None:
        self.line(f"{self.variable(variable)} = {self.name(value)}")
        if variable.starts_unset:
            self.line(f"{self.flag(variable)} = {self.name(np.False_)}")

    def read_if_set(self, node: Node, variable: Variable) -> Value:
        self.line(f"if {self.flag(variable)}: {self.applied('machine.doubt', node, variable)}")
        return self.read(variable)

    def forget(self, node: Node, variable: Variable) -> None:
        if variable.in_memory:
            self.line(self.applied("machine.forget", node, variable))
        else:
            self.write(node, variable, self.applied("machine.garbage", variable))
            self.line(f"{self.flag(variable)} = {self.name(np.True_)}")

    def clear(self, variable: Variable) -> None:
        self.line(self.applied("machine.clear", variable))

    def element(self, row: Row, first: Value, index: Value) -> Value:
        far = FARTHEST // row.stride
        low, high = (0, row.length) if row.array else (-far, far)
        pointer = self.temporary(f"int({self.name(index)})")
        with self.under(f"if {low} <= {pointer} < {high}"):
            self.line(f"{pointer} = {self.name(first)} + {pointer} * {row.stride}")
        with self.under("else"):
            self.line(f"machine.calls = {self.calls}")
            self.line(f"{pointer} = {self.applied('machine.element', row, first, index)}")
        return pointer

    def locate(self, site: Site, pointer: Value) -> tuple[Port, str]:
        self.ports.append(port := Port(site, self.calls))
        return port, self.temporary(self.applied(port.locate, pointer))

    def load(self, site: Site, place: tuple[Port, str]) -> Value:
        return self.temporary(self.applied(place[0].load, place[1]))

    def store(self, site: Site, place: tuple[Port, str], value: Value) -> None:
        self.line(self.applied(place[0].store, place[1], value))

    def by_lanes(self, node: Node, evaluate: Evaluate) -> Value:
        """The real machine does it, so the variables concerned go to it and come back."""
        named = (n.detail if n.kind == "variable" else self.results.get(n) for n in node.walk())
        used = [v for v in dict.fromkeys(named) if v and not v.in_memory]
        names = [*map(self.variable, used), *(self.flag(v) for v in used if v.starts_unset)]
        given = self.applied("hand_over", evaluate, self.calls, tuple(names), *names)
        result = self.temporary("None")
        self.line(f"{', '.join([result, *names])}, = {given}")
        return result


def _targets(instruction: Instruction) -> list[Label]:
    match instruction:
        case Do(_, Label() as label) | Branch(_, label) | Turn(_, _, label):
            return [label]
        case Switch(_, default, cases):
            return [default, *(label for _, _, label in cases)]
    return [Label(instruction.at + 1)] if isinstance(instruction, Barrier) else []
