"""Where a tuned kernel cannot be built or launched, a portable one runs, and the plan says so."""

import pyopencl as cl
import pytest
from ops.cases import assert_right, imitating

import clkit
from clkit import ops


@pytest.mark.parametrize(("op", "dtype"), [(ops.matmul, "float32"), (ops.conv1x1, "float16")])
def test_ptx_is_used_only_where_a_trial_of_it_works(device, op, dtype):
    """PoCL's CUDA device reports capability 8.0, and compiles for 7.5."""
    claiming = imitating(device, "gpu", _compute_capability=(8, 0))
    plan = assert_right(op, op.example(0, dtype), device=claiming)
    has_ptx = device._compute_capability >= (8, 0)
    assert any(launch.defines.get("TENSOR_CORES") for launch in plan.launches) == has_ptx
    assert ("trial of their PTX failed" in repr(plan)) != has_ptx


def test_ptx_that_builds_and_is_wrong_is_not_used(device):
    from clkit.ops.framework.fallback import ptx_works

    def example(dtype, device):
        plan = ops.matmul.plan(**ops.matmul.example(), variant="naive")
        return plan.with_source(plan.source.replace("sum +=", "sum -="))

    assert not ptx_works(example, "float32", device)


def test_a_tuned_kernel_past_the_devices_limits_gives_way(device):
    small = imitating(device, "gpu", max_work_group_size=64, _compute_capability=(0, 0))
    with pytest.warns(clkit.DeviceWarning, match="'panels' stands in.*at most 64"):
        plan = assert_right(ops.matmul, ops.matmul.example(), device=small)
    assert "stands in for the tuned kernel" in repr(plan)
    with pytest.raises(clkit.ArgumentError, match="at most 64"):
        ops.matmul(**ops.matmul.example(), device=small, block="large")


def test_a_tuned_kernel_that_does_not_build_gives_way(monkeypatch):
    from clkit.ops.cpu import products

    monkeypatch.setattr(products.RegisterTile, "defines", lambda tile: {"ROWS": "@"})
    cpu = imitating(clkit.current_device(), "cpu")
    with pytest.warns(clkit.DeviceWarning, match="'im2col' stands in.*does not build"):
        assert_right(ops.conv2d, ops.conv2d.example(stride=2), device=cpu)


def test_a_tuned_kernel_that_the_driver_will_not_launch_gives_way(monkeypatch, device):
    from clkit.ops.framework import fallback

    def enqueue(queue, kernel, global_size, local_size, offset, **how):
        if kernel.function_name in tuned.sources:
            local_size = (2**20, *local_size[1:])
        return true(queue, kernel, global_size, local_size, offset, **how)

    arguments, true = ops.matmul.example(), cl.enqueue_nd_range_kernel
    gpu = imitating(device, "gpu")
    tuned = ops.matmul.plan(**arguments, device=gpu)
    monkeypatch.setattr(cl, "enqueue_nd_range_kernel", enqueue)
    monkeypatch.setattr(fallback, "_launched", set())
    with pytest.warns(clkit.DeviceWarning, match="stands in.*will not launch"):
        assert_right(ops.matmul, arguments, device=gpu)
