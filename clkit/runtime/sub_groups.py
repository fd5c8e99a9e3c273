"""The size of a kernel's sub-groups: declared by its source, given by the user, or assumed."""

import numbers

from clkit.errors import ArgumentError
from clkit.source.text import Program, define_lines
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


class _Sized(Port):
    """It is built as if its kernels declared the size, which drivers and stand-ins both obey."""

    lanes: int

    def original(self, defines: Defines) -> Program:
        asked = f"__attribute__(({_ATTRIBUTE}({self.lanes})))"
        macros = {word: f"{asked} {word}" for word in ("kernel", "__kernel")}
        return Program((*define_lines(macros), *super().original(defines).lines))

    def _identity(self) -> tuple[object, ...]:
        return *super()._identity(), self.lanes


def with_sub_group_size(
    port: Port, entry: str, defines: Defines, size: int | None
) -> tuple[Port, tuple[str, ...]]:
    """The port that runs `entry` in sub-groups of this size, and a note if one is assumed."""
    from clkit.interpreter.reading.unit import read  # `import clkit` must not load libclang.

    if SUB_GROUPS not in port.features(entry, defines):
        return port, ()
    translation = port.translation(defines)
    lanes = translation.needs[entry].lanes
    if read(translation.declared, (), SUPPLIED).attribute(entry, _ATTRIBUTE):
        if size not in (None, lanes):
            raise ArgumentError(
                f"{entry} declares sub-groups of {lanes}, but sub_group_size is {size}. "
                "Leave it out."
            )
        return port, ()
    if size is None:
        return port, (assumption(entry, lanes),)
    sized = _Sized.__new__(_Sized)
    vars(sized).update(vars(port), lanes=size, _translations={})
    return sized, ()


def assumption(entry: str, lanes: int) -> str:
    return (
        f"{entry} leaves the size of its sub-groups to the driver; {lanes} was assumed. If it was "
        "written for another, give sub_group_size=."
    )
