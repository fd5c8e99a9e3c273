"""ResNet-18 as a list of operations, with each batch norm folded into the convolution before it."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from clkit import ops
from clkit.models.resnet.residual import add

INPUT = "images"
SIDE = 224
FEATURES = 512
EPSILON = 1e-5
NORM_PARTS = ("weight", "bias", "running_mean", "running_var")


class Layer(NamedTuple):
    """`inputs` gives, for each tensor that the operation takes, the layer that makes it."""

    name: str
    operation: ops.Operation
    inputs: dict[str, str]
    settings: dict[str, Any]

    def arguments(self, tensors: Mapping[str, np.ndarray]) -> dict[str, Any]:
        arrays = {parameter: tensors[maker] for parameter, maker in self.inputs.items()}
        if self.operation is ops.linear:
            arrays["x"] = arrays["x"][:, :, 0, 0]
        return arrays | self.settings


class Unit(NamedTuple):
    """A convolution and its batch norm, under the names that timm and torchvision give them."""

    name: str
    norm: str
    shape: tuple[int, int, int, int]
    stride: int


def stem() -> Unit:
    return Unit("conv1", "bn1", (64, 3, 7, 7), 2)


def blocks() -> Iterator[tuple[str, list[Unit]]]:
    """Each residual block: two 3×3 units, and a 1×1 on the shortcut where the image shrinks."""
    channels = 64
    for stage, filters in enumerate((64, 128, 256, FEATURES), 1):
        for name in (f"layer{stage}.0", f"layer{stage}.1"):
            stride = filters // channels
            units = [
                Unit(f"{name}.conv1", f"{name}.bn1", (filters, channels, 3, 3), stride),
                Unit(f"{name}.conv2", f"{name}.bn2", (filters, filters, 3, 3), 1),
            ]
            if stride > 1:
                shape = filters, channels, 1, 1
                units.append(Unit(f"{name}.downsample.0", f"{name}.downsample.1", shape, stride))
            yield name, units
            channels = filters


def weight_shapes(classes: int) -> dict[str, tuple[int, ...]]:
    shapes: dict[str, tuple[int, ...]] = {}
    for unit in (stem(), *(unit for _, units in blocks() for unit in units)):
        shapes[f"{unit.name}.weight"] = unit.shape
        shapes |= {f"{unit.norm}.{part}": unit.shape[:1] for part in NORM_PARTS}
    return shapes | {"fc.weight": (classes, FEATURES), "fc.bias": (classes,)}


def layers(weights: Mapping[str, np.ndarray]) -> Iterator[Layer]:
    def convolution(unit: Unit, source: str, activation: str | None = None) -> Layer:
        geometry = {"stride": unit.stride, "padding": unit.shape[-1] // 2}
        settings = folded(unit, weights) | geometry | {"activation": activation}
        return Layer(unit.name.removesuffix(".0"), ops.conv2d, {"x": source}, settings)

    yield convolution(stem(), INPUT, "relu")
    window = {"kernel_size": 3, "stride": 2, "padding": 1}
    yield Layer("maxpool", ops.max_pool2d, {"x": stem().name}, window)
    last = "maxpool"
    for name, (first, second, *shrink) in blocks():
        yield convolution(first, last, "relu")
        yield convolution(second, first.name)
        for unit in shrink:
            yield (layer := convolution(unit, last))
            last = layer.name
        yield Layer(f"{name}.add", add, {"x": second.name, "shortcut": last}, {})
        last = f"{name}.add"
    yield Layer("avgpool", ops.avg_pool2d, {"x": last}, {"kernel_size": SIDE // 32})
    head = {"w": weights["fc.weight"], "bias": weights["fc.bias"]}
    yield Layer("fc", ops.linear, {"x": "avgpool"}, head)


def folded(unit: Unit, weights: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """After training, batch norm only scales and shifts each channel; a convolution can do both."""
    # In float64, and with epsilon: some trained variances are as small as 6e-45.
    gain, shift, mean, variance = (weights[f"{unit.norm}.{p}"].astype(float) for p in NORM_PARTS)
    scale = gain / np.sqrt(variance + EPSILON)
    w = weights[f"{unit.name}.weight"] * scale.reshape(-1, 1, 1, 1)
    return {"w": _normal(w), "bias": _normal(shift - mean * scale)}


def _normal(values: np.ndarray) -> np.ndarray:
    """float32 without subnormal numbers, which many CPUs multiply a hundred times more slowly."""
    return np.where(np.abs(values) < 1e-30, 0, values).astype(np.float32)
