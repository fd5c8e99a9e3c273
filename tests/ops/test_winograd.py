"""Every F(m, r) up to patches of 8, for the filter transform and for the whole convolution."""

from itertools import zip_longest

import numpy as np
import pytest
from ops.cases import assert_right

import clkit
from clkit import ops

EVERY = [(m, r) for m in range(1, 8) for r in range(2, 10 - m)]
# A window with two different sides tests two transforms in one build.
PAIRED = [
    (m, window)
    for m in range(1, 8)
    for window in zip_longest(range(2, 10 - m, 2), range(3, 10 - m, 2), fillvalue=1)
]
QUICK = [(1, (8, 1)), (2, (2, 3)), (3, (4, 5)), (4, (4, 5)), (7, (2, 1))]


def assert_both_right(m, window):
    arguments = ops.conv2d.example(m, channels=5, height=11, width=13, window=8, padding=2)
    w = arguments["w"] = arguments["w"][:, :, : window[0], : window[1]]
    for variant in ops.winograd_filter.variants:
        assert_right(ops.winograd_filter, {"w": w, "m": m}, variant=variant)
    plan = assert_right(ops.conv2d, arguments, variant="winograd", tile=m)
    assert clkit.check(plan).relative_error < 2e-5


def test_the_pairs_cover_every_transform():
    assert {(m, r) for m, window in PAIRED for r in window if r > 1} == set(EVERY)


@pytest.mark.parametrize(
    ("m", "window"),
    [pytest.param(*pair, marks=() if pair in QUICK else pytest.mark.slow) for pair in PAIRED],
    ids=str,
)
@pytest.mark.quick(1)
def test_every_transform(m, window):
    assert_both_right(m, window)


@pytest.mark.slow
@pytest.mark.parametrize(("m", "r"), EVERY)
def test_every_transform_on_both_axes(m, r):
    assert_both_right(m, (r, r))


def test_points_of_ones_own():
    points = [0, 1, -1, 0.5, -2]
    arguments = ops.conv2d.example()
    assert_right(ops.conv2d, arguments, variant="winograd", tile=4, points=points)
    w = arguments["w"]
    assert not np.allclose(ops.winograd_filter(w, 4, points=points), ops.winograd_filter(w, 4))


@pytest.mark.parametrize("points", [[0, 1, 1, 2, -2], [0, 1, -1], [0, 1, -1, 2, -2, 3]])
def test_bad_points_say_how_many_are_needed(points):
    with pytest.raises(clkit.ArgumentError, match="5 distinct"):
        ops.conv2d(**ops.conv2d.example(), variant="winograd", tile=4, points=points)


def test_patches_past_the_limit_are_refused():
    with pytest.raises(clkit.Unsupported, match=r"F\(7,3\).*at most 6"):
        ops.conv2d(**ops.conv2d.example(), variant="winograd", tile=7)
    with pytest.raises(clkit.Unsupported, match="im2col"):
        ops.conv2d(**ops.conv2d.example(window=9), variant="winograd")
