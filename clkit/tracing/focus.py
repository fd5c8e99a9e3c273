"""What the viewer shows first: the arguments of `Trace.view`, once they have been checked."""

from collections.abc import Callable
from dataclasses import dataclass

from clkit._drawing import Figure
from clkit.tracing.log import Log


@dataclass(frozen=True)
class Focus:
    """`draw` makes the still picture. `group` is a place among the log's traced work-groups."""

    log: Log | None
    draw: Callable[[], Figure]
    group: int = 0
    color_by: str = "value"
    item: int | None = None
    cell: tuple[int, int] | None = None  # a region and a place in it; with a line, only the region
    line: tuple[str, int] | None = None
