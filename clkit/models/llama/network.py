"""The whole model as one plan, which reads some new tokens and gives the odds of the next.

Its scalars say how many tokens are new (`rows`), how many the cache holds already (`past`), and
after which of the new ones the next is wanted (`row`). So one plan reads a prompt and then writes.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from clkit import ops
from clkit.models.llama.checkpoint import Block, Sizes, Weights
from clkit.ops import Quantized
from clkit.ops.framework.launching import Scalar, buffer, constant, given, launch, scratch
from clkit.runtime.builder import Builder, placeholder
from clkit.runtime.devices.device import Device
from clkit.runtime.executor import Run
from clkit.runtime.loaded import Loaded
from clkit.runtime.plan import Buffer, Plan

ROWS = 512  # the tokens in one pass
_SECONDS_A_PASS = 120  # before a student's kernel is taken to be stuck
Planner = Callable[..., Plan]  # (operation, *its arguments) → its plan, by whichever kernel


class Network:
    """`stages` says what each launch is for, and `traffic` how many bytes of weights it reads."""

    def __init__(
        self, sizes: Sizes, weights: Weights, rows: int, plan: Planner, device: Device
    ) -> None:
        self.sizes, self.rows, self._plan, self._builder = sizes, rows, plan, Builder(device)
        self.stages: list[str] = []
        self.traffic: list[int] = []
        self._turns = self._builder.declare(constant("turns", rotary_turns(sizes)))
        ids, table = given("ids", np.zeros(rows, np.int32)), constant("table", weights.embedding)

        x = self.space("x", sizes.width)
        self.kernel("embed", ids, table, x, Scalar("rows", rows), sizes.width, items=sizes.width)
        for number, block in enumerate(weights.blocks):
            self.attend(x, block, number)
            self.feed_forward(x, block)
        self.predict(self.norm(x, weights.norm), weights.head)
        self.plan = self._builder.plan("Llama", flops=None, bytes=None, timeout=_SECONDS_A_PASS)

    def attend(self, x: Buffer, block: Block, number: int) -> None:
        """Each token gathers what it needs from those before it."""
        s = self.sizes
        fresh = self.product("fresh", self.norm(x, block.attention_norm), block.qkv)
        q, mixed = (self.space(name, s.heads * s.head) for name in ("q", "mixed"))
        k, v = (self.space(f"{n}{number}", s.key_heads * s.head, s.context) for n in "kv")
        where = Scalar("rows", self.rows), Scalar("past", 0), s.heads, s.key_heads
        points = fresh.layout.shape[1] // 2
        self.kernel("rotate", fresh, self._turns, q, k, v, *where, items=points, SIZE=s.head)

        queries = placeholder((1, s.heads, self.rows, s.head), np.float32)
        cache = placeholder((1, s.key_heads, s.context, s.head), np.float32)
        attention = self._plan(ops.attention, queries, cache, cache, is_causal=True)
        self.add("attention", attention, {"q": q, "k": k, "v": v, "output": mixed})
        self.product("x", mixed, block.merge, added=True)

    def feed_forward(self, x: Buffer, block: Block) -> None:
        """Each token works on what it has, by itself."""
        both = self.product("both", self.norm(x, block.feed_norm), block.gate_and_up)
        gated, vectors = self.space("gated", self.sizes.inner), self.sizes.inner // 8
        self.kernel("gate", both, gated, Scalar("rows", self.rows), vectors, items=vectors)
        self.product("x", gated, block.down, added=True)

    def predict(self, x: Buffer, head: Quantized) -> None:
        """One token's vector becomes a score for every word, and then a probability."""
        last, width = self.space("last", self.sizes.width, 1), self.sizes.width
        self.kernel("pick", x, last, Scalar("row", 0), width, Scalar("gain", 1.0), items=width)
        logits = self.product("logits", last, head, stage="last product")
        odds = buffer("odds", "output", np.float32, logits.layout.shape)
        softmax = self._plan(ops.softmax, self._builder.like(logits.name))
        self.add("softmax", softmax, {"x": logits, "output": self._builder.declare(odds)}, rows=1)

    def norm(self, x: Buffer, weight: np.ndarray) -> Buffer:
        normed = self.space("normed", self.sizes.width)
        plan = self._plan(ops.rms_norm, self._builder.like(x.name), weight, self.sizes.eps)
        self.add("norm", plan, {"x": x, "output": normed})
        return normed

    def product(
        self, name: str, x: Buffer, w: Quantized, added: bool = False, stage: str = "product"
    ) -> Buffer:
        """With `added`, what the buffer `name` holds is the bias: a residual connection."""
        output = self.space(name, w.shape[0], x.layout.shape[0])
        plan = self._plan(ops.quantized_linear, self._builder.like(x.name), w)
        buffers = {"x": x, "output": output} | ({"bias": output} if added else {})
        fixed = {"bias_pitch": w.shape[0] * added} | ({} if stage == "product" else {"rows": 1})
        self.add(stage, plan, buffers, **fixed)
        self.traffic[-1] = w.blocks.nbytes
        return output

    def space(self, name: str, width: int, rows: int | None = None) -> Buffer:
        """Every block uses the same memory for what lies between its layers."""
        if name not in self._builder:
            self._builder.declare(scratch(name, (rows or self.rows, width)))
        return self._builder[name]

    def kernel(self, name: str, *arguments: Any, items: int, **defines: int) -> None:
        """One of kernels/llama, with a work-item for each of `items` in a row."""
        device = self._builder.device
        turns = 1 if name == "pick" else min(self.rows, 2 if device.kind == "cpu" else 16)
        grid: Any = {"items": (items, turns), "group": (64, 1), "defines": defines}
        step = launch(f"llama/{name}.cl", *arguments, **grid)
        known = {one.name: one for one in step.buffers}
        for one in (one for one in step.buffers if one.name not in self._builder):
            self._builder.declare(one)
        self.add(name, Plan(step.buffers, (step.launch,), device), known)

    def add(self, stage: str, plan: Plan, buffers: dict[str, Buffer], **fixed: int) -> None:
        self._builder.add_within(plan, {own: one.name for own, one in buffers.items()}, fixed)
        self.stages += [stage] * len(plan.launches)
        self.traffic += [0] * len(plan.launches)


def run_pass(loaded: Loaded, new: Sequence[int], past: int, row: int, gain: float = 1.0) -> Run:
    """`gain` multiplies the logits."""
    ids = np.zeros(loaded.plan.buffer("ids").layout.size, np.int32)
    ids[: len(new)] = new
    loaded.write("ids", ids)
    loaded.set(rows=len(new), past=past, row=row, gain=gain)
    return loaded.run()


def rotary_turns(sizes: Sizes) -> np.ndarray:
    """(position, point of a head, cos and sin). The first point turns a radian for each token."""
    speeds = sizes.theta ** -(np.arange(0, sizes.head, 2) / sizes.head)
    angles = np.outer(np.arange(sizes.context), speeds)
    return np.stack([np.cos(angles), np.sin(angles)], axis=-1).astype(np.float32)
