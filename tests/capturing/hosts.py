"""Build the C hosts in programs/, and run them under clkit."""

import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from clkit.cli import main

PROGRAMS = Path(__file__).parent / "programs"
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="the layer is for Linux")


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def compiled(name, folder, *libraries):
    """It is linked against an empty libOpenCL.so.1, so the system need have none."""
    names = set(re.findall(r"\bcl[A-Z]\w+", (PROGRAMS / "host.h").read_text()))
    (folder / "empty.c").write_text("".join(f"void {name}(void) {{}}\n" for name in names))
    shutil.copy(PROGRAMS / f"{name}.c", folder)
    empty = ["cc", "-shared", "-fPIC", "empty.c", "-o", "empty.so", "-Wl,-soname,libOpenCL.so.1"]
    host = ["cc", f"{name}.c", "-I", PROGRAMS, "-o", name, "-pthread", "empty.so", *libraries]
    for command in empty, [*host, "-Wl,--allow-shlib-undefined"]:
        subprocess.run(command, cwd=folder, check=True)
    return folder / name


def command(capfd, *words):
    capfd.readouterr()
    return Ran(main(list(map(str, words))), *capfd.readouterr())


def numbers(line):
    return np.array(line.split(), "float32")


def assert_replays(launches, *devices):
    """Each launch leaves what it left in the program itself, bit for bit."""
    assert launches
    for launch in launches:
        for device in devices or (None, "interpreter"):
            got = launch.plan.run(device)
            assert got.keys() == launch.results.keys()
            unlike = [n for n, want in launch.results.items() if got[n].tobytes() != want.tobytes()]
            assert not unlike, (launch, device)
