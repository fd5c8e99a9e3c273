"""The one operation of ResNet that is not among clkit.ops: a sum, then ReLU."""

from typing import Any

import numpy as np

from clkit.ops.framework.launching import given, launch
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.problem import Problem, size_of
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan


class Add(Problem):
    """max(x + shortcut, 0), for float32 tensors of one shape and a multiple of 4 elements."""

    def __init__(self, x: np.ndarray, shortcut: np.ndarray) -> None:
        self.operands, self.shape, self.flops = (x, shortcut), x.shape, x.size

    @staticmethod
    def example(random: Any, length: int = 12) -> dict[str, Any]:
        return {"x": random(length), "shortcut": random(length)}

    def reference(self) -> np.ndarray:
        return np.maximum(np.sum(self.operands, axis=0, dtype=np.float64), 0)

    def magnitude(self) -> float:
        return size_of(self.operands[0])


add = Operation("add", Add)


@add.variant("resnet/add.cl")
def tuned(p: Add, device: Device) -> Plan:
    """Four elements for each work-item."""
    quads = p.flops // 4
    buffers = given("x", p.operands[0]), given("shortcut", p.operands[1]), p.output()
    return p.plan(device, launch("resnet/add.cl", *buffers, quads, items=(quads,), group=(256,)))
