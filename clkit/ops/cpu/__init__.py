"""The planners of the tuned kernels for CPUs."""
