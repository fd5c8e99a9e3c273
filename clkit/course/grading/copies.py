"""Flag answers that equal a shipped solution or each other, apart from names and spacing."""

import difflib
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from clkit.course.exercises.checker import MAX_CHARACTERS
from clkit.course.exercises.exercise import Exercise
from clkit.course.grading.grades import Student
from clkit.source.lexing import blank_comments

LEAST_TOKENS = 100  # beyond the stub's: about six lines. Shorter answers often agree by chance.
_MOST_NAMED = 5
_TOKEN = re.compile(r"\d[\w.]*|\w+|\S")
_WORDS = re.compile(
    r"(u?(char|short|int|long)|half|float|double)\d*|void|bool|size_t|unsigned|define|[A-Z]+_\w+_\w+"
    r"|if|else|for|while|do|return|break|continue|switch|case|kernel|global|local|constant"
)
_IGNORED = ("const", "restrict", "private", "static", "inline")


def flag_copies(students: Sequence[Student], exercises: Mapping[str, Exercise]) -> None:
    for name, exercise in exercises.items():
        groups = defaultdict(list)
        for student in students:
            if 0 < len(code := student.mark(name).code) <= MAX_CHARACTERS:
                groups[outline(code)].append(student)
        solution = outline(exercise.solution) if exercise.has_solution else None
        for tokens, group in groups.items():
            if (tokens != solution and len(group) < 2) or not is_long(group[0], exercise):
                continue
            for student in group:
                others = [other.name for other in group if other is not student]
                whose = ", ".join(others[:_MOST_NAMED])
                whose += f" and {len(others) - _MOST_NAMED} more" * (len(others) > _MOST_NAMED)
                same = "the solution" if tokens == solution else f"the answer of {whose}"
                student.flags.append(f"{name} equals {same}.")


def is_long(student: Student, exercise: Exercise) -> bool:
    return added_tokens(student.mark(exercise.name).code, exercise.stub) >= LEAST_TOKENS


def added_tokens(code: str, stub: str) -> int:
    ours, given = ([re.sub(r"^#\d+", "#", token) for token in outline(c)] for c in (code, stub))
    blocks = difflib.SequenceMatcher(None, given, ours, autojunk=False).get_matching_blocks()
    return len(ours) - sum(block.size for block in blocks if block.size > 3)


def outline(code: str) -> tuple[str, ...]:
    """The tokens, with each name that its author chose replaced by a number."""
    tokens = [token.removeprefix("__") for token in _TOKEN.findall(blank_comments(code))]
    tokens = [token for token in tokens if token not in _IGNORED]
    chosen: dict[str, str] = {}
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        is_call = after == "(" and (before in ("return", "else") or not _WORDS.fullmatch(before))
        if token.isidentifier() and not (_WORDS.fullmatch(token) or is_call or before == "."):
            chosen.setdefault(token, f"#{len(chosen)}")
    return tuple(chosen.get(token, token) for token in tokens)
