import numpy as np
import pytest
from ops.cases import assert_right
from ops.ladder import Ladder, node

import clkit
from clkit import ops


class TestLayerNorm(Ladder):
    op = ops.layer_norm
    large = ({"rows": 70, "columns": 1031},)
    simulated = ({"rows": 2, "columns": 70},)

    def judge(self, x, weight, bias):
        centred = node("Sub", x, node("ReduceMean", x, np.int64([-1])))
        scaled = TestRmsNorm().judge(centred, weight)
        return scaled if bias is None else node("Add", scaled, bias)

    def test_a_large_mean_does_not_drown_a_small_variance(self, variant):
        x = 1e4 + np.random.default_rng(0).standard_normal((3, 4099), np.float32) / 100
        assert_right(self.op, {"x": x, "eps": 1e-12}, variant=variant)

    def test_a_constant_row_gives_the_bias(self, variant):
        got = ops.layer_norm(np.full((2, 37), 0.1, "float32"), bias=3, variant=variant)
        assert (got == 3).all()


class TestRmsNorm(Ladder):
    op = ops.rms_norm
    large = ({"rows": 70, "columns": 1031},)
    simulated = ({"rows": 2, "columns": 70},)

    def judge(self, x, weight):
        square = node("ReduceMean", node("Mul", x, x), np.int64([-1]))
        return node("Mul", node("Div", x, node("Sqrt", node("Add", square, 1e-5))), weight)

    def test_squares_past_the_range_of_float16(self, variant):
        got = ops.rms_norm(np.full((1, 40), -6e4, "float16"), variant=variant)
        assert (got == -1).all()


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"eps": -1}, "eps"), ({"weight": (3,)}, "PyTorch"), ({"weight": [1, 2]}, r"must be \(3,\)")],
)
def test_bad_arguments_are_named(settings, words):
    with pytest.raises(clkit.ArgumentError, match=words):
        ops.rms_norm(np.ones((2, 3), "float32"), **settings)
