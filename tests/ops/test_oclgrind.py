"""Oclgrind finds no race, bad access or divergent barrier in any portable kernel."""

from dataclasses import replace

import pytest
from ops.cases import assert_close, cases, every_variant, imitating, ladder, supported
from ops.tensor_cores import small_plans

from clkit import Loaded, ops
from clkit._folders import shipped_folder


def simulate(plan, simulator):
    plan = replace(plan, timeout=300)  # The default suits native code, and this takes seconds.
    with Loaded(plan, simulator, True, _environment={"OCLGRIND_DATA_RACES": "1"}) as loaded:
        return loaded.run()._reports, loaded.result()


def plans(op, variant, simulator):
    """Calls in the widest and the narrowest type, for each kind of device that has its own plan."""
    calls = [op.example(0, op.dtypes[0], **settings) for settings in ladder(op).simulated]
    calls += [op.example(0, op.dtypes[-1])]
    calls += list(cases(op, op.dtypes[0], count=1, large=0))[1:] if not calls[1:] else []
    for kind in ("cpu", "gpu") if variant == "tuned" else ("gpu",):
        how = {"variant": variant, "device": imitating(simulator, kind)}
        for arguments in supported(op, calls, **how):
            yield op.plan(**arguments, **how)
    if (op, variant) == (ops.conv1x1, "tuned"):
        yield from small_plans(simulator)


@pytest.mark.parametrize(("op", "variant"), every_variant(tuned=pytest.mark.thorough))
def test_oclgrind_finds_nothing(simulator, op, variant):
    for plan in plans(op, variant, simulator):
        reports, result = simulate(plan, simulator)
        assert not reports, f"{plan}\n{reports[0].title}\n{reports[0].lines}"
        assert_close(plan, result)


@pytest.mark.thorough
def test_those_plans_reach_every_kernel_file(simulator):
    reached = {
        launch.source.name
        for op in ops.ALL
        for variant in op.variants
        for plan in plans(op, variant, simulator)
        for launch in plan.launches
    }
    folders = {name.split("/")[0] for name in reached}
    files = (path for name in folders for path in (shipped_folder("kernels") / name).glob("*.cl"))
    assert {f"{path.parent.name}/{path.name}" for path in files} == reached


@pytest.mark.parametrize(
    ("right", "wrong", "finding"),
    [
        ("barrier(CLK_LOCAL_MEM_FENCE);  // the tiles may", "//", "data race"),
        ("row < rows && start + x < depth", "start + x < depth", "Invalid read"),
    ],
)
def test_a_seeded_fault_is_found(simulator, right, wrong, finding):
    plan = ops.matmul.plan(**ops.matmul.example(rows=3), variant="local_tiles", device=simulator)
    assert right in plan.source
    reports, _ = simulate(plan.with_source(plan.source.replace(right, wrong)), simulator)
    assert any(finding in report.title for report in reports)
