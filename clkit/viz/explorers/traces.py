"""An explorer over each of a trace's four pictures."""

from collections.abc import Mapping
from typing import Any

import ipywidgets as widgets
import numpy as np
from IPython.display import HTML

from clkit.errors import ArgumentError
from clkit.tracing import Ownership, Trace, WarpView
from clkit.viz.explorers import controls
from clkit.viz.explorers.explorer import Explorer, View
from clkit.viz.traces.sheet import axis_names

PLAY_MILLISECONDS = 600


def explore_source(trace: Trace, settings: Mapping[str, Any]) -> Explorer:
    def draw(**hardware: int) -> View:
        return View(detail=HTML(trace.html(**hardware)), data=trace.traffic(**hardware))

    return Explorer(draw, _hardware(), settings)


def explore_ownership(trace: Trace, settings: Mapping[str, Any]) -> Explorer:
    """`buffer` and `launch` are as for Trace.ownership, and `element` is the first one picked."""
    owners, panel, first = _element_controls(trace, settings)

    def draw(**index: int) -> View:
        return View(figure=owners.plot(highlight=tuple(index.values())), data=owners)

    return Explorer(draw, panel, first)


def explore_footprint(trace: Trace, settings: Mapping[str, Any]) -> Explorer:
    """As for ownership, or with `item` a slider for each axis of the grid.

    `reads` is the array to draw, or "all".
    """
    by_item = "item" in settings
    owners, panel, first = _element_controls(trace, settings)
    if by_item:
        grid = owners._grid
        panel = {
            f"id{axis}": controls.slider(f"global id {axis}", low, low + n - 1)
            for axis, (low, n) in enumerate(zip(grid.offset, grid.global_size, strict=True))
        }
        start = grid.global_id(grid.place_of(settings["item"]) + grid.first_item)
        first = dict(zip(panel, start, strict=True))
        first |= {n: v for n, v in settings.items() if n not in ("item", "buffer", "launch")}
    read = (row.buffer for row in trace.traffic() if row.launch == owners.launch and not row.write)
    panel["reads"] = controls.choice("reads", [*dict.fromkeys(read), "all"])

    def draw(reads: str, **index: int) -> View:
        picked: dict[str, Any] = {"item" if by_item else "element": tuple(index.values())}
        footprint = trace.footprint(**picked, buffer=owners.buffer, launch=owners.launch)
        figure = footprint.plot(None if reads == "all" else [reads])
        return View(figure=figure, data=footprint)

    return Explorer(draw, panel, first)


def explore_warp(trace: Trace, settings: Mapping[str, Any]) -> Explorer:
    """`line`, `buffer`, `write`, `file` and `launch` pick the first access, as for warp_view."""
    first = dict(settings)
    wanted = {n: first.pop(n) for n in ("line", "buffer", "write", "file", "launch") if n in first}
    start = trace.warp_view(**wanted)
    several = len({(row.launch, row.file) for row in trace.traffic()}) > 1
    accesses = {
        (f"{row.launch}: {row.file}:" if several else "line ") + f"{row.line}, {row._access}": row
        for row in trace.traffic()
    }
    panel = {
        "access": controls.choice("access", accesses),
        "warp": controls.slider("warp", 0, 0),
        "step": controls.slider("step", 0, 0),
        **_hardware(),
    }
    play = widgets.Play(interval=PLAY_MILLISECONDS, max=0, show_repeat=False)
    widgets.link((play, "value"), (panel["step"], "value"))

    def view(warp: int | None = None) -> WarpView:
        row = accesses[controls.read(panel["access"])]
        where = {n: getattr(row, n) for n in ("buffer", "write", "file", "launch")}
        hardware = {n: controls.read(panel[n]) for n in ("warp_width", "banks")}
        return trace.warp_view(row.line, warp=warp, **where, **hardware)

    def chosen() -> WarpView:
        """The slider counts only the warps that run the line."""
        warps = view().warps
        panel["warp"].max = len(warps) - 1
        return view(int(warps[panel["warp"].value]))

    def adjust() -> None:
        play.max = panel["step"].max = len(chosen()) - 1

    def draw(step: int, **_: Any) -> View:
        steps = chosen()
        return View(figure=steps.plot(step), data=steps[step])

    key = start.launch, start.file, start.line, start[0].buffer, start[0].write
    access = next(
        label
        for label, row in accesses.items()
        if (row.launch, row.file, row.line, row.buffer, row.write) == key
    )
    return Explorer(draw, panel, {"access": access, **first}, adjust=adjust, extras=[play])


def _hardware() -> controls.Controls:
    return {
        "warp_width": controls.choice("warp width", (32, 8, 16, 64)),
        "banks": controls.choice("banks", (32, 8, 16, 64)),
    }


def _element_controls(
    trace: Trace, settings: Mapping[str, Any]
) -> tuple[Ownership, controls.Controls, dict[str, Any]]:
    """A slider for each axis of the written buffer, starting on an element that was written."""
    first = dict(settings)
    owners = trace.ownership(first.pop("buffer", None), launch=first.pop("launch", None))
    shape, names = owners.layout.shape, axis_names(owners.layout)
    element = np.atleast_1d(
        first.pop("element", np.unravel_index((owners.item >= 0).argmax(), shape))
    )
    if element.shape != (len(shape),):
        raise ArgumentError(
            f"element is {element.tolist()}, but {owners.buffer} has shape {shape}."
        )
    panel = {n: controls.slider(n, 0, size - 1) for n, size in zip(names, shape, strict=True)}
    return owners, panel, dict(zip(names, element.tolist(), strict=True)) | first


VIEWS = {
    "source": explore_source,
    "ownership": explore_ownership,
    "footprint": explore_footprint,
    "warp": explore_warp,
}
