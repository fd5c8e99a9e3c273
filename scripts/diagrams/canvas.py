"""A sheet of boxes, grids, arrows and words, written out as SVG that follows the reader's theme."""

from collections.abc import Callable, Iterable, Sequence
from html import escape

from clkit.viz import style

WIDTH = 780
# A colour is a letter: a capital is strong, and a small one its tint. "." is plain, and "x" empty.
_HUES = {"b": style.BLUE, "o": style.ORANGE, "g": style.GREEN, "p": style.PURPLE}
_STYLE = f"""
svg{{--paper:#fff;--ink:{style.INK};--muted:{style.MUTED};--rule:{style.RULE};--plain:#f1f3f5}}
@media (prefers-color-scheme:dark){{
svg{{--paper:#111;--ink:#e6e6e6;--muted:#a8b0b8;--rule:#5c646c;--plain:#24272b}}}}
text{{font:13px system-ui,"DejaVu Sans",sans-serif;fill:var(--ink);dominant-baseline:central}}
.title{{font-weight:bold}}.note{{fill:var(--muted);font-size:12px}}.small{{font-size:11px}}
.code{{font-family:ui-monospace,"DejaVu Sans Mono",monospace;font-size:12px}}
.on-B{{fill:#fff}}.on-O,.on-G,.on-P{{fill:#000}}
rect{{fill:var(--plain);stroke:var(--rule)}}.paper{{fill:var(--paper);stroke:none}}
.x{{fill:none;stroke-dasharray:3 2}}.frame{{fill:none;stroke:var(--ink);stroke-width:2}}
polyline{{fill:none;stroke:var(--muted);stroke-width:1.3}}marker path{{fill:var(--muted)}}
""" + "".join(
    f".{c}{{fill:{hue};fill-opacity:.3}}.{c.upper()}{{fill:{hue}}}"
    f".line-{c}{{stroke:{hue};stroke-width:3}}"
    for c, hue in _HUES.items()
)
_HEAD = (
    '<marker id="head" viewBox="0 0 8 8" refX="7" refY="4" markerWidth="6" markerHeight="6" '
    'orient="auto"><path d="M0 0 8 4 0 8z"/></marker>'
)


class Canvas:
    def __init__(self, height: int) -> None:
        self.height = height
        self._parts: list[str] = []

    def text(self, x: float, y: float, words: str, look: str = "", anchor: str = "middle") -> None:
        """Its lines are centred on y."""
        lines = words.splitlines()
        for number, line in enumerate(lines):
            place = f'x="{x:g}" y="{y + 17 * (number - (len(lines) - 1) / 2):g}"'
            self._parts.append(
                f'<text {place} class="{look}" text-anchor="{anchor}">{escape(line)}</text>'
            )

    def left(self, x: float, y: float, words: str, look: str = "") -> None:
        self.text(x, y, words, look, "start")

    def right(self, x: float, y: float, words: str, look: str = "note") -> None:
        self.text(x, y, words, look, "end")

    def box(
        self,
        x: float,
        y: float,
        w: float,
        h: float,
        words: str = "",
        fill: str = ".",
        look: str = "",
    ) -> None:
        place = f'x="{x:g}" y="{y:g}" width="{w:g}" height="{h:g}"'
        self._parts.append(f'<rect {place} class="{fill.strip(".")}"/>')
        self.text(x + w / 2, y + h / 2, words, f"{look} on-{fill}" if fill.isupper() else look)

    def frame(self, x: float, y: float, w: float, h: float) -> None:
        self.box(x, y, w, h, fill="frame")

    def grid(
        self,
        x: float,
        y: float,
        rows: str | Sequence[str],
        labels: Iterable[object] = (),
        cell: float = 24,
        wide: float | None = None,
    ) -> None:
        """Each row is a colour for each cell, and a space is a gap. Labels go in reading order."""
        words, wide = iter(labels), wide or cell
        for down, row in enumerate([rows] if isinstance(rows, str) else rows):
            for across, fill in enumerate(row):
                if fill != " ":
                    corner = x + across * wide, y + down * cell
                    self.box(*corner, wide, cell, str(next(words, "")), fill, "small")

    def line(self, *points: float, hue: str = "", head: bool = False) -> None:
        path = " ".join(f"{point:g}" for point in points)
        end = ' marker-end="url(#head)"' * head
        self._parts.append(f'<polyline points="{path}" class="line-{hue}"{end}/>')

    def arrow(self, *points: float, above: str = "") -> None:
        self.line(*points, head=True)
        rise = 4 + 8.5 * len(above.splitlines())
        self.text((points[0] + points[-2]) / 2, points[1] - rise, above, "note")

    def chain(self, y: float, h: float, *boxes: tuple[str, str], gap: float = 34) -> list[float]:
        """Boxes of (words, fill) across the sheet, joined by arrows. Returns their middles."""
        w = (WIDTH - 20 - gap * (len(boxes) - 1)) / len(boxes)
        lefts = [10 + number * (w + gap) for number in range(len(boxes))]
        for x, (words, fill) in zip(lefts, boxes, strict=True):
            self.box(x, y, w, h, words, fill)
        for x in lefts[1:]:
            self.arrow(x - gap + 3, y + h / 2, x - 3, y + h / 2)
        return [x + w / 2 for x in lefts]

    def svg(self) -> str:
        size = f'width="{WIDTH}" height="{self.height}"'
        box = f'viewBox="0 0 {WIDTH} {self.height}"'
        start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {box}><style>{_STYLE}</style>'
        return "\n".join([start, _HEAD, f'<rect class="paper" {size}/>', *self._parts, "</svg>\n"])


Painter = Callable[[Canvas], None]
DIAGRAMS: dict[str, tuple[int, Painter]] = {}


def diagram(height: int) -> Callable[[Painter], Painter]:
    """The function's name is the file's."""

    def register(painter: Painter) -> Painter:
        DIAGRAMS[painter.__name__] = height, painter
        return painter

    return register
