"""Plans with Hopper's kernels for any device: elsewhere, they take their portable twins."""

from dataclasses import replace

from ops.cases import imitating

from clkit import ops
from clkit.ops.conv1x1 import Conv1x1
from clkit.ops.gpu import hopper as gpu_hopper


def pointwise(seed=0, stride=1, **sizes):
    return Conv1x1(**ops.conv1x1.example(seed, "float16", **sizes) | {"stride": stride})


def one_unit(device):
    """So that each work-group takes several tiles."""
    return imitating(device, "gpu", compute_units=1)


def tiled(problem, device, warps, filters, depth=None):
    """The plan with this tile, and the shortest ring."""
    gpu = one_unit(device)
    cut, ring = next(
        (cut, ring)
        for cut, ring in gpu_hopper.choices(problem, gpu)
        if (ring.warps, ring.filters) == (warps, filters)
    )
    return gpu_hopper.plan(problem, gpu, cut, ring._replace(depth=depth or ring.depth, stages=3))


def winograd(device, **sizes):
    """A GPU's Winograd convolution, with Hopper's products between its transforms."""
    gpu, arguments = one_unit(device), ops.conv2d.example(**sizes)
    plan = ops.conv2d.plan(**arguments, block="small", device=gpu)
    filters, channels = arguments["w"].shape[:2]
    weights = plan.buffer("w").contents[:, :channels, :filters]
    step = gpu_hopper.planes(gpu, weights, plan.buffer("patches"), plan.buffer("products"))
    first, _, last = plan.launches
    buffers = {buffer.name: buffer for buffer in (*plan.buffers, *step.buffers)}
    return replace(plan, buffers=tuple(buffers.values()), launches=(first, step.launch, last))


def small_plans(device):
    """One for each kernel, small enough to simulate, in which the ring goes round."""
    twin = replace(device, _compute_capability=(0, 0))
    sizes = {"batch": 3, "channels": 32, "activation": "prelu"}
    yield tiled(pointwise(**sizes, filters=8, height=5, width=5), twin, 4, 64, 16)
    yield tiled(pointwise(**sizes, filters=9, height=24, width=12, stride=2), twin, 4, 64, 16)
    yield winograd(twin, batch=1, channels=8, filters=9, height=32, width=31)
