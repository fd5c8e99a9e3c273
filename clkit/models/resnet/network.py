"""The whole network as one plan."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from clkit import ops
from clkit._arguments import one_of, whole
from clkit.errors import ArgumentError
from clkit.models.resnet import weights as sources
from clkit.models.resnet.images import prepare
from clkit.models.resnet.layers import INPUT, SIDE, layers
from clkit.models.resnet.profiles import LayerTime, Profile, layer_seconds
from clkit.ops.cpu.relays import in_one_launch
from clkit.ops.framework.launching import given
from clkit.ops.framework.operands import tensor
from clkit.runtime.builder import Builder
from clkit.runtime.devices.selection import resolve
from clkit.runtime.plan import DEFAULT_TIMEOUT, Expected, Plan

_TOLERANCE = 1e-4  # of a logit, and of the largest


class Guess(NamedTuple):
    """A class's number, and how likely the network finds it."""

    label: int
    probability: float


class ResNet18:
    """Call it on images (N, 3, 224, 224) for their logits. `weights` are named as in timm."""

    def __init__(self, weights: Mapping[str, Any]) -> None:
        self.weights = sources.checked(weights)
        self._layers = tuple(layers(self.weights))

    @classmethod
    def pretrained(cls, path: str | os.PathLike[str] | None = None) -> Self:
        """With the weights of timm/resnet18.a1_in1k, downloaded once, or of a safetensors file."""
        return cls(sources.pretrained(path))

    @classmethod
    def seeded(cls, seed: int = 0) -> Self:
        """With random weights. It does the same work, but its answers mean nothing."""
        return cls(sources.seeded(whole("seed", seed, 0, 2**63)))

    def __repr__(self) -> str:
        count = sum(array.size for array in self.weights.values())
        return f"<ResNet18: {len(self._layers)} layers, {count / 1e6:.1f} million weights>"

    def __call__(self, images: Any, *, device: Any = None) -> np.ndarray:
        return self.plan(images, device=device).run()

    def classify(self, photograph: Any, top: int = 5, *, device: Any = None) -> list[Guess]:
        """The likeliest classes of anything that `prepare` accepts."""
        top = whole("top", top, 1)
        logits = self(prepare(photograph), device=device)[0].astype(float)
        odds = np.exp(logits - logits.max())
        return [Guess(int(i), float(odds[i] / odds.sum())) for i in np.argsort(-odds)[:top]]

    def reference(self, images: Any) -> np.ndarray:
        """The logits by NumPy: each layer is computed in float64 and stored in float32."""
        tensors = {INPUT: _checked(images)}
        for layer in self._layers:
            result = layer.operation.reference(**layer.arguments(tensors))
            tensors[layer.name] = result.astype(np.float32)
        return result

    def plan(
        self, images: Any, *, winograd: bool = True, fused: bool = False, device: Any = None
    ) -> Plan:
        """Every layer's launches. Each layer's result can be read under the layer's name.

        `fused` makes them one launch, which pays for an image or two on a CPU with many cores.
        """
        plan = self._built(_checked(images), winograd, device)[0]
        return in_one_launch(plan) if one_of("fused", fused, (False, True)) else plan

    def profile(self, images: Any, *, seconds: float = 1.0, device: Any = None) -> Profile:
        """Time each layer in its place in the network, with Winograd and without."""
        images = _checked(images)
        (tiled, facts), (direct, direct_facts) = (
            self._built(images, winograd, device) for winograd in (True, False)
        )
        starts = [[start for start, _ in each] for each in (facts, direct_facts)]
        times = layer_seconds([tiled, direct], starts, self._expected(images), seconds)
        names = (layer.name for layer in self._layers)
        return Profile(map(LayerTime, names, (uses for _, uses in facts), *times))

    def _built(
        self, images: np.ndarray, winograd: bool, device: Any
    ) -> tuple[Plan, list[tuple[int, bool]]]:
        """The plan; and for each layer its first launch, and whether it uses Winograd."""
        builder, facts = Builder(resolve(device)), []
        builder.declare(given(INPUT, images))
        for layer in self._layers:
            direct = layer.operation is ops.conv2d and not winograd
            arguments = layer.arguments(
                {name: builder.like(name) for name in layer.inputs.values()}
            )
            arguments |= {"tile": 1} if direct else {}
            plan = layer.operation.plan(**arguments, device=builder.device)
            facts.append((len(builder.launches), plan.executed_flops is not None))
            builder.layer(layer.name, plan, **layer.inputs)
        settings = {"notes": (), "timeout": DEFAULT_TIMEOUT}
        expect = partial(self._expected, images)
        return builder.plan("ResNet-18", layer.name, _expect=expect, **settings), facts

    def _expected(self, images: np.ndarray) -> Expected:
        logits = self.reference(images)
        return Expected(logits, _TOLERANCE, _TOLERANCE * float(np.abs(logits).max()))


def _checked(images: Any) -> np.ndarray:
    images = tensor("images", images, "N 3 H W", ["float32"])
    if images.shape[1:] != (3, SIDE, SIDE) or not len(images):
        raise ArgumentError(
            f"images has shape {images.shape}; it must be (N, 3, {SIDE}, {SIDE}), with N at least "
            "1. resnet.prepare(photograph) makes one."
        )
    return images
