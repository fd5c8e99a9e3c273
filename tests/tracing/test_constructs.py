"""Every way to reach memory is recorded exactly, or refused by name and line."""

import re
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import clkit
from clkit.runtime.plan import Launch
from clkit.source import Source

FOLDER = Path(__file__).parent
SOURCE = Source.from_file(FOLDER / "constructs.cl")


def listed_accesses():
    listed, kernel = {}, None
    for name in ("constructs.cl", "constructs.h"):
        for number, line in enumerate((FOLDER / name).read_text().splitlines(), start=1):
            kernel = match[1] if (match := re.match(r"KERNEL\((\w+)\)", line)) else kernel
            if match := re.search(r" // ([\w, ]*)=> (.*)", line):
                for owner in re.findall(r"\w+", match[1]) or [kernel]:
                    listed.setdefault(owner, []).extend(
                        (name, number, a) for a in match[2].split(", ")
                    )
    return listed


LISTED = listed_accesses()


def plan(source, entry):
    layout, values = clkit.Layout.plain((64,)), np.arange(64, dtype="f4")
    buffers = (
        clkit.Buffer("x", "input", "f4", layout, values),
        clkit.Buffer("y", "inout", "f4", layout, values + 100),
    )
    launch = Launch(source, entry, ("x", "y", np.int32(1)), (1,), (1,))
    return clkit.Plan(buffers, (launch,), clkit.current_device())


@pytest.mark.parametrize("entry", LISTED)
def test_accesses_are_exactly_those_listed_and_the_result_is_unchanged(entry):
    trace = clkit.trace(plan(SOURCE, entry))
    recorded = [
        (
            Path(a["file"]).name,
            a["line"],
            f"{'rw'[int(a['write'])]} {a['buffer']} {a['offset']}:{a['size']}",
        )
        for a in trace.accesses
    ]
    assert sorted(recorded) == sorted(LISTED[entry])
    assert trace.findings == []
    # What lies in the padding of a 3-vector is not defined.
    defined = ~np.isin(np.arange(64), {"vectors": [23], "vector_functions": [13]}.get(entry, []))
    assert trace.result()["y"][defined].tobytes() == trace.plan.run()["y"][defined].tobytes()


REFUSED = """\
#define KERNEL(name) kernel void name(global const float *x, global float *y, int one)
static void copy(global float *y, global const float *x) { __builtin_memset(y, 0, 4); }
KERNEL(assembly) { __asm__ volatile(""); }
KERNEL(unknown_function) { copy(y, x); }
KERNEL(by_type) { y[0] = _Generic(one, int: 1, default: 2); }
KERNEL(jump_out) { while (one) y[0] = ({ if (one) break; 1; }); }
constant sampler_t nearest = CLK_FILTER_NEAREST | CLK_ADDRESS_NONE | CLK_NORMALIZED_COORDS_FALSE;
KERNEL(innocent) { y[0] = x[0]; }
"""


@cache
def refused_source():
    return Source(REFUSED, "refused.cl")


@pytest.mark.parametrize(
    ("entry", "line", "words"),
    [
        ("assembly", 3, "inline assembly"),
        ("unknown_function", 2, "__builtin_memset"),
        ("by_type", 5, "_Generic"),
        ("jump_out", 6, "a break inside a statement expression"),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name_and_line(entry, line, words):
    with pytest.raises(clkit.Unsupported, match=rf"refused\.cl:{line}: .*{re.escape(words)}"):
        clkit.trace(plan(refused_source(), entry))


def test_a_refusal_does_not_touch_the_other_kernels_of_a_file():
    assert len(clkit.trace(plan(refused_source(), "innocent")).accesses) == 2


def test_source_that_does_not_build_gets_the_compilers_message():
    broken = Source("kernel void k(global float *x, global float *y, int one) {\n y[0] = z; }")
    with pytest.raises(clkit.BuildError, match=r"<source>:2: error: .*undeclared"):
        clkit.trace(plan(broken, "k"))


def test_a_malformed_directive_gets_the_compilers_message():
    with pytest.raises(clkit.BuildError, match=r"<source>:1: error"):
        clkit.trace(plan(Source("#define F(a,)\nkernel void k() {}"), "k"))


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ("-cl-std=CL1.1", "kernel void k(global int *y) { y[get_global_id(0)] = 1; }"),
        ("", "constant sampler_t s = CLK_FILTER_NEAREST | CLK_ADDRESS_NONE; "
         "kernel void k(global int *y) { y[get_global_id(0)] = 1; }"),
        ("", "__kernel_exec(4, int) void k(global int *y) { y[get_global_id(0)] = 1; }"),
        ("", "kernel void k(global int *y) { local int t[FLT_MANT_DIG]; const int l = "
         "get_local_id(0); t[20 + l] = 1; y[l] = t[20 + l]; }"),
        ("-cl-std=CL3.0", "kernel void k(global atomic_int *y) { work_group_barrier("
         "CLK_GLOBAL_MEM_FENCE); atomic_fetch_add_explicit(y + get_global_linear_id(), 1, "
         "memory_order_relaxed, memory_scope_work_group); }"),
    ],
)  # fmt: skip
def test_other_dialects_are_traced(options, text):
    plan = clkit.Kernel(text, options=options).plan(np.zeros(4, "i4"), global_size=4, local_size=4)
    trace = clkit.trace(plan)
    assert (trace.findings, trace.result()["y"].tolist()) == ([], [1] * 4)


@pytest.mark.parametrize(
    "declaration",
    [
        "global int n[2];",
        "int n[2];",
        "static global int n[2];",
        "extern global int n[]; global int n[2];",
        "global int n[2]; extern global int n[2];",
        "global int n[2] = {0};",
    ],
)
def test_a_program_scope_variable_starts_at_zero(declaration):
    text = declaration + "kernel void k(global int *y) { n[1] += 5; y[0] = n[0]; y[1] = n[1]; }"
    kernel = clkit.Kernel(text, options="-cl-std=CL2.0")
    trace = clkit.trace(kernel.plan(np.ones(2, "i4"), global_size=1, device="interpreter"))
    assert (trace.findings, trace.result()["y"].tolist()) == ([], [0, 5])
