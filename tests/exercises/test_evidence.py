"""A wrong answer is explained by what flowed where, and a pattern is named only if it shows."""

import pytest
from exercises.handing_in import edited

from clkit.course import exercises
from clkit.course.exercises.dependence import probes
from clkit.course.exercises.exercise import Exercise
from clkit.course.exercises.packs import builtin, find


def message(exercise, edits):
    verdict = exercises.check(exercise, edited(exercise, edits))
    assert not verdict
    return verdict.message


@pytest.mark.parametrize(
    ("exercise", "edits", "words"),
    [
        ("tiled_transpose", {"= tile[lane][i]": "= tile[i][lane]"},
         "output[0, 1] came from x[0, 1], and should come from x[1, 0]. Axes 0 and 1 of `x` are"),
        ("add_row", {"x[row * columns + column]": "x[column * rows + row]"},
         "output[0, 1] came from x[1, 0], and should come from x[0, 1].\nAxes 0 and 1 of `x` are"),
        ("add_row", {"output[row * columns + column] =": "output[row, column] ="},
         "left operand of comma operator has no effect"),
        ("add_row", {"column = get_global_id(0), row =": "row = get_global_id(0), column ="},
         "The last that is stored is output[7, 0], by work-item (7, 0)."),
        ("add_row", {"get_global_id": "get_local_id"}, "of group (0, 1) writes it too"),
        ("scale_rows", {"id / columns": "id / rows"},
         "work-item 1, with rows = 1, columns = 2, id = 1, row = 1, column = 1."),
        ("add_vectors", {"+ b[i];": "+ b[max(i - 1, 0)];"}, "`b` is off by one: one too low."),
        ("naive_matmul", {"k = 0": "k = 1"},
         "A term is missing: output[0, 0] should depend on a[0, 0], and does not."),
        ("pointwise_conv", {"row * stride": "row"}, "should come from x[0, 2, 0]"),
        ("naive_matmul", {"+= a[row * depth": "+= a[row * max(depth - 1, 1)"},
         "The stride of `a` along axis 0 is wrong."),
        ("add_vectors", {"a[i] + b[i];": "a[i] - b[i];"}, "It depends on the right elements"),
    ],
)  # fmt: skip
def test_the_explanation_is_evidence(exercise, edits, words):
    assert words in message(exercise, edits)


def test_a_zero_in_the_data_does_not_make_a_term_extra():
    said = message("naive_matmul", {"* b[k * columns": "* b[(depth - 1 - k) * columns"})
    assert "should not" not in said


def test_a_guess_gives_way_to_evidence():
    assert "Usually" not in message("tiled_transpose", {"= tile[lane][i]": "= tile[i][lane]"})
    assert "Usually" not in message("scale_rows", {"id / columns": "id / rows"})


@pytest.mark.parametrize(
    "name", ["starts_from_zero", "relu_first", "halves_round_up", "three_digits", "still_shared"]
)
def test_a_fault_of_another_kind_is_not_blamed_on_an_index(name):
    files = list(builtin().folder.glob(f"*/wrong/{name}.cl"))
    assert files
    for file in files:
        said = exercises.check(file.parents[1].name, file.read_text("utf-8")).message
        assert not any(
            words in said for words in ("should come from", "swapped", "stride", "index")
        )


def test_the_intended_dependence_needs_no_solution(monkeypatch):
    monkeypatch.setattr(Exercise, "solution", property(lambda self: pytest.fail("it was read")))
    exercise, sizes = find("add_row"), {"rows": 3, "columns": 4}
    swaying = {probe[:2] for probe in probes(exercise, sizes) if probe.sways(2, (2, 1))}
    assert swaying == {(0, (2, 1)), (1, (1,))}
