"""Winograd's products for NVIDIA's Hopper: by its instructions there, and by the twin elsewhere."""

import pytest
from ops.cases import imitating, untried_plan
from ops.tensor_cores import hopper_winograd

import clkit
from clkit import ops


@pytest.mark.parametrize(
    ("channels", "filters", "window"), [(8, 9, 3), (48, 70, 5), (80, 64, 3), (160, 130, 3)]
)
@pytest.mark.quick(1)
def test_winograds_products_keep_single_precision(device, channels, filters, window):
    sizes = {"channels": channels, "filters": filters, "window": window, "padding": window // 2}
    plan = hopper_winograd(device, batch=3, height=19, width=24, **sizes)
    report = clkit.check(plan)
    assert report, report
    assert report.relative_error < 4e-6


def test_they_are_the_default_on_hopper_alone(device):
    arguments = ops.conv2d.example(batch=4, channels=32, filters=16, height=24, width=24)
    for capability, block, entry in (
        ((9, 0), None, "gpu_hopper_planes"),
        ((9, 0), "small", "gpu_planes"),
        ((8, 0), None, "gpu_planes"),
        ((10, 0), None, "gpu_planes"),
    ):
        gpu = imitating(device, "gpu", _compute_capability=capability)
        assert f"conv2d_{entry}" in untried_plan(ops.conv2d, arguments, gpu, block=block).sources
