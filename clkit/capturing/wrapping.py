"""Run an unmodified program under the layer, and begin and end the file that it writes."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from clkit._folders import replacing
from clkit.capturing import records
from clkit.capturing.captures import Capture
from clkit.capturing.choices import Choice
from clkit.capturing.environment import environment
from clkit.capturing.programs import headers_on_disk
from clkit.errors import ArgumentError


def start(file: Path) -> None:
    if file.exists() and not file.is_file():
        raise ArgumentError(f"Cannot write a capture to {file}, which is not a plain file.")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with replacing(file) as partial:
            partial.write_bytes(records.heading())
    except OSError as error:
        raise ArgumentError(f"Cannot write {file}: {error.strerror}. Pick another path.") from None


def finish(file: Path, status: int | None, limit: int) -> Capture:
    """Add the headers that the programs included, and the mark of a whole file."""
    import fcntl  # Windows has none.

    with file.open("ab") as appended:
        fcntl.flock(appended, fcntl.LOCK_EX)  # The program may have left a child running.
        found = records.read(file)
        descriptions = map(found.parsed, {entry.description for entry in found.entries})
        for program, platform in sorted({(it["program"], it["platform"]) for it in descriptions}):
            found.headers[program] = headers_on_disk(found.parsed(program), platform)
            stored = records.line(program=program, headers=found.headers[program])
            if found.headers[program] and appended.tell() + len(stored) + 20 <= limit:
                appended.write(stored)
        appended.write(records.line(end=status))
    found.exit_status, found.has_ended = status, True
    return Capture(found)


def run(command: Sequence[str], file: Path, choice: Choice) -> tuple[Capture, list[str]]:
    """Run a command to its end. Gives its capture, and words for what it was lent."""
    if not command:
        raise ArgumentError("Give the program's command line after --, as in: -- ./app input.png")
    if not shutil.which(command[0]):
        raise ArgumentError(
            f"Cannot run {command[0]}: there is no such program, or it is not executable."
        )
    variables, notes = environment(file, choice)
    start(file)
    status = _wait_for(command, os.environ | variables)
    try:
        return finish(file, status, choice.limit), notes
    except OSError as error:
        raise ArgumentError(f"Cannot finish {file}: {error.strerror}.") from None


def _wait_for(command: Sequence[str], variables: Mapping[str, str]) -> int:
    """The exit status, which is negative for a signal."""
    try:
        child = subprocess.Popen(command, env=variables, close_fds=False)
    except OSError as error:
        raise ArgumentError(f"Cannot run {command[0]}: {error.strerror}.") from None
    # A terminal sends Ctrl-C to the program too, which decides whether that ends it.
    interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    terminate = signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    try:
        return child.wait()
    finally:
        signal.signal(signal.SIGINT, interrupt)
        signal.signal(signal.SIGTERM, terminate)
