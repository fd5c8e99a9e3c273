"""Every variant against what the vendors' own kernels produced: see tests/data/golden."""

import json
from pathlib import Path

import numpy as np
import pytest

from clkit import ops

GOLDEN = Path(__file__).parents[1] / "data" / "golden"
FAMILIES = {
    "conv1x1": ops.conv1x1,
    "transpose_pad": ops.transpose_pad,
    "transpose_bias": ops.transpose_bias,
    "pool": ops.max_pool2d,
    "fc": ops.linear,
    "winograd": ops.winograd_filter,
}


def recordings(family):
    return pytest.mark.parametrize(
        ("name", "variant"),
        [
            (path.stem, variant)
            for path in sorted(GOLDEN.glob(f"{family}_*.npz"))
            for variant in FAMILIES[family].variants
        ],
    )


def load(name):
    with np.load(GOLDEN / f"{name}.npz", allow_pickle=False) as file:
        arrays = dict(file)
    params = json.loads(str(arrays.pop("params")))
    if params.get("activation") == "none":
        params["activation"] = None
    return arrays, params


def compare(plan, recorded, atol, **raw):
    """`raw` maps buffers to the vendor's flat memory, which is fed in or compared as it is."""
    output = raw.pop("output", None)
    with plan.load() as loaded:
        for name, flat in raw.items():
            logical = loaded.read(name)
            loaded.write(name, flat)
            np.testing.assert_array_equal(loaded.read(name), logical)
        loaded.run()
        assert loaded.result().dtype == recorded.dtype
        np.testing.assert_allclose(loaded.result(), recorded, rtol=0, atol=atol)
        if output is not None:
            np.testing.assert_allclose(loaded.read("output", packed=True), output, 0, atol)


def test_every_recording_is_used():
    names = [path.name for path in GOLDEN.glob("*.npz")]
    assert len(names) == 51
    assert all(name.startswith(tuple(FAMILIES)) for name in names)


@pytest.mark.quick(4)
@recordings("conv1x1")
def test_conv1x1(name, variant):
    z, p = load(name)
    plan = ops.conv1x1.plan(z["input"], z["weights"], variant=variant)
    raw = {"x": z["raw_input"], "w": z["raw_weights"], "output": z["raw_output"]}
    compare(plan, z["output"], p["atol"], **(raw if variant == "staged_rows" else {}))
    if p["dtype"] == "float16":
        got = ops.conv1x1(z["input"], z["weights"], accumulate="float16", variant=variant)
        np.testing.assert_array_equal(got.view("uint16"), z["output"].view("uint16"))


@recordings("transpose_pad")
def test_transpose_pad(name, variant):
    z, p = load(name)
    plan = ops.transpose_pad.plan(z["input"], (p["alignK"], p["alignM"]), variant=variant)
    compare(plan, z["output"], p["atol"], x=z["raw_input"], output=z["raw_output"])


@recordings("transpose_bias")
def test_transpose_bias(name, variant):
    z, p = load(name)
    options = {"rows_per_item": p["M_VEC"]} if variant == "blocked" else {}
    options |= {"activation": p["activation"], "slope": z.get("slope"), "variant": variant}
    for product in (z["input"], z["raw_input"].reshape(p["alignM"], p["alignN"])):
        plan = ops.transpose_bias.plan(product, z["bias"], p["output_shape"], **options)
        compare(plan, z["output"], p["atol"], output=z["raw_output"])


@recordings("pool")
def test_pooling(name, variant):
    z, p = load(name)
    op, divisor = ops.max_pool2d, {}
    if p["mode"] == "avg":
        op, divisor = ops.avg_pool2d, {"count_include_pad": p["divisor"] != "dynamic"}
    if p["divisor"] == "fixed":
        divisor = {"divisor_override": p["window"][0] * p["window"][1]}
    settings = {"ceil_mode": p["ceil_mode"], "activation": p["activation"], **divisor}
    plan = op.plan(z["input"], p["window"], p["stride"], p["padding"], variant=variant, **settings)
    same_memory = variant == "blocked" and not any(p["input_halo"] + p["output_halo"])
    raw = {"x": z["raw_input"], "output": z["raw_output"]} if same_memory else {}
    compare(plan, z["output"], p["atol"], **raw)


@recordings("fc")
def test_linear(name, variant):
    z, p = load(name)
    options, raw = {}, {}
    if variant == "shuffled":
        options["batches_per_item"] = p["defines"]["BATCHES_PER_WORK_ITEM"]
        options["neurons_per_item"] = p["defines"]["NEURONS_PER_WORK_ITEM"]
        raw = {"x": z["raw_input"], "w": z["raw_weights"], "output": z["raw_output"]}
    arguments = z["input"], z["weights"], z["bias"]
    plan = ops.linear.plan(*arguments, activation=p["activation"], variant=variant, **options)
    compare(plan, z["output"], p["atol"], **raw)


@recordings("winograd")
def test_winograd_filter(name, variant):
    z, p = load(name)
    # Arm's 1-D F(4,3) is a quarter of G·w, which its input transform makes up for.
    scale = p["scale_vs_textbook"]
    got = ops.winograd_filter(z["input"], p["m"], variant=variant)
    np.testing.assert_allclose(got * scale, z["output"], rtol=0, atol=p["atol"])
    if "strided" not in name:
        raw = z["raw_output"].view(got.dtype)
        np.testing.assert_allclose(got.ravel() * scale, raw, rtol=0, atol=p["atol"])
