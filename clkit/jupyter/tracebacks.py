"""Show a clkit.Error or an interrupt with the user's own lines, and without clkit's insides."""

import traceback
from pathlib import Path
from types import TracebackType
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from clkit._folders import PACKAGE
from clkit.errors import Error


def shorten_tracebacks(shell: InteractiveShell) -> None:
    # IPython has room for one handler, and someone else's comes first.
    if not shell.custom_exceptions:
        shell.set_custom_exc((Error, KeyboardInterrupt), _show)


def _show(
    shell: InteractiveShell, kind: type, error: BaseException, stack: TracebackType, **_: Any
) -> None:
    cell_name = getattr(shell.compile, "format_code_name", lambda _: None)  # Colab's has none.
    lines = []
    for frame in traceback.extract_tb(stack)[1:]:  # The first is IPython, running the cell.
        if Path(frame.filename).is_relative_to(PACKAGE) or _is_a_magic(frame):
            break
        cell = cell_name(frame.filename)
        lines.append(f"{' '.join(cell or [frame.filename])}, line {frame.lineno}: {frame.line}")
    if isinstance(error, Error):
        lines.append(f"{kind.__name__}: {error}")
    else:  # Only the cell's own line, since it may have stopped deep in any library.
        lines = [" ".join(["Interrupted.", *lines[:1]])]

    error._render_traceback_ = lambda: lines  # type: ignore[attr-defined]
    try:
        shell.showtraceback((kind, error, stack))
    finally:
        del error._render_traceback_  # type: ignore[attr-defined]  # so that %tb shows it all


def _is_a_magic(frame: traceback.FrameSummary) -> bool:
    return (frame.line or "").startswith("get_ipython().run_")
