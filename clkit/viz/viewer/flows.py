"""The history of every value that some work-groups left in a buffer, as a graph.

It is what `Trace.why` walks for one element. With all of it, the browser can answer for any.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from clkit.errors import Unsupported
from clkit.interpreter.memory import REGION_SHIFT
from clkit.source.text import Line
from clkit.tracing.log import Log
from clkit.tracing.values.replays import Replays
from clkit.viz.viewer.page import Scene
from clkit.viz.viewer.tensors import NO_PLACES, Shown

MAX_STATEMENTS = 5_000
MAX_VALUES = 4_000_000


def describe_flow(
    replays: Replays,
    log: Log,
    groups: range,
    written: dict[int, Shown],
    row_of: Callable[[Line], int],
) -> Scene | None:
    """`written` holds buffers by their regions' numbers. None means too much to follow."""
    try:
        replay = replays.of(log, np.array(groups), MAX_STATEMENTS)
    except Unsupported:
        return None
    flow, last = replay.flow, {}
    for number, shown in written.items():
        size = log.regions[number].itemsize
        places = shown.places.clip(0, shown.layout.size - 1)
        tags = replay.tags(shown.name, places[:, None] * size + np.arange(size))
        last[number] = tags[:, :1] if (tags == tags[:, :1]).all() else tags
    ends = np.concatenate([NO_PLACES, *(tags.ravel() for tags in last.values())])
    needed = [*flow.behind(ends[ends > 0])][::-1] if flow.count <= MAX_VALUES else None
    if needed is None:
        return None

    # Only the values that are needed keep a number.
    kept = np.concatenate([NO_PLACES, *(step.first + places for step, places in needed)])
    numbers = np.zeros(flow.count, np.int64)
    numbers[kept] = np.arange(1, len(kept) + 1)
    steps: list[tuple[int, ...]] = []
    columns: dict[str, list[Any]] = {"inputs": [], "pointers": [], "slots": []}
    for step, places in needed:
        size = 0 if step.pointers is None else step.value.dtype.itemsize
        line = row_of(log.stage.line(step.node))
        steps.append((len(places), len(step.inputs), line, size, step.kind == "store"))
        is_all = len(places) == step.tags.stop - step.first
        for name, arrays in (
            ("inputs", step.inputs),
            ("pointers", [] if step.pointers is None else [step.pointers]),
            ("slots", [step.slots] * bool(size)),
        ):
            spread = (
                a if a.shape == step.shape else np.broadcast_to(a, step.shape) for a in arrays
            )
            columns[name] += [a.ravel() if is_all else a.ravel()[places] for a in spread]
    inputs, pointers, slots = (np.concatenate([NO_PLACES, *parts]) for parts in columns.values())
    regions, offsets = np.divmod(pointers, 1 << REGION_SHIFT)
    table = np.array(steps, np.int64).reshape(-1, 5).T
    return {
        **dict(zip(("count", "arity", "line", "size", "write"), table, strict=True)),
        "inputs": numbers[inputs],
        "region": regions,
        "offset": offsets,
        "item": items_of(log, replay.slots(slots)),
        "last": {number: numbers[tags] for number, tags in last.items()},
    }


def items_of(log: Log, slots: np.ndarray) -> np.ndarray:
    """The same as `log.grid.place`, by a table, which is quicker for many accesses by few items."""
    if not len(slots):
        return NO_PLACES
    first = int(slots.min())
    return log.grid.place(np.arange(first, int(slots.max()) + 1)).astype(np.int64)[slots - first]
