"""A trace as HTML: its source, with traffic in the margin and findings under their lines.

Styles are inline, to suit any viewer. Backgrounds are translucent, and each colour is mixed with
the page's own text colour, to suit light and dark themes alike.
"""

import re
from html import escape

from clkit._drawing import draws
from clkit.tracing import Finding, Trace, Traffic
from clkit.viz import style
from clkit.viz.traces.excerpts import ALERT, WARNING, Note, Row, attendance, excerpts

__all__ = ["listing_html"]

_PROSE = "font:13px/1.45 system-ui,sans-serif"
_CODE = "font:12px/1.5 var(--jp-code-font-family,monospace)"
_VERBATIM = (
    "margin:0;padding:0;background:none;color:inherit;font:inherit;"
    "white-space:pre-wrap;overflow-wrap:anywhere"
)
_FAULTY, _BUSY = f"{ALERT}1f", f"{style.SKY}1f"


@draws(Trace, "html")
def listing_html(trace: Trace, traffic: Traffic) -> str:
    parts = [_div(escape(trace._headline), "font-weight:bold;font-size:14px;margin-bottom:4px")]
    parts += [_div(escape(note), _ink(WARNING)) for note in trace.notes]
    for excerpt in excerpts(trace, traffic):
        parts.append(_div(escape(excerpt.title), f"{_ink(style.MUTED)};margin-top:8px"))
        parts.append(_div("".join(map(_row, excerpt.rows)), f"{_CODE};margin:2px 0 10px"))
    if trace._logs:
        parts.append(_div(escape(traffic._label), f"{_ink(style.MUTED)};font-size:12px"))
        texts = (
            (trace._nan_story, _ink(WARNING)),
            (trace._printed_start, ""),
            (repr(trace.coverage), ""),
        )
        parts += [_verbatim(text, look) for text, look in texts if text]
    return _page(parts)


def _page(parts: list[str]) -> str:
    # The classes keep MathJax from reading a user's dollar signs as mathematics.
    page = f"{_PROSE};padding:6px 0;max-width:1100px"
    return f'<div class="tex2jax_ignore mathjax_ignore" style="{page}">{"".join(parts)}</div>'


def _verbatim(text: str, look: str) -> str:
    return _div(f'<pre style="{_VERBATIM}">{escape(text)}</pre>', f"{_CODE};margin-top:8px;{look}")


def _row(row: Row) -> str:
    """A margin that has no room beside its line drops below it."""
    number = _div(str(row.number or ""), f"{_ink(style.MUTED)};flex:0 0 4ch;text-align:right")
    code = "".join(
        escape(text) if color == style.INK else f'<span style="{_ink(color)}">{escape(text)}</span>'
        for text, color in row.words
    )
    line = f'<pre style="{_VERBATIM}">{code or " "}</pre>'
    if row.margin:
        line += _div("".join(map(_note, row.margin)), "margin-left:auto;text-align:right")
    line = _div(line, "display:flex;flex:1;flex-wrap:wrap;column-gap:2ch")
    shade = _FAULTY if row.findings else _BUSY if row.margin else "none"
    whole = _div(number + line, f"display:flex;gap:2ch;padding-right:8px;background:{shade}")
    return whole + "".join(map(_finding, row.findings))


def _note(note: Note) -> str:
    look = f"{_ink(WARNING)};font-weight:bold" if note.wasteful else _ink(style.MUTED)
    return _div(escape(note.text), f"{look};font-family:system-ui,sans-serif")


def _finding(finding: Finding) -> str:
    message = re.sub("`(.*?)`", rf'<span style="{_CODE}">\1</span>', escape(finding.message))
    kind = f'<b style="{_ink(ALERT)}">{finding.kind}</b>'
    look = f"{_PROSE};padding:4px 10px 6px 40px;border-left:3px solid {ALERT};background:{_FAULTY}"
    marks = "".join(_div(escape(row), f"{_CODE};{_ink(style.BLUE)}") for row in attendance(finding))
    return _div(f"{kind}: {message}<br><i>{escape(finding.cause)}</i>{marks}", look)


def _ink(color: str) -> str:
    mix = "transparent 36%" if color == style.MUTED else f"{color} 80%"
    return f"color:{color};color:color-mix(in oklab,{mix},currentColor)"


def _div(content: str, look: str) -> str:
    return f'<div style="{look}">{content}</div>'
