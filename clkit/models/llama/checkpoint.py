"""A model's files, from a folder or the hub: its sizes, and its weights."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from clkit._arguments import whole
from clkit.errors import ArgumentError, Error, Unsupported
from clkit.measuring.progress import progress_bar
from clkit.models import hub
from clkit.ops import Quantized, quantize
from clkit.ops.attention import MOST_SIZE

_ADVICE = "Or fetch the model's files on another machine, and pass their folder."
# The only value that the kernels compute, for each setting. An absent one has that value too.
_SUPPORTED = {
    "model_type": "llama",
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "rope_type": "default",
    "partial_rotary_factor": 1,
    "quantization_config": None,
}


class Sizes(NamedTuple):
    vocabulary: int
    width: int  # of a token's vector between the layers
    inner: int  # and within the feed-forward part
    blocks: int
    heads: int
    key_heads: int
    head: int
    context: int
    eps: float
    theta: float  # The slowest rotary angle is about 1 / theta for each token.


class Block(NamedTuple):
    """Products that read the same input are stacked into one matrix."""

    attention_norm: np.ndarray
    qkv: Quantized
    merge: Quantized
    feed_norm: np.ndarray
    gate_and_up: Quantized
    down: Quantized


class Weights(NamedTuple):
    embedding: np.ndarray
    blocks: list[Block]
    norm: np.ndarray
    head: Quantized


class Checkpoint:
    def __init__(self, source: str | Path, progress: bool | None) -> None:
        folder, self.name = Path(source).expanduser(), str(source)
        self._folder, self._progress = folder if folder.is_dir() else None, progress
        is_a_name = isinstance(source, str) and source.count("/") == 1 and source[0].isalnum()
        if not (self._folder or is_a_name):
            raise ArgumentError(f"{source} is neither a folder nor a hub name, like owner/model.")
        self.config = self.settings("config.json")

    def file(self, name: str) -> Path:
        if self._folder is None:
            return hub.download(self.name, name, _ADVICE, self._progress)
        if not (self._folder / name).is_file():
            raise hub.Absent(f"{self._folder} has no {name}.")
        return self._folder / name

    def settings(self, name: str) -> dict[str, Any]:
        with reading(path := self.file(name)):
            return dict(json.loads(path.read_bytes()).items())

    def sizes(self) -> Sizes:
        rope = self.config.get("rope_scaling") or self.config.get("rope_parameters") or {}
        rope = rope if isinstance(rope, dict) else {"type": rope}
        config = self.config | rope | ({"rope_type": rope["type"]} if "type" in rope else {})
        for name, value in _SUPPORTED.items():
            if config.get(name, value) != value:
                raise Unsupported(
                    f"{self.name} has {name} = {config[name]!r}. clkit runs only {value!r}."
                )

        def size(name: str, usual: int | None = None) -> int:
            return whole(f"config.json's {name}", config.get(name) or usual, 1, 2**24)

        def amount(name: str, usual: float) -> float:
            if not (
                isinstance(value := config.get(name, usual), Real) and 0 < float(value) < np.inf
            ):
                raise ArgumentError(f"config.json's {name} is {value!r}; it must be above 0.")
            return float(value)

        width, inner = size("hidden_size"), size("intermediate_size")
        heads = size("num_attention_heads")
        head = size("head_dim", width // heads)
        if width % 32 or inner % 32 or heads * head % 32 or head % 2:
            raise Unsupported(f"{self.name}'s layers must be multiples of 32 wide, in even heads.")
        if heads % (key_heads := size("num_key_value_heads", heads)) or head > MOST_SIZE:
            raise Unsupported(
                f"{self.name} has {heads} heads of {head} on {key_heads} of keys. The first must "
                f"be a multiple of the last, and a head at most {MOST_SIZE}."
            )
        return Sizes(
            *(size("vocab_size"), width, inner, size("num_hidden_layers")),
            *(heads, key_heads, head, size("max_position_embeddings")),
            *(amount("rms_norm_eps", 1e-6), amount("rope_theta", 1e4)),
        )

    def weights(self, sizes: Sizes, format: str) -> Weights:
        """They are read and quantised a matrix at a time, to keep the memory small."""
        files, width, shared = self._weight_files(), sizes.width, sizes.key_heads * sizes.head

        def read(name: str, *shape: int) -> np.ndarray:
            if (path := files.get(f"{name}.weight")) is None:
                raise ArgumentError(f"The weights of {self.name} lack {name}.weight.")
            with reading(path), _opened(path) as file:
                array = file.get_tensor(f"{name}.weight")
            if array.dtype.kind in "iub":
                raise Unsupported(f"{name} in {path} holds {array.dtype}. clkit reads only floats.")
            if array.shape != shape:
                raise ArgumentError(
                    f"{name} in {path} must be of shape {shape}, as config.json says. "
                    f"It has shape {array.shape}."
                )
            if not np.isfinite(array := array.astype(np.float32)).all():
                raise ArgumentError(f"{name} in {path} has values that are not finite.")
            return array

        def block(at: str) -> Block:
            def stacked(inputs: int, part: str, **neurons: int) -> Quantized:
                parts = [read(f"{at}.{part}.{n}_proj", size, inputs) for n, size in neurons.items()]
                return quantize(np.concatenate(parts), format)

            return Block(
                read(f"{at}.input_layernorm", width),
                stacked(width, "self_attn", q=sizes.heads * sizes.head, k=shared, v=shared),
                stacked(sizes.heads * sizes.head, "self_attn", o=width),
                read(f"{at}.post_attention_layernorm", width),
                stacked(width, "mlp", gate=sizes.inner, up=sizes.inner),
                stacked(sizes.inner, "mlp", down=width),
            )

        table = read("model.embed_tokens", sizes.vocabulary, width)
        is_tied = self.config.get("tie_word_embeddings")
        head = quantize(table if is_tied else read("lm_head", *table.shape), format)
        table = table.astype(np.float16)
        numbers = progress_bar(sizes.blocks, self._progress, range(sizes.blocks))
        numbers.set_description_str(f"Loading blocks as {format}")
        blocks = [block(f"model.layers.{number}") for number in numbers]
        return Weights(table, blocks, read("model.norm", width), head)

    def _weight_files(self) -> dict[str, Path]:
        try:
            paths = [self.file("model.safetensors")]
        except hub.Absent as absent:
            try:
                index = self.file("model.safetensors.index.json")
            except hub.Absent:
                raise absent from None
            with reading(index):
                shards = set(self.settings(index.name)["weight_map"].values())
                paths = [self.file(Path(name).name) for name in sorted(shards)]
        files: dict[str, Path] = {}
        for path in paths:
            with reading(path), _opened(path) as file:
                files |= dict.fromkeys(file.keys(), path)
        return files


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except Error:
        raise
    except Exception as error:  # Each reader has errors of its own.
        raise ArgumentError(
            f"Cannot read {path}: {error}. Delete it, and fetch it again."
        ) from None


def _opened(path: Path) -> Any:
    hub.optional("ml_dtypes")  # It teaches NumPy bfloat16.
    return hub.optional("safetensors").safe_open(path, framework="numpy")
