"""Atomics. Lanes that reach one address together take their turns in order of id."""

from typing import TYPE_CHECKING

import numpy as np

from clkit.interpreter import places
from clkit.interpreter.builtins.groups import from_positions, scan
from clkit.interpreter.builtins.tables import Builder
from clkit.interpreter.lanes import Value, settled, widened
from clkit.interpreter.machine import Evaluate, Machine, Part, verdict
from clkit.interpreter.operators import Operation
from clkit.interpreter.record import Action, Site
from clkit.interpreter.tree import Node

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

# How the operands of several lanes combine, and how the result applies to memory.
_CHANGES: dict[str, tuple[Operation, Operation]] = {
    "add": (np.add, np.add),
    "inc": (np.add, np.add),
    "sub": (np.add, np.subtract),
    "dec": (np.add, np.subtract),
    "min": (np.minimum, np.minimum),
    "max": (np.maximum, np.maximum),
    "and": (np.bitwise_and, np.bitwise_and),
    "or": (np.bitwise_or, np.bitwise_or),
    "xor": (np.bitwise_xor, np.bitwise_xor),
}


def _target(compiler: "Compiler", node: Node, action: Action) -> tuple[Site, Evaluate]:
    pointer = node.children[0]
    place = places.behind(compiler, node, pointer, pointer.type.element)
    return place.site(action), place.pointer


def _addresses(machine: Machine, parts: list[Part]) -> np.ndarray:
    """A number for each lane that is equal where they share memory. A bad lane shares none."""
    addresses = -1 - np.arange(machine.lanes.count)
    for chosen, region, where in parts:
        addresses[slice(None) if chosen is None else chosen] = region.address + where
    return addresses


def _previous(addresses: np.ndarray) -> np.ndarray:
    order = np.argsort(addresses, kind="stable")
    previous = np.full(len(order), -1)
    previous[order[1:]] = np.where(np.diff(addresses[order]) == 0, order[:-1], -1)
    return previous


def _change(compiler: "Compiler", node: Node, name: str) -> Evaluate:
    site, pointer = _target(compiler, node, "atomic" if name in _CHANGES else "exchange")
    fixed = site.type.dtype.type(name != "flag_clear")
    has_operand = name not in ("inc", "dec", "flag_clear", "flag_test_and_set")
    operand = compiler.value(node.children[1]) if has_operand else lambda machine: fixed

    def evaluate(machine: Machine) -> Value:
        address, new = pointer(machine), operand(machine)
        parts = machine.locate(site, address)
        old, addresses = machine.load(site, parts), _addresses(machine, parts)
        previous = _previous(addresses)
        if name in _CHANGES:
            combine, apply = _CHANGES[name]
            new = machine.compute(node, apply, old, scan(machine, node, combine, new, previous))
        machine.store(site, parts, new)
        seen = from_positions(machine, new, previous, old)
        if name not in _CHANGES:  # To store what was there already is to find a lock taken.
            found, stored = (machine.plain(node, x, "selection") for x in (seen, new))
            _note_losses(machine, addresses, found == stored)
        return machine.compute(node, np.bool_, seen) if name == "flag_test_and_set" else seen

    return evaluate


def _note_losses(machine: Machine, addresses: np.ndarray, lost: Value) -> None:
    index = machine.lanes.index
    is_again = machine.contested[index] == addresses
    machine.losses[index] = lost * (1 + is_again * machine.losses[index])
    machine.contested[index] = addresses


def _exchange_if(
    machine: Machine, site: Site, address: Value, expected: Value, new: Value
) -> tuple[Value, np.ndarray]:
    """What each lane saw, and whether it made the exchange."""
    parts, count = machine.locate(site, address), machine.lanes.count
    old, addresses = machine.load(site, parts), _addresses(machine, parts)
    held, wanted, offered = (
        widened(machine.plain(site.node, x, "selection"), count).view(f"u{site.type.size}").tolist()
        for x in (old, expected, new)
    )
    winners: dict[int, int] = {}  # by address, the last lane that stored there
    before, after = np.full((2, count), -1)
    for lane, place in enumerate(addresses.tolist()):
        before[lane] = winner = winners.get(place, -1)
        if wanted[lane] == (held[lane] if winner < 0 else offered[winner]):
            winners[place] = lane
        after[lane] = winners.get(place, -1)
    machine.store(site, parts, from_positions(machine, new, after, old))
    _note_losses(machine, addresses, lost := after != np.arange(count))
    return from_positions(machine, new, before, old), ~lost


def _compare_and_exchange(compiler: "Compiler", node: Node) -> Evaluate:
    site, pointer = _target(compiler, node, "atomic")
    expected, new = map(compiler.value, node.children[1:])
    return lambda m: _exchange_if(m, site, pointer(m), expected(m), new(m))[0]


def _compare_through_pointer(compiler: "Compiler", node: Node) -> Evaluate:
    """OpenCL 2.0's form says whether it succeeded, and if not, stores what it saw."""
    site, pointer = _target(compiler, node, "atomic")
    kept, new = node.children[1], compiler.value(node.children[2])
    place = places.behind(compiler, node, kept, kept.type.element)
    hope = place.site("update")

    def evaluate(machine: Machine) -> Value:
        address, parts = pointer(machine), machine.locate(hope, place.pointer(machine))
        seen, won = _exchange_if(machine, site, address, machine.load(hope, parts), new(machine))
        if not verdict(won):
            machine.store(hope, parts, seen)
        return settled(won)

    return evaluate


def _load(compiler: "Compiler", node: Node) -> Evaluate:
    site, pointer = _target(compiler, node, "atomic read")
    return lambda machine: machine.load(site, machine.locate(site, pointer(machine)))


def _initialise(compiler: "Compiler", node: Node) -> Evaluate:
    (site, pointer), value = _target(compiler, node, "write"), compiler.value(node.children[1])
    return lambda machine: machine.store(
        site, machine.locate(site, pointer(machine)), value(machine)
    )


_NAMES = "|".join([*_CHANGES, "xchg", "exchange", "store", "flag_clear", "flag_test_and_set"])
FUNCTIONS: dict[str, Builder] = {
    f"atom(?:ic)?_(?:fetch_)?({_NAMES})(?:_explicit)?": _change,
    "atom(?:ic)?_cmpxchg": _compare_and_exchange,
    "atomic_compare_exchange_(?:strong|weak)(?:_explicit)?": _compare_through_pointer,
    "atomic_load(?:_explicit)?": _load,
    "atomic_init": _initialise,
}
