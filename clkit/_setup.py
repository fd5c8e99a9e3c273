"""`clkit setup`: where no real device works, add conda-forge's PoCL to this environment.

The PoCL in pyopencl's wheel needs the system's linker. conda-forge's can use conda-forge's.
"""

import argparse
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from clkit.errors import DeviceError
from clkit.runtime.devices.caches import unwritable_cache
from clkit.runtime.devices.drivers import ADDED_DRIVER, WHEEL_DRIVERS
from clkit.runtime.devices.selection import devices, install_advice

_INSTALLERS = ("micromamba", "mamba", "conda")
_PACKAGES = ("pocl-cpu", "ld_impl_linux-64")


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "if no GPU or CPU device works, add conda-forge's PoCL to this environment"
    parser = commands.add_parser("setup", help=summary, description=summary)
    parser.add_argument("--no-install", action="store_true", help="only say what to install")
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    found = devices()
    if found and found[0].kind != "simulator":
        print(f"{found[0]} works.")
        return 0
    for device, fault in found.broken.items():
        print(f"{device} {fault}", flush=True)
    if not arguments.no_install and not unwritable_cache() and _add_pocl():
        # A process reads the list of drivers once, so only a new one can see the new driver.
        return subprocess.run([sys.executable, "-m", "clkit", "setup", "--no-install"]).returncode
    if not found:
        raise DeviceError(f"No OpenCL device works. {install_advice()}")
    print(f"Only the Oclgrind simulator works, and it is very slow. {install_advice()}")
    return 0


def _add_pocl() -> bool:
    installer = next(filter(None, map(shutil.which, _INSTALLERS)), None)
    # The packages and the loader's folder are those of Linux on x86-64.
    if (
        installer is None
        or sysconfig.get_platform() != "linux-x86_64"
        or not WHEEL_DRIVERS.is_dir()
    ):
        return False
    prefix = Path(sys.prefix) / "pocl"
    print(f"Installing conda-forge's PoCL in {prefix} (about 500 MB).", flush=True)
    create = [installer, "create", "--yes", "--quiet", "--prefix", str(prefix)]
    try:
        subprocess.run(
            [*create, "--override-channels", "-c", "conda-forge", *_PACKAGES], check=True
        )
        shutil.copyfile(prefix / "etc/OpenCL/vendors/pocl.icd", ADDED_DRIVER)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"That did not work: {error}", flush=True)
        return False
    return True
