"""The `clkit` command."""

import argparse
import codecs
import io
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from clkit import _doctor, _lab, _setup
from clkit.bench import commands as bench_commands
from clkit.capturing import commands as capturing_commands
from clkit.course import commands as course_commands
from clkit.errors import Error

__all__ = ["main"]

_INTERRUPTED = 130  # What a shell reports after Ctrl-C.


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="clkit")
    parser = _parser()
    arguments, unknown = parser.parse_known_args(argv)
    if "passed_on" in arguments:
        arguments.passed_on = unknown
    elif unknown:
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if "run" not in arguments:
        parser.print_help()
        return 2
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return arguments.run(arguments)
    except Error as error:
        print(f"clkit: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="clkit",
        description="Run, check, see inside and time the OpenCL kernels behind neural networks.",
    )
    parser.add_argument("--version", action="version", version=_doctor.release())
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    _lab.add_commands(commands)
    _doctor.add_commands(commands)
    _setup.add_commands(commands)
    bench_commands.add_commands(commands)
    capturing_commands.add_commands(commands)
    course_commands.add_commands(commands)
    return parser


def _plainer(error: Any) -> tuple[str, int]:
    """For a console, such as Windows' cp1252, that lacks some of the signs in the tables."""
    signs = {"→": "->", "×": "x", "≤": "<=", "≥": ">=", "–": "-", "µ": "u", "…": "..."}
    return signs.get(error.object[error.start], "?"), error.start + 1


codecs.register_error("clkit", _plainer)


def _show_warning(message: Warning | str, *_where: object, **_stream: object) -> None:
    print(f"clkit: warning: {message}", file=sys.stderr)
