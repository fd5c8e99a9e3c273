"""Private values that nothing set. They are a fault once they reach an output or a decision."""

from collections.abc import Callable, Iterator

import numpy as np

from clkit.errors import Unsupported
from clkit.interpreter.flow import Operation
from clkit.interpreter.memory import REGION_SHIFT
from clkit.interpreter.tree import Node
from clkit.tracing.findings import (
    Finding,
    called_from,
    element_at,
    element_name,
    finding,
    line_name,
)
from clkit.tracing.log import Log
from clkit.tracing.values.garbage import those_that_matter
from clkit.tracing.values.replays import Replay, Replays

MAX_ITEMS = 4096  # Of more that read an unset value, the first are followed.
_CAUSE = "Private memory starts as garbage. Give it a value on every path, as in `float sum = 0;`."
_LANE_CAUSE = "A lane that is not active, or is not in the sub-group, has no value to give."


def find_unset(replays: Replays, log: Log, notes: list[str]) -> Iterator[Finding]:
    if not log.record.doubtful_lanes:
        return
    size, entry = log.grid.group_size, log.stage.launch.entry
    # The first work-group of each set of lanes comes first, so that each place gets its turn.
    sets = [np.unique(log.slots(lanes) // size) for lanes in sorted(log.record.doubtful_lanes)]
    places = list(dict.fromkeys(np.concatenate([[some[0] for some in sets], *sets]).tolist()))
    try:
        replay = replays.of(log, np.array(places[: max(MAX_ITEMS // size, 1)]))
    except Unsupported:
        yield from _by_trial(log, notes)
        return
    if len(replay.places) < len(places):
        notes.append(
            f"Unset private values were followed in {len(replay.places):,} of the "
            f"{len(places):,} work-groups of {entry} that read some."
        )

    # By the expression that read it: the unset values that mattered, and what the first did.
    reached: dict[Node, tuple[set[int], int, Node, str]] = {}
    for origins, node, words in _effects(replay):
        for tag in np.unique(origins[origins > 0]).tolist():
            source = replay.flow.find(tag)[0].node
            if source not in reached:
                reached[source] = set(), tag, node, words(int((origins == tag).argmax()))
            reached[source][0].add(tag)
    for tags, first, node, effect in reached.values():
        yield _finding(replay, tags, *replay.flow.find(first), node, effect)


def _by_trial(log: Log, notes: list[str]) -> Iterator[Finding]:
    found = list(those_that_matter(log))
    for variable, effect in found:
        node, caller, slot = log.record.doubtful_reads[variable]
        message = (
            f"In `{node.text}`, work-item {log.grid.item_name(slot)} reads {variable.name} before "
            f"anything has set it. With other garbage there, {effect}."
        ) + called_from(log, node, caller)
        where = {"buffer": variable.name, "element": None if variable.in_memory else ()}
        yield finding(log, "uninitialised", node, np.array([slot]), message, _CAUSE, **where)
    if not found:
        notes.append(
            f"{log.stage.launch.entry} reads unset private values, and is too long for them to be "
            "followed. Other garbage in its variables changed no output and no branch."
        )


def _effects(replay: Replay) -> Iterator[tuple[np.ndarray, Node, Callable[..., str]]]:
    """Wherever values matter: the unset value behind each, or 0, and words for what one does."""
    origins, regions = replay.flow.unset_origins(), replay.log.regions
    for use, node, _, _, tags in replay.flow.decisions:
        words = "decides the branch" if use == "branch" else "is part of an address, in"
        yield origins[tags].ravel(), node, lambda place, w=words, n=node: f"{w} `{n.text}`"
    for store in replay.flow.operations:
        if store.kind == "store" and origins[store.tags].any():
            pointers = np.broadcast_to(store.pointers, store.shape).ravel()  # type: ignore[arg-type]
            numbers, offsets = np.divmod(pointers, 1 << REGION_SHIFT)
            is_output = np.zeros(len(pointers), bool)
            for number in np.unique(numbers):
                region, ours = regions[number], numbers == number
                if region.buffer and region.buffer.role != "scratch":
                    is_output[ours] = ~region.layout.padding_mask()[
                        offsets[ours] // region.itemsize
                    ]
            yield (
                origins[store.tags] * is_output,
                store.node,
                lambda place, p=pointers: f"reaches {element_name(*replay.target(p[place]))}",
            )


def _finding(
    replay: Replay, tags: set[int], read: Operation, place: int, use: Node, effect: str
) -> Finding:
    log, node = replay.log, read.node
    slots = [op.at(op.slots, at) for op, at in map(replay.flow.find, tags)]
    who = f"work-item {log.grid.item_name(replay.slots(read.at(read.slots, place)))}"
    what, cause, where = f"reads {node.text} before anything has set it", _CAUSE, {}
    if read.pointers is not None:
        region, offset = replay.target(read.at(read.pointers, place))
        what = f"reads {element_name(region, offset)} before anything has set it"
        where = {"buffer": region.name, "element": element_at(region, offset)}
    elif node.kind == "variable":
        where = {"buffer": node.detail.name, "element": ()}
    elif node.kind == "end":
        what, cause = "leaves the function without a value", "Every path needs a `return`."
    else:
        what, cause = "asks for the value of a lane that is not there", _LANE_CAUSE
    line = line_name(log.stage.line(use), log.stage.line(node))
    message = f"In `{node.text}`, {who} {what}, and the value {effect} on {line}."
    message += called_from(log, node, read.caller)
    return finding(
        log, "uninitialised", node, replay.slots(np.array(slots)), message, cause, **where
    )
