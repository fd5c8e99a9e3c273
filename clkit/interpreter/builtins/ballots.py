"""A ballot is a uint4 with a bit for each lane of a sub-group."""

import operator
from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter.builtins.groups import Teams, from_positions, scan, sub_groups
from clkit.interpreter.builtins.tables import Builder
from clkit.interpreter.lanes import Value, settled, widened
from clkit.interpreter.machine import Evaluate, Machine
from clkit.interpreter.operators import Operation
from clkit.interpreter.tree import Node

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

_LANES = np.arange(128)[:, None]


def _packed(bits: np.ndarray) -> np.ndarray:
    return (np.uint32(bits) << np.uint32(_LANES % 32)).reshape(4, 32, -1).sum(1, np.uint32)


def _ballot(compiler: "Compiler", node: Node) -> Evaluate:
    vote = compiler.value(node.children[0])

    def evaluate(machine: Machine) -> Value:
        votes, teams = vote(machine), sub_groups(machine, node)
        own = machine.compute(node, lambda x: _packed(teams.lane == _LANES) * (x != 0), votes)
        so_far = scan(machine, node, np.bitwise_or, own, teams.previous)
        return from_positions(machine, so_far, teams.last, so_far)

    return evaluate


def _mask(compiler: "Compiler", node: Node, relation: str) -> Evaluate:
    def evaluate(machine: Machine) -> Value:
        teams = sub_groups(machine, node)
        return _packed(getattr(operator, relation)(_LANES, teams.lane) & (teams.size > _LANES))

    return evaluate


# Each is given the bits, with a column for each active lane, and a lane's number.
_QUESTIONS: dict[str, Operation] = {
    "inverse_ballot": lambda bits, lane: (bits & (lane == _LANES)).any(axis=0),
    "ballot_bit_extract": lambda bits, lane: (bits & (lane == _LANES)).any(axis=0),
    "ballot_bit_count": lambda bits, lane: bits.sum(axis=0),
    "ballot_inclusive_scan": lambda bits, lane: (bits & (lane >= _LANES)).sum(axis=0),
    "ballot_exclusive_scan": lambda bits, lane: (bits & (lane > _LANES)).sum(axis=0),
    "ballot_find_lsb": lambda bits, lane: bits.argmax(axis=0),
    "ballot_find_msb": lambda bits, lane: len(bits) - 1 - bits[::-1].argmax(axis=0),
}


def _question(compiler: "Compiler", node: Node, name: str) -> Evaluate:
    operands = [compiler.value(child) for child in node.children]

    def answer(teams: Teams, ballot: Value, lane: Value = None) -> Value:
        bits = widened(ballot, len(teams.lane)).repeat(32, axis=0) >> _LANES % 32 & 1 > 0
        found = _QUESTIONS[name](bits & (teams.size > _LANES), teams.lane if lane is None else lane)
        return settled(found.astype(node.type.dtype))

    def evaluate(machine: Machine) -> Value:
        values, teams = [operand(machine) for operand in operands], sub_groups(machine, node)
        return machine.blend(node, lambda *given: answer(teams, *given), *values)

    return evaluate


FUNCTIONS: dict[str, Builder] = {
    "sub_group_ballot": _ballot,
    "get_sub_group_(eq|ge|gt|le|lt)_mask": _mask,
    f"sub_group_({'|'.join(_QUESTIONS)})": _question,
}
