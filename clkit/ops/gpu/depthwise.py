"""Depthwise and other narrow-grouped convolutions for GPUs."""

import numpy as np

from clkit._rounding import ceil_div
from clkit.ops.framework.filtering import Convolution
from clkit.ops.framework.launching import constant, given, launch
from clkit.ops.gpu import pipelined
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Plan


def convolve(p: Convolution, device: Device) -> Plan:
    # Channels-last where the layers before and after it are too.
    is_depthwise = p.groups == p.channels == p.filters
    lanes = 4 if is_depthwise and p.filters % 4 == 0 and pipelined.applies(p, device) else 1
    rows = 7 if p.out.y in (7, 14) and p.stride.y == 1 else min(p.out.y, 4)
    layout = "nhwc" if lanes > 1 else None
    weights = np.ascontiguousarray(p.w.reshape(p.filters, -1).T, np.float32)
    bias, slope, activation = p.epilogue.arguments()
    count = p.batch * p.filters // lanes * ceil_div(p.out.y, rows) * p.out.x
    step = launch(
        "conv2d/gpu_depthwise.cl",
        *(given("x", p.x, layout), constant("w", weights), bias, slope, p.output(layout), count),
        items=(count,),
        group=(128,),
        defines={
            **p.window_defines(),
            **p.size.defines("IN"),
            **p.out.defines("OUT"),
            **p.padding.defines("PADDING"),
            "CHANNELS": p.group_channels,
            "FILTERS": p.filters,
            "GROUPS": p.groups,
            "ACTIVATION": activation,
            "LANES": lanes,
            "ROWS": rows,
        },
    )
    return p.plan(device, step)
