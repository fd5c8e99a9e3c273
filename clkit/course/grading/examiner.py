"""Check a notebook's answers in a process of their own, which is stopped when time is up."""

import _thread
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from tempfile import TemporaryFile

from clkit._folders import python_path
from clkit.course.exercises import check

Answer = tuple[str, str]  # an exercise's name, and OpenCL C

OUT_OF_TIME = "out-of-time"
_GRACE_SECONDS = 5.0
_START = "from clkit.course.grading.examiner import serve; serve()"


def examine(answers: Sequence[Answer], seconds: float) -> list[str]:
    """The reason of each answer's verdict, or OUT_OF_TIME for those that were not reached."""
    deadline = time.monotonic() + seconds
    reasons: list[str] = []
    while len(reasons) < len(answers) and time.monotonic() < deadline:
        reasons += _run(answers[len(reasons) :], deadline - time.monotonic())
        if len(reasons) < len(answers) and time.monotonic() < deadline:
            reasons.append("not-checked")  # This one brought the process down. Go on with the next.
    return reasons + [OUT_OF_TIME] * (len(answers) - len(reasons))


def _run(answers: Sequence[Answer], seconds: float) -> list[str]:
    with TemporaryFile() as replies:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=replies,
            env={**os.environ, "PYTHONPATH": python_path()},
            start_new_session=True,  # Ctrl-C is for this process to handle.
        )
        assert process.stdin is not None
        try:
            with suppress(OSError, subprocess.TimeoutExpired):
                pickle.dump(answers, process.stdin)
                process.stdin.flush()
                process.wait(seconds)
        finally:
            with suppress(OSError, subprocess.TimeoutExpired):
                process.stdin.close()
                process.wait(_GRACE_SECONDS)
            process.kill()
            process.wait()
        replies.seek(0)
        return replies.read().decode().split()


def serve() -> None:
    """The other side: print a reason for each answer, and stop when standard input closes."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    answers = pickle.load(sys.stdin.buffer)
    with suppress(KeyboardInterrupt):
        threading.Thread(target=_stop_when_dismissed, daemon=True).start()
        for name, answer in answers:
            print(check(name, answer).reason, flush=True)
    signal.signal(signal.SIGINT, lambda *_: None)


def _stop_when_dismissed() -> None:
    os.read(sys.stdin.fileno(), 1)
    _thread.interrupt_main()
    time.sleep(_GRACE_SECONDS)
    os._exit(1)
