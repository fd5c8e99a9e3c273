"""How a result reaches its figure, without either importing the other's insides.

A result's `plot` calls `draw(self, …)`, and the function in `viz` that is marked
`@draws(ItsClass)` answers. So matplotlib is loaded only when something is drawn.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from matplotlib.figure import Figure as Figure
else:
    Figure = "Figure"
Viewer = Any  # clkit.viz.Viewer, which the layers below it cannot name

Painter = TypeVar("Painter", bound=Callable[..., Any])

_painters: dict[tuple[type, str], Callable[..., Any]] = {}


def draws(kind: type, view: str = "plot") -> Callable[[Painter], Painter]:
    def register(painter: Painter) -> Painter:
        _painters[kind, view] = painter
        return painter

    return register


def draw(result: object, *arguments: Any, view: str = "plot") -> Any:
    for module in ("clkit.viz", "clkit.viz.winograd"):  # The second waits: SymPy is slow to load.
        import_module(module)
        for kind in type(result).__mro__:
            if painter := _painters.get((kind, view)):
                return painter(result, *arguments)
    raise NotImplementedError(f"Nothing draws the {view} of a {type(result).__name__}.")
