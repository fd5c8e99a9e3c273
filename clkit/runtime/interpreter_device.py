"""The interpreter as a device: it loads and runs a plan as an Executor does, and keeps no time."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from clkit.errors import KernelCrash
from clkit.interpreter.launching import Execution, Memory
from clkit.interpreter.record import MISALIGNED, Record
from clkit.interpreter.stops import Allowance, Divergence, Overrun
from clkit.runtime import handover
from clkit.runtime.devices.device import INTERPRETER
from clkit.runtime.executor import Run
from clkit.runtime.misuses import describe_misuse
from clkit.runtime.plan import Plan
from clkit.source.messages import quote


class Interpreted:
    """Where a device might crash, or might not, this always stops and names the line."""

    printed = ""

    def load(self, plan: Plan) -> list[str]:
        self._plan, self._changed = plan, dict[str, Any]()
        self._calls = [handover.prepare(launch, INTERPRETER) for launch in plan.launches]
        self._memory = handover.initial_memory(plan.buffers)
        self._initial = {b.name: self._memory[b.name] for b in plan.buffers if b.role == "inout"}
        # A built-in kernel leaves its counters as it found them, but an edited one may not.
        counters = (b for b in plan.buffers if b.role == "scratch" and b.contents is not None)
        is_edited = any(launch._original is not None for launch in plan.launches)
        self._renewed = {b.name: self._memory[b.name] for b in counters if is_edited}
        return []

    def write(self, name: str, flat: np.ndarray) -> None:
        self._memory[name] = Memory(flat.copy().view(np.uint8))
        if name in self._initial:
            self._initial[name] = self._memory[name]

    def read(self, name: str) -> np.ndarray:
        return self._memory[name].data.view(self._plan.buffer(name).dtype).copy()

    def set(self, values: Mapping[str, Any]) -> None:
        self._changed |= values

    def reset(self) -> None:
        self._memory |= self._initial

    def run(self, timeout: float | None = None) -> Run:
        allowance = Allowance(timeout and handover.SLOWDOWN * timeout)
        self.printed, self._memory = "", self._memory | self._renewed
        for launch, call in zip(self._plan.launches, self._calls, strict=True):
            arguments = list(call.arguments)
            for place, parameter in launch._scalars.items():
                arguments[place] = self._changed.get(parameter.name, arguments[place])
            call, groups = replace(call, arguments=arguments), range(math.prod(call.group_counts))
            execution = Execution(call, self._memory, Record(0, faults_only=True), allowance)
            handover.refuse_large_tiles(execution, INTERPRETER)
            stop = execution.run(groups).stop
            self.printed += "".join(execution.record.printed)
            if isinstance(stop, Overrun) and stop.reason != "accesses":
                raise handover.timeout(call, groups, stop, allowance.seconds)
            if stop:
                raise KernelCrash(f"{_fault(execution)}\nclkit.trace(plan) tells who, and where.")
            self._memory = execution.memory
        return Run(math.nan, math.nan, (math.nan,) * len(self._calls), self.printed)

    def close(self) -> None:
        self._memory = self._initial = self._renewed = {}


def _fault(execution: Execution) -> str:
    kernel, record = execution.call.kernel, execution.record
    if record.misuses and record.misuses[-1].is_fatal:
        misuse = record.misuses[-1]
        action, cause = describe_misuse(misuse)
        problem = f"in {kernel.name}, a work-item {action}. {cause}"
        return quote(kernel.program.origin(misuse.node.line), problem)
    if isinstance(execution.stop, Divergence):
        node, what = execution.stop.node, "the work-items of a group disagree about"
    elif record.strays:
        node, what = record.strays[0].node, "an index is out of bounds in"
    else:
        step = record.table()[0]
        node = kernel.compiler.sites[step["site"]].node
        what = (
            f"an access is {'misaligned' if step['status'] == MISALIGNED else 'out of bounds'} in"
        )
    return quote(kernel.program.origin(node.line), f"in {kernel.name}, {what} `{node.text}`.")
