"""See inside a kernel: its memory accesses, its faults, its traffic, and its values."""

from clkit.tracing.activity import Activity, LineActivity
from clkit.tracing.coverage import BufferCoverage, Coverage
from clkit.tracing.debugger import Stepper, debug
from clkit.tracing.findings import Finding
from clkit.tracing.ownership import Footprint, Ownership, Touched
from clkit.tracing.results import Trace
from clkit.tracing.tracer import trace
from clkit.tracing.traffic import LineTraffic, Traffic
from clkit.tracing.values.nans import NanOrigin
from clkit.tracing.values.provenance import Provenance, Step
from clkit.tracing.warps import WarpStep, WarpView

__all__ = [
    "Activity",
    "BufferCoverage",
    "Coverage",
    "Finding",
    "Footprint",
    "LineActivity",
    "LineTraffic",
    "NanOrigin",
    "Ownership",
    "Provenance",
    "Step",
    "Stepper",
    "Touched",
    "Trace",
    "Traffic",
    "WarpStep",
    "WarpView",
    "debug",
    "trace",
]
