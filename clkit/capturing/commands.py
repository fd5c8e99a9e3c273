"""`clkit capture` and `clkit sanitize`."""

import argparse
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import indent

from clkit._arguments import whole
from clkit._display import format_bytes
from clkit._folders import can_write
from clkit.capturing import wrapping
from clkit.capturing.captures import Capture
from clkit.capturing.choices import DEFAULT_LIMIT, Choice, choose
from clkit.capturing.origins import Neighbourhood
from clkit.capturing.sanitizer import ALIKE, sanitize
from clkit.capturing.suppressions import example, read_suppressions
from clkit.errors import ArgumentError, Error

FOUND, INCONCLUSIVE = 1, 2
_NO_LAUNCH = (
    "If the program did launch a kernel, its OpenCL loader takes no layers, or it calls its driver "
    "directly."
)


def add_commands(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    summary = "run a program, and save its OpenCL launches for clkit.Capture.load"
    usage = "%(prog)s [options] -- COMMAND ..."
    parser = commands.add_parser("capture", help=summary, description=summary, usage=usage)
    parser.add_argument(
        "-o", "--output", type=Path, default="launches.capture", metavar="FILE",
        help="where to write them (default: %(default)s)",
    )  # fmt: skip
    _add_choices(parser)
    parser.set_defaults(run=_capture)

    summary = "run a program, and find the faults in the kernels that it launches"
    statuses = (
        "It exits with 1 on a finding, and with 2 if the program failed or nothing was checked."
    )
    parser = commands.add_parser(
        "sanitize", help=summary, description=summary, usage=usage, epilog=statuses
    )
    add = parser.add_argument
    add("--html", type=Path, metavar="DIR", help="write the viewer here, for each faulty launch")
    add("--suppressions", type=Path, metavar="FILE", help="a file of findings to let pass")
    add(
        "--sources", type=Path, action="append", metavar="DIR", help="where else to seek the source"
    )
    add("--all", action="store_true", help="trace every launch, and far more of a large one")
    add("--strict", action="store_true", help="exit with 2 if a launch could not be checked")
    files = parser.add_mutually_exclusive_group()
    files.add_argument("-o", "--output", type=Path, metavar="FILE", help="keep the capture")
    files.add_argument("--capture", type=Path, metavar="FILE", help="check this, and run nothing")
    _add_choices(parser)
    parser.set_defaults(run=_sanitize)


def _add_choices(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--kernel", action="append", metavar="NAME", help="only this kernel; * is any text")
    add("--count", type=int, metavar="N", help="only the first N launches of each kernel")
    add(
        "--limit",
        type=int,
        metavar="MIB",
        help=f"the capture's size (default: {DEFAULT_LIMIT >> 20})",
    )
    add("command", nargs=argparse.REMAINDER, help="the program and its arguments")


def _choice(arguments: argparse.Namespace) -> Choice:
    mebibytes = DEFAULT_LIMIT >> 20 if arguments.limit is None else arguments.limit
    return choose(arguments.kernel, arguments.count, whole("--limit", mebibytes, 1, 2**30) << 20)


def _command(arguments: argparse.Namespace) -> list[str]:
    return arguments.command[arguments.command[:1] == ["--"] :]


def _ending(status: int | None) -> list[str]:
    if status and status < 0:
        return [f"The program was ended by signal {-status} ({signal.strsignal(-status)})."]
    return [f"The program failed, with exit status {status}."] if status else []


def _capture(arguments: argparse.Namespace) -> int:
    """The program keeps its output and its exit status."""
    file, choice = arguments.output, replace(_choice(arguments), results=True)
    capture, lent = wrapping.run(_command(arguments), file, choice)
    status = capture._records.exit_status or 0
    size = format_bytes(file.stat().st_size)
    said = [f"{file} ({size}) holds {capture._headline()}", *lent, *_ending(min(status, 0))]
    said += [*capture._choices(), *capture._losses(), *capture._without_source()]
    said += [_NO_LAUNCH] * (not capture.launches and not capture._records.left_out)
    print(indent("\n".join(said), "clkit: "), file=sys.stderr)
    return status if status >= 0 else 128 - status


def _sanitize(arguments: argparse.Namespace) -> int:
    try:
        return _check(arguments)
    except Error as error:  # Status 1 is kept for findings.
        print(f"clkit: {error}", file=sys.stderr)
        return INCONCLUSIVE


def _check(arguments: argparse.Namespace) -> int:
    command, suppressions = _command(arguments), read_suppressions(arguments.suppressions)
    for folder in arguments.sources or ():
        if not folder.exists():
            raise ArgumentError(f"--sources names {folder}, which does not exist.")
    if arguments.html and not can_write(arguments.html):
        raise ArgumentError(f"--html names {arguments.html}, which is not a folder to write in.")
    capture, said = _captured(arguments, command)
    # Path.is_file raises on a word that is too long to be a name.
    named = [Path(word) for word in command if os.path.isfile(word)]  # noqa: PTH113
    near = Neighbourhood([*named, *(arguments.sources or ()), Path.cwd(), *_folders(named)])
    verdict = sanitize(capture, suppressions, sample=not arguments.all, near=near)

    said += _ending(status := capture._records.exit_status)
    said += [_NO_LAUNCH] * (not verdict._launches)
    if arguments.html:
        try:
            said += [f"Wrote {page}." for page in verdict.save_html(arguments.html)]
        except Error as error:  # The findings stand without their pages.
            said.append(str(error))
    for case in list(verdict._cases.values())[:1]:
        entry = indent(example(case.launch.kernel, case.finding), "  ")
        said.insert(0, f"To let a finding pass, pass --suppressions a file like this:\n{entry}")
    print("\n\n".join([*verdict._parts(), "\n".join([*said, verdict._headline])]))
    if verdict.findings:
        return FOUND
    is_partial = not capture._records.is_whole or (arguments.strict and verdict.unchecked)
    return INCONCLUSIVE if status or is_partial or not verdict.passed else 0


def _folders(files: list[Path]) -> list[Path]:
    """A program's source often lies beside it."""
    return [file.parent for file in files if not file.resolve().is_relative_to(Path.cwd())]


def _captured(arguments: argparse.Namespace, command: list[str]) -> tuple[Capture, list[str]]:
    if arguments.capture:
        if command or arguments.kernel or arguments.count or arguments.limit:
            raise ArgumentError("--capture takes no command, and no --kernel, --count or --limit.")
        return Capture.load(arguments.capture), []
    choice = replace(_choice(arguments), alike=0 if arguments.all else ALIKE)
    with TemporaryDirectory(prefix="clkit-") as folder:
        return wrapping.run(command, arguments.output or Path(folder, "capture"), choice)
