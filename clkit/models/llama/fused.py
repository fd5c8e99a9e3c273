"""The same model in one launch, since a token's layers take little longer than launching them.

The plan has network.py's scalars, and its buffers `ids`, `logits` and `odds`. It has no place for a
student's kernel.
"""

import math
import warnings
from typing import Any

import numpy as np

from clkit.errors import DeviceWarning
from clkit.models.llama.checkpoint import Sizes, Weights
from clkit.models.llama.choices import planner
from clkit.models.llama.network import Network, rotary_turns
from clkit.ops import Quantized
from clkit.ops.cpu.products import RegisterTile, tallies
from clkit.ops.cpu.relays import relay_threads
from clkit.ops.framework.fallback import obstacle
from clkit.ops.framework.launching import Scalar, buffer, constant, given, launch, scratch
from clkit.ops.framework.quantizing import BITS
from clkit.ops.gpu import nvidia
from clkit.ops.quantized_linear import BLOCK_WORDS, in_panels, in_pieces, panel_width
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan

_GPU_GROUP = 512


def fused_plan(s: Sizes, weights: Weights, rows: int, device: Device) -> Plan:
    """One launch where it can be, and network.py's plan elsewhere."""
    if _can_be_fused(s, weights, device):
        if not (reason := obstacle(plan := _in_one_launch(s, weights, rows, device))):
            return plan
        warnings.warn(f"Each layer gets a launch of its own. {reason}", DeviceWarning, stacklevel=2)
    return Network(s, weights, rows, planner({}, device), device).plan


def matrices(weights: Weights) -> list[Quantized]:
    """In the order of their use."""
    in_blocks = (w for b in weights.blocks for w in (b.qkv, b.merge, b.gate_and_up, b.down))
    return [*in_blocks, weights.head]


def _can_be_fused(s: Sizes, weights: Weights, device: Device) -> bool:
    """relay.h must know the device's fence. The weights are one buffer, and so are all the keys."""
    if device.kind == "cpu":
        has_fence = device._is_pocl
    else:
        has_fence = device._is_nvidia and nvidia.generation(device) > 0
    sizes = sum(w.blocks.nbytes for w in matrices(weights)), 4 * math.prod(_cache(s))
    return has_fence and max(sizes) < min(device.max_buffer, 2**32)


def _in_one_launch(s: Sizes, weights: Weights, rows: int, device: Device) -> Plan:
    inputs, words = max(s.width, s.inner, s.heads * s.head), len(weights.head.blocks)
    own: Any
    if device.kind == "cpu":
        width, group, groups = panel_width(device), 1, relay_threads(device)
        packed = [in_panels(w, width) for w in matrices(weights)]
        own = RegisterTile(6, 2, width, clang_builtins=True).defines()
        more = [scratch("bytes", (rows, inputs // 32, BLOCK_WORDS))]
    else:
        group, groups = _GPU_GROUP, device.compute_units
        packed = [in_pieces(w) for w in matrices(weights)]
        own, more = {"GROUP": group}, []
    norms = [n for b in weights.blocks for n in (b.attention_norm, b.feed_norm)]
    step = launch(
        f"llama/{device.kind}_whole.cl",
        given("ids", np.zeros(rows, np.int32)),
        constant("table", weights.embedding),
        constant("w", np.concatenate([levels.ravel().view(np.int32) for levels, _ in packed])),
        constant("scales", np.concatenate([scales for _, scales in packed], axis=None)),
        constant("norms", np.stack([np.zeros_like(weights.norm), *norms, weights.norm])),
        constant("turns", np.ascontiguousarray(rotary_turns(s).swapaxes(1, 2))),
        *(scratch(name, _cache(s)) for name in "kv"),
        scratch("x", (rows, s.width)),
        scratch("q", (rows, s.heads * s.head)),
        scratch("input", (rows, inputs)),
        scratch("made", (rows, max((s.heads + 2 * s.key_heads) * s.head, 2 * s.inner))),
        scratch("logits", (1, words)),
        buffer("odds", "output", np.float32, (1, words)),
        *(Scalar("rows", rows), Scalar("past", 0), Scalar("row", 0), Scalar("gain", 1.0)),
        *(s.eps, s.head**-0.5, tallies(3), *more),
        items=(groups * group,),
        group=(group,),
        defines={"ELEMENT": "float", "BITS": BITS[weights.head.format], **own}
        | {"ACROSS": s.width, "INNER": s.inner, "BLOCKS": len(weights.blocks), "VOCABULARY": words}
        | {"HEADS": s.heads, "KEY_HEADS": s.key_heads, "SIZE": s.head, "CONTEXT": s.context},
        options=nvidia.register_limit(device, nvidia.registers_each(group)),
    )
    return Plan(step.buffers, (step.launch,), device, name="Llama")


def _cache(s: Sizes) -> tuple[int, ...]:
    return s.blocks, s.context, s.key_heads * s.head
