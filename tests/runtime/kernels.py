"""A few kernels that many tests share, since every new one costs a compilation."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

import clkit

SOURCE = """
typedef float real;

kernel void scale(global const float *x, global float *y, real a)
{
    y[get_global_id(0)] = a * x[get_global_id(0)];
}

kernel void add(global float *y, int n)
{
    y[get_global_id(0)] += n;
}

kernel void add_both(global float *y, global float *z)
{
    y[get_global_id(0)] += 1;
    z[get_global_id(0)] += 1;
}

kernel void poke(global float *x, global float *y, long index)
{
    x[0] = 7;
    y[index] = 7;
}

kernel void spin(global volatile float *y)
{
    y[1] = 7;
    while (y[0] > 0) {}
}

kernel void greet(global const float *x)
{
    printf("x is %.1f, ½\\n", x[get_global_id(0)]);
}
"""
FAR = 2**44  # An index at which no memory is mapped.


@cache
def kernel(name):
    return clkit.Kernel(SOURCE, name)


def floats(*values):
    return np.array(values, "float32")


def assert_a_kernel_runs():
    y = floats(0, 0, 0, 0)
    kernel("scale")(floats(1, 2, 3, 4), y, 2, global_size=4)
    assert y.tolist() == [2, 4, 6, 8]


TESTS = Path(__file__).parents[1]


def start(code, **environment):
    path = os.pathsep.join(map(str, (TESTS.parent, TESTS, *sys.path)))
    return subprocess.Popen(
        [sys.executable, "-c", f"from runtime.kernels import *\n{code}"],
        env=os.environ | {"PYTHONPATH": path} | {n: str(v) for n, v in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process):
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0, output
    return output


def run_script(code, **environment):
    """Run it in a fresh Python that has this module's names, and return what it printed."""
    return finish(start(code, **environment))
