"""What lanes do together: sub-groups, work-group functions, atomics and barriers."""

import numpy as np
import pytest
from interpreter.running import faults, interpret, plan, result, trace

import clkit

SYNC = "barrier(CLK_LOCAL_MEM_FENCE);"


def lanes(size):
    return f"__attribute__((intel_reqd_sub_group_size({size})))"


COLLECTIVES = {
    "reduce_add(v)": lambda v: np.full(len(v), v.sum()),
    "reduce_min(v)": lambda v: np.full(len(v), v.min()),
    "reduce_max(v)": lambda v: np.full(len(v), v.max()),
    "scan_inclusive_add(v)": np.cumsum,
    "scan_inclusive_max(v)": np.maximum.accumulate,
    "scan_exclusive_add(v)": lambda v: np.cumsum(v) - v,
    "scan_exclusive_min(v)": lambda v: np.append(np.inf, np.minimum.accumulate(v)[:-1]),
    "broadcast(v, 1)": lambda v: np.full(len(v), v[1]),
    "all(v > 2)": lambda v: np.full(len(v), (v > 2).all()),
    "any(v > 37)": lambda v: np.full(len(v), (v > 37).any()),
}


@pytest.mark.parametrize(("scope", "size"), [("sub", 3), ("sub", 8), ("sub", 32), ("work", 20)])
def test_collectives_agree_with_numpy(scope, size):
    x = np.random.default_rng(size).permutation(40)
    lines = (f"y[{n} * n + i] = {scope}_group_{call};" for n, call in enumerate(COLLECTIVES))
    body = "const float v = x[i];" + "\n".join(lines)
    got = result(body, 40, 20, x=x, before=lanes(size), size=40 * len(COLLECTIVES))
    teams = [team for group in np.split(x, 2) for team in np.split(group, range(size, 20, size))]
    want = [np.concatenate([rule(team) for team in teams]) for rule in COLLECTIVES.values()]
    assert got == np.ravel(want).tolist()


@pytest.mark.parametrize(
    ("call", "want"),
    [
        ("intel_sub_group_shuffle(v, 3 - l % 4)", [3, 2, 1, 0, 7, 6, 5, 4]),
        ("intel_sub_group_shuffle_xor((float2)(0, v), 1).y", [1, 0, 3, 2, 5, 4, 7, 6]),
        ("intel_sub_group_shuffle_down(v, v + 10, 1)", [1, 2, 3, 10, 5, 6, 7, 14]),
        ("intel_sub_group_shuffle_up(v + 10, v, 1)", [13, 0, 1, 2, 17, 4, 5, 6]),
        ("sub_group_shuffle_xor(v, 2)", [2, 3, 0, 1, 6, 7, 4, 5]),
        ("10 * get_sub_group_id() + get_sub_group_local_id()", [0, 1, 2, 3, 10, 11, 12, 13]),
        ("get_num_sub_groups() + 10 * get_sub_group_size()", [42] * 8),
        ("as_float(intel_sub_group_block_read((global const uint *)x + l))", [*range(8)]),
        ("l % 2 ? sub_group_reduce_add(v) : -1", [-1, 4, -1, 4, -1, 12, -1, 12]),
    ],
)
def test_sub_groups_of_four(call, want):
    assert result(f"const float v = x[i]; y[i] = {call};", before=lanes(4)) == want


def test_nvidias_shuffle_is_run():
    shuffle = 'asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, 0xff;" : "=f"(got) : "f"(own));'
    assert result(f"float got, own = x[i]; {shuffle} y[i] = got;", 4) == [1, 0, 3, 2]


def test_a_lane_that_is_not_there_has_no_value():
    assert faults("if (l) y[i] = sub_group_broadcast(x[i], 0);") == [("uninitialised", 3)]
    assert result("if (l < 2) y[i] = sub_group_broadcast(x[i], 1);", 4) == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("between", "other", "kinds"),
    [
        ("sub_group_barrier(CLK_LOCAL_MEM_FENCE);", "15 - l", ["race"]),
        ("sub_group_barrier(CLK_LOCAL_MEM_FENCE);", "l ^ 7", []),
        ("sub_group_barrier(CLK_GLOBAL_MEM_FENCE);", "l ^ 7", ["race"]),
        ("sub_group_reduce_add(l);", "15 - l", ["race"]),
        (SYNC, "15 - l", []),
    ],
)
def test_a_sub_groups_barrier_orders_only_its_own_lanes(between, other, kinds):
    body = f"local float t[16]; t[l] = x[i]; {between} y[i] = t[{other}];"
    assert [kind for kind, _ in faults(body, 32, 16, before=lanes(8))] == kinds


def test_one_sub_group_may_reduce_alone():
    body = f"local float t[16]; t[l] = x[i]; {SYNC}"
    body += "if (get_sub_group_id() == 0) y[i] = sub_group_reduce_add(t[l]);"
    assert result(body, 16, before=lanes(8)) == [28] * 8 + [0] * 8


@pytest.mark.parametrize(("offset", "kinds"), [(1, ["misaligned"]), (4, [])])
def test_a_block_write_needs_sixteen_bytes(offset, kinds):
    body = "const uint v = intel_sub_group_block_read((global const uint *)x + 1);"
    body += f"intel_sub_group_block_write((global uint *)y + {offset}, v);"
    assert [kind for kind, _ in faults(body, x=range(9), size=12, before=lanes(8))] == kinds


@pytest.mark.parametrize("turn", ["0", "l"])
@pytest.mark.parametrize(
    "wait",
    [
        f"if (now) {SYNC}",
        "if (now) sync();",
        "sync_if(now);",
        "int a = 1, b = 1 + sync_if(a * now);",
    ],
)
def test_all_may_reach_a_barrier_once_in_a_loop_of_uneven_length(turn, wait):
    helpers = f"void sync() {{ {SYNC} }} int sync_if(int now) {{ if (now) sync(); return now; }}"
    loop = f"for (int k = 0; k <= l; k++) {{ const int now = k == {turn}; {wait} }}"
    body = f"local float t[8]; t[l] = x[i]; {loop} y[i] = t[7 - l];"
    assert result(body, before=helpers) == [*range(8)][::-1]
    one_misses_it = body.replace("k <= l", "l && k <= l")
    assert faults(one_misses_it, before=helpers)[0][0] == "barrier-divergence"


def test_a_barrier_in_a_reductions_branch_is_one_finding():
    body = f"""local float t[8]; t[l] = x[i]; {SYNC}
    for (int s = 4; s > 0; s /= 2) if (l < s) {{ t[l] += t[l + s]; {SYNC} }}"""
    assert faults(body) == [("barrier-divergence", 4)]


def test_atomics_leave_what_they_leave_on_the_device():
    names = ["add", "sub", "min", "max", "and", "or", "xor"]
    calls = [f"atomic_{name}(y + {4 * n} + i % 4, x[i]);" for n, name in enumerate(names)]
    calls += ["z[atomic_inc(y + 28)] = 1;", "atomic_dec(y + 29);", "atomic_xchg(y + 30, 5);"]
    calls += ["atomic_add(y + 31, atomic_cmpxchg(y + 32, 0, 9) == 0);"]
    head = "kernel void k(global const int *x, global int *y, global int *z)"
    kernel = clkit.Kernel(f"{head} {{ const int i = get_global_id(0); {' '.join(calls)} }}")
    x = np.random.default_rng(0).integers(-(2**31), 2**31, 50, "i4")
    y = np.append(x[:28], np.zeros(5, "i4"))
    given = kernel.plan(x, y, np.zeros(50, "i4"), global_size=50, local_size=10)
    np.testing.assert_equal(interpret(given), given.run())


def test_lanes_take_turns_at_an_atomic_in_order_of_id():
    body = f"local int c[2]; if (l < 2) c[l] = 0; {SYNC} y[i] = atomic_add(c + l % 2, l);"
    assert result(body) == [0, 0, 0, 1, 2, 4, 6, 9]


def test_the_atomics_of_opencl_2():
    body = f"""local atomic_int c; if (l == 0) atomic_init(&c, 5); {SYNC}
    int hoped = 5; const bool won = atomic_compare_exchange_strong(&c, &hoped, 10 + l);
    atomic_fetch_add(&c, 1); {SYNC} y[i] = 1000 * won + 100 * hoped + atomic_load(&c);"""
    assert result(body, 4) == [1514, 1014, 1014, 1014]


@pytest.mark.parametrize(
    "take",
    ["while (atomic_cmpxchg(&lock, 0, 1)) {}", "while (atomic_xchg(&lock, 1));", "take(&lock);"],
)
def test_lanes_that_spin_on_a_lock_let_its_holder_go_on(take):
    body = f"""local int lock, sum; if (l == 0) lock = sum = 0; {SYNC} {take}
    y[i] = atomic_inc(&sum); atomic_xchg(&lock, 0);"""
    traced = trace(body, 32, before="void take(local int *p) { while (atomic_cmpxchg(p, 0, 1)); }")
    assert sorted(traced.result()["y"]) == [*range(32)]
    assert len(traced.accesses) < 20 * 32


def test_lanes_that_retry_an_exchange_make_few_attempts_each_and_join_again():
    add = """void add(global int *p, int by) {
        for (int old = 0, seen; (seen = atomic_cmpxchg(p, old, old + by)) != old; ) old = seen; }"""
    traced = trace("add((global int *)y + i % 2, i);\ny[2 + i] = 1;", 128, before=add, size=130)
    assert traced.result()["y"][:2].view("i4").tolist() == [sum(range(n, 128, 2)) for n in (0, 1)]
    assert len(traced.accesses) < 10 * 128
    assert traced.activity()[-1].share == 1


@pytest.mark.parametrize(
    ("body", "pattern"),
    [
        ("if (x[i] > 2) y[0] = 1;", "same-value"),
        ("if (x[i] > 2) y[0] = x[i];", None),
        ("y[0] = i < 4 ? 1 : 2;", None),
        ("y[0] += 1;", None),
        ("y[min(i, 5)] = x[min(i, 5)];", "same-value"),
        ("y[min(i, 5)] = x[min(i, 6)];", None),
        (
            "float old; do old = y[0]; while (atomic_cmpxchg((global int *)y, as_int(old), "
            "as_int(old + x[i])) != as_int(old));",
            "compare-and-swap",
        ),
    ],
)
def test_a_race_that_may_be_meant_says_which_pattern_it_is(body, pattern):
    traced = trace(body)
    (finding,) = traced.findings
    assert (finding.kind, finding.pattern) == ("race", pattern)
    assert ("Usually" in finding.cause) == (pattern is None)
    assert pattern != "compare-and-swap" or traced.result()["y"][0] == 28


def test_ids_agree_with_the_device():
    calls = [
        "global_id",
        "local_id",
        "group_id",
        "global_size",
        "local_size",
        "num_groups",
        "global_offset",
    ]
    lines = [f"*y++ = get_{call}(axis);" for call in calls]
    kernel = clkit.Kernel(f"""kernel void k(global int *y) {{
        y += 22 * (get_global_id(0) + 4 * (get_global_id(1) + 6 * get_global_id(2)));
        for (int axis = 0; axis < 3; axis++) {{ {" ".join(lines)} }}
        *y = get_work_dim(); }}""")
    for sizes in ((4, 6, 2), (2, 3, 1)), ((4, 6), (1, 2)):
        given = kernel.plan(np.zeros(22 * 48, "i4"), global_size=sizes[0], local_size=sizes[1])
        np.testing.assert_equal(interpret(given), given.run())


def test_groups_in_later_batches_have_memory_of_their_own():
    body = f"local float t[64]; t[l] = x[i]; {SYNC} y[i] = t[63 - l];"
    got = plan(body, 40_000 // 64 * 64, 64).run()
    assert np.array_equal(got["y"], got["x"].reshape(-1, 64)[:, ::-1].ravel())


LONE = f"""kernel {lanes(8)} void k(global const float *x, global float *y) {{
    local float t[16]; const int l = get_local_id(0); t[l] = x[l]; {SYNC}
    if (get_sub_group_id() == 0) y[l] = sub_group_reduce_add(t[l]);
}}"""


def test_what_a_stand_in_cannot_run_is_said_before_the_launch():
    x = np.arange(16, dtype="f4")
    given = clkit.Kernel(LONE, emulate=True).plan(x, 0 * x, global_size=16, local_size=16)
    with pytest.raises(clkit.Unsupported, match=r"<source>:3: only some of a work-group reach"):
        given.run()
    traced = clkit.trace(given)
    assert traced.findings == []
    assert traced.result()["y"].tolist() == interpret(given)["y"].tolist() == [28] * 8 + [0] * 8


def test_collectives_agree_with_the_devices_own_or_its_stand_ins():
    calls = [call for call in COLLECTIVES if call.startswith(("reduce", "broadcast"))]
    calls = [f"sub_group_{call}" for call in (*calls, "scan_exclusive_add(v)", "any(v > 9) != 0")]
    calls += [f"intel_sub_group_shuffle{form}" for form in ("_xor(v, 3)", "_up(-v, v, 2)")]
    lines = " ".join(f"y[{16 * n} + i] = {call};" for n, call in enumerate(calls))
    head = f"kernel {lanes(8)} void k(global const int *x, global int *y)"
    text = f"{head} {{ const int i = get_global_id(0), v = x[i]; {lines} }}"
    x, y = np.random.default_rng(0).permutation(16).astype("i4"), np.zeros(16 * len(calls), "i4")
    given = clkit.Kernel(text, vendor="cldnn").plan(x, y, global_size=16, local_size=8)
    np.testing.assert_equal(interpret(given), given.run())
