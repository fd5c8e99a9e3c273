"""What the sanitizer found, and what it looked at."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import indent

from clkit._display import text_table
from clkit.capturing.launches import CapturedLaunch, launches
from clkit.capturing.suppressions import Suppression
from clkit.runtime.handover import DEFAULT_GROUP_SIZE
from clkit.runtime.storage import PathLike
from clkit.tracing.findings import Finding, counted
from clkit.tracing.results import Trace

_ALWAYS = "Reads of global memory that the program never filled are not looked for."


@dataclass
class Case:
    """A finding, the first launch that has it, and how many do."""

    finding: Finding
    launch: CapturedLaunch
    trace: Callable[[], Trace]
    times: int = 0

    def __str__(self) -> str:
        others = f", and {launches(self.times - 1)} more" * (self.times > 1)
        return (
            f"{self.finding!r}\n  In launch {self.launch.number}, of {self.launch.kernel}{others}."
        )


@dataclass
class Checked:
    """Counts for the kernels of one name. A launch that equals a traced one counts as traced."""

    launches: int = 0
    traced: int = 0
    passed_over: int = 0
    unchecked: int = 0
    groups: int = 0
    traced_groups: int = 0
    has_free_groups: bool = False
    problems: Counter[str] = field(default_factory=Counter)
    notes: dict[str, None] = field(default_factory=dict)

    def add(self, trace: Trace, times: int) -> None:
        self.traced += times
        self.groups += times * sum(log.grid.group_count for log in trace._logs)
        self.traced_groups += times * sum(len(log.grid.traced) for log in trace._logs)
        self.notes |= dict.fromkeys([*trace.plan.notes, *trace.notes])


class Verdict:
    """It has `passed` if something was traced, and every finding was suppressed."""

    def __init__(self, _suppressions: Sequence[Suppression]) -> None:
        self._kernels: dict[str, Checked] = {}
        self._sampled: list[str] = []
        self._unchecked: list[str] = []
        self._cases: dict[tuple[object, ...], Case] = {}
        self._silenced: dict[Suppression, set[tuple[object, ...]]] = {
            one: set() for one in _suppressions
        }

    def _add(self, case: Case, times: int) -> None:
        finding, kernel = case.finding, case.launch.kernel
        key = kernel, finding.kind, finding.file, finding.line, finding.expression, finding.buffer
        silencers = [one for one in self._silenced if one.matches(kernel, finding)]
        for one in silencers:
            self._silenced[one].add(key)
        if not silencers:
            self._cases.setdefault(key, case).times += times

    @property
    def findings(self) -> list[Finding]:
        """Those that were not suppressed: each once, from the first launch that has it."""
        return [case.finding for case in self._cases.values()]

    @property
    def traced(self) -> int:
        """How many launches were traced, in whole or in part."""
        return sum(checked.traced for checked in self._kernels.values())

    @property
    def passed(self) -> bool:
        return bool(self.traced) and not self._cases

    @property
    def sampled(self) -> tuple[str, ...]:
        """What was passed over to save time, and what the traces assumed."""
        return (*self._sampled, *self._samples())

    @property
    def unchecked(self) -> tuple[str, ...]:
        """The launches that could not be traced, and why."""
        problems = (
            f"{kernel}: {launches(times)}. {problem}"
            for kernel, checked in self._kernels.items()
            for problem, times in checked.problems.items()
        )
        return (*self._unchecked, *problems)

    def save_html(self, folder: PathLike) -> list[Path]:
        """Write the viewer for each launch that first has a finding."""
        cases = {case.launch.number: case for case in self._cases.values()}
        names = {n: re.sub(r"\W", "_", case.launch.kernel) for n, case in cases.items()}
        return [
            case.trace().save_html(Path(folder, f"{names[number]}-{number}.html"))
            for number, case in cases.items()
        ]

    def _samples(self) -> Iterator[str]:
        if free := [kernel for kernel, it in self._kernels.items() if it.has_free_groups]:
            yield (
                f"The driver chose the local size of {', '.join(free)}; the traces used groups of "
                f"up to {DEFAULT_GROUP_SIZE}."
            )
        for kernel, checked in self._kernels.items():
            if checked.passed_over:
                yield f"{kernel}: {launches(checked.passed_over)} passed over, to save time."
            yield from checked.notes

    @property
    def _suppressed(self) -> int:
        return len(set().union(*self._silenced.values()))

    @property
    def _launches(self) -> int:
        return sum(checked.launches for checked in self._kernels.values())

    @property
    def _headline(self) -> str:
        if not self.traced:
            seen = f"none of {launches(self._launches)} was traced"
            return f"Nothing was checked: {seen if self._launches else 'no launch was seen'}."
        found = counted(len(self._cases), "finding") if self._cases else "No findings"
        found += f", and {self._suppressed} suppressed," * bool(self._suppressed)
        text = f"{found} in {self.traced:,} of {launches(self._launches)}."
        failed = sum(checked.unchecked for checked in self._kernels.values())
        return text + f" {failed:,} could not be checked." * bool(failed)

    def _parts(self) -> Iterator[str]:
        yield from map(str, self._cases.values())
        found = Counter(case.launch.kernel for case in self._cases.values())
        rows = [
            [kernel, f"{it.launches:,}", f"{it.traced:,}", _share(it), found[kernel]]
            for kernel, it in self._kernels.items()
            if it.traced or it.unchecked
        ]
        if rows:
            yield text_table(["kernel", "launches", "traced", "work-groups", "findings"], rows)
        unused = [one.name for one, silenced in self._silenced.items() if not silenced]
        sections = {
            "Sampled or assumed:": self.sampled,
            "Not checked:": [*self.unchecked, *[_ALWAYS] * bool(self.traced)],
            "Suppressions that matched nothing:": unused,
        }
        for title, notes in sections.items():
            if notes:
                yield "\n".join([title, *(indent(note, "  ") for note in notes)])

    def __repr__(self) -> str:
        return "\n\n".join([*self._parts(), self._headline])


def _share(checked: Checked) -> str:
    if checked.traced_groups == checked.groups:
        return "all" if checked.traced else "-"
    return f"{checked.traced_groups:,} of {checked.groups:,}"
