"""The tiling picture: which work-group, and which of its work-items, wrote each element."""

import math
from typing import Any

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from clkit._display import format_shape
from clkit._drawing import draws
from clkit.errors import Unsupported
from clkit.tracing import Ownership
from clkit.tracing.findings import counted
from clkit.tracing.grid import id_text, unflatten
from clkit.viz import cells, style
from clkit.viz.traces.sheet import MARGIN, Sheet, Window, numbered, tint

__all__ = ["plot_ownership"]

WIDTH, GUTTER, HEADER, FOOTER, TITLE = 10.0, 0.4, 0.8, 0.45, 0.35
_HUES = to_rgba_array(style.PALETTE)
_RAMP = style.SEQUENTIAL(np.linspace(0.1, 1, 64))


@draws(Ownership)
def plot_ownership(ownership: Ownership, highlight: Any = None) -> Figure:
    layout, grid = ownership.layout, ownership._grid
    marked = None if highlight is None else layout.index(cells.one_offset(layout, highlight))
    window = Window(layout, ownership.item >= 0)
    if math.prod(window.shape) > cells.MAX_CELLS:
        raise Unsupported(
            f"The written part of `{ownership.buffer}` has {math.prod(window.shape):,} elements, "
            f"and a picture takes {cells.MAX_CELLS:,}. Trace a few neighbouring work-groups, as in "
            "clkit.trace(plan, groups=[0, 1]), or use smaller arrays."
        )
    ids = (ownership.item, ownership.group, ownership.local_id)
    item, group, local_id = (numbers[window.slices] for numbers in ids)
    absent = item < 0
    shares = np.unique(item[~absent], return_counts=True)[1]

    # Two panels abreast, unless one above the other gives larger cells.
    arrange = window.arrange
    half = (WIDTH - 2 * MARGIN - GUTTER) / 2
    abreast, stacked = cells.fit(arrange, half, 5.0), cells.fit(arrange, WIDTH - 2 * MARGIN, 3.0)
    stack = stacked.cell > 1.25 * abreast.cell
    fitted, width = (stacked, WIDTH - 2 * MARGIN) if stack else (abreast, half)
    height = TITLE + fitted.height + 0.1
    sheet = Sheet(WIDTH, HEADER + height * (1 + stack) + FOOTER)
    sheet.heading(
        f"Who wrote {ownership.buffer}{'' if window.is_whole else window}",
        f"{ownership._entry}: {format_shape(grid.group_counts)} "
        f"work-group{'s' * (grid.group_count > 1)} of "
        f"{format_shape(grid.local_size)}; a work-item writes "
        f"{'up to ' * bool(np.ptp(shares))}{counted(int(shares.max()), 'element')}",
    )

    # Single elements in contrasting colours would be confetti; a ramp shows which way ids run.
    by_item = (_hue(local_id, grid.local_size), _HUES)
    if shares.max() == 1:
        by_item = (local_id * (len(_RAMP) - 1) // max(grid.group_size - 1, 1), _RAMP)
    panels = [
        ("Work-group", group, group, _hue(group, grid.group_counts), _HUES),
        ("Work-item within its group", item, local_id, *by_item),
    ]
    framed = window.index(marked)
    strength = 0.66 if framed is None else 1
    for place, (title, owners, numbers, shades, palette) in enumerate(panels):
        x = MARGIN + (0 if stack else place * (half + GUTTER))
        y = HEADER + stack * place * height
        sheet.write(x, y + 0.15, title, size=style.TITLE_SIZE, weight="bold")
        if framed is not None:
            shades = shades + len(palette) * (owners != owners[framed])
        window.paint(
            sheet.panel(x, y + TITLE, width, fitted.height + 0.001),
            np.ma.array(shades, mask=absent),
            colors=numbered([*tint(palette, strength), *tint(palette, 0.2)]),
            labels=np.where(absent, "", numbers.astype(str)) if fitted.has_squares else None,
            highlight=framed,
            cell=fitted.cell,
        )

    blank = "not written" if grid.is_whole else "not traced, or not written"
    key: list[tuple[Any, str]] = [(cells.NO_VALUE, blank)] * bool(absent.any())
    if shares.max() == 1:
        key += zip(
            tint(_RAMP[[0, -1]], strength), ("first work-item", "last work-item"), strict=True
        )
    if cells.label_size(fitted.cell, len(str(min(group.max(), local_id.max())))):
        key.append((None, "Numbers are flattened ids, axis 0 fastest."))
    if marked is not None and ownership.item[marked] >= 0:
        writer = id_text(grid.global_id(ownership.item[marked]))
        key.append((None, f"{list(marked)} is written by work-item {writer}."))
    sheet.key(key)
    return sheet.figure


def _hue(flat: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """A colour's number for each id, unlike those of the ids that it touches in the picture."""
    ids, owners = np.unique(np.maximum(flat, 0), return_inverse=True)
    hues = np.asarray(sum(map(np.multiply, unflatten(ids, size), (1, 3, 5)))) % len(_HUES)

    # That suits ids laid out as in the grid. Others, such as rows of 8 tiles, would merge.
    touching: dict[int, list[int]] = {}
    for axis in range(flat.ndim)[-2:]:
        along = np.moveaxis(owners.reshape(flat.shape), axis, 0)
        low, high = np.minimum(along[:-1], along[1:]), np.maximum(along[:-1], along[1:])
        for pair in np.unique((high * len(ids) + low)[low != high]).tolist():
            touching.setdefault(pair // len(ids), []).append(pair % len(ids))
    chosen = hues.tolist()
    for owner in sorted(touching):
        taken = {chosen[other] for other in touching[owner]}
        offers = ((chosen[owner] + 3 * step) % len(_HUES) for step in range(len(_HUES)))
        chosen[owner] = next((hue for hue in offers if hue not in taken), chosen[owner])
    return np.array(chosen)[owners].reshape(flat.shape)
