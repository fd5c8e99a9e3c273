"""Read the reports that Oclgrind prints, without raising, in the middle of a kernel's output."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from clkit.errors import KernelCrash
from clkit.runtime.plan import Plan
from clkit.source.messages import quote
from clkit.source.text import Line

# A title, then indented details. Oclgrind stops after a thousand and says so.
_REPORT = re.compile(
    r"\n?^(?:(?P<fatal>OCLGRIND FATAL ERROR .*\n)?"
    r"(?P<title>\S.*)\n(?P<details>\tKernel: +(?P<entry>\w+)\n(?:\t.*\n)*)"
    r"|Oclgrind: \d+ errors generated.*\n)\n?",
    re.MULTILINE,
)
_ADDRESS = re.compile(r"global memory address 0x([0-9a-f]+)")
_OFFSET_BITS = 48  # The bits above these number the buffer.


class SimulatorReport(NamedTuple):
    title: str
    entry: str
    lines: tuple[Line, ...]
    details: str
    is_fatal: bool  # The simulator gave up the launch there.


def split_reports(output: str, plan: Plan) -> tuple[str, tuple[SimulatorReport, ...]]:
    """What the kernel printed, and what Oclgrind said about it."""
    programs = {launch.entry: launch._program for launch in plan.launches}
    reports = []
    for match in _REPORT.finditer(output):
        if match["entry"] in programs:
            numbers = re.findall(r"At line (\d+)", match["details"])
            lines = tuple(programs[match["entry"]].origin(int(number)) for number in numbers)
            title, entry, details, fatal = match.group("title", "entry", "details", "fatal")
            reports.append(SimulatorReport(title, entry, lines, details, bool(fatal)))
    return _REPORT.sub("", output), tuple(reports)


def raise_crash(reports: Sequence[SimulatorReport], plan: Plan) -> None:
    """For the first invalid access, or whatever stopped the simulator."""
    for report in reports:
        if not (report.is_fatal or report.title.startswith("Invalid")):
            continue
        what = report.title
        if address := _ADDRESS.search(what):
            what = what[: address.start()] + _name_place(int(address[1], 16), plan)
        message = f"In {report.entry}, Oclgrind reports: {what}"
        raise KernelCrash(quote(report.lines[0], message) if report.lines else message)


def _name_place(address: int, plan: Plan) -> str:
    # Rounding takes an address just before a buffer to that buffer, not to the one below.
    number = (address + (1 << _OFFSET_BITS - 1)) >> _OFFSET_BITS
    # A fresh process numbers its buffers from 1, in the order they were made.
    if not 1 <= number <= len(plan.buffers):
        return f"global address {address:#x}, in no buffer"
    buffer = plan.buffers[number - 1]
    index = (address - (number << _OFFSET_BITS)) // buffer.dtype.itemsize
    return f"index {index} of `{buffer.name}`, which has {buffer.layout.size} elements"
