"""A type in libclang's tree: its name, its dtype, and which bytes hold its value."""

import re

import numpy as np
from clang import cindex

from clkit.source.numeric_types import DTYPES
from clkit.source.parsing import address_space

_HALF = 31  # The Python bindings have no name for this kind.
_QUALIFIER = re.compile(r"\b(?:const|volatile|restrict|__(?:global|local|constant|private))\b")


def kind(c_type: cindex.Type) -> str:
    return "HALF" if c_type._kind_id == _HALF else c_type.kind.name


def type_name(c_type: cindex.Type) -> str:
    """The OpenCL name of a type, such as uint or half8, without its qualifiers."""
    c_type = c_type.get_canonical()
    if kind(c_type) == "EXTVECTOR":
        return f"{type_name(c_type.element_type)}{c_type.element_count}"
    name = " ".join(_QUALIFIER.sub("", c_type.spelling).split())
    return name.replace("unsigned ", "u").removeprefix("signed ")


def dtype_of(c_type: cindex.Type) -> np.dtype | None:
    """How NumPy holds a number, a vector, an array or a struct. None for any other type."""
    c_type = c_type.get_canonical()

    def part(inner: cindex.Type) -> np.dtype:
        dtype = dtype_of(inner)
        return np.dtype(f"V{inner.get_size()}") if dtype is None else dtype

    if kind(c_type) == "RECORD":
        fields = list(c_type.get_fields())
        return np.dtype(
            {
                "names": [_member_name(field, place) for place, field in enumerate(fields)],
                "formats": [part(field.type) for field in fields],
                "offsets": [field.get_field_offsetof() // 8 for field in fields],
                "itemsize": max(c_type.get_size(), 1),
            }
        )
    if kind(c_type) in ("CONSTANTARRAY", "EXTVECTOR"):
        return np.dtype((part(c_type.element_type), (c_type.element_count,)))
    others = {"BOOL": np.dtype("bool"), "VOID": DTYPES["uchar"], "ENUM": DTYPES["int"]}
    return others.get(kind(c_type), DTYPES.get(type_name(c_type)))


def _member_name(field: cindex.Cursor, place: int) -> str:
    """A struct or a union inside another may have none."""
    return field.spelling if field.spelling.isidentifier() else f"_{place}"


def is_array(c_type: cindex.Type) -> bool:
    return kind(c_type) in ("CONSTANTARRAY", "INCOMPLETEARRAY")


def pointee(c_type: cindex.Type) -> cindex.Type | None:
    """What a pointer leads to. libclang shows a parameter written `x[]` as an array."""
    if kind(c_type) == "POINTER":
        return c_type.get_pointee()
    return c_type.element_type if is_array(c_type) else None


def target_space(c_type: cindex.Type) -> str | None:
    """The address space that a pointer leads into, or None for another type."""
    if kind(c_type) == "POINTER":
        return address_space(c_type.get_pointee())
    return address_space(c_type) if is_array(c_type) else None


def swizzle(lanes: list[int | None], letters: str) -> list[int | None]:
    """Which of `lanes` a selection such as xz, s01 or hi names. None is a 3-vector's fourth."""
    if len(lanes) == 3:
        lanes = [*lanes, None]
    half = len(lanes) // 2
    halves = {"lo": lanes[:half], "hi": lanes[half:], "even": lanes[::2], "odd": lanes[1::2]}
    if letters in halves:
        return halves[letters]
    if letters[0] in "sS":
        return [lanes[int(digit, 16)] for digit in letters[1:]]
    return [lanes["xyzwrgba".index(letter) % 4] for letter in letters]
