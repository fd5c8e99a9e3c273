"""Figures for Winograd convolution: its matrices, its overlapping tiles and its rounding error."""

from collections.abc import Iterable
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_rgba
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from clkit._arguments import whole
from clkit._display import format_shape
from clkit._drawing import draws
from clkit.errors import ArgumentError
from clkit.viz import style
from clkit.winograd import Accuracy, AccuracyTable, Transform
from clkit.winograd.inputs import real_array

__all__ = ["error_by_tile", "matrices", "ranked_points", "tiles"]

_MAX_SIDE = 128
_MAX_BARS = 40
_MAX_FRACTION_TEXT = 9
_TITLE: dict[str, Any] = {"size": style.TITLE_SIZE, "color": style.INK}


@draws(Transform)
def matrices(transform: Transform) -> Figure:
    """G, Bᵀ and Aᵀ, with each entry written out and coloured by its sign."""
    t = _transform(transform)
    points = [*(_number(point) for point in t.points), "∞"]
    panels = [
        ("G: filter", t.G, _names("g", t.r), points),
        ("Bᵀ: input", t.BT, _names("d", t.tile), points),
        ("Aᵀ: output", t.AT, points, _names("y", t.m)),
    ]
    # Each panel's cells are as wide as its longest entry needs, in inches.
    widths = [
        matrix.cols * (0.14 + 0.07 * max(3, *(len(_number(w)) for w in [*matrix, *t.points])))
        for _, matrix, _, _ in panels
    ]
    fig = style.figure(max(5.0, sum(widths) + 2.3), 0.32 * t.tile + 1.15)
    tints = [to_rgba(style.ORANGE, 0.4), to_rgba(style.FAINT), to_rgba(style.SKY, 0.45)]
    colours = ListedColormap(tints)

    for axes, (title, matrix, columns, rows) in zip(
        fig.subplots(1, 3, width_ratios=widths), panels, strict=True
    ):
        signs = [[int(np.sign(w.p)) for w in row] for row in matrix.tolist()]
        axes.pcolormesh(signs, cmap=colours, vmin=-1, vmax=1, ec=style.BACKGROUND, lw=1.5)
        for i, j in np.ndindex(matrix.shape):
            ink = style.INK if signs[i][j] else style.MUTED
            entry = axes.text(j + 0.5, i + 0.5, _number(matrix[i, j]), color=ink, in_layout=False)
            entry.set(size=style.SMALL_SIZE, ha="center", va="center")
        axes.set_xticks(np.arange(matrix.cols) + 0.5, columns)
        axes.set_yticks(np.arange(matrix.rows) + 0.5, rows)
        axes.set_ylim(t.tile, 0)
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
        axes.spines[:].set_visible(False)
        axes.set_title(title, **_TITLE)
    fig.axes[0].set_ylabel("point")
    fig.suptitle(f"{t._name}:  y = Aᵀ[(G g) ⊙ (Bᵀ d)]", weight="bold", **_TITLE)
    return fig


def tiles(
    transform: Transform, image: Any = (12, 16), *, padding: int = 0, tile: Any = (0, 0)
) -> Figure:
    """Overlapping input tiles beside the output tiles that they produce.

    image: (height, width), or a grey (H, W) or colour (H, W, 3) picture to draw the tiles on.
    tile: the (row, column) of the tile to outline. The next one down and across are outlined too.
    """
    t = _transform(transform)
    picture, shape = _picture(image)
    padding = whole("padding", padding, 0, _MAX_SIDE)
    out_shape = [side + 2 * padding - t.r + 1 for side in shape]
    if min(out_shape) < 1:
        raise ArgumentError(
            f"image is {format_shape(shape)} with padding {padding}, smaller than the "
            f"{t.r}×{t.r} filter: use a larger image or more padding."
        )
    down, across = (ceil(side / t.m) for side in out_shape)
    if np.shape(tile) != (2,):
        raise ArgumentError(f"tile is {tile!r}: give a (row, column) pair, such as (0, 1).")
    row = whole("The tile's row", tile[0], 0, down - 1)
    column = whole("The tile's column", tile[1], 0, across - 1)

    height, width = down * t.m + t.r - 1, across * t.m + t.r - 1
    fig = style.figure(8.0, float(np.clip(3.4 * height / width, 1.2, 4.5)) + 1.35)
    source, target = fig.subplots(1, 2)
    _area(source, -padding, (height, width), shape)
    _area(target, 0, (down * t.m, across * t.m), out_shape)
    legend = [Patch(fc="none", ec=style.RULE, hatch="////", label="outside the image")]
    if picture is None:
        legend += _shade_overlaps(source, t, shape, padding, (down, across))
    else:
        source.imshow(picture, cmap="gray", extent=(-0.5, shape[1] - 0.5, shape[0] - 0.5, -0.5))
    lines = {"color": style.MUTED, "lw": 0.8}
    target.hlines(np.arange(down + 1) * t.m - 0.5, -0.5, across * t.m - 0.5, **lines)
    target.vlines(np.arange(across + 1) * t.m - 0.5, -0.5, down * t.m - 0.5, **lines)

    chosen = [(row, column), (row, column + 1), (row + 1, column)]
    for order, ((i, j), colour) in enumerate(zip(chosen, style.PALETTE, strict=False)):
        if i < down and j < across:
            look: dict[str, Any] = {"ec": colour, "lw": 2, "zorder": 9 - order}
            inset = 0.5 - 0.14 * bool(order)  # So that edges which coincide can both be seen.
            corner = np.array([j, i]) * t.m - inset
            side = t.tile - 1 + 2 * inset
            outline = Rectangle(tuple(corner - padding), side, side, fill=False, **look)
            if picture is not None:
                outline.set_path_effects([withStroke(linewidth=4, foreground=style.BACKGROUND)])
            source.add_patch(outline)
            side = t.m - 1 + 2 * inset
            target.add_patch(Rectangle(tuple(corner), side, side, fc=(colour, 0.4), **look))

    for axes, start in ((source, -padding - 1), (target, -1)):  # One scale for both.
        axes.set(xlim=(start, start + width + 1), ylim=(start + height + 1, start), aspect="equal")
    overlap = f"{t.tile}×{t.tile} tiles overlap by {t.r - 1}"
    style.title(source, f"Input {format_shape(shape)}: {overlap}")
    style.title(target, f"Output {format_shape(out_shape)}: {t.m}×{t.m} tiles")
    _legend(fig, legend)
    return fig


@draws(AccuracyTable)
def error_by_tile(results: Iterable[Accuracy]) -> Figure:
    """Mean error against m, a line for each precision, over the error of direct correlation."""
    series: dict[tuple[str, ...], list[Accuracy]] = {}
    for row in sorted(_results(results), key=lambda row: row.transform.m):
        channels = f"{row.channels} channel{'s' * (row.channels > 1)}"
        kind = row.precision, f"{row.transform.r} taps", f"{row.dimensions}-D", channels
        series.setdefault(kind, []).append(row)
    shared = [word for word in next(iter(series))[1:] if all(word in key for key in series)]

    fig = style.figure(7.0, 4.0)
    axes = fig.subplots()
    for index, (key, rows) in enumerate(series.items()):
        name = ", ".join(word for word in key if word not in shared)
        colour, marker = style.categorical(index), "os^D"[index % 4]
        m = np.array([row.transform.m for row in rows])
        mean = np.array([row.mean for row in rows])
        axes.plot(m, mean, marker=marker, color=colour, label=f"Winograd, {name}")
        axes.plot(m, [row.direct for row in rows], "--", color=colour, label=f"direct, {name}")
        if (overflowed := m[np.isinf(mean)]).size:
            top: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False}
            ones = np.ones(overflowed.size)
            axes.plot(overflowed, ones, "x", color=colour, label=f"overflow, {name}", **top)
    axes.set(yscale="log", xlabel="outputs along a tile's side, m", ylabel="mean absolute error")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.grid(axis="y")
    style.title(axes, ", ".join(["Rounding error against tile size", *shared]))
    _legend(fig, axes.get_lines(), columns=len(series))
    return fig


@draws(AccuracyTable, "ranked")
def ranked_points(results: Iterable[Accuracy]) -> Figure:
    """The mean error of each set of points, best at the top. Only the best 40 are drawn."""
    ranked = sorted(_results(results), key=lambda row: row.mean)
    rows, best = ranked[:_MAX_BARS], ranked[0]
    kinds = [f"{row.transform._name}, {row.dimensions}-D, {row.precision}" for row in rows]
    is_one_kind = len(set(kinds)) == 1
    labels = [
        row.transform._all_points if is_one_kind else f"{kind}: {row.transform._all_points}"
        for row, kind in zip(rows, kinds, strict=True)
    ]

    fig = style.figure(max(7.0, 4.5 + 0.065 * max(map(len, labels))), 0.3 * len(rows) + 1.4)
    axes = fig.subplots()
    finite = [error for row in rows for error in (row.mean, row.direct) if 0 < error < np.inf]
    low, high = min(finite, default=1e-8) / 1.5, max(finite, default=1e-7)
    if np.isinf(rows[-1].mean):
        high *= (high / low) ** 0.15  # Overflows are marked beyond every finite error.
    axes.set(xscale="log", xlim=(low, high * (high / low) ** 0.2), ylim=(len(rows) - 0.4, -0.6))
    for place, row in enumerate(rows):
        # Dots, since the length of a bar means nothing on a logarithmic axis.
        overflowed = np.isinf(row.mean)
        colour = style.RED if overflowed else style.GREEN if row is best else style.BLUE
        position = np.clip(row.mean, low, high)
        axes.plot([low, position], [place, place], color=style.FAINT, zorder=1)
        axes.plot(position, place, "x" if overflowed else "o", color=colour)
        text = "overflow" if overflowed else f"{row.mean:.2e}"
        font: dict[str, Any] = {"size": style.SMALL_SIZE, "color": style.INK, "va": "center"}
        axes.annotate(text, (position, place), (7, 0), textcoords="offset points", **font)
    if is_one_kind and best.direct > 0:
        label = f"direct correlation, {best.direct:.2e}"
        _legend(fig, [axes.axvline(best.direct, color=style.SLATE, ls="--", label=label)])
    axes.set_yticks(range(len(rows)), labels)
    axes.set(xlabel="mean absolute error", ylabel="points")
    axes.tick_params(axis="x", which="minor", labelbottom=high / low < 5)
    title = "Points by error" if rows == ranked else f"The best {len(rows)} of {len(ranked)}"
    style.title(axes, f"{title}: {kinds[0]}" if is_one_kind else title)
    return fig


def _transform(given: Any) -> Transform:
    if not isinstance(given, Transform):
        raise ArgumentError(f"transform is {given!r}: give the result of winograd.derive(m, r).")
    return given


def _results(given: Any) -> list[Accuracy]:
    rows = list(given) if isinstance(given, Iterable) else [given]
    if not rows or not all(isinstance(row, Accuracy) for row in rows):
        raise ArgumentError(
            f"results is {rows[:3]!r}: give what winograd.error_by_tile or rank_points returns, "
            "or a list of results from measure_error."
        )
    return rows


def _number(value: Any) -> str:
    text = str(value) if len(str(abs(value))) <= _MAX_FRACTION_TEXT else f"≈{float(value):.3g}"
    return text.replace("-", "−")


def _names(letter: str, count: int) -> list[str]:
    subscripts = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
    return [letter + str(index).translate(subscripts) for index in range(count)]


def _picture(image: Any) -> tuple[np.ndarray | None, list[int]]:
    """The pixels, stretched to 0…1, if there are any, and the height and width."""
    pixels = real_array("image", image)
    if pixels.shape == (2,):
        return None, [whole("A side of the image", side, 1, _MAX_SIDE) for side in image]
    is_picture = pixels.ndim == 2 or pixels.shape[2:] in ((3,), (4,))
    if not is_picture or not all(1 <= side <= _MAX_SIDE for side in pixels.shape[:2]):
        raise ArgumentError(
            f"image has shape {pixels.shape}: give (height, width), or an (H, W) or (H, W, 3) "
            f"picture cropped to at most {_MAX_SIDE} a side, so that tiles can be seen."
        )
    pixels = np.nan_to_num(pixels[..., :3] if pixels.ndim == 3 else pixels, posinf=0, neginf=0)
    return (pixels - pixels.min()) / (np.ptp(pixels) or 1), list(pixels.shape[:2])


def _area(axes: Axes, start: int, covered: tuple[int, int], shape: list[int]) -> None:
    """Hatch all that the tiles cover, and lay the image's own area over it."""
    corner = (start - 0.5, start - 0.5)
    hatching: dict[str, Any] = {"fill": False, "hatch": "////", "ec": style.RULE, "lw": 0}
    axes.add_patch(Rectangle(corner, covered[1], covered[0], zorder=-2, **hatching))
    axes.add_patch(Rectangle((-0.5, -0.5), shape[1], shape[0], fc=style.FAINT, zorder=-1))
    axes.set(xlabel="column", ylabel="row")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 4, 10]))


def _shade_overlaps(
    axes: Axes, t: Transform, shape: list[int], padding: int, counts: tuple[int, int]
) -> list[Patch]:
    """Shade each pixel by the number of tiles that read it, and return the key."""

    def readers(side: int, count: int) -> np.ndarray:
        offsets = np.arange(side)[:, None] + padding - t.m * np.arange(count)
        return ((offsets >= 0) & (offsets < t.tile)).sum(axis=1)

    reads = np.outer(*map(readers, shape, counts))
    levels, ranks = np.unique(reads, return_inverse=True)
    shades = [to_rgba(style.SLATE, alpha) for alpha in np.linspace(0, 0.5, len(levels))]
    edges = [np.arange(side + 1) - 0.5 for side in shape[::-1]]
    colours = np.array(shades)[ranks.reshape(shape)]
    axes.pcolormesh(*edges, colours, ec=style.BACKGROUND, lw=0.4 if max(shape) <= 40 else 0)

    faint = np.array(to_rgba(style.FAINT)[:3])
    return [
        Patch(
            fc=tuple(faint + shade[3] * (shade[:3] - faint)),
            label=f"read by {level} tile{'s' * int(level > 1)}",
        )
        for level, shade in zip(levels, shades, strict=True)
    ]


def _legend(fig: Figure, handles: list[Any], columns: int = 4) -> None:
    look = {"frameon": False, "fontsize": style.SMALL_SIZE, "labelcolor": style.INK}
    fig.legend(handles=handles, loc="outside lower center", ncols=min(columns, 4), **look)
