"""The controls that explorers are made of, all of one size."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import ipywidgets as widgets
import numpy as np

from clkit._arguments import one_of, whole
from clkit.errors import ArgumentError

Control = Any  # a widget with a `value`
Controls = dict[str, Control]


@dataclass(eq=False)
class _Option:
    """Wraps a value, since a dropdown takes None for "nothing chosen" and cannot compare arrays."""

    value: Any


def slider(label: str, low: int, high: int, value: int | None = None, step: int = 1) -> Control:
    # No queue builds up in a drag: the browser sends its latest position when Python is free.
    start = low if value is None else value
    return widgets.IntSlider(start, low, high, step, **_look(label))


def choice(label: str, options: Iterable[Any]) -> Control:
    menu = widgets.Dropdown(**_look(label))
    offer(menu, options)
    return menu


def offer(menu: Control, options: Iterable[Any]) -> None:
    """Replace a menu's options, and choose the first."""
    menu.options = [(str(one), _Option(one)) for one in options]
    menu.index = 0 if menu.options else None


def switch(label: str, value: bool = False) -> Control:
    return widgets.Checkbox(value, **_look(label))


def text(label: str, value: str = "", *, suggestions: Iterable[str] = (), wide: int = 1) -> Control:
    look = _look(label, wide)
    return widgets.Combobox(value=value, options=list(suggestions), continuous_update=False, **look)


def read(control: Control) -> Any:
    return control.value.value if isinstance(control, widgets.Dropdown) else control.value


def write(name: str, control: Control, value: Any) -> None:
    """Set a control. A widget would clamp a number silently, where this refuses it."""
    if isinstance(control, widgets.Dropdown):
        options = [option.value for _, option in control.options]
        places = [n for n, one in enumerate(options) if np.array_equal(one, value)]
        if not places:
            raise ArgumentError(f"{name} is {value!r}; use one of {', '.join(map(repr, options))}.")
        control.index = places[0]
    elif isinstance(control, widgets.IntSlider):
        if (whole(name, value, control.min, control.max) - control.min) % control.step:
            raise ArgumentError(
                f"{name} is {value}, but its slider goes from {control.min} by {control.step}."
            )
        control.value = int(value)
    elif isinstance(control, widgets.Checkbox):
        control.value = one_of(name, value, (False, True))
    elif isinstance(value, str):
        control.value = value
    else:
        raise ArgumentError(f"{name} is {value!r}; give it as text.")


def write_all(controls: Controls, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        showing = [known for known, control in controls.items() if is_shown(control)]
        write(name, controls[one_of("A control's name", name, showing)], value)


def show(control: Control, visible: bool) -> None:
    control.layout.display = None if visible else "none"


def is_shown(control: Control) -> bool:
    return bool(control.layout.display != "none")


def _look(label: str, wide: int = 1) -> dict[str, Any]:
    return {
        "description": label,
        "style": {"description_width": "118px"},
        "layout": {"width": f"{304 * wide - 4}px"},
    }
