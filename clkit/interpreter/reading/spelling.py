"""An expression as text, with its macros expanded."""

import re

from clang.cindex import Cursor

from clkit.interpreter.reading import cursors
from clkit.interpreter.tree import Node

# {0}, {1}, …: the children. {all}: them, with commas between.
_FORMS = {
    "parentheses": "({0})",
    "index": "{0}[{1}]",
    "choice": "{0} ? {1} : {2}",
    "otherwise": "{0} ?: {1}",
    "comma": "{0}, {1}",
    "list": "{{{all}}}",
    "builtin": "{detail}({all})",
    "call": "{detail.name}({all})",
    "variable": "{detail.name}",
    "declare": "{detail.name}",
    "literal": "({type}){0}",
    "reinterpret": "as_{type}{0}",
    "shuffle": "__builtin_shufflevector({all}, …)",
    "statements": "({{…}})",
    "return": "return {all}",
    **dict.fromkeys(("value", "decay", "convert", "designated"), "{0}"),
    **dict.fromkeys(("unary", "address", "dereference", "increment"), "{detail}{0}"),
    **dict.fromkeys(("binary", "assign", "update"), "{0} {detail} {1}"),
}


class Speller:
    """`macros` are the language's own, which read better unexpanded."""

    def __init__(self, text: str, macros: frozenset[str]) -> None:
        self._text, self._macros = text.encode(), macros

    def written(self, cursor: Cursor) -> str:
        extent = cursor.extent
        return " ".join(self._text[extent.start.offset : extent.end.offset].decode().split())

    def spell(self, cursor: Cursor, node: Node) -> str:
        written = self.written(cursor)
        if written in self._macros:
            return written
        if (
            node.type.kind == "sampler"
        ):  # Clang puts a constant sampler's value in its name's place.
            start = cursor.extent.start.offset
            if name := re.search(rb"(\w+)\s*=\s*$", self._text[max(start - 200, 0) : start]):
                return name[1].decode()
        text = self._rebuilt(cursor, node, written)
        # Where no macro was used, the author's own spacing is kept.
        return written if _words(written) == _words(text) else text

    def _rebuilt(self, cursor: Cursor, node: Node, written: str) -> str:
        kind, detail = node.kind, node.detail
        if kind == "constant":
            token = cursors.token_at(cursor, cursor.location)
            if token in ("sizeof", "vec_step") and written.startswith(token):
                return written
            return str(detail) if token.startswith(("sizeof", "vec_step", "__")) else token
        if kind == "string":
            return cursor.spelling
        if kind != "statements" and kind in (*_FORMS, "member", "swizzle"):
            parts = [child.spell(child) for child in node.children]
        else:
            return _FORMS.get(kind, kind).format()
        form = _FORMS.get(kind, "")
        if kind in ("member", "swizzle"):
            form = "{0}" + ("->" if node.children[0].detail == "->" else ".") + detail[0]
        elif kind == "literal" and node.type.kind == "vector":
            form, parts = "({type})({0})", [parts[0][1:-1]]
        elif kind == "index":
            parts = parts[::-1] if detail else parts
            parts[0] = re.sub(r"^\((\w+)\)$", r"\1", parts[0])  # a macro's (x)[i]
        elif isinstance(detail, str):
            special = {
                "->": "{0}",
                "written": "({type}){0}",
                "after++": "{0}++",
                "after--": "{0}--",
            }
            form = special.get(detail, form)
        return form.format(*parts, all=", ".join(parts), detail=detail, type=node.type.name)


def _words(text: str) -> list[str]:
    """Qualifiers can come in any order, and with or without their underscores."""
    return sorted(word.removeprefix("__") for word in re.findall(r"\w+|\S", text))
