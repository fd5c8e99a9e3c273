import gguf
import numpy as np
import pytest
from ops.cases import assert_right, imitating, sizes_up_to
from ops.ladder import Ladder, finish, node

import clkit
from clkit import ops

KINDS = {"q8_0": "Q8_0", "q4_0": "Q4_0", "float16": "F16"}


def by_gguf(w, format):
    kind = gguf.GGMLQuantizationType[KINDS[format]]
    stored = gguf.quantize(w.astype("float32"), kind)
    return stored.tobytes(), gguf.dequantize(stored, kind)


class TestQuantizedLinear(Ladder):
    op = ops.quantized_linear
    large = ({"batch": 23, "blocks": 18, "neurons": 141},)
    simulated = ({"batch": 1, "format": "q4_0"}, {"neurons": 3, "format": "float16"})

    def random(self, rng, dtype):
        return self.op.example(rng, dtype, **sizes_up_to(rng, batch=12, blocks=9, neurons=70))

    def judge(self, x, w, format="q8_0", **end):
        return finish(node("Gemm", x, by_gguf(w, format)[1], transB=1), **end)

    def test_huge_inputs_do_not_overflow_on_the_way(self, variant):
        x, w = np.full((1, 32), 1e34, "float32"), np.full((1, 32), 0.01, "float32")
        assert np.allclose(self.op(10 * x, w / 100, variant=variant), 3.2e32, rtol=0.1)

    def test_a_nan_spoils_only_its_own_row(self, variant):
        arguments = self.op.example()
        arguments["x"][1, 40] = np.nan
        spoiled = np.isnan(self.op(**arguments, variant=variant))
        assert spoiled[1].all() and spoiled.sum() == spoiled.shape[1]


@pytest.mark.parametrize("format", KINDS)
@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_every_format_on_both_kinds_of_device(device, kind, format):
    arguments = ops.quantized_linear.example(batch=11, blocks=10, neurons=70, format=format)
    assert_right(ops.quantized_linear, arguments, device=imitating(device, kind), load_on=device)


@pytest.mark.parametrize("format", KINDS)
def test_quantize_equals_gguf_byte_for_byte(format):
    rng = np.random.default_rng(0)
    w = rng.standard_normal((400, 96), np.float32) * np.logspace(-12, 3, 400, dtype="f4")[:, None]
    w[0], w[1], w[2] = 0, np.tile(np.arange(-15.5, 16), 3), rng.integers(-254, 255, 96) / 2
    w[2, ::32], w[3, :2] = 127, (-5, 5)  # ties in rounding, and in which weight is the largest
    stored, values = by_gguf(w, format)
    quantized = ops.quantize(w, format)
    assert quantized.blocks.tobytes() == stored
    np.testing.assert_array_equal(quantized.dequantize(), values, strict=True)


def test_linear_takes_quantised_weights():
    x, w, _ = ops.quantized_linear.example().values()
    q = ops.quantize(w, "q4_0")
    assert clkit.check(ops.linear(x, q, variant="unpacked"), x @ q.dequantize().T, atol=1e-4)
    assert clkit.check(ops.linear.plan(x, w=q)) and ops.linear.reference(x[0], q).shape == (19,)


@pytest.mark.parametrize(
    ("w", "format", "words"),
    [
        (np.ones((2, 33)), "q8_0", "a block holds 32"),
        (np.full((2, 32), np.nan), "q8_0", "NaN"),
        (np.full((2, 32), 1e6), "q4_0", "too large"),
        (np.ones((2, 32)), "q5_k", "q8_0"),
    ],
)
def test_what_cannot_be_quantised_is_named(w, format, words):
    with pytest.raises(clkit.ArgumentError, match=words):
        ops.quantize(w.astype("float32"), format)
