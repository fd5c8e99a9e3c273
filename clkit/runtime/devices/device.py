"""A device as plain data, and the way back to the driver's own object."""

import os
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Literal

import pyopencl as cl

from clkit._display import format_bytes, html_table
from clkit.errors import DeviceError, Unsupported
from clkit.runtime.devices.drivers import spreading_pocl_threads

Kind = Literal["gpu", "cpu", "simulator", "interpreter"]
# Platform name, platform version, and place among that platform's devices.
Address = tuple[str, str, int]
NVIDIA = "NVIDIA CUDA"
FORK_ADVICE = (
    "OpenCL does not survive a fork. Start the child with multiprocessing.get_context('spawn'), "
    "or give it the Plan and NumPy arrays, and let it load the plan for itself."
)

_is_forked = _has_inherited_drivers = False


@dataclass(frozen=True, repr=False)
class Device:
    """What planning needs to know about a device. Sizes are in bytes."""

    name: str
    runtime: str
    kind: Kind
    compute_units: int
    vector_width: int
    max_work_group_size: int
    max_work_item_sizes: tuple[int, ...]
    local_memory: int
    global_memory: int
    max_buffer: int
    extensions: frozenset[str]
    _address: Address = field(kw_only=True)
    _compute_capability: tuple[int, int] = field(default=(0, 0), kw_only=True)  # NVIDIA's
    _cache_bytes: int = field(default=0, kw_only=True)  # the last level
    _hides_avx512: bool = field(default=False, kw_only=True)

    def __str__(self) -> str:
        return f"{self.name} ({self.runtime})"

    def __repr__(self) -> str:
        return f"<Device {self}>"

    def _repr_html_(self) -> str:
        facts = {
            "kind": self.kind,
            "compute units": self.compute_units,
            "floats in a vector register": self.vector_width,
            "largest work-group": self.max_work_group_size,
            "local memory": format_bytes(self.local_memory),
            "global memory": format_bytes(self.global_memory),
        }
        return html_table(["device", str(self)], facts.items())

    @property
    def cl(self) -> "cl.Device":
        """The pyopencl device, for a context and arrays of your own."""
        if self.kind == "interpreter":
            raise DeviceError("The interpreter is no OpenCL driver, so pyopencl cannot use it.")
        try:
            return _installed()[self._address]
        except KeyError:
            raise DeviceError(
                f"{self} is not installed here. Load the plan on another: plan.load('cpu')."
            ) from None

    @property
    def _is_pocl(self) -> bool:
        return self._address[0] == "Portable Computing Language"

    @property
    def _is_nvidia(self) -> bool:
        return self._address[0] == NVIDIA


_INTERPRETED = (
    "khr_fp16 khr_fp64 khr_byte_addressable_store khr_int64_base_atomics "
    "khr_int64_extended_atomics khr_global_int32_base_atomics khr_global_int32_extended_atomics "
    "khr_local_int32_base_atomics khr_local_int32_extended_atomics khr_subgroups intel_subgroups "
    "intel_subgroups_char intel_subgroups_short intel_subgroups_long intel_required_subgroup_size "
    "khr_3d_image_writes"
)
# Its limits are the same on every machine.
INTERPRETER = Device(
    name="interpreter",
    runtime="clkit",
    kind="interpreter",
    compute_units=1,
    vector_width=1,
    max_work_group_size=4096,
    max_work_item_sizes=(4096, 4096, 4096),
    local_memory=2**19,
    global_memory=2**32,
    max_buffer=2**30,
    extensions=frozenset(f"cl_{name}" for name in _INTERPRETED.split()),
    _address=("clkit", "", 0),
)


class Untimed(Unsupported):
    """A timing was asked of the interpreter."""


def with_timings(device: Device) -> Device:
    """The device, if it has timings."""
    if device.kind == "interpreter":
        raise Untimed(
            "The interpreter has no speed to measure. clkit.trace(plan) counts bytes, sectors and "
            "arithmetic. For timings, use a real device: `clkit setup` looks for one."
        )
    return device


@cache
@spreading_pocl_threads()
def _installed() -> dict[Address, "cl.Device"]:
    """Every listed device. A platform that is listed twice has the same addresses twice."""
    found: dict[Address, cl.Device] = {}
    try:
        platforms = cl.get_platforms()
    except cl.Error:  # The loader reports "no platforms" as an error.
        return found
    for platform in platforms:
        try:
            listed = platform.get_devices()
        except cl.Error:  # Likewise a driver whose hardware is absent.
            continue
        for place, device in enumerate(listed):
            found.setdefault((platform.name, platform.version, place), device)
    return found


def _note_fork() -> None:
    global _is_forked, _has_inherited_drivers
    _is_forked = True
    _has_inherited_drivers = bool(_installed.cache_info().currsize)


def may_have_inherited_drivers() -> bool:
    """A forked child gets a driver's memory without its threads, and would wait for them.

    Its parent may have used one through pyopencl, which clkit cannot see.
    """
    return _is_forked


def refuse_inherited_drivers() -> None:
    if _has_inherited_drivers:
        raise DeviceError(
            f"This process was forked after its parent had opened the device. {FORK_ADVICE}"
        )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_note_fork)


def listed_devices() -> list[Device]:
    """Every device that a driver lists, working or not, the most desirable first."""
    rank = {"gpu": 0, "cpu": 1, "simulator": 2}
    described = [describe(device) for device in _installed().values()]
    # A graphics card comes before a GPU that shares the processor's memory.
    return sorted(described, key=lambda d: (rank[d.kind], d.cl.host_unified_memory))


def hides_avx512(device: "cl.Device") -> bool:
    """PoCL reports the processor's width, but an old compiler takes Zen 4 for a narrower Zen 3."""
    narrow = re.search(r"\bznver[123]\b", device.version)
    return device.native_vector_width_float == 16 and bool(narrow)


def describe(device: "cl.Device") -> Device:
    platform = device.platform
    siblings = platform.get_devices()
    release = re.search(r"(PoCL|Oclgrind) \d+\.\d+", platform.version, re.IGNORECASE)
    kind: Kind = "cpu" if device.type & cl.device_type.CPU else "gpu"
    if platform.name == "Oclgrind":  # It claims every type.
        kind = "simulator"
    capability = (0, 0)
    if "cl_nv_device_attribute_query" in device.extensions:
        capability = device.compute_capability_major_nv, device.compute_capability_minor_nv
    return Device(
        name=device.name.strip(),
        runtime=release[0] if release else platform.name,
        kind=kind,
        compute_units=device.max_compute_units,
        vector_width=8 if hides_avx512(device) else device.native_vector_width_float,
        max_work_group_size=device.max_work_group_size,
        max_work_item_sizes=tuple(device.max_work_item_sizes),
        local_memory=device.local_mem_size,
        global_memory=device.global_mem_size,
        max_buffer=device.max_mem_alloc_size,
        extensions=frozenset(device.extensions.split()),
        _compute_capability=capability,
        _cache_bytes=device.global_mem_cache_size,
        _hides_avx512=hides_avx512(device),
        _address=(
            platform.name,
            platform.version,
            siblings.index(device) if device in siblings else 0,
        ),
    )
