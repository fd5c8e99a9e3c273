"""Check answers in other processes, so that one which hangs or crashes costs only its own mark."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from tqdm import tqdm

from clkit._folders import python_path
from clkit.course.exercises.checker import Grading, judge
from clkit.course.exercises.packs import Pack, builtin, catalogue, read_pack
from clkit.course.grading.journal import Journal, Result, contents, digest
from clkit.errors import Error

Answer = tuple[str, str]  # an exercise's name, and OpenCL C

OUT_OF_TIME = "out-of-time"
MOST_MEMORY = 4 * 2**30  # for each process, on Linux
_ANSWERS_A_PROCESS = 250  # so that what earlier answers left in memory cannot fail a later one
_START = "from clkit.course.grading.examiner import serve; serve()"
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


def examine(
    answers: Iterable[Answer],
    packs: Sequence[Pack],
    grading: Grading,
    journal: Journal,
    *,
    seconds: float,
    jobs: int = 1,
) -> dict[Answer, Result]:
    """Each answer's result, from the journal if it is there. Each may take `seconds`."""
    setting = digest([contents(pack.folder) for pack in (builtin(), *packs)], grading, seconds)
    keys = {answer: digest(setting, answer) for answer in answers}
    if waiting := [answer for answer, key in keys.items() if key not in journal.results]:
        folders = [pack.folder for pack in packs]
        examiners = [_Examiner(folders, grading) for _ in range(min(jobs, len(waiting)))]
        idle: queue.SimpleQueue[_Examiner] = queue.SimpleQueue()
        for examiner in examiners:
            idle.put(examiner)

        def ask(answer: Answer) -> tuple[Answer, Result]:
            examiner = idle.get()
            try:
                return answer, examiner.ask(answer, seconds)
            finally:
                idle.put(examiner)

        pool = ThreadPoolExecutor(len(examiners))
        bar: Any = {"total": len(keys), "initial": len(keys) - len(waiting), "unit": " answers"}
        try:
            asked = as_completed([pool.submit(ask, answer) for answer in waiting])
            for future in tqdm(asked, disable=None, leave=False, delay=1, **bar):
                answer, result = future.result()
                journal.add(keys[answer], result)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for examiner in examiners:
                examiner.dismiss()
    return {answer: journal.results[key] for answer, key in keys.items()}


class _Examiner:
    """One process, which is started again whenever an answer has ended it."""

    def __init__(self, *setting: object) -> None:
        self._setting = setting
        self._process: subprocess.Popen[bytes] | None = None
        self._is_dismissed, self._answered = False, 0
        self._asking = threading.Lock()
        # The compiler seeks headers in the working folder, so that is an empty one.
        self._folder = TemporaryDirectory(ignore_cleanup_errors=True)

    def ask(self, answer: Answer, seconds: float) -> Result:
        with self._asking:
            process, is_late = self._process or self._start(), threading.Event()

            def give_up() -> None:
                is_late.set()
                process.kill()

            (timer := threading.Timer(min(seconds, threading.TIMEOUT_MAX), give_up)).start()
            try:
                result = self._exchange(answer)
            finally:
                timer.cancel()
                timer.join()
            self._answered += 1
            if result is None or is_late.is_set() or self._answered % _ANSWERS_A_PROCESS == 0:
                self._stop()
            if result is None and is_late.is_set():
                return Result(OUT_OF_TIME, f"not checked. It was stopped after {seconds:g} s.")
            return result or Result("not-checked", "not checked. Its check ended in a crash.")

    def dismiss(self) -> None:
        self._is_dismissed = True
        if process := self._process:
            process.kill()
        with self._asking:
            self._stop()
        self._folder.cleanup()

    def _start(self) -> "subprocess.Popen[bytes]":
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._folder.name,
            env={**os.environ, **_ONE_THREAD, "PYTHONPATH": python_path()},
            start_new_session=True,  # Ctrl-C is for this process to handle.
        )
        if self._is_dismissed or self._exchange(self._setting) is None:
            self._stop()
            raise Error("The process that checks answers did not start.")
        return self._process

    def _exchange(self, request: object) -> Any:
        assert self._process and self._process.stdin and self._process.stdout
        try:
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            return None

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:  # Leaving closes its pipes, and waits for it.
                process.kill()


def serve() -> None:
    """The other side: reply to each request, and end at once when standard input closes."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # A pack's cases may print.
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    def reply(result: Result) -> None:
        pickle.dump(result, replies)
        replies.flush()

    try:
        folders: list[Path]
        folders, grading = pickle.load(sys.stdin.buffer)
    except EOFError:
        return
    exercises = catalogue([builtin(), *map(read_pack, folders)])
    _limit_memory()
    threading.Thread(target=listen, daemon=True).start()
    reply(Result("ready"))
    while True:
        name, answer = requests.get()
        verdict, picture = judge(exercises[name], answer, grading), ""
        if grading.explains:
            with suppress(Error):  # A case may be too large to draw.
                picture = verdict._image_html()
        reply(Result(verdict.reason, verdict.message, picture))


def _limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        most = resource.getrlimit(resource.RLIMIT_DATA)[1]
        if most == resource.RLIM_INFINITY or most > MOST_MEMORY:
            resource.setrlimit(resource.RLIMIT_DATA, (MOST_MEMORY, most))
