"""Plans for NVIDIA's cards that run on any device: where they must, by their portable twins."""

from dataclasses import replace

from ops.cases import imitating, untried_plan

from clkit import ops
from clkit.ops.gpu import hopper, nvidia

CARDS = {"turing": (7, 5), "ampere": (8, 6), "hopper": (9, 0)}


def card(device, name, units=4):
    """A driver offers a little under the 48 KB that it reports."""
    local = min(device.local_memory, 48 * 1024)
    traits = {"_compute_capability": CARDS[name], "compute_units": units, "local_memory": local}
    return imitating(device, "gpu", **traits)


def portable(plan):
    def twin(launch):
        defines = {name: 0 if name == "TENSOR_CORES" else v for name, v in launch.defines.items()}
        return replace(launch, defines=defines)

    return replace(plan, launches=tuple(map(twin, plan.launches)))


def card_plan(op, arguments, device, name, units=4, **options):
    """With that card's instructions, if the device has them."""
    gpu = card(device, name, units)
    plan = untried_plan(op, arguments, gpu, **options)
    return plan if nvidia.generation(device) >= nvidia.generation(gpu) else portable(plan)


def hopper_winograd(device, **sizes):
    """A GPU's Winograd convolution, with Hopper's products between its transforms."""
    # With one compute unit, each work-group takes several tiles.
    gpu, arguments = imitating(device, "gpu", compute_units=1), ops.conv2d.example(**sizes)
    plan = ops.conv2d.plan(**arguments, tile=4, block="small", device=gpu)
    filters, channels = arguments["w"].shape[:2]
    weights = plan.buffer("w").contents[:, :channels, :filters]
    step = hopper.planes(gpu, weights, plan.buffer("patches"), plan.buffer("products"))
    first, _, last = plan.launches
    buffers = {buffer.name: buffer for buffer in (*plan.buffers, *step.buffers)}
    return replace(plan, buffers=tuple(buffers.values()), launches=(first, step.launch, last))


def small_plans(device):
    """Kernels that small examples do not reach: small enough to simulate, yet rings go round."""
    plain = replace(device, _compute_capability=(0, 0))
    window = {"batch": 1, "channels": 16, "filters": 9, "height": 4, "width": 5}
    for op, dtype, settings in (
        (ops.conv2d, "float16", window | {"activation": "prelu"}),
        (ops.matmul, "float32", {"rows": 9, "columns": 35, "depth": 70, "precision": "tf32"}),
        (ops.linear, "float16", {"batch": 3, "inputs": 72, "neurons": 9, "activation": "prelu"}),
    ):
        # Oclgrind's local memory holds no ring of more than Turing's two stages.
        name = "turing" if device.kind == "simulator" and op is ops.conv2d else "ampere"
        yield card_plan(op, op.example(0, dtype, **settings), plain, name, units=1)
    heads = ops.attention.example(0, "float16", heads_each=1, keys=70, is_causal=True)
    yield card_plan(ops.attention, heads, plain, "ampere", units=1)
    yield hopper_winograd(plain, batch=1, channels=8, filters=9, height=32, width=31)
    yield untried_plan(
        ops.conv2d, ops.conv2d.example(batch=1), imitating(plain, "gpu"), tile=4, block="small"
    )
