"""What an explorer leaves where no widget can run, as on GitHub: its words and its picture."""

import textwrap
from html import escape
from io import BytesIO

from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from clkit.viz import style, theming

_FONT_PIXELS = 12


def captioned(picture: bytes, width: int, caption: str) -> bytes:
    """The PNG, which is shown `width` pixels wide, under a grey band that holds the caption."""
    figure = Image.open(BytesIO(picture))
    size = round(_FONT_PIXELS * figure.width / width)
    font = ImageFont.truetype(findfont(style.MONOSPACE), size)
    columns = max(int((figure.width - 2 * size) / font.getlength("0")), 1)
    lines = [part for line in caption.splitlines() for part in textwrap.wrap(line, columns)]
    pitch = round(1.4 * size)

    band = pitch * len(lines) + size
    sheet = Image.new("RGBA", (figure.width, band + figure.height), style.FAINT)
    pen = ImageDraw.Draw(sheet)
    for number, line in enumerate(lines):
        pen.text((size, 0.6 * size + number * pitch), line, style.INK, font)
    sheet.putalpha(theming.PAPER_ALPHA)
    sheet.paste(figure.convert("RGBA"), (0, band))
    # If the figure was plain enough for a palette, so is this.
    return style.encoded(theming.with_palette(sheet) if figure.mode == "P" else sheet)


def paragraph(text: str, *, alarming: bool = False) -> str:
    """The text as HTML, in the theme's own colours."""
    look = "white-space:pre-wrap; line-height:1.4; margin:6px 0; font-family:monospace"
    if alarming:
        look += f"; border-left:4px solid {style.RED}; padding-left:8px"
    return f'<div class="mathjax_ignore" style="{look}">{escape(text)}</div>' if text else ""
