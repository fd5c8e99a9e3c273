"""The figures of measurements."""

from clkit.viz.speed import benchmarks, layers, roofline, sweeps, timings, tuning  # noqa: F401
