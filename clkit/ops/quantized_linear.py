"""The fully connected layer with quantised weights, which is most of a language model's time."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from clkit._arguments import one_of
from clkit._rounding import ceil_div
from clkit.errors import ArgumentError
from clkit.ops.cpu import products as cpu
from clkit.ops.framework.epilogue import ACTIVATIONS, Epilogue
from clkit.ops.framework.launching import Scalar, Step, constant, given, launch, scratch
from clkit.ops.framework.operands import tensor, zero_padded
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.problem import Problem, size_of, size_of_sums
from clkit.ops.framework.quantizing import BITS, Quantized, quantize
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer, Plan

# Rounding x to 8 bits gives an error of about 0.5% of a typical sum, and a few times that at worst.
BYTES_TOLERANCE = 3e-2
BLOCK_WORDS = 10  # the size of cpu_panels.cl's Block
_GROUPS = (32, 8, 128)


class QuantizedLinear(Problem):
    """x (…, inputs) times the transpose of quantised weights, plus a bias, then activated.

    w comes from `quantize`, or is a (neurons, inputs) array, which is quantised to `format`.
    `ops.linear(x, w)` comes here if w is quantised.
    """

    choices: ClassVar = {"format": tuple(BITS), "activation": ACTIVATIONS}

    def __init__(
        self,
        x: Any,
        w: Any,
        bias: Any = None,
        *,
        format: str | None = None,
        activation: str | None = None,
        slope: Any = None,
    ) -> None:
        x = tensor("x", x, "* inputs")
        self.w = w if isinstance(w, Quantized) else quantize(w, format or "q8_0")
        one_of("format", format, (None, self.w.format))
        self.rows, (self.neurons, self.depth) = math.prod(x.shape[:-1]), self.w.shape
        if x.shape[-1] != self.depth:
            raise ArgumentError(
                f"x {x.shape} has {x.shape[-1]} inputs, but w {self.w.shape} expects {self.depth}."
            )
        self.x, self.bits = x.reshape(self.rows, self.depth), BITS[self.w.format]
        self.epilogue = Epilogue(self.neurons, bias, activation, slope)
        self.operands, self.shape = (self.x, self.w.blocks), (self.rows, self.neurons)
        self.result_shape = (*x.shape[:-1], self.neurons)
        self.flops = 2 * self.rows * self.neurons * self.depth

    @staticmethod
    def example(random: Any, batch: int = 5, blocks: int = 2, neurons: int = 19) -> dict[str, Any]:
        x, w = random(batch, 32 * blocks), random(neurons, 32 * blocks)
        return {"x": x, "w": w, "bias": random(neurons)}

    def reference(self) -> np.ndarray:
        return self.epilogue.reference(self.x.astype(np.float64) @ self.w.dequantize().T)

    def magnitude(self) -> float:
        return size_of_sums(self.x, self.w.dequantize(), self.depth) + size_of(self.epilogue.bias)

    def step(
        self, file: str, *operands: Buffer, more: Any = (), padded: int = 1, **grid: Any
    ) -> Step:
        """The kernels all end with the same parameters. blocks.h says what bias_pitch is for."""
        sizes = Scalar("rows", self.rows), self.depth, self.neurons, Scalar("bias_pitch", 0)
        grid["defines"] = {**grid.get("defines", {}), "BITS": self.bits}
        end: Any = *self.epilogue.arguments(padded), self.output(), *sizes, *more
        return launch(file, *operands, *end, **grid)

    def by_output(self, file: str, *x: Buffer, group: int = 32) -> Step:
        """One output for each work-item, from the blocks as they are stored."""
        size = one_of("group", group, _GROUPS), 1
        w, items = constant("w", self.w.blocks), (self.neurons, self.rows)
        return self.step(file, *x, w, items=items, group=size)


quantized_linear = Operation("quantized_linear", QuantizedLinear)


@quantized_linear.variant("quantized/naive.cl")
def naive(p: QuantizedLinear, device: Device) -> Plan:
    """One output for each work-item, and one weight decoded at a time."""
    return p.plan(device, p.by_output("quantized/naive.cl", given("x", p.x)))


@quantized_linear.variant("quantized/unpacked.cl", group=_GROUPS)
def unpacked(p: QuantizedLinear, device: Device, group: int = 32) -> Plan:
    """Weights are unpacked in registers, and a block's scale is applied once."""
    return p.plan(device, p.by_output("quantized/unpacked.cl", given("x", p.x), group=group))


@quantized_linear.variant("quantized/to_bytes.cl", "quantized/integer_dots.cl", group=_GROUPS)
def integer_dots(p: QuantizedLinear, device: Device, group: int = 32) -> Plan:
    """The inputs are quantised too, and a block is a dot product of integers."""
    if p.bits == 16:
        note = "Float16 has no integers, so it is unpacked."
        return replace(unpacked(p, device, group), notes=(note,))
    blocks = p.rows, p.depth // 32
    levels, scales = scratch("levels", p.x.shape, np.int8), scratch("scales", blocks)
    arguments = given("x", p.x), levels, scales, Scalar("rows", p.rows), p.depth
    # It has no use for BITS, but an edited text may hold both kernels.
    grid: Any = {"items": (math.prod(blocks),), "group": (32,), "defines": {"BITS": p.bits}}
    first = launch("quantized/to_bytes.cl", *arguments, **grid)
    second = p.by_output("quantized/integer_dots.cl", levels, scales, group=group)
    return p.plan(device, first, second, tolerance=BYTES_TOLERANCE)


@quantized_linear.variant("quantized/cpu_panels.cl", "quantized/gpu_slices.cl")
def tuned(p: QuantizedLinear, device: Device) -> Plan:
    """Integer dot products on packed panels for a CPU, and unpacking in registers for a GPU."""
    return (_on_a_cpu if device.kind == "cpu" else _on_a_gpu)(p, device)


def panel_width(device: Device) -> int:
    """cpu_dots.h goes by the compiler's macros, so registers that it hides are of no use."""
    return 16 if device.vector_width >= 16 and not device._hides_avx512 else 8


def in_panels(w: Quantized, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The levels and the scales, as cpu_panels.cl reads them."""

    def packed(array: np.ndarray, run: int) -> np.ndarray:
        by_panel = zero_padded(array.reshape(w.shape[0], -1), width, 1)
        digits = by_panel.reshape(len(by_panel) // width, width, by_panel.shape[1] // run, run)
        return np.ascontiguousarray(digits.swapaxes(1, 2))

    if w.format == "float16":
        return packed(w.levels, 1), packed(w.scales[:, :0], 1)
    return packed(w.blocks[..., 2:], 4), packed(w.scales, 1)  # q4_0's own pairs serve.


def in_pieces(w: Quantized) -> tuple[np.ndarray, np.ndarray]:
    """The levels and the scales, as slices.h reads them."""
    levels = w.levels.reshape(w.shape[0], -1, 8)
    if w.format == "q4_0":
        levels = (levels[..., :4] + 8).view(np.uint8) | (levels[..., 4:] + 8).view(np.uint8) << 4
    return levels, w.scales


def _on_a_cpu(p: QuantizedLinear, device: Device) -> Plan:
    levels, scales = in_panels(p.w, width := panel_width(device))
    threads = min(device.compute_units, ceil_div(p.neurons, 32))
    own = scratch("bytes", (threads, p.rows, scales.shape[1], BLOCK_WORDS))
    step = p.step(
        "quantized/cpu_panels.cl",
        *(given("x", p.x), constant("w", levels), constant("scales", scales)),
        more=(own, cpu.tallies(threads)),
        padded=width,
        items=(threads,),
        group=(1,),
        defines=cpu.RegisterTile(1, 1, width, device._is_pocl).defines(),
    )
    return p.plan(device, step, tolerance=None if p.bits == 16 else BYTES_TOLERANCE)


def _on_a_gpu(p: QuantizedLinear, device: Device) -> Plan:
    levels, scales = in_pieces(p.w)
    operands = given("x", p.x), constant("w", levels), constant("scales", scales)
    grid: Any = {"items": (32, p.neurons), "group": (32, 4), "defines": {"NEURONS": 4, "ROWS": 8}}
    return p.plan(device, p.step("quantized/gpu_slices.cl", *operands, **grid))
