"""The tuned kernels, as they are planned for hardware that this machine may not have."""

import pytest
from ops.cases import assert_right, cases, imitating, ladder, untried_plan

from clkit import ops
from clkit.ops.cpu.winograd import outruns_its_weights

MACHINES = {
    "gpu": ("gpu", {}),
    "large-gpu": ("gpu", {"compute_units": 132}),
    "neon": ("cpu", {"vector_width": 4, "compute_units": 7}),
    "avx512": ("cpu", {"vector_width": 16, "compute_units": 48}),
    "one-core": ("cpu", {"compute_units": 1}),
}
POINTWISE = {"batch": 2, "channels": 24, "filters": 40, "height": 6, "width": 10}
FIVE_TAPS = {"channels": 12, "filters": 9, "height": 11, "width": 14, "window": 5, "padding": 2}
CALLS = [
    (ops.matmul, ladder(ops.matmul).large[0]),
    (ops.linear, ladder(ops.linear).large[0] | {"activation": "prelu"}),
    (ops.linear, ladder(ops.linear).large[1] | {"activation": "relu"}),
    (ops.conv1x1, POINTWISE | {"activation": "prelu"}),
    (ops.conv2d, ladder(ops.conv2d).large[0] | {"activation": "prelu"}),
    (ops.conv2d, ladder(ops.conv2d).large[1] | {"activation": "relu6"}),
    (ops.conv2d, ladder(ops.conv2d).large[2] | {"activation": "prelu"}),
    (ops.transpose_bias, ladder(ops.transpose_bias).large[0]),
]


def call_id(value):
    return getattr(value, "name", None) or "-".join(map(str, value.values()))


@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize(("op", "settings"), CALLS, ids=call_id)
@pytest.mark.quick(10)
def test_planned_for_another_machine(device, machine, op, settings):
    kind, traits = MACHINES[machine]
    other = imitating(device, kind, **traits)
    assert_right(op, op.example(**settings), device=other, load_on=device)


@pytest.mark.parametrize(("op", "settings"), [CALLS[0], CALLS[3], CALLS[4]], ids=call_id)
@pytest.mark.quick(1)
def test_planned_for_a_gpu_in_half_precision(device, op, settings):
    arguments = op.example(0, "float16", **settings)
    assert_right(op, arguments, device=imitating(device, "gpu"), load_on=device)


@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_five_taps(device, kind):
    arguments = ops.conv2d.example(**FIVE_TAPS)
    assert_right(ops.conv2d, arguments, device=imitating(device, kind), load_on=device)


def test_the_default_for_resnet_layers_is_winograd(device):
    arguments = ops.conv2d.example(batch=8, channels=128, filters=128, height=28, width=28)
    for kind in ("cpu", "gpu"):
        plan = untried_plan(ops.conv2d, arguments, imitating(device, kind))
        assert any("Winograd" in note for note in plan.notes)


@pytest.mark.slow
@pytest.mark.parametrize("machine", MACHINES)
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("op", [ops.matmul, ops.linear, ops.conv1x1, ops.conv2d], ids=call_id)
def test_planned_for_another_machine_on_many_shapes(device, machine, op, dtype):
    kind, traits = MACHINES[machine]
    for arguments in cases(op, dtype, count=25):
        assert_right(op, arguments, device=imitating(device, kind, **traits), load_on=device)


@pytest.mark.parametrize(
    ("channels", "filters", "side", "cores", "width", "is_winograd"),
    [
        (512, 512, 7, 2, 16, False),
        (512, 512, 7, 16, 16, True),
        (384, 256, 13, 2, 16, True),
        (512, 512, 7, 2, 8, True),
        (512, 512, 2, 2, 8, False),
    ],
)
def test_heavy_weights_on_few_pixels_go_direct(
    device, channels, filters, side, cores, width, is_winograd
):
    sizes = {"batch": 1, "channels": channels, "filters": filters, "height": side, "width": side}
    problem = ops.conv2d._problem(**ops.conv2d.example(**sizes, padding=1))
    cpu = imitating(device, "cpu", vector_width=width, compute_units=cores)
    assert outruns_its_weights(problem, cpu) == is_winograd
