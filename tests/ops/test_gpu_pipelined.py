"""Float16 and TF32 on tensor cores: by NVIDIA's instructions there, and by the twins elsewhere."""

import numpy as np
import pytest
from ops.cases import assert_close, assert_right, describe, imitating, pick, untried_plan
from ops.tensor_cores import CARDS, card, card_plan

import clkit
from clkit import ops
from clkit.ops.gpu import nvidia, pipelined, pipelines

SHAPES = [
    *(("hopper", shape) for shape in (*pipelines._WGMMA, *pipelines._WGMMA_SHORT)),
    *(("ampere", shape) for shape in pipelines._MMA),
]
OPERATIONS = ops.matmul, ops.linear, ops.conv1x1, ops.conv2d


def example(op, kind, rng=0, **settings):
    dtype = "float32" if kind == "tf32" else kind
    return op.example(rng, dtype, precision="tf32", **settings)


def assert_right_on(name, device, op, arguments, **how):
    plan = card_plan(op, arguments, device, name, **how)
    assert_close(plan, plan.run(device), call=f"{name} {how}: {op.name}({describe(arguments)})")
    return plan


@pytest.mark.parametrize("kind", ["float16", "tf32"])
@pytest.mark.parametrize(("name", "shape"), SHAPES)
@pytest.mark.quick(1)
def test_every_pipeline_goes_round_its_ring_and_over_each_edge(
    device, monkeypatch, name, shape, kind
):
    monkeypatch.setattr(pipelined, "best_pipeline", lambda *_: shape)
    sizes = {"channels": 104, "filters": shape.columns + 8, "height": 9, "width": 8}
    arguments = example(ops.conv2d, kind, **sizes, activation="prelu")
    (launch,) = assert_right_on(name, device, ops.conv2d, arguments).launches
    assert launch.defines["STEPS"] > launch.defines["STAGES"]


@pytest.mark.parametrize("name", CARDS)
@pytest.mark.parametrize(
    ("op", "kind", "settings", "launches"),
    [
        (ops.matmul, "float16", {"rows": 70, "columns": 67, "depth": 131}, 1),
        (ops.matmul, "float16", {"rows": 2200, "columns": 136, "depth": 8}, 1),
        (ops.matmul, "tf32", {"rows": 70, "columns": 67, "depth": 131}, 2),
        (ops.linear, "float16", {"batch": 9, "inputs": 9000, "activation": "prelu"}, 2),
        (ops.conv1x1, "float16", {"channels": 24, "height": 35, "width": 5, "stride": 2}, 1),
        (ops.conv2d, "float16", {"channels": 3, "window": 7, "padding": 3, "stride": 2}, 1),
        (ops.conv2d, "tf32", {"channels": 24, "filters": 27, "groups": 3, "dilation": 2}, 1),
    ],
    ids=["ragged", "bands", "turned", "split", "strided", "stem", "grouped"],
)
@pytest.mark.quick(1)
def test_each_way_in_and_out(device, name, op, kind, settings, launches):
    plan = assert_right_on(name, device, op, example(op, kind, **settings), units=132)
    has_instruction = (name, kind) != ("turing", "tf32")
    assert ("matmul_gpu_pipelined" in plan.sources) == has_instruction
    assert len(plan.launches) == launches or not has_instruction


@pytest.mark.parametrize(
    ("op", "dtype", "sizes", "entry"),
    [
        (ops.linear, "float16", {"batch": 8, "inputs": 4232}, "linear_gpu_tensor_rows"),
        (ops.linear, "float16", {"batch": 1, "inputs": 8}, "linear_gpu_tensor_rows"),
        (ops.linear, "float16", {"batch": 2, "inputs": 2051}, "matmul_gpu_few_rows"),
        (ops.linear, "float32", {"batch": 7, "inputs": 1030}, "matmul_gpu_few_rows"),
        (ops.matmul, "float16", {"rows": 1, "columns": 136, "depth": 700}, "matmul_gpu_few_rows"),
        (ops.matmul, "float16", {"rows": 5, "columns": 37, "depth": 333}, "matmul_gpu_few_rows"),
    ],
)
@pytest.mark.parametrize("name", ["turing", "ampere"])
@pytest.mark.quick(2)
def test_a_few_rows_take_one_launch(device, name, op, dtype, sizes, entry):
    settings = sizes | ({"activation": "prelu"} if op is ops.linear else {})
    plan = assert_right_on(name, device, op, op.example(0, dtype, **settings))
    assert [launch.entry for launch in plan.launches] == [entry]


def random_call(rng, op, kind):
    def size(most):
        return int(pick(rng, [1, 8, 8]) * rng.integers(1, most // 8 + 1))

    finish = {"activation": pick(rng, [None, "relu", "relu6", "prelu"])}
    if op is ops.matmul:
        return example(op, kind, rng, rows=size(400), columns=size(400), depth=size(1200))
    if op is ops.linear:
        sizes = {"batch": size(80), "inputs": size(2400), "neurons": size(400)}
        return example(op, kind, rng, **sizes, **finish)
    groups = pick(rng, [1, 1, 2, 3]) if op is ops.conv2d else 1
    sizes = {
        "channels": groups * size(96),
        "filters": groups * size(160),
        "batch": size(16) % 5 + 1,
    }
    sizes |= {"height": rng.integers(9, 24), "width": rng.integers(9, 24)}
    geometry = {"stride": rng.integers(1, 4, 2)}
    if op is ops.conv2d:
        sizes |= {"window": rng.integers(1, 6), "groups": groups}
        geometry |= {"padding": rng.integers(0, 4, 2), "dilation": rng.integers(1, 3, 2)}
    return example(op, kind, rng, **sizes, **finish) | geometry


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["float16", "tf32"])
@pytest.mark.parametrize("name", CARDS)
@pytest.mark.parametrize("op", OPERATIONS, ids=lambda op: op.name)
def test_random_shapes(device, op, name, kind):
    rng = np.random.default_rng([*f"{op.name} {name} {kind}".encode()])
    # A twin takes seconds to build and run, and only a card can try the instructions.
    for _ in range(25 if nvidia.generation(device) else 1):
        units = pick(rng, [1, 4, 132])
        assert_right_on(name, device, op, random_call(rng, op, kind), units=units)


@pytest.mark.thorough
@pytest.mark.parametrize("kind", ["float16", "tf32"])
def test_a_nan_spoils_only_its_own_windows(device, kind):
    arguments = example(ops.conv2d, kind, channels=12, filters=8)
    x = arguments["x"]
    x[0, 0, 0, 0] = x[1, 3, 2, -1] = x[-1, -1, -1, -1] = np.nan
    got = card_plan(ops.conv2d, arguments, device, "ampere").run(device)
    np.testing.assert_array_equal(np.isnan(got), np.isnan(ops.conv2d.reference(**arguments)))


@pytest.mark.thorough
@pytest.mark.parametrize("op", [ops.matmul, ops.conv2d], ids=lambda op: op.name)
def test_tf32_has_the_stated_error(device, op):
    plan = card_plan(op, example(op, "tf32"), device, "ampere")
    assert 1e-4 < clkit.check(plan.run(device), plan.reference()).relative_error < 5e-4


def test_rounding_to_tf32_keeps_what_is_special():
    largest = np.finfo(np.float32).max
    values = np.array([1 + 2**-11, 1 + 2**-12, -largest, np.inf, np.nan, 0], np.float32)
    want = [1 + 2**-10, 1, -(2 - 2**-10) * 2.0**127, np.inf, np.nan, 0]
    np.testing.assert_array_equal(nvidia.rounded_to_tf32(values), want)


@pytest.mark.parametrize("op", OPERATIONS, ids=lambda op: op.name)
def test_tensor_cores_round_only_where_they_are_allowed_and_exist(device, op):
    def instructions(capability, dtype, **precision):
        gpu = imitating(device, "gpu", _compute_capability=capability)
        plan = untried_plan(op, op.example(0, dtype, **precision), gpu)
        ours = (one for one in plan.launches if one.entry == "matmul_gpu_pipelined")
        return next((one.defines["TENSOR_CORES"] for one in ours), None)

    capabilities = (0, 0), (7, 0), (7, 5), (8, 9), (9, 0), (12, 0)
    assert [instructions(c, "float16") for c in capabilities] == [None, None, 75, 80, 90, 80]
    allowed = [instructions(c, "float32", precision="tf32") for c in capabilities]
    assert allowed == [None, None, None, 80, 90, 80]
    assert not any(instructions(c, "float32") for c in capabilities)


def test_where_there_is_no_tf32_the_plan_says_so(device):
    arguments = example(ops.matmul, "tf32")
    plan = assert_right(ops.matmul, arguments, variant="coalesced")
    assert plan.notes == ("TF32 is allowed, but this kernel computes in float32.",)
    assert clkit.check(plan).relative_error < 1e-6
    with pytest.raises(clkit.ArgumentError, match=r"precision.*'tf32'"):
        ops.matmul(**arguments | {"precision": "bf16"})


@pytest.mark.parametrize("name", CARDS)
@pytest.mark.parametrize("block", [None, "small", "medium", "large"])
def test_every_block_fits_the_card(device, name, block):
    gpu = card(device, name, units=40)
    for pieces, is_aligned in (4, True), (512, True), (512, False):
        work = pipelines.Work(4096, 4096, pieces, 1, is_aligned)
        shape = pipelines.best_pipeline(gpu, work, block)
        assert shape.ring_bytes < nvidia.local_bytes(gpu, shape.resident)


@pytest.mark.thorough
def test_channels_last_is_hidden_from_the_next_layer(device):
    first = example(ops.conv1x1, "float16", channels=8, filters=16)
    plan = card_plan(ops.conv1x1, first, device, "ampere")
    assert plan.buffer("output").layout.name == "nhwc"
    pooled = ops.max_pool2d.plan(plan.reference().astype("float16"), 2, variant="naive")
    assert_close(pooled, plan.then(pooled).run(device))
