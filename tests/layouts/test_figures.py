"""The figure style and the layout pictures, judged by the pixels that a notebook would show."""

import subprocess
import sys
from base64 import b64encode
from io import BytesIO

import matplotlib.style
import numpy as np
import pytest
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb
from matplotlib.text import Text
from PIL import Image

from clkit.errors import ArgumentError, Unsupported
from clkit.layouts import Layout
from clkit.viz import cells, style
from clkit.viz.memory import paint_memory
from clkit.viz.tensor import paint_tensor

BLOCKED = Layout("NC4HW4", (2, 5, 2, 3))
SCALE = ScalarMappable(Normalize(0, 3), style.SEQUENTIAL)
HALO = [(0, 0), (0, 0), (1, 1), (1, 1)]


def pixels(fig):
    return np.asarray(Image.open(BytesIO(style.png(fig))).convert("RGB")) / 255


def blank_axes():
    return style.figure(6, 5, layout=None).add_axes((0, 0, 1, 1))


def colors_shown(ax, grid):
    """The colour in the middle of each cell. The axes fill the figure."""
    rows, columns = (((at + grid.cell / 2) / cells.PIXEL).astype(int) for at in (grid.y, grid.x))
    return pixels(ax.figure)[rows, columns]


def texts(fig):
    return " ".join(text.get_text() for text in fig.texts)


@pytest.mark.parametrize(
    "shape",
    [
        *[(), (7,), (5000,), (6, 9), (900, 3), (3, 900), (3, 4, 5), (2, 5, 2, 3), (4, 64, 1, 1)],
        *[(2, 2, 3, 2, 3), (64, 64, 3, 3), (1, 64, 56, 56), (2**18,), (1, 2, 1, 700)],
    ],
    ids=str,
)
def test_every_element_of_a_tensor_shows_its_own_colour(shape):
    values, ax = np.random.default_rng(0).integers(4, size=shape), blank_axes()
    if values.size == cells.MAX_CELLS:
        ax.figure.set_size_inches(8, 6)
    grid = paint_tensor(ax, values, colors=SCALE)
    want = SCALE.to_rgba(values.ravel())[:, :3]
    np.testing.assert_allclose(colors_shown(ax, grid).reshape(-1, 3), want, atol=0.03)


@pytest.mark.parametrize(
    "layout",
    [
        BLOCKED,
        Layout("fb", (8, 13)),
        Layout("fs_bs_yx_bsv4_fsv32", (5, 40, 2, 3), margins=HALO),
        Layout("nChw16c", (1, 60, 56, 56)),
        Layout.plain(1009),
        Layout.plain(()),
    ],
    ids=repr,
)
def test_memory_shows_each_value_at_its_offset_in_reading_order(layout):
    values, ax = np.random.default_rng(0).integers(4, size=layout.shape), blank_axes()
    grid = paint_memory(ax, layout, values, colors=SCALE)
    np.testing.assert_array_equal(np.lexsort((grid.x, grid.y)), np.arange(layout.size))

    shown, padding = colors_shown(ax, grid), layout.padding_mask()
    want = SCALE.to_rgba(layout.pack(values))[:, :3]
    np.testing.assert_allclose(shown[~padding], want[~padding], atol=0.03)
    assert (shown[padding] > 0.65).all()


def test_flat_values_paint_the_padding_too():
    ax = blank_axes()
    grid = paint_memory(ax, Layout("A64a", 6400 - 5), np.zeros(6400), colors=SCALE, cell=0.03)
    np.testing.assert_allclose(colors_shown(ax, grid)[-1], SCALE.to_rgba(0)[:3], atol=0.03)


def test_masked_and_non_finite_values_stand_apart():
    values, ax = np.ma.array([0, 1, np.nan, np.inf], mask=[0, 1, 0, 0]), blank_axes()
    want = [SCALE.to_rgba(0)[:3], *map(to_rgb, (cells.NO_VALUE, style.RED, style.RED))]
    grid = paint_tensor(ax, values, colors=SCALE)
    np.testing.assert_allclose(colors_shown(ax, grid), want, atol=0.03)


def test_a_label_follows_its_element_and_a_frame_its_index():
    index, labels = (1, 4, 0, 2), np.full(BLOCKED.shape, "", object)
    labels[index] = "$_$"
    options = {"labels": labels, "highlight": index}
    left, right, values = blank_axes(), blank_axes(), np.zeros(BLOCKED.shape)
    tensor = paint_tensor(left, values, **options).centre(index)
    memory = paint_memory(right, BLOCKED, values, **options).centre(BLOCKED.offset(index))
    for ax, centre in ((left, tensor), (right, memory)):
        (frame,) = ax.patches
        np.testing.assert_allclose(frame.get_center(), centre)
        np.testing.assert_allclose(ax.collections[1].get_offsets(), [centre] * 3, atol=0.12)


def test_the_picture_states_the_formula_the_padding_and_the_highlight():
    words = texts(BLOCKED.plot(highlight=(1, 4, 0, 2)))
    for expected in (BLOCKED.formula(), "36 padding", "offset 80", "Colour shows c"):
        assert expected in words
    assert "Colour shows w" in texts(BLOCKED.plot(color_by="w"))


def test_ten_pictures_fit_in_a_megabyte_and_use_few_slow_artists():
    layouts = [
        BLOCKED,
        Layout("nChw8c", (2, 17, 5, 4)),
        Layout("OIhw4i16o4i", (20, 18, 3, 2)),
        Layout("fs_bs_yx_bsv4_fsv32", (5, 40, 2, 3), margins=HALO),
        Layout("nChw16c", (1, 64, 16, 16)),
        Layout("nhwc", (1, 3, 4, 5)),
        Layout("Ab16a", (20, 6)),
        Layout("Ab16a", (64, 3)),
        Layout("fb", (8, 16)),
        Layout.plain(300),
    ]
    figures = [layout.plot() for layout in layouts]
    assert sum(len(b64encode(style.png(fig))) for fig in figures) < 1_000_000
    for fig in figures:
        assert len(fig.texts) + sum(len(ax.texts) + len(ax.patches) for ax in fig.axes) < 10


@pytest.mark.parametrize(
    "layout",
    [Layout("bfyx", (1, 0, 2, 2), margins=[(1, 1)] * 4), Layout.plain((0, 3)), Layout.plain(())],
    ids=repr,
)
def test_empty_and_scalar_layouts_are_drawn(layout):
    fig = layout.plot()
    assert f"size {layout.size}," in texts(fig)
    assert pixels(fig).min() < 0.2


def test_a_large_layout_is_refused_with_advice():
    with pytest.raises(Unsupported, match=r"16,384.*smaller shape"):
        Layout("nchw", (1000, 1000, 1000, 1000)).plot()
    with pytest.raises(Unsupported, match=r"262,144.*slice"):
        paint_tensor(blank_axes(), np.zeros(2**18 + 1))
    with pytest.raises(Unsupported, match="larger figure"):
        paint_tensor(style.figure(1, 1).subplots(), np.zeros((400, 400)))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: BLOCKED.plot((0, 9, 0, 0)), "below 5"),
        (lambda: BLOCKED.plot((0, [1, 2], 0, 0)), "one element"),
        (lambda: BLOCKED.plot(color_by="f"), "'n', 'c', 'h', 'w'"),
        (lambda: paint_memory(blank_axes(), BLOCKED, np.zeros(60)), r"\(96,\)"),
        (lambda: paint_tensor(blank_axes(), ["a"]), "real numbers"),
        (lambda: paint_tensor(blank_axes(), [1, 2], axes="nc"), "axes"),
        (lambda: paint_tensor(blank_axes(), [1, 2], labels=[1]), "labels"),
    ],
)
def test_bad_input_is_explained(call, message):
    with pytest.raises(ArgumentError, match=message):
        call()


def test_a_figure_is_light_and_opaque_whatever_the_users_settings():
    with matplotlib.style.context("dark_background"):
        before = dict(matplotlib.rcParams)
        fig = style.figure(3, 2)
        (line,) = fig.subplots().plot([0, 1])
        assert np.median(pixels(fig)) == 1
        assert dict(matplotlib.rcParams) == before
    assert line.get_color() == style.PALETTE[0]


def test_a_photograph_keeps_its_colours():
    photograph = np.random.default_rng(0).integers(256, size=(200, 200, 3), dtype=np.uint8)
    fig = style.figure(2, 2, layout=None)
    ax = fig.add_axes((0, 0, 1, 1))
    ax.imshow(photograph, interpolation="nearest")
    ax.set_axis_off()
    np.testing.assert_allclose(pixels(fig), photograph / 255, atol=1.01 / 255)


@pytest.mark.parametrize("text", [r"$\broken{$", r"a\$b$c$", "$x$"])
def test_users_text_is_not_mathematics(text):
    drawn = []
    for options in ({"text": style.literal(text)}, {"text": text, "parse_math": False}):
        fig = style.figure(2, 0.5)
        fig.add_artist(Text(0.1, 0.4, **options))
        drawn.append(pixels(fig))
    np.testing.assert_array_equal(*drawn)


def test_a_figure_shows_as_the_same_png_with_or_without_pyplot(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    script = """
import sys
from clkit.layouts import Layout
assert "matplotlib" not in sys.modules
fig = Layout("nhwc", (1, 3, 2, 2)).plot()
assert "IPython" not in sys.modules

from IPython import InteractiveShell
from IPython.core.pylabtools import select_figure_formats
from IPython.utils.capture import capture_output
from clkit.viz import style
shell = InteractiveShell.instance()

def shown():
    with capture_output() as captured:
        shell.display_formatter.format(fig)
    return [output.data["image/png"] for output in captured.outputs]

assert shown() == [style.themed_png(fig)]
assert "matplotlib.pyplot" not in sys.modules
select_figure_formats(shell, {"png"})  # as the inline backend does
assert shown() == [style.themed_png(fig)]
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
