"""`clkit doctor`: which devices work, why any do not, and whether the chosen one is right."""

import argparse
import platform
from collections.abc import Callable
from functools import partial
from importlib import metadata

import numpy as np

from clkit import ops
from clkit._folders import shipped_folder
from clkit.checking import Report, check
from clkit.errors import Error
from clkit.runtime.devices.caches import repair
from clkit.runtime.devices.selection import devices, use
from clkit.runtime.kernel import Kernel


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "say which devices work, and check every operation on the chosen one"
    parser = commands.add_parser("doctor", help=summary, description=summary)
    parser.add_argument(
        "--device",
        help="gpu, cpu, simulator or part of a name (default: CLKIT_DEVICE, or the best)",
    )
    parser.set_defaults(run=_run)


def release() -> str:
    try:
        return f"clkit {metadata.version('clkit')}"
    except metadata.PackageNotFoundError:
        return "clkit (a checkout, not installed)"


def _run(arguments: argparse.Namespace) -> int:
    print(f"{release()}, Python {platform.python_version()}, {platform.platform()}")
    print(", ".join(f"{name} {metadata.version(name)}" for name in ("pyopencl", "numpy")))
    for path in repair():
        print(f"Removed a damaged file from a driver's cache: {path}")
    print("\nDevices", flush=True)
    found = devices()
    for device in found:
        print(f"  {device}, a {device.kind}: works")
    for device, fault in found.broken.items():
        print(f"  {device}, a {device.kind}: {fault}")
    print(flush=True)

    chosen = use(arguments.device)
    print(f"Checks on {chosen}")
    checks: dict[str, Callable[[], Report]]
    checks = {op.name: partial(_check_operation, op) for op in ops.ALL}
    checks["a kernel from a file"] = _check_own_kernel
    failed = [name for name, trial in checks.items() if not _passes(name, trial)]
    if failed:
        print(f"\nFailed: {', '.join(failed)}. Try another device with --device.")
        return 1
    if chosen.kind in ("gpu", "cpu"):
        print("\nEvery check passed.")
    else:  # It is no failure: a student with no driver can still do every exercise.
        print(f"\nEvery check passed, but only on the {chosen.kind}, so nothing can be timed.")
    return 0


def _passes(name: str, trial: Callable[[], Report]) -> bool:
    print(f"  {name:<22}", end="", flush=True)
    outcome: Report | Error
    try:
        outcome = trial()
    except Error as error:
        outcome = error
    passed = isinstance(outcome, Report) and outcome.passed
    print("ok" if passed else f"FAILED\n{outcome}")
    return passed


def _check_operation(op: ops.Operation) -> Report:
    plan = op.plan(**op.example())
    want, rtol, atol = plan._expected()
    # In the worker, so that a driver that crashes is one failure and not the end of the report.
    return check(plan.run(isolated=True), want, rtol=rtol, atol=atol)


def _check_own_kernel() -> Report:
    """This route needs libclang too, to read the signature."""
    kernel = Kernel.from_file(shipped_folder("kernels") / "probe.cl", defines={"TOKEN": 7})
    out = np.zeros(4, np.int32)
    kernel(out, global_size=out.shape)
    return check(out, [7, 8, 9, 10])
