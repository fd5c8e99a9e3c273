"""Every solution passes. Every stub, and every plausible mistake, fails for the right reason."""

import re
from pathlib import Path

import pytest
from interpreter.running import without_a_platform

import clkit
from clkit.course import exercises
from clkit.course.exercises.checker import build, judge
from clkit.course.exercises.packs import builtin, find
from clkit.course.exercises.trials import Trial
from clkit.course.proving import prove, wrong_answers
from clkit.viz import style

# Pictures take time, so `make test` draws one for each kind of fault and budget.
QUICK_STUBS = {"add_vectors", "scale_rows"}
QUICK_MISTAKES = {
    "add_vectors/no_guard",
    "reverse_strided/one_does_it_all",
    "tiled_transpose/no_spare_column",
    "channel_sums/whole_blocks",
    "column_spread/two_reads_in_one_loop",
    "naive_matmul/adds_to_the_output",
    "tiled_matmul/returns_early",
    "shared_linear/one_barrier",
    "compensated_sum/brackets_dropped",
    "scale_rows/only_at_one_size",
    "dropped_inputs/no_vector_loads",
}
MISTAKES = [(n, wrong) for n, one in builtin().exercises.items() for wrong in wrong_answers(one)]
LABELLED = {f"{name}/{wrong.name}": (name, wrong) for name, wrong in MISTAKES}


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
    answers += [(name, wrong.code) for name, wrong in MISTAKES]
    run = without_a_platform(f"""
from clkit.course import exercises
print(*(exercises.check(*answer).reason for answer in {answers!r}))""")
    assert run.stdout.split() == ["passed"] * len(exercises.names()) + [
        wrong.reason for _, wrong in MISTAKES
    ]


@pytest.mark.parametrize("name", [case(n, n, n in QUICK_STUBS) for n in exercises.names()])
def test_stub_builds_and_fails(name):
    verdict = judge(find(name), find(name).stub)
    assert not find(name).mark(verdict.reason), verdict
    assert style.png(verdict.plot()).startswith(b"\x89PNG")


@pytest.mark.parametrize("label", [case(m, m, m in QUICK_MISTAKES) for m in LABELLED])
def test_mistake_fails_for_its_reason(label):
    name, wrong = LABELLED[label]
    verdict = exercises.check(name, wrong.code)
    assert verdict.reason == wrong.reason, verdict
    assert all(words in verdict.message for words in wrong.says), verdict
    if wrong.name not in ("double", "no_vector_loads"):  # These have nothing to draw.
        assert "<img" in verdict._image_html()


def test_every_exercise_has_two_mistakes():
    assert [name for name in exercises.names() if len(wrong_answers(find(name))) < 2] == []
    assert LABELLED.keys() >= QUICK_MISTAKES


@pytest.mark.slow
def test_the_built_in_pack_is_sound():
    assert [claim for claim in prove(builtin()) if claim.doubt] == []


def test_folders_and_manual_list_the_same_exercises():
    folders = [path.parent.name for path in builtin().folder.glob("[!_]*/cases.py")]
    manual = (Path(__file__).parents[2] / "docs" / "teaching.md").read_text("utf-8")
    assert sorted(folders) == sorted(exercises.names())
    assert re.findall(r"^\| \d\db? \| `(\w+)`", manual, re.MULTILINE) == exercises.names()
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
        tried = {shape[size] for shape in exercise.shapes()}
        assert {1, largest} <= tried
        assert {value % 2 for value in tried} == {0, 1}
