"""A case of the benchmark is a plan, a reference and peers. Here is one for each kind of layer."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from clkit import ops
from clkit._display import format_shape
from clkit._rounding import round_up
from clkit.bench.peers import layers, network
from clkit.bench.sides import Peer
from clkit.models.resnet.layers import SIDE
from clkit.models.resnet.network import ResNet18
from clkit.runtime.devices.device import Device
from clkit.runtime.executor import Run
from clkit.runtime.loaded import Loaded
from clkit.runtime.plan import Plan

FEWEST_COUNTED_CHANNELS = 16
# A case's dtype may also be "tf32": float32 tensors, with TF32 allowed on both sides.
_SUFFIXES = {"float32": "", "float16": " float16", "tf32": " TF32"}
_TF32_MISS = 1e-2


class Job(NamedTuple):
    """`want` is the right output at the places `sample` along its first axis, or all of it.

    A job with no peers is held against a copy of as many bytes. `drive` runs a plan that needs
    more than a launch, and gives its time. `miss` takes the place of runner.py's usual allowance.
    """

    plan: Plan
    want: np.ndarray
    peers: Sequence[Peer] = ()
    sample: list[int] | None = None
    drive: Callable[[Loaded], tuple[float, Run]] | None = None
    miss: float | None = None


class Case(NamedTuple):
    """`kind` is one of those in targets.py. No array is made until `prepare(device)` is called.

    `prepare` also takes any of `variants` as the keyword `variant`.
    """

    name: str
    kind: str
    prepare: Callable[..., Job]
    counted: bool = True
    variants: Collection[str] = ()


Suite = Callable[[Device], Sequence[Case]]


def batches(device: Device) -> tuple[int, ...]:
    return (1, 8) if device.kind == "cpu" else (32,)


def convolution(
    batch: int,
    window: int,
    channels: int,
    filters: int,
    side: int,
    stride: int = 1,
    *,
    dtype: str = "float32",
    depthwise: bool = False,
) -> Case:
    operation: Any = ops.conv1x1 if window == 1 else ops.conv2d
    groups = channels if depthwise else 1
    settings: Any = {"stride": stride, "precision": _precision(dtype)}
    settings |= {"padding": window // 2, "groups": groups} if window > 1 else {}

    # There is no bias, since PyTorch would add it to cuDNN's result in a pass of its own.
    def prepare(device: Device, variant: str = "tuned") -> Job:
        shapes = (batch, channels, side, side), (filters, channels // groups, window, window)
        x, w = _random(dtype, *shapes)
        plan = operation.plan(x, w, **settings, variant=variant, device=device)
        sample = _sample(plan, batch, 2)
        want = operation.reference(x[sample or slice(None)], w, **settings)
        peers = layers.convolution(device, x, w, stride, window // 2, groups)
        return _job(dtype, plan, want, peers, sample)

    kind = "depthwise " * depthwise + f"{window}×{window}" + _SUFFIXES[dtype]
    name = f"{kind} {channels}→{filters} at {side}{f'/{stride}' * (stride > 1)}, batch {batch}"
    return Case(name, kind, prepare, channels >= FEWEST_COUNTED_CHANNELS, operation.variants)


def matmul(rows: int, columns: int, depth: int, dtype: str = "float32") -> Case:
    def prepare(device: Device, variant: str = "tuned") -> Job:
        a, b = _random(dtype, (rows, depth), (depth, columns))
        plan = ops.matmul.plan(a, b, precision=_precision(dtype), variant=variant, device=device)
        sample = _sample(plan, rows, 200)
        want = ops.matmul.reference(a[sample or slice(None)], b)
        return _job(dtype, plan, want, layers.matmul(device, a, b), sample)

    name = f"GEMM{_SUFFIXES[dtype]} {rows}×{columns}×{depth}"
    return Case(name, _product_kind("GEMM", rows, dtype), prepare, variants=ops.matmul.variants)


def linear(batch: int, inputs: int, neurons: int, dtype: str = "float32") -> Case:
    def prepare(device: Device, variant: str = "tuned") -> Job:
        x, *weights = _random(dtype, (batch, inputs), (neurons, inputs), (neurons,))
        how: Any = {"precision": _precision(dtype), "variant": variant, "device": device}
        plan = ops.linear.plan(x, *weights, **how)
        sample = _sample(plan, batch, 200)
        want = ops.linear.reference(x[sample or slice(None)], *weights)
        return _job(dtype, plan, want, layers.linear(device, x, *weights), sample)

    name = f"linear{_SUFFIXES[dtype]} {inputs}→{neurons}, batch {batch}"
    return Case(name, _product_kind("linear", batch, dtype), prepare, variants=ops.linear.variants)


def by_row(operation: Any, rows: int, columns: int, dtype: str) -> Case:
    """Softmax or a norm, which is held against a copy."""

    def prepare(device: Device, variant: str = "tuned") -> Job:
        arguments = operation.example(0, dtype, rows=rows, columns=columns)
        plan = operation.plan(**arguments, variant=variant, device=device)
        sample = _sample(plan, rows, 50)
        arguments["x"] = arguments["x"][sample or slice(None)]
        return Job(plan, operation.reference(**arguments), (), sample)

    name = f"{operation.name}{_SUFFIXES[dtype]} {rows}×{columns}"
    return Case(name, "rows", prepare, variants=operation.variants)


def attention(tokens: int, heads: int, dtype: str) -> Case:
    def prepare(device: Device, variant: str = "tuned") -> Job:
        arrays = _random(dtype, *[(1, heads, tokens, 64)] * 3)
        plan = ops.attention.plan(*arrays, is_causal=True, variant=variant, device=device)
        want = ops.attention.reference(*arrays, is_causal=True)
        return Job(plan, want, layers.attention(device, *arrays))

    name = f"causal attention{_SUFFIXES[dtype]} of {tokens} tokens, {heads} heads of 64"
    return Case(name, f"attention{_SUFFIXES[dtype]}", prepare, variants=ops.attention.variants)


def pooling(operation: Any, shape: tuple[int, ...], window: int, stride: int) -> Case:
    def prepare(device: Device, variant: str = "tuned") -> Job:
        (x,), settings = _random("int8", shape), (window, stride, (window - 1) // 2)
        plan = operation.plan(x, *settings, variant=variant, device=device)
        sample = _sample(plan, len(x), 2)
        return Job(plan, operation.reference(x[sample or slice(None)], *settings), (), sample)

    name = f"{operation.name} {window}×{window}/{stride} of {format_shape(shape)}"
    return Case(name, "pooling", prepare, variants=operation.variants)


def transpose_pad(shape: tuple[int, ...]) -> Case:
    def prepare(device: Device, variant: str = "tuned") -> Job:
        (x,), (batch, channels, height, width) = _random("float32", shape), shape
        columns = round_up(batch * height * width, 16)
        plan = ops.transpose_pad.plan(
            x, (round_up(channels, 4), columns), variant=variant, device=device
        )
        sample = _sample(plan, channels, 14) or list(range(channels))
        want = ops.transpose_pad.reference(x[:, sample], (len(sample), columns))
        return Job(plan, want, (), sample)

    name = f"transpose_pad of {format_shape(shape)}"
    return Case(name, "transpose_pad", prepare, variants=ops.transpose_pad.variants)


def transpose_bias(shape: tuple[int, ...]) -> Case:
    def prepare(device: Device, variant: str = "tuned") -> Job:
        batch, channels, height, width = shape
        pitch = round_up(channels, 16)
        images, bias = _random("float32", (batch, height * width, pitch), (channels,))
        plan = ops.transpose_bias.plan(
            images.reshape(-1, pitch), bias, shape, variant=variant, device=device
        )
        sample = _sample(plan, batch, 2)
        kept = images[sample or slice(None)]
        want = ops.transpose_bias.reference(kept.reshape(-1, pitch), bias, (len(kept), *shape[1:]))
        return Job(plan, want, (), sample)

    name = f"transpose_bias of {format_shape(shape)}"
    return Case(name, "transpose_bias", prepare, variants=ops.transpose_bias.variants)


def resnet18(batch: int) -> Case:
    def prepare(device: Device) -> Job:
        model, (images,) = ResNet18.seeded(), _random("float32", (batch, 3, SIDE, SIDE))
        fused = batch == 1 and device.kind == "cpu" and device._is_pocl and device.compute_units > 2
        plan, sample = model.plan(images, fused=fused, device=device), sorted({0, batch - 1})
        plan = replace(plan, notes=("The layers are fused into one launch.",) * fused)
        peers = network.peers(device, model, images)
        return Job(plan, model.reference(images[sample]), peers, sample)

    return Case(f"ResNet-18, batch {batch}", "network", prepare)


def _precision(dtype: str) -> str:
    return "tf32" if dtype == "tf32" else "float32"


def _product_kind(usual: str, rows: int, dtype: str) -> str:
    is_thin = dtype == "float16" and rows <= 8
    return ("matrix-vector" if is_thin else usual) + _SUFFIXES[dtype]


def _job(
    dtype: str, plan: Plan, want: np.ndarray, peers: Sequence[Peer], sample: list[int] | None
) -> Job:
    """In TF32, the peers that are usually shown beside the others are the ones to beat."""
    if dtype == "tf32":
        peers = [peer._replace(beside=False) for peer in peers if peer.beside] or peers
    return Job(plan, want, peers, sample, miss=_TF32_MISS if dtype == "tf32" else None)


def _random(dtype: str, *shapes: tuple[int, ...]) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    if dtype == "int8":
        return [np.frombuffer(rng.bytes(math.prod(s)), np.int8).reshape(s) for s in shapes]
    stored = "float32" if dtype == "tf32" else dtype
    return [rng.standard_normal(shape, np.float32).astype(stored, copy=False) for shape in shapes]


def _sample(plan: Plan, length: int, count: int) -> list[int] | None:
    """Evenly spread places, with the first and the last, if a whole reference would take long."""
    if length <= count or ((plan.flops or 0) < 2e9 and (plan.bytes or 0) < 2**24):
        return None
    return np.linspace(0, length - 1, count).round().astype(int).tolist()
