"""Seeded random calls of every operation, and the one comparison that judges them all."""

import zlib
from dataclasses import replace

import numpy as np
import pytest

import clkit
from clkit import ops

# Sizes that span several tiles, work-groups, channel chunks and jobs, and end part-way through one.
LARGE = {
    "matmul": [
        {"rows": 203, "columns": 301, "depth": 77},
        {"rows": 7, "columns": 9, "depth": 4099},
    ],
    "conv1x1": [
        {"batch": 3, "channels": 70, "filters": 37, "height": 3, "width": 139},
        {"batch": 2, "channels": 33, "filters": 19, "height": 5, "width": 141, "stride": 2},
    ],
    "transpose_pad": [{"batch": 3, "channels": 70, "height": 13, "width": 17}],
    "transpose_bias": [{"batch": 3, "channels": 70, "height": 13, "width": 17}],
    "max_pool2d": [{"batch": 9, "channels": 70, "height": 19, "width": 21}],
    "avg_pool2d": [{"batch": 9, "channels": 70, "height": 19, "width": 21}],
    "linear": [
        {"batch": 71, "inputs": 203, "neurons": 141},
        {"batch": 1, "inputs": 2051, "neurons": 77},
    ],
    "winograd_filter": [{"filters": 70, "channels": 37}],
    "conv2d": [
        {"batch": 3, "channels": 41, "filters": 70, "height": 29, "width": 37},
        {"batch": 1, "channels": 131, "filters": 133, "height": 7, "width": 5},
        {"batch": 2, "channels": 3, "filters": 37, "height": 31, "width": 45, "stride": 2},
    ],
}


def every_variant(*operations):
    """(op, variant) for pytest, from the registry."""
    return [
        pytest.param(op, variant, id=f"{op.name}-{variant}")
        for op in operations or ops.ALL
        for variant in op.variants
    ]


def every_variant_and_dtype():
    return [
        pytest.param(op, variant, dtype, id=f"{op.name}-{variant}-{dtype}")
        for op in ops.ALL
        for variant in op.variants
        for dtype in op.dtypes
    ]


def cases(op, dtype, count=8, large=None):
    """The awkward example, `large` of the large sizes, and `count` random calls, all seeded."""
    rng = np.random.default_rng(zlib.crc32(f"{op.name} {dtype}".encode()))
    yield op.example(rng, dtype)
    for sizes in LARGE[op.name][:large]:
        yield _with_settings(op, rng, op.example(rng, dtype, **sizes))
    for _ in range(count):
        yield _with_settings(op, rng, _RANDOM[op.name](op, rng, dtype))


def assert_right(op, arguments, want=None, *, load_on=None, **how):
    """Run one call, with its output and spare lanes poisoned, and compare it. Returns the plan."""
    plan = op.plan(**arguments, **how)
    got = plan.run(load_on)
    assert got.dtype == plan.buffer("output").dtype
    assert_close(plan, got, want, f"{op.name}({describe(arguments | how)})")
    return plan


def assert_close(plan, got, want=None, call=""):
    reference, rtol, atol = plan._expected()
    report = clkit.check(got, reference if want is None else want, rtol=rtol, atol=atol)
    assert report, f"{call or plan.name}\n{report}"


def supported(op, calls, **how):
    """The calls that a variant takes. Only Winograd may turn any down, and not the first."""
    for number, arguments in enumerate(calls):
        try:
            op.plan(**arguments, **how)
        except clkit.Unsupported as refusal:
            if number == 0 or "Winograd needs" not in str(refusal):
                raise
        else:
            yield arguments


def few_if_tuned(variant):
    """How many random calls to make. A tuned kernel may be compiled anew for each shape."""
    return 2 if variant == "tuned" else 8


def describe(arguments):
    return ", ".join(
        f"{name}={value.dtype}{list(value.shape)}"
        if isinstance(value, np.ndarray)
        else f"{name}={value!r}"
        for name, value in arguments.items()
    )


def imitating(device, kind, **traits):
    """The same runtime, described as another kind of hardware, to reach other tuned kernels."""
    usual = {"cpu": (8, 2), "gpu": (1, 4)}[kind]
    traits = dict(zip(("vector_width", "compute_units"), usual, strict=True)) | traits
    traits = {"_hides_avx512": False, "_cache_bytes": 2**25} | traits
    return replace(device, kind=kind, **traits)


def untried_plan(op, arguments, device, variant="tuned", **options):
    """What a planner makes for an imitated device, before any trial of its build or its PTX."""
    return op.variants[variant]._planner(op._problem(**arguments), device, **options)


def _pick(rng, choices):
    return choices[rng.integers(len(choices))]


def _sizes(rng, **largest):
    return {name: int(rng.integers(1, most + 1)) for name, most in largest.items()}


def _with_settings(op, rng, arguments):
    settings = {name: _pick(rng, values) for name, values in op.choices.items()}
    settings.pop("accumulate", None)  # It has exact tests of its own.
    if settings.get("activation") == "prelu":
        settings["slope"] = rng.uniform(-1, 1, len(arguments["bias"])).astype("float32")
    if "bias" in arguments and rng.random() < 0.3:
        settings["bias"] = None
    return arguments | settings


def _matmul(op, rng, dtype):
    return op.example(rng, dtype, **_sizes(rng, rows=70, columns=70, depth=40))


def _linear(op, rng, dtype):
    return op.example(rng, dtype, **_sizes(rng, batch=40, inputs=40, neurons=40))


def _conv1x1(op, rng, dtype):
    sizes = _sizes(rng, batch=3, channels=40, filters=20, height=5, width=20)
    return op.example(rng, dtype, **sizes) | {"stride": _pick(rng, [1, 1, 1, 2, (1, 3)])}


def _conv2d(op, rng, dtype):
    # Each window is a build or three for Winograd, so there are few of them.
    taps = _pick(rng, [(3, 3), (3, 3), (3, 3), (1, 3)])
    sizes = _sizes(rng, batch=3, filters=20, height=12, width=12)
    padding = tuple(rng.integers(0, 4, 2).tolist())
    for axis, length, margin in zip(("height", "width"), taps, padding, strict=True):
        sizes[axis] = max(sizes[axis], length - 2 * margin)
    arguments = op.example(rng, dtype, channels=_pick(rng, [3, 8, 11, 17]), **sizes)
    arguments["w"] = arguments["w"][:, :, : taps[0], : taps[1]]
    return arguments | {"stride": _pick(rng, [1, 1, 1, 2, (1, 3)]), "padding": padding}


def _pool(op, rng, dtype):
    window = _pick(rng, [(3, 3), (2, 3), (6, 5)])
    padding = tuple(int(rng.integers(length)) for length in window)
    sizes = _sizes(rng, batch=6, channels=40, height=10, width=10)
    for axis, length, margin in zip(("height", "width"), window, padding, strict=True):
        sizes[axis] = max(sizes[axis], length - 2 * margin)
    stride = _pick(rng, [None, 1, 2, (3, 2), (1, 4)])
    geometry = {"kernel_size": window, "stride": stride, "padding": padding}
    return op.example(rng, dtype, **sizes) | geometry


def _transpose_pad(op, rng, dtype):
    x = op.example(rng, dtype, **_sizes(rng, batch=3, channels=13, height=6, width=6))["x"]
    return {"x": x, "shape": (x.shape[1], x[:, 0].size) + rng.integers(0, 7, 2)}  # noqa: RUF005


def _transpose_bias(op, rng, dtype):
    arguments = op.example(rng, dtype, **_sizes(rng, batch=3, channels=13, height=6, width=6))
    batch, channels, height, width = arguments["shape"]
    rows, columns = rng.integers(0, 3, 2)
    product = arguments["product"][: batch * height * width + rows, : channels + columns]
    product[batch * height * width :] = product[:, channels:] = np.nan  # Padding is never read.
    return arguments | {"product": product}


def _winograd_filter(op, rng, dtype):
    height, width = _pick(rng, [(3, 3), (1, 3)])
    return op.example(rng, dtype, height=height, width=width, **_sizes(rng, filters=40, channels=9))


_RANDOM = {
    "matmul": _matmul,
    "linear": _linear,
    "conv1x1": _conv1x1,
    "conv2d": _conv2d,
    "max_pool2d": _pool,
    "avg_pool2d": _pool,
    "transpose_pad": _transpose_pad,
    "transpose_bias": _transpose_bias,
    "winograd_filter": _winograd_filter,
}
