"""A device's compiler. It runs in a worker, because a driver can crash on what it is given."""

from collections.abc import Collection
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache

from clkit.runtime.devices.caches import retried
from clkit.runtime.devices.device import Device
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
        def once() -> Built:
            with closing(borrow_worker(self.device)) as worker:
                return worker.build(program, self.options)

        return retried(once)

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
