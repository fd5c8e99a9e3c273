"""Small cases whose answers can be worked out on paper, and that kernels often get wrong."""

import numpy as np
import pytest
from ops.cases import every_variant

import clkit
from clkit import ops


def variants(op):
    return pytest.mark.parametrize("variant", op.variants)


def counting(n, dtype="float32"):
    """1 to n² as one image. Each of 32 channels has a copy, so as to reach the widest kernels."""
    return np.tile(np.arange(1, n * n + 1).reshape(n, n), (1, 32, 1, 1)).astype(dtype)


def assert_planes(got, want):
    report = clkit.check(got, np.broadcast_to(want, (*got.shape[:2], *np.shape(want))))
    assert report, report


@variants(ops.max_pool2d)
@pytest.mark.parametrize("dtype", ["float32", "int8"])
def test_no_window_starts_beyond_the_data(variant, dtype):
    got = ops.max_pool2d(counting(5, dtype), 2, 2, 1, ceil_mode=True, variant=variant)
    assert_planes(got, [[1, 3, 5], [11, 13, 15], [21, 23, 25]])


@variants(ops.avg_pool2d)
def test_an_average_counts_padding_but_not_what_ceil_mode_adds(variant):
    got = ops.avg_pool2d(counting(4), 3, 2, 1, ceil_mode=True, variant=variant)
    assert_planes(got, [[14 / 9, 10 / 3, 2], [19 / 3, 11, 6], [4.5, 7.5, 4]])


@variants(ops.max_pool2d)
def test_padding_is_not_zero(variant):
    assert_planes(ops.max_pool2d(-counting(2, "int8"), 3, 2, 1, variant=variant), [[-1]])


@variants(ops.max_pool2d)
def test_a_nan_wins_its_windows_and_no_others(variant):
    x = counting(4)
    x[..., 0, 1], x[..., 2:, 2:] = np.nan, -np.inf
    got = ops.max_pool2d(x, 2, variant=variant)
    np.testing.assert_array_equal(got[0, -1], [[np.nan, 8], [14, -np.inf]])


@variants(ops.avg_pool2d)
@pytest.mark.parametrize(
    ("rounding", "want"), [("half_away", [3, -3, 4, 1]), ("half_even", [2, -2, 4, 0])]
)
def test_ties_in_integer_averages(variant, rounding, want):
    x = np.tile(np.int8([2, 3, -2, -3, 3, 4, 0, 1]), (1, 32, 2, 1))
    assert_planes(ops.avg_pool2d(x, 2, rounding=rounding, variant=variant), [want])


@variants(ops.avg_pool2d)
def test_integer_averages_saturate(variant):
    x = np.tile(np.int8([127, 127, -128, -128]), (1, 32, 2, 1))
    assert_planes(ops.avg_pool2d(x, 2, divisor_override=1, variant=variant), [[127, -128]])


@variants(ops.conv1x1)
def test_4096_ones_in_half_precision(variant):
    x, w = np.ones((1, 4096, 1, 1), "float16"), np.ones((1, 4096), "float16")
    assert ops.conv1x1(x, w, variant=variant).item() == 4096
    assert ops.conv1x1(x, w, accumulate="float16", variant=variant).item() == 2048


@variants(ops.conv2d)
def test_a_constant_2000_in_half_precision(variant):
    x, w = np.full((1, 8, 10, 10), 2000, "float16"), np.full((8, 8, 3, 3), 1 / 72, "float16")
    assert_planes(ops.conv2d(x, w, variant=variant), np.full((8, 8), 2000))


def test_half_precision_intermediates_overflow_on_it():
    x, w = np.full((1, 1, 10, 10), 2000, "float16"), np.full((1, 1, 3, 3), 1 / 9, "float16")
    assert_planes(ops.conv2d(x, w, variant="winograd", tile=4), np.full((8, 8), 2000))
    got = ops.conv2d(x, w, variant="winograd", tile=4, intermediate="float16")
    assert not np.isfinite(got).any()


@variants(ops.conv2d)
@pytest.mark.parametrize("channels", [1, 8])
def test_ones_count_their_neighbours(variant, channels):
    x, w = np.ones((1, channels, 5, 7), "float32"), np.ones((channels, channels, 3, 3), "float32")
    got = ops.conv2d(x, w, padding=1, variant=variant)
    assert_planes(got / channels, np.outer([2, 3, 3, 3, 2], [2, 3, 3, 3, 3, 3, 2]))


def test_spare_lanes_and_outputs_really_start_as_nan():
    """Every comparison in these tests rests on this."""
    arguments = ops.avg_pool2d.example()
    with ops.avg_pool2d.plan(**arguments, variant="blocked").load() as loaded:
        memory = loaded.read("x", packed=True)
        assert np.isnan(memory).sum() == memory.size - arguments["x"].size > 0
        assert np.isnan(loaded.read("output", packed=True)).all()
        loaded.run()
        assert np.isfinite(loaded.result()).all()


@pytest.mark.parametrize(("op", "variant"), every_variant(ops.conv2d, ops.conv1x1, ops.linear))
def test_a_nan_stays_in_its_own_image(op, variant):
    arguments = op.example()
    arguments["x"][1] = np.nan
    got = op(**arguments, variant=variant)
    assert np.isnan(got[1]).all()
    assert np.isfinite(np.delete(got, 1, axis=0)).all()


@pytest.mark.parametrize(
    ("op", "size"),
    [
        pytest.param(op, size, id=f"{op.name}-{size}")
        for op in ops.ALL
        for size in ("batch", "channels", "filters", "rows", "depth", "inputs", "neurons")
        if size in op.sizes
    ],
)
def test_an_empty_axis(op, size):
    assert clkit.check(op.plan(**op.example(**{size: 0})))


@pytest.mark.parametrize("op", ops.ALL, ids=lambda op: op.name)
def test_arrays_as_people_bring_them(op):
    arguments = op.example()
    arrays = {name: a for name, a in arguments.items() if isinstance(a, np.ndarray)}
    want = op(**arguments)
    for spoil in (
        np.asfortranarray,
        lambda a: a.repeat(2, axis=-1)[..., ::2],
        lambda a: a.astype(">f4"),
        lambda a: np.broadcast_to(a, a.shape),
        np.ndarray.tolist,
    ):
        got = op(**arguments | {name: spoil(array) for name, array in arrays.items()})
        np.testing.assert_array_equal(got, want, strict=True)


X, W = np.ones((1, 2, 4, 4), "float32"), np.ones((3, 2, 3, 3), "float32")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ops.conv2d(X.astype(float), W), r"x holds float64.*astype\(np.float32\)"),
        (lambda: ops.conv2d(X, W.astype("float16")), "w holds float16"),
        (lambda: ops.conv2d(X.transpose(0, 2, 3, 1), W), "4 channels.*expects 2"),
        (lambda: ops.conv2d(X[0, 0], W), r"\(N, C, H, W\)"),
        (lambda: ops.conv2d(X, W, [1, 2]), "3 output channels"),
        (lambda: ops.conv2d(X, W, stride=0), "stride is 0"),
        (lambda: ops.conv2d(X, W, padding=1.5), "padding is 1.5"),
        (lambda: ops.conv2d(X[:, :, :2], W), "larger than the padded image"),
        (lambda: ops.conv2d(X, W, activation="prelu"), "needs slope"),
        (lambda: ops.conv2d(X, W, activation="ReLU"), "'relu'"),
        (lambda: ops.conv2d(X, W, variant="fast"), "'naive'.*'tuned'"),
        (lambda: ops.conv2d(X, W, intermediate="float16"), "variant='winograd'"),
        (lambda: ops.conv2d(X, W, groups=2), "groups=2 must divide"),
        (lambda: ops.conv2d(X, W, mode="same"), "no argument 'mode'"),
        (lambda: ops.conv2d(X), "missing.*'w'"),
        (lambda: ops.conv2d(X, W, padding=2**14), "past the limit"),
        (lambda: ops.conv1x1(X, W), "use ops.conv2d"),
        (lambda: ops.conv1x1(X, W[:, :, 0, 0], accumulate="float16"), "for float16 tensors"),
        (lambda: ops.max_pool2d(X, 2, padding=2), "nothing but padding"),
        (lambda: ops.avg_pool2d(X, 2, divisor_override=0), "divisor_override is 0"),
        (lambda: ops.matmul(X[0, 0], W[0, 0]), r"\(4, 4\).*\(3, 3\)"),
        (lambda: ops.transpose_pad(X, (2, 15)), "16"),
    ],
)
def test_bad_arguments_are_named(call, message):
    with pytest.raises(clkit.ArgumentError, match=message):
        call()
