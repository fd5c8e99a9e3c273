"""Weights as small integers, in blocks of 32 with a scale each: GGUF's q8_0 and q4_0."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clkit._arguments import one_of
from clkit._display import format_bytes, format_shape
from clkit.errors import ArgumentError
from clkit.ops.framework.operands import tensor

BITS = {"q8_0": 8, "q4_0": 4, "float16": 16}


@dataclass(frozen=True, eq=False, repr=False)
class Quantized:
    """Made by `quantize`. `blocks` holds bytes, as (neurons, blocks of 32 inputs, a block)."""

    format: str
    blocks: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.blocks), 32 * self.blocks.shape[1]

    @property
    def scales(self) -> np.ndarray:
        """float16, one for each block."""
        if self.format == "float16":
            return np.ones(self.blocks.shape[:2], np.float16)
        return self.blocks[..., :2].copy().view("<f2")[..., 0]

    @property
    def levels(self) -> np.ndarray:
        """The 32 numbers of each block, which its scale multiplies."""
        if self.format == "float16":
            return self.blocks.view("<f2")
        stored = self.blocks[..., 2:]
        if self.format == "q8_0":
            return stored.view(np.int8)
        return np.concatenate([stored & 15, stored >> 4], axis=-1).view(np.int8) - np.int8(8)

    def dequantize(self) -> np.ndarray:
        """The weights that the blocks stand for, in float32."""
        return (self.levels * self.scales[..., None].astype(np.float32)).reshape(self.shape)

    def __repr__(self) -> str:
        size = format_bytes(self.blocks.nbytes)
        return f"<Quantized {format_shape(self.shape)} in {self.format}: {size}>"


def quantize(w: Any, format: str = "q8_0") -> Quantized:
    """A (neurons, inputs) matrix in "q8_0" or "q4_0", byte for byte as GGUF has them.

    "float16" only rounds. It lets the same kernels run without quantising, for comparison.
    """
    one_of("format", format, BITS)
    w = tensor("w", w, "neurons inputs")
    if w.shape[1] % 32:
        raise ArgumentError(f"w has {w.shape[1]} inputs, but a block holds 32. Pad it with zeros.")
    values = w.astype(np.float32, copy=False).reshape(len(w), w.shape[1] // 32, 32)
    with np.errstate(all="ignore"):
        halves, rest = {"q8_0": _q8_0, "q4_0": _q4_0}.get(format, _unquantised)(values)
        halves = halves.astype("<f2")
    if not (np.isfinite(halves).all() and np.isfinite(values).all()):
        raise ArgumentError(f"w has a NaN, or a value too large for {format}.")
    blocks = np.concatenate([halves.view(np.uint8), rest.view(np.uint8)], axis=-1)
    blocks.flags.writeable = False
    return Quantized(format, blocks)


def _q8_0(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    scales = np.abs(values).max(axis=-1, keepdims=True) / 127
    scaled = values * _inverse(scales)
    # Halves go away from zero. Twice the fraction is exact, where adding 0.5 would round.
    whole = np.trunc(scaled)
    return scales, (whole + np.trunc(2 * (scaled - whole))).astype(np.int8)


def _q4_0(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The levels run from −8 to 7, so the largest weight, with its sign, gets the −8."""
    scales = np.take_along_axis(values, np.abs(values).argmax(axis=-1, keepdims=True), -1) / -8
    stored = (values * _inverse(scales) + np.float32(8.5)).astype(np.uint8).clip(max=15)
    return scales, stored[..., :16] | stored[..., 16:] << 4


def _unquantised(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return values, np.empty((*values.shape[:2], 0), np.uint8)


def _inverse(scales: np.ndarray) -> np.ndarray:
    return np.where(scales == 0, 0, 1 / scales)
