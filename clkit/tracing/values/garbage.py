"""Unset private values in a run that is too long to follow: change them, and see what changes."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import Any

import numpy as np

from clkit.interpreter.lanes import Value
from clkit.interpreter.launching import Execution
from clkit.interpreter.record import Record
from clkit.interpreter.solo.running import SoloMachine
from clkit.interpreter.stops import Allowance
from clkit.interpreter.tree import Node, Variable
from clkit.tracing.findings import element_name
from clkit.tracing.log import Log
from clkit.tracing.stages import MAX_FAULTS

FILLS = (0xFF, 0x55)  # NaN or -1, and a large number. A trace itself runs with zeros.


class GarbageMachine(SoloMachine):
    """Some variables start with every byte at `fill`."""

    def __init__(self, *arguments: Any, variables: Collection[Variable], fill: int) -> None:
        super().__init__(*arguments)
        self.variables, self.fill = variables, fill

    def garbage(self, variable: Variable) -> Value:
        zero = variable.type.zero
        if variable not in self.variables:
            return zero
        return np.frombuffer(bytes([self.fill]) * zero.nbytes, zero.dtype).reshape(zero.shape)[()]

    def forget(self, node: Node, variable: Variable) -> None:
        super().forget(node, variable)
        if variable.in_memory and variable in self.variables:
            region = self.region_of(variable)
            region.contents.data.reshape(-1, region.stride)[self.lanes.lane] = self.fill


def those_that_matter(log: Log) -> Iterator[tuple[Variable, str]]:
    """The variables that were read unset, and whose garbage makes a difference; and which."""
    doubtful = list(log.record.doubtful_reads)
    if len(doubtful) == 1 or _difference(log, doubtful):
        yield from ((v, effect) for v in doubtful if (effect := _difference(log, [v])))


def _difference(log: Log, variables: list[Variable]) -> str:
    for fill in FILLS if variables else ():
        record = Record(MAX_FAULTS, faults_only=True)
        allowance = Allowance(statements=log.record.statements.total())
        execution = Execution(log.stage.call, log.before, record, allowance)
        execution.run(log.grid.traced, partial(GarbageMachine, variables=variables, fill=fill))
        if execution.stop or record.statements != log.record.statements:
            return "the kernel takes another path"
        for region in log.regions:
            if region.buffer and region.buffer.role != "scratch":
                differs = execution.memory[region.name].data != log.after[region.name].data
                places = np.flatnonzero(differs) // region.itemsize
                for place in places[~region.layout.padding_mask()[places]][:1].tolist():
                    return f"{element_name(region, place * region.itemsize)} changes"
    return ""
