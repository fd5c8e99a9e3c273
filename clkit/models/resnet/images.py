"""Turn a photograph into what the network was trained on."""

import os
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from clkit._arguments import as_unmasked
from clkit.errors import ArgumentError
from clkit.models.resnet.layers import SIDE

_KEPT = 0.95  # of the shorter side
_DEEP = (("I", "PPM"), ("I", "PNG"))  # Pillow opens these 16-bit files as 32-bit integers.
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # of ImageNet's colours


def prepare(photograph: Any) -> np.ndarray:
    """The middle of a photograph, resized and normalised: float32 of shape (1, 3, 224, 224).

    It may be a file, a PIL image, or an array that is grey or has its colours first or last, in
    bytes or in floats from 0 to 1.
    """
    image = _image(photograph)
    side = min(image.size) * _KEPT
    left, top = ((length - side) / 2 for length in image.size)
    box = left, top, left + side, top + side
    pixels = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BICUBIC, box)) / 255
    return ((pixels - _MEAN) / _DEVIATION).transpose(2, 0, 1)[np.newaxis].astype(np.float32)


def _image(photograph: Any) -> Image.Image:
    if isinstance(photograph, str | os.PathLike):
        try:
            with Image.open(os.path.expanduser(photograph)) as opened:  # noqa: PTH111
                return _image(opened)
        except (OSError, Image.DecompressionBombError) as error:
            raise ArgumentError(f"Cannot read the photograph {photograph}: {error}") from None
    if not isinstance(photograph, Image.Image):
        photograph = Image.fromarray(_bytes(as_unmasked(photograph)))
    upright = ImageOps.exif_transpose(photograph)
    if upright.mode.startswith(("I", "F")):  # Converting would clip it to white, or to black.
        is_16_bit = upright.mode.startswith("I;16") or (upright.mode, photograph.format) in _DEEP
        is_0_to_255 = (
            upright.mode == "F" and np.asarray(upright).max() > 1
        )  # as Pillow's own floats are
        upright = _grey_bytes(upright, 65535 if is_16_bit else 255 if is_0_to_255 else None)
    elif upright.mode == "RGB" and np.max(key := upright.info.get("transparency", 0)) > 255:
        # Pillow keeps the high bytes of a 16-bit picture, but all of its transparent colour.
        upright.info["transparency"] = tuple(part >> 8 for part in key)
    white = Image.new("RGBA", upright.size, "white")
    return Image.alpha_composite(white, upright.convert("RGBA")).convert("RGB")


def _grey_bytes(image: Image.Image, white: int | None) -> Image.Image:
    values = np.asarray(image)
    opacity = np.where(values == image.info.get("transparency"), 0, 255).astype(np.uint8)
    return Image.fromarray(np.dstack([_bytes(values / white if white else values), opacity]))


def _bytes(array: np.ndarray) -> np.ndarray:
    if array.ndim == 3 and len(array) in (3, 4) and array.shape[2] > 4:
        array = array.transpose(1, 2, 0)
    if not array.size or array.ndim < 2 or array.shape[2:] not in ((), (3,), (4,)):
        raise ArgumentError(
            f"The photograph has shape {array.shape}; it must be (H, W), (H, W, 3) or (3, H, W)."
        )
    white = {"f": 1, "u": 255, "i": 255}.get(array.dtype.kind)
    if white is None or not 0 <= array.min() <= array.max() <= white:
        raise ArgumentError(
            f"The photograph's {array.dtype} values are out of range. Give floats from 0 to 1, or "
            "whole numbers from 0 to 255."
        )
    return np.rint(array.astype(float) * (255 / white)).astype(np.uint8)
