"""The %%exercise magic, which keeps a cell's OpenCL as the answer to an exercise."""

import re
import sys
from dataclasses import replace
from typing import Any

from clkit.course.exercises.checker import build, judge
from clkit.course.exercises.exercise import Exercise, bare_code
from clkit.course.exercises.packs import find, is_builtin
from clkit.course.exercises.verdicts import Verdict, not_attempted
from clkit.errors import Error

answers: dict[str, str] = {}
failed_tries: dict[str, set[str]] = {}


def register() -> None:
    """Add the magic if this is IPython, and import nothing if it is not."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell is None:
        return
    from IPython.core.magic import no_var_expand

    from clkit.jupyter.marks import mark_findings
    from clkit.jupyter.tracebacks import shorten_tracebacks

    lines_above = 1

    def count_lines_above(info: Any) -> None:
        # IPython drops the magic's own line and any blank ones above it; an editor counts them.
        nonlocal lines_above
        lines_above = 1 + (info.raw_cell or "").partition("%%exercise")[0].count("\n")

    @no_var_expand
    def exercise(line: str, cell: str) -> None:
        """%%exercise NAME: this cell's OpenCL C is the answer that exercises.check(NAME) checks."""
        _submit(re.split(r"[#/]", line)[0].strip(), "\n" * lines_above + cell)

    def fill_empty_body(lines: list[str]) -> list[str]:
        # IPython raises for a cell magic with no body, which would stop Run All.
        is_empty = len(lines) == 1 and lines[0].startswith("%%exercise")
        return [*lines, "\n"] if is_empty else lines

    shell.input_transformers_cleanup.append(fill_empty_body)
    shell.events.register("pre_run_cell", count_lines_above)
    shell.register_magic_function(exercise, "cell")
    mark_findings(shell).for_type(Verdict, lambda verdict: [verdict.finding])
    shorten_tracebacks(shell)


def check_cell(exercise: Exercise) -> Verdict:
    """The verdict on the answer cell that ran last, with the text that it speaks for."""
    name = exercise.name
    if name not in answers:
        advice = f"Run the %%exercise {name} cell above, then this one."
        message = f"not checked. Its answer has not run since the kernel started. {advice}"
        return Verdict(name, "not-attempted", message)
    if not exercise.is_attempt(answer := answers[name]):
        return not_attempted(name)
    verdict, step = judge(exercise, answer), ""
    listings = {"The answer that was checked, as its cell last ran": answer}
    # No hint is about a missing semicolon, so such a try does not use one up.
    if verdict.reason not in ("passed", "build-error", "signature", "not-checked"):
        tries = failed_tries.setdefault(name, set())
        tries.add(bare_code(answer))
        if len(tries) <= len(exercise.hints):
            step = f"Stuck? Open hint {len(tries)} of {len(exercise.hints)}, under the task."
        elif is_builtin(exercise):
            step = "There are no more hints. Try again, or read a solution and then write your own."
            listings = {"Show a solution": exercise.solution} | listings
    return replace(verdict, _next_step=step, _listings=listings)


def _submit(name: str, answer: str) -> None:
    from clkit.jupyter.marks import mark_messages

    try:
        exercise = find(name)
        answers[name] = answer
        if exercise.is_attempt(answer):
            _, warnings = build(exercise, answer)
            for warning in warnings:
                print(warning, file=sys.stderr)
            mark_messages(answer, "cell", warnings)
            print(f"Built {name}. Run the next cell to check it.")
    except Error as error:
        print(error, file=sys.stderr)
        mark_messages(answer, "cell", [error])
