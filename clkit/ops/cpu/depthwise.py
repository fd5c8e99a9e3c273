"""Depthwise and other narrow-grouped convolutions for CPUs."""

import numpy as np

from clkit._rounding import ceil_div
from clkit.ops.cpu import products as cpu
from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import constant, given, launch
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan

# Vectors of outputs that repay waking one more thread.
_FEWEST_VECTORS = 2000


def convolve(p: Convolution, device: Device) -> Plan:
    width, planes = cpu.register_width(device), p.batch * p.filters
    # AVX-512 has the registers for a taller strip, and images are often a multiple of 7 high.
    rows = 7 if width == 16 and p.out.y % 7 == 0 else 4
    width = min(width, 8) if p.out.x <= 8 else width
    vectors = planes * p.group_channels * p.out.y * ceil_div(p.out.x, width)
    threads = min(device.compute_units, planes, ceil_div(vectors, _FEWEST_VECTORS))
    runs = min(planes, 4 * threads)
    tile = cpu.RegisterTile(rows, 1, width, device._is_pocl)
    *finish, activation = p.epilogue.arguments()
    sizes = p.size.defines("IN") | p.out.defines("OUT") | p.padding.defines("PADDING")
    step = launch(
        "conv2d/cpu_depthwise.cl",
        *(given("x", p.x), constant("w", p.w.astype(np.float32)), *finish),
        *(p.output(), cpu.tallies(threads), p.batch, runs),
        items=(threads,),
        group=(1,),
        defines={**tile.defines(), **p.window_defines(), **sizes, "CHANNELS": p.group_channels}
        | {"FILTERS": p.filters, "GROUPS": p.groups, "ACTIVATION": activation}
        | {"FAR": p.x.nbytes > 2 * threads * cpu.CACHE_BYTES},
    )
    return p.plan(device, step)
