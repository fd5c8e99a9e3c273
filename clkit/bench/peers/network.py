"""The same network in onnxruntime and PyTorch. PyTorch runs it eagerly."""

from functools import partial
from typing import Any

import numpy as np

from clkit import ops
from clkit.bench.peers import pytorch
from clkit.bench.peers.layers import onnxruntime
from clkit.bench.sides import Peer
from clkit.models.resnet import layers
from clkit.models.resnet.network import ResNet18
from clkit.models.resnet.residual import add
from clkit.runtime.devices.device import Device


def peers(device: Device, network: ResNet18, images: np.ndarray) -> list[Peer]:
    filters = [layer.settings for layer in network._layers if "w" in layer.settings]
    arrays = [settings[name] for settings in filters for name in ("w", "bias")]
    found = pytorch.peers(device, "PyTorch", partial(_forward, network), images, *arrays)
    if pytorch.has_cuda(device):
        return found
    return found + onnxruntime(partial(onnx_graph, network, len(images)), {layers.INPUT: images})


def onnx_graph(network: ResNet18, batch: int, onnx: Any) -> Any:
    """From the weights as they were trained: onnxruntime folds the batch norms for itself."""
    nodes: list[Any] = []

    def node(kind: str, *inputs: str, **attributes: Any) -> str:
        nodes.append(onnx.helper.make_node(kind, inputs, [f"{kind}{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    def unit(u: layers.Unit, x: str) -> str:
        geometry = {"strides": [u.stride] * 2, "pads": [u.shape[-1] // 2] * 4}
        x = node("Conv", x, f"{u.name}.weight", **geometry)
        parts = (f"{u.norm}.{part}" for part in layers.NORM_PARTS)
        return node("BatchNormalization", x, *parts, epsilon=layers.EPSILON)

    x = node("Relu", unit(layers.stem(), layers.INPUT))
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for _, (first, second, *shrink) in layers.blocks():
        main = unit(second, node("Relu", unit(first, x)))
        x = node("Relu", node("Add", main, unit(shrink[0], x) if shrink else x))
    x = node("Flatten", node("GlobalAveragePool", x))
    logits = node("Gemm", x, "fc.weight", "fc.bias", transB=1)

    value, floats = onnx.helper.make_tensor_value_info, onnx.TensorProto.FLOAT
    return onnx.helper.make_graph(
        nodes,
        "resnet18",
        [value(layers.INPUT, floats, (batch, 3, layers.SIDE, layers.SIDE))],
        [value(logits, floats, None)],
        [onnx.numpy_helper.from_array(array, name) for name, array in network.weights.items()],
    )


def _forward(network: ResNet18, torch: Any, images: Any, *arrays: Any) -> Any:
    """With the batch norms folded, as ours are, and with sums and activations made in place."""
    functional, remaining, tensors = torch.nn.functional, iter(arrays), {layers.INPUT: images}
    for name, operation, inputs, settings in network._layers:
        x = tensors[inputs["x"]]
        if operation is ops.conv2d:
            geometry = settings["stride"], settings["padding"]
            x = functional.conv2d(x, next(remaining), next(remaining), *geometry)
            x = x.relu_() if settings["activation"] else x
        elif operation is add:
            x = x.add_(tensors[inputs["shortcut"]]).relu_()
        elif operation is ops.linear:
            x = functional.linear(x, next(remaining), next(remaining))
        elif operation is ops.max_pool2d:
            x = functional.max_pool2d(x, **settings)
        else:
            x = x.mean((2, 3))
        tensors[name] = x
    return x
