"""Seeded random calls of every operation, and the one comparison that judges them all."""

import zlib
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import clkit
from clkit import ops


@cache
def ladder(op):
    """What the operation's own test file says of it."""
    for path in Path(__file__).with_name("ladders").glob("test_*.py"):
        for value in vars(import_module(f"ops.ladders.{path.stem}")).values():
            if isinstance(value, type) and getattr(value, "op", None) is op:
                return value()
    raise LookupError(f"{op.name} has no test file in tests/ops/ladders.")


def every_variant(*operations, **marks):
    """(op, variant) for pytest, from the registry. A keyword marks the variant of that name."""
    return [
        pytest.param(op, variant, marks=marks.get(variant, ()), id=f"{op.name}-{variant}")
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
    for sizes in ladder(op).large[:large]:
        yield _with_settings(op, rng, op.example(rng, dtype, **sizes))
    for _ in range(count):
        yield _with_settings(op, rng, ladder(op).random(rng, dtype))


def assert_right(op, arguments, want=None, *, load_on=None, **how):
    """Run one call, with its output and spare slots poisoned, and compare it. Returns the plan."""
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
    traits = ({"_compute_capability": (0, 0)} if kind == "cpu" else {}) | traits
    return replace(device, kind=kind, **traits)


def untried_plan(op, arguments, device, variant="tuned", **options):
    """What a planner makes for an imitated device, before any trial of its build or its PTX."""
    return op.variants[variant]._planner(op._problem(**arguments), device, **options)


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def sizes_up_to(rng, **largest):
    return {name: int(rng.integers(1, most + 1)) for name, most in largest.items()}


def _with_settings(op, rng, arguments):
    settings = {name: pick(rng, values) for name, values in op.choices.items()}
    settings.pop("accumulate", None)  # It has exact tests of its own.
    if settings.get("activation") == "prelu":
        settings["slope"] = rng.uniform(-1, 1, len(arguments["bias"])).astype("float32")
    if "bias" in arguments and rng.random() < 0.3:
        settings["bias"] = None
    return arguments | settings
