"""The built-in operations. They follow torch.nn.functional, and each is a ladder of variants."""

from clkit.ops.conv1x1 import conv1x1
from clkit.ops.conv2d import conv2d
from clkit.ops.framework.operation import Operation, Variant
from clkit.ops.linear import linear
from clkit.ops.matmul import matmul
from clkit.ops.pooling import avg_pool2d, max_pool2d
from clkit.ops.transpose_bias import transpose_bias
from clkit.ops.transpose_pad import transpose_pad
from clkit.ops.winograd_filter import winograd_filter

__all__ = [
    "ALL",
    "Operation",
    "Variant",
    "avg_pool2d",
    "conv1x1",
    "conv2d",
    "linear",
    "matmul",
    "max_pool2d",
    "transpose_bias",
    "transpose_pad",
    "winograd_filter",
]

ALL: tuple[Operation, ...] = (
    matmul,
    conv1x1,
    transpose_pad,
    transpose_bias,
    max_pool2d,
    avg_pool2d,
    linear,
    winograd_filter,
    conv2d,
)
