"""clkit.Image, and the checks that turn one into a format and a layout for a kernel's parameter."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from clkit._arguments import as_unmasked, one_of
from clkit._display import format_shape
from clkit.errors import ArgumentError
from clkit.layouts import Layout, pixels
from clkit.layouts.pixels import ImageFormat
from clkit.layouts.samplers import Sampler
from clkit.source.signatures import Parameter

_USUAL_ORDERS = {1: "R", 2: "RG", 4: "RGBA"}


@dataclass(frozen=True, eq=False, repr=False)
class Image:
    """An argument for an image parameter. What a kernel writes to it goes into `array`.

    For an image2d_t the array is (height, width, channels), with 1, 2 or 4 channels; layers or
    depth come first, and a single channel needs no axis. `order` names the channels, by default
    "R", "RG" or "RGBA". With `normalized`, 8- and 16-bit integers stand for 0 to 1, or -1 to 1.
    """

    array: Any
    _: KW_ONLY
    order: str | None = None
    normalized: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.array, list | tuple | Image) or not as_unmasked(self.array).ndim:
            raise ArgumentError(
                f"Image takes a NumPy array, but it was given a {type(self.array).__name__}. "
                "Convert it first, as in np.array(pixels, np.float32)."
            )
        if not hasattr(self.array, "__array__"):  # such as a picture from Pillow
            object.__setattr__(self, "array", as_unmasked(self.array))
        one_of("order", self.order, (None, *pixels.ORDERS))
        one_of("normalized", self.normalized, (False, True))
        _channel_type(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.array, dtype, copy=copy)

    def __repr__(self) -> str:
        shape, order = format_shape(np.shape(self.array)), f"{self.order} " * bool(self.order)
        return f"<Image of {shape}, {order}{_channel_type(self)}>"


def _channel_type(image: Image) -> str:
    dtype = as_unmasked(image.array).dtype.newbyteorder("=")
    names = {
        stored: name
        for name, stored in pixels.CHANNEL_TYPES.items()
        if pixels.is_normalized(name) == image.normalized
    }
    if dtype not in names:
        what = "A normalized image" if image.normalized else "An image"
        raise ArgumentError(
            f"{what} holds one of {', '.join(map(str, names))}, but the array is {dtype}. "
            "Convert it with .astype()."
        )
    return names[dtype]


def as_image(parameter: Parameter, value: object) -> Image:
    if not isinstance(value, Image):
        raise ArgumentError(
            f"`{parameter.declaration}` is an image, but it was given a {type(value).__name__}. "
            "Pass clkit.Image(array)."
        )
    return value


def as_sampler(parameter: Parameter, value: object) -> Sampler:
    if not isinstance(value, Sampler):
        raise ArgumentError(
            f"`{parameter.declaration}` is a sampler, but it was given a {type(value).__name__}. "
            "Pass, for example, clkit.Sampler('clamp', 'nearest')."
        )
    if value._repeats and not value.normalized:
        raise ArgumentError(
            f"`{parameter.declaration}` was given {value.addressing!r}, which OpenCL defines only "
            "for coordinates from 0 to 1. Add normalized=True."
        )
    return value


def own_layout(parameter: Parameter, shape: tuple[int, ...]) -> Layout:
    """For an array that is the image itself."""
    axes = pixels.KINDS[parameter.image]
    if len(shape) - len(axes) not in (0, 1):
        raise ArgumentError(
            f"`{parameter.declaration}` needs an array of ({', '.join(axes[::-1])}, channels), but "
            f"it was given one of shape {shape}. To pack a tensor, give its layout, as in "
            f"layouts={{{parameter.name!r}: 'nh|Cw|4c'}}."
        )
    return Layout._of_image(shape, len(axes))


def image_format(parameter: Parameter, image: Image, layout: Layout) -> ImageFormat:
    axes, name = pixels.KINDS[parameter.image], parameter.name
    if layout.image_shape is None or len(layout.image_shape) != len(axes) + 1:
        raise ArgumentError(
            f"`{parameter.declaration}` needs a layout that reads {'|'.join(axes[::-1])}|channels, "
            f"but {name}'s is {layout.name!r}. MNN's, for an image2d_t, is 'nh|Cw|4c'."
        )
    *sides, channels = layout.image_shape
    if channels not in _USUAL_ORDERS:
        advice = "Pad the last axis to 4." if channels == 3 else "Channels are the last axis."
        raise ArgumentError(
            f"`{parameter.declaration}` was given pixels of {channels} channels, but a pixel has "
            f"1, 2 or 4. {advice}"
        )
    order = image.order or _USUAL_ORDERS[channels]
    if pixels.channel_count(order) != channels:
        raise ArgumentError(
            f"{name}'s order is {order!r}, which stores {pixels.channel_count(order)} to a pixel, "
            f"but its array has {channels}. Make that the length of the last axis."
        )
    if not all(sides):
        raise ArgumentError(f"{name} has shape {layout.shape}, and OpenCL has no empty images.")
    return ImageFormat(parameter.image, tuple(sides[::-1]), order, _channel_type(image))
