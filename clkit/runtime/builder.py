"""The one way to join plans: output to input, with a change of layout where they disagree."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from clkit._rounding import round_up
from clkit.errors import ArgumentError, Unsupported
from clkit.layouts import Layout
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer, Launch, Plan, Role, renamed
from clkit.source.library import builtin_source

_WORDS = {1: "uchar", 2: "ushort", 4: "uint", 8: "ulong", 16: "uint4"}
Terms = Sequence[np.ndarray]  # for each axis, what each coordinate adds to an offset


def placeholder(shape: Sequence[int], dtype: Any) -> np.ndarray:
    """Stands for an array while planning. It takes no memory."""
    return np.broadcast_to(np.zeros((), dtype), shape)


class Builder:
    """Gathers plans into one. Each costs the same to add, however many came before it.

        builder = Builder(device)
        builder.declare(given("images", images))
        builder.layer("conv", ops.conv2d.plan(builder.like("images"), w), x="images")
        builder.layer("pool", ops.max_pool2d.plan(builder.like("conv"), 2), x="conv")
        plan = builder.plan("network", output="pool")

    Scalars of the same name are one scalar, so a position can be set once for every layer.
    """

    def __init__(self, device: Device) -> None:
        self.device = device
        self.buffers: list[Buffer] = []
        self.launches: list[Launch] = []
        self.scalars: dict[str, Any] = {}
        self.by_role: dict[Role, set[str]] = defaultdict(set)
        self._places: dict[str, int] = {}
        self._users: dict[str, list[int]] = defaultdict(list)  # the launches that name a buffer
        self._taken: set[str] = set()
        self._numbers = Counter[str]()
        self._notes: list[str] = []
        self._totals: dict[str, Any] = dict.fromkeys(("flops", "bytes", "timeout"), 0)
        self._saved_flops: float | None = None

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> Buffer:
        if name not in self:
            raise ArgumentError(f"No buffer is called {name!r} yet. Add the plan that makes it.")
        return self.buffers[self._places[name]]

    def like(self, name: str) -> np.ndarray:
        """A placeholder with a buffer's shape and dtype, to plan the next layer with."""
        return placeholder(self[name].layout.shape, self[name].dtype)

    def declare(self, buffer: Buffer) -> Buffer:
        if buffer.name in self:
            raise ArgumentError(f"Two buffers are called {buffer.name!r}. Rename one.")
        self._places[buffer.name] = len(self.buffers)
        self.buffers.append(buffer)
        self.by_role[buffer.role].add(buffer.name)
        self._taken.add(buffer.name)
        return buffer

    def layer(self, name: str, plan: Plan, /, **feeds: str) -> None:
        """Add an operation, whose output becomes the buffer `name`. `feeds` names its inputs."""
        names = {b.name: name if b.role == "output" else f"{name}.{b.name}" for b in plan.buffers}
        self.add(plan, feeds, names)
        self.change(name, role="scratch")

    def add(self, plan: Plan, feeds: Mapping[str, str], names: Mapping[str, str]) -> None:
        """`feeds` maps some of its buffers to earlier ones, and `names` renames any others."""
        if plan.device._address != self.device._address:
            raise ArgumentError(
                f"{plan.name} is planned for {plan.device}, and what comes before it for "
                f"{self.device}. Plan both for one device."
            )
        fed = {plan.buffer(own).name: self[source] for own, source in feeds.items()}
        names = dict(names)
        for own, source in fed.items():
            names[own] = self._feed(source, plan.buffer(own), names.get(own, own))
        for buffer in plan.buffers:
            if buffer.name not in fed:
                self.declare(replace(buffer, name=names.get(buffer.name, buffer.name)))
        for launch in plan.launches:
            self._launch(_renamed(launch, names))

        self._notes += plan.notes
        for count, total in self._totals.items():
            more = getattr(plan, count)
            self._totals[count] = None if total is None or more is None else total + more
        if plan.executed_flops is not None and plan.flops is not None:
            self._saved_flops = (self._saved_flops or 0) + plan.flops - plan.executed_flops

    def add_within(self, plan: Plan, memory: Mapping[str, str], fixed: Mapping[str, Any]) -> None:
        """Add a plan that works in buffers that exist, whatever their shapes: `memory` names them.

        Such plans share their scratch buffers. The scalars in `fixed` become plain arguments.
        """
        names = dict(memory)
        for buffer in (buffer for buffer in plan.buffers if buffer.name not in memory):
            shared = f"{buffer.name} of {buffer.layout.size} {buffer.dtype}"
            names[buffer.name] = shared if buffer.role == "scratch" else self.unused(buffer.name)
            if names[buffer.name] not in self:
                self.declare(replace(buffer, name=names[buffer.name]))
        for launch in plan.launches:
            values = {n: fixed[p.name] for n, p in launch._scalars.items() if p.name in fixed}
            arguments = tuple(values.get(n, value) for n, value in enumerate(launch.arguments))
            free = {n: p for n, p in launch._parameters.items() if n not in values}
            self._launch(_renamed(replace(launch, arguments=arguments, _parameters=free), names))

    def change(self, old: str, **changes: Any) -> str:
        """Give a buffer another name or role. Returns its name."""
        before, place = self[old], self._places.pop(old)
        after = self.buffers[place] = replace(before, **changes)
        self._places[after.name] = place
        self._taken.add(after.name)
        self.by_role[before.role].remove(old)
        self.by_role[after.role].add(after.name)
        self._users[after.name] = self._users.pop(old, [])
        for number in self._users[after.name] if after.name != old else ():
            self.launches[number] = _renamed(self.launches[number], {old: after.name})
        return after.name

    def unused(self, stem: str, *others: Container[str]) -> str:
        """A name like `stem` that nothing here has had, and that is not among `others`."""
        name = stem
        while name in self._taken or any(name in names for names in others):
            self._numbers[stem] += 1
            name = f"{stem}_{self._numbers[stem] + 1}"
        self._taken.add(name)
        return name

    def rearrange(self, source: Buffer, target: Buffer, from_terms: Terms, to_terms: Terms) -> None:
        """Add a launch that copies a tensor, element by element."""
        if source.dtype.itemsize not in _WORDS:
            raise Unsupported(
                f"Cannot rearrange {source.name}, whose elements have {source.dtype.itemsize} "
                "bytes. Pass it contiguous and in the layout that the kernel reads."
            )
        shape = [len(terms) for terms in from_terms]
        contents = {"source_terms": from_terms, "target_terms": to_terms, "shape": [shape]}
        tables = []
        for stem, parts in contents.items():
            values = np.concatenate([*parts, [0]]).astype(np.int32)
            layout = Layout.plain(values.shape)
            table = Buffer(self.unused(stem), "constant", values.dtype, layout, values)
            tables.append(self.declare(table).name)
        elements, group = math.prod(shape), 64
        arguments: Any = source.name, target.name, *tables, len(shape), sum(shape), elements
        grid = (round_up(elements, group),), (group,)
        defines = {"WORD": _WORDS[source.dtype.itemsize]}
        kernel = builtin_source("relayout.cl"), "relayout"
        self._launch(Launch(*kernel, arguments, *grid, defines, builtin=True))

    def plan(self, name: str, output: str | None = None, **settings: Any) -> Plan:
        """With an `output`, the other layers take turns in memory."""
        if output is not None:
            self.change(output, role="output")
            settings["_shares_scratch"] = True
        if self._saved_flops is not None and self._totals["flops"] is not None:
            settings["executed_flops"] = self._totals["flops"] - self._saved_flops
        settings = {**self._totals, "notes": tuple(self._notes), **settings}
        parts = tuple(self.buffers), tuple(self.launches), self.device
        return Plan(*parts, name=name, _is_checked=True, **settings)

    def _feed(self, source: Buffer, wanted: Buffer, name: str) -> str:
        """The name of a buffer that holds `source` as `wanted` lays it out."""
        from_terms, to_terms = _without_unit_axes(source.layout), _without_unit_axes(wanted.layout)
        if source.dtype != wanted.dtype or [*map(len, from_terms)] != [*map(len, to_terms)]:
            raise _mismatch("The plan so far", source, "the next", wanted)
        if source.layout == wanted.layout or (source.layout.is_plain and wanted.layout.is_plain):
            return source.name
        # A kernel that works in place leaves its result in the buffer that it was fed.
        role: Role = "inout" if wanted.role == "inout" else "scratch"
        target = self.declare(replace(wanted, name=name, role=role, contents=None))
        self.rearrange(source, target, from_terms, to_terms)
        return name

    def _launch(self, launch: Launch) -> None:
        for name in launch._buffers:
            self._users[name].append(len(self.launches))
        for place, parameter in launch._scalars.items():
            value = launch.arguments[place]
            if repr(known := self.scalars.setdefault(parameter.name, value)) != repr(value):
                raise ArgumentError(
                    f"The scalar {parameter.name} is {known!r} in one launch and {value!r} in "
                    "another. Give them one value, or two names."
                )
        self.launches.append(launch)


# `a.then(b).then(c)` goes on with the builder that made `a.then(b)`.
_builders: "WeakKeyDictionary[Plan, Builder]" = WeakKeyDictionary()


def join(first: Plan, second: Plan, output: str | None, input: str | None) -> Plan:
    if not isinstance(second, Plan):
        raise ArgumentError(f"then() takes a Plan, not a {type(second).__name__}. Use .plan(…).")
    if (builder := _builders.pop(first, None)) is None:
        builder = Builder(first.device)
        builder.add(first, {}, {})
    output = output or _only_output(builder, first)
    given = builder[output] if output in builder else first.buffer(output)
    taken = second.buffer(input) if input else _first_input(second)
    if (given.dtype, given.layout.shape) != (taken.dtype, taken.layout.shape):
        raise _mismatch(first.name, given, second.name, taken)

    # The last output keeps its name, so an earlier one gives way.
    theirs, between = {buffer.name for buffer in second.buffers}, given.name
    if given.role == "output":
        stem = first.launches[-1].entry if first.launches else "joined"
        name = builder.unused(f"{stem}_{between}", theirs)
        between = builder.change(between, name=name, role="scratch")
    is_same = given.layout == taken.layout
    if is_same and taken.role == "inout" and builder[between].role == "scratch":
        name = builder.unused(taken.name, theirs) if taken.name in builder else taken.name
        between = builder.change(between, name=name, role="inout")

    clashes = (b.name for b in second.buffers if b.name in builder and not (is_same and b is taken))
    names = {name: builder.unused(name, theirs) for name in clashes}
    builder.add(_with_own_scalars(second, builder), {taken.name: between}, names)
    joined = builder.plan(
        f"{first.name} → {second.name}",
        _result_shape=second._result_shape,
        _shares_scratch=first._shares_scratch or second._shares_scratch,
    )
    _builders[joined] = builder
    return joined


def _with_own_scalars(plan: Plan, builder: Builder) -> Plan:
    """Two kernels that each have an `n` need not mean the same by it: the second gets `n_2`."""
    own = set(plan.scalars)
    names = {
        name: builder.unused(name, own, builder.scalars) for name in own if name in builder.scalars
    }

    def own_launch(launch: Launch) -> Launch:
        scalars = launch._scalars.items()
        changed = {place: replace(p, name=names.get(p.name, p.name)) for place, p in scalars}
        return replace(launch, _parameters={**launch._parameters, **changed})

    return replace(plan, launches=tuple(map(own_launch, plan.launches))) if names else plan


def _renamed(launch: Launch, names: Mapping[str, str]) -> Launch:
    return replace(launch, arguments=tuple(renamed(one, names) for one in launch.arguments))


def _without_unit_axes(layout: Layout) -> Terms:
    """So that (N, C, 1, 1) can feed (N, C). A margin on such an axis still moves every element."""
    terms = layout.axis_offsets()
    first, *others = [axis for axis in terms if len(axis) != 1] or [np.zeros(1, np.int64)]
    return [first + sum(axis[0] for axis in terms if len(axis) == 1), *others]


def _mismatch(giver: str, given: Buffer, taker: str, taken: Buffer) -> ArgumentError:
    return ArgumentError(
        f"{giver} gives {given.dtype} {given.layout.shape} in {given.name}, but "
        f"{taker} takes {taken.dtype} {taken.layout.shape} in {taken.name}."
    )


def _only_output(builder: Builder, plan: Plan) -> str:
    for found in builder.by_role["output"], builder.by_role["inout"]:
        if len(found) == 1:
            return next(iter(found))
    raise ArgumentError(f"Say which buffer of {plan.name} to pass on: .then(..., output='name').")


def _first_input(plan: Plan) -> Buffer:
    for role in ("input", "inout"):
        for buffer in plan.buffers:
            if buffer.role == role:
                return buffer
    raise ArgumentError(f"{plan.name} has no input to feed.")
