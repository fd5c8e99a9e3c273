"""Ask Oclgrind whether a barrier diverges. On a real device that can hang, crash or pass unseen."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from clkit.errors import Error, KernelTimeout
from clkit.runtime.devices.device import Device, listed_devices
from clkit.runtime.loaded import Loaded
from clkit.runtime.plan import Launch, Plan
from clkit.runtime.worker.simulator import SimulatorReport
from clkit.source.library import builtin_source
from clkit.source.text import Source
from clkit.tracing.findings import Finding, line_name
from clkit.tracing.grid import Grid, flat_id
from clkit.tracing.stages import Stage

MAX_ITEMS = 2**15  # Beyond these, Oclgrind gets a sample of the work-groups.
SECONDS = 10.0
_MAX_REPORTS = 1000  # after which Oclgrind falls silent
_GROUP = re.compile(r"Work-group: \((\d+),(\d+),(\d+)\)")
_MEMBER = re.compile(r"Local\((\d+),(\d+),(\d+)\)")
_COLUMN = re.compile(r"At line \d+ \(column \d+\)")
_ARRIVALS = re.compile(r"Only (\d+) out of (\d+)")
_COLLECTIVE = re.compile(r"\b(?:barrier|wait_group_events|async_work_group_\w+) *\([^;]*\)")


def check_barriers(
    plan: Plan, stages: list[Stage], device: Device
) -> tuple[list[Finding], list[str]]:
    """Findings, and notes on what was not checked."""
    doubtful = [stage for stage in stages if stage.may_diverge and stage.grid.traced]
    if not doubtful:
        return [], []
    unchecked = "Barrier divergence was not checked"
    simulator = find_simulator()
    if simulator is None:
        return [], [f"{unchecked}: that needs Oclgrind (pip install 'pyopencl[oclgrind]')."]

    # Earlier launches run whole, because a barrier may depend on what they compute.
    stages = stages[: stages.index(doubtful[-1]) + 1]
    last = stages[-1].grid
    stages[-1] = replace(stages[-1], grid=_sample(last))
    launches = tuple(_unchanged(stage, whole=stage is not stages[-1]) for stage in stages)
    roomy = {"local_memory": device.local_memory, "max_work_group_size": device.max_work_group_size}
    environment = {
        "OCLGRIND_LOCAL_MEM_SIZE": str(device.local_memory),
        "OCLGRIND_MAX_WGSIZE": str(device.max_work_group_size),
        "OCLGRIND_NUM_THREADS": "1",  # so that the first report is always the same one
    }
    simulator = replace(simulator, max_work_item_sizes=device.max_work_item_sizes, **roomy)  # type: ignore[arg-type]
    checked = replace(plan, launches=launches, timeout=SECONDS)
    try:
        with Loaded(checked, simulator, True, _environment=environment) as loaded:
            reports = loaded._run_quietly()._reports
    except KernelTimeout:
        return [], [f"{unchecked}: Oclgrind did not finish in {SECONDS:g} s. Use smaller arrays."]
    except Error as error:
        return [], [f"{unchecked}: Oclgrind cannot run this plan. {str(error).splitlines()[0]}"]

    findings = list(_findings(reports, stages))
    notes = []
    if len(reports) >= _MAX_REPORTS and not findings:
        notes.append(f"{unchecked} to the end: mend the bad accesses, and trace again.")
    elif (sampled := len(stages[-1].grid.traced)) < len(last.traced):
        notes.append(
            f"Barrier divergence was checked in {sampled:,} of {len(last.traced):,} work-groups, "
            "the corners of the grid among them. Name others in groups= to check those."
        )
    return findings, notes


def find_simulator() -> Device | None:
    return next((device for device in listed_devices() if device.kind == "simulator"), None)


def _sample(grid: Grid) -> Grid:
    if grid.slots <= MAX_ITEMS:
        return grid
    places = np.linspace(0, len(grid.traced) - 1, max(MAX_ITEMS // grid.group_size, 2))
    chosen = {grid.traced[int(place)] for place in places}
    ends = np.meshgrid(*([0, count - 1] for count in grid.group_counts))
    corners = np.ravel_multi_index(ends, grid.group_counts, order="F").ravel().tolist()
    chosen.update(corner for corner in corners if corner in grid.traced)
    return replace(grid, traced=tuple(sorted(chosen)))


def _unchanged(stage: Stage, *, whole: bool) -> Launch:
    """The launch as written, but with the branches of #if that the real device takes."""
    grid, launch = stage.grid, stage.launch
    text, size, defines = stage.program.expanded, grid.global_size, {}
    if not (whole or grid.is_whole):
        text = f'#include "chosen_groups.cl"\n{text}'
        size = (len(grid.traced) * grid.local_size[0], *grid.local_size[1:])
        lists = {"CLKIT_CHOSEN": grid.traced, "CLKIT_GROUPS": (*grid.group_counts, 1, 1)[:3]}
        defines = {name: ", ".join(map(str, numbers)) for name, numbers in lists.items()}
    # Oclgrind's reports name only the kernel, so each launch gets a name of its own.
    entry = f"clkit_launch_{stage.number}"
    headers = {"chosen_groups.cl": builtin_source("tracing/chosen_groups.cl").text}
    source = Source(text, "<expanded>", headers=headers)
    # An optimiser may merge two barriers, or move one out of a branch.
    options = ("-cl-opt-disable",)
    return Launch(
        source,
        entry,
        launch.arguments,
        size,
        grid.local_size,
        {**defines, launch.entry: entry},
        options,
    )


def _findings(reports: tuple[SimulatorReport, ...], stages: list[Stage]) -> Iterator[Finding]:
    for stage in stages:
        ours = [
            report
            for report in reports
            if report.entry == f"clkit_launch_{stage.number}" and "divergence" in report.title
        ]
        if ours:  # After one barrier goes wrong, so does every later one.
            whole = stage is not stages[-1] or stage.grid.is_whole
            grid = (
                replace(stage.grid, traced=range(stage.grid.group_count)) if whole else stage.grid
            )
            yield _finding(ours[0], stage, grid, whole)
            return


def _finding(report: SimulatorReport, stage: Stage, grid: Grid, whole: bool) -> Finding:
    place = _GROUP.search(report.details)
    assert place is not None
    ids = tuple(map(int, place.groups()))[: len(grid.local_size)]
    first = grid.first_slot(ids) if whole else ids[0] * grid.group_size
    group, size = f"group {grid.group_name(first)}", grid.group_size

    numbers = [line.number for line in report.lines] or [1]
    line, *others = map(stage.launch._program.origin, numbers)
    call = _COLLECTIVE.search(stage.program.expanded.split("\n")[numbers[0] - 1])
    expression = call[0] if call else line.written.strip()
    cause = (
        "Usually a barrier or an async copy is inside a branch or a loop that depends on the "
        "work-item, or comes after an early return. All of a group must make the same call."
    )
    if arrivals := _ARRIVALS.search(report.details):
        message = f"Only {arrivals[1]} of the {size} work-items of {group} reach `{expression}`."
    else:
        member = _MEMBER.search(report.details)
        ids = tuple(map(int, member.groups()))[: len(grid.local_size)] if member else (0,)
        who = f"work-item {grid.item_name(first + flat_id('item', ids, grid.local_size))}"
        message = f"In {group}, {who} gives `{expression}` other arguments than those before it."
        if len(set(_COLUMN.findall(report.details))) > 1:
            message = (
                f"In {group}, {who} reaches `{expression}` while others wait at a different call, "
                f"on {line_name(others[0], line)}."
            )
    return Finding(
        "barrier-divergence",
        line.file,
        line.number,
        expression,
        message,
        cause,
        stage.number,
        buffer=None,
        element=None,
        items=np.sort(grid.item(first + np.arange(size))),
        count=1,
        other_line=others[0].number if others else None,
        _written=line.written,
    )
