"""`clkit lab`: JupyterLab, open at the course."""

import argparse
import os
import sysconfig
from pathlib import Path

from clkit._folders import can_write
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
        "(default: ~/clkit-course)",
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
    options.append("--ServerApp.jpserver_extensions=clkit.course.start_page=True")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--allow-root")
    # Notebooks and terminals then find `clkit`, even if the environment was never activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    LabApp.launch_instance(options)
    return 0


def _course(folder: Path | None) -> Path:
    """The student's own copy, with any lesson that it lacks. No notebook in it is touched."""
    from clkit.course.commands import own_copy
    from clkit.course.editions import write_edition
    from clkit.course.progress import packs_in

    folder = (folder or own_copy()).expanduser().absolute()
    added = len(write_edition(folder, packs_in(folder), keep_answers=True).written)
    print(f"Your course is in {folder}.{f' Lessons added: {added}.' * bool(added)}", flush=True)
    return folder
