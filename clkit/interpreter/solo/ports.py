"""A short way to memory, for a site whose one lane stays in the region that it touched last."""

import numpy as np

from clkit.interpreter.lanes import Value
from clkit.interpreter.machine import Machine, Part
from clkit.interpreter.memory import Bytes, Region
from clkit.interpreter.record import GOOD, UNIFORM, Site, step

Place = int | list[Part]  # a byte of the region, or whatever the machine made of the pointer


class Port:
    """The first access, and any that is at fault or meets unset bytes, is left to the machine."""

    def __init__(self, site: Site, calls: tuple[int, ...]) -> None:
        self.site, self.calls = site, calls
        cells, self.itemsize = np.ravel(site.cells), site.type.dtype.itemsize
        self.is_one_run = bool((np.diff(cells) == self.itemsize).all())
        self.first, self.size = int(cells[0]), len(cells) * self.itemsize
        self.is_vector, self.is_shared = bool(site.type.rows), site.space != "private"
        self.zeros, self.mask, self.address = memoryview(bytes(self.size)), site.alignment - 1, 0

    def open(self, machine: Machine) -> None:
        self.machine, self.record, self.lowest, self.highest = machine, machine.record, 0, -1

    def locate(self, pointer: np.int64) -> Place:
        offset = int(pointer) - self.address
        is_good = self.lowest <= offset <= self.highest and not offset & self.mask
        if is_good and self.region.contents is self.contents:
            if self.step is not None:
                record = self.record
                record.steps += self.step
                record.steps.append(offset)
                record.accesses += 1
            return offset + self.start
        self.machine.calls = self.calls
        parts = self.machine.locate(self.site, pointer)
        if parts and parts[0].chosen is None and self.is_one_run:
            self._aim(parts[0].region)
        return parts

    def load(self, at: Place) -> Value:
        if not isinstance(at, list):
            if self.unset is None or self.unset[at : at + self.size] == self.zeros:
                return self.view[at].copy() if self.is_vector else self.view[at]
            at = [Part(None, self.region, np.int64(at - self.first) + self.site.cells)]
        return self.machine.load(self.site, at)

    def store(self, at: Place, value: Value) -> None:
        if isinstance(at, list):
            return self.machine.store(self.site, at, value)
        if self.is_shared:
            self.record.note_stored(self.site, value)
        self.view[at] = value
        if self.unset is not None:
            self.unset[at : at + self.size] = self.zeros
        return None

    def _aim(self, region: Region) -> None:
        site, machine = self.site, self.machine
        if site.action != "read":
            region.own()
        self.region, self.address = region, int(region.address)
        self.contents: Bytes = region.contents
        self.lowest, self.highest = -site.span[0], region.nbytes - site.span[1]
        self.start = int(region.start(machine.lanes)) + self.first
        self.unset = region.unset.data.data if region.unset else None
        self.view = region.contents.view(site.type.dtype)
        if self.is_vector:
            shape = len(region.contents.data) - self.size + 1, self.size // self.itemsize, 1
            strides = 1, self.itemsize, self.itemsize
            self.view = np.ndarray(shape, site.type.dtype, region.contents.data, strides=strides)
        self.step = None
        if region.space != "private" and not (site.silent or self.record.faults_only):
            facts = machine.caller, region.number, GOOD, machine.lanes.number, UNIFORM.number
            self.step = step(site.number, *facts, 0)[:-1]
