"""A capture: a program's launches, and what was left out of them."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Self

from clkit._display import Table, Tabular, format_shape
from clkit._folders import replacing
from clkit.capturing import records
from clkit.capturing.launches import CapturedLaunch, Planner, launches
from clkit.capturing.programs import NO_SOURCE
from clkit.capturing.records import WHY, Records
from clkit.errors import ArgumentError
from clkit.runtime.plan import Plan
from clkit.runtime.storage import PathLike
from clkit.tracing.findings import counted

if TYPE_CHECKING:
    from clkit.capturing.verdicts import Verdict

CUT_SHORT = "The capture is cut short or damaged, so later launches may be missing."


class Capture(Tabular):
    """What `clkit.capture()` gives, and `clkit capture` writes."""

    def __init__(self, _records: Records, _settle: Callable[[], None] = lambda: None) -> None:
        self._planner, self._settle = Planner(_records), _settle
        self._launches: list[CapturedLaunch] = []

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Open a capture. One that was cut short has the launches before that point."""
        return cls(records.read(Path(path).expanduser()))

    def save(self, path: PathLike) -> Path:
        target = Path(path).expanduser()
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            with replacing(target) as partial, partial.open("wb") as file:
                file.writelines(records.serialised(self._records))
        except OSError as error:
            raise ArgumentError(f"Cannot write {target}: {error.strerror}.") from None
        return target

    @property
    def _records(self) -> Records:
        self._settle()
        return self._planner.records

    @property
    def launches(self) -> list[CapturedLaunch]:
        """Every launch that was kept, in order, whether or not it can be a plan."""
        start = len(self._launches)
        for number, entry in enumerate(self._records.entries[start:], start):
            self._launches.append(CapturedLaunch(self._planner, entry, number))
        return list(self._launches)

    @property
    def plans(self) -> list[Plan]:
        """A plan for each launch. If some have none, or were lost, it warns of them."""
        if trouble := [*self._losses(), *self._problems()]:
            warnings.warn("\n".join(trouble), stacklevel=2)
        return [launch.plan for launch in self.launches if not launch.problem]

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out, and which launches have no plan."""
        return (*self._choices(), *self._losses(), *self._problems())

    def sanitize(self, *, suppressions: PathLike | None = None, sample: bool = True) -> "Verdict":
        """Trace the launches, as `clkit sanitize` does."""
        from clkit.capturing.sanitizer import sanitize
        from clkit.capturing.suppressions import read_suppressions

        return sanitize(self, read_suppressions(suppressions), sample=sample)

    def _left_out(self, *, by_choice: bool) -> Iterator[str]:
        for why in (why for why in WHY if (why in records.BY_CHOICE) == by_choice):
            counts = {k: n for (k, one), n in self._records.left_out.items() if n and one == why}
            if counts:
                yield f"{', '.join(counts)}: {launches(sum(counts.values()))} left out, {WHY[why]}."

    def _choices(self) -> Iterator[str]:
        return self._left_out(by_choice=True)

    def _losses(self) -> Iterator[str]:
        yield from self._left_out(by_choice=False)
        if not self._records.is_whole:
            yield CUT_SHORT

    def _problems(self) -> Iterator[str]:
        problems = Counter((one.kernel, one.problem) for one in self.launches if one.problem)
        for (kernel, problem), times in problems.items():
            yield f"{kernel}: no plan for {launches(times)}. {problem}"

    def _without_source(self) -> Iterator[str]:
        """The one problem that shows without reading any kernel."""
        programs = Counter((one.kernel, one._description["program"]) for one in self.launches)
        for (kernel, program), times in programs.items():
            if None in self._records.parsed(program):
                yield f"{kernel}: no plan for {launches(times)}. {NO_SOURCE}"

    def _headline(self) -> str:
        kept = self.launches
        text = f"{launches(len(kept))} of {counted(len({one.kernel for one in kept}), 'kernel')}."
        for one in kept:
            if one._entry.watched and one._entry.status is None and self._records.is_whole:
                text += f" The program ended during launch {one.number}, of {one.kernel}."
        return text

    def _summary(self) -> str:
        return "\n".join([f"Capture: {self._headline()}", *self.notes])

    def _table(self) -> Table:
        alike: dict[tuple[object, ...], list[CapturedLaunch]] = {}
        for one in self.launches:
            alike.setdefault((one.kernel, one.global_size, one.local_size), []).append(one)
        rows = [
            [
                first.number,
                first.kernel,
                format_shape(first.global_size),
                format_shape(first.local_size) if first.local_size else "driver's choice",
                1 + len(others),
            ]
            for first, *others in alike.values()
        ]
        return ["first", "kernel", "global size", "local size", "launches"], rows
