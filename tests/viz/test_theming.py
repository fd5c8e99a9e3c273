"""Which of a shown figure's pixels keep their colours in a dark theme."""

from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from clkit import viz
from clkit.viz import style


def pixels(png):
    return np.asarray(Image.open(BytesIO(png)).convert("RGBA")).astype(int)


def inside(axes, image, margin=4):
    left, bottom, right, top = axes.get_position().extents * np.tile(image.shape[1::-1], 2)
    return image[::-1][
        int(bottom) + margin : int(top) - margin, int(left) + margin : int(right) - margin
    ]


def test_colours_and_their_labels_are_data_and_the_rest_is_paper():
    fig = style.figure(4, 2)
    bar, text = fig.subplots(1, 2)
    bar.set_facecolor(style.BLUE)
    bar.text(0.1, 0.5, "white", color="white")
    text.set_facecolor("#fff0f0")
    text.text(0.1, 0.5, "red on a tint", color=style.RED)
    shown = pixels(style.themed_png(fig))
    assert inside(bar, shown)[..., 0].max() > 240 and (inside(bar, shown)[..., 3] == 255).all()
    assert (inside(text, shown)[..., 3] == 255).mean() < 0.002
    assert shown[0, 0, 3] == 239 and shown[0, 0, :3].min() > 250

    # The figure itself, and a file made of it, are as they were.
    assert fig.patch.get_visible() and fig.get_facecolor() == (1, 1, 1, 1)
    plain = pixels(style.png(fig))
    assert (plain[..., 3] == 255).all() and (plain[..., :3] == shown[..., :3]).all()


@pytest.mark.parametrize("shape", [(9, 9), (3, 200, 200)])
def test_a_photograph_is_data_even_where_it_is_grey(shape):
    fig = viz.plot_images({"noise": np.random.default_rng(0).random(shape)})
    shown = pixels(style.themed_png(fig))
    assert (inside(fig.axes[0], shown)[..., 3] == 255).all() and shown[0, 0, 3] == 239


@pytest.mark.parametrize("value", [0, 5, -1e30, 1e-30])
def test_a_constant_array_has_its_colour_on_the_bar(value):
    panel, bar = viz.plot_tensors({"x": np.full((2, 2), value)}).axes
    low, high = bar.get_ylim()
    on_bar = style.SEQUENTIAL((value - low) / (high - low))
    np.testing.assert_allclose(panel.collections[0].get_facecolor()[0], on_bar, atol=0.01)
