"""Which elements of each buffer were never read, and which were never written."""

from dataclasses import dataclass

import numpy as np

from clkit._arguments import ByName
from clkit._display import Table, Tabular
from clkit.runtime.plan import Buffer, Plan
from clkit.tracing.cells import touches
from clkit.tracing.log import Log


@dataclass(frozen=True, eq=False, repr=False)
class BufferCoverage:
    """Boolean arrays of the buffer's logical shape. Padding is in neither."""

    name: str
    role: str
    never_read: np.ndarray
    never_written: np.ndarray

    def _summaries(self) -> list[str]:
        """Nobody expects an input to be written, or an output to be read."""
        expected = {
            "read": self.role in ("input", "constant", "scratch"),
            "written": self.role in ("output", "scratch"),
        }
        texts = []
        for verb, missed in (("read", self.never_read), ("written", self.never_written)):
            count = int(missed.sum())
            if count == missed.size:
                texts.append("none" if expected[verb] and count else "-")
            elif count:
                first = ", ".join(map(str, np.unravel_index(missed.argmax(), missed.shape)))
                texts.append(f"{missed.size - count:,}; first missed [{first}]")
            else:
                texts.append("all")
        return texts

    def __repr__(self) -> str:
        return "<Coverage of {}: read {}, written {}>".format(self.name, *self._summaries())


class Coverage(Tabular, ByName[BufferCoverage]):
    """The coverage of each of a plan's buffers, by name."""

    def _table(self) -> Table:
        rows: list[list[object]] = [
            [name, f"{one.never_read.size:,}", *one._summaries()] for name, one in self.items()
        ]
        return ["buffer", "elements", "read", "written"], rows


def measure_coverage(plan: Plan, logs: list[Log]) -> Coverage:
    return Coverage(
        (b.name, BufferCoverage(b.name, b.role, _missed(b, logs, False), _missed(b, logs, True)))
        for b in plan.buffers
    )


def _missed(buffer: Buffer, logs: list[Log], write: bool) -> np.ndarray:
    missed = np.ones(buffer.layout.size, bool)
    for log in logs:
        if (region := log.buffer_region(buffer.name)) is not None:
            for _, places in touches(log, log.executed(region, write=write), buffer.dtype.itemsize):
                missed[places] = False
    return buffer.layout.unpack(missed)
