"""Turn faulty accesses into findings: one for each kind, line and buffer, told in plain words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from clkit._display import format_shape
from clkit.interpreter.record import MISALIGNED, OUT_OF_BOUNDS, Misuse, Stray
from clkit.interpreter.stops import Divergence
from clkit.runtime.misuses import describe_misuse
from clkit.tracing.findings import (
    Finding,
    Kind,
    Party,
    called_from,
    counted,
    element_at,
    element_name,
    finding,
    line_name,
)
from clkit.tracing.log import COPYING, Accesses, Log
from clkit.tracing.races import contested, find_races, find_stale_reads, reads_cache
from clkit.tracing.stages import NOWHERE
from clkit.tracing.timeline import NEVER
from clkit.tracing.unwritten import doubtful, find_unwritten
from clkit.tracing.values.stores import store_equal_values

_WRAPPED = 2**31  # An unsigned index this large was most likely meant to be negative.
_CACHED = (
    "A read_only image is read through a cache, which need not see what the same launch writes. "
    "Write to another image, or use two launches."
)
_FLAG = (
    "Every write here stores the same value, as to a flag. Devices get that right, though the "
    "specification does not promise it; atomic_xchg or atomic_or would."
)
_EQUAL = (
    "With these inputs, the writes that meet store equal values, as at a clamped index. If they "
    "always do, devices get that right, though the specification does not promise it."
)
_FIRST_GUESS = (
    "This is a plain read beside atomic_cmpxchg. If it only supplies the exchange's first guess, a "
    "stale value costs one more turn of the loop and nothing else."
)


def diagnose(log: Log) -> Iterator[Finding]:
    yield from (*_bad_accesses(log), *_bad_indices(log), *_misuses(log), *_forgotten_copies(log))
    for number, region in enumerate(log.regions):
        if region.space in ("global", "local"):
            yield from (
                *_races(log, number),
                *_stale_reads(log, number),
                *_early_reads(log, number),
            )


def _by_line(log: Log, sites: np.ndarray, buffers: Any = 0) -> Iterator[np.ndarray]:
    """The rows of `sites` that share a place in the source and a buffer."""
    if not len(sites):
        return
    numbers: dict[object, int] = {}
    places = log.per_site(lambda s: numbers.setdefault(log.stage.place(s.node), len(numbers)), int)
    keys = places[sites] * len(log.regions) + buffers
    yield from (np.flatnonzero(keys == key) for key in np.unique(keys))


def _finding_at(
    table: Accesses,
    kind: Kind,
    rows: np.ndarray,
    offset: int,
    message: str,
    cause: str,
    rivals: tuple[int, ...] = (),
    **more: Any,
) -> Finding:
    """A finding about accesses, whose message tells of the first of them and of byte `offset`."""
    log = table.log
    site, region = log.sites[table.site[rows[0]]], log.regions[table.region[rows[0]]]
    # An update reads and writes, and a struct has several fields, but each is one fault.
    slot = table.slot[rows]
    repeats = (np.diff(slot) == 0) & (np.diff(table.step[rows]) == 0)
    message += called_from(log, site.node, table.caller[rows[0]])
    if region is not NOWHERE:
        more |= {"buffer": region.name, "element": element_at(region, offset)}
    more["_parties"] = tuple(_party(table, row, offset) for row in (rows[0], *rivals))
    return finding(log, kind, site.node, slot[np.append(True, ~repeats)], message, cause, **more)


def _party(table: Accesses, row: int, offset: int) -> Party:
    item, line = int(table.grid.item(table.slot[row])), table.log.lines[table.site[row]]
    return Party(item, line, bool(table.write[row]), int(table.region[row]), int(offset))


def _actor(table: Accesses, row: int, *, group: bool = False) -> tuple[str, str, str]:
    """Who made an access, the verb for it, and its expression."""
    site, slot, grid = table.log.sites[table.site[row]], table.slot[row], table.grid
    who = f"work-item {grid.item_name(slot)}"
    if group:
        who += f" of group {grid.group_name(slot)}"
    if site.action in COPYING:
        who = f"the async copy of group {grid.group_name(slot)}"
    verbs = {"update": "updates", "atomic": "updates", "exchange": "updates"}
    verb = verbs.get(site.action, "writes" if table.write[row] else "reads")
    return who, verb, f"`{site.expression}`"


def _bad_accesses(log: Log) -> Iterator[Finding]:
    for status, describe in ((OUT_OF_BOUNDS, _out_of_bounds), (MISALIGNED, _misaligned)):
        table = log.by_item(log.strokes[log.strokes["status"] == status])
        yield from (describe(table, same) for same in _by_line(log, table.site, table.region))


def _out_of_bounds(table: Accesses, rows: np.ndarray) -> Finding:
    region = table.log.regions[table.region[rows[0]]]
    if window := table.log.record.left_windows.get(table.step[rows[0]]):
        return _outside_window(table, rows, *window)
    # Of a struct that is partly outside, tell of the field that is.
    outside = (table.offset[rows] < 0) | (table.offset[rows] + table.size[rows] > region.nbytes)
    rows = rows[outside] if outside.any() else rows
    offset, size = int(table.offset[rows[0]]), int(table.size[rows[0]])
    site = table.log.sites[table.site[rows[0]]]
    if not outside.any():  # Only its padding is.
        offset, size = offset - site.pieces[0][0] + site.span[0], site.span[1] - site.span[0]
    who, verb, expression = _actor(table, rows[0])
    if region is NOWHERE:
        message = f"In {expression}, {who} {verb} through a pointer that leads into no buffer."
        cause = "Usually the pointer is null, was never set, or was made from an integer."
        return _finding_at(table, "out-of-bounds", rows, offset, message, cause)

    if offset < 0 or offset // region.itemsize >= _WRAPPED > region.layout.size:
        cause = "Usually an index such as i - 1 has no test at the edge."
        cause += " An unsigned one then wraps round to a huge number." if offset > 0 else ""
    elif offset < region.nbytes and site.type.rows == (3,) and size == 4 * site.type.dtype.itemsize:
        cause = "A vector of three takes the room of four. vload3 and vstore3 move only three."
    elif offset < region.nbytes:
        cause = "Usually the length is not a multiple of the vector's width: finish with scalars."
    elif region.space == "local":
        cause = "Usually the array is smaller than the work-group, or a global id indexes it."
    else:
        cause = "Usually a bounds test is missing or off by one, or a stride is wrong."
    stray = offset if offset < 0 else max(offset, region.nbytes)
    shape = region.layout.shape
    extent = counted(region.layout.size, "element" if region.layout.is_plain else "place")
    extent = (
        f"is {format_shape(shape)}"
        if len(shape) > 1 and region.layout.is_plain
        else f"has {extent}"
    )
    reach = f" {size} bytes that reach" if 0 <= offset < region.nbytes else ""
    message = (
        f"In {expression}, {who} {verb}{reach} {element_name(region, stray)}, "
        f"but {region.name} {extent}."
    )
    return _finding_at(table, "out-of-bounds", rows, stray, message, cause)


def _outside_window(table: Accesses, rows: np.ndarray, start: int, end: int) -> Finding:
    region, offset = table.log.regions[table.region[rows[0]]], int(table.offset[rows[0]])
    stray = offset if offset < start else max(offset, end)
    who, verb, expression = _actor(table, rows[0])
    first, last = element_name(region, start), element_name(region, end - 1)
    message = (
        f"In {expression}, {who} {verb} {element_name(region, stray)}, but its pointer is to a "
        f"sub-buffer that runs from {first} to {last}."
    )
    cause = "Usually a bounds test is missing or off by one, or the sub-buffer is too short."
    return _finding_at(table, "out-of-bounds", rows, stray, message, cause)


def _misaligned(table: Accesses, rows: np.ndarray) -> Finding:
    log, number = table.log, table.region[rows[0]]
    site, region = log.sites[table.site[rows[0]]], log.regions[number]
    offset = int(table.offset[rows[0]]) - site.pieces[0][0]
    who, verb, expression = _actor(table, rows[0])
    needed, what = site.block_alignment or site.alignment, "this type"
    cause = (
        "Usually a pointer was cast to a wider type at an offset that the width does not divide. "
        "vloadN and vstoreN need only the alignment of one element."
    )
    where = f"which is byte {offset}"
    if site.block_alignment:
        what, cause = "the block", "A block read needs 4-byte alignment, and a block write 16."
    elif offset % needed == 0:
        where = f"but {region.name} is aligned only to {log.alignments[number]} bytes"
        cause = (
            f"Declare {region.name} with the wider type, or with "
            f"__attribute__((aligned({needed}))). Or use vloadN and vstoreN."
        )
    message = (
        f"In {expression}, {who} {verb} at {element_name(region, offset)}, {where}; "
        f"{what} must start at a multiple of {needed} bytes."
    )
    return _finding_at(table, "misaligned", rows, offset, message, cause)


def _bad_indices(log: Log) -> Iterator[Finding]:
    by_place: dict[tuple[object, ...], list[Stray]] = {}
    for stray in log.record.strays:
        by_place.setdefault((log.stage.place(stray.node), stray.array), []).append(stray)
    for strays in by_place.values():
        node, caller, (slot, *_), array, space, length, index = min(
            strays, key=lambda s: s.slots[0]
        )
        what = f"of the private array {array}" if space == "private" else f"in a row of {array}"
        message = (
            f"In `{node.text}`, work-item {log.grid.item_name(slot)} uses index {index} {what}, "
            f"which has {counted(length, 'element')}.{called_from(log, node, caller)}"
        )
        cause = "Usually a loop runs one turn too far, or the array was sized for a smaller tile."
        slots = np.concatenate([stray.slots for stray in strays])
        where = {"buffer": array, "element": (index,) if space == "private" else None}
        yield finding(log, "out-of-bounds", node, slots, message, cause, **where)


def _misuses(log: Log) -> Iterator[Finding]:
    by_place: dict[tuple[object, ...], list[Misuse]] = {}
    for one in log.record.misuses:
        by_place.setdefault((log.stage.place(one.node), one.image, one.reason), []).append(one)
    for same in by_place.values():
        first = min(same, key=lambda one: one.slots[0])
        (action, cause), node = describe_misuse(first), first.node
        message = f"In `{node.text}`, work-item {log.grid.item_name(first.slots[0])} {action}."
        message += called_from(log, node, first.caller)
        is_outside = first.reason in ("read outside", "write outside")
        kind: Kind = "out-of-bounds" if is_outside else "image-misuse"
        slots = np.concatenate([one.slots for one in same])
        yield finding(log, kind, node, slots, message, cause, buffer=first.image)


def _forgotten_copies(log: Log) -> Iterator[Finding]:
    timeline = log.timeline
    copies = timeline.copies[timeline.waited[timeline.copies] == NEVER]
    for same in _by_line(log, timeline.site[copies]):
        site = log.sites[timeline.site[copies[same[0]]]]
        slots = timeline.group[copies[same]] * log.grid.group_size
        message = (
            f"Group {log.grid.group_name(slots[0])} starts `{site.expression}` and never waits "
            "for it, so the copy races with the end of the kernel."
        )
        cause = "Usually wait_group_events is missing, or is not given this copy's event."
        yield finding(log, "race", site.node, slots, message, cause)


def _races(log: Log, region: int) -> Iterator[Finding]:
    if not len(strokes := contested(log, region)):
        return
    rows, others, offsets = find_races(table := log.by_item(strokes), region)
    if not len(rows):
        return
    # A copy that is never waited for meets all that follows, and is a finding already.
    forgotten = table.has_action(others, *COPYING) & (table.tick[rows] >= table.tick[others])
    forgotten &= table.group(rows) == table.group(others)
    forgotten &= log.timeline.copy(table.group(others), table.tick[others]).waited == NEVER
    rows, others, offsets = rows[~forgotten], others[~forgotten], offsets[~forgotten]
    # Two writes race with each other: tell of it at the later line only.
    lines = np.array([line.number for line in log.lines])
    earlier = table.write[rows] & table.write[others]
    earlier &= lines[table.site[rows]] < lines[table.site[others]]
    earlier &= ~table.has_action(others, *COPYING) | table.has_action(rows, *COPYING)
    rows, others = np.where(earlier, others, rows), np.where(earlier, rows, others)
    rows, first = np.unique(rows, return_index=True)
    others, offsets = others[first], offsets[first]
    for same in _by_line(log, table.site[rows]):
        yield _race(table, rows[same], others[same], int(offsets[same[0]]))


def _stale_reads(log: Log, region: int) -> Iterator[Finding]:
    is_cached = log.per_site(reads_cache, bool)
    strokes = log.executed(region) if is_cached.any() else log.strokes[:0]
    if not (strokes["write"].any() and is_cached[strokes["site"]].any()):
        return
    rows, writes, offsets = find_stale_reads(table := log.by_item(strokes), region)
    for same in _by_line(log, table.site[rows]):
        row, write, offset = rows[same[0]], writes[same[0]], int(offsets[same[0]])
        (who, _, expression), line = _actor(table, row), log.lines[table.site[write]]
        message = (
            f"In {expression}, {who} reads {element_name(log.regions[region], offset)}, which it "
            f"wrote on {line_name(line, log.lines[table.site[row]])}."
        )
        more: Any = {"other_line": line.number, "rivals": (write,)}
        yield _finding_at(table, "race", rows[same], offset, message, _CACHED, **more)


def _pattern(table: Accesses, rows: np.ndarray, others: np.ndarray) -> tuple[str, str] | None:
    """For a race that is often meant: the pattern's name, and what to say of it."""
    log = table.log
    sites = [log.sites[n] for n in np.unique(table.site[np.append(rows, others)])]
    values = {log.record.stored.get(site) for site in sites}
    is_plain = all(site.action == "write" and site.pieces == sites[0].pieces for site in sites)
    in_step = not (table.offset[rows] != table.offset[others]).any()
    if is_plain and in_step:
        if len(values) == 1 and None not in values:
            return "same-value", _FLAG
        if store_equal_values(table, np.append(rows, others)):
            return "same-value", _EQUAL
    exchanges = (str(site.node.detail) for site in sites if site.action != "read")
    if all("cmpxchg" in name or "compare_exchange" in name for name in exchanges):
        return "compare-and-swap", _FIRST_GUESS
    return None


def _race(table: Accesses, rows: np.ndarray, others: np.ndarray, offset: int) -> Finding:
    log, row, other = table.log, rows[0], others[0]
    site, rival = table.site[row], table.site[other]
    region = log.regions[table.region[row]]
    apart, copies = table.group(row) != table.group(other), log.sites[rival].action in COPYING
    who, verb, expression = _actor(table, row, group=apart)
    whom, their_verb, their_expression = _actor(table, other, group=apart)
    their_line = line_name(log.lines[rival], log.lines[site])
    where = "" if rival == site else f" in {their_expression} on {their_line}"
    too = " too" if verb == their_verb and not where else ""
    teams = log.sub_group(table.slot[[row, other]])

    if apart:
        gap = "Nothing orders work-groups within a launch."
        cause = (
            "Usually an index strays into another group's part. Or use atomics, or two launches."
        )
    elif reads_cache(log.sites[site]) or reads_cache(log.sites[rival]):
        gap, cause = "No barrier can put those in order.", _CACHED
    elif copies and table.tick[row] >= table.tick[other]:
        gap = "The copy has not been waited for yet."
        cause = "Usually wait_group_events comes too late, or waits for another copy's event."
    elif table.epoch(row) != table.epoch(other):
        flag = f"CLK_{(space := log.fence(table.region[row])).upper()}_MEM_FENCE"
        gap = f"The barrier between them does not fence {space} memory."
        cause = f"Usually the barrier has the wrong flag: this one needs {flag}."
    elif copies:
        gap = "No barrier comes before the copy."
        cause = "Usually a barrier is missing: a copy does not wait for the work-items to finish."
    elif len(log.sub_group_timeline) and teams[0] != teams[1]:
        gap = "They are in different sub-groups, and no work-group barrier lies between them."
        cause = "sub_group_barrier orders only the lanes of one sub-group. Use barrier."
    else:
        gap = "No barrier lies between them."
        cause = (
            "Usually a barrier is missing: one goes after a write that others will read, and "
            "another before it is overwritten."
        )
        if verb != "reads":
            cause = "Usually work-items share an output: give each its own, or use atomics."
    message = (
        f"In {expression}, {who} {verb} {element_name(region, offset)}, and {whom} {their_verb} "
        f"it{too}{where}. {gap}"
    )
    pattern, cause = _pattern(table, rows, others) or (None, cause)
    more: Any = {"other_line": log.lines[rival].number, "pattern": pattern, "rivals": (other,)}
    return _finding_at(table, "race", rows, offset, message, cause, **more)


def shared_vectors(log: Log) -> Iterator[str]:
    """Notes on work-items that write different components of one vector, in no order."""
    is_part = log.per_site(lambda site: site.vector is not None, bool)
    parts = log.executed(write=True)
    parts = parts[is_part[parts["site"]]]
    for region in np.unique(parts["region"]):
        ours = parts[parts["region"] == region]
        ours = ours[np.diff(ours["step"], prepend=-1) != 0]
        moves = log.per_site(lambda s: s.vector[0] - s.pieces[0][0] if s.vector else 0, int)
        ours["offset"] += moves[ours["site"]]
        ours["size"] = log.per_site(lambda s: s.vector[1] if s.vector else 0, int)[ours["site"]]
        races = find_races(table := log.by_item(ours), region)
        for row, other in zip(races.rows[:1], races.others, strict=False):
            line, (who, _, expression) = log.lines[table.site[row]], _actor(table, row)
            whom = _actor(table, other)[0]
            yield (
                f"In {expression} at {line.file}:{line.number}, {who} and {whom} "
                f"write components of one vector of {log.regions[region].name}. A compiler may "
                "store the whole vector, and lose the other's write: use a pointer to its elements."
            )


def _early_reads(log: Log, number: int) -> Iterator[Finding]:
    if not len(strokes := doubtful(log, number)):
        return
    region, table = log.regions[number], log.by_item(strokes)
    ready = np.asarray(log.before[region.name].unset == 0) if region.buffer else None
    rows, offsets = find_unwritten(table, number, ready)
    for same in _by_line(log, table.site[rows]):
        offset = int(offsets[same[0]])
        who, verb, expression = _actor(table, rows[same[0]])
        message = (
            f"In {expression}, {who} {verb} {element_name(region, offset)} before anything has "
            "written it."
        )
        cause = "Usually the code that fills it skips some elements, such as those past an edge."
        if verb == "updates" or (region.space == "global" and table.write.any()):
            cause = (
                f"Usually a sum was not set to zero first: {region.space} memory starts as garbage."
            )
        yield _finding_at(table, "uninitialised", rows[same], offset, message, cause)


def divergence(log: Log, stop: Divergence) -> Finding:
    grid, call = log.grid, f"`{stop.node.text}`"
    slots = stop.first_slot + np.arange(grid.group_size)
    group = f"group {grid.group_name(slots[0])}"
    other = stop.other and log.stage.line(stop.other)
    if stop.differs is not None:
        who = f"work-item {grid.item_name(slots[stop.differs])}"
        message = f"In {group}, {who} gives {call} other arguments than those before it."
    elif other:
        message = (
            f"In {group}, work-item {grid.item_name(slots[stop.came][0])} reaches {call} while "
            f"others wait at a different call, on {line_name(other, log.stage.line(stop.node))}."
        )
    else:
        message = (
            f"Only {stop.came.sum()} of the {len(slots)} work-items of {group} reach {call}. The "
            f"first that does not is work-item {grid.item_name(slots[~stop.came][0])}."
        )
    cause = (
        "Usually a barrier or an async copy is inside a branch or a loop that depends on the "
        "work-item, or comes after an early return. All of a group must make the same call."
    )
    more = {"other_line": other and other.number, "arrived": np.sort(grid.item(slots[stop.came]))}
    return finding(log, "barrier-divergence", stop.node, slots, message, cause, count=1, **more)
