"""Functions that no device here has, against what their specifications say."""

import numpy as np
import pytest

import clkit
from clkit.runtime.devices.device import INTERPRETER
from clkit.source.text import Source

WORDS = np.r_[np.random.default_rng(0).integers(0, 2**32, 13), 0, 2**32 - 1, 0x80808080]
A, B = np.uint32(WORDS), np.uint32(WORDS[::-1] ^ 0x7F7F7F7F)
LANE = np.arange(16) % 8


def each(expression, test="true"):
    """For 16 work-items in two sub-groups. The run that follows values must agree."""
    text = f"""kernel void k(global const uint *as, global const uint *bs, global long *y) {{
        const uint i = get_global_id(0), a = as[i], b = bs[i], l = get_sub_group_local_id();
        if ({test}) y[i] = {expression};
    }}"""
    arrays = {"as": A, "bs": B, "y": np.full(16, -1)}
    plain = clkit.Layout.plain((16,))
    buffers = tuple(clkit.Buffer(n, "inout", x.dtype, plain, x) for n, x in arrays.items())
    launch = clkit.Launch(Source(text), "k", tuple(arrays), (16,), (16,), sub_group_size=8)
    trace = clkit.trace(clkit.Plan(buffers, (launch,), INTERPRETER))
    assert not trace.findings and trace.why(15).steps[-1].value == trace.result()["y"][15]
    return trace.result()["y"].tolist()


def dot(first, second):
    return (np.int64(A.view(first)) * B.view(second)).reshape(16, -1).sum(axis=1)


@pytest.mark.parametrize(
    ("expression", "want"),
    [
        ("dot(as_char4(a), as_uchar4(b))", dot("i1", "u1")),
        ("dot_4x8packed_us_int(a, b)", dot("u1", "i1")),
        ("dot_acc_sat_4x8packed_ss_int(a, b, INT_MAX)", dot("i1", "i1").clip(max=0) + 2**31 - 1),
        ("dot_acc_sat(as_uchar4(a), as_uchar4(b), 5u)", dot("u1", "u1") + 5),
        ("arm_dot(as_char4(a), as_char4(b))", dot("i1", "i1")),
        ("arm_dot_acc(as_ushort2(a), as_ushort2(b), a)", (dot("u2", "u2") + A) % 2**32),
        ("qcom_dot8_acc(a, b, INT_MIN)", dot("i1", "u1").clip(min=0) - 2**31),
        ("qcom_udot8_acc(a, b, -3)", dot("u1", "u1") - 3),
    ],
)
def test_dot_products(expression, want):
    assert each(expression) == want.tolist()


@pytest.mark.parametrize(
    ("expression", "want"),
    [
        ("sub_group_ballot(i % 3 == 0).x", np.repeat([0b01001001, 0b10010010], 8)),
        ("sub_group_ballot_bit_count((uint4)(-1))", np.full(16, 8)),
        ("sub_group_ballot_exclusive_scan(sub_group_ballot(l % 2))", LANE // 2),
        ("sub_group_ballot_inclusive_scan(sub_group_ballot(l % 2))", (LANE + 1) // 2),
        ("sub_group_inverse_ballot((uint4)(6, 0, 0, 0))", np.isin(LANE, (1, 2))),
        ("sub_group_ballot_bit_extract((uint4)(a, 0, 0, 0), 3)", A >> 3 & 1),
        ("sub_group_ballot_find_lsb(get_sub_group_ge_mask())", LANE),
        ("sub_group_ballot_find_msb(get_sub_group_le_mask())", LANE),
        ("sub_group_clustered_reduce_add((ulong)a, 4)", A.reshape(4, 4).sum(1).repeat(4)),
        ("sub_group_non_uniform_scan_exclusive_logical_and(l < 2 ? 2 << l : 0)", LANE < 3),
        ("sub_group_non_uniform_all_equal(min(i, 7u))", np.arange(16) >= 8),
    ],
)
def test_what_a_sub_group_does_together(expression, want):
    assert each(expression) == np.int64(want).tolist()


def test_only_the_active_lanes_take_part():
    assert each("sub_group_broadcast_first(i)", "l > 5") == [*[-1] * 6, 6, 6, *[-1] * 6, 14, 14]
    assert each("sub_group_ballot(1).x", "l > 5")[6:8] == [0b11000000] * 2
