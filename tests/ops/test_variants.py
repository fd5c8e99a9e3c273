"""What holds for every variant of every operation. Their results are judged in ladders/."""

from itertools import product

import numpy as np
import pytest
from ops.cases import (
    assert_right,
    cases,
    every_variant,
    every_variant_and_dtype,
)

import clkit
from clkit import ops
from clkit.runtime.compiler import Compiler


def test_winograd_refuses_a_stride():
    with pytest.raises(clkit.Unsupported, match="stride 1"):
        ops.conv2d(**ops.conv2d.example(stride=2), variant="winograd")


@pytest.mark.parametrize(
    ("op", "variant", "option", "value"),
    [
        pytest.param(op, name, option, value, id=f"{op.name}-{name}-{option}={value}")
        for op in ops.ALL
        for name, variant in op.variants.items()
        for option, values in variant.options.items()
        if name != "shuffled"  # Its options are tested in every combination below.
        for value in values[1:]
    ],
)
@pytest.mark.quick(8)
def test_every_offered_option(op, variant, option, value):
    _, arguments = cases(op, "float32", count=0, large=1)
    assert_right(op, arguments, variant=variant, **{option: value})


@pytest.mark.quick(2)
@pytest.mark.parametrize(("batches", "neurons"), list(product((8, 16, 32), (1, 2))))
def test_shuffled_with_every_share_of_work(batches, neurons):
    share = {"batches_per_item": batches, "neurons_per_item": neurons}
    for arguments in cases(ops.linear, "float32"):
        assert_right(ops.linear, arguments, variant="shuffled", **share)


def test_shuffled_uses_real_shuffles_where_there_are_any_and_says_so(device):
    arguments = ops.linear.example()
    has_shuffles = "cl_intel_subgroups" in device.extensions or "NVIDIA" in device.runtime
    assert has_shuffles or device.runtime != "PoCL 7.1"
    chosen = assert_right(ops.linear, arguments, variant="shuffled")
    assert ("sub-group shuffles" if has_shuffles else "local memory") in repr(chosen)
    assert any("SHUFFLE" in name for name in chosen.launches[0].defines) == has_shuffles

    local = assert_right(ops.linear, arguments, variant="shuffled", exchange="local")
    assert "local memory" in repr(local)
    if has_shuffles:
        assert_right(ops.linear, arguments, variant="shuffled", exchange="sub_group")
    else:
        with pytest.raises(clkit.Unsupported, match="no sub-group shuffles"):
            ops.linear(**arguments, variant="shuffled", exchange="sub_group")


@pytest.mark.parametrize(("op", "variant"), every_variant())
def test_a_second_run_gives_the_same_bits(op, variant):
    with op.plan(**op.example(), variant=variant).load() as loaded:
        loaded.run()
        first = loaded.result()
        loaded.run()
        assert np.isfinite(first).all()
        np.testing.assert_array_equal(loaded.result(), first)


@pytest.mark.parametrize(("op", "variant", "dtype"), every_variant_and_dtype())
def test_the_tolerance_notices_one_lost_input(op, variant, dtype):
    """A tolerance wide enough to hide a dropped term would make all these tests worthless."""
    arguments = op.example(0, dtype)
    name, data = next(iter(arguments.items()))
    data.flat[0] = 100 if data.dtype.kind != "f" else 4
    if data.dtype.kind != "f":
        data.flat[1:] //= 4
    want, rtol, atol = op.plan(**arguments, variant=variant)._expected()
    damaged = data.copy()
    damaged.flat[0] = 0
    assert not clkit.check(op.reference(**arguments | {name: damaged}), want, rtol=rtol, atol=atol)


@pytest.mark.parametrize("op", ops.ALL, ids=lambda op: op.name)
def test_the_ladder_runs_from_naive_to_tuned(op):
    names = list(op.variants)
    assert (names[0], names[-1]) == ("naive", "tuned")
    assert len(names) >= 3
    assert op.plan(**op.example()).name == f"{op.name}: tuned"
    for variant in op.variants.values():
        assert variant.idea.endswith(".")
        assert "kernel void" in variant.source
        if variant.name != "tuned":
            plan = op.plan(**op.example(), variant=variant.name)
            assert {launch.source.name for launch in plan.launches} == set(variant.files)


@pytest.mark.parametrize(("op", "variant"), every_variant())
def test_teaching_rungs_take_sizes_as_arguments(op, variant):
    """Moving a slider must not compile again."""
    sizes = {"batch", "channels", "filters", "rows", "columns", "depth", "inputs", "neurons"}
    larger = {name: size + 30 for name, size in op.sizes.items() if name in sizes}
    builds = [
        [(launch._program, launch.local_size) for launch in plan.launches]
        for plan in (op.plan(**op.example(**s), variant=variant) for s in ({}, larger))
    ]
    assert builds[0] == builds[1] or variant == "tuned"


@pytest.mark.parametrize(("op", "variant"), every_variant())
def test_each_number_is_passed_as_its_parameters_type(device, op, variant):
    """A driver checks only the size, so a float for an int would be silent nonsense."""
    for launch in op.plan(**op.example(), variant=variant).launches:
        parameters = Compiler(device, launch.options).signature(launch._program, launch.entry)
        for parameter, argument in zip(parameters, launch.arguments, strict=True):
            assert parameter.space != "private" or argument.dtype == parameter.dtype, parameter
