"""Judge an answer on many shapes, and shrink the first that fails."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from clkit.course.exercises.advice import explain
from clkit.course.exercises.exercise import Exercise, Sizes, describe_sizes
from clkit.course.exercises.trials import Fault, Trial
from clkit.course.exercises.verdicts import Verdict
from clkit.errors import BuildError, BuildWarning, Error
from clkit.runtime.devices.device import INTERPRETER
from clkit.runtime.devices.selection import using
from clkit.runtime.kernel import Kernel
from clkit.source.signatures import Parameter, signature
from clkit.source.text import Source

RANDOM_SHAPES = 8
SHRINKING_TRIALS = 40


class SignatureError(Error):
    """The answer is not the kernel that the exercise calls."""


def judge(exercise: Exercise, answer: str) -> Verdict:
    try:
        return _judge(exercise, *build(exercise, answer))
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
    # No folder is searched for headers: an answer must be whole when it is handed in.
    with warnings.catch_warnings(record=True) as caught, using(INTERPRETER):
        warnings.simplefilter("always", BuildWarning)
        kernels = Kernel._all(Source(answer, "cell"))
    return {kernel.name: kernel for kernel in kernels}, [str(one.message) for one in caught]


def _outline(parameters: tuple[Parameter, ...]) -> list[Parameter]:
    return [replace(parameter, declaration="", const=False) for parameter in parameters]


def shapes(exercise: Exercise) -> list[Sizes]:
    """The extremes, one shape of whole tiles, and random ones, with the smallest first."""
    rng, largest = exercise.random(), exercise.largest.values()
    chosen = {tuple(1 for _ in largest), tuple(largest)}
    chosen.add(tuple(2 ** int(math.log2(size)) for size in largest))
    for _ in range(RANDOM_SHAPES):
        chosen.add(tuple(int(rng.integers(size)) + 1 for size in largest))
    ordered = sorted(chosen, key=lambda sizes: (math.prod(sizes), sizes))
    return [dict(zip(exercise.largest, sizes, strict=True)) for sizes in ordered]


def _judge(exercise: Exercise, kernel: Kernel, warned: list[str]) -> Verdict:
    every = shapes(exercise)
    if exercise.counted_at not in every:
        every.append(exercise.counted_at)
    trials = []
    for sizes in every:
        trials.append(trial := Trial(kernel, exercise, sizes))
        if fault := trial.fault():
            return _failure(exercise, *_shrink(trial, fault), warned)

    counted = trials[every.index(exercise.counted_at)]
    for budget in exercise.budgets:
        if excess := budget.excess(counted.trace):
            message = (
                "not yet. The results are right, but it is over budget, with "
                f"{describe_sizes(counted.sizes)}.\n\nThe budget: {budget.rule}\n{excess.message}"
            )
            return Verdict(exercise.name, "over-budget", message, excess.draw)
    within = ", and within budget" if exercise.budgets else ""
    message = f"passed. Right on {len(every)} shapes, with no race or stray access{within}."
    # A trace has notes only if it had to leave something unchecked.
    notes = dict.fromkeys(note for trial in trials for note in trial.trace.notes)
    return Verdict(exercise.name, "passed", "\n".join([message, *notes]))


def _shrink(trial: Trial, fault: Fault) -> tuple[Trial, Fault]:
    """Lower one size at a time, for as long as the same kind of fault remains."""
    tried = [trial.sizes]
    while fault.reason != "timeout" and len(tried) <= SHRINKING_TRIALS:
        sizes = next((sizes for sizes in _smaller(trial.sizes) if sizes not in tried), None)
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


def _smaller(sizes: Sizes) -> Iterator[Sizes]:
    """The boldest steps first. Faults often start just past a power of two."""
    for name, size in sizes.items():
        for candidate in sorted({1, *(2**power + 1 for power in range(10)), size // 2, size - 1}):
            if 0 < candidate < size:
                yield {**sizes, name: candidate}


def _failure(exercise: Exercise, trial: Trial, fault: Fault, warned: list[str]) -> Verdict:
    parts = [
        f"not yet. {fault.headline}\nSmallest failing case found: {trial.description}.",
        explain(trial, fault),
        *(warning[0].upper() + warning[1:] for warning in warned),
        "" if fault.reason == "timeout" else trial.trace._printed_start,
    ]
    return Verdict(exercise.name, fault.reason, "\n\n".join(filter(None, parts)), fault.draw)
