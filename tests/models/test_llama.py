"""The language model: a tiny seeded one, and in the slow tests the trained ones."""

import json
from contextlib import closing
from dataclasses import replace
from itertools import islice

import huggingface_hub
import numpy as np
import psutil
import pytest
from models.llamas import divergence, reference_logits, write_tiny
from ops.cases import imitating
from safetensors.numpy import load_file, save_file

import clkit
from clkit import ops
from clkit.models import Llama, hub
from clkit.models.llama.choices import REPLACEABLE
from clkit.models.llama.fused import _in_one_launch
from clkit.ops.cpu.relays import relay_threads
from clkit.runtime.devices.selection import resolve
from clkit.viz import style

IDS = np.random.default_rng(0).integers(0, 256, 41)
NORM = """kernel void mine(global const float *x, global const float *weight,
    global const float *bias, global float *output, int rows, int columns, float eps)
{
    const int row = get_global_id(0);
    if (row >= rows) return;
    float squares = 0;
    for (int i = 0; i < columns; i++) squares += x[row * columns + i] * x[row * columns + i];
    for (int i = 0; i < columns; i++)
        output[row * columns + i] =
            x[row * columns + i] * rsqrt(squares / columns + eps) * weight[i];
}"""
# The opening of Darwin's On the Origin of Species (1859), which is in the public domain.
TEXT = (
    "When on board H.M.S. Beagle, as naturalist, I was much struck with certain facts in the "
    "distribution of the inhabitants of South America, and in the geological relations of the "
    "present to the past inhabitants of that continent. These facts seemed to me to throw some "
    "light on the origin of species, that mystery of mysteries, as it has been called by one of "
    "our greatest philosophers. On my return home, it occurred to me, in 1837, that something "
    "might perhaps be made out on this question by patiently accumulating and reflecting on all "
    "sorts of facts which could possibly have any bearing on it."
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_tiny(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(scope="module")
def tiny(folder):
    return Llama.pretrained(folder, "float16")


def want(folder, ids=IDS):
    return reference_logits(folder / "config.json", folder / "model.safetensors", ids)


def one_at_a_time(model, ids):
    for past, token in enumerate(ids):
        model._run([token], past)
        yield model._loaded.read("logits")[0]


WEIGHTS = [("float16", 1e-6), ("q8_0", 3e-3), ("q4_0", 0.2)]


@pytest.mark.parametrize("fused", [True, False])
@pytest.mark.parametrize("kind", ["own", "gpu", "narrow cpu"])
@pytest.mark.parametrize(("weights", "most"), WEIGHTS)
@pytest.mark.quick(2)
def test_the_logits_are_a_llamas(device, folder, fused, kind, weights, most):
    others = {"gpu": imitating(device, "gpu"), "narrow cpu": imitating(resolve("cpu"), "cpu")}
    other = others.get(kind, device)
    model = Llama.pretrained(folder, weights, context=64, fused=fused, device=other)
    got = model.logits(IDS)
    assert got.shape == (41, 257) and divergence(want(folder), got) < most
    has_fence = other._is_pocl if other.kind == "cpu" else other._is_nvidia
    assert len(model.plan.launches) == (1 if fused and has_fence else 23)


@pytest.mark.thorough
def test_the_groups_of_one_launch_keep_in_step(device, folder, monkeypatch):
    """There are more than fit at once. Any that ran ahead would read an unfinished stage."""
    monkeypatch.setattr("clkit.ops.cpu.relays.usable_cores", lambda: 999)
    devices = (replace(device, compute_units=n) for n in (1, 4 * device.compute_units))
    alone, crowd = (Llama.pretrained(folder, context=64, device=one) for one in devices)
    right = np.array(list(one_at_a_time(alone, IDS)))
    for _ in range(50):
        np.testing.assert_array_equal(list(one_at_a_time(crowd, IDS)), right)


@pytest.mark.parametrize(("quota", "threads"), [("max 100000", 6), ("250000 100000", 3)])
def test_no_more_threads_spin_than_have_cores(monkeypatch, tmp_path, device, quota, threads):
    (path := tmp_path / "cpu.max").write_text(quota)
    monkeypatch.setattr("clkit._cores._QUOTA", path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(6), raising=False)
    assert relay_threads(replace(device, compute_units=64)) == threads


@pytest.mark.thorough
def test_one_launch_runs_on_the_simulator(folder, simulator):
    plan = Llama.pretrained(folder, context=2, device="cpu").plan
    assert clkit.check(plan.run(simulator), plan.run(), rtol=0.05)


@pytest.mark.thorough
def test_a_profile_has_no_fused_time_where_nothing_is_fused(folder, monkeypatch):
    monkeypatch.setattr("clkit.models.llama.fused._can_be_fused", lambda *_: False)
    assert Llama.pretrained(folder, context=8).profile().fused_seconds is None


def test_the_cache_agrees_with_one_pass_and_with_several(tiny, folder):
    assert clkit.check(list(one_at_a_time(tiny, IDS)), tiny.logits(IDS), atol=1e-4)
    long = np.resize(IDS, 530)
    assert divergence(want(folder, long)[-30:], tiny.logits(long)[-30:]) < 1e-6


def test_a_reply_is_the_likeliest_after_the_chat_template(tiny, folder):
    ids = [*b"user: Hi", 256, *b"assistant: "]
    for _ in range(6):
        ids.append(want(folder, ids)[-1].argmax())
    assert "".join(tiny.generate("Hi", 6)) == tiny.decode(ids[-6:])
    assert "".join(tiny.generate([{"role": "user", "content": "Hi"}], 6)) == tiny.decode(ids[-6:])


def test_sampling_follows_its_seed_and_the_odds(tiny, folder):
    replies = ["".join(tiny.generate("Hi", 20, 1.0, seed=seed)) for seed in (1, 1, 2)]
    assert replies[0] == replies[1] != replies[2]
    list(tiny.generate("Hi", 1, 0.5, chat=False))
    odds = ops.softmax.reference(np.float32(2 * want(folder, list(b"Hi"))[-1:]))
    assert clkit.check(tiny._loaded.read("odds"), odds, rtol=0.01)


def test_a_character_of_several_tokens_comes_whole(tiny):
    assert list(tiny._text.pieces(tiny.encode("a李é!"))) == ["a", "李", "é", "!"]
    assert "".join(tiny._text.pieces([97, 0xE6])) == tiny.decode([97, 0xE6])


def test_a_reply_cannot_go_on_once_its_cache_is_gone(tiny):
    reply = tiny.generate("Hi", 50)
    next(reply), tiny.logits([1])
    with pytest.raises(clkit.Error, match="another text"):
        list(reply)


@pytest.mark.parametrize(
    ("op", "variant"),
    [
        (ops.attention, "flash"),
        (ops.linear, "integer_dots"),
        (ops.attention, "split_keys"),
        (ops.softmax, "online"),
        (ops.rms_norm, "one_pass"),
    ],
)
@pytest.mark.quick(1)
def test_a_rung_can_do_a_job(folder, op, variant):
    model = Llama.pretrained(folder).using(op, variant=variant)
    assert any(launch.entry.endswith(variant) for launch in model.plan.launches)
    assert divergence(want(folder), model.logits(IDS)) < 3e-3


@pytest.mark.slow
@pytest.mark.parametrize("op", REPLACEABLE, ids=lambda op: op.name)
def test_every_rungs_own_text_is_accepted(folder, op):
    model = Llama.pretrained(folder, context=64)
    for name in op.variants.keys() - {"tuned", "three_launches"}:
        with closing(model.using(op, op.variants[name].source, variant=name)) as edited:
            assert divergence(want(folder), edited.logits(IDS)) < 3e-3


def test_a_students_kernel_is_checked_and_then_used(tiny):
    theirs = tiny.using(ops.rms_norm, clkit.Kernel(NORM))
    assert [launch.entry for launch in theirs.plan.launches].count("mine") == 5
    assert "".join(theirs.generate("Hi", 6)) == "".join(tiny.generate("Hi", 6))
    assert theirs._loaded.isolated and "mine" not in repr(tiny)
    theirs.close()
    for right, wrong, words in [
        ("* weight[i]", "", "elements differ"),
        ("row >= rows", "row > rows", "out-of-bounds"),
        (", float eps)\n{", ")\n{ float eps = 0;", "needs these parameters.*float eps"),
    ]:
        with pytest.raises(clkit.Error, match=words):
            tiny.using(ops.rms_norm, clkit.Kernel(NORM.replace(right, wrong)))


@pytest.mark.parametrize(
    ("op", "right", "wrong"),
    [
        (
            ops.quantized_linear,
            "FINISH(sum, row, neuron)",
            "output[row * neurons + neuron] = sum + bias[neuron]",
        ),
        (ops.attention, "VISIBLE(query)", "(past ? keys : min(query + 1, keys))"),
    ],
)
def test_an_edited_rung_must_also_be_right_within_the_model(tiny, op, right, wrong):
    source = op.variants["naive"].source
    assert "naive (edited)" in repr(tiny.using(op, source))
    with pytest.raises(clkit.Error, match="not within the model"):
        tiny.using(op, source.replace(right, wrong))


@pytest.mark.parametrize(
    "setting", [{"rope_theta": 0}, {"rms_norm_eps": None}, {"rope_scaling": "linear"}]
)
def test_a_senseless_setting_is_named(tmp_path, setting):
    config = write_tiny(tmp_path) / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | setting))
    with pytest.raises(clkit.Error, match=r"rope_|rms_norm_eps"):
        Llama.pretrained(tmp_path)


@pytest.mark.parametrize(("fill", "words"), [(np.int8(1), "int8"), (np.float32("nan"), "finite")])
def test_weights_must_be_finite_floats(tmp_path, fill, words):
    weights = load_file(path := write_tiny(tmp_path) / "model.safetensors")
    save_file(weights | {"model.norm.weight": np.full(64, fill)}, path)
    with pytest.raises(clkit.Error, match=words):
        Llama.pretrained(tmp_path)


def test_the_profile_counts_every_launch_and_weight(tiny, monkeypatch):
    roof = clkit.measuring.ceilings.Ceilings(1.0, 10.0)
    monkeypatch.setattr("clkit.models.llama.model.ceilings", lambda _: roof)
    profile = tiny.profile(9)
    sizes = {stage.name: stage.bytes for stage in profile.stages if stage.bytes}
    in_a_block = 2 * 64 * (128 + 64 + 3 * 96)
    assert sizes == {"product": 2 * in_a_block, "attention": 5120, "last product": 2 * 257 * 64}
    assert sum(stage.launches for stage in profile.stages) == 23 and profile.fused_seconds > 0
    assert style.png(profile.plot()).startswith(b"\x89PNG")


@pytest.mark.thorough
@pytest.mark.parametrize("kind", ["layers", "cpu", "gpu"])
@pytest.mark.parametrize(("weights", "most"), WEIGHTS)
def test_the_plan_traces_cleanly(folder, kind, weights, most):
    """Only NVIDIA's driver builds gpu_whole.cl, so elsewhere this is what checks it."""
    model = Llama.pretrained(folder, weights, context=5, fused=False)
    plan, cpu = model.plan, resolve("cpu")
    if kind != "layers":
        plan = _in_one_launch(model._sizes, model._weights, 5, imitating(cpu, kind))
    ids = replace(plan.buffer("ids"), contents=np.int32(IDS[:5]))
    plan = replace(plan, buffers=tuple(ids if b.name == "ids" else b for b in plan.buffers))
    assert clkit.trace(plan).findings == []
    with plan.load("interpreter") as loaded:
        loaded.set(row=4)
        loaded.run()
        assert divergence(want(folder, IDS[:5])[-1:], np.log(loaded.result())) < 3 * most


def test_shards_and_a_template_in_its_own_file(tiny, tmp_path):
    weights = load_file(whole := write_tiny(tmp_path) / "model.safetensors")
    files = {name: f"part{len(name) % 2}.safetensors" for name in weights}
    for file in set(files.values()):
        save_file({n: w for n, w in weights.items() if files[n] == file}, tmp_path / file)
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": files}))
    whole.unlink()
    (tmp_path / "chat_template.jinja").write_text("{{ messages[0].content }}")
    (tmp_path / "tokenizer_config.json").write_text("{}", "utf-8-sig")
    got = Llama.pretrained(tmp_path, "float16").generate("Hi", 5)
    assert "".join(got) == "".join(tiny.generate("Hi", 5, chat=False))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model_type": "gpt2"}, "model_type = 'gpt2'"),
        ({"rope_scaling": {"rope_type": "llama3"}}, "rope_type = 'llama3'"),
        ({"partial_rotary_factor": 0.5}, "partial_rotary_factor"),
        ({"eos_token_id": [[1]]}, "Cannot read .*config.json"),
        ({"attention_bias": True}, "attention_bias"),
        ({"hidden_size": 40}, "multiples of 32"),
        ({"num_key_value_heads": 3}, "4 heads of 16 on 3"),
        ({"hidden_size": None}, "hidden_size is None"),
        ({"intermediate_size": 128}, r"gate_proj.*\(128, 64\)"),
        ({"num_hidden_layers": 3}, "lack model.layers.2"),
    ],
)
def test_an_unsupported_or_wrong_configuration_is_named(tmp_path, changes, words):
    with pytest.raises(clkit.Error, match=words):
        Llama.pretrained(write_tiny(tmp_path, **changes))


@pytest.mark.parametrize("name", ["model.safetensors", "config.json", "tokenizer.json"])
def test_a_damaged_or_missing_file_is_named(tmp_path, name):
    path = write_tiny(tmp_path) / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(clkit.ArgumentError, match=f"Cannot read .*{name}"):
        Llama.pretrained(tmp_path)
    path.unlink()
    with pytest.raises(clkit.Error, match=f"has no {name}"):
        Llama.pretrained(tmp_path)


@pytest.mark.parametrize(
    ("name", "contents"),
    [
        ("model.safetensors.index.json", {"weight_map": None}),
        ("model.safetensors.index.json", {"weight_map": {"a": 3}}),
        ("tokenizer_config.json", {"eos_token": {}}),
        ("tokenizer_config.json", {"chat_template": [{"name": "tools", "template": ""}]}),
    ],
)
def test_json_of_the_wrong_form_is_named(tmp_path, name, contents):
    (write_tiny(tmp_path) / "model.safetensors").unlink()
    (tmp_path / name).write_text(json.dumps(contents))
    with pytest.raises(clkit.ArgumentError, match=f"Cannot read .*{name}"):
        Llama.pretrained(tmp_path)


def test_of_several_templates_the_default_is_used(tmp_path):
    templates = [{"name": name, "template": name} for name in ("tools", "default")]
    path = write_tiny(tmp_path) / "tokenizer_config.json"
    path.write_text(json.dumps({"chat_template": templates}))
    assert Llama.pretrained(tmp_path)._text.prompt("Hi", True) == list(b"default")


def test_a_failed_download_says_why(monkeypatch):
    def offline(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(clkit.Error, match=r"config\.json: ConnectionError: no route.*their folder"):
        Llama.pretrained("nobody/nothing")


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda m: m.generate("x" * 590), "context of 600"),
        (lambda m: m.generate("", chat=False), "at least one"),
        (lambda m: m.generate("Hi", temperature=-1), "temperature"),
        (lambda m: m.generate([1, 2]), "A prompt is a str"),
        (lambda m: m.logits([257]), "0 to 256"),
        (lambda m: m.logits([0] * 601), "past the context"),
        (lambda m: m.generate("a", 4, 1, seed=-1), "seed"),
        (lambda m: m.decode(5), "list of whole numbers"),
        (lambda m: m.using(ops.conv2d), "Name ops.softmax"),
        (lambda m: m.using(ops.rms_norm, NORM, variant="tuned"), "Name another variant"),
    ],
)
def test_a_bad_call_is_refused_at_once(tiny, call, words):
    with pytest.raises(clkit.ArgumentError, match=words):
        call(tiny)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size", "weights", "most"),
    [("135M", "float16", 0.001), ("135M", "q8_0", 0.01), ("360M", "q8_0", 0.01)],
)
def test_a_trained_model(size, weights, most):
    model = Llama.pretrained(name := f"HuggingFaceTB/SmolLM2-{size}-Instruct", weights)
    files = (hub.download(name, file, "") for file in ("config.json", "model.safetensors"))
    ids = model.encode(TEXT)
    right, got = reference_logits(*files, ids), model.logits(ids)
    stepwise = np.array(list(one_at_a_time(model, ids)))
    print(size, weights, len(ids), divergence(right, got), divergence(got, stepwise))
    assert max(divergence(right, got), divergence(right, stepwise)) < most
    assert "Paris" in "".join(model.generate("What is the capital of France?", 20))

    endless = model.generate("1, 2, 3, 4,", 220, chat=False)
    list(islice(endless, 20))
    before = psutil.Process().memory_info().rss
    assert len(list(endless)) > 150 and psutil.Process().memory_info().rss - before < 5e6
    model.close()
