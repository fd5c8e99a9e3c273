"""What the families' tables are made of."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from clkit.interpreter.expressions import computed
from clkit.interpreter.machine import Evaluate
from clkit.interpreter.operators import Operation
from clkit.interpreter.tree import Node

if TYPE_CHECKING:
    from clkit.interpreter.compiler import Compiler

# It is given the compiler, the call, and the groups of the pattern that the name matched.
Builder = Callable[..., Evaluate]


def elementwise(function: Operation, flops: int = 0) -> Builder:
    """For a function of each component alone. Its result is cast to the call's type."""

    def build(compiler: "Compiler", node: Node) -> Evaluate:
        cast, operands = node.type.dtype.type, map(compiler.value, node.children)
        return computed(node, lambda *values: cast(function(*values)), *operands, flops=flops)

    return build


def by_lanes(builder: Builder) -> Builder:
    """For a function that depends on which lanes are active, or looks at its operands itself."""

    def build(compiler: "Compiler", node: Node, *groups: str | None) -> Evaluate:
        evaluate = builder(compiler, node, *groups)
        return lambda machine: machine.by_lanes(node, evaluate)

    return build


def rows(
    table: Mapping[str, Operation], make: Callable[[Operation], Builder]
) -> dict[str, Builder]:
    return {pattern: make(function) for pattern, function in table.items()}
