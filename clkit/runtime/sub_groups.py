"""The size of a kernel's sub-groups: declared by its source, given by the user, or assumed."""

import numbers

from clkit.errors import ArgumentError
from clkit.vendor.port import Port
from clkit.vendor.presets.host import Defines
from clkit.vendor.stand_ins.features import SUB_GROUPS, SUPPLIED

SIZES = tuple(2**n for n in range(8))
_ATTRIBUTE = "intel_reqd_sub_group_size"


def checked_sub_group_size(size: object) -> int | None:
    if size is None:
        return None
    if not isinstance(size, numbers.Integral) or isinstance(size, bool) or size not in SIZES:
        raise ArgumentError(f"sub_group_size is {size!r}; give a power of two up to {SIZES[-1]}.")
    return int(size)


def sub_group_notes(port: Port, entry: str, defines: Defines, size: int | None) -> tuple[str, ...]:
    """A note if their size is assumed. One that was given must not contradict the source."""
    from clkit.interpreter.reading.unit import read  # `import clkit` must not load libclang.

    if SUB_GROUPS not in port.features(entry, defines):
        return ()
    translation = port.translation(defines)
    lanes = translation.needs[entry].lanes
    if size not in (None, lanes):
        raise ArgumentError(
            f"{entry} declares sub-groups of {lanes}, but sub_group_size is {size}. Leave it out."
        )
    if size or read(translation.declared, (), SUPPLIED).attribute(entry, _ATTRIBUTE):
        return ()
    return (assumption(entry, lanes),)


def assumption(entry: str, lanes: int) -> str:
    return (
        f"{entry} leaves the size of its sub-groups to the driver; {lanes} was assumed. If it was "
        "written for another, give sub_group_size=."
    )
