"""A type in libclang's tree: its name, its dtype, and which bytes hold its value."""

import re
from collections.abc import Iterable

import numpy as np
from clang import cindex

from clkit.source.numeric_types import DTYPES
from clkit.source.parsing import FILE_NAME, address_space

Piece = tuple[int, int]  # first byte, and size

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
                "names": [field.spelling for field in fields],
                "formats": [part(field.type) for field in fields],
                "offsets": [field.get_field_offsetof() // 8 for field in fields],
                "itemsize": max(c_type.get_size(), 1),
            }
        )
    if kind(c_type) in ("CONSTANTARRAY", "EXTVECTOR"):
        return np.dtype((part(c_type.element_type), (c_type.element_count,)))
    others = {"BOOL": np.dtype("bool"), "VOID": DTYPES["uchar"], "ENUM": DTYPES["int"]}
    return others.get(kind(c_type), DTYPES.get(type_name(c_type)))


def is_array(c_type: cindex.Type) -> bool:
    return kind(c_type) in ("CONSTANTARRAY", "INCOMPLETEARRAY")


def pointee(c_type: cindex.Type) -> cindex.Type | None:
    """What a pointer leads to. libclang shows a parameter written `x[]` as an array."""
    if kind(c_type) == "POINTER":
        return c_type.get_pointee()
    return c_type.element_type if is_array(c_type) else None


def as_written(c_type: cindex.Type) -> cindex.Type:
    """The canonical type, unless the program's typedef says more: an alignment, or a vector."""
    canonical, declaration = c_type.get_canonical(), c_type.get_declaration()
    file = declaration.location.file
    if file is None or file.name != FILE_NAME or is_array(canonical):
        return canonical
    says_more = kind(canonical).endswith("VECTOR") or c_type.get_align() != canonical.get_align()
    return c_type if says_more else canonical


def pointee_as_written(pointer: cindex.Type) -> cindex.Type | None:
    """The same for what a pointer leads to. The pointer's own type may be a typedef."""
    while pointer.get_declaration().kind == cindex.CursorKind.TYPEDEF_DECL:
        pointer = pointer.get_declaration().underlying_typedef_type
    target = pointee(pointer) or pointee(pointer.get_canonical())
    return target and as_written(target)


def target_space(c_type: cindex.Type) -> str | None:
    """The address space that a pointer leads into, or None for another type."""
    if kind(c_type) == "POINTER":
        return address_space(c_type.get_pointee())
    return address_space(c_type) if is_array(c_type) else None


def holds_pointer(c_type: cindex.Type) -> bool:
    c_type = c_type.get_canonical()
    if kind(c_type) == "RECORD":
        return any(holds_pointer(field.type) for field in c_type.get_fields())
    return holds_pointer(c_type.element_type) if is_array(c_type) else kind(c_type) == "POINTER"


def pointer_to(c_type: cindex.Type, space: str, name: str = "") -> str | None:
    """The C for a pointer to this type in `space`, or None if the type has no name."""
    volatile = "volatile " * c_type.is_volatile_qualified()
    if is_array(c_type):
        lengths = ""
        while is_array(c_type):
            lengths += f"[{c_type.element_count}]"
            c_type = c_type.element_type
        element = _spelling(c_type)
        return element and f"{element} {volatile}{space} (*{name}){lengths}"
    target = _spelling(c_type)
    return target and f"{target} {volatile}{space} *{name}"


def _spelling(c_type: cindex.Type) -> str | None:
    if kind(c_type) == "POINTER":
        target = c_type.get_pointee()
        text = pointer_to(target, address_space(target))
        return text if text and text.endswith("*") else None
    if kind(c_type) == "EXTVECTOR":
        return type_name(c_type)
    text = " ".join(_QUALIFIER.sub("", c_type.spelling).split())
    return None if "(" in text else text


def pieces(c_type: cindex.Type, start: int = 0) -> list[Piece]:
    """The bytes of a value, without the padding of a struct or of a 3-vector."""
    c_type = c_type.get_canonical()
    if kind(c_type) == "EXTVECTOR":
        return [(start, c_type.element_count * c_type.element_type.get_size())]
    if kind(c_type) == "RECORD":
        fields = ((field.type, field.get_field_offsetof() // 8) for field in c_type.get_fields())
        return merged(piece for member, at in fields for piece in pieces(member, start + at))
    if kind(c_type) == "CONSTANTARRAY":
        inner, step = pieces(c_type.element_type), c_type.element_type.get_size()
        places = range(start, start + c_type.get_size(), step)
        return merged((place + first, size) for place in places for first, size in inner)
    return [(start, c_type.get_size())]


def merged(parts: Iterable[Piece]) -> list[Piece]:
    runs: list[Piece] = []
    for first, size in sorted(parts):
        if runs and first <= sum(runs[-1]):
            runs[-1] = (runs[-1][0], max(runs[-1][1], first + size - runs[-1][0]))
        else:
            runs.append((first, size))
    return runs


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


def array_shape(c_type: cindex.Type) -> tuple[tuple[int, ...], int]:
    """An array's lengths, and the size of its elements."""
    shape = []
    while kind(c_type) == "CONSTANTARRAY":
        shape.append(c_type.element_count)
        c_type = c_type.element_type
    return tuple(shape), c_type.get_size()
