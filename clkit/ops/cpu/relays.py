"""A plan's launches as the stages of one, for small work on many cores. relay.h says how, and why.

Each kernel's text is pasted in as it is, with macros that put a number after its names. So this is
only for clkit's own CPU kernels, which have no barrier.
"""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from clkit._cores import usable_cores
from clkit.errors import Unsupported
from clkit.ops.cpu.products import tallies
from clkit.ops.framework.launching import launch as launch_of
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Argument, Plan
from clkit.source.numeric_types import C_NAMES

_FUNCTION = re.compile(r"^(?:JOB|ALWAYS_INLINE|static)\b[^(\n]*?(\w+)\(", re.MULTILINE)
_TYPE = re.compile(r"^(?:typedef .*|\}) (\w+);", re.MULTILINE)
_CONSTANTS = re.compile(r"^enum \{(.*?)\}", re.MULTILINE)
_KERNEL = re.compile(r"^kernel void \w+\(", re.MULTILINE)
_MACRO = re.compile(r"^\s*#\s*define (\w+)", re.MULTILINE)


def relay_threads(device: Device) -> int:
    """A thread that has no core of its own would keep all the others waiting."""
    return min(device.compute_units, usable_cores())


def in_one_launch(plan: Plan) -> Plan:
    if not (plan.device.kind == "cpu" and plan.device._is_pocl):
        raise Unsupported(f"Only a CPU with PoCL can fuse these launches, and not {plan.device}.")
    counters, threads = replace(tallies(3), name="relay"), relay_threads(plan.device)
    names = {buffer.name: f"buffer_{n}" for n, buffer in enumerate(plan.buffers)}
    numbers: dict[tuple[str, tuple[int, ...]], int] = {}
    stages = []
    for launch in plan.launches:
        number = numbers.setdefault((launch._program.text, launch.global_size), len(numbers))
        arguments = ", ".join(_in_c(one, names) for one in launch.arguments)
        stages.append(f"RUN(kernel_{number}, {math.prod(launch.global_size)}, {arguments})")
    headers = {
        "functions.h": "".join(_as_function(*key, number) for key, number in numbers.items()),
        "buffers.h": "\n".join(f"global void *{name}," for name in names.values()),
        "stages.h": "\n".join(stages),
    }
    buffers = *plan.buffers, counters
    grid: Any = {"items": (threads,), "group": (1,), "headers": headers}
    step = launch_of("relay.cl", *buffers, **grid)
    return replace(plan, buffers=buffers, launches=(step.launch,))


def _as_function(text: str, grid: tuple[int, ...], number: int) -> str:
    constants = re.findall(r"\b[A-Z]\w*", " ".join(_CONSTANTS.findall(text)))
    names = *_FUNCTION.findall(text), *_TYPE.findall(text), *constants
    macros = {name: f"{name}_{number}" for name in names}
    macros |= {f"GRID_{axis}": str(size) for axis, size in enumerate((*grid, 1, 1)[:3])}
    text = "".join(f"#define {name} {value}\n" for name, value in macros.items()) + text
    text = _KERNEL.sub(f"static void kernel_{number}(int own_item, ", text)
    return text + "".join(f"#undef {name}\n" for name in dict.fromkeys(_MACRO.findall(text)))


def _in_c(argument: Argument, names: dict[str, str]) -> str:
    if isinstance(argument, str):
        return names[argument]
    values = np.asarray(argument)
    lanes = values.size if values.size > 1 else ""
    return f"({C_NAMES[values.dtype]}{lanes})({', '.join(map(str, values.flat))})"
