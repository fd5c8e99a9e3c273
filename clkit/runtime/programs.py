"""Contexts and built programs, kept for the life of the process."""

import hashlib
import re
import uuid
from contextlib import suppress
from functools import cache, lru_cache
from typing import NamedTuple

import pyopencl as cl

from clkit.errors import BuildError, DeviceError
from clkit.runtime.devices.device import NVIDIA, Device, hides_avx512
from clkit.runtime.grid import Limits
from clkit.source.lexing import blank_comments
from clkit.source.macros import refuse_huge_expansion
from clkit.source.messages import compiler_messages, explain_failure
from clkit.source.text import Program

_THIS_PROCESS = uuid.uuid4().hex
_NO_STATIC = ("-Dstatic=", "-Dinline=", "-D__inline=", "-D__inline__=")


class Built(NamedTuple):
    """What a build tells: the kernels in source order, and the compiler's warnings."""

    kernels: dict[str, Limits]
    warnings: list[str]


def queue_for(device: Device) -> "cl.CommandQueue":
    return _queue(device.cl)


@cache
def _context(device: "cl.Device") -> "cl.Context":
    """Kept apart from the queue, which on Intel's runtime does not keep its context alive."""
    return cl.Context([device])


@cache
def _queue(device: "cl.Device") -> "cl.CommandQueue":
    try:
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        return cl.CommandQueue(_context(device), properties=profiling)
    except cl.Error as error:
        raise DeviceError(f"Cannot open {device.name}: {error}. Run `clkit doctor`.") from None


def build(
    queue: "cl.CommandQueue", program: Program, options: tuple[str, ...], *, quiet: bool = False
) -> tuple["cl.Program", Built]:
    if not quiet:
        refuse_huge_expansion(program)
    # PoCL's cache ignores comments and blank lines, and would hand back a log with stale line
    # numbers. It does not ignore options.
    digest = hashlib.sha256(program.text.encode()).hexdigest()[:16]
    silence = "-w"
    if queue.device.platform.name == NVIDIA:
        digest += f"_{_THIS_PROCESS}"  # Its cache keeps no log at all,
        silence = "-DCLKIT_QUIET"  # and one -w would silence every later build in the process.
    options = (*options, silence if quiet else f"-DCLKIT_SOURCE_{digest}")
    compiled, built = _build(queue.context, queue.device, program, options)
    return compiled, built._replace(warnings=[]) if quiet else built


@lru_cache(maxsize=256)
def _build(
    context: "cl.Context", device: "cl.Device", program: Program, options: tuple[str, ...]
) -> tuple["cl.Program", Built]:
    # The low-level object keeps its log after a failure, and leaves caching to the driver.
    compiled = cl._cl._Program(context, program.text)
    hints = ["-DCLKIT_HIDDEN_AVX512"] if hides_avx512(device) else []  # for cpu_threads.h
    if _shares_local_arrays(device, program) and _NO_STATIC[0] not in options:
        with suppress(BuildError):  # The few sources that need `static` keep it.
            return _build(context, device, program, (*_NO_STATIC, *options))
    try:
        compiled._build(options=" ".join([*hints, *options]).encode(), devices=[device])
    except cl.Error as error:
        if error.code == cl.status_code.INVALID_BUILD_OPTIONS:
            raise BuildError(
                f"{device.name} does not accept the build options {' '.join(options[:-1])!r}."
            ) from None
        log = compiled.get_build_info(device, cl.program_build_info.LOG) or str(error)
        raise BuildError(explain_failure(log, program)) from None

    log = compiled.get_build_info(device, cl.program_build_info.LOG)
    kernels = {kernel.function_name: _limits(kernel, device) for kernel in compiled.all_kernels()}
    return compiled, Built(kernels, compiler_messages(log, program))


def _shares_local_arrays(device: "cl.Device", program: Program) -> bool:
    """Whether work-groups could see each other's local memory, unless `static` is taken away.

    If a static function is always handed the same local array, and is not inlined, the optimiser
    makes it name the array itself. An older PoCL then shares that array between its threads.
    """
    is_old_pocl = re.search(r"\bPoCL [0-6]\.", device.platform.version, re.IGNORECASE)
    return bool(is_old_pocl and re.search(r"\b(?:__)?local\b", blank_comments(program.text)))


def _limits(kernel: "cl.Kernel", device: "cl.Device") -> Limits:
    info = cl.kernel_work_group_info
    required = tuple(kernel.get_work_group_info(info.COMPILE_WORK_GROUP_SIZE, device))
    largest = kernel.get_work_group_info(info.WORK_GROUP_SIZE, device)
    if device.platform.name == NVIDIA:  # It reports 256 for any kernel, so the launch decides.
        largest = device.max_work_group_size
    return Limits(
        largest,
        required if any(required) else None,
        kernel.get_work_group_info(info.LOCAL_MEM_SIZE, device),
    )
