"""Why an element has its value, where a NaN began, and private values that nothing set."""

from dataclasses import replace

import numpy as np
import pytest
from interpreter.running import faults, plan, trace

import clkit
from clkit import ops
from clkit.tracing.values import replays

SYNC = "barrier(CLK_LOCAL_MEM_FENCE);"


def test_why_tells_the_value_the_store_and_the_steps():
    why = trace("const float twice = 2 * x[7 - i];\ny[i] = twice + 1;").why(2)
    assert (why.buffer, why.element, why.value, why.line, why.item) == ("y", (2,), 11, 4, 2)
    assert why.inputs == {"x": [(5,)]}
    assert [(s.line, s.action, s.expression, s.element, s.value) for s in why.steps] == [
        (3, "read", "x[7 - i]", "x[5]", 5),
        (3, "compute", "2 * x[7 - i]", None, 10),
        (4, "compute", "twice + 1", None, 11),
        (4, "write", "y[i]", "y[2]", 11),
    ]
    assert "y[2] is 11. Work-item 2 stored it at <source>:4." in repr(why)


@pytest.mark.parametrize(
    ("body", "sources"),
    [
        (f"local float t[8]; t[l] = x[i]; {SYNC} y[i] = t[7 - l];", [6]),
        ("y[i] = intel_sub_group_shuffle(x[i], l ^ 2);", [3]),
        ("y[i] = sub_group_scan_inclusive_add(x[i]);", [0, 1]),
        ("y[i] = (vload4(0, x).wzyx * 2).y;", [2]),
        ("y[i] = dot(vload2(1, x), (float2)1);", [2, 3]),
        ("y[i] = shuffle(vload4(1, x), (uint2)(l, 0)).x;", [5]),
        ("float4 v = 0; v.yz = vload2(2, x); y[i] = as_int4(v).z;", [5]),
        ("struct { float a, b; } s = {x[3], x[4]}, t = s; y[i] = t.b;", [4]),
        ("y[i] = l % 2 ? x[2] : x[3];", [2]),
        ("y[i] = x[(int)x[4] + 1];", [5]),
        ("y[i] = x[0]; y[i] = x[7];", [7]),
        ("y[i] = 4;", []),
        ("y[i] = cross(vload4(0, x), vload4(1, x)).x;", [1, 2, 5, 6]),
        ("y[i] = cross(vload4(0, x), vload4(1, x)).w;", []),
        ("y[i] = as_float2(as_ulong(vload2(1, x))).y;", [3]),
        ("y[i] = as_float4(*(global const ulong2 *)x).z;", [2]),
        ("union { ulong u; float f[2]; } b; b.u = ((global ulong *)x)[2]; y[i] = b.f[1];", [5]),
        ("if (l < 4) ((global ulong *)y)[i] = ((global const ulong *)x)[3 - i];", [7]),
        ("y[i] = as_float2(as_ulong(vload2(1, x)) + 1).y;", [2, 3]),
        (f"local int c; if (!l) c = 0; {SYNC} if (l > 4) atomic_add(&c, (int)x[i]);"
         f"{SYNC} y[i] = c;", [5, 6, 7]),
        ("local float t[4]; event_t e = async_work_group_strided_copy(t, x, 4, 2, 0); "
         "wait_group_events(1, &e); y[i] = t[l % 4];", [2]),
    ],
)  # fmt: skip
def test_inputs_are_followed_through(body, sources):
    assert trace(body).why(1).inputs == ({"x": [(n,) for n in sources]} if sources else {})


@pytest.mark.parametrize(
    "variant",
    ["naive", "local_tiles", "register_tiles", pytest.param("tuned", marks=pytest.mark.slow)],
)
def test_a_product_comes_from_a_row_and_a_column(variant):
    arguments = ops.matmul.example(rows=9, columns=20, depth=18)
    why = clkit.trace(ops.matmul.plan(**arguments, variant=variant)).why((3, 17))
    assert why.inputs["a"] == [(3, k) for k in range(18)]
    assert why.inputs["b"] == [(k, 17) for k in range(18)]


def test_inputs_are_logical_and_are_followed_through_earlier_launches():
    sizes = {"batch": 2, "channels": 5, "filters": 6, "height": 3, "width": 4}
    given = ops.conv1x1.plan(**ops.conv1x1.example(**sizes), variant="packed_gemm")
    why = clkit.trace(given).why((1, 4, 2, 3))
    assert (why.inputs["x"], why.inputs["bias"]) == ([(1, c, 2, 3) for c in range(5)], [(4,)])
    assert {filter_ for _, filter_ in why.inputs["w"]} == {4}  # The plan holds w transposed.
    assert {step.launch for step in why.steps} == {0, 1, 2}


def test_groups_that_pass_values_to_each_other_are_followed_together():
    why = trace("atomic_add((global int *)y, (int)x[i]);", 8, 2).why(0)
    assert why.inputs == {"x": [(n,) for n in range(8)], "y": [(0,)]}


def test_only_the_writers_group_is_run_again():
    traced = trace("y[i] = x[n - 1 - i];", 64_000, 64)
    why = traced.why(63_000)
    assert (why.item, why.inputs) == (63_000, {"x": [(999,)]})
    assert why._behind[0][0].places.tolist() == [63_000 // 64]


def test_why_refuses_what_it_cannot_answer(monkeypatch):
    traced = trace("if (i) for (int k = 0; k < 100; k++) y[i] += x[i];")
    with pytest.raises(clkit.ArgumentError, match=r"No traced work-item wrote y\[0\]"):
        traced.why(0)
    with pytest.raises(clkit.ArgumentError, match="8"):
        traced.why(8)
    monkeypatch.setattr(replays, "MAX_STATEMENTS", 100)
    monkeypatch.setattr(replays, "Execution", None)  # The refusal comes before any run.
    with pytest.raises(clkit.Unsupported, match=r"through 100 statements.*would take 304"):
        traced.why(1)


def test_a_nan_is_followed_to_the_operation_that_made_it():
    traced = trace("const float root = sqrt(x[i] + 1.5f);\ny[i] = 2 * root;", 3, x=[0, -2, 1])
    origin = traced.nan_origin
    assert (origin.line, origin.expression, origin.item) == (3, "sqrt(x[i] + 1.5f)", 1)
    assert (origin.operands, origin.buffer, origin.element) == ((-0.5,), "y", (1,))
    assert traced.findings == []
    assert "makes NaN from -0.5" in repr(traced)
    assert "makes NaN from -0.5" in traced.html()
    assert "nan_origin" in repr(clkit.check(traced.result()["y"], 0))


@pytest.mark.parametrize(
    "store",
    [
        "y[i] = as_float(as_int(a) & 0x7fffffff);",
        "int old; do old = *(global int *)y; while (atomic_cmpxchg((global int *)y, old, "
        "as_int(as_float(old) + a)) != old);",
    ],
)
def test_a_nan_is_followed_through_an_integers_bits(store):
    origin = trace(f"const float a = sqrt(x[i] - 1);\n{store}").nan_origin
    assert (origin.line, origin.item, origin.operands) == (3, 0, (-1,))


def test_a_function_that_returns_nothing_on_some_path():
    helper = "float f(int l) { if (l < 4) return 1; }"
    (finding,) = trace("y[i] = f(l);", before=helper).findings
    assert (finding.kind, finding.items.tolist()) == ("uninitialised", [4, 5, 6, 7])
    assert "leaves the function without a value" in finding.message
    assert faults("const float v = f(l); if (l < 4) y[i] = v;", before=helper) == []


def test_a_softmax_that_overflows():
    body = "float sum = 0;\nfor (int k = 0; k < n; k++) sum += exp(x[k]);\ny[i] = exp(x[i]) / sum;"
    origin = trace(body, 3, x=[1, 100, 2]).nan_origin
    assert (origin.line, origin.item, origin.operands) == (5, 1, (np.inf, np.inf))
    assert (origin.infinity.expression, origin.infinity.operands) == ("exp(x[i])", (100,))


def test_a_nan_from_an_input_or_an_earlier_launch():
    origin = trace("y[i] = x[1 - i] * 0;", 2, x=[np.nan, 1]).nan_origin
    assert (origin.source, origin.operands, origin.element) == ("x[0]", (), (1,))
    first, second = plan("y[i] = log(x[i] - 1);"), plan("\ny[i] += 1;")
    origin = clkit.trace(replace(first, launches=first.launches + second.launches)).nan_origin
    assert (origin.launch, origin.line, origin.operands) == (0, 3, (-1,))


def test_a_nan_that_reaches_no_output_or_was_never_written_has_no_origin():
    assert trace("y[i] = sqrt((float2)(x[i], -1)).x;").nan_origin is None
    arguments = ops.matmul.example(rows=40, columns=40)
    given = ops.matmul.plan(**arguments, variant="local_tiles")
    assert clkit.trace(given, groups=[0]).nan_origin is None


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("float a[4]; a[1] = 1;\ny[i] = a[0] + a[1];", "reads a[0] before anything has set it"),
        ("float sum;\nsum += x[i];\ny[i] = sum;", "reaches y[0] on line 5"),
        ("float v; if (l != 3) v = 1;\ny[i] = v;", "work-item 3 reads v"),
        ("int k;\nif (k > 0) y[i] = 1;", "decides the branch `k > 0`"),
        ("\nfloat s = s + 1; y[i] = s;", "reads s"),
        ("int c;\ny[i] = select(1.0f, 2.0f, c);", "reaches y[0]"),
        ("int4 c;\ny[i] = (c ? (float4)1 : (float4)2).x;", "reaches y[0]"),
        ("int c;\ny[i] = sub_group_broadcast(x[i], c);", "is part of an address"),
        ("int k;\ny[i] = x[k];", "is part of an address"),
        ("float4 v; v.x = 1;\ny[i] = (v * 2).y;", "reaches y[0]"),
        (f"local float t[8]; float v;\nt[l] = v; {SYNC} y[i] = t[7 - l];", "reaches y["),
        ("for (int k = 0; k < 2; k++) { float v; if (!k) v = 1;\ny[i] = v; }", "reads v"),
    ],
)
def test_an_unset_private_value_is_a_finding_once_it_matters(body, words):
    (finding,) = trace(body).findings
    assert (finding.kind, finding.line) == ("uninitialised", 4)
    assert words in finding.message


@pytest.mark.parametrize(
    "body",
    [
        "float4 v; v.x = 1; y[i] = (v * 2).x;",
        "int2 c; c.x = 0; y[i] = (c ? (float2)1 : (float2)2).x;",
        "float unused; float copy = unused; y[i] = 1;",
        "float v; if (l % 2) v = 1; y[i] = l % 2 ? v : 0;",
        "struct S { char c; float f; } s; s.c = 1; s.f = 2; if (!i) *(global struct S *)y = s;",
        "float a[4] = {1}; y[i] = a[3];",
    ],
)
def test_one_that_does_not_matter_is_none(body):
    assert faults(body) == []


@pytest.mark.parametrize(
    ("body", "size", "kind", "words"),
    [
        ("*(global float3 *)(y + 4 * i) = 1;", 7, "out-of-bounds", "takes the room of four"),
        ("length(*(global const float3 *)(y + 4));", 7, "out-of-bounds", "16 bytes"),
        ("local float t[16]; ((local float4 *)t)[l] = 1;", 8, "misaligned", "aligned only to 4"),
        ("y[i] = x[1L << 46];", 8, "out-of-bounds", "but x has 2 elements"),
        ("y[i] = *(x + ((size_t)(l + 1) << 46));", 8, "out-of-bounds", "but x has 2 elements"),
        ("local int s[4][4]; s[0][l + 3] = 1;", 8, "out-of-bounds", "index 4 in a row of s"),
        ("float a[2] = {0}, *p = a; y[i] = p[l + 1];", 8, "out-of-bounds", "private array a"),
    ],
)  # fmt: skip
def test_a_fault_that_lands_inside_some_memory(body, size, kind, words):
    finding = trace(body, 2, size=size).findings[0]
    assert (finding.kind, finding.line) == (kind, 3)
    assert words in repr(finding)


def test_a_local_array_that_is_declared_aligned_may_be_cast():
    assert (
        faults("local float t[16] __attribute__((aligned(16))); ((local float4 *)t)[l] = 1;", 2)
        == []
    )


def test_writes_to_components_of_one_vector_get_a_note():
    traced = trace("global int4 *v = (global int4 *)y; if (i) v->x++; else v->y++;", 2, 1, size=4)
    assert traced.findings == []
    assert "write components of one vector of y" in traced.notes[0]
    assert trace("((global int2 *)y)[i].x++;", 2, 1, size=4).notes == ()


@pytest.mark.parametrize(
    ("body", "name", "words"),
    [
        ("float sum, spare; spare += 1; LOOP sum += x[k % 8]; y[i] = sum;", "sum", "y[0] changes"),
        ("float a[2]; a[1] = 0; LOOP a[k % 2] += 1; y[i] = a[0];", "a", "y[0] changes"),
        ("float low; LOOP low = fmin(low, 1); y[i] = low;", "low", "y[0] changes"),
        ("int done; LOOP if (done) break;", "done", "the kernel takes another path"),
        ("float spare; LOOP spare += 1; y[i] = 1;", None, "changed no output and no branch"),
    ],
)
def test_unset_values_in_a_run_too_long_to_follow(body, name, words, monkeypatch):
    monkeypatch.setattr(replays, "MAX_STATEMENTS", 100)
    traced = trace(body.replace("LOOP", "for (int k = 0; k < 200; k++)"), 1, x=range(8))
    found = [(finding.kind, finding.buffer) for finding in traced.findings]
    assert found == [("uninitialised", name)] * bool(name)
    assert words in repr(traced)


def test_a_structs_padding_is_not_an_unset_value():
    traced = trace("struct { char c; float f; } s, t; s.c = s.f = 1; t = s; y[i] = t.f;")
    assert not traced._logs[0].record.doubtful_lanes


def test_contraction_is_off_only_as_far_as_its_pragma_reaches():
    near_one, term = 1 + 2.0**-12, "x[0] * x[0] - x[1];"
    off, on = (f"\n#pragma OPENCL FP_CONTRACT {state}\n" for state in ("OFF", "ON"))
    before = f"{off} float f(global const float *x) {{ return {term} }} {on}"
    body = f"y[0] = f(x); y[1] = {term} {{ /* }} */ {off} y[2] = {term}\n}}\ny[3] = {term}"
    traced = trace(body, 1, x=[near_one, 1 + 2.0**-11], size=4, before=before)
    assert traced.result()["y"].tolist() == [0, 2.0**-24] * 2
