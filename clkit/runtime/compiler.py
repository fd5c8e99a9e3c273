"""A device's compiler: a driver, in a worker because it can crash; or the interpreter's reader."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache

from clkit.runtime.devices.caches import retried
from clkit.runtime.devices.device import Device
from clkit.runtime.grid import Limits
from clkit.runtime.programs import Built
from clkit.runtime.worker.parent import borrow_worker
from clkit.source.conditions import branches
from clkit.source.signatures import Parameter, signature
from clkit.source.text import Program


@dataclass(frozen=True)
class Compiler:
    """Calling it gives a program's kernels, which makes it a Reader of conditions."""

    device: Device
    options: tuple[str, ...] = ()

    def build(self, program: Program) -> Built:
        if self.device.kind == "interpreter":
            return self._read(program)

        def once() -> Built:
            with closing(borrow_worker(self.device)) as worker:
                return worker.build(program, self.options)

        return retried(once)

    def _read(self, program: Program) -> Built:
        from clkit.interpreter.reading.unit import read  # `import clkit` must not load libclang.

        unit, most = (
            read(program, self.options, self.device.extensions),
            self.device.max_work_group_size,
        )
        warnings = unit.check()
        sizes = {name: unit.attribute(name, "reqd_work_group_size") for name in unit.kernels}
        return Built({name: Limits(most, size, 0) for name, size in sizes.items()}, warnings)

    def __call__(self, program: Program) -> Collection[str]:
        options = tuple(option for option in self.options if option != "-Werror")
        return _kernels(Compiler(self.device, options), program)

    def settled(self, program: Program) -> Program:
        return branches(program, self).settled

    def signature(self, program: Program, entry: str) -> tuple[Parameter, ...]:
        return signature(self.settled(program), entry, self.device.extensions)


@lru_cache(maxsize=256)
def _kernels(compiler: Compiler, program: Program) -> Collection[str]:
    return compiler.build(program).kernels
