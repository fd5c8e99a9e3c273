"""A plan's source in a box: edit it, and it is run, checked and traced."""

import hashlib
from collections.abc import Mapping
from typing import Any

import ipywidgets as widgets
from IPython.core.getipython import get_ipython

from clkit._arguments import one_of
from clkit.checking import Report, check
from clkit.errors import ArgumentError, Error
from clkit.runtime.plan import Plan
from clkit.tracing import trace
from clkit.viz.explorers.explorer import Explorer, View

_MOST_ROWS = 14  # The box scrolls, and leaves room for the verdict and the trace.


def explore_plan(plan: Plan, settings: Mapping[str, Any]) -> Explorer:
    """`entry` picks one of several kernels. `want` maps parameters to what they should hold."""
    first = dict(settings)
    want, sources = first.pop("want", {}), plan.sources
    if not isinstance(want, Mapping):
        raise ArgumentError("want maps parameters to arrays, as in want={'y': 2 * x}.")
    entry = one_of("entry", first.pop("entry", plan.launches[-1].entry), sources)
    original = sources[entry]

    def draw(source: str) -> View:
        edited = plan if source == original else plan.with_source(source)
        traced = trace(edited)
        # After a fault the result means little, and a divergent barrier leaves none at all.
        verdicts = [f"Fault on line {f.line}: {f.kind}." for f in traced.findings]
        verdicts = verdicts or _verdicts(edited, traced.result(), want)
        return View("\n".join(verdicts), detail=traced, data=traced)

    # The text is sent when the box loses focus, which a click on a button makes it do.
    rows = min(original.count("\n") + 2, _MOST_ROWS)
    box = widgets.Textarea(original, rows=rows, continuous_update=False, layout={"width": "98%"})
    box.add_class("clkit-source")
    run = widgets.Button(description="Run", icon="play", tooltip="Run (Shift+Enter)")
    restore = widgets.Button(description="Restore", icon="undo")
    buttons = run.add_class("clkit-run"), restore.add_class("clkit-restore")
    digest = hashlib.sha256(original.encode()).hexdigest()[:16]
    explorer = Explorer(draw, {"source": box}, first, extras=buttons, original=digest)
    restore.on_click(lambda _: setattr(box, "value", original))
    for button in buttons:
        button.on_click(explorer._respond)
    if edit := _kept_edits().get(digest):
        explorer.set(source=edit)
    return explorer


def _kept_edits() -> dict[str, str]:
    """By the digest of their originals. JupyterLab sends a cell's metadata along with its code."""
    request = getattr(get_ipython(), "parent_header", {})
    kept = request.get("metadata", {}).get("clkit_edits", {"version": 1, "sources": {}})
    if kept.get("version") != 1:
        raise Error(
            f"This cell's edits are stored in version {kept.get('version')} of clkit_edits, and "
            "this clkit reads version 1. Upgrade clkit, or put the code in a new cell."
        )
    return kept["sources"]


def _verdicts(plan: Plan, result: Any, want: Mapping[str, Any]) -> list[str]:
    reports: dict[str, Report] = {}
    if isinstance(result, Mapping):
        reports = {f"{n}: ": check(result[one_of("want", n, result)], want[n]) for n in want}
    elif plan._expect is not None:
        values, rtol, atol = plan._expected()
        reports = {"": check(result.reshape(values.shape), values, rtol=rtol, atol=atol)}
    unchecked = "It ran. To have the result checked, give want={name: array}."
    return [f"{name}{report}" for name, report in reports.items()] or [unchecked]
