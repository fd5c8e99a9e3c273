"""The syntax tree of expanded OpenCL C, as plain nodes over libclang's cursors."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from clang import cindex

from clkit.source.lexing import blank_comments
from clkit.source.numeric_types import DTYPES, WIDTHS, stored_lanes
from clkit.source.parsing import FILE_NAME, parse
from clkit.source.trees import preorder

_TYPE_BYTES = {
    name + lanes: dtype.itemsize * stored_lanes(int(lanes or 1))
    for name, dtype in DTYPES.items()
    for lanes in WIDTHS
}
# The driver defines these. The stand-ins read only their types, but for those that size an array.
_CONSTANTS = {
    r"CHAR_BIT": "8",
    r"UCHAR_MAX": "255",
    r"S?CHAR_MAX": "127",
    r"(?:CLK?|FP)_\w+|(?:S?CHAR|U?SHRT|U?INT|U?LONG)_M(?:AX|IN)": "1",
    r"(?:FLT|DBL|HALF)_(?:\w*DIG|\w+_EXP|RADIX)|__OPENCL_C_VERSION__|__ENDIAN_LITTLE__": "1",
    r"(?:FLT|DBL|HALF)_(?:MAX|MIN|EPSILON)|M_[A-Z0-9_]+|MAXFLOAT|HUGE_VALF?|INFINITY|NAN": "1.0f",
    r"NULL": "0",
}
# NVIDIA's shuffle, between plain variables: the one piece of assembly known to touch no memory.
_SHUFFLE = re.compile(r'\basm(?: volatile)? *\("shfl\.[^";]*;"(?:\s*[:,]\s*"=?\w" *\(\w+\))+\)')
_ASSEMBLY = re.compile(r"\b(?:asm|__asm|__asm__)\b[\s\w]*\(")
_SELECTION = re.compile(r"\s*(\.|->)\s*(\w+)")


class Node:
    """A declaration, statement or expression. `start` and `end` are offsets into the text."""

    def __init__(self, cursor: cindex.Cursor, tree: "Tree") -> None:
        self.cursor, self.tree = cursor, tree
        extent = cursor.extent
        self.start: int = extent.start.offset
        self.end = tree.balanced_end(self.start, extent.end.offset)
        try:
            self.kind: str = cursor.kind.name
        except ValueError:  # The Python bindings lag behind the library.
            self.kind = "UNKNOWN"

    @cached_property
    def children(self) -> list["Node"]:
        # libclang lists an operand twice where the compiler shares it, as in `a ?: b`.
        nodes = (Node(cursor, self.tree) for cursor in self.cursor.get_children())
        return list({(node.start, node.end, node.kind): node for node in nodes}.values())

    @cached_property
    def type(self) -> cindex.Type:
        return self.cursor.type.get_canonical()

    @cached_property
    def name(self) -> str:
        return self.cursor.spelling

    @property
    def text(self) -> str:
        return self.tree.text[self.start : self.end]

    @property
    def line(self) -> int:
        return self.tree.line_at(self.start)

    @property
    def operator(self) -> str:
        first, *others = self.children
        if others:
            return self.tree.text[first.end : others[0].start].strip()
        text = self.tree.text
        return (text[self.start : first.start] + text[first.end : self.end]).strip()

    @property
    def selection(self) -> tuple[str, str] | None:
        """For a struct's member or a vector's components: `.` or `->`, and what follows."""
        if self.kind not in ("MEMBER_REF_EXPR", "UNEXPOSED_EXPR") or len(self.children) != 1:
            return None
        match = _SELECTION.fullmatch(self.tree.text, self.children[0].end, self.end)
        return (match[1], match[2]) if match else None

    @property
    def bare(self) -> "Node":
        """The expression inside any parentheses and implicit conversions."""
        node = self
        while node.kind in ("PAREN_EXPR", "UNEXPOSED_EXPR") and len(node.children) == 1:
            (inner,) = node.children
            if node.kind != "PAREN_EXPR" and (inner.start, inner.end) != (node.start, node.end):
                break
            node = inner
        return node

    @property
    def declaration(self) -> int | None:
        """A key for the variable or function that this declares or names, if it is in the text."""
        target = self.cursor.referenced
        if target is None:
            return None
        place = target.canonical.location
        return place.offset if place.file and place.file.name == FILE_NAME else None

    @cached_property
    def callee(self) -> int | None:
        """For a call, the key of the function if the program defines it."""
        definition = self.cursor.get_definition()
        return self.declaration if definition is not None else None

    @property
    def parameters(self) -> list["Node"]:
        return [child for child in self.children if child.kind == "PARM_DECL"]

    @property
    def body(self) -> "Node | None":
        return next((child for child in self.children if child.kind == "COMPOUND_STMT"), None)

    @property
    def is_kernel(self) -> bool:
        heading = self.tree.text[self.start : self.cursor.location.offset]
        return bool(re.search(r"\b(?:__)?kernel\b", heading))

    def descendants(self) -> Iterator["Node"]:
        return preorder(self)


class Tree:
    """A parsed program. `unreadable` says whether libclang had to leave something out."""

    def __init__(self, text: str, extensions: Iterable[str], declarations: str = "") -> None:
        # This hint accesses nothing, and libclang loses the place of a call to it.
        self.text = text = re.sub(r"\b__builtin_prefetch\b", "(void)", text)
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        prelude = "\n".join([*_driver_declarations(text), declarations])
        readable = _SHUFFLE.sub(_operands_only, text)
        self._unit = parse(readable, extensions, prelude=prelude)
        # Assembly is found as text, because libclang drops what is not for its own target.
        self.unreadable = bool(_ASSEMBLY.search(blank_comments(readable, strings=True))) or any(
            problem.severity >= cindex.Diagnostic.Error for problem in self._unit.diagnostics
        )
        self.declarations = [
            Node(cursor, self)
            for cursor in self._unit.cursor.get_children()
            if cursor.location.file and cursor.location.file.name == FILE_NAME
        ]
        self.functions = {
            node.declaration: node
            for node in self.declarations
            if node.kind == "FUNCTION_DECL" and node.body
        }

    def balanced_end(self, start: int, end: int) -> int:
        """libclang leaves the last parenthesis out of `(float4)(0)`, and of all that ends so."""
        while start < end < len(self.text) and self._depths[end] > self._depths[start]:
            if self.text[end] not in ") \n":
                break
            end += 1
        return end

    @cached_property
    def _depths(self) -> list[int]:
        code = blank_comments(self.text, strings=True)
        return [0, *accumulate((sign == "(") - (sign == ")") for sign in code)]

    def line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)


def _operands_only(assembly: re.Match[str]) -> str:
    """An expression of the same length, which libclang can read whatever its target."""
    operands = re.findall(r'"(=?)\w" *\((\w+)\)', assembly[0])
    expression = ",".join(f"{'&' if output else ''}{name}" for output, name in operands)
    return (expression + "\n" * assembly[0].count("\n")).ljust(len(assembly[0]))


def _driver_declarations(text: str) -> Iterator[str]:
    """Stand-ins for those of the driver's macros and functions that the text uses."""
    overloaded = "__attribute__((overloadable))"
    for word in sorted(set(re.findall(r"\b[A-Za-z_]\w*", text))):
        value = next((v for names, v in _CONSTANTS.items() if re.fullmatch(names, word)), None)
        # A name that is being given a value is the program's own.
        if value and not re.search(rf"\b{word}\s*=[^=]", text):
            yield f"#define {word} {value}"
        elif size := word.startswith("as_") and _TYPE_BYTES.get(word[3:]):
            sources = (name for name, other in _TYPE_BYTES.items() if other == size)
            yield from (f"{word[3:]} {overloaded} {word}({name});" for name in sources)
        elif word.startswith("intel_sub_group_shuffle"):
            for name in _TYPE_BYTES:
                second = f"{name}, " if word.endswith(("_up", "_down")) else ""
                yield f"{name} {overloaded} {word}({name}, {second}uint);"
        elif word == "printf":
            yield "int printf(constant const char *, ...);"
