"""Grouped, depthwise and dilated convolutions, against float64 and onnxruntime."""

import numpy as np
import pytest
from ops.cases import assert_close, describe, imitating, pick, untried_plan
from ops.ladder import conv, node
from ops.tensor_cores import card_plan

import clkit
from clkit import ops

CALLS = {
    "depthwise": {"channels": 8, "filters": 8, "groups": 8, "height": 14, "width": 37},
    "strided": {"channels": 12, "filters": 12, "groups": 12, "width": 35, "stride": 2},
    "multiplier": {"channels": 3, "filters": 27, "groups": 3, "window": 5, "stride": 3},
    "narrow": {"channels": 6, "filters": 9, "groups": 3, "dilation": (2, 3), "padding": 2},
    "wide": {"channels": 40, "filters": 22, "groups": 2, "dilation": 2, "stride": 2},
    "pointwise": {
        "channels": 8,
        "filters": 16,
        "groups": 2,
        "window": 1,
        "padding": 0,
        "width": 16,
    },
    "atrous": {"channels": 3, "filters": 10, "dilation": 6, "padding": 6},
}


def assert_judged(plan, arguments, device):
    got = plan.run(device)
    for want in None, conv(**arguments):
        assert_close(plan, got, want, describe(arguments))


@pytest.mark.parametrize("variant", ["naive", "depthwise", "im2col"])
def test_the_rungs(device, variant):
    for settings in CALLS.values():
        arguments = ops.conv2d.example(**settings, activation="prelu")
        assert_judged(ops.conv2d.plan(**arguments, variant=variant), arguments, device)


@pytest.mark.parametrize("kind", ["cpu", "gpu"])
@pytest.mark.parametrize(
    ("call", "kernel"),
    [(call, "depthwise" if n < 4 else "direct") for n, call in enumerate(CALLS)],
)
@pytest.mark.quick(2)
def test_the_tuned_kernels(device, kind, call, kernel):
    arguments = ops.conv2d.example(**CALLS[call], activation="prelu")
    plan = ops.conv2d.plan(**arguments, device=imitating(device, kind))
    assert plan.launches[0].entry == f"conv2d_{kind}_{kernel}"
    assert_judged(plan, arguments, device)


@pytest.mark.parametrize("call", ["depthwise", "strided"])
@pytest.mark.quick(1)
def test_half_precision_is_channels_last_beside_tensor_cores(device, call):
    arguments = ops.conv2d.example(0, "float16", **CALLS[call], activation="relu6")
    plan = card_plan(ops.conv2d, arguments, device, "ampere")
    assert plan.buffer("x").layout.name == plan.buffer("output").layout.name == "nhwc"
    assert_judged(plan, arguments, device)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "traits"),
    [("cpu", {"vector_width": 4}), ("cpu", {"vector_width": 16, "compute_units": 7}), ("gpu", {})],
    ids=["neon", "avx512", "gpu"],
)
def test_random_shapes(device, kind, traits):
    rng = np.random.default_rng(len(traits))
    for _ in range(40 if device.kind == "gpu" else 8):
        groups, (channels, filters) = (
            rng.integers(1, 13),
            pick(rng, [(1, 1), (1, 1), (2, 3), (17, 9)]),
        )
        sizes = {"channels": groups * channels, "filters": groups * filters, "groups": groups}
        sizes |= {"height": rng.integers(9, 30), "width": rng.integers(9, 70)}
        arguments = ops.conv2d.example(
            *(rng, pick(rng, ops.conv2d.dtypes)),
            **sizes,
            window=pick(rng, [2, 3, 3, 5]),
            dilation=rng.integers(1, 3, 2),
            activation=pick(rng, [None, "relu6", "prelu"]),
        )
        arguments |= {"stride": rng.integers(1, 4, 2), "padding": rng.integers(0, 6, 2)}
        plan = ops.conv2d.plan(**arguments, device=imitating(device, kind, **traits))
        assert_judged(plan, arguments, device)


def test_a_nan_spoils_only_its_own_windows(device):
    arguments = ops.conv2d.example(**CALLS["depthwise"])
    arguments["x"][0, 1, 3, -1] = arguments["x"][1, 2, 0, 0] = np.nan  # Vectors overhang rows.
    got = ops.conv2d.plan(**arguments, device=imitating(device, "cpu")).run(device)
    np.testing.assert_array_equal(np.isnan(got), np.isnan(ops.conv2d.reference(**arguments)))


def test_same_padding_counts_the_gaps():
    x, w = np.arange(42, dtype="f4").reshape(1, 1, 6, 7), np.ones((1, 1, 2, 3), "f4")
    got = ops.conv2d(x, w, padding="same", dilation=(3, 2), variant="naive")
    np.testing.assert_array_equal(got, node("Conv", x, w, dilations=[3, 2], pads=[1, 2, 2, 2]))


def test_the_counts_leave_out_other_groups(device):
    plan = untried_plan(ops.conv2d, ops.conv2d.example(**CALLS["depthwise"]), device, "naive")
    assert plan.flops == 2 * 9 * (2 * 8 * 14 * 37)


@pytest.mark.parametrize(
    ("w", "settings", "message"),
    [
        ((6, 1, 3, 3), {}, "would fit conv2d's groups=6"),
        ((6, 6, 3, 3), {"groups": 2}, r"expects 12. With groups=2, weights are \(O, C / groups"),
        ((4, 2, 3, 3), {"groups": 3}, "must divide both the 6 channels.* 4 filters"),
        ((6, 1, 3, 3), {"groups": 0}, "groups"),
        ((6, 6, 3, 3), {"dilation": 0}, "dilation"),
        ((6, 6, 3, 3), {"dilation": 4}, r"dilated to \(9, 9\), is larger"),
    ],
)
def test_a_mismatch_is_named(w, settings, message):
    with pytest.raises(clkit.ArgumentError, match=message):
        ops.conv2d(np.ones((1, 6, 8, 8), "f4"), np.ones(w, "f4"), **settings)


@pytest.mark.parametrize("how", [{"variant": "winograd"}, {"tile": 4}])
@pytest.mark.parametrize("call", ["depthwise", "atrous"])
def test_winograd_turns_them_down(call, how):
    with pytest.raises(clkit.Unsupported, match="Winograd needs groups=1 and dilation=1"):
        ops.conv2d(**ops.conv2d.example(**CALLS[call]), **how)


def test_tuning_tells_the_new_settings_apart_and_keeps_the_old_keys():
    def key(**settings):
        return ops.conv2d._tuning_key(
            ops.conv2d._problem(**ops.conv2d.example(**settings)), "tuned"
        )

    assert key().keys() == {
        *("operation", "variant", "dtype", "shapes"),
        *("size", "taps", "stride", "padding", "padding_after", "out"),
    }
    assert key(dilation=2)["dilation"] == (2, 2)
    assert key(precision="tf32") != key()


@pytest.mark.thorough
def test_the_end_of_a_row_that_a_float_cannot_count():
    x, w = np.ones((1, 2, 1, 2**24 + 3), "float32"), np.ones((2, 1, 1, 3), "float32")
    assert ops.conv2d(x, w, padding=(0, 1), groups=2)[0, 0, 0, -3:].tolist() == [3, 3, 2]
