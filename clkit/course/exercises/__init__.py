"""The course's exercises. Importing this in a notebook adds the %%exercise magic."""

from clkit.course.exercises import magic as _magic
from clkit.course.exercises import packs as _packs
from clkit.course.exercises.checker import judge as _judge
from clkit.course.exercises.notebooks import cells, refresh
from clkit.course.exercises.verdicts import Verdict
from clkit.course.exercises.verdicts import not_attempted as _not_attempted
from clkit.errors import ArgumentError as _ArgumentError

__all__ = ["Verdict", "cells", "check", "names", "refresh", "try_stub"]


def names() -> list[str]:
    """The exercises, in the order of the course, and then those of any pack handed out here."""
    return list(_packs.at_hand())


def check(name: str, answer: str | None = None) -> Verdict:
    """Check an answer: by default, the one in the `%%exercise name` cell that ran last.

    Whatever is wrong with it comes back as a verdict, so a notebook runs on.
    """
    if not isinstance(answer, str | None):
        raise _ArgumentError(f"answer is a {type(answer).__name__}; give OpenCL C as text.")
    try:
        exercise = _packs.find(name)
    except _ArgumentError as error:
        return Verdict(name, "not-checked", f"not checked. {error}")
    if answer is None:
        return _magic.check_cell(exercise)
    return _judge(exercise, answer) if exercise.is_attempt(answer) else _not_attempted(name)


def try_stub(name: str) -> Verdict:
    """The verdict on the kernel that an exercise starts from: the evidence, in one to repair."""
    exercise = _packs.find(name)
    return _judge(exercise, f"\n{exercise.stub}")  # In its cell, it starts on line 2.


_magic.register()
