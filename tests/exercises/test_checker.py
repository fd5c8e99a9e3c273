"""Whatever a student writes, the result is a verdict."""

import subprocess
import sys
from dataclasses import replace

import pytest

import clkit
from clkit.course import exercises
from clkit.course.exercises import magic, trials
from clkit.course.exercises.checker import Grading, judge
from clkit.course.exercises.packs import find

SOLUTION = find("add_vectors").solution


def with_body(body):
    head = SOLUTION[: SOLUTION.index("{")]
    return f"{head}{{\nconst int i = get_global_id(0);\nif (i >= n) return;\n{body}\n}}"


def test_a_check_touches_no_device():
    script = """
import sys
from clkit.course import exercises
from clkit.course.exercises.packs import find
for name in exercises.names():
    for answer in (None, "", find(name).stub, "// mine\\r\\n" + find(name).stub + "/* later */"):
        assert exercises.check(name, answer).reason == "not-attempted"
assert not {"IPython", "matplotlib", "sympy"} & set(sys.modules)
print(exercises.check("add_vectors", ""))
print(exercises.check("add_vectors", find("add_vectors").solution).reason)
"""
    run = subprocess.run(
        [sys.executable, "-c", f"import os; os.environ['CLKIT_DEVICE'] = 'no such'\n{script}"],
        capture_output=True,
        text=True,
    )
    assert run.stdout.splitlines() == [
        "add_vectors: not attempted yet. Edit the cell above, run it, then run this one.",
        "passed",
    ], run.stderr


def test_a_build_error_names_its_line():
    verdict = exercises.check("add_vectors", SOLUTION.replace("+ b[i];", "+ c[i];"))
    assert verdict.reason == "build-error"
    assert "cell:6" in verdict.message
    assert not verdict
    with pytest.raises(clkit.Error, match="no picture"):
        verdict.plot()


@pytest.mark.parametrize("edit", [("add_vectors", "add"), ("int n", "float n")])
def test_another_signature_is_refused_with_the_right_one(edit):
    verdict = exercises.check("add_vectors", SOLUTION.replace(*edit))
    assert verdict.reason == "signature"
    assert "kernel void add_vectors(" in verdict.message
    assert "int n)" in verdict.message


def test_another_style_passes():
    answer = """\ufeffstatic float plus(float p, float q) { return p + q; }\r
__kernel void add_vectors(__global float *restrict a, __global float *b,\r
                          __global float *output, const int n)\r
{ size_t i = get_global_id(0); if (i < n)\u00a0output[i] = plus(a[i], b[i]); }"""
    assert exercises.check("add_vectors", answer).passed


def test_an_input_may_not_be_used_as_scratch():
    answer = with_body("a[i] += b[i]; output[i] = a[i];").replace("const float *a", "float *a")
    assert exercises.check("add_vectors", answer).reason == "changed-input"


def test_a_wrong_value_is_told_with_its_history_and_its_printing(capsys):
    verdict = exercises.check(
        "add_vectors", with_body('printf("<b>%d\\n", i); output[i] = a[i] + b[i < 4 ? i : 0];')
    )
    assert "Smallest failing case found: n = 5 (64 work-items" in verdict.message
    assert "Work-item 4 wrote it, on line 7." in verdict.message
    assert "output[4] came from b[0], and should come from b[4]." in verdict.message
    assert verdict.message.count("<b>") == 5
    assert "<b>" not in verdict._repr_html_()
    assert capsys.readouterr().out == ""
    titles = [axes.get_title("left") for axes in verdict.plot().axes]
    assert titles == ["a", "b", "your output", "expected output"]


@pytest.mark.parametrize(
    ("loop", "words"),
    [
        ("for (int k = 0; k < n;) {}", "never ends"),
        ("while (n) output[i] = 1;", "never ends"),
        ("for (uint k = 0; k != 7; k += 2) {}", "still running"),
        ("for (uint k = 0; k != 7; k += 2) for (int j = 0; j < 2; j++) output[i] = a[i];", "k = "),
    ],
)
def test_an_endless_loop_is_a_verdict_that_names_it(loop, words, monkeypatch):
    monkeypatch.setattr(trials, "MOST_STATEMENTS", 5000)
    verdict = exercises.check("add_vectors", with_body(f"{loop} output[i] = 0;"))
    assert verdict.reason == "timeout", verdict
    assert "cell:7" in verdict.message
    assert words in verdict.message


def test_an_enormous_array_is_refused():
    verdict = exercises.check("add_vectors", with_body("float big[1 << 26]; output[i] = big[i];"))
    assert verdict.reason == "not-checked"
    assert "private and local arrays" in verdict.message


def test_what_cannot_be_traced_does_not_pass(monkeypatch):
    monkeypatch.setattr(trials, "MOST_ACCESSES", 10)
    verdict = exercises.check("add_vectors", SOLUTION)
    assert verdict.reason == "not-checked"
    assert "groups=" not in verdict.message


def test_a_misspelt_name_is_answered_with_the_right_one():
    assert "Did you mean 'add_vectors'?" in exercises.check("add_vector").message
    with pytest.raises(clkit.ArgumentError, match="Did you mean 'add_row'"):
        exercises.cells("addrow")


def test_shapes_are_the_same_for_student_and_grader():
    exercise = find("tiled_matmul")
    assert exercise.shapes() == exercise.shapes()
    one, other = (exercise.case(exercise.largest).arguments[0] for _ in range(2))
    assert (one == other).all()


def test_a_failed_verdict_says_where_it_went_wrong():
    wrong = exercises.check("add_vectors", with_body("output[i] = a[i] + b[i < 4 ? i : 0];"))
    assert (wrong.buffer, wrong.element, wrong.finding) == ("output", (4,), None)
    assert wrong.trace.why(wrong.element, wrong.buffer).inputs == {"a": [(4,)], "b": [(0,)]}
    stray = exercises.check("add_vectors", with_body("output[i] = a[i + 1];"))
    assert (stray.buffer, stray.element) == ("a", (1,)) and stray.finding in stray.trace.findings
    assert "✗ Not yet" in stray._repr_html_()
    right = exercises.check("add_vectors", SOLUTION)
    assert right.trace is None and "✓ Passed" in right._repr_html_()


def test_each_new_try_points_to_the_next_hint_and_then_to_a_solution(monkeypatch):
    monkeypatch.setattr(magic, "answers", {})
    monkeypatch.setattr(magic, "failed_tries", {})

    def tried(body):
        magic.answers["add_vectors"] = with_body(body)
        verdict = exercises.check("add_vectors")
        assert body in verdict._listings.popitem()[1]
        return verdict._next_step, list(verdict._listings.values())

    assert "Run the %%exercise add_vectors cell" in exercises.check("add_vectors").message
    assert tried("not C") == ("", [])
    assert tried("") == tried("// again") == ("Stuck? Open hint 1 of 2, under the task.", [])
    assert tried("int k;") == ("Stuck? Open hint 2 of 2, under the task.", [])
    assert tried("int j;")[1] == [SOLUTION]
    assert tried("output[i] = a[i] + b[i];") == ("", [])


@pytest.mark.parametrize(
    "line",
    [
        '#include "../exercises/add_vectors/solution.cl"',
        '  # /* \n */ include "{}"',
        '/* */ #inc\\\nlude "{}"',
        '%:include "{}"',
        '#import "{}"',
        "\u00a0#\u200binclude <{}>",
        '#define FILE "{}"\n%:include FILE',
    ],
)
def test_an_answer_cannot_include_the_solution(line):
    verdict = exercises.check(
        "add_vectors", line.format(find("add_vectors").folder / "solution.cl")
    )
    assert verdict.reason == "build-error" and "cannot include" in verdict.message


def test_an_answer_may_mention_includes_and_use_clkits_headers():
    start = '// #include <sys/types.h>\n/* # include the last */\n#include "activation.h"\n'
    assert exercises.check("add_vectors", start + SOLUTION).passed


def test_a_seed_gives_shapes_and_data_that_students_have_not_seen():
    exercise = find("add_vectors")
    seen = " || ".join(f"n == {sizes['n']}" for sizes in exercise.shapes())
    fitted = with_body(f"output[i] = {seen} ? a[i] + b[i] : 0;")
    assert judge(exercise, fitted).passed
    assert judge(exercise, fitted, Grading(7, explains=False)).reason == "wrong-values"
    one, same, other = (replace(exercise, seed=seed) for seed in (7, 7, 8))
    assert one.shapes_beyond([]) == same.shapes_beyond([]) != other.shapes_beyond([])
    assert (one.case({"n": 9}).arguments[0] != exercise.case({"n": 9}).arguments[0]).any()
