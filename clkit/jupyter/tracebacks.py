"""Show a clkit.Error as its message and the user's own lines, without clkit's insides."""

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
        shell.set_custom_exc((Error,), _show)


def _show(
    shell: InteractiveShell, kind: type[Error], error: Error, stack: TracebackType, **_: Any
) -> None:
    lines = []
    for frame in traceback.extract_tb(stack)[1:]:  # The first is IPython, running the cell.
        if Path(frame.filename).is_relative_to(PACKAGE) or _is_a_magic(frame):
            break
        cell = shell.compile.format_code_name(frame.filename)
        lines.append(f"{' '.join(cell or [frame.filename])}, line {frame.lineno}: {frame.line}")
    lines.append(f"{kind.__name__}: {error}")

    error._render_traceback_ = lambda: lines  # type: ignore[attr-defined]
    try:
        shell.showtraceback((kind, error, stack))
    finally:
        del error._render_traceback_  # type: ignore[attr-defined]  # so that %tb shows it all


def _is_a_magic(frame: traceback.FrameSummary) -> bool:
    return (frame.line or "").startswith("get_ipython().run_")
