"""A Python environment on top of this one, for packages that must not get into it."""

import subprocess
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]


def environment_with(folder, *requirements):
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "ours.pth").write_text(f"{ROOT}\n{sysconfig.get_path('purelib')}\n")
    python = folder / "bin/python"
    subprocess.run(
        [python, "-m", "pip", "install", "-q", "--no-compile", *requirements], check=True
    )
    (clkit := folder / "bin/clkit").write_text(f'#!/bin/sh\nexec "{python}" -m clkit "$@"\n')
    clkit.chmod(0o755)
    return folder
