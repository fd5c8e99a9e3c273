"""Where a network's time goes."""

import time
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np

from clkit._display import Table, Tabular, format_seconds
from clkit._drawing import Figure, draw
from clkit.checking import check
from clkit.errors import Error
from clkit.measuring.measure import FEWEST_RUNS, checked_effort
from clkit.runtime.plan import Expected, Plan


class LayerTime(NamedTuple):
    """`direct_seconds` is the layer's time in a network that has no Winograd."""

    name: str
    winograd: bool
    seconds: float
    direct_seconds: float


class Profile(Tabular, tuple[LayerTime, ...]):
    """Each layer's time within the whole network. It displays as a table."""

    def plot(self) -> Figure:
        """A bar for each layer, with the direct method's behind it where Winograd is used."""
        return draw(self)

    def _table(self) -> Table:
        rows = [
            [name, format_seconds(seconds), format_seconds(direct) if winograd else ""]
            for name, winograd, seconds, direct in self
        ]
        return ["layer", "time", "without Winograd"], rows


def layer_seconds(
    plans: list[Plan], first_launches: list[list[int]], expected: Expected, seconds: float
) -> list[list[float]]:
    """Each layer's median in each plan. The plans take turns, so a busy spell slows them alike."""
    seconds, _ = checked_effort(seconds)
    with ExitStack() as stack:
        networks = [stack.enter_context(plan.load()) for plan in plans]
        for network in networks:
            network.run()
            report = check(
                network.result(), expected.values, rtol=expected.rtol, atol=expected.atol
            )
            if not report:
                raise Error(f"The network was not timed, because its logits are wrong. {report}")
        turns: list[list[tuple[float, ...]]] = []
        deadline = time.perf_counter() + seconds
        while len(turns) < FEWEST_RUNS or time.perf_counter() < deadline:
            turns.append([network.run().launch_seconds for network in networks])

    medians = []
    for runs, starts in zip(zip(*turns, strict=True), first_launches, strict=True):
        by_layer = np.add.reduceat(np.array(runs), starts, axis=1)
        medians.append(np.median(by_layer, axis=0).tolist())
    return medians
