"""The built-in operations. They follow torch.nn.functional, and each is a ladder of variants."""

import pkgutil
from collections.abc import Iterator
from importlib import import_module

from clkit.ops.attention import attention
from clkit.ops.conv1x1 import conv1x1
from clkit.ops.conv2d import conv2d
from clkit.ops.framework.operation import Operation, Variant
from clkit.ops.framework.quantizing import Quantized, quantize
from clkit.ops.linear import linear
from clkit.ops.matmul import matmul
from clkit.ops.norms import layer_norm, rms_norm
from clkit.ops.pooling import avg_pool2d, max_pool2d
from clkit.ops.quantized_linear import quantized_linear
from clkit.ops.softmax import softmax
from clkit.ops.transpose_bias import transpose_bias
from clkit.ops.transpose_pad import transpose_pad
from clkit.ops.winograd_filter import winograd_filter

__all__ = [
    "ALL",
    "Operation",
    "Quantized",
    "Variant",
    "attention",
    "avg_pool2d",
    "conv1x1",
    "conv2d",
    "layer_norm",
    "linear",
    "matmul",
    "max_pool2d",
    "quantize",
    "quantized_linear",
    "rms_norm",
    "softmax",
    "transpose_bias",
    "transpose_pad",
    "winograd_filter",
]


def _operations() -> Iterator[Operation]:
    """The course's order, and then those of any other module here, which needs no mention above."""
    yield from (matmul, conv1x1, transpose_pad, transpose_bias, max_pool2d, avg_pool2d, linear)
    yield from (winograd_filter, conv2d, softmax, rms_norm, layer_norm, attention, quantized_linear)
    for found in pkgutil.iter_modules(__path__):
        names = vars(import_module(f"{__name__}.{found.name}"))
        yield from (value for value in names.values() if isinstance(value, Operation))


ALL: tuple[Operation, ...] = tuple(dict.fromkeys(_operations()))
globals().update({op.name: op for op in ALL})
__all__ += [op.name for op in ALL if op.name not in __all__]
