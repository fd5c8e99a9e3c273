"""Devices, plans and the processes that run them: the only package that drives pyopencl."""

from clkit.runtime.devices.drivers import load_added_driver

__all__: list[str] = []

load_added_driver()
