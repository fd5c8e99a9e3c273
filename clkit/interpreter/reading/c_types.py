"""libclang's types as the interpreter's."""

import re

import numpy as np
from clang import cindex

from clkit.interpreter.reading import cursors
from clkit.interpreter.tree import CType, Field
from clkit.layouts.pixels import KINDS
from clkit.source.numeric_types import DTYPES
from clkit.source.parsing import address_space

_NUMBERS = {name.upper(): dtype for name, dtype in DTYPES.items()}
_NUMBERS |= {"CHAR_S": DTYPES["char"], "SCHAR": DTYPES["char"], "OCLEVENT": DTYPES["long"]}
_NUMBERS["BOOL"] = np.dtype(bool)
_BYTE, _ADDRESS = np.dtype("uint8"), np.dtype("int64")


class Types:
    """Converts each type of one program once."""

    def __init__(self) -> None:
        self._known: dict[int, CType] = {}

    def of(self, written: cindex.Type) -> CType:
        return self._known.get(written.data[0]) or self._convert(written)

    def of_parameter(self, written: cindex.Type) -> CType:
        """A parameter that is written as an array is a pointer."""
        c_type = self.of(written)
        if c_type.kind != "array":
            return c_type
        return CType("pointer", c_type.name, _ADDRESS, 8, 8, element=c_type.element)

    def _convert(self, written: cindex.Type) -> CType:
        real = written.get_canonical()
        name = re.sub(
            r"__private ?|__(?=global|local|constant|read_|write_)", "", written.spelling
        ).strip()
        name = re.sub(r"^((?:const |volatile )+)(global |local |constant )", r"\2\1", name)
        c_type = self._known[written.data[0]] = CType("opaque", name, _BYTE, 1, 1)
        kind = cursors.kind(real)
        if kind == "INVALID":
            return c_type
        c_type.space = address_space(real)
        # A typedef may ask for another alignment than its type has.
        c_type.size, c_type.alignment = max(real.get_size(), 1), max(written.get_align(), 1)
        if kind in ("ENUM", "ATOMIC"):
            real = (
                real.get_declaration().enum_type if kind == "ENUM" else cursors.inside_atomic(real)
            )
            kind = cursors.kind(real.get_canonical())

        if kind in _NUMBERS:
            c_type.kind, c_type.dtype = "scalar", _NUMBERS[kind]
        elif (opaque := real.spelling.split()[-1]) in KINDS:
            c_type.kind, c_type.dtype, c_type.image = "image", _ADDRESS, opaque
            c_type.is_read_only = "read_only" in real.spelling
        elif opaque == "sampler_t":
            c_type.kind, c_type.dtype = "sampler", _ADDRESS
        elif kind == "VOID":
            c_type.kind = "void"
        elif kind == "POINTER":
            c_type.kind, c_type.dtype = "pointer", _ADDRESS
            c_type.element = self.of(_under_typedefs(written).get_pointee())
        elif kind in ("EXTVECTOR", "VECTOR"):
            c_type.element, c_type.length = self.of(real.element_type), real.element_count
            c_type.kind, c_type.dtype = "vector", c_type.element.dtype
        elif kind in ("CONSTANTARRAY", "INCOMPLETEARRAY"):
            c_type.kind, c_type.length = "array", max(real.get_array_size(), 0)
            c_type.element = self._within(_under_typedefs(written).element_type, c_type.space)
        elif kind == "RECORD":
            c_type.kind = (
                "union" if cursors.kind(real.get_declaration()) == "UNION_DECL" else "struct"
            )
            c_type.fields = tuple(
                Field(_name(member), member.get_field_offsetof() // 8, self.of(member.type))
                for member in real.get_fields()
            )
        return c_type

    def _within(self, element: cindex.Type, space: str) -> CType:
        """Clang may put the address space on the array and not on its elements."""
        c_type = self.of(element)
        if c_type.space != space:
            known, self._known = self._known, {}
            c_type, self._known = self.of(element), known
            c_type.space = space
        return c_type


def _name(member: cindex.Cursor) -> str:
    return member.spelling if member.spelling.isidentifier() else ""


def _under_typedefs(written: cindex.Type) -> cindex.Type:
    while cursors.kind(declaration := written.get_declaration()) == "TYPEDEF_DECL":
        written = declaration.underlying_typedef_type
    is_plain = cursors.kind(written) in ("POINTER", "CONSTANTARRAY", "INCOMPLETEARRAY")
    return written if is_plain else written.get_canonical()
