"""The libraries to compare with: whichever are installed. Their weights are prepared beforehand."""

from collections.abc import Callable, Mapping
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from clkit.bench.peers import clblast, pytorch
from clkit.bench.sides import Peer, Side, on_host_clock
from clkit.ops.softmax import softmax_of
from clkit.runtime.devices.device import Device

Arrays = Mapping[str, np.ndarray]


def convolution(
    device: Device, x: Any, w: Any, stride: int, padding: int, groups: int = 1
) -> list[Peer]:
    def convolve(torch: Any, x: Any, w: Any) -> Any:
        return torch.nn.functional.conv2d(x, w, None, stride, padding, 1, groups)

    pointwise = w.shape[2:] == (1, 1) and (stride, padding) == (1, 0)
    opencl = clblast.convolution(device, x, w, stride, padding) if groups == 1 else []
    if pytorch.has_cuda(device):
        found = pytorch.peers(device, "cuDNN", convolve, x, w) + opencl
        if pointwise and x.dtype == np.float32:
            found += pytorch.peers(device, "cuBLAS", _torch_pointwise, x, w, formats=False)
        return found

    # On a CPU these libraries are fastest in float32.
    x, w = x.astype(np.float32, copy=False), w.astype(np.float32, copy=False)
    found = pytorch.peers(device, "PyTorch", convolve, x, w)
    found += pytorch.prepacked_convolution(x, w, stride, padding, groups)
    found += _one_node(
        "Conv", {"x": x}, {"w": w}, strides=[stride] * 2, pads=[padding] * 4, group=groups
    )
    if pointwise:
        output = np.empty((len(x), len(w), *x.shape[2:]), x.dtype)
        images, products = (array.reshape(*array.shape[:2], -1) for array in (x, output))
        found += _numpy(lambda: np.matmul(w[:, :, 0, 0], images, out=products).base)
    return (found or _numpy(partial(_numpy_convolution, x, w, stride, padding))) + opencl


def matmul(device: Device, a: Any, b: Any) -> list[Peer]:
    opencl = clblast.matmul(device, a, b)
    if not pytorch.has_cuda(device):
        a, b = a.astype(np.float32, copy=False), b.astype(np.float32, copy=False)
    name = "cuBLAS" if pytorch.has_cuda(device) else "PyTorch"
    found = pytorch.peers(device, name, lambda torch, a, b: torch.mm(a, b), a, b, formats=False)
    if pytorch.has_cuda(device):
        return found + opencl
    output = np.empty((len(a), b.shape[1]), a.dtype)
    found += _one_node("MatMul", {"a": a, "b": b}, {})
    return found + _numpy(partial(np.matmul, a, b, out=output)) + opencl


def linear(device: Device, x: Any, w: Any, bias: Any) -> list[Peer]:
    def forward(torch: Any, *tensors: Any) -> Any:
        return torch.nn.functional.linear(*tensors)

    if not pytorch.has_cuda(device):
        x, w, bias = (array.astype(np.float32, copy=False) for array in (x, w, bias))
    name = "cuBLAS" if pytorch.has_cuda(device) else "PyTorch"
    found = pytorch.peers(device, name, forward, x, w, bias, formats=False)
    if pytorch.has_cuda(device):
        return found
    found += _one_node("Gemm", {"x": x}, {"w": w, "bias": bias}, transB=1)
    return found + _numpy(lambda: x @ w.T + bias)


def attention(device: Device, q: Any, k: Any, v: Any) -> list[Peer]:
    def fused(torch: Any, *tensors: Any) -> Any:
        return torch.nn.functional.scaled_dot_product_attention(*tensors, is_causal=True)

    def plain() -> np.ndarray:
        scores = q @ k.swapaxes(2, 3) / np.float32(q.shape[-1] ** 0.5)
        return softmax_of(np.where(np.tri(q.shape[2], dtype=bool), scores, -np.inf)) @ v

    return pytorch.peers(device, "PyTorch", fused, q, k, v, formats=False) or _numpy(plain)


def onnxruntime(graph: Callable[[Any], Any], inputs: Arrays) -> list[Peer]:
    """`graph(onnx)` makes a graph with these inputs and one output."""
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        return []

    def start() -> Side:
        import onnx
        import onnxruntime

        versions = {"opset_imports": [onnx.helper.make_opsetid("", 17)], "ir_version": 8}
        model = onnx.helper.make_model(graph(onnx), **versions).SerializeToString()
        session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
        (output,) = session.run(None, dict(inputs))
        # Bound memory spares it a copy and an allocation in every run.
        binding = session.io_binding()
        for name, array in inputs.items():
            binding.bind_cpu_input(name, array)
        value = onnxruntime.OrtValue.ortvalue_from_numpy(output)
        binding.bind_ortvalue_output(session.get_outputs()[0].name, value)
        # numpy() is a view that does not keep its memory alive.
        return on_host_clock(
            lambda: session.run_with_iobinding(binding), lambda _: value.numpy().copy()
        )

    return [Peer("onnxruntime", "onnxruntime", start)]


def _one_node(kind: str, inputs: Arrays, weights: Arrays, **attributes: Any) -> list[Peer]:
    def graph(onnx: Any) -> Any:
        value, floats = onnx.helper.make_tensor_value_info, onnx.TensorProto.FLOAT
        return onnx.helper.make_graph(
            [onnx.helper.make_node(kind, [*inputs, *weights], ["output"], **attributes)],
            kind,
            [value(name, floats, array.shape) for name, array in inputs.items()],
            [value("output", floats, None)],
            [onnx.numpy_helper.from_array(array, name) for name, array in weights.items()],
        )

    return onnxruntime(graph, inputs)


def _numpy(compute: Callable[[], Any]) -> list[Peer]:
    return [Peer("NumPy", "NumPy", partial(on_host_clock, compute))]


def _numpy_convolution(x: Any, w: Any, stride: int, padding: int) -> np.ndarray:
    padded = np.pad(x, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    windows = sliding_window_view(padded, w.shape[2:], (2, 3))[:, :, ::stride, ::stride]
    if w.shape[1] < x.shape[1]:  # depthwise
        return np.einsum("ncyxij,cij->ncyx", windows, w[:, 0])
    return np.stack([np.tensordot(w, image, ((1, 2, 3), (0, 3, 4))) for image in windows])


def _torch_pointwise(torch: Any, x: Any, w: Any) -> Any:
    matrices = w.view(1, len(w), -1).expand(len(x), -1, -1)
    return torch.bmm(matrices, x.flatten(2)).view(len(x), len(w), *x.shape[2:])
