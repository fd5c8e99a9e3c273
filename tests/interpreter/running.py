"""Short ways to run a few lines of OpenCL C on the interpreter."""

import os
import subprocess
import sys

import numpy as np

import clkit
from clkit.runtime.devices.device import INTERPRETER
from clkit.runtime.devices.selection import using

HEAD = """kernel void k(global const float *x, global float *y, int n) {
    const int i = get_global_id(0), l = get_local_id(0);
"""


def interpret(plan):
    return plan.run("interpreter")


def plan(body, items=8, group=None, *, x=None, before="", size=None, **settings):
    """The body starts on line 3. By default x counts from 0, y is zeros, and n is `items`."""
    x = np.arange(items, dtype="f4") if x is None else np.float32(x)
    with using(INTERPRETER):
        kernel = clkit.Kernel(f"{before} {HEAD}{body}\n}}", "k", options="-w")
        y = np.zeros(size or items, "f4")
        return kernel.plan(x, y, items, global_size=items, local_size=group or items, **settings)


def trace(*arguments, **settings):
    return clkit.trace(plan(*arguments, **settings))


def faults(*arguments, **settings):
    return [(finding.kind, finding.line) for finding in trace(*arguments, **settings).findings]


def result(*arguments, **settings):
    traced = trace(*arguments, **settings)
    assert traced.findings == []
    return traced.result()["y"].tolist()


def without_a_platform(script):
    """Run Python in a process whose OpenCL loader lists nothing."""
    environment = {name: value for name, value in os.environ.items() if name != "CLKIT_DEVICE"}
    script = f"import pyopencl; pyopencl.get_platforms = list\n{script}"
    run = subprocess.run(
        [sys.executable], input=script, capture_output=True, text=True, env=environment
    )
    assert run.returncode == 0, run.stderr
    return run
