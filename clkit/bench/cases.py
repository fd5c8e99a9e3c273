"""A case of the benchmark is a plan, a reference and peers. Here is one for each kind of layer."""

import math
from collections.abc import Callable, Collection, Sequence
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
from clkit.runtime.plan import Plan

FEWEST_COUNTED_CHANNELS = 16


class Job(NamedTuple):
    """`want` is the right output at the places `sample` along its first axis, or all of it.

    A job with no peers is held against a copy of as many bytes.
    """

    plan: Plan
    want: np.ndarray
    peers: Sequence[Peer] = ()
    sample: list[int] | None = None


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
) -> Case:
    operation: Any = ops.conv1x1 if window == 1 else ops.conv2d

    # There is no bias, since PyTorch would add it to cuDNN's result in a pass of its own.
    def prepare(device: Device, variant: str = "tuned") -> Job:
        x, w = _random(dtype, (batch, channels, side, side), (filters, channels, window, window))
        settings: Any = {"stride": stride} | ({"padding": window // 2} if window > 1 else {})
        plan = operation.plan(x, w, **settings, variant=variant, device=device)
        sample = _sample(plan, batch, 2)
        want = operation.reference(x[sample or slice(None)], w, **settings)
        return Job(plan, want, layers.convolution(device, x, w, stride, window // 2), sample)

    kind = f"{window}×{window}" + (" float16" if dtype == "float16" else "")
    name = f"{kind} {channels}→{filters} at {side}{f'/{stride}' * (stride > 1)}, batch {batch}"
    return Case(name, kind, prepare, channels >= FEWEST_COUNTED_CHANNELS, operation.variants)


def matmul(rows: int, columns: int, depth: int, dtype: str = "float32") -> Case:
    def prepare(device: Device, variant: str = "tuned") -> Job:
        a, b = _random(dtype, (rows, depth), (depth, columns))
        plan = ops.matmul.plan(a, b, variant=variant, device=device)
        sample = _sample(plan, rows, 200)
        want = ops.matmul.reference(a[sample or slice(None)], b)
        return Job(plan, want, layers.matmul(device, a, b), sample)

    kind = "GEMM" + (" float16" if dtype == "float16" else "")
    return Case(f"{kind} {rows}×{columns}×{depth}", kind, prepare, variants=ops.matmul.variants)


def linear(batch: int, inputs: int, neurons: int) -> Case:
    def prepare(device: Device, variant: str = "tuned") -> Job:
        arrays = _random("float32", (batch, inputs), (neurons, inputs), (neurons,))
        plan = ops.linear.plan(*arrays, variant=variant, device=device)
        return Job(plan, ops.linear.reference(*arrays), layers.linear(device, *arrays))

    name = f"linear {inputs}→{neurons}, batch {batch}"
    return Case(name, "linear", prepare, variants=ops.linear.variants)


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
        plan, sample = model.plan(images, device=device), sorted({0, batch - 1})
        peers = network.peers(device, model, images)
        return Job(plan, model.reference(images[sample]), peers, sample)

    return Case(f"ResNet-18, batch {batch}", "network", prepare)


def _random(dtype: str, *shapes: tuple[int, ...]) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    if dtype == "int8":
        return [np.frombuffer(rng.bytes(math.prod(s)), np.int8).reshape(s) for s in shapes]
    return [rng.standard_normal(shape, np.float32).astype(dtype, copy=False) for shape in shapes]


def _sample(plan: Plan, length: int, count: int) -> list[int] | None:
    """Evenly spread places, with the first and the last, if a whole reference would take long."""
    if length <= count or ((plan.flops or 0) < 2e9 and (plan.bytes or 0) < 2**24):
        return None
    return np.linspace(0, length - 1, count).round().astype(int).tolist()
