"""Race llama.cpp on a CPU, with the same quantised blocks and as many threads.

    python scripts/llama_speed.py [--rounds 5] [q8_0] [q4_0]

It needs llama-bench on PATH. The two take turns at reading a prompt of 128 tokens, and at writing
32 from an empty cache. llama-bench does not choose tokens, so neither side's time includes that.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import gguf
import numpy as np

import clkit
from clkit._display import text_table
from clkit.models import Llama

PROMPT, TOKENS, REPEATS = 128, 32, 3


def write_gguf(model: Llama, path: Path) -> None:
    """Only for timing: it has no vocabulary, and its heads are not in llama.cpp's rotary order."""
    s, weights, file = model._sizes, model._weights, gguf.GGUFWriter(path, "llama")
    file.add_context_length(s.context)
    file.add_embedding_length(s.width)
    file.add_feed_forward_length(s.inner)
    file.add_block_count(s.blocks)
    file.add_head_count(s.heads)
    file.add_head_count_kv(s.key_heads)
    file.add_layer_norm_rms_eps(s.eps)
    file.add_vocab_size(s.vocabulary)
    file.add_tokenizer_model("none")

    def add(names: list[str], matrix: clkit.ops.Quantized, *cuts: int) -> None:
        kind = gguf.GGMLQuantizationType[model.weights.upper()]
        for name, part in zip(names, np.split(matrix.blocks, cuts), strict=True):
            file.add_tensor(f"{name}.weight", part.reshape(len(part), -1), raw_dtype=kind)

    add(["token_embd"], weights.head)
    file.add_tensor("output_norm.weight", weights.norm)
    for number, block in enumerate(weights.blocks):
        at, queries = f"blk.{number}", s.heads * s.head
        file.add_tensor(f"{at}.attn_norm.weight", block.attention_norm)
        file.add_tensor(f"{at}.ffn_norm.weight", block.feed_norm)
        add([f"{at}.attn_{n}" for n in "qkv"], block.qkv, queries, queries + s.key_heads * s.head)
        add([f"{at}.attn_output"], block.merge)
        add([f"{at}.ffn_gate", f"{at}.ffn_up"], block.gate_and_up, s.inner)
        add([f"{at}.ffn_down"], block.down)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


def theirs(path: Path) -> list[float]:
    settings = f"-p {PROMPT} -n {TOKENS} -r {REPEATS} -t {clkit.current_device().compute_units}"
    command = ["llama-bench", "-m", str(path), "-o", "json", *settings.split()]
    prompt, tokens = json.loads(subprocess.check_output(command, stderr=subprocess.DEVNULL))
    return [median(prompt["samples_ns"]) / 1e9, median(tokens["samples_ns"]) / 1e9 / TOKENS]


def ours(model: Llama) -> list[float]:
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        list(model._passes(list(range(PROMPT))))
        between = time.perf_counter()
        for past in range(TOKENS):
            model._run([past], past)
            model._loaded.read("odds")
        times.append([between - started, (time.perf_counter() - between) / TOKENS])
    return list(np.median(times, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=["q8_0", "q4_0"])
    parser.add_argument("--rounds", type=int, default=5)
    arguments, rows = parser.parse_args(), []
    clkit.use("cpu")
    for format in arguments.formats:
        model = Llama.pretrained(weights=format)
        print(model.profile(), end="\n\n")
        with TemporaryDirectory() as folder:
            write_gguf(model, path := Path(folder, "model.gguf"))
            rounds = [[ours(model), theirs(path)] for _ in range(arguments.rounds)]
        for work, (own, peer) in zip(("prompt", "token"), np.median(rounds, 0).T, strict=True):
            rows.append(
                [format, work, f"{own * 1e3:.1f}", f"{peer * 1e3:.1f}", f"{peer / own:.2f}×"]
            )
        model.close()
    print(text_table(["weights", "work", "clkit, ms", "llama.cpp, ms", "speed-up"], rows))


if __name__ == "__main__":
    main()
