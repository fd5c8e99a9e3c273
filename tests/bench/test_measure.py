"""measure, sweep and roofline. Nothing here depends on how long anything takes."""

import json
import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import clkit
from clkit import Measurement, Roofline, Sweep, ops
from clkit.measuring.measure import median_interval
from clkit.runtime.executor import Executor
from clkit.viz import style

X = np.arange(64, dtype=np.float32)
ONCE = {"repeats": 1, "seconds": 0}


@pytest.fixture(scope="module")
def add_one():
    # It hangs unless every run starts from the original array.
    return clkit.Kernel("""
        kernel void add_one(volatile global float *y) {
            const int i = get_global_id(0);
            while (y[i] != i) {}
            y[i] += 1.0f;
        }""")


def product(**sizes):
    return ops.matmul.plan(**ops.matmul.example(**sizes), variant="naive")


@pytest.mark.parametrize(
    ("count", "ranks"), [(1, (1, 1)), (5, (1, 5)), (6, (1, 6)), (10, (2, 9)), (100, (40, 61))]
)
def test_the_interval_takes_the_ranks_of_the_sign_test(count, ranks):
    assert median_interval(list(range(count, 0, -1))) == ranks


def test_rates_come_from_the_median():
    timed = Measurement("m", "d", (0.002, 9.0, 0.001), flops=8e6, executed_flops=2e6, bytes=4e6)
    assert (timed.seconds, timed.gflops, timed.executed_gflops) == (0.002, 4, 1)
    assert (timed.gbytes_per_s, timed.intensity) == (2, 2)


def test_an_operation_is_checked_counted_and_timed():
    timed = clkit.measure(product(rows=5, columns=7, depth=3), repeats=7, seconds=0)
    assert len(timed.samples) == 7
    assert (timed.flops, timed.bytes) == (2 * 5 * 7 * 3, 4 * (15 + 21 + 35))
    assert [launch.entry for launch in timed.launches] == ["matmul_naive"]
    assert timed.relative_error < 1e-6
    assert timed.interval[0] <= timed.seconds <= timed.interval[1]
    assert list(timed.plot().axes[0].lines[0].get_ydata()) == list(timed.samples)


def test_every_run_starts_from_the_same_arrays(add_one):
    plan = add_one.plan(X, global_size=64, local_size=8)
    assert clkit.measure(plan, want={"y": X + 1}, repeats=3, seconds=0).relative_error == 0


def test_a_wrong_result_is_not_timed_unless_asked(add_one):
    plan = add_one.plan(X, global_size=64, local_size=8)
    with pytest.raises(clkit.Error, match="not timed, because its `y` is wrong"):
        clkit.measure(plan, want={"y": X + 1.01})
    assert clkit.measure(plan, want={"y": X + 1.01}, atol=0.02, **ONCE).relative_error > 0
    assert "not checked" in repr(clkit.measure(plan, want={"y": X}, check=False, **ONCE))


@pytest.mark.parametrize("bad", [{"seconds": -1}, {"seconds": math.nan}, {"repeats": 0}])
def test_a_bad_effort_is_named(bad):
    with pytest.raises(clkit.ArgumentError, match=next(iter(bad))):
        clkit.measure(product(), **bad)


def test_a_kernel_is_swept_through_its_plans(add_one):
    with pytest.raises(clkit.ArgumentError, match="function that returns a plan"):
        clkit.sweep(add_one, [64])


def test_an_array_is_not_a_plan():
    with pytest.raises(clkit.ArgumentError, match=r"\.plan\("):
        clkit.measure(X)


@pytest.mark.parametrize(("side", "tiles"), [(8, 4), (9, 9)])
def test_winograd_executes_36_products_for_each_tile_even_a_ragged_one(side, tiles):
    layer = ops.conv2d.example(batch=1, channels=3, filters=5, height=side, width=side)
    plan = ops.conv2d.plan(**layer, variant="winograd", tile=4)
    assert plan.flops == 2 * 3 * 5 * side * side * 9
    assert plan.executed_flops == 2 * 3 * 5 * tiles * 36
    renamed = clkit.measure(replace(plan, name="mine"), repeats=1)
    assert (renamed.flops, renamed.executed_flops) == (plan.flops, plan.executed_flops)
    pooling = ops.max_pool2d.plan(plan.reference().astype("f4"), 1, variant="naive")
    assert plan.then(pooling).executed_flops == plan.executed_flops + pooling.flops
    assert clkit.measure(ops.conv2d.plan(**layer, variant="naive")).executed_flops == plan.flops


def test_the_default_convolution_is_counted_as_winograd():
    layer = ops.conv2d.example(batch=2, channels=64, filters=64, height=56, width=56)
    plan = ops.conv2d.plan(**layer)
    assert plan.flops / 6 < plan.executed_flops < plan.flops / 2


@pytest.fixture(scope="module")
def swept():
    variants = {"<b>$naive$": {"variant": "naive"}, "bad": {"variant": "local_tiles", "tile": 7}}
    return clkit.sweep(ops.matmul, [4, 9], variants, **ONCE)


def test_a_sweep_reports_a_failing_case_and_goes_on(swept):
    assert [timed.flops for timed in swept.measurements] == [2 * 4**3, 2 * 9**3]
    assert swept["<b>$naive$", 9] is swept.measurements[1]
    assert [row.variant for row in swept.failures] == ["bad", "bad"]
    with pytest.raises(clkit.ArgumentError, match="tile is 7"):
        swept["bad", 4]
    assert "<b>" not in swept._repr_html_()


def test_a_script_that_only_imports_ipykernel_gets_no_notebook_bar(capsys):
    import ipykernel  # noqa: F401

    clkit.sweep(ops.matmul, [4], ["naive"], **ONCE)
    assert capsys.readouterr() == ("", "")


def test_a_sweep_takes_a_function_and_lists_of_keywords():
    def make(rows, depth):
        return product(rows=rows, columns=1, depth=depth)

    rows = clkit.sweep(make, np.array([2, 3]), depth=[5, 7], **ONCE)
    assert [(row.settings, row.measurement.flops) for row in rows] == [
        ({"rows": r, "depth": d}, 2 * r * d) for r in (2, 3) for d in (5, 7)
    ]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ({"sizes": []}, "empty"),
        ({"sizes": range(10**9)}, "at most"),
        ({"sizes": [4], "variants": "fastest"}, "fastest"),
        ({"sizes": [-4], "variants": "naive"}, "-4"),
    ],
)
def test_a_mistaken_sweep_is_refused(call, message):
    with pytest.raises(clkit.ArgumentError, match=message):
        clkit.sweep(ops.matmul, **call)


def test_a_sweep_is_saved_loaded_and_compared(swept, tmp_path):
    path = swept.save(tmp_path / "new folder" / "é.json")
    loaded = Sweep.load(path)
    assert [row.settings for row in loaded] == [row.settings for row in swept]
    figure = swept.plot("seconds", against=path)
    now, before = (line.get_ydata() for line in figure.axes[0].lines)
    assert list(now) == [timed.seconds for timed in swept.measurements]
    assert list(before) == pytest.approx(list(now), rel=1e-5)
    assert style.png(figure)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "version 2"),
        ({"format": "x"}, "not a clkit-sweep"),
        ({"rows": 3}, "damaged"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(swept, tmp_path, change, message):
    path = swept.save(tmp_path / "sweep.json")
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))
    with pytest.raises(clkit.ArgumentError, match=message):
        Sweep.load(path)


def test_the_roof_is_the_lower_of_two_limits():
    timed = Measurement("w", "d", (1.0,), flops=200e9, executed_flops=50e9, bytes=10**9)
    roof = Roofline("d", 100, 10, (timed,))
    assert (roof.ridge, roof.attainable(2), roof.attainable(50)) == (10, 20, 100)
    assert roof.share(timed) == 0.5
    markers = [line for line in roof.plot().axes[0].lines if len(line.get_xdata()) == 1]
    assert {tuple(line.get_xydata()[0]) for line in markers} == {(200, 200), (50, 50)}


def test_a_roofline_measures_the_device_and_places_its_subjects(swept, device):
    roof = clkit.roofline(swept, {"mine": product()})
    assert 0 < roof.gflops < math.inf and 0 < roof.gbytes_per_s < math.inf
    assert [timed.name for timed in roof.measurements] == ["<b>$naive$"] * 2 + ["mine"]
    assert roof.device == str(device)


@pytest.mark.parametrize(
    ("change", "message"), [({"device": "another"}, "on another"), ({"flops": None}, "flops=")]
)
def test_a_roofline_refuses_what_it_cannot_place(swept, change, message):
    with pytest.raises(clkit.ArgumentError, match=message):
        clkit.roofline(replace(swept.measurements[0], **change))


@pytest.mark.parametrize(
    ("spans", "seconds"), [([(10, 30), (50, 110)], 100e-9), ([(0, 0), (0, 0)], 0.5)]
)
def test_a_time_covers_every_launch_or_is_the_hosts_if_the_driver_says_zero(device, spans, seconds):
    executor = Executor(device)
    executor._ready = [SimpleNamespace(launch=SimpleNamespace(global_size=(1,)))] * len(spans)
    executor.events = [SimpleNamespace(profile=SimpleNamespace(start=a, end=b)) for a, b in spans]
    assert executor._timed(0.5).seconds == pytest.approx(seconds)


def test_a_size_that_is_given_stays_and_the_others_are_swept():
    swept = clkit.sweep(ops.linear, [8, 16], "naive", inputs=64, batch=1, repeats=1)
    assert [row.settings for row in swept] == [{"neurons": 8}, {"neurons": 16}]
    assert [timed.flops for timed in swept.measurements] == [2 * 64 * 8, 2 * 64 * 16]


@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [
        ((ops.linear, [8]), {"inputs": 64, "vary": "inputs"}),
        ((ops.linear, [8]), {"inputs": 64, "neurons": [1, 2]}),
        ((ops.linear, [{"inputs": 8}]), {"inputs": 64}),
        ((ops.linear, [8], ["naive"]), {"variant": "shuffled"}),
        ((ops.matmul, [8], {"small": {"variant": "local_tiles", "tile": 4}}), {"tile": 16}),
        ((lambda n: None, [8]), {"n": 64}),
    ],
)
def test_a_sweep_refuses_two_values_for_one_thing(arguments, keywords):
    with pytest.raises(clkit.ArgumentError, match="is set by both"):
        clkit.sweep(*arguments, **keywords)


def test_timed_runs_follow_each_other_in_a_worker_as_they_do_here(monkeypatch):
    """A message or a look at the guard zones between two runs would leave the caches cold."""
    plan = ops.matmul.plan(**ops.matmul.example(), variant="naive")
    edited = plan.with_source(plan.source)
    with edited.load() as loaded:
        worker = type(loaded._runner)
    calls, true = [], worker._call
    monkeypatch.setattr(worker, "_call", lambda *a, **k: calls.append(a[1]) or true(*a, **k))
    assert len(clkit.measure(edited, repeats=200, seconds=0).samples) == 200
    assert len(calls) < 10


def test_timing_still_notices_a_stray_write_and_an_endless_loop():
    source = """kernel void later(global volatile int *y, global int *runs, int hangs) {
        if (runs[0]++ > 0) { while (hangs && y[0] == 0) {} y[1] = 1; }
    }"""
    y, kernel = np.zeros(1, "int32"), clkit.Kernel(source)
    for hangs, error in (0, clkit.KernelCrash), (1, clkit.KernelTimeout):
        plan = kernel.plan(y, y.copy(), hangs, global_size=1, timeout=0.2)
        never_reset = tuple(replace(buffer, role="scratch") for buffer in plan.buffers)
        with pytest.raises(error):
            clkit.measure(replace(plan, buffers=never_reset))
