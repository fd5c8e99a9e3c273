"""Between text and tokens: the model's own tokenizer and chat template."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from clkit.errors import ArgumentError
from clkit.models import hub
from clkit.models.llama.checkpoint import Checkpoint, reading

Prompt = str | Sequence[Mapping[str, str]]


class Text:
    """`ends` are the tokens with which the model says that it has finished."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        tokenizers = hub.optional("tokenizers")
        with reading(path := checkpoint.file("tokenizer.json")):
            self._tokenizer = tokenizers.Tokenizer.from_file(str(path)).compile()
        settings = checkpoint.settings("tokenizer_config.json")
        with reading(checkpoint.file("tokenizer_config.json")):
            self._marks = {
                name: value["content"] if isinstance(value, dict) else value
                for name, value in settings.items()
                if name.endswith("_token")
            }
            self._template: Any = settings.get("chat_template")
            if isinstance(self._template, list):  # One for each use.
                self._template = {one["name"]: one["template"] for one in self._template}["default"]
        if not self._template:
            with suppress(hub.Absent), reading(path := checkpoint.file("chat_template.jinja")):
                self._template = path.read_text("utf-8")
        ends = checkpoint.config.get("eos_token_id")
        with reading(checkpoint.file("config.json")):
            self.ends = set(ends) if isinstance(ends, list) else {ends}

    def encode(self, text: str, is_marked_up: bool = False) -> list[int]:
        if not isinstance(text, str):
            raise ArgumentError(f"The text is a {type(text).__name__}; give a str.")
        return list(self._tokenizer.encode(text, add_special_tokens=not is_marked_up).ids)

    def decode(self, ids: Iterable[int]) -> str:
        return str(self._tokenizer.decode([int(one) for one in ids], skip_special_tokens=False))

    def pieces(self, ids: Iterable[int]) -> Iterator[str]:
        """A character may take several tokens, so a piece waits until it is whole."""
        seen, said = [], ""
        for one in ids:
            seen.append(one)
            if not (text := self.decode(seen)).endswith("\N{REPLACEMENT CHARACTER}"):
                yield text[len(said) :]
                said = text
        if rest := self.decode(seen)[len(said) :]:
            yield rest

    def prompt(self, prompt: Prompt, chat: bool) -> list[int]:
        if isinstance(prompt, str) and not (chat and self._template):
            return self.encode(prompt)
        messages: Any = [{"role": "user", "content": prompt}] if isinstance(prompt, str) else prompt
        if not (isinstance(messages, Sequence) and all(map(_is_message, messages))):
            raise ArgumentError("A prompt is a str, or a list of {'role': …, 'content': …}.")
        if not self._template:
            raise ArgumentError("This model has no chat template, so give its prompt as a str.")
        return self.encode(self._rendered(messages), is_marked_up=True)

    def _rendered(self, messages: Sequence[Mapping[str, str]]) -> str:
        # A template is a stranger's program, so it runs in Jinja's sandbox.
        sandbox = hub.optional("jinja2.sandbox").ImmutableSandboxedEnvironment
        try:
            template = sandbox(trim_blocks=True, lstrip_blocks=True).from_string(self._template)
            return str(
                template.render(messages=messages, add_generation_prompt=True, **self._marks)
            )
        except Exception as error:
            raise ArgumentError(
                f"The model's chat template fails on this prompt: {error}"
            ) from None


def _is_message(message: Any) -> bool:
    return isinstance(message, Mapping) and all(
        isinstance(message.get(part), str) for part in ("role", "content")
    )
