"""The kernels for NVIDIA's Hopper: by its own instructions there, and by their twins elsewhere."""

import numpy as np
import pytest
from ops.cases import assert_close, imitating, untried_plan
from ops.hopper import one_unit, pointwise, tiled, winograd

import clkit
from clkit import ops
from clkit.ops.conv1x1 import Conv1x1
from clkit.ops.gpu import hopper as gpu_hopper


@pytest.mark.parametrize(
    ("kernel", "warps", "tile_filters", "sizes"),
    [
        ("images", 8, 256, {"height": 7, "width": 7, "filters": 264, "activation": "prelu"}),
        ("images", 16, 128, {"height": 14, "width": 14, "filters": 136, "activation": "relu"}),
        ("images", 4, 192, {"height": 8, "width": 12, "filters": 200, "stride": 2}),
        ("images", 4, 64, {"height": 7, "width": 10, "filters": 8, "stride": (2, 3)}),
        ("images", 4, 64, {"height": 1, "width": 1, "filters": 72}),
        ("rows", 12, 128, {"height": 10, "width": 20, "filters": 131, "activation": "prelu"}),
        ("rows", 4, 320, {"height": 8, "width": 56, "filters": 321, "stride": 2}),
        ("rows", 8, 64, {"height": 24, "width": 20, "filters": 5, "stride": (2, 1)}),
        ("rows", 8, 64, {"height": 46, "width": 32, "filters": 70, "stride": 3}),
    ],
)
@pytest.mark.quick(2)
def test_half_precision_at_every_ragged_edge(device, kernel, warps, tile_filters, sizes):
    problem = pointwise(batch=5, channels=80, **sizes)
    plan = tiled(problem, device, warps, tile_filters)
    assert list(plan.sources) == [f"conv1x1_gpu_{kernel}"]
    assert_close(plan, plan.run(device))


def test_an_odd_plane_takes_a_larger_work_group_than_usual(device):
    problem = pointwise(batch=2, channels=32, filters=24, height=17, width=17)
    plan = gpu_hopper.convolve(problem, one_unit(device))
    assert plan.launches[0].local_size[0] > 512
    assert_close(plan, plan.run(device))


def test_a_part_of_constant_length_is_stored_by_its_one_work_item(device):
    # For Skylake, PoCL 3.0 keeps this shape's copy as a loop: see COPY in gpu_hopper.h.
    sizes = {"channels": 96, "filters": 352, "height": 7, "width": 8, "activation": "relu6"}
    plan = tiled(pointwise(batch=6, stride=(3, 1), **sizes), device, 4, 192, depth=48)
    assert_close(plan, plan.run(device))


@pytest.mark.slow
def test_half_precision_on_many_shapes(device):
    rng, kernels = np.random.default_rng(0), set()
    for _ in range(60):
        problem = pointwise(
            rng,
            batch=rng.integers(1, 8),
            channels=16 * rng.integers(1, 13),
            filters=rng.choice([1, 8, 8]) * rng.integers(1, 45),
            height=rng.choice([1, 4]) * rng.integers(1, 9),
            width=rng.choice([1, 4]) * rng.integers(1, 12),
            stride=tuple(rng.choice([1, 1, 2, 2, 3], 2)) if rng.integers(2) else 1,
            activation=rng.choice([None, "relu6", "prelu"]),
        )
        gpu = imitating(device, "gpu", compute_units=int(rng.choice([1, 5, 132])))
        if plan := gpu_hopper.convolve(problem, gpu):
            assert_close(plan, plan.run(device))
            kernels |= set(plan.sources)
    assert kernels == {"conv1x1_gpu_images", "conv1x1_gpu_rows"}


@pytest.mark.parametrize(("side", "stride"), [(7, 1), (8, 2), (24, 1), (24, 2)])
@pytest.mark.quick(1)
def test_a_nan_spoils_only_its_own_pixel(device, side, stride):
    sizes = {"batch": 3, "channels": 16, "filters": 8, "height": side, "width": side}
    arguments = ops.conv1x1.example(0, "float16", **sizes, stride=stride)
    x = arguments["x"]
    x[0, 0, 0, 0] = x[1, 3, 2, 1] = x[1, 4, 1, 2] = x[-1, -1, -1, -1] = np.nan
    x[1, 5, 4, 4] = np.inf
    got = gpu_hopper.convolve(Conv1x1(**arguments), one_unit(device)).run(device)
    spoilt = ~np.isfinite(x[:, :, ::stride, ::stride]).all(axis=1, keepdims=True)
    np.testing.assert_array_equal(~np.isfinite(got), np.broadcast_to(spoilt, got.shape))


@pytest.mark.parametrize(
    "sizes",
    [
        {"channels": 24, "filters": 8, "height": 4, "width": 4},
        {"channels": 16, "filters": 9, "height": 7, "width": 7},
        {"channels": 16, "filters": 8, "height": 35, "width": 35},
    ],
)
def test_sizes_that_cannot_move_in_whole_pieces_are_left_to_other_kernels(device, sizes):
    assert gpu_hopper.convolve(pointwise(**sizes), one_unit(device)) is None


@pytest.mark.parametrize(
    ("channels", "filters", "window"), [(8, 9, 3), (48, 70, 5), (80, 64, 3), (160, 130, 3)]
)
@pytest.mark.quick(1)
def test_winograds_products_keep_single_precision(device, channels, filters, window):
    sizes = {"channels": channels, "filters": filters, "window": window, "padding": window // 2}
    plan = winograd(device, batch=3, height=19, width=24, **sizes)
    report = clkit.check(plan)
    assert report, report
    assert report.relative_error < 4e-6


@pytest.mark.parametrize(
    ("op", "dtype", "sizes", "ours", "other"),
    [
        (ops.conv1x1, "float16", {"height": 7, "width": 7}, "gpu_images", "gpu_half"),
        (ops.conv1x1, "float16", {"height": 20, "width": 20}, "gpu_rows", "gpu_half"),
        (ops.conv2d, "float32", {"height": 24, "width": 24}, "gpu_hopper_planes", "gpu_planes"),
    ],
    ids=["images", "rows", "planes"],
)
def test_they_are_the_default_on_hopper_alone(device, op, dtype, sizes, ours, other):
    arguments = op.example(0, dtype, batch=4, channels=32, filters=16, **sizes)
    for capability, block, entry in (
        ((9, 0), None, ours),
        ((9, 0), "small", other),
        ((8, 0), None, other),
        ((10, 0), None, other),
    ):
        gpu = imitating(device, "gpu", _compute_capability=capability)
        assert f"{op.name}_{entry}" in untried_plan(op, arguments, gpu, block=block).sources
