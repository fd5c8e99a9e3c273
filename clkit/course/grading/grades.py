"""From the notebooks and their answers' results to a grade for each notebook and each student."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from clkit.course.exercises.exercise import Exercise
from clkit.course.grading.answers import Written, find_answers, read_cells
from clkit.course.grading.examiner import OUT_OF_TIME, Answer
from clkit.course.grading.journal import Result
from clkit.course.grading.submissions import Submission
from clkit.errors import ArgumentError

MOST_DRAFTS = 10
MISSING = Result("missing", "missing. No answer to it was found.")
NOT_ATTEMPTED = Result("not-attempted", "not attempted. The answer is as it was handed out.")


class Mark(NamedTuple):
    """The answer that counts for an exercise, and what it earned."""

    result: Result
    points: float = 0
    code: str = ""


@dataclass
class Grade:
    """One notebook. `attempts` has every exercise that is in it, with the last attempt first."""

    submission: Submission
    attempts: dict[str, list[Written]] = field(default_factory=dict)
    marks: dict[str, Mark] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def answers(self) -> list[Answer]:
        return [(name, one.code) for name, tries in self.attempts.items() for one in tries]

    @property
    def passed(self) -> int:
        return sum(mark.result.reason == "passed" for mark in self.marks.values())


@dataclass
class Student:
    """`row` is their place in the roster, if they have one."""

    name: str
    grades: list[Grade] = field(default_factory=list)
    row: int | None = None
    notes: list[str] = field(default_factory=list)
    flags: list[str] = field(default_factory=list)

    def mark(self, exercise: str) -> Mark:
        marks = (grade.marks[exercise] for grade in self.grades if exercise in grade.marks)
        return best(marks)

    def total(self, exercises: Iterable[str]) -> float:
        return sum(self.mark(name).points for name in exercises)


def best(marks: Iterable[Mark]) -> Mark:
    """The first of those that earn most. Any attempt comes before a stub."""

    def worth(mark: Mark) -> tuple[object, ...]:
        return mark.points, mark.result.reason == "passed", bool(mark.code), mark.result != MISSING

    return max(marks, key=worth, default=Mark(MISSING))


def read_grade(submission: Submission, exercises: Mapping[str, Exercise]) -> Grade:
    """What the notebook holds. Its attempts have no marks until `settle`."""
    grade = Grade(submission, notes=["Handed in late."] * submission.is_late)
    try:
        answers = find_answers(read_cells(submission.path), exercises)
    except ArgumentError as error:
        grade.notes.append(str(error))
        return grade
    if not answers:
        grade.notes.append("It has no exercises.")
    if unknown := sorted(answers.keys() - exercises.keys()):
        grade.notes.append(f"No such exercise: {', '.join(unknown):.200}.")
    for name in (name for name in answers if name in exercises):
        tries = [one for one in reversed(answers[name]) if exercises[name].is_attempt(one.code)]
        tries = sorted(dict.fromkeys(tries), key=lambda one: bool(one.oddity))
        grade.attempts[name] = tries[:MOST_DRAFTS]
        grade.marks[name] = Mark(NOT_ATTEMPTED if answers[name] else MISSING)
        if len(tries) > MOST_DRAFTS:
            grade.notes.append(f"Only the last {MOST_DRAFTS} answers to {name} were checked.")
        if not answers[name]:
            grade.notes.append(f"No cell starts with %%exercise {name}.")
    return grade


def settle(
    grades: Sequence[Grade], results: Mapping[Answer, Result], exercises: Mapping[str, Exercise]
) -> None:
    for grade in grades:
        for name, tries in grade.attempts.items():
            found = [(results[name, one.code], one.code) for one in tries]
            marks = [Mark(one, exercises[name].mark(one.reason), code) for one, code in found]
            grade.marks[name] = mark = best([*marks, grade.marks[name]])
            if tries and (oddity := tries[marks.index(mark)].oddity):
                grade.notes.append(f"The answer to {name} was found {oddity}.")
            if mark.result.reason in ("not-checked", OUT_OF_TIME):
                why = mark.result.message.partition(". ")[2].partition("\n")[0]
                grade.notes.append(f"Could not check {name}. {why:.200}")
