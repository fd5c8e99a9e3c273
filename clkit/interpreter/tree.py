"""A program as plain data: types, variables, and a tree of statements and expressions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from clkit.source.trees import preorder

MAX_TEXT = 72
Piece = tuple[int, int]  # first byte, and size


class Refusal(Exception):
    """Something that the interpreter cannot run, at a line of the program."""

    def __init__(self, line: int, construct: str, advice: str = "") -> None:
        super().__init__(construct)
        self.line, self.construct, self.advice = line, construct, advice


class Field(NamedTuple):
    name: str
    offset: int
    type: "CType"


@dataclass(eq=False, repr=False)
class CType:
    """`dtype` is a number's or a component's. A pointer is an int64, and a struct is its bytes."""

    kind: Literal[
        "void", "scalar", "vector", "pointer", "array", "struct", "union", "image", "sampler",
        "opaque",
    ]  # fmt: skip
    name: str
    dtype: np.dtype
    size: int
    alignment: int
    space: str = "private"
    length: int = 1  # of a vector or an array
    element: Any = None  # the CType in a vector or an array, or behind a pointer
    fields: tuple[Field, ...] = ()
    image: str = ""  # an image's type, such as image2d_t
    is_read_only: bool = False  # of an image

    @property
    def is_aggregate(self) -> bool:
        return self.kind in ("array", "struct", "union")

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @cached_property
    def rows(self) -> tuple[int, ...]:
        """The shape of one work-item's value."""
        return (self.size,) if self.is_aggregate else (self.length,) * (self.kind == "vector")

    @cached_property
    def zero(self) -> Any:
        return np.zeros((*self.rows, 1), self.dtype) if self.rows else self.dtype.type(0)

    @property
    def innermost(self) -> tuple[tuple[int, ...], "CType"]:
        """An array's lengths, and what it is an array of."""
        if self.kind != "array":
            return (), self
        lengths, element = self.element.innermost
        return (self.length, *lengths), element

    @cached_property
    def pieces(self) -> tuple[Piece, ...]:
        """The bytes that hold a value, without the padding of a struct or of a 3-vector."""
        if self.kind == "vector":
            return ((0, self.length * self.dtype.itemsize),)
        parts = [(offset, member) for _, offset, member in self.fields]
        if self.kind == "array" and self.element.pieces != ((0, self.element.size),):
            parts = [(n * self.element.size, self.element) for n in range(self.length)]
        runs = [(at + first, size) for at, part in parts for first, size in part.pieces]
        return merged(runs) or ((0, self.size),)

    @cached_property
    def is_filled(self) -> np.ndarray:
        """For each byte, as a column: whether it is no padding."""
        return np.array([[any(0 <= n - a < b for a, b in self.pieces)] for n in range(self.size)])

    @cached_property
    def stored_as(self) -> np.dtype:
        """The NumPy type that shows this one's bytes in memory."""
        if self.fields:
            names = [member.name or f"_{n}" for n, member in enumerate(self.fields)]
            formats = [member.type.stored_as for member in self.fields]
            offsets = [member.offset for member in self.fields]
            return np.dtype(
                {"names": names, "formats": formats, "offsets": offsets, "itemsize": self.size}
            )
        if self.kind in ("vector", "array"):
            return np.dtype((self.element.stored_as, (self.size // self.element.size,)))
        return self.dtype


def number_type(name: str, dtype: Any) -> CType:
    dtype = np.dtype(dtype)
    return CType("scalar", name, dtype, dtype.itemsize, dtype.itemsize)


def merged(pieces: list[Piece]) -> tuple[Piece, ...]:
    runs: list[Piece] = []
    for first, size in sorted(pieces):
        if runs and first <= sum(runs[-1]):
            runs[-1] = (runs[-1][0], max(runs[-1][1], first + size - runs[-1][0]))
        else:
            runs.append((first, size))
    return tuple(runs)


@dataclass(eq=False, repr=False)
class Variable:
    """One that is not `in_memory` lives in a register: an array with a value for each lane."""

    name: str
    type: CType
    line: int
    alignment: int
    in_memory: bool
    initialiser: "Node | None" = None
    is_parameter: bool = False

    @property
    def space(self) -> str:
        return self.type.space

    @cached_property
    def starts_unset(self) -> bool:
        """Whether it can be read before it has a value: even by its own initialiser."""
        if self.initialiser is None:
            return not self.is_parameter
        return any(node.detail is self for node in self.initialiser.walk())

    def as_node(self, kind: str = "variable") -> "Node":
        return Node(kind, self.type, self.line, [], self, lambda node: self.name)


class Scope(NamedTuple):
    """The variables that a statement can see, latest first."""

    variable: Variable
    outer: "Scope | None"


@dataclass(eq=False, repr=False, slots=True)
class Node:
    """`detail` is what the kind needs: an operator, a constant, a Variable, a name, components."""

    kind: str
    type: CType
    line: int
    children: list["Node"]
    detail: Any = None
    spell: Callable[["Node"], str] = field(default=lambda node: "")

    @property
    def text(self) -> str:
        """The expression with its macros expanded, cut to a length that a message can hold."""
        text = self.spell(self)
        return text if len(text) <= MAX_TEXT else f"{text[: MAX_TEXT - 2]}…{text[-1]}"

    @property
    def bare(self) -> "Node":
        """The expression inside any parentheses, and conversions that change nothing."""
        node = self
        while node.kind in ("parentheses", "value"):
            node = node.children[0]
        return node

    def walk(self) -> Iterator["Node"]:
        return preorder(self)

    def reach(self) -> Iterator["Node"]:
        """The same, and then the bodies of the functions that are called, once each."""
        bodies = [self]
        for body in bodies:
            for node in body.walk():
                yield node
                if node.kind == "call" and node.detail.body not in bodies:
                    bodies.append(node.detail.body)


@dataclass(eq=False, repr=False)
class Function:
    name: str
    line: int
    parameters: list[Variable]
    result: Variable
    body: Node

    @cached_property
    def builtins(self) -> set[str]:
        """The built-in functions that it calls, itself or through others."""
        return {node.detail for node in self.body.reach() if node.kind == "builtin"}
