import numpy as np
import pytest
from ops.cases import assert_close, assert_right, imitating, pick, sizes_up_to
from ops.ladder import Ladder, node
from ops.tensor_cores import card_plan

import clkit
from clkit import ops
from clkit.ops.gpu import nvidia


def minus_infinity(dtype, queries):
    """The first head's scores are all -inf, and the second's are NaN."""
    arguments = ops.attention.example(0, dtype, queries=queries)
    arguments["q"][0, 0], arguments["q"][0, 1], arguments["k"][:] = 1, np.nan, -np.inf
    return arguments


class TestAttention(Ladder):
    op = ops.attention
    large = (
        {"batch": 2, "key_heads": 2, "heads_each": 3, "queries": 150, "keys": 171},
        {"queries": 1, "keys": 300, "size": 64},
        {"queries": 90, "keys": 35, "size": 256},
    )
    simulated = ({"heads_each": 1, "queries": 5, "keys": 35, "is_causal": True},)

    def random(self, rng, dtype):
        sizes = sizes_up_to(rng, batch=2, key_heads=2, heads_each=3, keys=90)
        queries = int(rng.integers(1, pick(rng, [4, 90])))
        return self.op.example(rng, dtype, **sizes, queries=queries)

    def judge(self, q, k, v, is_causal=False):
        k, v = (np.repeat(x, q.shape[1] // k.shape[1], axis=1) for x in (k, v))
        scores = node("MatMul", q, k.swapaxes(2, 3)) / q.shape[-1] ** 0.5
        later = np.arange(k.shape[2]) > np.arange(q.shape[2])[:, None]
        return node("MatMul", node("Softmax", np.where(later & is_causal, -np.inf, scores)), v)

    @pytest.mark.parametrize("queries", [2, 19])
    def test_scores_that_are_all_minus_infinity_give_zero(self, variant, queries):
        arguments = minus_infinity("float32", queries)
        for got in ops.attention(**arguments, variant=variant), self.op.reference(**arguments):
            assert not got[0, 0].any() and np.isnan(got[0, 1]).all()

    def test_huge_scores_pick_one_value(self, variant):
        keys = np.float32(np.eye(12) * 1e3)[None, None]
        v = np.arange(144, dtype="float32").reshape(keys.shape)
        assert clkit.check(ops.attention(keys[:, :, ::-1], keys, v, variant=variant), v[:, :, ::-1])


@pytest.mark.parametrize("kind", ["cpu", "gpu"])
def test_memory_is_in_proportion_to_the_length(device, kind):
    def memory(tokens):
        arguments = ops.attention.example(queries=tokens, keys=tokens)
        plan = ops.attention.plan(**arguments, device=imitating(device, kind))
        return sum(buffer.nbytes for buffer in plan.buffers)

    assert memory(2000) <= 2 * memory(1000)


@pytest.mark.parametrize("width", [4, 16])
@pytest.mark.thorough
def test_other_processors(device, width):
    for queries in 2, 70:
        arguments = ops.attention.example(queries=queries, keys=99, size=20, is_causal=True)
        other = imitating(device, "cpu", vector_width=width)
        assert_right(ops.attention, arguments, device=other, load_on=device)


def test_a_scale_and_no_keys():
    arguments = ops.attention.example()
    mean = arguments["v"].mean(axis=2, keepdims=True)
    assert np.allclose(ops.attention(**arguments, scale=0), mean, atol=1e-6)
    assert not ops.attention(**ops.attention.example(keys=0)).any()


@pytest.mark.parametrize(
    ("q", "k", "words"),
    [
        ((1, 3, 4, 8), (1, 2, 4, 8), "multiple"),
        ((1, 2, 4, 8), (1, 2, 4, 9), "batch and size"),
        ((4, 8), (4, 8), "axes must be"),
        ((1, 1, 1, 257), (1, 1, 1, 257), "1 to 256"),
    ],
)
def test_bad_shapes_are_named(q, k, words):
    with pytest.raises(clkit.Error, match=words):
        ops.attention(np.ones(q, "float32"), *np.ones((2, *k), "float32"))


@pytest.mark.parametrize("size", [64, 13, 24, 128, 250])
@pytest.mark.parametrize("name", ["ampere", "turing"])
@pytest.mark.quick(1)
def test_float16_on_tensor_cores(device, name, size):
    rng = np.random.default_rng(size)
    for is_causal in [True, False] * (8 if nvidia.generation(device) else 1):
        sizes = sizes_up_to(rng, batch=2, key_heads=2, heads_each=2, keys=200)
        sizes |= {"queries": int(rng.integers(16, 150)), "size": size, "is_causal": is_causal}
        arguments = ops.attention.example(rng, "float16", **sizes, scale=pick(rng, [None, -1, 9]))
        plan = card_plan(ops.attention, arguments, device, name)
        assert plan.launches[0].entry == "attention_gpu_tiles"
        assert_close(plan, plan.run(device), call=str(sizes))


@pytest.mark.parametrize(
    ("dtype", "size"), [("float16", 64), ("float32", 64), ("float16", 13), ("float32", 252)]
)
@pytest.mark.quick(1)
def test_a_few_queries_on_a_gpu(device, dtype, size):
    for queries, keys, is_causal in (1, 700, False), (15, 9, True), (3, 1, False):
        sizes = {"batch": 2, "queries": queries, "keys": keys, "size": size, "is_causal": is_causal}
        gpu, arguments = imitating(device, "gpu"), ops.attention.example(0, dtype, **sizes)
        plan = assert_right(ops.attention, arguments, device=gpu, load_on=device)
        assert plan.launches[0].entry == "attention_gpu_keys"


@pytest.mark.parametrize(
    ("dtype", "size", "kilobytes"),
    [("float32", 64, 48), ("float16", 13, 32), ("float32", 128, 32), ("float32", 250, 32)],
)
@pytest.mark.quick(1)
def test_many_queries_on_any_gpu(device, dtype, size, kilobytes):
    gpu = imitating(device, "gpu", local_memory=kilobytes * 1024, _compute_capability=(0, 0))
    for queries, keys, is_causal in (70, 133, False), (133, 70, True), (16, 1, True):
        sizes = {"queries": queries, "keys": keys, "size": size, "is_causal": is_causal}
        arguments = ops.attention.example(0, dtype, batch=2, key_heads=2, **sizes)
        plan = assert_right(ops.attention, arguments, device=gpu, load_on=device)
        assert plan.launches[0].entry == "attention_gpu_registers"


@pytest.mark.thorough
@pytest.mark.parametrize(("dtype", "queries"), [("float16", 2), ("float16", 19), ("float32", 19)])
def test_minus_infinity_on_a_gpu(device, dtype, queries):
    got = card_plan(ops.attention, minus_infinity(dtype, queries), device, "ampere").run(device)
    assert not got[0, 0].any() and np.isnan(got[0, 1]).all()
