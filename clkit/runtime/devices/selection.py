"""Which devices work, and which one is in use.

A listed device can still abort the process at its first launch, so each is proved in a worker.
"""

import os
import secrets
import shutil
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from tempfile import TemporaryDirectory

import numpy as np
import pyopencl as cl

from clkit._display import Table, Tabular, format_bytes
from clkit.errors import ArgumentError, DeviceError, DeviceWarning, Error
from clkit.layouts import Layout
from clkit.runtime.devices.caches import (
    CacheRepaired,
    damaged_files,
    pocl_cache,
    retried,
    unwritable_cache,
)
from clkit.runtime.devices.device import INTERPRETER, Device, describe, listed_devices
from clkit.runtime.plan import Buffer, Launch, Plan
from clkit.runtime.worker.parent import Worker
from clkit.source.library import builtin_source

_chosen: Device | None = None


class DeviceList(Tabular, list[Device]):
    """The devices that work. `broken` maps each of the others to the reason."""

    def __init__(self, working: Iterable[Device], broken: dict[Device, str]) -> None:
        super().__init__(working)
        self.broken = broken

    def _table(self) -> Table:
        header = ["device", "runtime", "kind", "units", "local memory", "status"]
        statuses = {device: "in use" if device == _chosen else "works" for device in self}
        return header, [
            [d.name, d.runtime, d.kind, d.compute_units, format_bytes(d.local_memory), status]
            for d, status in (statuses | self.broken).items()
        ]


def devices() -> DeviceList:
    """Every device that has passed a real launch, the most desirable first."""
    faults = {device: _fault(device) for device in listed_devices()}
    working = [device for device, fault in faults.items() if fault is None]
    return DeviceList(working, {device: fault for device, fault in faults.items() if fault})


def use(device: "str | Device | cl.Device | None" = None) -> Device:
    """Choose the device for all that follows: "gpu", "cpu", part of a name, or a device.

    "interpreter" runs kernels with no driver, and has no timings. With no argument, go back to the
    default: CLKIT_DEVICE, or else the best device that works, or else the interpreter.
    """
    global _chosen
    _chosen = _default() if device is None else resolve(device)
    return _chosen


@contextmanager
def using(device: Device) -> Iterator[None]:
    global _chosen
    before, _chosen = _chosen, device
    try:
        yield
    finally:
        _chosen = before


def current_device() -> Device:
    """The device in use."""
    return _chosen or use()


def resolve(device: "str | Device | cl.Device | None") -> Device:
    """The working device that a `device=` argument means."""
    if device is None:
        return current_device()
    if isinstance(device, Device):
        return device
    if isinstance(device, cl.Device):
        return _first_working([describe(device)], device.name)
    if not isinstance(device, str):
        raise ArgumentError(
            f"device is {device!r}. Pass 'gpu', 'cpu', part of a name, or one of clkit.devices()."
        )
    wanted = device.strip().casefold()
    if wanted in ("interpreter", str(INTERPRETER)):
        return INTERPRETER
    listed = listed_devices()
    if wanted in ("gpu", "cpu", "simulator"):
        matches = [d for d in listed if d.kind == wanted]
    else:
        matches = [d for d in listed if wanted in f"{d} {d._address[0]}".casefold()]
    if not matches:
        choices = "; ".join(f"{d}, a {d.kind}" for d in listed) or "none"
        advice = f" {install_advice()}" if unwritable_cache() or not listed else ""
        raise DeviceError(f"No OpenCL device matches {device!r}. Installed: {choices}.{advice}")
    return _first_working(matches, device)


def install_advice() -> str:
    """The one line that gives this system a working device."""
    if folder := unwritable_cache():
        return (
            f"The drivers keep compiled kernels in {folder}, which cannot be written. "
            "Set XDG_CACHE_HOME to a folder that can, and start again."
        )
    if sys.platform == "darwin":
        return "To get a CPU device, run: brew install pocl"
    if sys.platform == "linux":
        managers = {
            "apt-get": "apt-get install pocl-opencl-icd",
            "dnf": "dnf install pocl",
            "pacman": "pacman -S pocl",
            "zypper": "zypper install pocl",
        }
        for manager, command in managers.items():
            if shutil.which(manager):
                return f"To get a CPU device, run: sudo {command}"
    if sys.platform == "win32":
        return "To get a device, install your GPU's driver, or Intel's CPU Runtime for OpenCL."
    return "To get a CPU device, run: conda install -c conda-forge pocl"


def _default() -> Device:
    if wanted := os.environ.get("CLKIT_DEVICE", "").strip():
        try:
            return resolve(wanted)
        except DeviceError as error:
            raise DeviceError(f"CLKIT_DEVICE is set to {wanted!r}. {error}") from None
    try:
        device = _first_working(listed_devices(), "OpenCL")
    except DeviceError as error:
        warnings.warn(
            "Kernels will run on clkit's interpreter. Results and traces are right, but it is slow "
            f"and has no timings. {error}",
            DeviceWarning,
            stacklevel=2,
        )
        return INTERPRETER
    if device.kind == "simulator":
        reasons = "".join(f"\n  {d}: {_fault(d)}" for d in listed_devices() if d != device)
        warnings.warn(
            "Only the Oclgrind simulator works here. Results are right, but it is about a thousand "
            f"times slower than a CPU and its timings mean nothing. {install_advice()}"
            f"{reasons}",
            DeviceWarning,
            stacklevel=2,
        )
    return device


def _first_working(candidates: list[Device], description: str) -> Device:
    for device in candidates:
        if _fault(device) is None:
            return device
    reasons = "".join(f"\n  {device}: {_fault(device)}" for device in candidates)
    raise DeviceError(f"No {description} device works.{reasons}\n{install_advice()}")


@cache
def _fault(device: Device) -> str | None:
    """Why the device does not work, or None."""
    fault = retried(partial(_probe_afresh, device))
    return "fails: its cache cannot be written" if fault and unwritable_cache() else fault


def _probe_afresh(device: Device) -> str | None:
    # PoCL would keep every probe. Its own folder is one that code may be run from.
    parent = pocl_cache() if os.access(pocl_cache(), os.W_OK) else None
    with TemporaryDirectory(dir=parent, ignore_cleanup_errors=True) as folder:
        worker = Worker(device, {"POCL_CACHE_DIR": folder})
        try:
            damaged_files()  # while the worker starts
            return _probe(worker)
        finally:
            worker.stop()


def _probe(worker: Worker) -> str | None:
    device = worker.device
    # A constant that no cache has seen makes the driver compile and link for real.
    token, count = secrets.randbelow(2**30), 4
    launch = Launch(builtin_source("probe.cl"), "probe", ("out",), (count,), None, {"TOKEN": token})
    output = Buffer("out", "output", np.dtype("int32"), Layout.plain((count,)))
    try:
        worker.load(Plan((output,), (launch,), device))
        worker.run(30.0)
        got = worker.read("out")
    except CacheRepaired:
        raise
    except Error as error:
        said = worker.printed or str(error).split(" Usual causes")[0]
        reason = " ".join(said.split())[-300:]
        if device.runtime == "PoCL 3.0":
            reason += " (PoCL 3.0 needs `ld` and the C development files, as in build-essential)"
        return f"fails: {reason}"
    return None if np.array_equal(got, token + np.arange(count)) else "fails: it miscalculates"
