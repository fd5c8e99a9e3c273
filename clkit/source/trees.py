"""Walk any tree whose nodes have `children`."""

from collections.abc import Iterator
from typing import Any


def preorder(root: Any) -> Iterator[Any]:
    """Without recursion, because a sum of n terms is a tree n deep."""
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)
