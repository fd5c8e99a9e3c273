"""One progress bar for everything that takes a while."""

import os
import sys
from collections.abc import Iterable
from typing import Any


def progress_bar(total: int, shown: bool | None, steps: Iterable[Any] | None = None) -> Any:
    return bar_class(shown)(steps, total=total)


def bar_class(shown: bool | None) -> Any:
    """By default it shows in a terminal and in a live notebook, and goes when the work is done."""
    from tqdm import std

    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shown is False or not hasattr(shell, "kernel") or os.environ.get("CLKIT_STATIC"):
        hidden = None if shown is None else not shown  # None: unless in a terminal

        class Text(std.tqdm):
            def __init__(self, *arguments: Any, **settings: Any) -> None:
                super().__init__(*arguments, **settings | {"leave": False, "disable": hidden})

        return Text

    from IPython.display import display
    from tqdm import notebook

    class Widget(notebook.tqdm):
        def __init__(self, *arguments: Any, **settings: Any) -> None:
            super().__init__(*arguments, **settings | {"leave": False, "display": False})
            self.output = display(self.container, display_id=True)

        def close(self) -> None:
            if not self.disable:  # A saved widget is an error when its notebook is opened again.
                self.output.update({}, raw=True)
            super().close()

    return Widget
