"""Which kernel does each of a model's jobs: clkit's fastest, a rung, or a student's own."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from clkit import ops
from clkit._arguments import one_of
from clkit.checking import check
from clkit.errors import ArgumentError, Error
from clkit.models.llama.checkpoint import Sizes
from clkit.models.llama.network import Planner
from clkit.ops import Operation
from clkit.ops.attention import Attention, for_few_queries
from clkit.runtime.devices.device import Device
from clkit.runtime.kernel import Kernel
from clkit.runtime.plan import Plan
from clkit.tracing import trace

REPLACEABLE = ops.softmax, ops.rms_norm, ops.attention, ops.quantized_linear


class Choice(NamedTuple):
    """`kernel` takes the place of the variant's own, with its parameters, macros and grid.

    As text, it is the variant's own source, edited.
    """

    variant: str = "tuned"
    kernel: Kernel | str | None = None

    def __str__(self) -> str:
        if isinstance(self.kernel, Kernel):
            return self.kernel.name
        return self.variant + " (edited)" * bool(self.kernel)

    def plan(self, op: Operation[Any], device: Device, *arguments: Any, **settings: Any) -> Plan:
        plan = op.plan(*arguments, **settings, variant=self.variant, device=device)
        if self.kernel is None:
            return plan
        if isinstance(self.kernel, str):
            return plan.with_source(self.kernel)
        *before, last = plan.launches
        own: Any = {"source": self.kernel._source, "entry": self.kernel.name, "builtin": False}
        own |= {
            "defines": {**self.kernel._defines, **last.defines},
            "options": self.kernel._options,
        }
        return replace(plan, launches=(*before, replace(last, **own)))


def planner(choices: Mapping[Operation[Any], Choice], device: Device) -> Planner:
    def plan(op: Operation[Any], *arguments: Any, **settings: Any) -> Plan:
        choice = choices.get(op, Choice())
        if op is ops.attention and choice.variant == "tuned" and device.kind != "cpu":
            # The plan has room for many queries, but writing a token has only one.
            return for_few_queries(Attention(*arguments, **settings), device)
        return choice.plan(op, device, *arguments, **settings)

    return plan


def chosen(
    op: Any, kernel: Any, variant: str, sizes: Sizes, format: str, device: Device
) -> tuple[Operation[Any], Choice]:
    """Raises unless the kernel is right, and has no finding, on some cases like the model's."""
    op = ops.quantized_linear if op is ops.linear else op
    if not any(op is one for one in REPLACEABLE):
        raise ArgumentError("Name ops.softmax, ops.rms_norm, ops.attention or ops.linear.")
    # The matrix of scores has a shape, which the number of tokens would change.
    one_of(f"{op.name}'s variant", variant, [v for v in op.variants if v != "three_launches"])
    if not isinstance(kernel, Kernel | str | None):
        raise ArgumentError(f"kernel is a {type(kernel).__name__}; give a Kernel, or text.")
    if kernel is not None and variant == "tuned":
        raise ArgumentError(
            "tuned picks its kernel by the shape, so yours has no one place. Name another variant."
        )
    choice = Choice(variant, kernel)
    for what, arguments in _cases(op, sizes, format) if kernel is not None else ():
        plan = choice.plan(op, device, **arguments)
        _refuse_other_parameters(plan, op.plan(**arguments, variant=variant, device=device))
        faults: Any = trace(plan).findings or ([] if (report := check(plan)) else [report])
        if faults:
            raise Error(
                f"{plan.launches[-1].entry} is not used, since it fails on {what}.\n{faults[0]!r}"
            )
    return op, choice


def _cases(op: Operation[Any], sizes: Sizes, format: str) -> Iterator[tuple[str, dict[str, Any]]]:
    if op is ops.attention:
        shape: Any = {"key_heads": 2, "size": sizes.head}
        for is_causal in True, False:
            arguments = op.example(**shape, queries=7, keys=9, is_causal=is_causal)
            yield f"7 queries and 9 keys, with {is_causal=}", arguments
        arguments = op.example(**shape, queries=1, keys=70)
        yield "one query with large scores", arguments | {"q": 10 * arguments["q"]}
    elif op is ops.quantized_linear:
        yield f"5 rows and 19 neurons in {format}", op.example(blocks=3, format=format)
    else:
        yield "5 rows of 83", op.example()
        arguments = op.example(rows=2, columns=sizes.width)
        yield "large values", arguments | {"x": np.float32(100) * arguments["x"]}


def _refuse_other_parameters(theirs: Plan, ours: Plan) -> None:
    given, wanted = (
        Kernel(last.source, last.entry, defines=last.defines).parameters
        for last in (theirs.launches[-1], ours.launches[-1])
    )
    outlines = ([(p.space, p.dtype, p.lanes) for p in each] for each in (given, wanted))
    if next(outlines) != next(outlines):
        declared = ", ".join(parameter.declaration for parameter in wanted)
        raise ArgumentError(
            f"{theirs.launches[-1].entry} is launched as {ours.name} is, so it needs these "
            f"parameters: {declared}"
        )
