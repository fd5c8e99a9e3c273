"""The same model in fewer launches, since a token's layers take little longer than launching them.

These plans have network.py's scalars, and its buffers `ids`, `logits` and `odds`. They have no
place for a student's kernel.
"""

import math
import warnings
from typing import Any

import numpy as np

from clkit.errors import DeviceWarning
from clkit.models.llama.checkpoint import Block, Sizes, Weights
from clkit.models.llama.choices import planner
from clkit.models.llama.network import Network, rotary_turns
from clkit.ops import Quantized
from clkit.ops.cpu.products import RegisterTile, tallies
from clkit.ops.framework.fallback import obstacle
from clkit.ops.framework.launching import Scalar, buffer, constant, given, launch, scratch
from clkit.ops.framework.quantizing import BITS
from clkit.ops.quantized_linear import BLOCK_WORDS, in_panels, in_pieces, panel_width
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer, Plan

_PAIRS = 4  # in a work-group of gpu_pairs.cl


def fused_plan(s: Sizes, weights: Weights, rows: int, device: Device) -> Plan:
    if _fits_one_launch(s, weights, device):
        if not (reason := obstacle(plan := _in_one_launch(s, weights, rows, device))):
            return plan
        warnings.warn(f"Each layer gets a launch of its own. {reason}", DeviceWarning, stacklevel=2)
    kind = _PairedNetwork if device.kind == "gpu" else Network
    return kind(s, weights, rows, planner({}, device), device).plan


def matrices(weights: Weights) -> list[Quantized]:
    """In the order of their use."""
    in_blocks = (w for b in weights.blocks for w in (b.qkv, b.merge, b.gate_and_up, b.down))
    return [*in_blocks, weights.head]


def _fits_one_launch(s: Sizes, weights: Weights, device: Device) -> bool:
    """All the weights must be one buffer, and so must all the keys. Only PoCL has been tried."""
    sizes = sum(w.blocks.nbytes for w in matrices(weights)), 4 * math.prod(_cache(s))
    return device.kind == "cpu" and device._is_pocl and max(sizes) < min(device.max_buffer, 2**32)


def _in_one_launch(s: Sizes, weights: Weights, rows: int, device: Device) -> Plan:
    width, threads = panel_width(device), device.compute_units
    levels, scales = zip(*(in_panels(w, width) for w in matrices(weights)), strict=True)
    norms = [n for b in weights.blocks for n in (b.attention_norm, b.feed_norm)]
    inputs = max(s.width, s.inner, s.heads * s.head)
    made = max((s.heads + 2 * s.key_heads) * s.head, 2 * s.inner)
    step = launch(
        "llama/cpu_whole.cl",
        given("ids", np.zeros(rows, np.int32)),
        constant("table", weights.embedding),
        constant("w", np.concatenate([one.reshape(-1).view(np.int32) for one in levels])),
        constant("scales", np.concatenate(scales, axis=None)),
        constant("norms", np.stack([np.zeros_like(weights.norm), *norms, weights.norm])),
        constant("turns", np.ascontiguousarray(rotary_turns(s).swapaxes(1, 2))),
        *(scratch(name, _cache(s)) for name in "kv"),
        scratch("x", (rows, s.width)),
        scratch("q", (rows, s.heads * s.head)),
        scratch("input", (rows, inputs)),
        scratch("bytes", (rows, inputs // 32, BLOCK_WORDS)),
        scratch("made", (rows, made)),
        scratch("logits", (1, len(weights.head.blocks))),
        buffer("odds", "output", np.float32, (1, len(weights.head.blocks))),
        *(Scalar("rows", rows), Scalar("past", 0), Scalar("row", 0), Scalar("gain", 1.0)),
        *(s.eps, s.head**-0.5, tallies(3)),
        items=(threads,),
        group=(1,),
        defines=RegisterTile(6, 2, width, True).defines()
        | _defines(s, weights.head)
        | {"INNER": s.inner, "BLOCKS": len(weights.blocks), "CONTEXT": s.context}
        | {"VOCABULARY": len(weights.head.blocks)},
    )
    return Plan(step.buffers, (step.launch,), device, name="Llama")


class _PairedNetwork(Network):
    """For a GPU: five launches for a block, in place of nine."""

    def make_heads(self, x: Buffer, block: Block, q: Buffer, k: Buffer, v: Buffer) -> None:
        self.pairs(x, block.attention_norm, block.qkv, q, self._turns, k, v, Scalar("past", 0))

    def feed_forward(self, x: Buffer, block: Block) -> None:
        gated = self.space("gated", self.sizes.inner)
        self.pairs(x, block.feed_norm, block.gate_and_up, gated)
        self.product("x", gated, block.down, added=True)

    def pairs(
        self, x: Buffer, norm: np.ndarray, w: Quantized, output: Buffer, *turned: Any
    ) -> None:
        own, device = (constant("norm", norm), *in_pieces(w)), self._builder.device
        step = launch(
            "llama/gpu_pairs.cl",
            *(x, *own, self.sizes.eps, Scalar("rows", self.rows), output, *turned),
            items=(32, w.shape[0] // 2),
            group=(32, _PAIRS),
            defines=_defines(self.sizes, w)
            | {"PAIRS": _PAIRS, "NEURONS": w.shape[0], "GATED": not turned},
        )
        shared = {one.name: one for one in step.buffers if one not in own}
        self.add("product", Plan(step.buffers, (step.launch,), device), shared)


def _cache(s: Sizes) -> tuple[int, ...]:
    return s.blocks, s.context, s.key_heads * s.head


def _defines(s: Sizes, w: Quantized) -> dict[str, object]:
    sizes = {"ACROSS": s.width, "HEADS": s.heads, "KEY_HEADS": s.key_heads, "SIZE": s.head}
    return {"ELEMENT": "float", "BITS": BITS[w.format], **sizes}
