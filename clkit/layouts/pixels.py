"""The format of an OpenCL image: its kind, its size, and what a pixel holds.

Pixels are stored in row-major order with no gaps, so an image is an array whose axes are its
size, reversed, and then its channels. Names are OpenCL's own, without the CL_.
"""

from dataclasses import dataclass
from math import prod

import numpy as np

from clkit._arguments import one_of
from clkit._display import format_shape
from clkit.errors import ArgumentError

__all__: list[str] = []

# What each coordinate counts.
KINDS = {
    "image1d_t": ("width",),
    "image1d_buffer_t": ("width",),
    "image1d_array_t": ("width", "layers"),
    "image2d_t": ("width", "height"),
    "image2d_array_t": ("width", "height", "layers"),
    "image3d_t": ("width", "height", "depth"),
}
# What a read gives as x, y, z and w: a stored channel, by its place, or the number 0 or 1.
ORDERS = {
    "R": "a001",
    "A": "000a",
    "RG": "ab01",
    "RA": "a00b",
    "RGBA": "abcd",
    "BGRA": "cbad",
    "ARGB": "bcda",
    "ABGR": "dcba",
    "INTENSITY": "aaaa",
    "LUMINANCE": "aaa1",
}
CHANNEL_TYPES: dict[str, np.dtype] = {
    "FLOAT": np.dtype("float32"),
    "HALF_FLOAT": np.dtype("float16"),
    **{f"SIGNED_INT{bits}": np.dtype(f"int{bits}") for bits in (8, 16, 32)},
    **{f"UNSIGNED_INT{bits}": np.dtype(f"uint{bits}") for bits in (8, 16, 32)},
    **{f"SNORM_INT{bits}": np.dtype(f"int{bits}") for bits in (8, 16)},
    **{f"UNORM_INT{bits}": np.dtype(f"uint{bits}") for bits in (8, 16)},
}
_ORDER_CODES = "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE"
_TYPE_CODES = """
    SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010
    SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32
    HALF_FLOAT FLOAT
"""
# The numbers that stand for orders and channel types, to a driver and in a kernel.
CODES = {
    **{name: code for code, name in enumerate(_ORDER_CODES.split(), 0x10B0)},
    **{name: code for code, name in enumerate(_TYPE_CODES.split(), 0x10D0)},
    "ABGR": 0x10C3,
}


def channel_count(order: str) -> int:
    return len(set(ORDERS[order]) - set("01"))


def is_normalized(channel_type: str) -> bool:
    """Whether its integers stand for the numbers from 0 to 1, or from -1 to 1."""
    return "NORM" in channel_type


@dataclass(frozen=True)
class ImageFormat:
    """`size` has a number for each coordinate, with the width first."""

    kind: str
    size: tuple[int, ...]
    order: str
    channel_type: str

    def __post_init__(self) -> None:
        axes = KINDS[one_of("An image's type", self.kind, KINDS)]
        one_of("An image's order", self.order, ORDERS)
        one_of("An image's channel type", self.channel_type, CHANNEL_TYPES)
        if len(self.size) != len(axes) or min(self.size) < 1:
            raise ArgumentError(
                f"An {self.kind} needs ({', '.join(axes)}), each at least 1, not {self.size}."
            )

    @property
    def dtype(self) -> np.dtype:
        return CHANNEL_TYPES[self.channel_type]

    @property
    def channels(self) -> int:
        return channel_count(self.order)

    @property
    def shape(self) -> tuple[int, ...]:
        return (*self.size[::-1], self.channels)

    @property
    def nbytes(self) -> int:
        return prod(self.shape) * self.dtype.itemsize

    @property
    def is_array(self) -> bool:
        return KINDS[self.kind][-1] == "layers"

    @property
    def is_tiled(self) -> bool:
        """Whether the driver chooses how its pixels lie, so that no pointer can share them."""
        return self.kind != "image1d_buffer_t"

    def __str__(self) -> str:
        return f"{self.kind} of {format_shape(self.size)}, {self.order} {self.channel_type}"
