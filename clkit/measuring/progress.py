"""One progress bar for everything that takes a while."""

import os
import sys
from collections.abc import Iterable
from typing import Any


def progress_bar(total: int, shown: bool | None, steps: Iterable[Any] | None = None) -> Any:
    """By default it shows in a terminal and in a live notebook, and goes when the work is done."""
    from tqdm import std

    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shown is False or not hasattr(shell, "kernel") or os.environ.get("CLKIT_STATIC"):
        hidden = None if shown is None else not shown  # None: unless in a terminal
        return std.tqdm(steps, total=total, leave=False, disable=hidden)

    from IPython.display import display
    from tqdm import notebook

    class Bar(notebook.tqdm):
        def close(self) -> None:
            if not self.disable:  # A saved widget is an error when its notebook is opened again.
                output.update({}, raw=True)
            super().close()

    bar = Bar(steps, total=total, leave=False, display=False)
    output = display(bar.container, display_id=True)
    return bar
