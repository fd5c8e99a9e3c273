"""What decides whether a lane leaves a loop, as far as the loop's text tells."""

import re
from collections.abc import Iterator

from clkit.interpreter.tree import Node, Variable

EXCHANGES = re.compile(r"atom.*(?:xchg|exchange|test_and_set)")
_SHARING = re.compile(r"atom|group_(?!id)|shfl|async")
_LOADS = re.compile(r"vload|read_image|get_image")
_REFERENCES = ("pointer", "image")
_JUMPS = ("break", "continue", "return")
_STORES = ("assign", "update", "increment")
# The children that decide whether, or how often, the others run.
_DECIDING = {"if": 0, "switch": 0, "while": 0, "choice": 0, "otherwise": 0, "for": 1, "do_while": 1}


class Steering:
    """If it `is_known`, only `variables` decide, and the memory behind those in `reads`.

    The loop stores only to the memory behind those in `writes`.
    """

    def __init__(self, loop: Node) -> None:
        test = loop if loop.kind == "goto" else loop.children[_DECIDING[loop.kind]]
        repeated = loop.children[loop.kind == "for" :]
        # For each variable that the loop sets, what decides its value. None is the path taken.
        self._deciders: dict[Variable | None, list[Node]] = {None: [test]}
        for target, nodes in (pair for part in repeated for pair in _effects(part, [])):
            self._deciders.setdefault(target, []).extend(nodes)

        deciding, found = self._behind(self._deciders[None])
        self.variables = [variable for variable in found if not variable.in_memory]
        self.reads = set(filter(_leads_to_memory, found))
        targets = [target for part in repeated for node in part.walk() for target in _stored(node)]
        self.writes = set(filter(_leads_to_memory, self._behind(targets, pointers_only=True)[1]))
        self.shown = [*_variables([test]), *filter(None, self._deciders), *self.variables]
        self.is_known = not (
            any(node.kind in ("goto", "label") for node in loop.walk())
            or any(_calls(node, _SHARING) for node in deciding)
            or any(map(_is_stray_pointer, loop.reach() if self.reads else deciding))
        )
        is_counted = self.is_known and not self.reads
        self.retries = not is_counted and any(_calls(node, EXCHANGES) for node in loop.reach())

    def _behind(
        self, nodes: list[Node], *, pointers_only: bool = False
    ) -> tuple[list[Node], list[Variable]]:
        """All that these depend on, within the loop."""
        nodes, found = list(nodes), dict[Variable, None]()
        for node in nodes:
            for variable in _variables([node]):
                if variable not in found and (not pointers_only or _leads_to_memory(variable)):
                    found[variable] = None
                    nodes += self._deciders.get(variable, [])
        return [inner for node in dict.fromkeys(nodes) for inner in node.reach()], list(found)


def _variables(nodes: list[Node]) -> Iterator[Variable]:
    return (inner.detail for node in nodes for inner in node.walk() if inner.kind == "variable")


def _leads_to_memory(variable: Variable) -> bool:
    return variable.in_memory or variable.type.kind in _REFERENCES


def _calls(node: Node, names: re.Pattern[str]) -> bool:
    return node.kind == "builtin" and bool(names.search(node.detail))


def _is_stray_pointer(node: Node) -> bool:
    """Whether it is a pointer that may lead elsewhere than the variables beside it do."""
    if node.type.kind != "pointer":
        return False
    if node.kind in ("convert", "value", "reinterpret"):
        return node.children[0].type.kind not in ("pointer", "array")
    is_in_memory = node.kind == "variable" and node.detail.in_memory
    return is_in_memory or node.kind in ("dereference", "index", "member")


def _target(store: Node) -> Node:
    target = store.children[0].bare
    while target.kind == "swizzle":
        target = target.children[0].bare
    return target


def _stored(node: Node) -> Iterator[Node]:
    """Expressions that hold the address of whatever this one may store to."""
    if node.kind in _STORES:
        target = _target(node)
        while target.kind == "index":
            target = target.children[0].bare
        if target is not _target(node) or target.kind != "variable" or target.detail.in_memory:
            yield target
    elif node.kind == "declare" and node.detail.in_memory:
        yield node.detail.as_node()
    elif node.kind == "call" or (node.kind == "builtin" and not _LOADS.match(node.detail)):
        yield from (c for c in node.children if c.type.kind in _REFERENCES or c.type.is_aggregate)


def _effects(node: Node, guards: list[Node]) -> Iterator[tuple[Variable | None, list[Node]]]:
    if node.kind in _JUMPS:
        yield None, guards
    elif node.kind == "declare":
        yield node.detail, [node, *guards]
    elif node.kind in _STORES and _target(node).kind == "variable":
        yield _target(node).detail, [node, *guards]
    deciding = (
        0 if node.kind == "binary" and node.detail in ("&&", "||") else _DECIDING.get(node.kind)
    )
    inner = guards if deciding is None else [*guards, node.children[deciding]]
    for child in node.children:
        yield from _effects(child, inner)
