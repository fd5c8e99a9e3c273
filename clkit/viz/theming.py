"""One picture for both themes: its alpha says which pixels show data, and which are paper and ink.

Data is opaque, and the rest so nearly opaque that the picture looks the same anywhere. In a dark
theme, the filter in frontend/extension/figures.ts darkens the rest and leaves data its colours.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

PAPER_ALPHA = 239  # 15/16
_LEAST_CHROMA = 30  # of 255. Greys and faint tints have less.
_STROKE = 3  # Lines up to twice this many pixels wide count as part of the colour under them.


@contextmanager
def without_paper(fig: Figure) -> Iterator[None]:
    """Hide the background, so that a drawing's alpha tells it from white lettering."""
    patches = [fig.patch, *(axes.patch for axes in fig.axes)]
    paper = [one for one in patches if one.get_visible() and one.get_facecolor() == (1, 1, 1, 1)]
    try:
        for patch in paper:
            patch.set_visible(False)
        yield
    finally:
        for patch in paper:
            patch.set_visible(True)


def on_paper(drawing: Image.Image, fig: Figure) -> Image.Image:
    """The drawing of a figure `without_paper`, on white, and with the alpha described above."""
    red, green, blue, alpha = map(np.asarray, drawing.split())
    chroma = np.maximum.reduce([red, green, blue]) - np.minimum.reduce([red, green, blue])
    is_covered = alpha == 255
    is_colored = is_covered & (chroma >= _LEAST_CHROMA)
    # Coloured areas are data, with their labels, and so are curves. Letters on a tint are not.
    near_an_area = _grown(~_grown(~is_colored, 2), 4 * _STROKE)
    areas = is_colored & near_an_area
    is_data = ~_grown(~_grown(areas, _STROKE), _STROKE) | is_colored & _grown(~is_covered, _STROKE)
    for left, bottom, right, top in _photographs(fig):
        is_data[::-1][bottom:top, left:right] = True
    sheet = Image.alpha_composite(Image.new("RGBA", drawing.size, "white"), drawing)
    sheet.putalpha(Image.fromarray(np.where(is_data & is_covered, 255, PAPER_ALPHA).astype("u1")))
    return sheet


def with_palette(image: Image.Image) -> Image.Image:
    """In half the bytes. Each of 128 colours has one entry as data, and one as paper."""
    # This method minimises the worst error; others put stripes in heat maps.
    few = image.convert("RGB").quantize(128, method=Image.Quantize.MAXCOVERAGE)
    is_paper = np.asarray(image.getchannel("A")) < 255
    result = Image.fromarray(np.asarray(few) + np.uint8(128) * is_paper)
    colors = bytes(few.getpalette() or ()).ljust(3 * 128, b"\0")
    result.putpalette(2 * colors)
    result.info["transparency"] = bytes([255] * 128 + [PAPER_ALPHA] * 128)
    return result


def _grown(mask: np.ndarray, pixels: int) -> np.ndarray:
    mask = mask.copy()
    for view in (mask, mask.T) * pixels:
        view[1:] |= view[:-1]
        view[:-1] |= view[1:]
    return mask


def _photographs(fig: Figure) -> Iterator[np.ndarray]:
    """Where even greys are data, in pixels. An RGBA image is a grid of painted cells."""
    for axes in fig.axes:
        for image in axes.images:
            box = Bbox.intersection(image.get_window_extent(), axes.bbox)
            if box and np.asarray(image.get_array()).shape[2:] != (4,):
                yield np.rint(box.extents).clip(0).astype(int)
