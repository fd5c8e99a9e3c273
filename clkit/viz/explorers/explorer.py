"""An explorer: some controls, and a view that is drawn again whenever one of them changes."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Self

import ipywidgets as widgets
from IPython.core.formatters import DisplayFormatter
from IPython.display import HTML, display
from matplotlib.figure import Figure

from clkit.errors import Error
from clkit.viz import style
from clkit.viz.explorers.controls import Controls, is_shown, read, write_all
from clkit.viz.explorers.stills import captioned, paragraph
from clkit.viz.viewer import Viewer

_WIDGET = "application/vnd.jupyter.widget-view+json"
_EXPLORER = "application/vnd.clkit.explorer+json"  # See frontend/extension/explorer.ts.
# An explorer is no taller than the notebook's pane: its picture shrinks, and its detail scrolls.
_STYLE = """<style>
.clkit-explorer:not(:has(.clkit-source)) {max-height: max(100vh - 170px, 560px)}
.clkit-explorer {--clkit-height: max(100vh - 300px, 420px)}
.clkit-explorer > * {flex: none}
.clkit-explorer > img {flex: 0 1 auto; min-height: 0; object-fit: contain; object-position: left}
.clkit-explorer > .widget-output {flex: 0 4 auto; min-height: 0; overflow: auto}
.clkit-busy > :not(:first-child) {opacity: 0.5; transition: opacity 0.1s 0.3s}
.clkit-controls .widget-readout {min-width: 40px; max-width: 48px}
.clkit-source textarea {font-family: monospace; white-space: pre}
</style>"""


@dataclass(frozen=True)
class View:
    """What to show, from the top: text, a figure, and anything else that a notebook can display.

    A `viewer` takes the place of the last two. Its own figure is drawn only for a still.
    """

    text: str = ""
    figure: Figure | None = None
    detail: Any = None
    data: Any = None
    viewer: Viewer | None = None


class Explorer:
    """Made by `clkit.explore`. It displays as live controls, or as its figure where none can run.

    A clkit.Error from the first drawing is raised. After that it is shown in place, and is `error`.
    """

    def __init__(
        self,
        draw: Callable[..., View],
        controls: Controls,
        first: Mapping[str, Any],
        *,
        adjust: Callable[[], None] = lambda: None,
        extras: Iterable[Any] = (),
        original: str | None = None,
    ) -> None:
        """`adjust` fits the controls to one another, such as an index's range to a shape.

        An editor has `original`, a digest of its source. It draws when told to, not at each change.
        """
        self._draw, self._controls, self._adjust = draw, controls, adjust
        self._busy, self._original = False, original
        self.error: BaseException | None = None
        self._message = widgets.HTML()
        self._image = widgets.Image(layout={"max_width": "100%"}).add_class("clkit-themed")
        self._detail = widgets.Output()
        panel = widgets.HBox([*controls.values(), *extras], layout={"flex_flow": "row wrap"})
        panel.add_class("clkit-controls")
        rules = widgets.HTML(_STYLE, layout={"display": "none"})
        self.widget = widgets.VBox([panel, self._message, self._image, self._detail, rules])
        self.widget.add_class("clkit-explorer")

        self._write(first)
        self._present(draw(**self.values))
        if original is None:
            for control in controls.values():
                control.observe(self._respond, "value")

    @property
    def values(self) -> dict[str, Any]:
        """The setting of every control that is showing."""
        return {name: read(one) for name, one in self._controls.items() if is_shown(one)}

    @property
    def text(self) -> str:
        return self._view.text

    @property
    def figure(self) -> Figure | None:
        return self._view.viewer.figure if self._view.viewer else self._view.figure

    @property
    def data(self) -> Any:
        """What the figure was drawn from, or None after an error."""
        return self._view.data

    def set(self, **values: Any) -> Self:
        """Move some controls, in order, and draw once."""
        try:
            with self._holding():
                self._write(values)
        finally:
            self._redraw()
        return self

    def __repr__(self) -> str:
        short = ", ".join(f"{n}={v!r}" for n, v in self.values.items() if "\n" not in str(v))
        return (
            f"Explorer (run the cell for its controls): {short or 'an editor'}\n{self.text}".strip()
        )

    def _ipython_display_(self) -> None:
        """One output in several forms: JupyterLab picks the widget, and GitHub the picture."""
        data: dict[str, Any] = {"text/plain": repr(self)}
        metadata = {}
        if self.figure is not None:
            metadata = style.png_metadata(self.figure)
            png = style.themed_png(self.figure) if self._view.viewer else bytes(self._image.value)
            data["image/png"] = captioned(png, metadata["image/png"]["width"], repr(self))
        elif self._detail.outputs and not self._view.viewer:
            data = self._detail.outputs[0]["data"] | data
            if "text/html" in data:
                data["text/html"] = paragraph(repr(self)) + data["text/html"]
        if not os.environ.get("CLKIT_STATIC"):
            # Spelt out, since Colab's ipywidgets 7 has no method that gives it.
            data[_WIDGET] = {
                "version_major": 2,
                "version_minor": 0,
                "model_id": self.widget.model_id,
            }
            data[_EXPLORER] = {"version": 1, "original": self._original}
        display(data, metadata=metadata, raw=True)

    def _write(self, values: Mapping[str, Any]) -> None:
        self._adjust()
        for name, value in values.items():
            write_all(self._controls, {name: value})
            self._adjust()

    @contextmanager
    def _holding(self) -> Iterator[None]:
        self._busy = True
        try:
            yield
        finally:
            self._busy = False

    def _respond(self, _event: object) -> None:
        with suppress(KeyboardInterrupt):  # It has been shown, and there is no cell to stop.
            self._redraw()

    def _redraw(self) -> None:
        if self._busy:
            return
        self.widget.add_class("clkit-busy")  # A new kernel takes a second to compile.
        try:
            with self._holding():
                self._adjust()
                self.error = None
                self._present(self._draw(**self.values))
        except KeyboardInterrupt as interrupt:
            self.error = interrupt
            self._present(View("Interrupted."))
            raise
        except Exception as error:
            self.error = error
            self._present(View(f"{type(error).__name__}: {error}"))
            if not isinstance(error, Error):
                raise  # A fault in the code, and not a setting that does not apply.
        finally:
            self.widget.remove_class("clkit-busy")

    def _present(self, view: View) -> None:
        self._view = view
        self._message.value = paragraph(view.text, alarming=self.error is not None)
        outputs = []
        detail = HTML(view.viewer._live()) if view.viewer else view.detail
        if detail is not None:
            data, metadata = DisplayFormatter().format(detail)
            outputs.append({"output_type": "display_data", "data": data, "metadata": metadata})
        self._detail.outputs = tuple(outputs)
        if view.figure is not None:
            with self._image.hold_sync():
                self._image.value = style.themed_png(view.figure)
                self._image.width = str(round(view.figure.get_figwidth() * style.DPI))
        self._image.layout.display = "none" if view.figure is None else None
