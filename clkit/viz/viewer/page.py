"""A scene as HTML: a custom element, the script that defines it, and a picture for where none runs.

It is no widget, so it needs no kernel and no extension, and a saved notebook holds all of it.
"""

import json
import os
import zlib
from base64 import b64encode
from collections.abc import Callable
from functools import cache, cached_property
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from clkit.errors import Unsupported
from clkit.runtime.storage import PathLike, write_text
from clkit.viz import style

Scene = dict[str, Any]

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>{title}</title>
<body style="margin:12px;--clkit-height:calc(100vh - 24px)">{viewer}</body>
</html>
"""


class Viewer:
    """Made by a result's `view`. A notebook shows it live, or as `figure` if scripts cannot run."""

    def __init__(
        self, text: str, scene: Callable[[], Scene] | None, draw: Callable[[], Figure | None]
    ) -> None:
        self._text, self._scene, self._draw = text, scene, draw

    @cached_property
    def figure(self) -> Figure | None:
        """The still picture, or None if there is too much for one."""
        try:
            return self._draw()
        except Unsupported:
            return None

    def html(self) -> str:
        """A piece of a page, with its data and its script inside it."""
        return self._live(self._still() if self._scene else "")

    def save_html(self, path: PathLike) -> Path:
        """Write one file that needs no kernel, server or network."""
        title = escape(self._text.partition("\n")[0])
        return write_text(path, _PAGE.format(title=title, viewer=self.html()))

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        return self._still() if os.environ.get("CLKIT_STATIC") else self.html()

    def _live(self, without_scripts: str = "") -> str:
        if self._scene is None:  # There is nothing to point at.
            return self._still()
        tag, script = _program()
        scene = b64encode(pack(self._scene())).decode()
        return f'<{tag} data-scene="{scene}">{without_scripts}</{tag}><script>{script}</script>'

    def _still(self) -> str:
        if self.figure is not None:
            return style.html_image(self.figure, self._text)
        return f'<pre class="tex2jax_ignore mathjax_ignore">{escape(self._text)}</pre>'


@cache
def _program() -> tuple[str, str]:
    """The element is named after its code, so outputs of different releases can share a page."""
    code = Path(__file__).with_name("bundle.js").read_text("ascii")
    tag = f"clkit-viewer-{zlib.crc32(code.encode()):x}"
    once = '"use strict";if(customElements.get(CLKIT_TAG))return;'
    return tag, f'(CLKIT_TAG=>{{{once}{code}}})("{tag}")'


def pack(scene: Scene) -> bytes:
    """JSON, a line break and the arrays' bytes, compressed. See frontend/viewer/unpack.ts.

    An int64 array goes as its differences. Ids and addresses rise evenly, so little is left.
    """
    blob = bytearray()

    def refer(array: np.ndarray | np.generic) -> Any:
        if isinstance(array, np.generic):
            return array.item()
        is_summed = array.dtype == np.int64
        if is_summed:
            array = np.diff(array.ravel(), prepend=0)
            array = array.astype(np.int32 if np.abs(array).max(initial=0) < 2**31 else np.float64)
        start = len(blob)
        blob.extend(array.tobytes())
        return {"$": [array.dtype.name, start, len(blob), is_summed]}

    text = json.dumps(scene, default=refer, separators=(",", ":"), allow_nan=False)
    return zlib.compress(text.encode() + b"\n" + blob, 4)
