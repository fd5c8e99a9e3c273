"""An operation: one signature and one reference, with a ladder of variants that compute it."""

import inspect
import math
import warnings
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import numpy as np

from clkit._arguments import ByName, one_of, whole
from clkit._display import Table, Tabular
from clkit.errors import (
    ArgumentError,
    DeviceWarning,
    Error,
    TuningWarning,
    Unsupported,
)
from clkit.ops.framework import fallback
from clkit.ops.framework.operands import MAX_ELEMENTS, Pair, refuse_unindexable
from clkit.ops.framework.problem import Problem
from clkit.runtime import device_arrays, tuning_store
from clkit.runtime.builder import placeholder
from clkit.runtime.devices.device import Device, describe
from clkit.runtime.devices.selection import resolve
from clkit.runtime.plan import Plan
from clkit.source.library import builtin_source

P = TypeVar("P", bound=Problem)
Planner = TypeVar("Planner", bound=Callable[..., Plan])


@dataclass(frozen=True)
class Variant:
    """One rung: its idea in a line, its files under kernels/, and values for its options."""

    name: str
    idea: str
    files: tuple[str, ...]
    options: Mapping[str, tuple[Any, ...]]
    _planner: Callable[..., Plan] = field(repr=False)

    @property
    def source(self) -> str:
        return "\n".join(builtin_source(file).text for file in self.files)


class Variants(Tabular, ByName[Variant]):
    """The variants by name, simplest first. It displays as a table."""

    def _table(self) -> Table:
        rows = [[v.name, v.idea, ", ".join(v.options)] for v in self.values()]
        return ["variant", "idea", "options"], rows


class Operation(Generic[P]):
    """Call it to get a result; `.plan` and `.reference` take the same arguments.

    `variant=` picks a rung, and further keywords are that rung's options. `dtypes`, `sizes` and
    `choices` say what `example` accepts.
    """

    def __init__(self, name: str, problem: type[P]) -> None:
        self.name = self.__name__ = name
        self.variants = Variants()
        self.dtypes = tuple(problem.dtypes)
        self.choices = dict(problem.choices)
        parameters = list(inspect.signature(problem.example).parameters.values())
        self.sizes: dict[str, int] = {size.name: size.default for size in parameters[1:]}
        self._problem = problem
        self._signature = inspect.signature(problem).replace(
            return_annotation=inspect.Signature.empty
        )

        keyword = inspect.Parameter("variant", inspect.Parameter.KEYWORD_ONLY, default="tuned")
        options = inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)
        own = self._signature.parameters.values()
        self.__signature__ = self._signature.replace(parameters=[*own, keyword, options])
        self.__doc__ = inspect.getdoc(problem)

    def __repr__(self) -> str:
        return f"<Operation {self.name}: {', '.join(self.variants)}>"

    def variant(self, *files: str, **options: tuple[Any, ...]) -> Callable[[Planner], Planner]:
        """Register `def name(problem, device, **options) -> Plan`. Its docstring gives the idea."""

        def register(planner: Planner) -> Planner:
            name, idea = planner.__name__, (planner.__doc__ or "").split("\n")[0]
            self.variants[name] = Variant(name, idea, files, options, planner)
            if "tuned" in self.variants:  # It ends the ladder, wherever a rung is defined.
                self.variants["tuned"] = self.variants.pop("tuned")
            return planner

        return register

    def __call__(
        self,
        *arguments: Any,
        variant: str = "tuned",
        device: Any = None,
        isolated: bool | None = None,
        **keywords: Any,
    ) -> Any:
        if (other := self._for(arguments, keywords)) is not self:
            return other(*arguments, variant=variant, device=device, isolated=isolated, **keywords)
        named, options = self._bind(arguments, keywords)
        queue = device_arrays.shared_queue(named.values())
        if queue is None:
            return self._plan(named, variant, options, device).run(isolated=isolated)
        if device is not None:
            raise ArgumentError("pyopencl arrays run on their own queue. Leave device= out.")

        resident = {
            name: named[name]
            for name in self._problem.inputs
            if device_arrays.is_device_array(named[name]) and not isolated
        }
        named |= {name: placeholder(a.shape, a.dtype) for name, a in resident.items()}
        plan = self._plan(named, variant, options, describe(queue.device))
        output = device_arrays.empty_like_buffer(queue, plan.buffer("output"))
        if isolated:
            device_arrays.copy_to_device(output, plan.run(isolated=True).reshape(output.shape))
        else:
            with closing(device_arrays.bind(plan, queue, {**resident, "output": output})) as bound:
                bound.run()
        return output.reshape(plan._result_shape or output.shape)

    def plan(
        self, *arguments: Any, variant: str = "tuned", device: Any = None, **keywords: Any
    ) -> Plan:
        """The call as a Plan, with copies of the arrays and the weights already prepared."""
        if (other := self._for(arguments, keywords)) is not self:
            return other.plan(*arguments, variant=variant, device=device, **keywords)
        named, options = self._bind(arguments, keywords)
        queue = device_arrays.shared_queue(named.values())
        device = describe(queue.device) if queue and device is None else device
        return self._plan(named, variant, options, device)

    def reference(self, *arguments: Any, **keywords: Any) -> np.ndarray:
        """The result by NumPy, in float64 or exact integers."""
        if (other := self._for(arguments, keywords)) is not self:
            return other.reference(*arguments, **keywords)
        named, options = self._bind(arguments, keywords)
        self._refuse_unknown(options, self.name + ".reference", {})
        return self._problem(**named).result()

    def example(self, rng: Any = 0, dtype: Any = None, **settings: Any) -> dict[str, Any]:
        """Random keyword arguments, of awkward sizes unless you give some: see `sizes`.

        `rng` is a seed or a Generator. Other keywords, such as activation, are passed through.
        """
        rng = np.random.default_rng(rng)
        kind = self.dtypes[0] if dtype is None else getattr(dtype, "__name__", dtype)
        usual = np.dtype(one_of("dtype", kind, self.dtypes))

        def random(*shape: int, dtype: Any = None) -> np.ndarray:
            refuse_unindexable("The example", math.prod(shape))
            kind = usual if dtype is None else np.dtype(dtype)
            if kind.kind == "f":
                return rng.standard_normal(shape, np.float32).astype(kind, copy=False)
            return rng.integers(np.iinfo(kind).min, np.iinfo(kind).max, shape, kind, endpoint=True)

        sizes = {n: whole(n, settings.pop(n), 0, MAX_ELEMENTS) for n in self.sizes if n in settings}
        arguments = self._problem.example(random, **sizes)
        if settings.get("activation") == "prelu" and "bias" in arguments:
            arguments["slope"] = random(len(arguments["bias"])) / 4
        return arguments | settings

    def _for(self, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> "Operation[Any]":
        """The operation that takes such a call."""
        return self

    def _bind(
        self, arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """The operation's own arguments by name, and the keywords that are left for a variant."""
        own = {name: keywords[name] for name in keywords if name in self._signature.parameters}
        try:
            named = self._signature.bind(*arguments, **own).arguments
        except TypeError as error:
            names = ", ".join(self._signature.parameters)
            raise ArgumentError(f"{self.name}({names}): {error}.") from None
        return dict(named), {name: keywords[name] for name in keywords if name not in own}

    def _plan(
        self, named: dict[str, Any], variant: str, options: dict[str, Any], device: Any
    ) -> Plan:
        rung = self.variants[one_of(f"{self.name}'s variant", variant, self.variants)]
        self._refuse_unknown(options, f"{self.name}'s variant {variant!r}", rung.options)
        problem = self._problem(**named)
        if not all(array.size for array in problem.operands):
            # There is nothing to tile or pack, but there may be a bias to write.
            rung, options = self.variants["naive"], {}
        device = resolve(device)
        plan = self._rung_plan(rung, problem, device, options)
        if fallback.uses_ptx(plan) and not fallback.ptx_works(
            self._tuned_example, "tf32" if problem.allows_tf32 else problem.dtype.name, device
        ):
            plain = replace(device, _compute_capability=(0, 0))
            plan = replace(self._rung_plan(rung, problem, plain, options), device=device)
            plan = _noted(plan, "Tensor cores are not used: a trial of their PTX failed here.")
        # Whoever names options is comparing them, and should hear of one that fails.
        if rung.name == "tuned" and not options and (reason := fallback.obstacle(plan)):
            plan = self._portable_plan(problem, device, reason) or plan
        if problem.allows_tf32 and not any(one.defines.get("TF32") for one in plan.launches):
            plan = _noted(plan, "TF32 is allowed, but this kernel computes in float32.")
        return replace(plan, name=f"{self.name}: {variant}")

    def _rung_plan(
        self, rung: Variant, problem: P, device: Device, options: dict[str, Any]
    ) -> Plan:
        remembered = None if options else self._remembered_plan(rung, problem, device)
        return remembered or rung._planner(problem, device, **options)

    def _tuned_example(self, dtype: str, device: Device) -> Plan:
        problem = self._problem(**self.example(dtype=dtype if dtype in self.dtypes else None))
        problem.allows_tf32 = dtype == "tf32"
        return self.variants["tuned"]._planner(problem, device)

    def _portable_plan(self, problem: P, device: Device, reason: str) -> Plan | None:
        """The highest rung below `tuned` that works."""
        for rung in [*self.variants.values()][-2::-1]:
            with suppress(Unsupported):
                if not fallback.obstacle(plan := rung._planner(problem, device)):
                    note = f"The variant {rung.name!r} stands in for the tuned kernel. {reason}"
                    warnings.warn(f"{self.name}: {note}", DeviceWarning, stacklevel=4)
                    return _noted(plan, note)
        return None

    def _remembered_plan(self, rung: Variant, problem: P, device: Device) -> Plan | None:
        """The plan with the options that clkit.tune found for these shapes, if it found any."""
        key = self._tuning_key(problem, rung.name)
        if not (rung.options and (options := tuning_store.recall(device, key))):
            return None
        try:
            self._refuse_unknown(options, f"{self.name}'s variant {rung.name!r}", rung.options)
            plan = rung._planner(problem, device, **options)
        except Error as error:
            advice = f"Tune again, or delete {tuning_store.path_of(device, key)}."
            warnings.warn(f"Tuned options are not used. {error} {advice}", TuningWarning, 2)
            return None
        chosen = ", ".join(f"{name}={value}" for name, value in options.items())
        return _noted(plan, f"Remembered from tuning: {chosen}.")

    def _tuning_key(self, problem: P, variant: str) -> dict[str, Any]:
        """Whatever can change which options are best, however the call spelled it."""
        settings: Any = {n: v for n, v in vars(problem).items() if isinstance(v, Pair | bool)}
        if settings.get("dilation") == (1, 1):  # Stored keys of undilated layers do not name it.
            del settings["dilation"]
        shapes = [*(array.shape for array in problem.operands), problem.shape]
        what = {"operation": self.name, "variant": variant, "dtype": problem.dtype.name}
        if any(array.dtype != problem.dtype for array in problem.operands):
            settings["dtypes"] = [str(array.dtype) for array in problem.operands]
        return {**what, "shapes": shapes, **settings}

    def _refuse_unknown(self, options: dict[str, Any], who: str, known: Mapping[str, Any]) -> None:
        for name in options.keys() - known.keys():
            others = [repr(v.name) for v in self.variants.values() if name in v.options]
            takes = ", ".join([*self._signature.parameters, *known])
            advice = f"It is for variant={' or '.join(others)}" if others else f"It takes {takes}"
            raise ArgumentError(f"{who} has no argument {name!r}. {advice}.")


def _noted(plan: Plan, note: str) -> Plan:
    return replace(plan, notes=(*plan.notes, note))
