"""Save what a release promises: `python tests/released/record.py FOLDER`, with that release.

Name the folder after the release's commit, and never change it afterwards.
"""

import argparse
import dataclasses
import inspect
import json
import os
import re
import sys
from importlib import import_module
from pathlib import Path

import nbformat
import numpy as np

import clkit
from clkit import cli, ops
from clkit.course import exercises

PACKAGES = (
    *("clkit", "clkit.checking", "clkit.cli", "clkit.course", "clkit.course.exercises"),
    *("clkit.course.resnet", "clkit.errors", "clkit.layouts", "clkit.ops", "clkit.source"),
    *("clkit.tracing", "clkit.vendor", "clkit.viz", "clkit.viz.style", "clkit.viz.winograd"),
    "clkit.winograd",
)
TWICE = """kernel void twice(global const float *x, global float *y, float by) {
    for (int j = 0; j < RUN; j++) y[get_global_id(0) * RUN + j] = by * x[get_global_id(0) * RUN + j];
}"""  # noqa: E501


def parameters(function):
    """Each public parameter, as "name kind default"."""
    described = []
    for p in inspect.signature(function).parameters.values():
        default = "required" if p.default is p.empty else repr(p.default)
        default = re.sub(r" at 0x\w+", "", default)
        if not p.name.startswith("_"):
            described.append(f"{p.name} {p.kind.name} {default}")
    return described


def members(kind):
    own = (base for base in kind.__mro__ if base.__module__.startswith("clkit"))
    names = {name for base in own for name in vars(base)}
    if dataclasses.is_dataclass(kind):
        names |= {field.name for field in dataclasses.fields(kind)}
    operators = "__call__", "__getitem__", "__iter__", "__len__", "__bool__", "__enter__"
    return {
        name: getattr(kind, name, None) for name in names if name[0] != "_" or name in operators
    }


def signatures():
    """For each public name and member, its parameters, or None if it is not called."""
    found = {}
    for package in PACKAGES:
        module = import_module(package)
        for name in module.__all__:
            found[f"{package}:{name}"] = thing = getattr(module, name)
            if inspect.isclass(thing):
                found |= {f"{package}:{name}.{n}": m for n, m in members(thing).items()}
    for op in ops.ALL:
        for variant in op.variants.values():
            names = variant.name, *(f"{variant.name}({option})" for option in variant.options)
            found |= dict.fromkeys(f"clkit.ops:{op.name}/{name}" for name in names)
    return {
        name: parameters(thing) if _is_called(thing) else None
        for name, thing in sorted(found.items())
    }


def _is_called(thing):
    built_in = Exception, dict, tuple  # Their subclasses take what they take.
    return callable(thing) and not (inspect.isclass(thing) and issubclass(thing, built_in))


def commands():
    """Each command's arguments, as "flags count default"."""
    (group,) = (a for a in cli._parser()._actions if isinstance(a, argparse._SubParsersAction))
    return {
        name: [
            f"{flag} {action.nargs} {action.default}"
            for action in parser._actions
            for flag in action.option_strings or [action.metavar]
        ]
        for name, parser in group.choices.items()
    }


def any_machine():
    """A winner is filed under its device, so these are tuned under a name that all can take."""
    return dataclasses.replace(clkit.current_device(), name="any", runtime="any", compute_units=2)


def tune_kernel(**how):
    x = np.arange(256, dtype=np.float32)
    return clkit.tune(
        clkit.Kernel(TWICE, defines={"RUN": 1}),
        *(x, np.zeros_like(x), 2),
        space={"RUN": [1, 4], "local_size": [(16,), (32,)]},
        global_size=lambda RUN: x.size // RUN,
        want={"y": 2 * x},
        device=any_machine(),
        **how,
    )


def convolution():
    sizes = {"batch": 1, "channels": 256, "filters": 512, "height": 2, "width": 2}
    return ops.conv2d.example(**sizes) | {"variant": "winograd", "device": any_machine()}


def record(folder):
    from clkit.course.editions import lessons, write_edition

    os.environ["CLKIT_TUNING_DIR"] = str(folder / "tuning")
    tune_kernel()
    # A winner with no options would not show whether it is recalled.
    assert clkit.tune(ops.conv2d, **convolution(), space={"tile": [2]}, seconds=1).best

    rungs = ["naive", "winograd"]
    clkit.sweep(ops.conv2d, [4, 8], rungs, stride=[1, 2], repeats=6).save(folder / "sweep.json")
    clkit.benchmark("quick", match="5×5", rounds=1, path=folder / "benchmark.json")

    # One exercise of the lesson is solved, one is wrong, and the others are as handed out.
    kept = folder / "ada" / "02_work_items.ipynb"
    for path in write_edition(kept.parent).written:
        if path != kept:
            path.unlink()
    notebook = nbformat.read(kept, 4)
    right, wrong, *_ = (c for c in notebook.cells if c.source.startswith("%%exercise"))
    for cell in (right, wrong):
        cell.source = exercises.cells(cell.metadata.clkit.exercise, solution=True)[1].source
    wrong.source = wrong.source.replace("] = ", "] = 1 + ")
    nbformat.write(notebook, kept)
    cli.main(["grade", str(kept.parent), "-o", str(folder / "grades.csv")])

    promised = {"signatures": signatures(), "commands": commands()}
    promised |= {"lessons": [path.name for path in lessons()], "exercises": exercises.names()}
    (folder / "surface.json").write_text(json.dumps(promised, indent=0) + "\n", encoding="utf-8")


if __name__ == "__main__":
    record(Path(sys.argv[1]))
