"""Check Python values against a kernel's real parameters, and convert them."""

import numbers
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from clkit.errors import ArgumentError
from clkit.runtime.compiler import Compiler
from clkit.runtime.devices.device import Device
from clkit.runtime.plan import Launch, Local
from clkit.source.numeric_types import C_NAMES, stored_lanes
from clkit.source.signatures import Parameter


def check_elements(parameter: Parameter, dtype: np.dtype) -> None:
    """Refuse memory whose bits the kernel would misread."""
    wanted, name = parameter.dtype, parameter.name
    _check_stored_order(parameter, wanted, dtype)
    if not dtype.hasobject and (wanted.itemsize == 1 or _same_bits(parameter, dtype)):
        return  # A byte pointer may point at anything.
    problem = f"`{parameter.declaration}` needs {wanted} elements, but `{name}` holds {dtype}."
    if wanted.names:
        raise ArgumentError(f"{problem} Make the array with that structured dtype.")
    advice = f"Pass {name}.astype(np.{wanted})"
    if c_name := C_NAMES.get(dtype):
        advice += f", or declare it as a pointer to {c_name}"
    if dtype == np.float16:
        advice += " and read it with vload_half (OpenCL's float16 is sixteen floats)"
    raise ArgumentError(f"{problem} {advice}.")


def check_triples(parameter: Parameter, shape: tuple[int, ...], dtype: np.dtype) -> None:
    """A vector of three is stored as four, so tightly packed triples would be misread."""
    if parameter.lanes == 3 and dtype == parameter.dtype and len(shape) > 1 and shape[-1] == 3:
        raise ArgumentError(
            f"`{parameter.declaration}` steps by 4 numbers, but `{parameter.name}` has shape "
            f"{shape}. Pad its last axis to 4, or take a plain pointer and use vload3."
        )


def _check_field_order(parameter: Parameter, wanted: np.dtype, theirs: Sequence[str]) -> None:
    """Fields go by position, so a name that both sides have must be at the same place in both."""
    ours: Sequence[str] = wanted.names or ()
    if not ours and sorted(theirs) == sorted("xyzw"[: parameter.lanes]):
        ours = "xyzw"[: parameter.lanes]
    places = {name.lower(): place for place, name in enumerate(theirs)}
    places |= {name: place for place, name in enumerate(theirs)} if set(ours) == set(theirs) else {}
    if any(places.get(name, places.get(name.lower(), n)) != n for n, name in enumerate(ours)):
        raise ArgumentError(
            f"`{parameter.declaration}` has the fields {', '.join(ours)}, but it was given them in "
            f"the order {', '.join(theirs)}. Put them in the kernel's order."
        )


def _check_stored_order(parameter: Parameter, wanted: np.dtype, given: np.dtype) -> None:
    fields: Any = given.base.fields
    theirs = sorted(given.base.names or (), key=lambda name: fields[name][1])
    _check_field_order(parameter, wanted.base, theirs)
    for our, their in zip(wanted.base.names or (), theirs, strict=False):
        _check_stored_order(replace(parameter, lanes=1), wanted.base[our], given.base[their])


def _names_of(value: Any) -> Sequence[str]:
    """The fields of a record or of a named tuple."""
    return getattr(getattr(value, "dtype", None), "names", None) or getattr(value, "_fields", ())


def _same_bits(parameter: Parameter, dtype: np.dtype) -> bool:
    wanted = parameter.dtype
    if wanted.names:
        return dtype.itemsize == wanted.itemsize and _fields(dtype) == _fields(wanted)
    if dtype.kind == "c":  # A complex number is a vector of two.
        return parameter.lanes == 2 and np.finfo(dtype).dtype == wanted
    # pyopencl's vector types are structures of equal fields.
    return {field for _, field in _fields(dtype)} == {wanted}


def _fields(dtype: np.dtype, start: int = 0) -> list[tuple[int, np.dtype]]:
    """Every number in an element, as (byte offset, type), whatever the fields are called."""
    if dtype.subdtype:
        inner = dtype.subdtype[0]
        places = range(start, start + dtype.itemsize, inner.itemsize)
        return [field for place in places for field in _fields(inner, place)]
    if dtype.names and dtype.fields:
        members = (dtype.fields[name] for name in dtype.names)
        return [field for member in members for field in _fields(member[0], start + member[1])]
    return [(start, dtype)]


def as_local(parameter: Parameter, value: object) -> Local:
    if not isinstance(value, Local):
        raise ArgumentError(
            f"`{parameter.declaration}` is local memory, but it was given a "
            f"{type(value).__name__}. Pass clkit.Local('{parameter.dtype}', count)."
        )
    if parameter.dtype.itemsize > 1 and not _same_bits(parameter, value.dtype):
        raise ArgumentError(
            f"`{parameter.declaration}` holds {parameter.dtype}, but it was given "
            f"Local('{value.dtype}', …). Pass clkit.Local('{parameter.dtype}', count)."
        )
    return value


def as_value(parameter: Parameter, value: Any) -> np.generic | np.ndarray:
    """A number, vector or struct with exactly the parameter's bytes."""
    if parameter.dtype.names:
        try:
            return np.array(_as_member(parameter, parameter.dtype, value), parameter.dtype)
        except ArgumentError:
            raise
        except (TypeError, ValueError, OverflowError):
            raise ArgumentError(
                f"`{parameter.declaration}` is a struct, but it was given {value!r}. "
                f"Pass a tuple of {', '.join(parameter.dtype.names)}."
            ) from None
    if parameter.lanes == 1:
        return _as_number(parameter, value)

    _check_field_order(parameter, parameter.dtype, _names_of(value))
    if isinstance(value, np.void | np.ndarray) and value.dtype.names:
        value = value.item()[: parameter.lanes]
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, tuple | list) or len(value) != parameter.lanes:
        raise ArgumentError(
            f"`{parameter.declaration}` needs {parameter.lanes} numbers, not {value!r}."
        )
    vector = np.zeros(stored_lanes(parameter.lanes), parameter.dtype)
    vector[: parameter.lanes] = [_as_number(parameter, number) for number in value]
    return vector


def _as_member(parameter: Parameter, dtype: np.dtype, value: Any) -> Any:
    """A struct or a part of one, with each number checked as a parameter of its type would be."""
    if names := () if dtype.shape else _names_of(value):
        _check_field_order(parameter, dtype, names)
    if isinstance(value, np.void | np.ndarray) and names:
        value = [value.reshape(())[name] for name in names]
    elif isinstance(value, np.ndarray):
        value = list(value) if value.ndim else value
    if dtype.names:
        members = zip(dtype.names, value, strict=True)
        return tuple(_as_member(parameter, dtype[name], member) for name, member in members)
    if dtype.shape:
        inner = np.dtype((dtype.base, dtype.shape[1:]))
        elements = zip(range(dtype.shape[0]), value, strict=True)
        return [_as_member(parameter, inner, element) for _, element in elements]
    return _as_number(replace(parameter, dtype=dtype), value)


def _as_number(parameter: Parameter, value: Any) -> np.generic:
    dtype, wants = parameter.dtype, f"`{parameter.declaration}` needs"
    if isinstance(value, np.generic | np.ndarray) and value.ndim == 0:
        value = value.item()
    is_number = isinstance(value, numbers.Real)
    if not is_number:
        raise ArgumentError(
            f"{wants} one number, but it was given a {type(value).__name__}. "
            "Are the arguments in the kernel's order?"
        )
    if dtype.kind == "f":
        if float(np.finfo(dtype).max) < abs(value) < np.inf:
            raise ArgumentError(f"{wants} a number that fits in {dtype}, but it is {value}.")
        return dtype.type(value)
    if value % 1 != 0:
        raise ArgumentError(f"{wants} a whole number, but it is {value}. Round it first.")
    bounds, whole = np.iinfo(dtype), int(value // 1)
    if not bounds.min <= whole <= bounds.max:
        raise ArgumentError(f"{wants} a number from {bounds.min} to {bounds.max}, not {value}.")
    return dtype.type(whole)


def check_edited_launch(launch: Launch, device: Device) -> None:
    """An edit may rename parameters, but the plan still passes what the original took."""
    assert launch._original is not None
    before = replace(launch, source=launch._original)
    compiler = Compiler(device, launch.options)
    old, new = (compiler.signature(one._program, one.entry) for one in (before, launch))
    names = [parameter.name for parameter in old]
    for place, (was, now) in enumerate(zip(old, new, strict=False), start=1):
        spaces = {was.space, now.space}
        same_kind = len(spaces) == 1 or spaces == {"global", "constant"}
        same_width = was.space != "private" or was.lanes == now.lanes
        moved = now.name != was.name and now.name in names
        if moved or not (
            same_kind and same_width and (was.dtype, was.image) == (now.dtype, now.image)
        ):
            raise ArgumentError(
                f"Parameter {place} of {launch.entry} is now `{now.declaration}`, but the plan "
                f"passes it `{was.declaration}`. Keep the parameters' types and order."
            )
