"""Long plans: joined at a steady cost, sharing their memory, and with scalars that can change."""

import sys
from dataclasses import replace
from functools import reduce
from itertools import combinations

import numpy as np
import pytest
from ops.cases import imitating
from runtime.kernels import floats, kernel

import clkit
from clkit import ops
from clkit.course.resnet import ResNet18


def steps_of(work):
    """How many lines and calls of Python it takes."""
    count, before = 0, sys.gettrace()

    def counting(*_):
        nonlocal count
        count += 1
        return counting

    sys.settrace(counting)
    try:
        work()
    finally:
        sys.settrace(before)
    return count


def doubling():
    return ops.linear.plan(floats([1, 2]), floats([2, 0], [0, 1]), variant="naive")


@pytest.mark.parametrize(
    "make", [doubling, lambda: kernel("add").plan(floats(0), 1, global_size=1)]
)
def test_joining_takes_linear_time(make):
    plan = make()
    few, many = (steps_of(lambda n=n: reduce(clkit.Plan.then, [plan] * n)) for n in (30, 120))
    assert many < 4.4 * few


def test_a_long_chain_is_right_and_can_branch():
    chain = reduce(clkit.Plan.then, [doubling()] * 100)
    branches = chain.then(doubling()), chain.then(doubling()).then(doubling()), chain
    assert [plan.run().tolist() for plan in branches] == [[[2.0**n, 2]] for n in (101, 102, 100)]


def network(device, layers=6):
    from clkit.ops.framework.launching import given
    from clkit.runtime.builder import Builder

    builder, last = Builder(device), "x"
    builder.declare(given("x", floats([1, 2])))
    for name in map(str, range(layers)):
        plan = ops.linear.plan(builder.like(last), floats([2, 0], [0, 1]), variant="naive")
        builder.layer(name, plan, x=last)
        last = name
    return builder.plan("doubling", last)


def test_building_from_shapes_takes_linear_time(device):
    few, many = (steps_of(lambda n=n: network(device, n)) for n in (30, 120))
    assert many < 4.4 * few


@pytest.mark.parametrize("isolated", [False, True])
def test_shared_layers_can_be_read_as_the_last_run_left_them(device, isolated):
    with network(device).load(isolated=isolated) as loaded:
        loaded.write("x", floats([3, 5]))
        loaded.run()
        loaded.write("x", floats([7, 9]))
        assert loaded.read("x").tolist() == [[7, 9]] and loaded.result().tolist() == [[192, 5]]
        assert [loaded.read(name)[0, 0] for name in "0123"] == [6, 12, 24, 48]
        loaded.run()
        assert [loaded.read(name)[0, 0] for name in "05"] == [14, 448]


def test_a_layer_is_poison_until_the_first_run(device):
    with network(device).load() as loaded:
        assert np.isnan(loaded.read("2")).all()


def test_resnet_holds_little_more_than_is_live(device, monkeypatch):
    from clkit.ops.framework import fallback
    from clkit.runtime.sharing import allocations

    monkeypatch.setattr(fallback, "obstacle", lambda plan: None)  # Nothing need be built.
    images = np.zeros((8, 3, 224, 224), "float32")
    plan = ResNet18.seeded().plan(images, device=imitating(device, "cpu"))
    groups = [group for group in allocations(plan) if group[0].role == "scratch"]
    uses = {
        b.name: [n for n, launch in enumerate(plan.launches) if b.name in launch._buffers]
        for group in groups
        for b in group
    }
    for group in groups:
        assert group[0].nbytes == max(buffer.nbytes for buffer in group)
        for one, other in combinations(sorted(uses[buffer.name] for buffer in group), 2):
            assert one[-1] < other[0]
    live = max(
        sum(plan.buffer(name).nbytes for name, used in uses.items() if used[0] <= n <= used[-1])
        for n in range(len(plan.launches))
    )
    assert sum(group[0].nbytes for group in groups) < 1.3 * live


def test_the_builder_refuses_what_does_not_fit(device):
    from clkit.ops.framework.launching import given
    from clkit.runtime.builder import Builder

    builder = Builder(device)
    builder.declare(given("x", floats([1, 2, 3])))
    with pytest.raises(clkit.ArgumentError, match=r"gives float32 \(1, 3\) in x"):
        builder.layer("first", doubling(), x="x")
    with pytest.raises(clkit.ArgumentError, match="No buffer is called 'y'"):
        builder.layer("first", doubling(), x="y")
    with pytest.raises(clkit.ArgumentError, match="Two buffers"):
        builder.declare(given("x", floats(1)))


@pytest.mark.parametrize("isolated", [False, True])
def test_a_scalar_changes_between_runs(isolated):
    plan = kernel("scale").plan(floats(1, 2), floats(0, 0), 2, global_size=2)
    assert plan.scalars == {"a": 2} and plan.scalars["a"].dtype == "float32"
    with plan.load(isolated=isolated) as loaded:
        for a in 3, 0.5:
            loaded.set(a=a)
            loaded.run()
            assert loaded.read("y").tolist() == [a, 2 * a]


def test_joined_kernels_keep_their_own_scalars_and_bad_values_change_nothing():
    add = kernel("add").plan(floats(0), 1, global_size=1)
    with add.then(add).then(add).load() as loaded:
        assert list(loaded.plan.scalars) == ["n", "n_2", "n_3"]
        loaded.set(n_2=10)
        for bad, message in ({"n_3": 0.5}, "whole number"), ({"m": 1}, "n, n_2, n_3"):
            with pytest.raises(clkit.ArgumentError, match=message):
                loaded.set(n=100, **bad)
        loaded.run()
        assert loaded.read("y") == 12


def test_a_chain_that_branches_keeps_its_scalars_apart():
    add = kernel("add").plan(floats(0), 1, global_size=1)
    two = add.then(add)
    assert [list(two.then(add).scalars) for _ in range(2)] == [["n", "n_2", "n_3"]] * 2


def test_one_scalar_cannot_have_two_values_or_types(device):
    from clkit.runtime.builder import Builder

    builder = Builder(device)
    builder.add(kernel("add").plan(floats(0), 1, global_size=1), {}, {})
    with pytest.raises(clkit.ArgumentError, match="The scalar n is"):
        builder.add(kernel("add").plan(floats(0), 2, global_size=1), {"y": "y"}, {})


@pytest.mark.parametrize("role", ["scratch", "output"])
def test_reading_a_shared_layer_never_advances_a_plans_state(device, role):
    count = kernel("add").plan(floats(0), 1, global_size=1)
    plan, launch = network(device), replace(count.launches[0], builtin=True)
    state = replace(count.buffers[0], role=role)
    plan = replace(plan, buffers=(*plan.buffers, state), launches=(*plan.launches, launch))
    with plan.load() as loaded:
        loaded.run()
        if role == "output":
            with pytest.raises(clkit.Unsupported, match="after the next run"):
                loaded.read("0")
        else:
            assert loaded.read("0")[0, 0] == 2
        assert loaded.read("y") == 1 and loaded.read("5")[0, 0] == 64
        loaded.run()
        assert loaded.read("y") == 2 and loaded.read("0")[0, 0] == 2
