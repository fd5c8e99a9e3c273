"""The fully connected layer, and lanes that share what they have loaded."""

import math
from typing import Any, ClassVar

import numpy as np

from clkit._arguments import one_of
from clkit._rounding import ceil_div
from clkit.errors import ArgumentError, Unsupported
from clkit.ops.cpu import products as cpu
from clkit.ops.framework.epilogue import ACTIVATIONS, Epilogue
from clkit.ops.framework.launching import constant, given, launch, scratch
from clkit.ops.framework.operands import tensor
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.problem import Problem, size_of, size_of_sums
from clkit.ops.framework.quantizing import Quantized
from clkit.ops.gpu import few_rows, pipelined
from clkit.ops.gpu import products as gpu
from clkit.ops.quantized_linear import quantized_linear
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan

BATCHES_PER_ITEM = (8, 16, 32)
NEURONS_PER_ITEM = (1, 2)
EXCHANGES = ("auto", "sub_group", "local")


class Linear(Problem):
    """x (…, inputs) times the transpose of w (neurons, inputs), plus a bias, then activated.

    precision="tf32" lets tensor cores round float32 operands to 11 bits. w may come from
    `quantize`, and the variants are then those of `quantized_linear`.
    """

    choices: ClassVar = {"activation": ACTIVATIONS}

    def __init__(
        self,
        x: Any,
        w: Any,
        bias: Any = None,
        *,
        activation: str | None = None,
        slope: Any = None,
        precision: str = "float32",
    ) -> None:
        x = tensor("x", x, "* inputs")
        self.w = tensor("w", w, "neurons inputs", [x.dtype.name])
        self.batch, (self.neurons, self.depth) = math.prod(x.shape[:-1]), self.w.shape
        if x.shape[-1] != self.depth:
            raise ArgumentError(
                f"x {x.shape} has {x.shape[-1]} inputs, but w {self.w.shape} expects "
                f"{self.depth}. Weights are (neurons, inputs)."
            )
        self.x = x.reshape(self.batch, self.depth)
        self.epilogue = Epilogue(self.neurons, bias, activation, slope)
        self.operands, self.shape = (self.x, self.w), (self.batch, self.neurons)
        self.result_shape = (*x.shape[:-1], self.neurons)
        self.set_precision(precision)
        self.flops = 2 * self.batch * self.neurons * self.depth

    @staticmethod
    def example(
        random: Any, batch: int = 11, inputs: int = 21, neurons: int = 19
    ) -> dict[str, Any]:
        return {"x": random(batch, inputs), "w": random(neurons, inputs), "bias": random(neurons)}

    def reference(self) -> np.ndarray:
        return self.epilogue.reference(self.x.astype(np.float64) @ self.w.astype(np.float64).T)

    def magnitude(self) -> float:
        return size_of_sums(self.x, self.w, self.depth) + size_of(self.epilogue.bias)


class _Linear(Operation[Linear]):
    """Quantised weights have a ladder of their own."""

    def _for(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Operation[Any]:
        given = *arguments, *keywords.values()
        return quantized_linear if any(isinstance(one, Quantized) for one in given) else self


linear = _Linear("linear", Linear)


@linear.variant("linear/naive.cl")
def naive(p: Linear, device: Device) -> Plan:
    """One output for each work-item."""
    step = launch(
        "linear/naive.cl",
        *(given("x", p.x), constant("w", p.w), *p.epilogue.arguments(), p.output()),
        *(p.batch, p.depth, p.neurons),
        items=(p.neurons, p.batch),
        group=(32, 1),
    )
    return p.plan(device, step)


@linear.variant(
    "linear/shuffled.cl",
    batches_per_item=BATCHES_PER_ITEM,
    neurons_per_item=NEURONS_PER_ITEM,
    exchange=EXCHANGES,
)
def shuffled(
    p: Linear,
    device: Device,
    batches_per_item: int = 8,
    neurons_per_item: int = 1,
    exchange: str = "auto",
) -> Plan:
    """The batch is innermost, and 8 lanes share each 8×8 block of inputs."""
    batches = one_of("batches_per_item", batches_per_item, BATCHES_PER_ITEM)
    neurons = one_of("neurons_per_item", neurons_per_item, NEURONS_PER_ITEM)
    shuffle, how = _exchange(device, one_of("exchange", exchange, EXCHANGES))
    step = launch(
        "linear/shuffled.cl",
        *(given("x", p.x, "fb"), constant("w", p.w, "io"), *p.epilogue.arguments(), p.output("fb")),
        *(p.batch, p.depth, p.neurons),
        items=(ceil_div(p.neurons, 8 * neurons) * 8, ceil_div(p.batch, batches)),
        group=(8, 1),
        defines={"BATCHES": batches, "NEURONS": neurons, **shuffle},
    )
    return p.plan(device, step, note=f"Lanes share rows through {how}.")


@linear.variant(
    "linear/cpu_panels.cl",
    "matmul/gpu_tiles.cl",
    "matmul/gpu_pipelined.cl",
    "matmul/gpu_few_rows.cl",
    "linear/gpu_tensor_rows.cl",
)
def tuned(p: Linear, device: Device) -> Plan:
    """The tuned matrix product, with the weights packed beforehand."""
    x = given("x", p.x)
    if device.kind != "cpu":
        if p.batch <= few_rows.MOST_ROWS:
            return p.plan(device, few_rows.linear(device, x, p.w, p.output(), p.epilogue))
        if pipelined.applies(p, device):
            return p.plan(device, *pipelined.linear(device, x, p.w, p.output(), p.epilogue))
        weights = constant("w", np.ascontiguousarray(p.w.T))
        return p.plan(device, *gpu.product(device, x, weights, p.output(), p.epilogue, None))
    tile = cpu.register_tile(device, p.batch, p.neurons)
    jobs = ceil_div(p.neurons, tile.panel) * ceil_div(p.batch, tile.rows)
    threads = min(device.compute_units, jobs)
    step = launch(
        "linear/cpu_panels.cl",
        *(x, constant("w", tile.panels(p.w.T)), *p.epilogue.arguments(tile.panel), p.output()),
        scratch("widened", (threads, tile.rows, p.depth * (p.dtype == np.float16))),
        *(cpu.tallies(threads), p.batch, p.depth, p.neurons),
        items=(threads,),
        group=(1,),
        defines=tile.defines(),
    )
    return p.plan(device, step)


def _exchange(device: Device, wanted: str) -> tuple[dict[str, int], str]:
    if wanted != "local":
        # Shuffles need all 8 lanes in one sub-group, which these two can promise.
        if {"cl_intel_subgroups", "cl_intel_required_subgroup_size"} <= device.extensions:
            return {"INTEL_SHUFFLE": 1}, "sub-group shuffles (cl_intel_subgroups)"
        if device._is_nvidia:
            return {"NVIDIA_SHUFFLE": 1}, "sub-group shuffles (PTX shfl.sync)"
    if wanted == "sub_group":
        raise Unsupported(f"{device} has no sub-group shuffles. Use exchange='local' or 'auto'.")
    return {}, "local memory"
