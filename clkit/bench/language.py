"""The cases of a language model. Its weights are seeded, since they do not bear on its time."""

import time
from dataclasses import replace

import numpy as np

from clkit import ops
from clkit.bench.cases import Case, Job
from clkit.bench.peers import language
from clkit.models.llama.checkpoint import Block, Sizes, Weights
from clkit.models.llama.fused import fused_plan, matrices
from clkit.models.llama.network import ROWS, rotary_turns, run_pass
from clkit.ops import Quantized
from clkit.runtime.devices.device import Device
from clkit.runtime.executor import Run
from clkit.runtime.loaded import Loaded

SMOL_LM = Sizes(49152, 576, 1536, 30, 9, 3, 64, context=2048, eps=1e-5, theta=1e5)
PROMPT, TOKENS = 128, 32
# Each product's input is rounded to bytes on a CPU, which the reference does not imitate.
_LARGEST_MISS_BY_BYTES = 0.15


def case(format: str, *, writing: bool, sizes: Sizes = SMOL_LM) -> Case:
    """Reading a prompt in one pass, or a token's share of writing some from an empty cache."""
    ids = np.random.default_rng(0).integers(sizes.vocabulary, size=TOKENS if writing else PROMPT)
    passes = ids.reshape((-1, 1) if writing else (1, -1)).tolist()

    def drive(loaded: Loaded) -> tuple[float, Run]:
        started = time.perf_counter()
        for past, new in enumerate(passes):
            run = run_pass(loaded, new, past, len(new) - 1)
            loaded.read("odds")
        return (time.perf_counter() - started) / len(passes), run

    def prepare(device: Device) -> Job:
        weights = _seeded(sizes, format)
        plan = fused_plan(sizes, weights, min(ROWS, sizes.context), device)
        size = sum(w.blocks.nbytes for w in matrices(weights))
        plan = replace(plan, bytes=size, notes=("Both sides are on the host's clock.",))
        peers = language.peers(device, sizes, weights, passes)
        miss = None if format == "float16" else _LARGEST_MISS_BY_BYTES
        return Job(plan, _odds(sizes, weights, ids), peers, drive=drive, miss=miss)

    work = "token" if writing else f"prompt of {PROMPT}"
    return Case(f"SmolLM2-135M in {format}, a {work}", "token" if writing else "prompt", prepare)


def _seeded(s: Sizes, format: str) -> Weights:
    rng = np.random.default_rng(0)

    def matrix(neurons: int, inputs: int, gain: float = 1.0) -> Quantized:
        values = rng.standard_normal((neurons, inputs), np.float32)
        return ops.quantize(values * np.float32(gain / inputs**0.5), format)

    def norm() -> np.ndarray:
        return rng.uniform(0.5, 1.5, s.width).astype(np.float32)

    # What a block adds is kept small, as it is in a trained model, or errors would grow in each.
    fresh, small = (s.heads + 2 * s.key_heads) * s.head, s.blocks**-0.5
    blocks = [
        Block(
            *(norm(), matrix(fresh, s.width), matrix(s.width, s.heads * s.head, small)),
            *(norm(), matrix(2 * s.inner, s.width), matrix(s.width, s.inner, small)),
        )
        for _ in range(s.blocks)
    ]
    table = rng.standard_normal((s.vocabulary, s.width), np.float32).astype(np.float16)
    return Weights(table, blocks, norm(), matrix(s.vocabulary, s.width, 0.5))


def _odds(s: Sizes, weights: Weights, ids: np.ndarray) -> np.ndarray:
    """Of the token after `ids`, by the operations' references."""
    turns = rotary_turns(s)[: len(ids)] @ np.array([1, 1j])

    def product(x: np.ndarray, norm: np.ndarray | None, w: Quantized) -> np.ndarray:
        x = x if norm is None else ops.rms_norm.reference(x.astype(np.float32), norm, s.eps)
        return x @ w.dequantize().T

    def rotated(heads: np.ndarray) -> np.ndarray:
        points = (heads[..., : s.head // 2] + 1j * heads[..., s.head // 2 :]) * turns
        return np.concatenate([points.real, points.imag], axis=-1)

    x = weights.embedding[ids].astype(np.float64)
    for block in weights.blocks:
        heads = product(x, block.attention_norm, block.qkv).reshape(1, len(ids), -1, s.head)
        q, k, v = np.split(heads.swapaxes(1, 2), [s.heads, s.heads + s.key_heads], axis=1)
        operands = (one.astype(np.float32) for one in (rotated(q), rotated(k), v))
        mixed = ops.attention.reference(*operands, is_causal=True)
        x += product(mixed.swapaxes(1, 2).reshape(len(ids), -1), None, block.merge)
        gate, up = np.split(product(x, block.feed_norm, block.gate_and_up), 2, axis=1)
        x += product(up * gate / (1 + np.exp(-gate)), None, block.down)
    return ops.softmax.reference(product(x[-1:], weights.norm, weights.head).astype(np.float32))
