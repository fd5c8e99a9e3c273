"""How far a student has come. It is worked out from their saved notebooks and nothing else."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from clkit._display import text_table
from clkit.course.editions import pack_lessons
from clkit.course.exercises.checker import Grading
from clkit.course.exercises.exercise import Exercise
from clkit.course.exercises.packs import HANDED_OUT, MANIFEST, Pack, builtin, catalogue, handed_out
from clkit.course.grading.answers import Cell, read_cells
from clkit.course.grading.examiner import examine
from clkit.course.grading.grades import Grade, Student, read_grade, settle
from clkit.course.grading.journal import Journal
from clkit.course.grading.submissions import Sender, Submission
from clkit.errors import ArgumentError, DeviceError, DeviceWarning
from clkit.runtime.devices.selection import current_device, install_advice

JOURNAL = ".clkit-checked"
_SECONDS = 60  # for an answer
_SAME_TIME = 2  # Files saved within this many seconds were most likely copied together.


@dataclass
class Lesson:
    """`verdicts` has a reason for each of its exercises. `problem` is about its file."""

    file: str
    title: str
    track: str
    verdicts: dict[str, str] = field(default_factory=dict)
    cells_run: int = 0
    cells: int = 0
    saved: float = 0
    problem: str = ""

    @property
    def passed(self) -> int:
        return list(self.verdicts.values()).count("passed")

    @property
    def state(self) -> str:
        """A lesson with no exercises is done once all its cells have run."""
        done, whole = (self.passed, len(self.verdicts)) if self.verdicts else self._running
        if whole and done == whole:
            return "done"
        tried = set(self.verdicts.values()) - {"not-attempted", "missing"}
        return "started" if tried or self.cells_run else "not started"

    @property
    def detail(self) -> str:
        if self.verdicts:
            return f"{self.passed} of {len(self.verdicts)} passed"
        return "{} of {} cells run".format(*self._running) if self.cells_run else ""

    @property
    def _running(self) -> tuple[int, int]:
        return self.cells_run, self.cells


@dataclass(frozen=True)
class Progress:
    folder: Path
    title: str
    about: str
    lessons: list[Lesson]

    @property
    def next(self) -> Lesson | None:
        """The lesson that was worked on last or, if that is done, the next that is not."""
        there = [lesson for lesson in self.lessons if not lesson.problem]
        touched = [lesson for lesson in there if lesson.state != "not started"]
        latest = max((lesson.saved for lesson in touched), default=0)
        recent = [lesson for lesson in touched if lesson.saved >= latest - _SAME_TIME]
        start = there.index(recent[-1]) if recent else 0
        return next((one for one in there[start:] + there[:start] if one.state != "done"), None)

    @property
    def summary(self) -> str:
        done = sum(lesson.state == "done" for lesson in self.lessons)
        verdicts = {n: reason for one in self.lessons for n, reason in one.verdicts.items()}
        passed = list(verdicts.values()).count("passed")
        return (
            f"Lessons done: {done} of {len(self.lessons)}. "
            f"Exercises passed: {passed} of {len(verdicts)}."
        )

    def lines(self, device: str) -> Iterator[str]:
        yield from (self.title, f"Folder: {self.folder}", f"Device: {device}", "")
        rows, track = [], ""
        for one in self.lessons:
            left = [f"{n} ({reason})" for n, reason in one.verdicts.items() if reason != "passed"]
            to_do = one.problem or ", ".join(left) * (one.state == "started")
            rows.append([one.track * (one.track != track), one.title, one.state, one.detail, to_do])
            track = one.track
        yield from text_table(["Track", "Lesson", "State", "", "To do"], rows).splitlines()
        yield from ("", self.summary)
        if lesson := self.next:
            yield f"Continue with {lesson.title} ({lesson.file})."


def describe_device() -> str:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeviceWarning)
        try:
            device = current_device()
        except DeviceError as error:
            return f"none. {error}"
    if device.kind in ("gpu", "cpu"):
        return f"{device}, a {device.kind.upper()}."
    return f"the {device.kind}. Exercises and traces work, but timings do not. {install_advice()}"


def packs_in(folder: Path) -> list[Pack]:
    """Those handed out with the folder's notebooks, and the built-in one if it has its lessons."""
    return [builtin()] * _has_builtin_lessons(folder) + handed_out(folder)


def holds_a_course(folder: Path) -> bool:
    """This runs none of a pack's code."""
    return _has_builtin_lessons(folder) or any(folder.glob(f"{HANDED_OUT}/*/{MANIFEST}"))


def read_progress(folder: Path) -> Progress:
    """Answers are checked afresh, so they count in any notebook here, with or without outputs."""
    if not (packs := packs_in(folder)):
        raise ArgumentError(
            f"There is no course in {folder}. Name the folder that holds your lessons, or start "
            "one with `clkit lab`."
        )
    exercises = catalogue([builtin(), *packs])
    student = Student("", _grades(folder, packs, exercises))
    lessons = []
    for pack in packs:
        tracks = {path.name: track.title for track in pack.tracks for path in track.lessons}
        for file, (title, names) in _builtin_outline() if pack is builtin() else _outline(pack):
            track = tracks.get(file) or (pack.title if len(packs) > 1 else "Lessons")
            verdicts = {name: student.mark(name).result.reason for name in names}
            lessons.append(_with_its_file(Lesson(file, title, track, verdicts), folder / file))
    return Progress(folder, packs[0].title, packs[0].about, lessons)


def _has_builtin_lessons(folder: Path) -> bool:
    return any((folder / lesson.name).exists() for lesson in builtin().lessons)


def _grades(folder: Path, packs: list[Pack], exercises: Mapping[str, Exercise]) -> list[Grade]:
    paths = sorted(folder.glob("[!.]*.ipynb"))
    grades = [read_grade(Submission(path, path.name, Sender("")), exercises) for path in paths]
    answers = [answer for grade in grades for answer in grade.answers]
    journal, brief = Journal(folder / JOURNAL), Grading(explains=False)
    settle(grades, examine(answers, packs, brief, journal, seconds=_SECONDS, jobs=2), exercises)
    return grades


def _with_its_file(lesson: Lesson, path: Path) -> Lesson:
    cells: list[Cell] = []
    try:
        cells = [cell for cell in read_cells(path) if cell.kind == "code" and cell.text.strip()]
        with suppress(OSError):
            lesson.saved = path.stat().st_mtime
    except ArgumentError as error:
        missing = "Its file is not here. `clkit lab` writes a fresh one."
        lesson.problem = str(error) if path.exists() else missing
    lesson.cells, lesson.cells_run = len(cells), sum(cell.has_run for cell in cells)
    return lesson


def _outline(pack: Pack) -> list[tuple[str, tuple[str, list[str]]]]:
    """Each lesson's file, title and exercises, as its author left them."""
    outline = []
    for file, notebook in pack_lessons(pack).items():
        prose = (cell.source for cell in notebook.cells if cell.cell_type == "markdown")
        title = next((text.partition("\n")[0][2:] for text in prose if text.startswith("# ")), file)
        marks = (cell.metadata.get("clkit", {}).get("exercise") for cell in notebook.cells)
        outline.append((file, (title, list(filter(None, dict.fromkeys(marks))))))
    return outline


@cache
def _builtin_outline() -> list[tuple[str, tuple[str, list[str]]]]:
    return _outline(builtin())
