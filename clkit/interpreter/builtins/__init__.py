"""The built-in functions. Each module is a family, and lists its names in FUNCTIONS."""

import re
from functools import cache
from typing import TYPE_CHECKING

from clkit.interpreter.builtins import (
    atomics,
    ballots,
    conversions,
    dot_products,
    groups,
    images,
    integers,
    maths,
    printing,
    transfers,
    vectors,
)
from clkit.interpreter.builtins.tables import Builder, by_lanes
from clkit.interpreter.machine import Evaluate
from clkit.interpreter.tree import Node, Refusal

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

_BY_LANES = (images, atomics, groups, ballots, printing)
_FAMILIES = (maths, integers, vectors, conversions, transfers, *_BY_LANES)


def compile_call(compiler: "Compiler", node: Node) -> Evaluate:
    found = find(node.detail, bool(node.children) and node.children[0].type.is_float)
    if found is None:
        raise Refusal(node.line, f"the function {node.detail}")
    builder, match = found
    return builder(compiler, node, *match.groups())


@cache
def find(name: str, of_floats: bool) -> tuple[Builder, re.Match[str]] | None:
    """A few names, such as max and dot, are in two families."""
    for family in _FAMILIES if of_floats else (dot_products, *_FAMILIES[1:], maths):
        for pattern, builder in family.FUNCTIONS.items():
            if match := re.fullmatch(pattern, name):
                return by_lanes(builder) if family in _BY_LANES else builder, match
    plain = name.removeprefix("__builtin_")  # Clang's own fabsf is OpenCL's fabs.
    if plain == name:
        return None
    return find(plain, of_floats) or find(plain.removesuffix("f"), of_floats)
