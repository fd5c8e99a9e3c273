"""Hand a loop over to the Python that was written for it, and keep the machine up to date."""

from textwrap import indent
from typing import Any

from clkit.interpreter.control import Going, Label, Move, Turn
from clkit.interpreter.lanes import Register, Value, settled
from clkit.interpreter.loops import Loop, Progress
from clkit.interpreter.machine import Evaluate, Machine
from clkit.interpreter.solo.writing import Writer

WARM = 256  # statements that a loop has to run before it is worth handing over

_FRAME = """
def run(at0, {names}):
    entries = {tallies} = 0
    try:
{body}
        return at0, ''
    finally:
        update(locals())
"""


class SoloMachine(Machine):
    """It leaves the same memory and the same record as its parent, sooner."""

    def go_round(self, turn: Turn) -> Going:
        if self.lanes.count > 1 or self.allowance.used < self.loops[-1][turn.loop].started + WARM:
            return turn.head
        solos, key = self.execution.solos, (turn.loop, self.calls)
        if key not in solos:
            try:
                solos[key] = Solo(self, turn)
            except SyntaxError:  # It is too long or too deep for Python, so it stays in lockstep.
                solos[key] = None
        return solo.run(self, turn.head) if (solo := solos[key]) else turn.head


class Solo:
    """Print `source` to see what a loop becomes."""

    def __init__(self, machine: Machine, turn: Turn) -> None:
        self.writer = writer = Writer(machine)
        writer.calls = machine.calls[: len(machine.calls) - len(turn.calls)]
        writer.instructions(turn.code, turn.head.at, turn.at)
        self.homes = {name: ("registers", v) for v, name in writer.variables.items()}
        self.homes |= {name: ("unset", v) for v, name in writer.flags.items()}
        self.source = _FRAME.format(
            names=", ".join([*self.homes, *writer.loops.values()]),
            tallies=" = ".join(writer.tallies),
            body=indent("\n".join(writer.lines), " " * 8),
        )
        methods = {name: getattr(self, name) for name in ("pause", "update", "hand_over")}
        self.names: dict[str, Any] = writer.constants | methods
        exec(compile(self.source, "<a kernel's loop>", "exec"), self.names)
        self.lanes: object = None

    def run(self, machine: Machine, head: Label) -> Going:
        if self.lanes is not machine.lanes:
            self.lanes, self.machine, self.names["machine"] = machine.lanes, machine, machine
            for port in self.writer.ports:
                port.open(machine)
        self.loops = self.names["loops"] = machine.loops[-1]
        self.counted = dict.fromkeys(self.writer.tallies, 0)
        turns = [self.loops[loop].turns if loop in self.loops else 0 for loop in self.writer.loops]
        at, held = self.names["run"](head.at, *map(self._read, self.homes), *turns)
        machine.count_accesses(0)
        return [Move(Label(at), machine.lanes, held)]

    def update(self, values: dict[str, Any]) -> None:
        """Bring the machine to where the Python has got."""
        machine, record, lanes = self.machine, self.machine.record, self.machine.lanes
        for name in self.homes:
            self._register(name).write(lanes, values[name])
        for name, tally in self.writer.tallies.items():
            runs, self.counted[name] = values[name] - self.counted[name], values[name]
            for line, count in tally.statements.items() if runs else ():
                record.statements[line, lanes.number] += runs * count
                machine.allowance.used += runs * count
            for line, count in tally.flops.items() if runs else ():
                record.flops[line] += runs * count
        for loop, name in self.writer.loops.items():
            if values[name]:
                progress = self.loops.setdefault(loop, Progress(0))
                progress.turns, progress.lane = values[name], lanes.index[0]

    def pause(self, values: dict[str, Any], turning: Loop | None = None) -> bool:
        self.update(values)
        self.machine.count_accesses(0)
        self.machine.allowance.check()
        if turning:
            self.loops[turning].turns -= 1
        return not turning or turning.turn(self.machine)

    def hand_over(
        self, evaluate: Evaluate, calls: tuple[int, ...], names: tuple[str, ...], *values: Value
    ) -> list[Value]:
        machine = self.machine
        for name, value in zip(names, values, strict=True):
            self._register(name).write(machine.lanes, value)
        machine.calls = calls
        result = evaluate(machine)
        return [result if result is None else settled(result), *map(self._read, names)]

    def _register(self, name: str) -> Register:
        bank, variable = self.homes[name]
        return getattr(self.machine, bank)[variable]

    def _read(self, name: str) -> Value:
        return settled(self._register(name).read(self.machine.lanes))
