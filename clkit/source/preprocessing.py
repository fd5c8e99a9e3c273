"""Expand a program's macros, keeping every token on the line where its author used it."""

import re
from collections import defaultdict
from copy import copy
from typing import Any

from pcpp import Action, OutputDirective, Preprocessor

from clkit.errors import Unsupported
from clkit.source.messages import quote
from clkit.source.text import Program

_NUMBER = re.compile(r"(?:\.|(?<![\w.]))\d(?:[eEpP][+-]|[\w.])*")
_INTEGER = re.compile(r"(?:0[xX][0-9a-fA-F]+|\d+)(?:[uU][lL]?|[lL][uU]?)?")
_HIDDEN_NUMBER = re.compile(r"clkit_number_([0-9a-f]+)_")
# The words of these are not macros.
_VERBATIM_PRAGMA = re.compile(r"\s*(?:OPENCL|STDC|pack|clang\s+fp)\b")


class _Expander(Preprocessor):
    def __init__(self, program: Program) -> None:
        super().__init__()
        self.program = program

    def on_error(self, file: str, line: int, message: str) -> None:
        raise Unsupported(quote(self.program.origin(line), f"cannot expand this: {message}"))

    def token(self) -> Any:
        try:
            return super().token()
        except IndexError:  # pcpp runs off the end of a directive such as `#define F(a,)`.
            self.on_error("", getattr(self.lastdirective, "lineno", 1), "it is malformed")

    def on_directive_unknown(self, directive: Any, tokens: list[Any], *_: Any) -> None:
        text = "".join(token.value for token in tokens)
        self.on_error("", directive.lineno, f"#{directive.value} {text}")

    def on_directive_handle(self, directive: Any, tokens: list[Any], *_: Any) -> bool | None:
        self.lastdirective = directive
        text = "".join(token.value for token in tokens)
        if directive.value == "pragma" and _VERBATIM_PRAGMA.match(text):
            raise OutputDirective(Action.IgnoreAndPassThrough)
        if directive.value == "pragma":
            # The macro in `#pragma unroll COUNT` will be gone when the compiler comes to it.
            for token in tokens[1:]:
                token.value = "".join(part.value for part in self.expand_macros([copy(token)]))
            raise OutputDirective(Action.IgnoreAndPassThrough)
        if directive.value in ("warning", "line"):
            raise OutputDirective(Action.IgnoreAndRemove)
        return True


def expand_macros(program: Program, text: str) -> str:
    """`text` is the program's, with its conditions settled. The result is ASCII, line for line."""
    expander = _Expander(program)
    expander.parse(_NUMBER.sub(_hide_number, text), "program")

    lines: dict[int, str] = defaultdict(str)
    number = 1
    while token := expander.token():
        number = max(number, token.lineno)
        word, line = token.value, lines[number]
        if not word.strip():
            word = "" if line.endswith(" ") else " "
        elif line and _would_fuse(line[-1], word[0]):
            word = f" {word}"
        lines[number] += word

    text = "".join(f"{lines[n].strip()}\n" for n in range(1, len(program.lines) + 1))
    text = _HIDDEN_NUMBER.sub(lambda match: bytes.fromhex(match[1]).decode(), text)
    # Only strings can hold other characters, and escapes keep libclang's byte offsets true.
    return re.sub(r"[^\0-\x7f]", lambda match: "".join(f"\\{b:o}" for b in match[0].encode()), text)


def _hide_number(match: re.Match[str]) -> str:
    # pcpp cuts 0.5f into pieces, and would take the f for a macro or a macro's parameter.
    return match[0] if _INTEGER.fullmatch(match[0]) else f"clkit_number_{match[0].encode().hex()}_"


def _would_fuse(before: str, after: str) -> bool:
    """Whether two tokens need a space between them, as the signs do in -NEGATIVE."""
    pair = before + after
    return pair in ("++", "--", "&&", "/*", "//") or pair.replace("_", "a").isalnum()
