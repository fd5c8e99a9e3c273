"""Judge an answer on many shapes, and shrink the first that fails."""

import re
import unicodedata
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

from clkit.course.exercises.advice import explain
from clkit.course.exercises.exercise import Exercise, Sizes, describe_sizes, every_shape
from clkit.course.exercises.packs import blaming
from clkit.course.exercises.trials import Fault, Trial
from clkit.course.exercises.verdicts import Verdict
from clkit.errors import BuildError, BuildWarning, Error, Unsupported
from clkit.runtime.devices.device import INTERPRETER
from clkit.runtime.devices.selection import using
from clkit.runtime.kernel import Kernel
from clkit.source.lexing import unix_text
from clkit.source.messages import joined
from clkit.source.signatures import Parameter, signature
from clkit.source.text import Source

SHRINKING_TRIALS = 40
MAX_CHARACTERS = 50_000
# Any spelling of an include that names more than one of clkit's own headers. It could reach a
# solution, or show a grader's files in the feedback.
_FOREIGN_INCLUDE = re.compile(
    r"(?:^|\*/)[^\w\n/]*(?:#|%:|\?\?=)(?:[^\w\n/]|/\*.*?\*/)*+(?:include|import)"
    r"""(?![ \t]*["<][\w.]+[">])""",
    re.MULTILINE | re.DOTALL,
)


class Grading(NamedTuple):
    """A grader adds the hidden cases, and more shapes with a seed. Explaining takes time."""

    seed: int | None = None
    explains: bool = True


class SignatureError(Error):
    """The answer is not the kernel that the exercise calls."""


def judge(exercise: Exercise, answer: str, grading: Grading | None = None) -> Verdict:
    try:
        with blaming(exercise.folder.parent):
            verdict = _judge(exercise, *build(exercise, answer), grading)
        return replace(verdict, points=exercise.mark(verdict.reason))
    except BuildError as error:
        return Verdict(exercise.name, "build-error", f"not yet. {error}")
    except SignatureError as error:
        return Verdict(exercise.name, "signature", f"not yet. {error}")
    except Error as error:
        return Verdict(exercise.name, "not-checked", f"not checked. {error}")


def build(exercise: Exercise, answer: str) -> tuple[Kernel, list[str]]:
    """The answer's kernel, and the compiler's warnings."""
    name, (kernels, said) = exercise.name, _kernels(answer)
    wanted = signature(Source(exercise.stub)._program({}), name, INTERPRETER.extensions)
    if name not in kernels or _outline(kernels[name]._parameters(INTERPRETER)) != _outline(wanted):
        declared = ", ".join(parameter.declaration for parameter in wanted)
        raise SignatureError(
            "The check calls your kernel by its name and its parameters, so keep them as they "
            f"were:\n\n    kernel void {name}({declared})"
        )
    return kernels[name], said


@lru_cache(maxsize=8)
def _kernels(answer: str) -> tuple[dict[str, Kernel], list[str]]:
    if len(answer) > MAX_CHARACTERS:
        raise Unsupported(f"An answer may have {MAX_CHARACTERS:,} characters. Make it shorter.")
    spliced = re.sub(r"(\\|\?\?/)[^\S\n]*\n", "", unix_text(answer))
    if _FOREIGN_INCLUDE.search("".join(c for c in spliced if unicodedata.category(c) != "Cf")):
        raise BuildError("An answer is handed in alone, so it cannot include a file.")
    with warnings.catch_warnings(record=True) as caught, using(INTERPRETER):
        warnings.simplefilter("always", BuildWarning)
        kernels = Kernel._all(Source(answer, "cell"))
    return {kernel.name: kernel for kernel in kernels}, [joined(one.message) for one in caught]


def _outline(parameters: tuple[Parameter, ...]) -> list[Parameter]:
    return [replace(parameter, declaration="", const=False) for parameter in parameters]


def _rounds(exercise: Exercise, grading: Grading | None) -> Iterator[tuple[Exercise, list[Sizes]]]:
    """Each maker of cases and its shapes. What the student's own check tries comes first."""
    for maker in (exercise, *(exercise.hidden if grading else ())):
        shapes = maker.shapes()
        if maker.counted_at:
            shapes += [sizes for sizes in every_shape(maker.counted_at) if sizes not in shapes]
        yield maker, shapes
        if grading and grading.seed is not None:
            seeded = replace(maker, seed=grading.seed)
            yield seeded, seeded.shapes_beyond(shapes)


def _judge(
    exercise: Exercise, kernel: Kernel, warned: list[str], grading: Grading | None
) -> Verdict:
    is_brief = bool(grading and not grading.explains)
    trials = []
    for maker, shapes in _rounds(exercise, grading):
        for sizes in shapes:
            trials.append(trial := Trial(kernel, maker, sizes))
            if (fault := trial.fault()) and is_brief:
                return Verdict(exercise.name, fault.reason, f"not yet. {fault.headline}")
            if fault:
                return _failure(*_shrink(trial, fault), warned, is_unseen=maker is not exercise)

    # The student's own cases first, and of those the largest, in which waste shows best.
    trials.sort(key=lambda trial: trial.exercise is exercise)
    for trial in reversed(trials):
        if (verdict := _over_budget(trial)) is not None:
            return verdict
    within = ", and within budget" if any(trial.exercise.budgets for trial in trials) else ""
    shapes_tried = f"{len(trials)} shape{'s' * (len(trials) > 1)}"
    message = f"passed. Right on {shapes_tried}, with no race or stray access{within}."
    # A trace has notes only if it had to leave something unchecked.
    notes = dict.fromkeys(note for trial in trials for note in trial.trace.notes)
    return Verdict(exercise.name, "passed", "\n".join([message, *notes]))


def _over_budget(trial: Trial) -> Verdict | None:
    exercise, counted = trial.exercise, trial.exercise.counted_at
    if counted and trial.sizes not in every_shape(counted):
        return None
    for budget in exercise.budgets:
        if excess := budget.excess(trial.trace):
            message = (
                "not yet. The results are right, but it is over budget, with "
                f"{describe_sizes(trial.sizes)}.\n\nThe budget: {budget.rule}\n{excess.message}"
            )
            where: Any = {"trace": trial.trace, "buffer": excess.buffer}
            return Verdict(exercise.name, "over-budget", message, excess.draw, **where)
    return None


def _shrink(trial: Trial, fault: Fault) -> tuple[Trial, Fault]:
    """Lower one size at a time, for as long as the same kind of fault remains."""
    tried = [trial.sizes]
    while fault.reason != "timeout" and len(tried) <= SHRINKING_TRIALS:
        sizes = next((sizes for sizes in _smaller(trial) if sizes not in tried), None)
        if sizes is None:
            break
        tried.append(sizes)
        smaller = replace(trial, sizes=sizes)
        found = smaller.fault()
        if found and found.reason == "timeout":  # It takes seconds to repeat.
            break
        if found and found.reason == fault.reason:
            trial, fault = smaller, found
    return trial, fault


def _smaller(trial: Trial) -> Iterator[Sizes]:
    """The boldest steps first. Faults often start just past a power of two."""
    for name, size in trial.sizes.items():
        for candidate in sorted({1, *(2**power + 1 for power in range(10)), size // 2, size - 1}):
            allowed = trial.exercise.nearest({name: candidate})[name]
            if candidate < size and allowed < size:
                yield {**trial.sizes, name: allowed}


def _failure(trial: Trial, fault: Fault, warned: list[str], *, is_unseen: bool) -> Verdict:
    parts = [
        f"not yet. {fault.headline}\nSmallest failing case found: {trial.description}.",
        "The check in your notebook does not try the case that first showed this." * is_unseen,
        explain(trial, fault),
        *(warning[0].upper() + warning[1:] for warning in warned),
        "" if fault.reason == "timeout" else trial.trace._printed_start,
    ]
    return Verdict(
        trial.exercise.name,
        fault.reason,
        "\n\n".join(filter(None, parts)),
        fault.draw,
        trace=None if fault.reason == "timeout" else trial.trace,
        buffer=fault.buffer,
        element=fault.element,
        finding=fault.finding,
    )
