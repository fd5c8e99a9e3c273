"""The model as a user meets it: text in, and text out."""

import copy
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from numbers import Real
from pathlib import Path
from statistics import median
from typing import Any, Self

import numpy as np

from clkit._arguments import as_array, one_of, whole
from clkit.errors import ArgumentError, Error
from clkit.measuring.ceilings import ceilings
from clkit.models.llama.checkpoint import Checkpoint
from clkit.models.llama.choices import Choice, chosen, planner
from clkit.models.llama.fused import fused_plan
from clkit.models.llama.network import ROWS, Network, run_pass
from clkit.models.llama.profiles import TokenProfile, by_stage
from clkit.models.llama.text import Prompt, Text
from clkit.ops import Operation
from clkit.ops.framework.quantizing import BITS
from clkit.runtime.devices.device import with_timings
from clkit.runtime.devices.selection import resolve
from clkit.runtime.executor import Run
from clkit.runtime.kernel import Kernel
from clkit.runtime.loaded import Loaded
from clkit.runtime.plan import Plan

DEFAULT = "HuggingFaceTB/SmolLM2-135M-Instruct"
_USUAL_CONTEXT = 2048
_ROWS_FOR_A_RUNG = 8  # A rung starts work-items for all of them, even to write one token.
_PROFILED_RUNS = 15
_ROUNDING = 0.03  # of the greatest result. Inputs that are rounded to bytes magnify a last bit.


class Llama:
    """Made by `Llama.pretrained`. It has one cache, so it works on one text at a time."""

    def __init__(
        self, checkpoint: Checkpoint, format: str, context: Any, fused: bool, device: Any
    ) -> None:
        self._fused = one_of("fused", fused, (True, False))
        self.name, self.weights = checkpoint.name, one_of("weights", format, BITS)
        sizes, self._device = checkpoint.sizes(), resolve(device)
        context = min(sizes.context, _USUAL_CONTEXT) if context is None else context
        self.context = whole("context", context, 2, sizes.context)
        self._sizes, self._text = sizes._replace(context=self.context), Text(checkpoint)
        self._weights = checkpoint.weights(sizes, format)
        self._choices: dict[Operation[Any], Choice] = {}
        self._texts_begun = 0

    @classmethod
    def pretrained(
        cls,
        name_or_folder: str | os.PathLike[str] = DEFAULT,
        weights: str = "q8_0",
        *,
        context: int | None = None,
        fused: bool = True,
        device: Any = None,
        progress: bool | None = None,
    ) -> Self:
        """From safetensors, on the hub or in a folder. `weights` is "q8_0", "q4_0" or "float16".

        `context` is the most tokens in a text: by default 2,048, or the model's own if less.
        With fused=False, each layer is a launch of its own, as it is after `using`.
        """
        if not isinstance(name_or_folder, str | os.PathLike):
            raise ArgumentError(f"Name a model or a folder, not a {type(name_or_folder).__name__}.")
        source = name_or_folder if isinstance(name_or_folder, str) else Path(name_or_folder)
        return cls(Checkpoint(source, progress), weights, context, fused, device)

    def encode(self, text: str) -> list[int]:
        return self._text.encode(text)

    def decode(self, ids: Iterable[int]) -> str:
        return self._text.decode(
            self._checked(list(ids) if isinstance(ids, Iterable) else ids, most=2**24)
        )

    def logits(self, ids: Any) -> np.ndarray:
        """(tokens, vocabulary): after each token, a score for every token that could come next."""
        ids = self._checked(ids, self.context)
        logits = np.empty((len(ids), self._sizes.vocabulary), np.float32)
        for past, rows in self._passes(ids):
            for row in range(rows):
                self._run([], row=row)  # With no new token, only the last layers have work.
                logits[past + row] = self._loaded.read("logits")[0]
        return logits

    def generate(
        self,
        prompt: Prompt,
        max_new_tokens: int = 64,
        temperature: float = 0,
        *,
        seed: int = 0,
        chat: bool = True,
    ) -> Iterator[str]:
        """Yields the reply in pieces, as it is written. A temperature of 0 takes the likeliest.

        `prompt` is a question, or a list of messages. With chat=False, it is a text to continue.
        """
        ids, count = self._text.prompt(prompt, chat), whole("max_new_tokens", max_new_tokens, 0)
        if not ids or len(ids) + count > self.context:
            raise ArgumentError(
                f"The prompt has {len(ids):,} tokens. It needs at least one, and with {count:,} "
                f"new ones must fit the context of {self.context:,}: see pretrained's context=."
            )
        if not (isinstance(temperature, Real) and 0 <= float(temperature) < math.inf):
            raise ArgumentError(f"temperature is {temperature!r}; give 0, or a number such as 0.7.")
        ids, rng = (
            self._checked(ids, self.context),
            np.random.default_rng(whole("seed", seed, 0, 2**63)),
        )
        return self._text.pieces(self._write(ids, count, float(temperature), rng))

    def using(
        self,
        operation: Operation[Any],
        kernel: Kernel | str | None = None,
        *,
        variant: str = "naive",
    ) -> Self:
        """This model with another kernel for ops.softmax, rms_norm, attention or linear.

        That is the rung `variant`, or your own `kernel`, with that rung's parameters and launch.
        It may be that rung's `.source`, edited. It is first traced and checked, and an error says
        how it fails.
        """
        op, choice = chosen(operation, kernel, variant, self._sizes, self.weights, self._device)
        if kernel is not None:
            got, want = (self._rehearse({op: one}) for one in (choice, Choice(variant)))
            if not all(
                np.abs(a - b).max() <= _ROUNDING * np.abs(b).max()
                for a, b in zip(got, want, strict=True)
            ):
                raise Error(
                    f"{choice} is not used, since it is right alone but not within the model. "
                    "There, attention's `past` may be any number, and a product's `bias` may be "
                    "its `output`, with a row for each token."
                )
        return self._with(self._choices | {op: choice})

    @property
    def plan(self) -> Plan:
        """Every launch that a token takes."""
        return self._plan

    def profile(self, past: int | None = None) -> TokenProfile:
        """Where the time goes in writing one token, after `past` others: 128, if they fit.

        Only a launch can be timed. So the stages are those of the model with none fused.
        """
        past = min(128, self.context - 1) if past is None else past
        past, sizes = whole("past", past, 0, self.context - 1), self._sizes
        roof = ceilings(with_timings(self._device)).gbytes_per_s
        layered, fused_seconds = self, None
        runs = self._timed_runs(past)
        if len(self.plan.launches) == 1:
            fused_seconds = median(run.wall_seconds for run in runs)
            self.close()  # to keep one copy of the weights on the device
            with closing(layered := self._with({})):
                runs = layered._timed_runs(past)
        network, cache = layered._network, 2 * 4 * (past + 1) * sizes.key_heads * sizes.head
        traffic = np.where(np.array(network.stages) == "attention", cache, network.traffic)
        return TokenProfile(by_stage(runs, network.stages, traffic.tolist()), roof, fused_seconds)

    def close(self) -> None:
        """Free the device's memory. The model is loaded again if it is used."""
        self._texts_begun += 1
        if loaded := vars(self).pop("_loaded", None):
            loaded.close()

    def __repr__(self) -> str:
        s = self._sizes
        own = [f"{choice} for {op.name}" for op, choice in self._choices.items()]
        facts = f"{s.blocks} blocks of width {s.width}, {s.heads} heads on {s.key_heads} of keys"
        return f"<Llama {self.name} in {self.weights}: {', '.join([facts, *own])}>"

    def _timed_runs(self, past: int) -> list[Run]:
        list(self._passes([0] * past))
        return [self._run([0], past) for _ in range(_PROFILED_RUNS)]

    def _with(self, choices: dict[Operation[Any], Choice]) -> Self:
        changed = copy.copy(self)
        changed._choices, changed._fused = choices, False
        for name in "_network", "_plan", "_loaded":
            vars(changed).pop(name, None)
        return changed

    def _rehearse(self, choices: dict[Operation[Any], Choice]) -> list[np.ndarray]:
        """What one block and 64 words give, on reading a few tokens and then one more."""
        small, w = self._with(choices), self._weights
        head = replace(w.head, blocks=w.head.blocks[:64])
        small._weights = w._replace(embedding=w.embedding[:64], blocks=w.blocks[:1], head=head)
        small.context, small._sizes = 8, self._sizes._replace(context=8)
        ids, results = [token % len(small._weights.embedding) for token in range(20, 25)], []
        with closing(small):
            for past, new in (0, ids[:4]), (4, ids[4:]):
                small._run(new, past, row=len(new) - 1)
                results += [small._loaded.read(name) for name in ("logits", "odds")]
        return results

    @property
    def _rows(self) -> int:
        has_rung = any(choice.variant != "tuned" for choice in self._choices.values())
        return min(_ROWS_FOR_A_RUNG if has_rung else ROWS, self.context)

    @cached_property
    def _network(self) -> Network:
        choices = planner(self._choices, self._device)
        return Network(self._sizes, self._weights, self._rows, choices, self._device)

    @cached_property
    def _plan(self) -> Plan:
        parts = self._sizes, self._weights, self._rows, self._device
        return fused_plan(*parts) if self._fused else self._network.plan

    @cached_property
    def _loaded(self) -> Loaded:
        return self.plan.load()

    def _write(
        self, ids: list[int], count: int, temperature: float, rng: np.random.Generator
    ) -> Iterator[int]:
        gain = 1 / max(temperature, 1e-6) if temperature else 1.0
        list(self._passes(ids, gain))
        own = self._texts_begun
        for past in range(len(ids), len(ids) + count):
            odds = self._loaded.read("odds")[0]
            if not np.isfinite(total := odds.sum(dtype=np.float64)):
                raise Error("The model's probabilities are not finite, so it cannot go on.")
            token = int(rng.choice(len(odds), p=odds / total) if temperature else odds.argmax())
            if token in self._text.ends:
                return
            yield token
            if self._texts_begun != own:
                raise Error("The model has begun another text since. Call generate again.")
            if past + 1 < len(ids) + count:
                self._run([token], past, gain=gain)

    def _passes(self, ids: Sequence[int], gain: float = 1.0) -> Iterator[tuple[int, int]]:
        """Read a text from its start. After each pass: its first position, and its tokens."""
        self._texts_begun += 1
        for past in range(0, len(ids), self._rows):
            new = ids[past : past + self._rows]
            self._run(new, past, len(new) - 1, gain)
            yield past, len(new)

    def _run(self, new: Sequence[int], past: int = 0, row: int = 0, gain: float = 1.0) -> Run:
        try:
            return run_pass(self._loaded, new, past, row, gain)
        except BaseException:  # An interrupt or a crash closes it, so it must be loaded again.
            self.close()
            raise

    def _checked(self, ids: Any, most: int) -> list[int]:
        array, words = as_array(ids, "ids"), self._sizes.vocabulary
        is_whole = array.ndim == 1 and (array.dtype.kind in "iu" or not array.size)
        if not (is_whole and ((array >= 0) & (array < words)).all()):
            raise ArgumentError(f"ids must be a list of whole numbers from 0 to {words - 1:,}.")
        if len(array) > most:
            raise ArgumentError(f"There are {len(array):,} tokens, past the context of {most:,}.")
        return [int(one) for one in array]
