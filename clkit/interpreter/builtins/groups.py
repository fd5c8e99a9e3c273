"""Work-item ids, barriers, and what the lanes of a work-group or a sub-group do together."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from clkit._rounding import ceil_div
from clkit.interpreter.builtins.tables import Builder, rows
from clkit.interpreter.expressions import computed
from clkit.interpreter.lanes import Value, settled, widened
from clkit.interpreter.machine import Evaluate, Machine
from clkit.interpreter.operators import Operation
from clkit.interpreter.tree import Node

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

WARP = 32  # NVIDIA's


def _coordinate(flat: Value, sizes: tuple[int, ...], axis: int) -> Value:
    return flat // math.prod(sizes[:axis]) % sizes[axis] if sizes[axis] > 1 else 0


def _local_id(machine: Machine, axis: int) -> Value:
    return _coordinate(machine.lanes.member, machine.execution.call.local_size, axis)


def _group_id(machine: Machine, axis: int) -> Value:
    return _coordinate(
        machine.groups[machine.lanes.group], machine.execution.call.group_counts, axis
    )


def _place_in_grid(machine: Machine, axis: int) -> Value:
    size = machine.execution.call.local_size[axis]
    return _group_id(machine, axis) * size + _local_id(machine, axis)


def _global_offset(machine: Machine, axis: int) -> int:
    return machine.execution.call.global_offset[axis]


def _global_linear_id(machine: Machine) -> Value:
    sizes = machine.execution.call.global_size
    return sum(_place_in_grid(machine, n) * math.prod(sizes[:n]) for n in range(len(sizes)))


def _along_axis(function: Callable[[Machine, int], Value], beyond: int) -> Builder:
    """`beyond` is the answer for an axis that the grid does not have."""

    def build(compiler: "Compiler", node: Node) -> Evaluate:
        axis_of = compiler.value(node.children[0])

        def evaluate(machine: Machine) -> Value:
            axis = machine.plain(node, axis_of(machine), "selection")
            axes = range(len(machine.execution.call.global_size))
            if not axis.ndim:
                return np.uint64(function(machine, int(axis)) if axis < len(axes) else beyond)
            answers = [np.int64(function(machine, n)) for n in axes]
            return np.uint64(np.select([axis == n for n in axes], answers, beyond))

        return evaluate

    return build


def _fact(function: Callable[[Machine], Value]) -> Builder:
    return lambda compiler, node: lambda machine: node.type.dtype.type(function(machine))


def _width(machine: Machine) -> int:
    return machine.execution.call.kernel.sub_group_size


class Teams(NamedTuple):
    """The active lanes by work-group or sub-group. Positions count the active lanes."""

    size: int
    lane: np.ndarray  # each one's id in its team
    first: np.ndarray  # the position of its team's first active lane
    last: np.ndarray

    @property
    def previous(self) -> np.ndarray:
        positions = np.arange(len(self.lane))
        return np.where(positions == self.first, -1, positions - 1)


def _teams(machine: Machine, size: int) -> Teams:
    index = machine.lanes.index
    lane = index % machine.batch.group_size % size
    start = index - lane
    return Teams(
        size, lane, np.searchsorted(start, start), np.searchsorted(start, start, "right") - 1
    )


def sub_groups(machine: Machine, node: Node) -> Teams:
    if not machine.lanes.in_whole_groups:
        machine.record.lone_sub_groups = machine.record.lone_sub_groups or node
    return _teams(machine, _width(machine))


def _gathered(machine: Machine, node: Node, scope: str) -> Teams:
    """A sub-group makes do with its active lanes. A work-group must all be there."""
    if scope == "sub":
        return sub_groups(machine, node)
    machine.assemble(node)
    return _teams(machine, machine.batch.group_size)


def from_positions(
    machine: Machine, value: Value, positions: np.ndarray, otherwise: Value
) -> Value:
    """For each lane, the value of the lane at a position; or, where that is -1, its `otherwise`."""

    def take(value: Value, otherwise: Value) -> Value:
        return settled(
            np.where(positions < 0, otherwise, widened(value, len(positions))[..., positions])
        )

    return machine.move(take, value, otherwise)


def scan(
    machine: Machine, node: Node, combine: Operation, value: Value, previous: np.ndarray
) -> Value:
    """Combine each lane's value with all before it in its chain, doubling the reach each time."""
    while (previous >= 0).any():
        combined = machine.compute(
            node, combine, from_positions(machine, value, previous, value), value
        )
        value = from_positions(
            machine, combined, np.where(previous < 0, -1, np.arange(len(previous))), value
        )
        previous = np.where(previous < 0, -1, previous[previous])
    return value


def _limit(dtype: np.dtype, sign: int) -> Value:
    if dtype.kind == "f":
        return sign * np.inf
    return np.iinfo(dtype).max if sign > 0 else np.iinfo(dtype).min


# How to combine two values, and the value that changes nothing.
_REDUCTIONS: dict[str, tuple[Operation, Callable[[np.dtype], Value]]] = {
    "add": (np.add, lambda dtype: 0),
    "mul": (np.multiply, lambda dtype: 1),
    "min": (np.fmin, lambda dtype: _limit(dtype, 1)),
    "max": (np.fmax, lambda dtype: _limit(dtype, -1)),
    "and": (np.bitwise_and, lambda dtype: ~dtype.type(0)),
    "or": (np.bitwise_or, lambda dtype: 0),
    "xor": (np.bitwise_xor, lambda dtype: 0),
}


def _reduction(
    compiler: "Compiler", node: Node, scope: str, form: str, logical: str | None, name: str
) -> Evaluate:
    """A second argument is the size of a cluster: so many neighbours make a team."""
    (operand, *cluster), (combine, identity) = map(compiler.value, node.children), _REDUCTIONS[name]
    nothing = node.type.dtype.type(identity(node.type.dtype))
    if logical:
        operand, nothing = computed(node, lambda x: np.int32(x != 0), operand), nothing & 1

    def evaluate(machine: Machine) -> Value:
        value, teams = operand(machine), _gathered(machine, node, scope)
        for size in cluster:
            teams = _teams(machine, max(int(machine.plain(node, size(machine), "selection")), 1))
        if node.type.is_float and name in ("add", "mul"):
            machine.count_flops(node, 1)
        value = scan(machine, node, combine, value, teams.previous)
        if form == "scan_inclusive":
            return value
        return from_positions(
            machine, value, teams.last if form == "reduce" else teams.previous, nothing
        )

    return evaluate


def _vote(compiler: "Compiler", node: Node, scope: str, name: str) -> Evaluate:
    operand, combine = compiler.value(node.children[0]), np.minimum if name == "all" else np.maximum

    def evaluate(machine: Machine) -> Value:
        votes = machine.compute(node, lambda x: np.int32(x != 0), operand(machine))
        teams = _gathered(machine, node, scope)
        votes = scan(machine, node, combine, votes, teams.previous)
        return from_positions(machine, votes, teams.last, votes)

    return evaluate


def _first(compiler: "Compiler", node: Node, name: str) -> Evaluate:
    """The first active lane's value; or whether every lane's is equal to it."""
    operand = compiler.value(node.children[0])

    def evaluate(machine: Machine) -> Value:
        value, teams = operand(machine), sub_groups(machine, node)
        first = from_positions(machine, value, teams.first, value)
        if name == "broadcast_first":
            return first
        votes = machine.compute(node, lambda a, b: np.int32(a == b), value, first)
        votes = scan(machine, node, np.minimum, votes, teams.previous)
        return from_positions(machine, votes, teams.last, votes)

    return evaluate


def _from_lane(machine: Machine, node: Node, teams: Teams, value: Value, wanted: Value) -> Value:
    """What a lane holds is undefined if it is not active."""
    index = machine.lanes.index
    source = index - teams.lane + wanted
    positions = np.clip(np.searchsorted(index, source), teams.first, teams.last)
    absent = index[positions] != source
    otherwise = machine.undefined(node, node.type) if absent.any() else value
    return from_positions(machine, value, np.where(absent, -1, positions), otherwise)


_SOURCES: dict[str, Operation] = {
    "": lambda lane, wanted: wanted,
    "_xor": lambda lane, bits: lane ^ bits,
    "_up": lambda lane, distance: lane - distance,
    "_down": lambda lane, distance: lane + distance,
}


def _shuffle(compiler: "Compiler", node: Node, form: str | None) -> Evaluate:
    """Intel's up and down take two values, and go on into the other where the first ends."""
    *operands, amount = map(compiler.value, node.children)

    def evaluate(machine: Machine) -> Value:
        values, teams = [operand(machine) for operand in operands], sub_groups(machine, node)
        wanted = _SOURCES[form or ""](
            teams.lane, np.int64(machine.plain(node, amount(machine), "address"))
        )
        if len(values) == 1:
            return _from_lane(machine, node, teams, values[0], wanted)
        is_second = wanted >= (teams.size if form == "_down" else 0)
        both = [_from_lane(machine, node, teams, value, wanted % teams.size) for value in values]
        return machine.move(lambda a, b: settled(np.where(is_second, b, a)), *both)

    return evaluate


def _warp_shuffle(compiler: "Compiler", node: Node, mode: str) -> Evaluate:
    """NVIDIA's shfl: a lane whose source is out of range keeps its own value."""
    operand, *amounts = map(compiler.value, node.children)
    source = _SOURCES[{"idx": "", "bfly": "_xor"}.get(mode, f"_{mode}")]

    def evaluate(machine: Machine) -> Value:
        value, teams = operand(machine), _teams(machine, WARP)
        amount, clamp = (machine.plain(node, each(machine), "address") for each in amounts)
        segment = clamp >> 8 & WARP - 1
        wanted, low = source(teams.lane, amount & WARP - 1), teams.lane & segment
        wanted = low | wanted & ~segment if mode == "idx" else wanted
        bound = low | clamp & WARP - 1 & ~segment
        inside = wanted >= bound if mode == "up" else wanted <= bound
        return _from_lane(machine, node, teams, value, np.where(inside, wanted, teams.lane))

    return evaluate


def _work_group_broadcast(compiler: "Compiler", node: Node) -> Evaluate:
    operand, *ids = map(compiler.value, node.children)

    def evaluate(machine: Machine) -> Value:
        value, sizes = operand(machine), machine.execution.call.local_size
        place = [np.int64(machine.plain(node, each(machine), "address")) for each in ids]
        wanted = sum(n * math.prod(sizes[:axis]) for axis, n in enumerate(place))
        return _from_lane(machine, node, _gathered(machine, node, "work"), value, wanted)

    return evaluate


def _barrier(compiler: "Compiler", node: Node, scope: str | None) -> Evaluate:
    site = compiler.site("sub-group barrier" if scope == "sub" else "barrier", node, node.type)
    fences = compiler.value(node.children[0])

    def evaluate(machine: Machine) -> None:
        flags = machine.plain(node, fences(machine), "selection")
        if scope == "sub":
            machine.meet(site, np.unique(sub_groups(machine, node).first), flags)
        else:
            machine.assemble(node, flags)
            machine.meet(site, slice(None, None, machine.batch.group_size), flags)

    return evaluate


def _sub_group_size(machine: Machine) -> Value:
    """The last sub-group of a work-group may be short."""
    width, member = _width(machine), machine.lanes.member
    return np.minimum(width, machine.batch.group_size - member // width * width)


_FACTS: dict[str, Operation] = {
    "get_work_dim": lambda machine: len(machine.execution.call.global_size),
    "get_local_linear_id": lambda machine: machine.lanes.member,
    "get_global_linear_id": _global_linear_id,
    "get_sub_group_id": lambda machine: machine.lanes.member // _width(machine),
    "get_sub_group_local_id": lambda machine: machine.lanes.member % _width(machine),
    "get_sub_group_size": _sub_group_size,
    "get_max_sub_group_size": _width,
    "get_(?:enqueued_)?num_sub_groups": lambda m: ceil_div(m.batch.group_size, _width(m)),
    "sub_group_elect": lambda m: settled(_teams(m, _width(m)).previous < 0),
}

_GROUP = "(work|sub)_group_(?:non_uniform_)?"
_FORM = "(?:clustered_)?(reduce|scan_..clusive)"
FUNCTIONS: dict[str, Builder] = {
    **rows(_FACTS, _fact),
    "get_global_id": _along_axis(lambda m, n: _place_in_grid(m, n) + _global_offset(m, n), 0),
    "get_local_id": _along_axis(_local_id, 0),
    "get_group_id": _along_axis(_group_id, 0),
    "get_global_offset": _along_axis(_global_offset, 0),
    "get_global_size": _along_axis(lambda m, axis: m.execution.call.global_size[axis], 1),
    "get_(?:enqueued_)?local_size": _along_axis(
        lambda m, axis: m.execution.call.local_size[axis], 1
    ),
    "get_num_groups": _along_axis(lambda m, axis: m.execution.call.group_counts[axis], 1),
    "(?:(work|sub)_group_)?barrier": _barrier,
    f"{_GROUP}(all|any)": _vote,
    f"{_GROUP}{_FORM}_(logical_)?({'|'.join(_REDUCTIONS)})": _reduction,
    "(?:intel_)?sub_group_(?:(?:non_uniform_)?broadcast|shuffle(_xor|_up|_down)?)": _shuffle,
    "sub_group_(broadcast_first|non_uniform_all_equal)": _first,
    "work_group_broadcast": _work_group_broadcast,
    "__shfl_(idx|bfly|up|down)": _warp_shuffle,
}
