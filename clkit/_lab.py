"""`clkit lab`: JupyterLab, open at the course."""

import argparse
import os
import sysconfig
from pathlib import Path

from clkit._folders import PACKAGE, can_write, shipped_folder
from clkit.errors import Error


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = commands.add_parser(
        "lab",
        help="open the course in JupyterLab",
        description="Open the course in JupyterLab.",
        epilog="Other options, such as --no-browser and --port 9000, go to JupyterLab.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--course",
        type=Path,
        metavar="DIR",
        help="open your copy of the course in DIR, adding any lesson that it lacks "
        "(default: a checkout's own notebooks, or else ~/clkit-course)",
    )
    parser.set_defaults(run=_run, passed_on=[])


def _run(arguments: argparse.Namespace) -> int:
    from jupyter_core.paths import jupyter_runtime_dir
    from jupyterlab.labapp import LabApp

    if not can_write(Path(jupyter_runtime_dir())):
        raise Error(
            f"Jupyter keeps its files in {jupyter_runtime_dir()}, which cannot be written. "
            "Set HOME to a folder that can, and start again."
        )
    options = list(arguments.passed_on)  # Jupyter's own address and token stay: loopback, random.
    if not any(name in option for option in options for name in ("-notebook-dir", ".root_dir")):
        options.append(f"--ServerApp.root_dir={_course(arguments.course)}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--allow-root")
    # Notebooks and terminals then find `clkit`, even if the environment was never activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    LabApp.launch_instance(options)
    return 0


def _course(folder: Path | None) -> Path:
    """A folder of lessons in which work is safe. An upgrade replaces those inside the package."""
    from clkit.course.editions import write_edition

    shipped = shipped_folder("notebooks")
    in_checkout = not shipped.is_relative_to(PACKAGE)
    if folder is None and in_checkout and can_write(shipped):
        return shipped
    folder = (folder or Path.home() / "clkit-course").expanduser().absolute()
    edition = write_edition(folder)
    print(f"Your course is in {folder} ({len(edition.written)} lessons added).", flush=True)
    return folder
