"""One explorer for every operation. It learns the controls from the operation itself."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from clkit._arguments import whole
from clkit._display import format_seconds, format_shape
from clkit.checking import Report, check
from clkit.errors import Unsupported
from clkit.measuring.measure import Measurement, format_rate, measure
from clkit.measuring.sweep import sweep
from clkit.ops import Operation
from clkit.runtime.plan import Plan
from clkit.tracing import Ownership, Trace, trace
from clkit.viz.arrays import plot_tensors
from clkit.viz.explorers import controls
from clkit.viz.explorers.explorer import Explorer, View

VIEWS = ("tiling", "result", "throughput", "trace")
# These keep a step short, since a built-in kernel cannot be interrupted.
MOST_FLOPS = 10**9
MOST_TRACED_FLOPS = 400_000
TIMING_SECONDS = 0.015


class Explored(NamedTuple):
    """An explorer's `data`. `ownership` is there while the tiling is shown."""

    plan: Plan
    report: Report
    measurement: Measurement | None
    ownership: Ownership | None = None


def explore_operation(op: Operation, view: str, settings: Mapping[str, Any]) -> Explorer:
    offered = {name: () for variant in op.variants.values() for name in variant.options}
    menus = {"variant": op.variants, **offered, "dtype": op.dtypes, **op.choices, "view": VIEWS}
    panel = {name: _size(name, usual, settings) for name, usual in op.sizes.items()}
    panel |= {name: controls.choice(name, values) for name, values in menus.items()}

    fitted = None

    def adjust() -> None:
        """Two variants may give one option's name different values, so each refills the menus."""
        nonlocal fitted
        variant = op.variants[controls.read(panel["variant"])]
        if variant is not fitted:
            fitted = variant
            for name in offered:
                values = variant.options.get(name, ())
                controls.offer(panel[name], values)
                controls.show(panel[name], len(values) > 1)

    def draw(variant: str, view: str, **values: Any) -> View:
        options = {name: values.pop(name) for name in offered if name in values}
        arguments = op.example(**values)
        plan = op.plan(**arguments, variant=variant, **options)
        if (plan.flops or 0) > MOST_FLOPS:
            raise Unsupported(
                f"That is {plan.flops:,} operations, and an explorer stops at {MOST_FLOPS:,}. "
                "Make it smaller, or time it with clkit.measure."
            )
        report = check(plan)
        timed = measure(plan, check=False, seconds=TIMING_SECONDS) if report else None
        notes = [f"On this device: {note}" for note in plan.notes]
        lines = [op.variants[variant].idea, *notes, repr(report), *_speed(timed)]
        ownership = figure = viewer = None
        try:
            if view == "tiling":
                ownership = _last_launch(plan, lines).ownership()
                figure = ownership.plot()
            elif view == "trace":
                viewer = _last_launch(plan, lines).view(color_by="group")
            elif view == "result":
                figure = plot_tensors({f"output {format_shape(report.got.shape)}": report.got})
            else:
                rungs = {name: {"variant": name} for name in op.variants}
                rungs[variant] |= options
                swept = sweep(op, None, rungs, seconds=TIMING_SECONDS, progress=False, **values)
                figure = swept.plot()
        except Unsupported as reason:  # The check and the time are still worth having.
            lines.append(f"No picture: {reason}")
        data = Explored(plan, report, timed, ownership)
        return View("\n".join(lines), figure, data=data, viewer=viewer)

    # The variant goes before its options, whatever the order of the keywords.
    first = {"variant": next(iter(op.variants)), "view": view, **settings}
    return Explorer(draw, panel, first, adjust=adjust)


def _size(name: str, usual: int, settings: Mapping[str, Any]) -> controls.Control:
    first = whole(name, settings.get(name, usual), 0)
    least = 0 if name == "padding" else 1
    return controls.slider(name, least, max(8, 2 * first, usual * (8 if usual > 3 else 3)), usual)


def _speed(timed: Measurement | None) -> list[str]:
    if timed is None:
        return []
    rates = [f"{format_rate(timed.gflops)} GFLOP/s"] if timed.gflops else []
    rates.append(f"{format_rate(timed.gbytes_per_s)} GB/s")
    small = max(timed.flops or 0, timed.bytes or 0) < 10**6
    caveat = " A job this small mostly times its launch." if small else ""
    return [f"{format_seconds(timed.seconds)}, {', '.join(rates)}.{caveat}"]


def _last_launch(plan: Plan, lines: list[str]) -> Trace:
    """Trace the launch that writes the output: as many of its groups as there is time for."""
    last = plan.launches[-1]
    groups = math.prod(last.global_size) // math.prod(last.local_size or (1,))
    work = max(plan.flops or 0, plan.bytes or 0, 1)
    affordable = max(1, int(groups * MOST_TRACED_FLOPS / work))
    chosen = None if affordable >= groups else range(affordable)
    if chosen:
        lines.append(f"The picture shows the first {affordable:,} of {groups:,} work-groups.")
    traced = trace(plan, launch=len(plan.launches) - 1, groups=chosen)
    lines.extend(map(repr, traced.findings))
    return traced
