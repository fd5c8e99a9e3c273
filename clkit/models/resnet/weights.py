"""Where ResNet-18's weights come from: the Hugging Face hub, a file, or a seed."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from clkit._arguments import as_array
from clkit.errors import ArgumentError
from clkit.models import hub
from clkit.models.resnet.layers import weight_shapes

MODEL, FILE = "timm/resnet18.a1_in1k", "model.safetensors"
_NAMED_CLASSES = "microsoft/resnet-50"  # Its configuration lists ImageNet's classes.
_HOW = (
    f"With a connection, clkit downloads {FILE} (47 MB) from the Hugging Face model {MODEL}. "
    "Or fetch that file on another machine, and pass its path: ResNet18.pretrained(path). "
    "ResNet18.seeded() needs no weights."
)


def pretrained(path: str | os.PathLike[str] | None) -> dict[str, np.ndarray]:
    if not isinstance(path, str | os.PathLike | None):
        raise ArgumentError(
            f"path is a {type(path).__name__}; name a safetensors file. For arrays that are "
            "loaded already, use ResNet18(weights)."
        )
    reader = hub.optional("safetensors.numpy", _HOW)
    file = hub.download(MODEL, FILE, _HOW) if path is None else Path(path).expanduser()
    file = file / FILE if file.is_dir() else file
    try:
        return reader.load_file(file)
    except Exception as error:  # safetensors has its own, and raises TypeError for bfloat16.
        raise ArgumentError(f"Cannot read {file} as safetensors: {error}. {_HOW}") from None


def seeded(seed: int) -> dict[str, np.ndarray]:
    """Untrained weights, scaled so that activations keep their size from layer to layer."""
    rng, weights = np.random.default_rng(seed), {}
    for name, shape in weight_shapes(1000).items():
        if len(shape) > 1:
            weights[name] = rng.standard_normal(shape, np.float32) / np.prod(shape[1:]) ** 0.5
        elif name.endswith(("weight", "running_var")):
            weights[name] = rng.uniform(0.7, 1.3, shape)
        else:
            weights[name] = rng.uniform(-0.2, 0.2, shape)
    return weights


def checked(weights: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """float32 copies of the arrays of a ResNet-18, with any number of classes."""
    if not isinstance(weights, Mapping):
        raise ArgumentError(
            f"weights is a {type(weights).__name__}; it must map names to arrays. For a file, "
            "use ResNet18.pretrained(path)."
        )
    shapes = weight_shapes(np.size(weights.get("fc.bias", ())))
    deeper = [name for name in weights if name.startswith("layer1.2.")]
    if missing := [name for name in shapes if name not in weights]:
        raise ArgumentError(
            f"The weights lack {missing[0]} and {len(missing) - 1} more. They must have the names "
            "that timm and torchvision give to ResNet-18's."
        )
    if deeper:
        raise ArgumentError(f"The weights have {deeper[0]}, so are for a deeper ResNet than 18.")
    arrays = {name: as_array(weights[name], name).astype(np.float32) for name in shapes}
    for name, array in arrays.items():
        if array.shape != shapes[name]:
            raise ArgumentError(f"{name} has shape {array.shape}; ResNet-18's is {shapes[name]}.")
    return arrays


def class_names() -> list[str]:
    """The names of ImageNet's 1000 classes, from the Hugging Face hub."""
    file = hub.download(_NAMED_CLASSES, "config.json", "The class names need a connection.")
    names = json.loads(file.read_bytes())["id2label"]
    return [names[str(index)].split(",")[0] for index in range(len(names))]
