"""Explorers, driven through their widgets as a browser would drive them."""

from io import BytesIO

import ipywidgets as widgets
import numpy as np
import pytest
from PIL import Image

import clkit
from clkit import ops, viz, winograd

OPERATIONS = [op for op in vars(ops).values() if isinstance(op, ops.Operation)]
WIDGET = "application/vnd.jupyter.widget-view+json"
EXPLORER = "application/vnd.clkit.explorer+json"


def control(explorer, label):
    return next(one for one in explorer.widget.children[0].children if one.description == label)


def part(explorer, kind):
    return next(one for one in explorer.widget.children if isinstance(one, kind))


def displayed(explorer, monkeypatch):
    bundles = []
    monkeypatch.setattr(
        "clkit.viz.explorers.explorer.display", lambda data, **_: bundles.append(data)
    )
    explorer._ipython_display_()
    (bundle,) = bundles
    return bundle


def line(count=3):
    return f"{count} points", viz.plot_lines(
        range(count), {"y": range(count)}, xlabel="", ylabel=""
    )


def assert_checked_timed_and_drawn(explorer):
    assert explorer.error is None
    assert explorer.data.report.passed and explorer.data.measurement.seconds > 0
    assert (explorer.data.ownership.item >= 0).any(), explorer.text
    assert explorer.figure is not None


@pytest.mark.parametrize("op", OPERATIONS, ids=lambda op: op.name)
def test_every_operation_has_an_explorer(op):
    explorer = clkit.explore(op, variant="naive")
    assert_checked_timed_and_drawn(explorer)
    assert control(explorer, "variant")._options_labels == tuple(op.variants)
    assert op.sizes.items() <= explorer.values.items()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("op", "variant"),
    [pytest.param(op, v, id=f"{op.name}-{v}") for op in OPERATIONS for v in op.variants],
)
def test_every_variant_and_option_runs_or_says_why_not(op, variant):
    explorer = clkit.explore(op, variant=variant)
    assert_checked_timed_and_drawn(explorer)
    for name in op.variants[variant].options.keys() & explorer.values.keys():
        menu = control(explorer, name)
        for index in [*range(1, len(menu.options)), 0]:
            menu.index = index
            assert isinstance(explorer.error, clkit.Error) or explorer.data.report.passed
        assert explorer.error is None


def test_a_slider_runs_the_kernel_again_and_redraws():
    explorer = clkit.explore(ops.matmul, variant="naive")
    before = bytes(part(explorer, widgets.Image).value)
    control(explorer, "rows").value = 5
    assert explorer.data.ownership.item.shape == (5, 21)
    assert bytes(part(explorer, widgets.Image).value) != before

    assert explorer.set(view="result").figure is not None
    assert explorer.data.report.got.shape == (5, 21)


def test_a_variant_shows_only_its_own_options():
    explorer = clkit.explore(ops.matmul, variant="naive")
    assert "tile" not in explorer.values
    explorer.set(variant="local_tiles", tile=4)
    assert explorer.data.plan.launches[0].local_size == (4, 4)
    assert "block" not in explorer.values


def test_variants_that_share_an_option_keep_their_own_values():
    explorer = clkit.explore(ops.matmul, "result", block=2, variant="register_tiles")
    assert explorer.values["block"] == 2
    explorer.set(variant="tuned")
    assert explorer.values["block"] is None and explorer.data.report.passed


@pytest.mark.slow
def test_the_throughput_view_has_every_variant():
    explorer = clkit.explore(ops.transpose_pad, "throughput")
    labels = {label.get_text() for label in explorer.figure.axes[0].get_yticklabels()}
    assert labels == set(ops.transpose_pad.variants)


def test_an_invalid_combination_shows_its_reason_and_recovers():
    explorer = clkit.explore(ops.conv2d, variant="naive").set(stride=2, variant="winograd")
    assert isinstance(explorer.error, clkit.Unsupported)
    assert "stride" in part(explorer, widgets.HTML).value
    assert part(explorer, widgets.Image).layout.display == "none"
    assert_checked_timed_and_drawn(explorer.set(variant="naive"))


def test_a_large_job_is_traced_in_part_and_a_huge_one_refused():
    explorer = clkit.explore(ops.matmul, variant="naive", rows=96, columns=96, depth=96)
    assert "The picture shows the first" in explorer.text
    assert (explorer.data.ownership.item < 0).any()
    with pytest.raises(clkit.Unsupported, match="an explorer stops at"):
        clkit.explore(ops.matmul, rows=1000, columns=1000, depth=1000)


def test_the_editor_checks_traces_and_restores():
    source = "kernel void twice(global int *y) { y[get_global_id(0)] *= 2; }"
    y = np.arange(4, dtype=np.int32)
    plan = clkit.Kernel(source).plan(y, global_size=4, local_size=4)
    explorer = clkit.explore(plan, want={"y": 2 * y})
    assert explorer.text.startswith("y: Passed")
    assert explorer.set(source=source.replace("2;", "3;")).text.startswith("y: Failed")
    assert explorer.set(source=source.replace("(0)", "(0) + 1")).text.endswith("1: out-of-bounds.")
    assert isinstance(explorer.set(source=source[:-1]).error, clkit.BuildError)
    control(explorer, "Restore").click()
    assert explorer.text.startswith("y: Passed")


def test_a_layout_follows_what_is_typed():
    explorer = clkit.explore(clkit.Layout("nchw", (1, 5, 2, 3)), element=29)
    explorer.set(name=" nChw4c ", shape="(1, 2, 2 × 3)")
    assert explorer.data == clkit.Layout("nChw4c", (1, 2, 2, 3))
    assert explorer.values["element"] == 11
    for label, typed in [("shape", "1, -2"), ("name", "<b>")]:
        good, control(explorer, label).value = control(explorer, label).value, typed
        assert isinstance(explorer.error, clkit.ArgumentError)
        assert "<b>" not in part(explorer, widgets.HTML).value
        control(explorer, label).value = good
        assert explorer.error is None


def test_a_transform_is_derived_again():
    explorer = clkit.explore(winograd.derive(2, 3))
    assert explorer.text.startswith("Proved: 4 multiplications in place of 6")
    assert explorer.set(points="0, 1, 2").data.points == (0, 1, 2)
    assert "The default is (0, ±1)." in explorer.set(points="0, 1, 1").text
    for typed in ("(0, ±1)", " [0, 1, -1] ", "{0, ±1}", "0, ±1, ∞", "(0, ±1, ∞)"):
        assert winograd.derive(2, 3, typed).points == (0, 1, -1)
    assert explorer.set(points="(0, ±1)").error is None
    tiles = clkit.explore(winograd.derive(2, 3), "tiles", height=5, width=7)
    assert tiles.data == 12
    ranked = clkit.explore(winograd.derive(2, 3), "points", points="0, 5, 7")
    assert f"comes {len(ranked.data)} of {len(ranked.data)}" in ranked.text


def test_a_function_gets_a_control_for_each_keyword():
    def echo(size=4, group=(2, 2), scale=0.5, fancy=False, name=""):
        return repr((size, group, scale, fancy, name))

    menus = {"group": [None, (2, 2), np.ones(3)], "scale": [1.0, 0.5]}
    explorer = clkit.explore(echo, size=range(0, 9, 2), fancy=True, name="x", **menus)
    assert explorer.text == "(4, (2, 2), 0.5, True, 'x')"
    assert explorer.set(group=None, size=8).text == "(8, None, 0.5, True, 'x')"
    assert "array" in explorer.set(group=np.ones(3)).text


def test_a_fault_in_a_function_is_shown_and_raised():
    explorer = clkit.explore(lambda n=1: str(1 / n), n=range(3))
    with pytest.raises(ZeroDivisionError):
        explorer.set(n=0)
    assert "ZeroDivisionError" in explorer.text
    assert explorer.set(n=2).text == "0.5"


def test_an_interrupt_replaces_the_view_and_stops_only_a_cell():
    def slow(n=0):
        if n:
            raise KeyboardInterrupt
        return "Passed"

    explorer = clkit.explore(slow, n=range(3))
    control(explorer, "n").value = 1
    assert explorer.text == "Interrupted."
    with pytest.raises(KeyboardInterrupt):
        explorer.set(n=2)
    assert explorer.set(n=0).text == "Passed"


def test_one_output_holds_the_widget_and_a_captioned_still(monkeypatch):
    monkeypatch.delenv("CLKIT_STATIC", raising=False)
    explorer = clkit.explore(line, count=range(2, 9))
    bundle = displayed(explorer, monkeypatch)
    assert bundle.keys() == {WIDGET, EXPLORER, "image/png", "text/plain"}
    assert bundle["text/plain"].endswith("count=3\n3 points")
    pictures = bundle["image/png"], part(explorer, widgets.Image).value
    still, live = (Image.open(BytesIO(picture)) for picture in pictures)
    assert still.width == live.width and still.height > live.height

    monkeypatch.setenv("CLKIT_STATIC", "1")
    assert displayed(explorer, monkeypatch).keys() == {"image/png", "text/plain"}


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ((3,), {}, "Cannot explore"),
        ((ops.matmul, "colour"), {}, "tiling"),
        ((ops.matmul,), {"rowz": 3}, "rows"),
        ((ops.matmul,), {"variant": "naive", "tile": 8}, "name is 'tile'"),
        ((ops.matmul,), {"rows": 2.5}, "rows is 2.5"),
        ((ops.matmul,), {"variant": "fast"}, "naive"),
        ((line, "tiling"), {}, "one view"),
        ((line,), {"count": 3}, "Give a range"),
        ((line,), {"count": range(5, 9)}, "count is 3"),
        ((line,), {"count": range(1, 9, 3)}, "count is 3"),
        ((line,), {"size": range(3)}, "do not fit"),
    ],
)
def test_a_mistake_is_named(arguments, settings, message):
    with pytest.raises(clkit.ArgumentError, match=message):
        clkit.explore(*arguments, **settings)


def test_the_throughput_view_times_the_chosen_options(monkeypatch):
    planned, true = [], ops.matmul.plan
    monkeypatch.setattr(ops.matmul, "plan", lambda **how: planned.append(how) or true(**how))
    clkit.explore(ops.matmul, variant="local_tiles", tile=4, view="throughput")
    assert [how.get("tile") for how in planned if how["variant"] == "local_tiles"] == [4, 4]
