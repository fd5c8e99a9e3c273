"""Measure many plans in one call: every variant at every size."""

import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from clkit._arguments import one_of
from clkit._display import Table, Tabular, format_seconds
from clkit._drawing import Figure, draw
from clkit.errors import ArgumentError, Error
from clkit.measuring.measure import Measurement, checked_effort, format_rate, measure
from clkit.measuring.progress import progress_bar
from clkit.ops import Operation
from clkit.runtime import storage
from clkit.runtime.devices.device import Untimed
from clkit.runtime.kernel import Kernel
from clkit.runtime.plan import Plan

_FORMAT = "clkit-sweep", 1
_RECORDED = Path(__file__).parent / "recorded"  # by scripts/record_sweeps.py
MOST_CASES = 10_000
# What a bare number sets: the first of these groups that the operation has.
_MAIN_SIZES = (
    ("rows", "columns", "depth"),
    ("channels", "filters"),
    ("inputs", "neurons"),
    ("height", "width"),
)
Maker = Callable[..., Any]


@dataclass(frozen=True)
class SweepRow:
    """One case. It has either a measurement or, in `failure`, the reason why not."""

    variant: str
    settings: dict[str, Any]
    measurement: Measurement | None = field(repr=False)
    failure: str | None = None


@dataclass(frozen=True, repr=False)
class Sweep(Tabular):
    """Rows in the order measured. `sweep["tuned", 256]` is one measurement."""

    name: str
    rows: tuple[SweepRow, ...]

    @property
    def measurements(self) -> list[Measurement]:
        return [row.measurement for row in self.rows if row.measurement]

    @property
    def failures(self) -> list[SweepRow]:
        return [row for row in self.rows if row.measurement is None]

    def __iter__(self) -> Iterator[SweepRow]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, case: Any) -> Measurement:
        """By variant, then the value along each axis."""
        rows = {(row.variant, *row.settings.values()): row for row in self.rows}
        row = rows.get(case if isinstance(case, tuple) else (case,))
        if row is None:
            raise ArgumentError(f"The sweep has no case {case!r}. Its first is {next(iter(rows))}.")
        if row.measurement is None:
            raise ArgumentError(f"{case!r} was not measured. {row.failure}")
        return row.measurement

    def plot(
        self,
        metric: str | None = None,
        *,
        against: "Sweep | storage.PathLike | None" = None,
        beside: "Sweep | storage.PathLike | None" = None,
    ) -> Figure:
        """Draw "gflops", "gbytes_per_s" or "seconds".

        Another sweep, or its file, goes on the same axes as `against`, or on its own as `beside`.
        """
        others = (s if isinstance(s, Sweep | None) else Sweep.load(s) for s in (against, beside))
        return draw(self, metric, *others)

    def save(self, path: storage.PathLike) -> Path:
        rows = [
            vars(row) | {"measurement": row.measurement and row.measurement._to_json()}
            for row in self.rows
        ]
        return storage.save(path, *_FORMAT, {"name": self.name, "rows": rows})

    @classmethod
    def load(cls, path: storage.PathLike) -> Self:
        def row(stored: dict[str, Any]) -> SweepRow:
            timed = stored["measurement"] and Measurement._from_json(stored["measurement"])
            return SweepRow(stored["variant"], dict(stored["settings"]), timed, stored["failure"])

        return storage.load(path, *_FORMAT, lambda d: cls(d["name"], tuple(map(row, d["rows"]))))

    @classmethod
    def recorded(cls, name: str) -> Self:
        """One of the sweeps that were measured on a GPU for the lessons."""
        paths = {path.stem: path for path in sorted(_RECORDED.glob("*.json"))}
        return cls.load(paths[one_of("A recorded sweep", name, paths)])

    def _table(self) -> Table:
        axes = list(dict.fromkeys(name for row in self.rows for name in row.settings))
        header = ["variant", *axes, "time", "GFLOP/s", "GB/s", "not measured"]
        table: list[list[object]] = []
        for row in self.rows:
            if timed := row.measurement:
                rates = map(format_rate, (timed.gflops, timed.gbytes_per_s))
                cells = [format_seconds(timed.seconds), *rates, ""]
            else:
                cells = ["", "", "", str(row.failure).split("\n")[0]]
            table.append([row.variant, *(row.settings.get(name, "") for name in axes), *cells])
        shown = len(header) if self.failures else -1
        return header[:shown], [cells[:shown] for cells in table]


class _Choice(NamedTuple):
    """One place along one axis: how it is labelled, and the arguments that it stands for."""

    labels: dict[str, Any]
    keywords: dict[str, Any]
    arguments: tuple[Any, ...] = ()

    @property
    def sets(self) -> Iterable[str]:
        return self.labels if self.arguments else self.keywords


def sweep(
    subject: Operation | Maker | Mapping[str, Maker | Plan],
    sizes: Iterable[Any] | int | None = None,
    variants: Iterable[str] | Mapping[str, Mapping[str, Any]] | str | None = None,
    *,
    vary: Iterable[str] | str | None = None,
    check: bool = True,
    seconds: float = 0.1,
    repeats: int | None = None,
    device: Any = None,
    progress: bool | None = None,
    **settings: Any,
) -> Sweep:
    """Measure every variant at every size. A case that fails is reported, and the rest go on.

    `subject` is an operation, a function that returns a plan or (plan, want), or a dict of such
    functions or of plans, by label. Each of `sizes` is a dict of keywords or a number: a function's
    first argument, or the value of every size named in `vary`. `variants` are names, or a dict
    from labels to keywords. A further keyword is passed on, or swept if it is a list.
    """
    checked_effort(seconds, repeats)
    makers = _makers(subject, variants, settings, device)
    axes = [] if sizes is None else [_size_axis(subject, sizes, vary, settings)]
    # A keyword may be the default for some sizes, which others override.
    sized = set.intersection(*(set(choice.sets) for choice in axes[0])) if axes else set()
    _refuse_clashes(
        {"sizes": sized, "variants": _set_by_variants(subject, variants), "a keyword": settings}
    )
    swept = {name: _values(name, values) for name, values in settings.items() if _is_many(values)}
    axes += [[_Choice({name: _label(v)}, {name: v}) for v in swept[name]] for name in swept]
    fixed = {name: value for name, value in settings.items() if name not in swept}
    total = len(makers) * math.prod(map(len, axes))
    if total > MOST_CASES:
        raise ArgumentError(f"That is {total:,} cases; a sweep takes at most {MOST_CASES:,}.")

    rows, errors = [], []
    cases = itertools.product(itertools.product(*axes), makers.items())
    for choices, (variant, make) in progress_bar(total, progress, cases):
        labels = {name: value for choice in choices for name, value in choice.labels.items()}
        keywords = {name: value for choice in choices for name, value in choice.keywords.items()}
        try:
            made = make(*(a for choice in choices for a in choice.arguments), **fixed | keywords)
            plan, want = made if isinstance(made, tuple) and len(made) == 2 else (made, None)
            timed = measure(
                plan, want=want, check=check, seconds=seconds, repeats=repeats, device=device
            )
            rows.append(SweepRow(variant, labels, timed))
        except Error as error:
            errors.append(error)
            rows.append(SweepRow(variant, labels, None, f"{type(error).__name__}: {error}"))
    if len(errors) == total and all(isinstance(error, ArgumentError | Untimed) for error in errors):
        raise errors[0]  # The call itself is at fault, and not some of its cases.
    return Sweep(_name_of(subject), tuple(rows))


def _makers(subject: Any, variants: Any, settings: dict[str, Any], device: Any) -> dict[str, Maker]:
    """A function that makes a plan, for each line of the plot."""
    if isinstance(subject, Mapping):
        labels = subject if variants is None else _values("variants", variants)
        chosen = {str(n): subject[one_of("A variant", n, list(subject))] for n in labels}
        if chosen and all(callable(made) or isinstance(made, Plan) for made in chosen.values()):
            return {n: m if callable(m) else partial(_as_it_is, m) for n, m in chosen.items()}
    if not callable(subject) or isinstance(subject, Kernel):
        raise ArgumentError(
            f"Cannot sweep this {type(subject).__name__}. Give an operation such as ops.matmul, a "
            "function that returns a plan, or a dict of such functions or of plans."
        )
    make = subject
    if isinstance(subject, Operation):
        make = partial(_example_plan, subject, device=device)
        if variants is None and "variant" not in settings:
            options = {o for v in subject.variants.values() for o in v.options} & set(settings)
            able = [v.name for v in subject.variants.values() if options <= set(v.options)]
            variants = able or list(subject.variants)
    if variants is None:
        return {_name_of(subject): make}
    names = _values("variants", variants)
    if isinstance(variants, Mapping) and all(isinstance(v, Mapping) for v in variants.values()):
        return {str(label): partial(make, **variants[label]) for label in names}
    if isinstance(subject, Operation):
        names = [one_of(f"{subject.name}'s variant", name, subject.variants) for name in names]
    return {str(name): partial(make, variant=name) for name in names}


def _example_plan(operation: Operation, device: Any, **settings: Any) -> Plan:
    return operation.plan(**operation.example(**settings), device=device)


def _as_it_is(plan: Plan, *sizes: Any, **settings: Any) -> Plan:
    if sizes or settings:
        raise ArgumentError(f"{plan.name} has its sizes already. Give a function that makes it.")
    return plan


def _size_axis(subject: Any, sizes: Any, vary: Any, settings: Mapping[str, Any]) -> list[_Choice]:
    names = [] if vary is None else _values("vary", vary)
    if isinstance(subject, Operation) and not names:
        main = next((g for g in _MAIN_SIZES if set(g) <= set(subject.sizes)), tuple(subject.sizes))
        names = [name for name in main if name not in settings] or list(main)

    def choice(size: Any) -> _Choice:
        if isinstance(size, Mapping):
            text = ", ".join(f"{name}={_label(value)}" for name, value in size.items())
            return _Choice({"size": text}, dict(size))
        if names:
            return _Choice({" = ".join(names): _label(size)}, dict.fromkeys(names, size))
        return _Choice({_first_parameter(subject): _label(size)}, {}, (size,))

    if isinstance(sizes, Mapping):
        raise ArgumentError("sizes is one dict. Give a list of dicts, or keywords: rows=[64, 128].")
    return [choice(size) for size in _values("sizes", sizes)]


def _refuse_clashes(sources: Mapping[str, Iterable[str]]) -> None:
    """One of two values would be dropped, and the row would be labelled with it all the same."""
    for (one, these), (other, those) in itertools.combinations(sources.items(), 2):
        for name in sorted(set(these) & set(those)):
            raise ArgumentError(f"{name} is set by both {one} and {other}. Leave it out of one.")


def _set_by_variants(subject: Any, variants: Any) -> list[str]:
    if variants is None or isinstance(subject, Mapping):
        return []
    if isinstance(variants, Mapping) and all(isinstance(v, Mapping) for v in variants.values()):
        return [name for keywords in variants.values() for name in keywords]
    return ["variant"]


def _first_parameter(subject: Any) -> str:
    return (
        next(iter(inspect.signature(subject).parameters), "size") if callable(subject) else "size"
    )


def _name_of(subject: Any) -> str:
    name = getattr(subject, "__name__", "")
    return name if name.isidentifier() else "plan"


def _is_many(value: Any) -> bool:
    return isinstance(value, list | tuple | range | set | Iterator) or (
        isinstance(value, np.ndarray) and value.ndim == 1
    )


def _values(name: str, given: Any) -> list[Any]:
    several = isinstance(given, Iterable) and not isinstance(given, str)
    values = list(itertools.islice(given, MOST_CASES + 1)) if several else [given]
    if not values:
        raise ArgumentError(f"{name} is empty. Give at least one value.")
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _label(value: Any) -> int | float | str:
    """A number stays one, to be plotted to scale. Anything else is named."""
    if isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value):
        return value
    return str(getattr(value, "__name__", value))
