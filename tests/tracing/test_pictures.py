"""The data behind the four pictures, their limits, and the explorers over them."""

from functools import cache
from html.parser import HTMLParser

import numpy as np
import pytest
from matplotlib.text import Text

import clkit
from clkit import ops
from clkit.viz import style
from clkit.viz.traces.ownership import _hue


@cache
def tiled(rows=20, columns=40, groups=None):
    arguments = ops.matmul.example(rows=rows, columns=columns, depth=24)
    return clkit.trace(ops.matmul.plan(**arguments, variant="local_tiles"), groups=groups)


@cache
def pooled():
    return clkit.trace(
        ops.max_pool2d.plan(np.ones((5, 35, 5, 6), "i1"), 3, 2, 1, variant="blocked")
    )


def words(figure):
    assert style.png(figure).startswith(b"\x89PNG")
    return "\n".join(text.get_text() for text in figure.findobj(Text))


def test_ownership_is_the_tiling():
    owners, (row, column) = tiled().ownership(), np.indices((20, 40))
    assert np.array_equal(owners.item, row * 48 + column)
    assert np.array_equal(owners.group, row // 16 * 3 + column // 16)
    assert np.array_equal(owners.local_id, row % 16 * 16 + column % 16)
    shown = words(owners.plot(highlight=(3, 17)))
    assert "3×2 work-groups of 16×16" in shown
    assert "[3, 17] is written by work-item (17, 3)" in shown


def test_ownership_of_a_blocked_buffer_is_in_logical_coordinates():
    channel = np.indices((5, 35, 3, 3))[1]
    assert np.array_equal(pooled().ownership().local_id, channel % 32 // 4)


def test_a_footprint_is_what_the_writer_of_an_element_read():
    footprint = tiled().footprint((3, 17))
    a = footprint.reads["a"]
    assert np.argwhere(a.layout.unpack(a.by_item)).tolist() == [[3, 1], [3, 17]]
    assert np.array_equal(a.layout.unpack(a.by_group), np.indices((20, 24))[0] < 16)
    assert (
        footprint.reads["b_tile"].by_item.reshape(16, 16).sum(axis=0).tolist() == [0, 32] + [0] * 14
    )
    assert repr(tiled().footprint(item=(17, 3))) == repr(footprint)
    assert "reads local a_tile" in words(footprint.plot())


def test_a_blocked_footprint_is_drawn_as_a_tensor_and_as_memory():
    footprint = pooled().footprint((1, 5, 1, 1))
    x, want = footprint.reads["x"], np.zeros((5, 35, 5, 6))
    want[:4, 4:8, 1:4, 1:4] = 1
    assert np.array_equal(x.layout.unpack(x.by_item), want)
    figure = footprint.plot("x")
    assert {"reads x", "x in memory", "fs_bs_yx_bsv4_fsv32"} <= set(words(figure).split("\n"))
    tensor, memory = (ax.get_position() for ax in figure.axes)
    assert tensor.x0 < memory.x0
    assert tensor.y1 == pytest.approx(memory.y1, abs=0.01)


def test_the_warp_view_states_its_sectors_or_its_banks():
    assert "Reading a: 4 sectors; the fewest possible is 4" in words(
        tiled().warp_view(buffer="a").plot()
    )
    assert "a_tile: no bank conflict" in words(tiled().warp_view(buffer="a_tile").plot(-1))


def test_a_large_array_is_cropped_to_what_the_traced_groups_touch():
    trace = tiled(1024, 1024, groups=(130, 131))
    assert "Who wrote output[32:48, 32:64]" in words(trace.ownership().plot(highlight=(0, 0)))
    assert "writes output[32:48, 48:64]" in words(trace.footprint((40, 50)).plot())


def test_a_picture_past_the_limit_is_refused():
    with pytest.raises(clkit.Unsupported, match=r"1,048,576 elements.*262,144.*groups="):
        tiled(1024, 1024, groups=(0, 4095)).ownership().plot()


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda trace: trace.ownership("a"), "wrote to `a`"),
        (lambda trace: trace.footprint((20, 0)), "below 20"),
        (lambda trace: trace.footprint((0, 0), item=0), "not both"),
        (lambda trace: trace.footprint().plot("z"), "does not use 'z'"),
        (lambda trace: trace.warp_view(1), r"line=1\. These lines have some: \d+ \(read a\)"),
        (lambda trace: trace.warp_view().plot(99), "step is 99"),
    ],
)
def test_a_picture_of_nothing_says_why(ask, message):
    with pytest.raises(clkit.ArgumentError, match=message):
        ask(tiled())


MARKUP = """\
static float get(global const float *x, int i) { return x[i<'<'-59?0:32*i]; }
kernel void k(global const float *x, global float *y) {
    // <script>alert(1)</script> &amp; $\\frac$ `</div>`
    y[get_global_id(0)] = get(x, get_global_id(0));
}"""


@cache
def marked_up():
    kernel = clkit.Kernel(MARKUP)
    return clkit.trace(kernel.plan(np.ones(990, "f4"), np.ones(32, "f4"), global_size=32))


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_a_trace_is_listed_as_its_source_with_traffic_and_findings():
    trace = marked_up()
    text = Page(trace.html()).text
    (finding,) = trace.findings
    order = [
        "x[i<",
        "31 sectors (fewest 4)",
        "out-of-bounds",
        finding.cause,
        "kernel void",
        "read x: see line 1",
    ]
    places = [text.index(part) for part in order]
    assert places == sorted(places)
    assert "Trace of k" in words(trace.plot())


def test_source_stays_text():
    page = Page(marked_up().html())
    assert all(line in page.text for line in MARKUP.splitlines())
    assert marked_up().findings[0].message.replace("`", "") in page.text
    assert page.tags <= {"div", "pre", "span", "b", "i", "br"}
    assert "x[i<'<'-59?0:32*i]" in words(marked_up().warp_view().plot())


def test_a_listing_past_the_limit_is_refused_as_a_figure_only():
    source = "kernel void k(global int *y) {\n" + "if (*y > 0) return;\n" * 301 + "}"
    trace = clkit.trace(clkit.Kernel(source).plan(np.zeros(1, "i4"), global_size=1))
    with pytest.raises(clkit.Unsupported, match="a figure takes 300"):
        trace.plot()
    assert trace.html().count("read y") == 301


def test_the_element_explorers_follow_their_sliders():
    explorer = clkit.explore(tiled(), "footprint", element=(3, 17))
    assert explorer.data.item == 3 * 48 + 17
    assert explorer.set(i=19, reads="all").data.item == 19 * 48 + 17
    assert clkit.explore(tiled(), "footprint", item=(47, 2)).set(id1=5).data.item == 5 * 48 + 47
    assert "(39, 0)" in words(clkit.explore(tiled(), "ownership").set(j=39).figure)


def test_the_warp_explorer_plays_through_the_steps():
    explorer = clkit.explore(tiled(), "warp", buffer="a")
    play = next(w for w in explorer.widget.children[0].children if type(w).__name__ == "Play")
    assert (play.max, explorer.data.offsets[0]) == (1, 0)
    play.value = 1
    assert explorer.data.offsets[0] == 4 * 16
    assert explorer.set(warp_width=8, step=0).data.lanes.tolist() == [*range(8)]


def test_the_source_explorer_sets_the_hardware():
    assert clkit.explore(tiled(), banks=16).set(warp_width=64).data.warp_width == 64


@pytest.mark.parametrize("across", [7, 8, 16])
def test_tiles_that_touch_have_different_colours(across):
    tiles = np.arange(5 * across).reshape(5, across)
    hues = _hue(np.kron(tiles, np.ones((4, 4), int)), (tiles.size,))[::4, ::4]
    assert np.diff(hues, axis=0).all() and np.diff(hues, axis=1).all()
