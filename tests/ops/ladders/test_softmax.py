import numpy as np
import pytest
from ops.cases import assert_right, imitating
from ops.ladder import Ladder, node

from clkit import ops

INF = np.inf


class TestSoftmax(Ladder):
    op = ops.softmax
    large = ({"rows": 70, "columns": 1031}, {"rows": 2, "columns": 49152})
    simulated = ({"rows": 2, "columns": 70},)

    def judge(self, x):
        return node("Softmax", x)

    def test_huge_and_infinite_logits_give_what_pytorch_gives(self, variant, dtype):
        rows = [[6e4, 6e4, -6e4], [-6e4, -INF, -6e4], [-INF, 0, -INF], [-INF] * 3, [0, INF, 1]]
        x = np.full((6, 131), -INF, dtype)
        x[:, [1, 65, 130]] = [*rows, [1, np.nan, 2]]
        want = np.zeros_like(x)
        want[:3, [1, 65, 130]] = [[0.5, 0.5, 0], [0.5, 0, 0.5], [0, 1, 0]]
        want[3:] = np.nan
        np.testing.assert_allclose(ops.softmax(x, variant=variant), want, rtol=1e-6)
        np.testing.assert_array_equal(ops.softmax.reference(x), want)


@pytest.mark.parametrize("op", [ops.softmax, ops.layer_norm, ops.rms_norm], ids=lambda op: op.name)
@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("columns", [1031, 1, 768, 40000])
@pytest.mark.quick(2)
def test_rows_of_any_length_on_a_gpu(device, op, dtype, columns):
    arguments = op.example(0, dtype, rows=3, columns=columns)
    assert_right(op, arguments, device=imitating(device, "gpu"), load_on=device)


def test_any_axes_may_lead():
    x = np.random.default_rng(0).standard_normal((2, 3, 5), np.float32)
    assert np.allclose(ops.softmax(x), node("Softmax", x))
    assert np.allclose(ops.softmax(x[0, 0]), node("Softmax", x[0, 0]))
