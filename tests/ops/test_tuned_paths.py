"""Paths of the tuned kernels that only particular sizes or hardware reach."""

from types import SimpleNamespace

import numpy as np
import pytest
from ops.cases import assert_close, assert_right, imitating, untried_plan

import clkit
from clkit import ops
from clkit.ops.cpu import products as cpu
from clkit.ops.framework.problem import Problem
from clkit.ops.pooling import BLOCKED
from clkit.runtime.devices.device import hides_avx512

pytestmark = pytest.mark.thorough


def stand_in(*shape):
    return np.broadcast_to(np.float32(0), shape)


@pytest.mark.parametrize("rounding", ["half_away", "half_even"])
@pytest.mark.parametrize("dtype", ["int8", "uint8"])
def test_every_sum_of_packed_bytes_is_rounded_exactly(dtype, rounding):
    lowest, cells = np.iinfo(dtype).min, 25
    above_lowest = np.resize(np.arange(255 * cells + 1), 4 * 1600)
    spread = (above_lowest[:, None] + np.arange(cells)) // cells + lowest
    x = spread.astype(dtype).reshape(4, 1600, 5, 5)
    for divisor in (*range(1, 31), 98, 1000, 6374, 12750, 2**22):
        arguments = {"x": x, "kernel_size": 5, "divisor_override": divisor, "rounding": rounding}
        assert assert_right(ops.avg_pool2d, arguments).buffer("x").layout.name == BLOCKED


@pytest.mark.parametrize(
    ("window", "dtype", "rounding", "width"),
    [
        ((2, 2), "int8", "half_away", 16),
        ((2, 3), "int8", "half_even", 8),
        ((4, 6), "uint8", "half_away", 4),
        ((1, 2), "uint8", "half_even", 8),
    ],
)
def test_a_sliding_window_rounds_every_tie(device, window, dtype, rounding, width):
    cells = window[0] * window[1]
    above_lowest = np.resize(np.arange(255 * cells + 1), 4 * 1600)
    spread = (above_lowest[:, None] + np.arange(cells)) // cells + np.iinfo(dtype).min
    arguments = {"x": spread.astype(dtype).reshape(4, 1600, *window), "kernel_size": window}
    machine = imitating(device, "cpu", vector_width=width)
    arguments["rounding"] = rounding
    plan = assert_right(ops.avg_pool2d, arguments, device=machine, load_on=device)
    assert "pooling_cpu_bytes" in plan.sources


@pytest.mark.parametrize("kind", ["cpu", "gpu"])
@pytest.mark.parametrize("op", [ops.max_pool2d, ops.avg_pool2d], ids=lambda op: op.name)
def test_pooling_whole_blocks_and_their_edges(device, op, kind):
    arguments = op.example(0, "int8", batch=5, channels=40, height=9, width=21)
    assert_right(op, arguments, device=imitating(device, kind), load_on=device)


def test_a_nan_spoils_only_its_own_windows(device):
    x = ops.max_pool2d.example(batch=1, channels=2, height=5, width=37)["x"]
    x[0, 0, 1, -1] = x[0, 1, 4, 0] = np.nan  # Vectors run on from one row into the next.
    for op in (ops.max_pool2d, ops.avg_pool2d):
        got = op.plan(x, 3, 2, 1, device=imitating(device, "cpu")).run(device)
        np.testing.assert_allclose(got, op.reference(x, 3, 2, 1), atol=1e-6)


@pytest.mark.parametrize(
    ("op", "dtype", "sizes"),
    [
        (ops.transpose_pad, "float32", {"channels": 10, "height": 9, "width": 11}),
        (ops.transpose_bias, "float32", {"channels": 37, "height": 18, "width": 19}),
        (ops.max_pool2d, "int8", {"batch": 4, "channels": 32}),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_streaming_stores(device, monkeypatch, op, dtype, sizes):
    monkeypatch.setattr(cpu, "SHARED_CACHE_BYTES", 0)
    arguments = op.example(0, dtype, **sizes)
    plan = assert_right(op, arguments, device=imitating(device, "cpu"), load_on=device)
    assert plan.launches[0].defines["STREAMING"]


@pytest.mark.parametrize("threads", [1, 5])
def test_bands_across_images_and_rows(device, threads):
    rng, machine = np.random.default_rng(threads), imitating(device, "cpu", compute_units=threads)
    for _ in range(25):
        batch, height, width = rng.integers(1, [6, 24, 40])
        sizes = {"batch": batch, "height": height + 2, "width": width + 2}
        arguments = ops.conv2d.example(rng, channels=rng.choice([3, 19, 200]), filters=21, **sizes)
        arguments |= {"stride": rng.integers(1, 6, 2), "padding": rng.integers(0, 5, 2)}
        assert_right(ops.conv2d, arguments, tile=1, block="small", device=machine, load_on=device)


@pytest.mark.parametrize("channels", [3, 19])
@pytest.mark.parametrize(("taps", "stride"), [((1, 1), (2, 2)), ((1, 2), (3, 5)), ((3, 1), (2, 4))])
def test_a_band_leaves_out_what_a_stride_steps_over(device, channels, taps, stride):
    rng, machine = np.random.default_rng(0), imitating(device, "cpu", compute_units=1)
    x = rng.standard_normal((2, channels, 13, 17), np.float32)
    w = rng.standard_normal((9, channels, *taps), np.float32)
    arguments = {"x": x, "w": w, "stride": stride, "padding": (1, 2)}
    plan = assert_right(ops.conv2d, arguments, device=machine, load_on=device)
    assert plan.buffer("band").nbytes < x.nbytes


def test_winograd_takes_turns_when_scratch_memory_is_short(device, monkeypatch):
    monkeypatch.setattr(Problem, "scratch_limit", 60_000)
    arguments = ops.conv2d.example(batch=3, channels=9, filters=11, height=13, width=14)
    plan = assert_right(
        ops.conv2d, arguments, tile=4, device=imitating(device, "gpu"), load_on=device
    )
    assert len(plan.launches) > 3


@pytest.mark.parametrize(
    ("op", "sizes"),
    [
        (ops.conv2d, {"channels": 40, "filters": 70, "height": 24, "width": 24}),
        (ops.conv2d, {"channels": 40, "filters": 7, "height": 24, "width": 24}),
        (ops.matmul, {"rows": 70, "columns": 200, "depth": 90}),
    ],
    ids=["winograd", "direct", "product"],
)
def test_fewer_threads_work_when_scratch_memory_is_short(device, monkeypatch, op, sizes):
    arguments, machine = op.example(**sizes), imitating(device, "cpu", compute_units=8)
    roomy = op.plan(**arguments, device=machine)
    needed = sum(buffer.nbytes for buffer in roomy.buffers if buffer.role == "scratch")
    monkeypatch.setattr(Problem, "scratch_limit", needed // 2)
    plan = assert_right(op, arguments, device=machine, load_on=device)
    assert (roomy.launches[0].global_size, plan.launches[0].global_size) == ((8,), (4,))


@pytest.mark.parametrize(("kind", "units"), [("cpu", 16), ("cpu", 192), ("gpu", 16)])
@pytest.mark.parametrize(
    ("op", "first", "second"),
    [
        (ops.conv2d, (32, 64, 224, 224), (64, 64, 3, 3)),
        (ops.conv2d, (4096, 64, 5, 5), (256, 64, 5, 5)),
        (ops.conv2d, (64, 3, 512, 512), (8, 3, 7, 7)),
        (ops.conv2d, (8, 256, 40, 40), (512, 256, 5, 5)),
        (ops.conv2d, (1, 256, 7, 4000), (512, 256, 7, 7)),
        (ops.conv1x1, (64, 2048, 49, 49), (8, 2048)),
        (ops.conv1x1, (1, 16384, 8, 14), (1200, 16384)),
        (ops.matmul, (1, 30_000_000), (30_000_000, 1)),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_scratch_memory_is_limited(device, kind, units, op, first, second):
    machine = imitating(device, kind, compute_units=units)
    names = ("a", "b") if op is ops.matmul else ("x", "w")
    plan = untried_plan(
        op, dict(zip(names, (stand_in(*first), stand_in(*second)), strict=True)), machine
    )

    def held(*roles):
        return sum(buffer.nbytes for buffer in plan.buffers if buffer.role in roles)

    assert held("scratch") <= max(4 * held("input", "output"), 256e6)


@pytest.mark.parametrize(
    ("width", "target", "hidden"),
    [(16, "znver3", True), (8, "znver3", False), (16, "znver4", False), (16, "icelake", False)],
)
def test_avx512_is_found_where_the_compiler_overlooks_it(width, target, hidden):
    version = f"OpenCL 3.0 PoCL HSTR: pthread-x86_64-unknown-linux-gnu-{target}"
    assert hides_avx512(SimpleNamespace(native_vector_width_float=width, version=version)) == hidden


@pytest.mark.parametrize("tile", [5, 6])
def test_wide_tiles_at_every_ragged_edge(device, tile):
    for width in range(6, 13):
        arguments = ops.conv2d.example(batch=1, filters=17, height=width + 1, width=width)
        assert_right(
            ops.conv2d, arguments, tile=tile, device=imitating(device, "cpu"), load_on=device
        )


@pytest.mark.parametrize(("tile", "width"), [(2, 4), (4, 16), (5, 8)])
def test_winograd_on_the_phases_of_a_stride(device, tile, width):
    rng, machine = np.random.default_rng(tile), imitating(device, "cpu", vector_width=width)
    for _ in range(12):
        sizes = {"batch": 12, "height": rng.integers(3, 16), "width": rng.integers(3, 100)}
        arguments = ops.conv2d.example(rng, channels=21, filters=40, stride=2, **sizes)
        arguments |= {"padding": rng.integers(0, 4, 2), "activation": "relu"}
        plan = assert_right(ops.conv2d, arguments, tile=tile, device=machine, load_on=device)
        assert f"{(2 * tile + 1) ** 2} multiplications" in plan.notes[0]


@pytest.mark.parametrize(
    ("channels", "side", "width", "kernel"),
    [
        (16, 56, 8, "direct"),
        (64, 56, 16, "winograd"),
        (256, 14, 16, "direct"),
        (256, 14, 8, "winograd"),
        (256, 10, 8, "direct"),  # One 5×5 tile would cover it, but costs as much as four.
    ],
)
def test_a_stride_takes_winograd_only_where_it_saves_enough(device, channels, side, width, kernel):
    machine = imitating(device, "cpu", vector_width=width)
    x, w = stand_in(1, channels, side, side), stand_in(2 * channels, channels, 3, 3)
    plan = untried_plan(ops.conv2d, {"x": x, "w": w, "stride": 2, "padding": 1}, machine)
    assert list(plan.sources) == [f"conv2d_cpu_{kernel}"]


@pytest.mark.parametrize(
    ("dtype", "activation", "launches"),
    [("float32", None, 3), ("float32", "relu6", 3), ("float32", "prelu", 3), ("float16", None, 1)],
)
def test_a_deep_product_is_summed_slab_by_slab(device, dtype, activation, launches):
    sizes = {"batch": 2, "channels": 2603, "filters": 67, "height": 1, "width": 157}
    arguments = ops.conv1x1.example(0, dtype, activation=activation, **sizes)
    plan = assert_right(ops.conv1x1, arguments, device=imitating(device, "cpu"), load_on=device)
    assert [launch.entry for launch in plan.launches] == ["matmul_cpu_panels"] * launches


def test_a_deep_product_of_few_columns_takes_one_launch(device):
    a, b = stand_in(64, 20_000), stand_in(20_000, 3)
    assert len(ops.matmul.plan(a, b, device=imitating(device, "cpu")).launches) == 1


@pytest.mark.parametrize("threads", [1, 3, 40])
def test_strips_across_images_with_ragged_ends(device, threads):
    rng, machine = np.random.default_rng(threads), imitating(device, "cpu", compute_units=threads)
    for _ in range(20):
        batch, channels, filters, width = rng.integers([1, 1, 4, 200], [5, 300, 7, 420])
        sizes = {"batch": batch, "channels": channels, "filters": 6 * filters - 1, "width": width}
        arguments = ops.conv1x1.example(rng, height=1, **sizes) | {"activation": "relu"}
        plan = assert_right(ops.conv1x1, arguments, block="small", device=machine, load_on=device)
        assert "matmul_cpu_panels" in plan.sources


@pytest.mark.parametrize(
    ("window", "channels", "side", "error"),
    [
        (3, 384, 12, 1e-5),
        (3, 768, 10, 1e-5),
        (3, 1536, 8, 1e-5),
        (5, 96, 10, 2e-5),
        (5, 1536, 8, 2e-5),
    ],
)
def test_the_default_tile_keeps_the_error_small(window, channels, side, error):
    sizes = {"channels": channels, "filters": 8, "height": side, "width": side}
    arguments = ops.conv2d.example(batch=4, window=window, padding=window // 2, **sizes)
    assert clkit.check(ops.conv2d.plan(**arguments)).relative_error < error


@pytest.mark.parametrize(("channels", "side", "padding"), [(96, 5, 2), (256, 5, 2), (96, 1, 4)])
def test_positive_weights_keep_a_five_by_five_accurate(channels, side, padding):
    x = np.random.default_rng(0).standard_normal((32, channels, side, side), np.float32)
    plan = ops.conv2d.plan(x, np.ones((64, channels, 5, 5), np.float32), padding=padding)
    assert clkit.check(plan).relative_error < 2e-5


def test_an_edit_that_leaves_a_thread_idle_is_right_on_every_run(device):
    arguments = ops.matmul.example(rows=64, columns=256)
    plan = ops.matmul.plan(**arguments, device=imitating(device, "cpu"))
    idle = plan.source.replace("Jobs jobs =", "if (get_global_id(0)) return;\nJobs jobs =")
    assert idle != plan.source
    with plan.with_source(idle).load(device) as loaded:
        for _ in range(3):
            loaded.write("output", np.zeros((64, 256), np.float32))
            loaded.run()
            assert_close(plan, loaded.result())


@pytest.mark.filterwarnings("error::clkit.BuildWarning")
@pytest.mark.parametrize("op", ops.ALL, ids=lambda op: op.name)
def test_editing_a_tuned_kernel_brings_no_warning(op):
    plan = op.plan(**op.example(0, op.dtypes[0]))
    for source in plan.sources.values():
        assert clkit.check(plan.with_source(f"{source}\n// edited\n"))


@pytest.mark.parametrize("op", [ops.matmul, ops.conv2d], ids=lambda op: op.name)
def test_a_plan_for_a_cpu_runs_on_the_simulator(device, simulator, op):
    assert_right(op, op.example(), device=imitating(device, "cpu"), load_on=simulator)
