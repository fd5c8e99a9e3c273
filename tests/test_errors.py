"""Common slips get a clkit.Error that says what to do, and is of Python's usual class."""

import subprocess
import sys
from collections import namedtuple
from pathlib import Path

import numpy as np
import pytest
from runtime.kernels import floats, kernel

import clkit
from clkit import ops
from clkit.course.resnet import ResNet18


class Parameter:
    """As torch.nn.Parameter answers NumPy."""

    def __array__(self, *_, **__):
        raise RuntimeError("Can't call numpy() on Tensor that requires grad. Use tensor.detach()")


def plan():
    return kernel("add").plan(floats(0), 1, global_size=1)


HUGE = [(0, 2**20), (0, 2**25)]
SLIPS = {
    "pack": (lambda: clkit.Layout("nchw", (1, 1, 1, 1)).pack(Parameter()), RuntimeError, "detach"),
    "operand": (lambda: ops.matmul(Parameter(), [[1]]), ValueError, "detach"),
    "weights": (
        lambda: ResNet18(ResNet18.seeded().weights | {"conv1.weight": Parameter()}),
        RuntimeError,
        "detach",
    ),
    "coverage": (lambda: clkit.trace(plan()).coverage["nothing"], KeyError, "^There is no .*: y"),
    "variants": (lambda: ops.matmul.variants["fast"], KeyError, "naive, coalesced"),
    "sources": (lambda: plan().sources["sum"], KeyError, "names are: add"),
    "call": (lambda: kernel("add")(floats(0), 1), TypeError, "needs global_size="),
    "plan": (lambda: kernel("add").plan(floats(0), 1), TypeError, "needs global_size="),
    "check": (
        lambda: clkit.check(kernel("add")(floats(0), 1, global_size=1), [1]),
        ValueError,
        "is a Run.*in place",
    ),
    "huge": (
        lambda: clkit.Layout("ab", (1, 1), margins=HUGE).pack(floats([1])),
        MemoryError,
        "GiB, which does not fit",
    ),
    "huge mask": (
        lambda: clkit.Layout("ab", (1, 1), margins=HUGE).padding_mask(),
        MemoryError,
        "GiB, which does not fit",
    ),
}


@pytest.mark.parametrize(("slip", "kind", "message"), SLIPS.values(), ids=SLIPS)
def test_a_slip_is_explained(slip, kind, message):
    with pytest.raises(kind, match=message) as caught:
        slip()
    assert isinstance(caught.value, clkit.Error)


STRUCTS = """
typedef struct { float lo, hi; } Range;
typedef struct { Range x, y; } Box;
kernel void widths(global const Range *r, Range one, Box box, float2 p, global float *out)
{
    out[0] = r[0].hi - r[0].lo;
    out[1] = one.hi - one.lo;
    out[2] = box.y.hi - box.y.lo;
    out[3] = p.y - p.x;
}
"""


def record(*names):
    return np.array([(1, 3)], [(name, "f4") for name in names])


def box(*names):
    return np.array(((1, 3), (1, 3)), [(side, record(*names).dtype) for side in "xy"])


def test_fields_in_another_order_are_refused():
    widths, out = clkit.Kernel(STRUCTS), np.zeros(4, "float32")
    right = [record("lo", "hi"), record("f0", "f1")[0], box("lo", "hi"), record("x", "y")[0]]
    wrong = [record("hi", "lo"), record("HI", "LO")[0], box("hi", "lo"), record("y", "x")[0]]
    widths(*right, out, global_size=1)
    assert out.tolist() == [2, 2, 2, 2]
    wrong = [*enumerate(wrong), (0, record("hi", "lo")[["lo", "hi"]])]
    wrong += [(1, record("lo", "hi")[["hi", "lo"]][0]), (1, namedtuple("Range", "hi lo")(3, 1))]
    for place, swapped in wrong:
        with pytest.raises(clkit.ArgumentError, match=r"(?i)in the order (hi, lo|y, x)"):
            widths(*right[:place], swapped, *right[place + 1 :], out, global_size=1)


def test_names_that_only_look_alike_are_taken():
    source = """typedef struct { int n, N; } Sizes;
    kernel void area(global const float4 *box, Sizes s, global float *y) { *y = box->z * s.N; }"""
    box, y = np.array([(1, 2, 3, 4)], [(name, "f4") for name in "xywh"]), floats(0)
    clkit.Kernel(source)(box, np.array((5, 7), [("n", "i4"), ("N", "i4")]), y, global_size=1)
    assert y == 21


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_benchmarks_table_prints_on_any_console(monkeypatch, encoding):
    monkeypatch.setenv("PYTHONIOENCODING", encoding)
    saved = Path(__file__).parent / "released" / "d84c1bf" / "benchmark.json"
    command = [sys.executable, "-m", "clkit", "bench", "--show", saved]
    shown = subprocess.check_output(command, cwd=Path(clkit.__file__).parents[1]).decode(encoding)
    assert "32->96" in shown and "speed-up" in shown and "?" not in shown
