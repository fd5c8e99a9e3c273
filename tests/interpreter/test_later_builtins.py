"""What came after OpenCL C 1.2, against a device that has it, such as PoCL 7.1."""

import numpy as np
import pytest
from interpreter.running import interpret
from interpreter.test_builtins import WHOLE, disagreements, edges

import clkit
from clkit.source.numeric_types import DTYPES

GROUP, ITEMS = 16, 32


@pytest.fixture(autouse=True)
def later(device):
    if "cl_intel_subgroups" not in device.extensions:
        pytest.skip(f"{device} has neither sub-groups nor OpenCL C 2.0's functions")


def both(name, expressions, x, before=""):
    """Each expression of a = x[i], by both executors."""
    lines = "\n".join(f"y[{n * ITEMS} + i] = {text};" for n, text in enumerate(expressions))
    kernel = clkit.Kernel(
        f"""typedef {name} T;
        __attribute__((intel_reqd_sub_group_size(8)))
        kernel void each(global const T *x, global T *y) {{
            const int i = get_global_linear_id(), l = get_local_linear_id();
            const T a = x[i];
            {before} {lines}
        }}""",
        options="-w -cl-std=CL3.0",
    )
    x, y = np.resize(x, ITEMS).astype(DTYPES[name]), np.zeros((len(expressions), ITEMS))
    plan = kernel.plan(x, y.astype(x.dtype), global_size=(8, 4), local_size=(8, 2))
    results = interpret(plan)["y"], plan.run()["y"]
    assert disagreements(expressions, x[None], *results, np.zeros(len(y))) == {}


@pytest.mark.parametrize("name", WHOLE)
def test_trailing_zeros(name):
    both(name, ["ctz(a)", "ctz((T)(a << l))"], edges(name))


@pytest.mark.parametrize("scope", ["work", "sub"])
@pytest.mark.parametrize("name", ["int", "ulong", "float"])
def test_what_a_group_does_together(name, scope):
    forms = "reduce", "scan_inclusive", "scan_exclusive"
    calls = [f"{form}_{how}(a)" for form in forms for how in ("add", "min", "max")]
    calls += [f"{vote}(l {test}) != 0" for vote in ("any", "all") for test in (">= 0", "== 9")]
    calls += ["broadcast(a, 5, 1)" if scope == "work" else "broadcast(a, 5)"]
    # Sums of these floats are exact, so their order does not matter.
    x = np.r_[np.arange(20) % 7 - 2.5, np.inf, 1, 2] if name == "float" else edges(name)
    both(name, [f"{scope}_group_{call}" for call in calls], x[::-1])


def test_shuffles_and_ids():
    ids = "sub_group_id sub_group_local_id sub_group_size max_sub_group_size num_sub_groups"
    shuffles = "shuffle(a,(l*3)%8) shuffle_xor(a,5)"
    expressions = [f"get_{name}()" for name in ids.split()] + ["get_enqueued_local_size(1)", "l"]
    expressions += ["sub_group_ballot(a > 0).x"]
    expressions += [f"{by}sub_group_{call}" for by in ("", "intel_") for call in shuffles.split()]
    both("int", expressions, edges("int"))


@pytest.mark.parametrize("name", ["int", "uint", "long", "ulong"])
def test_atomics(name):
    """Each work-item has its own, so that the order cannot matter."""
    calls = [f"fetch_{how}(p, b)" for how in ["add", "sub", "or", "xor", "and", "min", "max"]]
    calls += ["exchange(p, b)", "fetch_add_explicit(p, b, memory_order_relaxed)"]
    calls += ["compare_exchange_strong(p, &hope, b)"]
    expressions = ["(atomic_store(p, b), atomic_load(p))"]
    for call in calls:
        expressions += [f"(atomic_init(p, a), atomic_{call})", "atomic_load(p)"]
    before = f"""local atomic_{name} cells[{GROUP}]; local atomic_{name} *p = cells + l;
    T b = x[(7 * i + 3) % {ITEMS}], hope = l % 2 ? a : b;"""
    both(name, [*expressions, "hope"], edges(name), before)
