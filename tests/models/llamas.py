"""A tiny seeded model on disk, and a Llama in float32 NumPy that shares no code with clkit."""

import json

import ml_dtypes
import numpy as np
from safetensors.numpy import load_file, save_file

CONFIG = {
    "model_type": "llama",
    "vocab_size": 257,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 600,
    "rms_norm_eps": 1e-5,
    "rope_theta": 1000.0,
    "tie_word_embeddings": False,
    "eos_token_id": 256,
}
TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
    "{% if add_generation_prompt %}assistant: {% endif %}"
)


def write_tiny(folder, **changes):
    """Its tokens are bytes, and one that ends a text."""
    rng = np.random.default_rng(0)
    block = {"self_attn.q_proj": (64, 64), "self_attn.o_proj": (64, 64), "mlp.down_proj": (64, 96)}
    block |= {f"self_attn.{n}_proj": (32, 64) for n in "kv"}
    block |= {f"mlp.{n}_proj": (96, 64) for n in ("gate", "up")}
    block |= {"input_layernorm": (64,), "post_attention_layernorm": (64,)}
    shapes = {f"model.layers.{n}.{name}": shape for n in (0, 1) for name, shape in block.items()}
    shapes |= {"model.embed_tokens": (257, 64), "lm_head": (257, 64), "model.norm": (64,)}
    weights = {
        f"{name}.weight": (rng.normal(0, 0.15, shape) + (len(shape) == 1)).astype(
            ml_dtypes.bfloat16
        )
        for name, shape in shapes.items()
    }
    folder.mkdir(exist_ok=True)
    save_file(weights, folder / "model.safetensors")

    shown = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in shown]
    vocabulary = {chr(b) if b in shown else chr(256 + hidden.index(b)): b for b in range(256)}
    by_bytes = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True}
    end = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    tokenizer = {
        "version": "1.0",
        "added_tokens": [end | {"id": 256, "content": "<end>", "special": True}],
        "pre_tokenizer": by_bytes,
        "decoder": by_bytes,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
    }
    settings = {"chat_template": TEMPLATE, "eos_token": "<end>"}
    files = {"config": CONFIG | changes, "tokenizer": tokenizer, "tokenizer_config": settings}
    for name, contents in files.items():
        (folder / f"{name}.json").write_text(json.dumps(contents))
    return folder


def reference_logits(config_file, weights_file, ids):
    config, stored = json.loads(config_file.read_text()), load_file(weights_file)
    heads, shared = config["num_attention_heads"], config["num_key_value_heads"]
    size, count = config["hidden_size"] // heads, len(ids)
    angles = np.arange(count)[:, None] / config["rope_theta"] ** (np.arange(0, size, 2) / size)

    def w(name):
        return stored[f"{name}.weight"].astype("float32")

    def norm(x, name):
        return x / np.sqrt((x * x).mean(-1, keepdims=True) + config["rms_norm_eps"]) * w(name)

    def rotated(x):
        points = (x[..., : size // 2] + 1j * x[..., size // 2 :]) * np.exp(1j * angles)
        return np.concatenate([points.real, points.imag], -1).astype("float32")

    x = w("model.embed_tokens")[ids]
    for at in (f"model.layers.{n}" for n in range(config["num_hidden_layers"])):
        h = norm(x, f"{at}.input_layernorm")
        q, k, v = (
            (h @ w(f"{at}.self_attn.{n}_proj").T).reshape(count, -1, size).swapaxes(0, 1)
            for n in "qkv"
        )
        k, v = (np.repeat(one, heads // shared, axis=0) for one in (rotated(k), v))
        scores = rotated(q) @ k.swapaxes(1, 2) / size**0.5
        odds = np.exp(log_odds(np.where(np.tri(count, dtype=bool), scores, -np.inf)))
        x = x + (odds @ v).swapaxes(0, 1).reshape(count, -1) @ w(f"{at}.self_attn.o_proj").T
        h = norm(x, f"{at}.post_attention_layernorm")
        gate, up = (h @ w(f"{at}.mlp.{n}_proj").T for n in ("gate", "up"))
        x = x + (gate * (1 + np.tanh(gate / 2)) / 2 * up) @ w(f"{at}.mlp.down_proj").T
    head = "model.embed_tokens" if config["tie_word_embeddings"] else "lm_head"
    return norm(x, "model.norm") @ w(head).T


def log_odds(scores):
    scores = scores - scores.max(-1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(-1, keepdims=True))


def divergence(want, got):
    """Kullback and Leibler's, in nats, as a mean over the tokens."""
    p, q = log_odds(want.astype(float)), log_odds(got.astype(float))
    return (np.exp(p) * (p - q)).sum(-1).mean()
