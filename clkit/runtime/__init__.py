"""Devices, plans and the processes that run them: the only package that drives pyopencl."""

from clkit.runtime.devices.drivers import load_added_driver, spread_pocl_threads

__all__: list[str] = []

spread_pocl_threads()
load_added_driver()
