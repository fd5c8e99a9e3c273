"""Record, on a GPU, the sweeps that the lessons draw beside a student's own.

python scripts/record_sweeps.py [NAME ...] [--into FOLDER]

The kernels and the functions that plan them are read from the lessons. Only the sizes are larger.
"""

import argparse
import ast
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

import clkit
from clkit import ops

ROOT = Path(__file__).parents[1]
BRIEFLY: Any = {"repeats": 15, "progress": False}


def lesson(name: str) -> SimpleNamespace:
    """The kernels and the functions that a lesson defines."""
    names: dict[str, Any] = {"np": np, "clkit": clkit}
    for cell in json.loads((ROOT / "notebooks" / name).read_text("utf-8"))["cells"]:
        text = "".join(cell["source"]) * (cell["cell_type"] == "code")
        if text.startswith("%%opencl"):
            options, _, source = text.removeprefix("%%opencl").partition("\n")
            for entry in (part.partition("(")[0] for part in source.split("kernel void ")[1:]):
                names[entry] = clkit.Kernel(source, entry, options=options)
        elif not text.startswith("%"):
            functions: Any = [one for one in ast.parse(text).body if type(one) is ast.FunctionDef]
            exec(compile(ast.Module(functions, []), name, "exec"), names)
    return SimpleNamespace(**names)


def transposes() -> clkit.Sweep:
    it = lesson("03_coalescing.ipynb")
    x = np.random.default_rng(0).standard_normal((4096, 4096), np.float32)
    padded, turned = clkit.Kernel(it.tiled.source, defines={"PITCH": 33}), {"y": x.T.copy()}
    plans = {
        "copy": lambda: (it.moving(it.copy, x), {"y": x}),
        "transpose": lambda: (it.moving(it.transpose, x), turned),
        "tiled": lambda: (it.moving(it.tiled, x, 4), turned),
        "tiled, pitch 33": lambda: (it.moving(padded, x, 4), turned),
    }
    return clkit.sweep(plans, **BRIEFLY)


def inside(function: str, sizes: list[int], **settings: Any) -> clkit.Sweep:
    subject = getattr(lesson("03b_inside_a_gpu.ipynb"), function)
    return clkit.sweep(subject, sizes, **settings, **BRIEFLY)


def operation(op: Any, sizes: list[int], variants: Any = None, **settings: Any) -> clkit.Sweep:
    return clkit.sweep(op, sizes, variants, **settings, **BRIEFLY)


RUNGS = ["naive", "coalesced", "local_tiles", "register_tiles", "vectorised", "tuned"]
LARGE = [256, 512, 1024, 2048, 4096]
PRECISIONS = {
    "float32": {"variant": "tuned"},
    "TF32": {"variant": "tuned", "precision": "tf32"},
    "float16": {"variant": "tuned", "dtype": "float16"},
}
PIXELS = {"batch": 8, "height": 28, "width": 56}
TYPES = {f"tuned, {kind}": {"variant": "tuned", "dtype": kind} for kind in ("float32", "float16")}
SWEEPS: dict[str, Callable[[], clkit.Sweep]] = {
    "transpose": transposes,
    "divergence": lambda: inside("long_paths", [1, 4, 16, 32, 64, 128], items=2**20),
    "latency": lambda: inside("walking", [4**power for power in range(8)]),
    "occupancy": lambda: inside("laden", [1, 2, 4, 8, 16, 32], items=2**18),
    "matmul": lambda: operation(ops.matmul, [50, 100, 200, 400, 1000, 2000], RUNGS),
    "pipelining": lambda: operation(ops.matmul, LARGE, [*RUNGS[3:5], "double_buffered", "panels"]),
    "precisions": lambda: operation(ops.matmul, LARGE, PRECISIONS),
    "conv1x1": lambda: operation(
        ops.conv1x1, [16, 32, 64, 128, 256], ["naive", "staged_rows", "tuned"], **PIXELS
    ),
    "half": lambda: operation(ops.conv1x1, [64, 128, 256, 512], TYPES, **PIXELS),
    "linear": lambda: operation(
        ops.linear, [1, 2, 4, 8, 16, 32, 128], vary="batch", inputs=2048, neurons=2048
    ),
    "winograd": lambda: operation(
        ops.conv2d,
        [8, 16, 32, 64, 128, 256],
        ["im2col", "winograd", "tuned"],
        batch=8,
        height=28,
        width=28,
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SWEEPS))
    parser.add_argument("--into", type=Path, default=ROOT / "clkit/measuring/recorded")
    arguments = parser.parse_args()
    clkit.use("gpu")
    arguments.into.mkdir(parents=True, exist_ok=True)
    failures = []
    for name in arguments.names or SWEEPS:
        started, sweep = time.perf_counter(), SWEEPS[name]()
        sweep.save(arguments.into / f"{name}.json")
        print(f"{name}, in {time.perf_counter() - started:.0f} s\n{sweep}\n", flush=True)
        failures += sweep.failures
    sys.exit(f"{len(failures)} cases were not measured." if failures else 0)


if __name__ == "__main__":
    main()
