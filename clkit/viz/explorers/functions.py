"""An explorer over any function: a control for each keyword."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from matplotlib.figure import Figure

from clkit.errors import ArgumentError
from clkit.tracing.ownership import Drawn
from clkit.viz.explorers import controls
from clkit.viz.explorers.explorer import Explorer, View


def explore_function(function: Callable[..., Any], settings: Mapping[str, Any]) -> Explorer:
    """A slider or a dropdown starts at the function's own default, if it has one."""
    signature = inspect.signature(function)
    try:
        signature.bind(**settings)
    except TypeError as error:
        raise ArgumentError(
            f"The controls do not fit the function's parameters {signature}: {error}. "
            "Give a keyword for each, such as size=range(1, 65)."
        ) from None
    panel = {name: _control(name, values) for name, values in settings.items()}
    first = {
        name: parameter.default
        for name, parameter in signature.parameters.items()
        if parameter.default is not parameter.empty
        and not isinstance(settings.get(name, ""), str | bool)
    }
    return Explorer(lambda **values: _view(function(**values)), panel, first)


def _control(name: str, values: Any) -> controls.Control:
    if isinstance(values, bool):
        return controls.switch(name, values)
    if isinstance(values, str):
        return controls.text(name, values)
    if isinstance(values, range) and values and values.step > 0:
        return controls.slider(name, values[0], values[-1], step=values.step)
    if hasattr(values, "__len__") and len(values):
        return controls.choice(name, values)
    raise ArgumentError(
        f"{name} is {values!r}. Give a range for a slider, a list for a menu, a bool or a str."
    )


def _view(result: Any) -> View:
    """Of a tuple, the strings are the text, and the others the figure and the detail."""
    texts: list[str] = []
    parts: dict[str, Any] = {}
    for part in result if isinstance(result, tuple) else (result,):
        if isinstance(part, str):
            texts.append(part)
            continue
        place = "figure" if isinstance(part, Figure | Drawn) else "detail"
        if place in parts:
            raise ArgumentError("The function may return text, one figure and one other result.")
        parts[place] = part.plot() if isinstance(part, Drawn) else part
    return View("\n".join(texts), **parts, data=result)
