"""What an exercise's cases.py is written with."""

from clkit._rounding import ceil_div, round_up
from clkit.course.exercises.budgets import (
    Coalesced,
    ConflictFree,
    Moves,
    Shared,
    SinglePrecision,
    Vectors,
)
from clkit.course.exercises.exercise import Case, Output, exercise, normal

__all__ = [
    "Case",
    "Coalesced",
    "ConflictFree",
    "Moves",
    "Output",
    "Shared",
    "SinglePrecision",
    "Vectors",
    "ceil_div",
    "exercise",
    "normal",
    "round_up",
]
