"""Every portable kernel in kernels/ is traced with no finding, and computes what it did before."""

import re
from contextlib import suppress
from functools import cache
from itertools import product

import numpy as np
import pytest
from ops.cases import imitating, untried_plan
from ops.tensor_cores import portable, small_plans

import clkit
from clkit import ops
from clkit._folders import shipped_folder
from clkit.interpreter.launching import compile_kernel
from clkit.models.resnet.residual import add
from clkit.ops.cpu.relays import in_one_launch
from clkit.runtime.devices.selection import resolve
from clkit.source.library import builtin_source

KERNELS = shipped_folder("kernels")
# The other folders hold parts of kernels, kernels that are wrong on purpose, or a model's own.
FILES = sorted(
    path.relative_to(KERNELS).as_posix()
    for path in KERNELS.rglob("*.cl")
    if path.relative_to(KERNELS).parts[0] not in ("exercises", "vendor", "llama")
)
# Changes to an operation's example, which between them make the planners pick every kernel.
SIZES = [
    {},
    {"stride": 2},
    {"channels": 3},
    {"channels": 32, "filters": 32, "height": 8, "width": 8},
    {"batch": 4, "channels": 32},
    {"rows": 9, "columns": 9, "depth": 2051},
    {"rows": 3},
    {"queries": 2},
    {"channels": 8, "filters": 8, "groups": 8},
]


def operation_plans(op):
    device = clkit.current_device()
    machines = [imitating(device, "cpu"), imitating(device, "gpu"), large_gpu()]
    for sizes, dtype, variant, machine in product(SIZES, op.dtypes, op.variants, machines):
        if sizes.keys() <= op.sizes.keys():
            with suppress(clkit.Unsupported):  # such as Winograd with a stride
                plan = untried_plan(op, op.example(0, dtype, **sizes), machine, variant)
                yield portable(plan)


def large_gpu():
    return imitating(clkit.current_device(), "gpu", compute_units=132, _compute_capability=(9, 0))


def lone_plan(file, entry, *values, **defines):
    """For a kernel of no operation: four work-items, with 256 words to read and 256 to write."""
    layout = clkit.Layout.plain((256,))
    source = clkit.Buffer("source", "input", "f4", layout, np.arange(256, dtype="f4"))
    buffers = source, clkit.Buffer("output", "output", "f4", layout)
    launch = clkit.Launch(builtin_source(file), entry, values, (4,), (2,), defines)
    return clkit.Plan(buffers, (launch,), clkit.current_device())


def other_plans():
    yield from small_plans(clkit.current_device())
    pooled = ops.max_pool2d.plan(**ops.max_pool2d.example(), variant="naive")
    yield pooled.then(ops.max_pool2d.plan(pooled.reference().astype("f4"), 2, variant="blocked"))
    convolved = ops.conv2d.plan(**ops.conv2d.example(batch=1), device=resolve("cpu"))
    pooling = ops.max_pool2d.plan(convolved.reference().astype("f4"), 2, device=resolve("cpu"))
    yield in_one_launch(convolved.then(pooling))
    yield add.plan(*np.ones((2, 1, 4, 3, 5), "f4"))
    yield lone_plan("probe.cl", "probe", "output", TOKEN=7)
    copy = {"VALUE": "uint4", "RUN": 16, "STREAMING": 1}
    yield lone_plan("bench/copy.cl", "bench_copy", "source", "output", **copy)
    values = "source", "output", np.float32(2), np.float32(3), np.int32(4)
    chains = {"VALUE": "float4", "CHAINS": 3, "UNROLLED": 2}
    yield lone_plan("bench/arithmetic.cl", "bench_arithmetic", *values, **chains)


def files_of(plan):
    return {launch.source.name for launch in plan.launches}


@cache
def plan_for_each_file():
    plans = [*(plan for op in ops.ALL for plan in operation_plans(op)), *other_plans()]
    return {file: plan for plan in reversed(plans) for file in files_of(plan)}


@cache
def assert_traces_cleanly(plan):
    device = clkit.current_device()
    trace = clkit.trace(plan, device=device)
    assert trace.findings == [], plan.name
    assert set(trace.accesses["launch"]) == set(range(len(plan.launches)))
    got, want = trace.result(), plan.run(device)
    if any(re.search(r"\b(exp|rsqrt|dot)\(", text) for text in plan.sources.values()):
        # The specification leaves the last bits of these functions to each device.
        assert clkit.check(got, want, rtol=8 * np.finfo(got.dtype).eps, atol=1e-5), plan.name
    else:
        np.testing.assert_array_equal(got, want, plan.name, strict=True)


@pytest.mark.quick(8)
@pytest.mark.parametrize("file", FILES)
def test_a_kernel_has_no_finding_and_the_same_result(file):
    assert file in plan_for_each_file(), "No plan here launches it: add to SIZES or other_plans."
    assert_traces_cleanly(plan_for_each_file()[file])


def test_a_traced_thread_keeps_to_its_own_jobs(device):
    arguments = ops.matmul.example(rows=24, columns=256, depth=8)
    plan = ops.matmul.plan(**arguments, device=imitating(device, "cpu", compute_units=2))
    missed = clkit.trace(plan, groups=[1], device=device).coverage["output"].never_written
    assert missed[:, :120].all()
    assert not missed[:, 128:].any()


@pytest.mark.slow
@pytest.mark.parametrize("op", ops.ALL, ids=lambda op: op.name)
def test_every_distinct_build_of_an_operation(op):
    builds = set()
    for plan in operation_plans(op):
        ours = {launch._program for launch in plan.launches}
        if not ours <= builds:
            assert_traces_cleanly(plan)
        builds |= ours


@pytest.mark.parametrize(("op", "dtype"), [(ops.matmul, "float32"), (ops.conv1x1, "float16")])
def test_inline_ptx_is_refused_by_name_and_line(op, dtype):
    launches = untried_plan(op, op.example(0, dtype), large_gpu()).launches
    launch = next(launch for launch in launches if launch.defines.get("TENSOR_CORES"))
    with pytest.raises(
        clkit.Unsupported, match=r"\S+:\d+: the interpreter cannot run inline assem"
    ):
        compile_kernel(launch._program, launch.entry, (), frozenset())
