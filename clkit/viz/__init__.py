"""Figures, which are data in and a matplotlib Figure out, and the explorers over them.

Most figures are reached from a result: `layout.plot()`, `trace.ownership().plot()`. These are for
pictures of your own. Only `explore` and `Explorer` need IPython and ipywidgets.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from clkit.viz import checks, layouts, speed, style, traces  # noqa: F401 (they register their figures)
from clkit.viz.arrays import plot_images, plot_lines, plot_tensors, plot_timelines
from clkit.viz.memory import paint_memory
from clkit.viz.tensor import paint_tensor
from clkit.viz.viewer import Viewer

if TYPE_CHECKING:
    from clkit.viz import winograd
    from clkit.viz.explorers import Explorer, explore

__all__ = [
    "Explorer",
    "Viewer",
    "explore",
    "paint_memory",
    "paint_tensor",
    "plot_images",
    "plot_lines",
    "plot_tensors",
    "plot_timelines",
    "style",
    "winograd",
]


def __getattr__(name: str) -> Any:
    if name == "winograd":  # It needs SymPy, which is slow to import.
        return import_module("clkit.viz.winograd")
    if name in ("Explorer", "explore"):
        return getattr(import_module("clkit.viz.explorers"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
