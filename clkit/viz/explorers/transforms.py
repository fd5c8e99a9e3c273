"""Explorers over Winograd's transforms: the derivation, the tiles, and the choice of points."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from clkit._rounding import ceil_div
from clkit.viz.explorers import controls
from clkit.viz.explorers.explorer import Explorer, View
from clkit.viz.viewer.layouts import view_tiles

# SymPy is slow to import, so the functions here import it, and other explorers start without it.
if TYPE_CHECKING:
    from clkit.winograd import Transform

TRIALS = 1000  # Enough to know a mean error to a few percent, and quick.


def is_transform(subject: Any) -> bool:
    module = sys.modules.get("clkit.winograd")
    return module is not None and isinstance(subject, module.Transform)


def explore_derivation(transform: "Transform", settings: Mapping[str, Any]) -> Explorer:
    from clkit.winograd import derive
    from clkit.winograd.points import default_points, describe

    usual = transform.points == default_points(transform.m, transform.r)
    own_points = "" if usual else describe(transform.points)
    panel = _sizes(transform) | {
        "points": controls.text("points", own_points),
        "step": controls.slider("step", 1, len(transform.steps()), 6),
    }
    panel["points"].placeholder = "the usual ones"

    def draw(m: int, r: int, points: str, step: int) -> View:
        unchanged = (m, r, points) == (transform.m, transform.r, own_points)
        t = transform if unchanged else derive(m, r, points.strip() or None)
        count = t.multiplications(1)
        verdict = "Proved" if t.prove().holds else "NOT proved"
        text = f"{verdict}: {count.winograd} multiplications in place of {count.direct}."
        return View(text, t.plot(), t.steps()[step - 1], t)

    return Explorer(draw, panel, settings)


def explore_tiles(transform: "Transform", settings: Mapping[str, Any]) -> Explorer:
    from clkit.viz.winograd import tiles
    from clkit.winograd import derive

    panel = _sizes(transform) | {
        "padding": controls.slider("padding", 0, 3, 1),
        "height": controls.slider("height", 1, 32, 10),
        "width": controls.slider("width", 1, 32, 14),
    }

    def draw(m: int, r: int, padding: int, height: int, width: int) -> View:
        t = derive(m, r)
        figure = tiles(t, (height, width), padding=padding)  # It refuses what cannot be tiled.
        viewer = view_tiles(m, r, (height, width), padding, lambda: figure)
        rows, columns = (side + 2 * padding - r + 1 for side in (height, width))
        count = ceil_div(rows, m) * ceil_div(columns, m)
        made, direct = count * t.tile**2, rows * columns * r * r
        text = (
            f"{count} tiles: {made:,} multiplications in place of {direct:,}, a saving of "
            f"{direct / made:.2f}×. Whole tiles would save {t.multiplications().saving:.2f}×."
        )
        return View(text, data=count, viewer=viewer)

    return Explorer(draw, panel, settings)


def explore_points(transform: "Transform", settings: Mapping[str, Any]) -> Explorer:
    from clkit.winograd import candidate_points, derive, rank_points

    panel = _sizes(transform) | {
        "precision": controls.choice("precision", ("float32", "float16")),
        "points": controls.text("your points", wide=2),
    }
    panel["points"].placeholder = "0, ±1, 1/2, -2   (separate several sets with ;)"

    def draw(m: int, r: int, precision: str, points: str) -> View:
        own = [derive(m, r, part).points for part in points.split(";") if part.strip()]
        table = rank_points(m, r, [*own, *candidate_points(m, r)], precision, trials=TRIALS)
        lines = [
            f"{row.transform._all_points} comes {place} of {len(table)}."
            for place, row in enumerate(table, start=1)
            if row.transform.points in own
        ]
        return View("\n".join(lines), table.plot(), data=table)

    return Explorer(draw, panel, settings)


def _sizes(transform: "Transform") -> controls.Controls:
    return {
        "m": controls.slider("outputs, m", 1, max(6, transform.m), transform.m),
        "r": controls.slider("taps, r", 1, max(5, transform.r), transform.r),
    }


VIEWS = {"derivation": explore_derivation, "tiles": explore_tiles, "points": explore_points}
