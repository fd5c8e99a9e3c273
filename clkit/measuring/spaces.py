"""What is tuned, and over what: an operation, a kernel or a function, each as a maker of plans."""

import hashlib
import inspect
import itertools
import math
import random
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from clkit._arguments import one_of, whole
from clkit.errors import ArgumentError
from clkit.ops import Operation
from clkit.runtime.compiler import Compiler
from clkit.runtime.kernel import Kernel
from clkit.runtime.plan import Plan
from clkit.source import Source
from clkit.source.lexing import blank_comments
from clkit.source.messages import quote
from clkit.vendor import advice

MOST_CANDIDATES = 100_000
_SIZES = "global_size", "local_size"
Options = dict[str, Any]
Space = dict[str, tuple[Any, ...]]


class Subject(NamedTuple):
    name: str
    space: Space
    make: Callable[[Options], Any]  # a plan, or a plan and what it should give
    key: dict[str, Any] | None = None  # what an operation's winner is remembered by


def subject_of(subject: Any, arguments: tuple[Any, ...], keywords: Options, space: Any) -> Subject:
    if isinstance(subject, Operation):
        return _operation(subject, arguments, keywords, space)
    if isinstance(subject, Kernel):
        return _kernel(subject, arguments, keywords, _checked(space))
    if not callable(subject):
        raise ArgumentError(
            f"Cannot tune a {type(subject).__name__}. Give an operation such as ops.matmul, a "
            "Kernel, or a function that returns a plan."
        )
    name = getattr(subject, "__name__", "")
    return Subject(
        name if name.isidentifier() else "plan",
        _checked(space),
        lambda options: subject(*arguments, **keywords | options),
    )


def points_of(space: Space, where: Callable[..., Any] | None, limit: int | None) -> list[Options]:
    if (count := math.prod(map(len, space.values()))) > MOST_CANDIDATES:
        raise ArgumentError(f"The space has {count:,} points; the most is {MOST_CANDIDATES:,}.")
    points = [dict(zip(space, row, strict=True)) for row in itertools.product(*space.values())]
    if where is not None:
        points = [point for point in points if _ask("where", where, point)]
    if not points:
        raise ArgumentError("`where` rejects every point of the space. Loosen it.")
    if limit is not None and whole("limit", limit, 1) < len(points):
        points = [points[i] for i in sorted(random.Random(0).sample(range(len(points)), limit))]
    return points


def key_of(plan: Plan, space: Space) -> dict[str, Any]:
    """What a user's winner is remembered by: it is void once the text or the shapes change."""
    digest = hashlib.sha256()
    for launch in plan.launches:
        described = launch._program.text, launch.options, launch.arguments, launch.global_size
        digest.update(repr(described).encode())
    buffers = {b.name: [b.dtype.name, b.layout.shape] for b in plan.buffers}
    return {"kernel": plan.name, "digest": digest.hexdigest(), "buffers": buffers, "space": space}


def refuse_overridden(plan: Plan, other: Plan) -> None:
    """A source's own #define wins over the tuner's, so every candidate would be the same."""
    for launch, theirs in zip(plan.launches, other.launches, strict=False):
        varied = [n for n, value in launch.defines.items() if theirs.defines.get(n) != value]
        reader = Compiler(plan.device, launch.options)
        for name in () if launch.builtin else varied:
            if line := advice.overriding_line(name, launch.source, launch.defines, reader):
                problem = f"this overrides the {name} being tuned. Put it inside #ifndef {name}."
                raise ArgumentError(quote(line, problem))


def _operation(op: Operation, arguments: tuple[Any, ...], keywords: Options, space: Any) -> Subject:
    op, keywords = op._for(arguments, keywords), dict(keywords)
    variant = one_of(f"{op.name}'s variant", keywords.pop("variant", "tuned"), op.variants)
    device, rung = keywords.pop("device", None), op.variants[variant]
    named, fixed = op._bind(arguments, keywords)
    if not rung.options:
        others = " or ".join(repr(v.name) for v in op.variants.values() if v.options)
        advice = f"Pass variant={others}." if others else "Compare its variants with clkit.sweep."
        raise ArgumentError(f"{op.name}'s variant {variant!r} has no options to tune. {advice}")
    for name in fixed.keys() & (_checked(space) if space is not None else ()):
        raise ArgumentError(f"{name} is set by both space and a keyword. Leave it out of one.")
    space = _checked(rung.options if space is None else space)
    space = _checked(space | {name: [value] for name, value in fixed.items()})
    op._refuse_unknown(space, f"{op.name}'s variant {variant!r}", rung.options)

    # Every candidate is held to the default's tolerance, so that speed cannot cost accuracy.
    default = op.plan(**named, variant=variant, device=device)
    expected = default._expected()

    def make(options: Options) -> Plan:
        plan = op.plan(**named, variant=variant, device=default.device, **options)
        return replace(plan, _expect=lambda: expected)

    return Subject(default.name, space, make, op._tuning_key(op._problem(**named), variant))


def _kernel(kernel: Kernel, arguments: tuple[Any, ...], keywords: Options, space: Space) -> Subject:
    if "global_size" not in {**keywords, **space}:
        raise ArgumentError(f"Tuning {kernel.name} needs global_size=, as calling it does.")
    functions = [keywords[size] for size in _SIZES if callable(keywords.get(size))]
    used = {name for function in functions for name in inspect.signature(function).parameters}
    used |= {*_SIZES, *re.findall(r"\w+", blank_comments(Source._program(kernel._source, {}).text))}
    for name in space.keys() - used:
        raise ArgumentError(f"Neither {kernel.name}'s source nor its sizes use {name!r}.")

    def make(options: Options) -> Plan:
        settings = keywords | {name: options[name] for name in _SIZES if name in options}
        for name in _SIZES:
            if callable(settings.get(name)):
                settings[name] = _ask(name, settings[name], options)
        macros = {name: value for name, value in options.items() if name not in _SIZES}
        return kernel._with_defines(macros).plan(*arguments, **settings)

    return Subject(kernel.name, space, make)


def _ask(role: str, function: Callable[..., Any], options: Options) -> Any:
    """Call a user's function with those of the options that it names."""
    if not callable(function):
        raise ArgumentError(f"{role} is {function!r}; give a function of the options.")
    parameters = inspect.signature(function).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return function(**options)
    for parameter in parameters:
        if parameter.name not in options and parameter.default is parameter.empty:
            raise ArgumentError(
                f"{role} takes {parameter.name!r}, but the space has only {', '.join(options)}."
            )
    return function(**{p.name: options[p.name] for p in parameters if p.name in options})


def _checked(space: Any) -> Space:
    if not (isinstance(space, Mapping) and space and all(isinstance(n, str) for n in space)):
        raise ArgumentError(f"space is {space!r}; give a dict, such as {{'TILE': [8, 16, 32]}}.")
    checked = {}
    for name, given in space.items():
        several = isinstance(given, Iterable) and not isinstance(given, str)
        values = itertools.islice(given, MOST_CANDIDATES + 1) if several else [given]
        checked[name] = tuple(dict.fromkeys(_plain(name, value) for value in values))
        if not checked[name]:
            raise ArgumentError(f"The space has no value for {name}. Give at least one.")
    return checked


def _plain(name: str, value: Any) -> Any:
    """The value as it would come back from a file."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return tuple(_plain(name, item) for item in value)
    if isinstance(value, int | str | None) or (isinstance(value, float) and math.isfinite(value)):
        return value
    raise ArgumentError(
        f"{name} has the value {value!r}, which cannot be remembered. Use finite numbers, "
        "strings, None, and tuples of these."
    )
