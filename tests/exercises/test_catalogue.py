"""Every solution passes. Every stub, and every plausible mistake, fails for the right reason."""

import re
from collections import Counter
from pathlib import Path

import pytest
from exercises.mistakes import MISTAKES, STUB_REASONS
from interpreter.running import without_a_platform

import clkit
from clkit._folders import shipped_folder
from clkit.course import exercises
from clkit.course.exercises.checker import build, judge, shapes
from clkit.course.exercises.exercise import find
from clkit.course.exercises.trials import Trial
from clkit.viz import style

# Pictures take time, so `make test` draws one for each kind of fault and budget.
QUICK_STUBS = {"add_vectors", "scale_rows"}
QUICK_MISTAKES = {
    ("add_vectors", "no guard"),
    ("reverse_strided", "one does it all"),
    ("tiled_transpose", "no spare column"),
    ("channel_sums", "whole blocks"),
    ("column_spread", "two reads in one loop"),
    ("naive_matmul", "adds to the output"),
    ("tiled_matmul", "returns early"),
    ("shared_linear", "one barrier"),
    ("compensated_sum", "brackets dropped"),
}


def case(value, label, quick):
    return pytest.param(value, id=label, marks=() if quick else pytest.mark.slow)


@pytest.mark.parametrize("name", exercises.names())
def test_solution_passes(name):
    verdict = exercises.check(name, find(name).solution)
    assert verdict.passed, verdict
    assert "\n" not in verdict.message, "something was left unchecked"


@pytest.mark.slow
@pytest.mark.parametrize("name", exercises.names())
def test_solution_gives_the_same_on_the_device(name, device):
    exercise = find(name)
    trial = Trial(build(exercise, exercise.solution)[0], exercise, exercise.largest)
    on_device = trial.plan.run(device)
    for output, report in trial.reports.items():
        assert clkit.check(on_device[output], report.got, rtol=report.rtol, atol=report.atol)


@pytest.mark.slow
def test_every_verdict_is_the_same_with_no_opencl_platform():
    answers = [(name, find(name).solution) for name in exercises.names()]
    answers += [(mistake.exercise, mistake.answer) for mistake in MISTAKES]
    run = without_a_platform(f"""
from clkit.course import exercises
print(*(exercises.check(*answer).reason for answer in {answers!r}))""")
    assert run.stdout.split() == ["passed"] * len(exercises.names()) + [m.reason for m in MISTAKES]


@pytest.mark.parametrize("name", [case(n, n, n in QUICK_STUBS) for n in exercises.names()])
def test_stub_builds_and_fails(name):
    verdict = judge(find(name), find(name).stub)
    assert verdict.reason == STUB_REASONS.get(name, "unwritten"), verdict
    assert style.png(verdict.plot()).startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "mistake", [case(m, f"{m.exercise}: {m.name}", m[:2] in QUICK_MISTAKES) for m in MISTAKES]
)
def test_mistake_fails_for_its_reason(mistake):
    verdict = exercises.check(mistake.exercise, mistake.answer)
    assert verdict.reason == mistake.reason, verdict
    assert mistake.says in verdict.message, verdict
    if mistake.name != "double":  # That is about the text, so there is nothing to draw.
        assert "<img" in verdict._repr_html_()


def test_every_exercise_has_two_mistakes():
    counts = Counter(m.exercise for m in MISTAKES if m.answer != find(m.exercise).solution)
    assert [name for name in exercises.names() if counts[name] < 2] == []
    assert {mistake[:2] for mistake in MISTAKES} >= QUICK_MISTAKES


def test_folders_and_manual_list_the_same_exercises():
    folders = [path.name for path in (shipped_folder("kernels") / "exercises").iterdir()]
    manual = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text("utf-8")
    assert sorted(folders) == sorted(exercises.names())
    assert re.findall(r"^\| \d\d \| `(\w+)`", manual, re.MULTILINE) == exercises.names()
    assert len(folders) >= 24


@pytest.mark.parametrize("name", exercises.names())
def test_statement_is_complete_and_shapes_are_ragged(name):
    exercise, statement = find(name), exercises.cells(name)[0].source
    assert statement.startswith("### Exercise: ")
    assert "**Launch.**" in statement
    assert statement.count("<details>") == statement.count("</details>") >= 2
    assert all(budget.rule in statement for budget in exercise.budgets)
    assert exercise.is_attempt(exercise.solution)
    for size, largest in exercise.largest.items():
        tried = {shape[size] for shape in shapes(exercise)}
        assert {1, largest} <= tried
        assert {value % 2 for value in tried} == {0, 1}
