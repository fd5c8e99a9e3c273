"""What a kernel's parameters really are, after macros, conditionals and typedefs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from clkit.errors import BuildError, Unsupported
from clkit.layouts.pixels import KINDS
from clkit.source.messages import joined, quote
from clkit.source.text import Program

if TYPE_CHECKING:
    from clang import cindex

_BYTE = np.dtype("uint8")
_TYPE_REF = 43  # By number, since the Python bindings cannot name every kind of cursor.
# Later versions of OpenCL C have these, which are stored as the plain types are.
_ATOMICS = "".join(
    f"typedef {name} atomic_{name};" for name in ("int", "uint", "long", "ulong", "float", "double")
)
# They also allow read_write, and variables outside functions. The driver has accepted those.
_LATER = re.compile("write'|must reside in constant address space")


@dataclass(frozen=True)
class Parameter:
    """One parameter. For a pointer, `dtype`, `lanes` and `const` describe what it points to."""

    name: str
    declaration: str
    space: str  # global, constant or local for a pointer; private for a value; image; sampler
    dtype: np.dtype  # a structured dtype for a struct
    lanes: int
    const: bool
    image: str = ""  # an image's type, such as image2d_t. One that is read_only is `const`.


@lru_cache(maxsize=64)
def signature(program: Program, entry: str, extensions: Iterable[str]) -> tuple[Parameter, ...]:
    from clang import cindex

    from clkit.source.parsing import header, parse

    unit = parse(
        program.text,
        extensions,
        bodies=False,
        prelude=_ATOMICS + "\n" + header("interpreter/language.h"),
    )
    declarations = [
        cursor
        for cursor in unit.cursor.get_children()
        if cursor.kind == cindex.CursorKind.FUNCTION_DECL and cursor.spelling == entry
    ]
    if not declarations:
        raise BuildError(f"Cannot read the signature of {entry}: libclang finds no such function.")
    # A prototype may leave the names out; the definition follows it.
    function = declarations[-1]
    # Clang carries on past a type that it cannot read, taking it for int.
    lines = _lines_behind(function, set())
    for problem in unit.diagnostics:
        is_error = problem.severity >= cindex.Diagnostic.Error
        if is_error and problem.location.line in lines and not _LATER.search(problem.spelling):
            where = quote(program.origin(problem.location.line), problem.spelling)
            raise BuildError(joined(f"Cannot read the signature of {entry}.", where))
    return tuple(_parameter(entry, cursor) for cursor in function.get_arguments())


def _lines_behind(declaration: "cindex.Cursor", seen: set[int]) -> set[int]:
    """The lines of a declaration, and of the typedefs and structs that it rests on."""
    from clkit.source.parsing import FILE_NAME

    if declaration.hash in seen or str(declaration.location.file) != FILE_NAME:
        return set()
    seen.add(declaration.hash)
    lines = set(range(declaration.extent.start.line, declaration.extent.end.line + 1))
    for cursor in declaration.walk_preorder():
        if cursor._kind_id == _TYPE_REF:
            lines |= _lines_behind(cursor.referenced, seen)
    return lines


def _parameter(entry: str, cursor: "cindex.Cursor") -> Parameter:
    from clkit.source import c_types

    spelling = cursor.type.spelling.replace("__private", "")
    spelling = re.sub(r"__(global|local|constant|read_|write_)", r"\1", " ".join(spelling.split()))
    declaration = f"{spelling}{'' if spelling.endswith('*') else ' '}{cursor.spelling}"
    target = cursor.type.get_canonical()
    is_const, opaque = "write" not in target.spelling, target.spelling.split()[-1]
    if opaque in KINDS:
        return Parameter(cursor.spelling, declaration, "image", _BYTE, 1, is_const, opaque)
    if opaque == "sampler_t":
        return Parameter(cursor.spelling, declaration, "sampler", _BYTE, 1, True)
    space = c_types.target_space(target) or "private"
    target = target.get_pointee() if c_types.kind(target) == "POINTER" else target
    const = target.is_const_qualified() or space == "constant"
    while c_types.is_array(target):
        target = target.element_type
    lanes = 1
    if c_types.kind(target) == "EXTVECTOR":
        target, lanes = target.element_type, target.element_count
    if (dtype := c_types.dtype_of(target)) is None:
        raise Unsupported(
            f"{entry} takes `{declaration}`. clkit passes buffers, numbers, structs, samplers "
            "and colour images, but no pipes, queues or depth images: use a global pointer."
        )
    return Parameter(cursor.spelling, declaration, space, dtype, lanes, const)
