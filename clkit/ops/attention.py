"""Attention: each query takes an average of the values, weighted by how well their keys match."""

import math
from numbers import Real
from typing import Any, ClassVar

import numpy as np

from clkit._arguments import one_of
from clkit._rounding import ceil_div
from clkit.errors import ArgumentError, Unsupported
from clkit.ops.cpu import products as cpu
from clkit.ops.framework import rows as by_row
from clkit.ops.framework.launching import Scalar, given, launch, scratch
from clkit.ops.framework.operands import tensor
from clkit.ops.framework.operation import Operation
from clkit.ops.framework.problem import Problem, size_of
from clkit.ops.gpu import nvidia
from clkit.ops.softmax import softmax_of
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Buffer, Plan

MOST_SIZE = 256  # A work-item keeps a head in private memory.
_BY_TOKEN = "acbd"  # heads.h says why.
_FEWEST_FOR_A_TILE = 16  # queries
_REFERENCE_ROWS = 256  # at a time, so that the reference too takes memory in proportion to length


class Attention(Problem):
    """softmax(q·kᵀ × scale)·v, for tensors of shape (batch, heads, tokens, size).

    k and v may have fewer heads than q, each of which then serves several. With is_causal, query i
    sees keys 0 to i. The scale is 1/√size by default.
    """

    inputs = ("q", "k", "v")
    choices: ClassVar = {"is_causal": (False, True)}

    def __init__(
        self, q: Any, k: Any, v: Any, *, is_causal: bool = False, scale: float | None = None
    ) -> None:
        self.q = tensor("q", q, "batch heads tokens size")
        self.k = tensor("k", k, "batch heads tokens size", [self.q.dtype.name])
        self.v = tensor("v", v, "batch heads tokens size", [self.q.dtype.name])
        self.shape = self.batch, self.heads, self.queries, self.size = self.q.shape
        self.key_heads, self.keys = self.k.shape[1:3]
        self._refuse_mismatched_shapes()
        self.is_causal = one_of("is_causal", is_causal, (False, True))
        if not (scale is None or (isinstance(scale, Real) and math.isfinite(scale))):
            raise ArgumentError(f"scale is {scale!r}; give a number, or None for 1/√size.")
        self.scale = self.size**-0.5 if scale is None else float(scale)
        self.operands = self.q, self.k, self.v
        ramp = min(self.queries, self.keys) if self.is_causal else 0
        pairs = self.queries * self.keys - ramp * self.keys + ramp * (ramp + 1) // 2
        self.flops = 4 * self.batch * self.heads * pairs * self.size

    @staticmethod
    def example(
        random: Any,
        batch: int = 1,
        key_heads: int = 1,
        heads_each: int = 2,
        queries: int = 19,
        keys: int = 21,
        size: int = 12,
    ) -> dict[str, Any]:
        q = random(batch, key_heads * heads_each, queries, size)
        return {"q": q} | {name: random(batch, key_heads, keys, size) for name in "kv"}

    def reference(self) -> np.ndarray:
        output = np.empty(self.shape)
        for sample, head in np.ndindex(self.batch, self.heads):
            shared = sample, head * self.key_heads // self.heads
            k, v = self.k[shared].astype(np.float64), self.v[shared].astype(np.float64)
            for first in range(0, self.queries, _REFERENCE_ROWS):
                some = sample, head, slice(first, first + _REFERENCE_ROWS)
                scores = self.q[some] @ k.T * self.scale
                if self.is_causal:
                    scores[~np.tri(len(scores), self.keys, first, dtype=bool)] = -np.inf
                is_empty = np.isneginf(scores).all(axis=1, keepdims=True)
                output[some] = np.where(is_empty, 0, softmax_of(scores)) @ v
        return output

    def magnitude(self) -> float:
        return size_of(self.v)

    def tensors(self) -> list[Buffer]:
        operands = (given(n, x, _BY_TOKEN) for n, x in zip("qkv", self.operands, strict=True))
        return [*operands, self.output(_BY_TOKEN)]

    def sizes(self) -> tuple[Any, ...]:
        rows, past = Scalar("rows", self.queries), 0 if self.is_causal else self.keys
        return rows, self.keys, self.heads, self.key_heads, Scalar("past", past)

    def rung(self, device: Device, file: str, *more: Any, **grid: Any) -> Plan:
        grid["defines"] = {**grid.get("defines", {}), "SIZE": self.size}
        step = launch(file, *self.tensors(), self.scale, *self.sizes(), *more, **grid)
        return self.plan(device, step)

    def _refuse_mismatched_shapes(self) -> None:
        shapes = f"q has shape {self.shape}, k {self.k.shape} and v {self.v.shape}"
        if {self.k.shape, self.v.shape} != {(self.batch, self.key_heads, self.keys, self.size)}:
            raise ArgumentError(f"{shapes}. k and v must be alike, with q's batch and size.")
        if not self.key_heads or self.heads % self.key_heads:
            raise ArgumentError(f"{shapes}. The heads of q must be a multiple of those of k.")
        if not 1 <= self.size <= MOST_SIZE:
            raise Unsupported(f"{shapes}. A head may have 1 to {MOST_SIZE} numbers.")


attention = Operation("attention", Attention)


@attention.variant("attention/naive.cl")
def naive(p: Attention, device: Device) -> Plan:
    """One query for each work-item, straight from the definition."""
    grid: Any = {"items": (p.queries, p.heads, p.batch), "group": (32, 1, 1)}
    return p.rung(device, "attention/naive.cl", **grid)


@attention.variant("attention/scores.cl", "softmax/tree.cl", "attention/mixing.cl")
def three_launches(p: Attention, device: Device) -> Plan:
    """A product, a softmax and a product, with a matrix of scores in between."""
    q, k, v, output = p.tensors()
    scores, weights = (scratch(name, (*p.shape[:3], p.keys)) for name in ("scores", "weights"))
    planes, rows = p.batch * p.heads, math.prod(p.shape[:3])
    sizes = [getattr(size, "value", size) for size in p.sizes()]  # The scores have their shape.
    how: Any = {"group": (16, 4, 1), "defines": {"SIZE": p.size}}
    by_score, by_output = (p.keys, p.queries, planes), (p.size, p.queries, planes)
    return p.plan(
        device,
        launch("attention/scores.cl", q, k, scores, p.scale, *sizes, items=by_score, **how),
        launch("softmax/tree.cl", scores, weights, rows, p.keys, **by_row.group_for_each(rows, 32)),
        launch("attention/mixing.cl", weights, scores, v, output, *sizes, items=by_output, **how),
    )


@attention.variant("attention/flash.cl", tile=(16, 8, 4))
def flash(p: Attention, device: Device, tile: int = 16) -> Plan:
    """Tiles of keys and a running softmax, so that the scores are never stored."""
    defines = {"GROUP": 32, "TILE": one_of("tile", tile, (2, 4, 8, 16, 32))}
    grid: Any = {"items": (p.queries, p.heads, p.batch), "group": (32, 1, 1), "defines": defines}
    return p.rung(device, "attention/flash.cl", **grid)


@attention.variant("attention/split_keys.cl")
def split_keys(p: Attention, device: Device) -> Plan:
    """For one query: a work-group splits the keys, and merges what each work-item found."""
    group = 32 if p.size <= 128 else 16
    grid: Any = {"items": (p.queries * group, p.heads, p.batch), "group": (group, 1, 1)}
    return p.rung(device, "attention/split_keys.cl", **grid, defines={"GROUP": group})


@attention.variant(
    *(f"attention/{name}.cl" for name in ("cpu_tiles", "gpu_registers", "gpu_tiles", "gpu_keys"))
)
def tuned(p: Attention, device: Device) -> Plan:
    """Flash attention in register tiles, or in float16 on a GPU's tensor cores."""
    if device.kind == "cpu":
        return _on_a_cpu(p, device)
    if p.queries < _FEWEST_FOR_A_TILE:
        return for_few_queries(p, device)
    if p.dtype == np.float16 and nvidia.generation(device):
        return _on_tensor_cores(p, device)
    return _in_registers(p, device)


def for_few_queries(p: Attention, device: Device) -> Plan:
    group, turns = min(device.max_work_group_size, 256), min(p.queries, _FEWEST_FOR_A_TILE)
    grid: Any = {"items": (turns * group, p.heads, p.batch), "group": (group, 1, 1)}
    return p.rung(device, "attention/gpu_keys.cl", **grid, defines={"GROUP": group})


def _on_a_cpu(p: Attention, device: Device) -> Plan:
    tile = cpu.RegisterTile(6, 2, cpu.register_width(device), device._is_pocl)
    threads = min(device.compute_units, p.batch * p.heads * ceil_div(p.queries, 3))
    grid: Any = {"items": (threads,), "group": (1,), "defines": tile.defines()}
    return p.rung(device, "attention/cpu_tiles.cl", p.batch, cpu.tallies(threads), **grid)


def _in_registers(p: Attention, device: Device) -> Plan:
    lanes, quads = 8 if p.size <= 32 else 16, ceil_div(p.size, 4)
    for bands, tile in (8, 64), (8, 32), (4, 32), (4, 16), (2, 16):  # The fastest that fits.
        asked, weights_and_shares = 4 * quads * bands, (tile + lanes) * (bands + 1)
        float4s = asked + weights_and_shares + tile * (quads | 1)
        if 16 * float4s < min(device.local_memory, 48 * 1024):  # A driver may keep a few bytes.
            break
    defines, group = {"BANDS": bands, "LANES": lanes, "TILE": tile}, bands * lanes
    groups = p.batch * p.heads * ceil_div(p.queries, 4 * bands)
    grid: Any = {"items": (groups * group,), "group": (group,), "defines": defines}
    return p.rung(device, "attention/gpu_registers.cl", p.batch, **grid)


def _on_tensor_cores(p: Attention, device: Device) -> Plan:
    # Two stages of keys and of values must fit in the 48 KB that every card has.
    tile, resident = (64, 3) if p.size <= 64 else (32, 2) if p.size <= 128 else (16, 2)
    defines = {"TILE": tile, "WARPS": 4, "TENSOR_CORES": min(nvidia.generation(device), 80)}
    groups = p.batch * p.heads * ceil_div(p.queries, 64)
    grid: Any = {"items": (groups * 128,), "group": (128,), "defines": defines}
    limit = nvidia.register_limit(device, nvidia.registers_each(128 * resident))
    return p.rung(device, "attention/gpu_tiles.cl", p.batch, **grid, options=limit)
