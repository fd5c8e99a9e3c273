"""Tables and quantities, as text and as HTML. Every cell is escaped here."""

from collections.abc import Iterable, Sequence
from html import escape

Rows = Iterable[Sequence[object]]
Table = tuple[Sequence[str], Sequence[Sequence[object]]]  # a header, and rows


def text_table(header: Sequence[str], rows: Rows) -> str:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


def html_table(header: Sequence[str], rows: Rows, caption: str = "") -> str:
    def line(tag: str, row: Sequence[object]) -> str:
        cells = (f'<{tag} style="text-align:left">{escape(str(cell))}</{tag}>' for cell in row)
        return f"<tr>{''.join(cells)}</tr>"

    body = "".join(line("td", row) for row in rows)
    title = f"<p>{escape(caption)}</p>" if caption else ""
    # The classes keep MathJax from reading a user's dollar signs as mathematics.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore">{title}'
        f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table></div>"
    )


class Tabular:
    """A result that shows itself as a line of summary, a table, or both."""

    def _summary(self) -> str:
        return ""

    def _table(self) -> Table:
        raise NotImplementedError

    def __repr__(self) -> str:
        (header, rows), summary = self._table(), self._summary()
        if summary and not rows:
            return summary
        return "\n".join(filter(None, [summary, text_table(header, rows)]))

    def _repr_html_(self) -> str | None:
        header, rows = self._table()
        return html_table(header, rows, self._summary()) if rows else None


def format_seconds(seconds: float) -> str:
    for unit, scale in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= 0.9995 * scale:
            return f"{seconds / scale:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def format_bytes(count: int) -> str:
    for unit, scale in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= scale:
            return f"{count / scale:.4g} {unit}"
    return f"{count} B"


def format_shape(shape: Iterable[int]) -> str:
    return "×".join(map(str, shape)) or "scalar"
