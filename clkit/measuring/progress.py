"""One progress bar for everything that takes a while."""

import os
import sys
from collections.abc import Iterable
from typing import Any


def progress_bar(total: int, shown: bool | None, steps: Iterable[Any] | None = None) -> Any:
    """By default it shows in a terminal and in a live notebook, and goes when the work is done."""
    from tqdm import std

    if shown is False or "ipykernel" not in sys.modules or os.environ.get("CLKIT_STATIC"):
        hidden = None if shown is None else not shown  # None: unless in a terminal
        return std.tqdm(steps, total=total, leave=False, disable=hidden)

    from IPython.display import display
    from tqdm import notebook

    bar = notebook.tqdm(steps, total=total, leave=False, display=False)
    # Without its text form, which would stay in the saved notebook as a bar stuck at 0%.
    display(bar.container, include=["application/vnd.jupyter.widget-view+json"])
    return bar
