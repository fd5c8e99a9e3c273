"""Other ways to run a language model: llama.cpp on a CPU, and transformers on an NVIDIA GPU."""

import json
import shutil
import subprocess
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from clkit.bench.peers import pytorch
from clkit.bench.sides import Peer, Side
from clkit.models.llama.checkpoint import Sizes, Weights
from clkit.ops import Quantized
from clkit.runtime.devices.device import Device

Passes = Sequence[Sequence[int]]  # the new tokens of each


def peers(device: Device, s: Sizes, weights: Weights, passes: Passes) -> list[Peer]:
    """Each gives the time of one pass."""
    if device.kind == "cpu" and shutil.which("llama-bench") and find_spec("gguf"):
        start = partial(_llama_cpp, s, weights, passes, device.compute_units)
        return [Peer("llama.cpp", "llama.cpp", start)]
    if pytorch.has_cuda(device) and find_spec("transformers"):
        start = partial(_transformers, s, weights, passes)
        return [Peer("transformers, compiled", "transformers", start)]
    return []


def _llama_cpp(s: Sizes, weights: Weights, passes: Passes, threads: int) -> Side:
    """llama-bench warms up and times itself. It gives no result, so its own is not checked."""
    gguf, folder = import_module("gguf"), TemporaryDirectory()
    file = gguf.GGUFWriter(Path(folder.name, "model.gguf"), "llama")
    file.add_context_length(s.context)
    file.add_embedding_length(s.width)
    file.add_feed_forward_length(s.inner)
    file.add_block_count(s.blocks)
    file.add_head_count(s.heads)
    file.add_head_count_kv(s.key_heads)
    file.add_layer_norm_rms_eps(s.eps)
    file.add_vocab_size(s.vocabulary)
    file.add_tokenizer_model("none")
    # With no other output matrix, this one serves as both.
    head = ("token_embd", "", weights.head), ("output_norm", "", weights.norm)
    for name, _, tensor in (*head, *_in_blocks(s, weights)):
        if isinstance(tensor, Quantized):
            kind = gguf.GGMLQuantizationType[tensor.format.upper()]
            rows = tensor.blocks.reshape(len(tensor.blocks), -1)
            file.add_tensor(f"{name}.weight", rows, raw_dtype=kind)
        else:
            file.add_tensor(f"{name}.weight", tensor)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()

    def run() -> float:
        work = f"-p 0 -n {len(passes)}" if len(passes) > 1 else f"-p {len(passes[0])} -n 0"
        settings = f"{work} -r 3 -t {threads} -dev none -ngl 0 -o json".split()
        command = ["llama-bench", "-m", str(Path(folder.name, "model.gguf")), *settings]
        (timed,) = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
        return float(median(timed["samples_ns"])) / 1e9 / len(passes)

    return Side(run)


def _transformers(s: Sizes, weights: Weights, passes: Passes, where: str = "cuda") -> Side:
    """In float16, with a static cache, compiled into CUDA graphs."""
    torch, transformers = import_module("torch"), import_module("transformers")
    config = transformers.LlamaConfig(
        **{"vocab_size": s.vocabulary, "hidden_size": s.width, "intermediate_size": s.inner},
        **{"num_hidden_layers": s.blocks, "rms_norm_eps": s.eps, "rope_theta": s.theta},
        **{"num_attention_heads": s.heads, "num_key_value_heads": s.key_heads, "head_dim": s.head},
    )
    tensors = {name: tensor for _, name, tensor in _in_blocks(s, weights)}
    tensors |= {"model.embed_tokens": weights.embedding, "model.norm": weights.norm}
    with torch.device(where):
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float16).eval()
    model.load_state_dict(
        {
            f"{name}.weight": torch.tensor(w.dequantize() if isinstance(w, Quantized) else w)
            for name, w in (tensors | {"lm_head": weights.head}).items()
        }
    )
    # Its attention reads all of a static cache, so it gets no more than it needs.
    cache = transformers.StaticCache(config, max_cache_len=sum(map(len, passes)))

    def step(ids: Any, positions: Any) -> Any:
        logits = model(ids, position_ids=positions, past_key_values=cache, logits_to_keep=1).logits
        return logits[:, -1].float().softmax(-1)

    def write(forward: Any) -> tuple[float, np.ndarray]:
        with torch.no_grad():
            cache.reset()
            getattr(torch, where).synchronize()  # Clearing the cache is not charged.
            started = time.perf_counter()
            for past, new in enumerate(passes):
                ids, positions = torch.tensor([[new], [range(past, past + len(new))]], device=where)
                odds = forward(ids, positions).cpu()
        return (time.perf_counter() - started) / len(passes), np.asarray(odds)

    write(step)  # The cache is made at its first use, which cannot be compiled.
    compiled = torch.compile(step, mode="reduce-overhead", fullgraph=True)
    return Side(lambda: write(compiled)[0], lambda index: write(compiled)[1][index])


def _in_blocks(s: Sizes, weights: Weights) -> Iterator[tuple[str, str, Quantized | np.ndarray]]:
    """Each tensor of each block, with llama.cpp's name for it and transformers'."""

    def parts(w: Quantized, *cuts: int) -> list[Quantized]:
        return [replace(w, blocks=blocks) for blocks in np.split(w.blocks, cuts)]

    for number, b in enumerate(weights.blocks):
        q, k, v = parts(b.qkv, s.heads * s.head, (s.heads + s.key_heads) * s.head)
        gate, up = parts(b.gate_and_up, s.inner)
        tensors: dict[str, tuple[str, Quantized | np.ndarray]] = {
            "attn_norm": ("input_layernorm", b.attention_norm),
            "attn_q": ("self_attn.q_proj", q),
            "attn_k": ("self_attn.k_proj", k),
            "attn_v": ("self_attn.v_proj", v),
            "attn_output": ("self_attn.o_proj", b.merge),
            "ffn_norm": ("post_attention_layernorm", b.feed_norm),
            "ffn_gate": ("mlp.gate_proj", gate),
            "ffn_up": ("mlp.up_proj", up),
            "ffn_down": ("mlp.down_proj", b.down),
        }
        for ggml, (hub, tensor) in tensors.items():
            yield f"blk.{number}.{ggml}", f"model.layers.{number}.{hub}", tensor
