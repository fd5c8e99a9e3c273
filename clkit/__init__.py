"""Run, check, see inside and time the OpenCL kernels behind neural-network inference."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from clkit import ops, vendor
from clkit.bench.report import Benchmark
from clkit.bench.runner import benchmark
from clkit.capturing import Capture, capture
from clkit.checking import Report, check
from clkit.errors import (
    ArgumentError,
    BuildError,
    BuildWarning,
    DeviceError,
    DeviceWarning,
    Error,
    KernelCrash,
    KernelTimeout,
    TuningWarning,
    Unsupported,
)
from clkit.layouts import Layout
from clkit.layouts.samplers import Sampler
from clkit.measuring.measure import Measurement, measure
from clkit.measuring.roofline import Roofline, roofline
from clkit.measuring.sweep import Sweep, sweep
from clkit.measuring.tune import Tuning, tune
from clkit.runtime.devices.device import Device
from clkit.runtime.devices.selection import current_device, devices, use
from clkit.runtime.executor import Run
from clkit.runtime.images import Image
from clkit.runtime.kernel import Kernel
from clkit.runtime.loaded import Loaded
from clkit.runtime.plan import Buffer, Launch, Local, Plan
from clkit.tracing import Finding, Trace, debug, trace

if TYPE_CHECKING:
    from clkit import course, models, viz, winograd
    from clkit.viz.explorers import explore

__all__ = [
    "ArgumentError",
    "Benchmark",
    "Buffer",
    "BuildError",
    "BuildWarning",
    "Capture",
    "Device",
    "DeviceError",
    "DeviceWarning",
    "Error",
    "Finding",
    "Image",
    "Kernel",
    "KernelCrash",
    "KernelTimeout",
    "Launch",
    "Layout",
    "Loaded",
    "Local",
    "Measurement",
    "Plan",
    "Report",
    "Roofline",
    "Run",
    "Sampler",
    "Sweep",
    "Trace",
    "Tuning",
    "TuningWarning",
    "Unsupported",
    "benchmark",
    "capture",
    "check",
    "course",
    "current_device",
    "debug",
    "devices",
    "explore",
    "measure",
    "models",
    "ops",
    "roofline",
    "sweep",
    "trace",
    "tune",
    "use",
    "vendor",
    "viz",
    "winograd",
]


def __getattr__(name: str) -> Any:
    """These wait until they are used, because SymPy, matplotlib and IPython are slow to import."""
    if name in ("course", "models", "viz", "winograd"):
        return import_module(f"clkit.{name}")
    if name == "explore":
        return import_module("clkit.viz.explorers").explore
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext clkit` calls this, to add the %%opencl magic."""
    import_module("clkit.jupyter.magic").load(shell)
