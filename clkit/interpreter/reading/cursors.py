"""What libclang knows and its Python bindings do not tell.

Three facts have no function in libclang at all: which kind an "unexposed" expression is, which
components a swizzle names, and which parts of a `for` are there. Inside a macro the text cannot
tell either, so they are read from Clang's own nodes. `learn_classes` first proves that on samples.
"""

import ctypes
from functools import cache
from typing import Any

from clang import cindex

from clkit.errors import Unsupported

# One statement for each name in _CLASSES.
SAMPLES = """
void clkit_samples(int2 v) {
    v.yx; __builtin_astype(v, long); __builtin_shufflevector(v, v, 0, 1); v.x ?: 1;
    __builtin_choose_expr(1, v, v);
    for (; v.x; ) ;
}"""
_CLASSES = ("swizzle", "reinterpret", "shuffle", "otherwise", "chosen")
_SELECTOR_AT = 32  # bytes into a swizzle's node
_FOR_PARTS_AT = (8, 24, 32, 40)  # the start, the condition, the increment and the body
_INTEGER, _FLOAT = 1, 2
_TERSE_OUTPUT = 17

_POINTER, _CURSOR = ctypes.c_void_p, cindex.Cursor
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "getCursorBinaryOperatorKind": (ctypes.c_int, _CURSOR),
    "getCursorUnaryOperatorKind": (ctypes.c_int, _CURSOR),
    "Cursor_Evaluate": (_POINTER, _CURSOR),
    "EvalResult_getKind": (ctypes.c_int, _POINTER),
    "EvalResult_getAsLongLong": (ctypes.c_longlong, _POINTER),
    "EvalResult_getAsDouble": (ctypes.c_double, _POINTER),
    "EvalResult_dispose": (None, _POINTER),
    "Cursor_getVarDeclInitializer": (_CURSOR, _CURSOR),
    "Type_getValueType": (cindex.Type, cindex.Type),
    "getCursorPrintingPolicy": (_POINTER, _CURSOR),
    "PrintingPolicy_setProperty": (None, _POINTER, ctypes.c_int, ctypes.c_uint),
    "PrintingPolicy_dispose": (None, _POINTER),
    "getCursorPrettyPrinted": (cindex._CXString, _CURSOR, _POINTER),
}
_BINARY = (
    ". . . * / % + - << >> <=> < > <= >= == != & ^ | && || = *= /= %= += -= <<= >>= &= ^= |= ,"
)
_UNARY = ". after++ after-- ++ -- & * + - ~ ! __real __imag __extension__"


@cache
def _function(name: str) -> Any:
    function = cindex.conf.lib[f"clang_{name}"]
    function.restype, *arguments = _SIGNATURES[name]
    function.argtypes = arguments
    return function


def kind(thing: cindex.Cursor | cindex.Type) -> str:
    try:
        return thing.kind.name
    except ValueError:  # The bindings lag behind the library.
        return "HALF" if isinstance(thing, cindex.Type) and thing._kind_id == 31 else "UNKNOWN"


def binary_operator(cursor: cindex.Cursor) -> str:
    return _BINARY.split()[_function("getCursorBinaryOperatorKind")(cursor)]


def unary_operator(cursor: cindex.Cursor) -> str:
    return _UNARY.split()[_function("getCursorUnaryOperatorKind")(cursor)]


def constant(cursor: cindex.Cursor) -> int | float | None:
    result = _function("Cursor_Evaluate")(cursor)
    if not result:
        return None
    getters = {_INTEGER: "EvalResult_getAsLongLong", _FLOAT: "EvalResult_getAsDouble"}
    getter = getters.get(_function("EvalResult_getKind")(result))
    value = _function(getter)(result) if getter else None
    _function("EvalResult_dispose")(result)
    return value


def definition(variable: cindex.Cursor) -> cindex.Cursor | None:
    """Outside a function, `int n;` defines a zero, though libclang calls it no definition."""
    if (found := variable.get_definition()) is not None:
        return found
    outside = variable.translation_unit.cursor.get_children()
    same = (c for c in outside if c.canonical == variable.canonical)
    return next((c for c in same if c.storage_class != cindex.StorageClass.EXTERN), None)


def initialiser(variable: cindex.Cursor) -> cindex.Cursor | None:
    found = _function("Cursor_getVarDeclInitializer")(variable)
    found._tu = variable._tu
    return None if kind(found) == "INVALID_FILE" else found


def inside_atomic(c_type: cindex.Type) -> cindex.Type:
    inner = _function("Type_getValueType")(c_type)
    inner._tu = c_type._tu
    return inner


def heading(declaration: cindex.Cursor) -> str:
    """A declaration as Clang prints it: no body and no macros, but its attributes."""
    policy = _function("getCursorPrintingPolicy")(declaration)
    _function("PrintingPolicy_setProperty")(policy, _TERSE_OUTPUT, 1)
    text = cindex._CXString.from_result(_function("getCursorPrettyPrinted")(declaration, policy))
    _function("PrintingPolicy_dispose")(policy)
    return text


def token_at(cursor: cindex.Cursor, location: cindex.SourceLocation) -> str:
    """The token as it was spelled, even in a macro's definition."""
    extent = cindex.SourceRange.from_locations(location, location)
    return next((token.spelling for token in cursor._tu.get_tokens(extent=extent)), "")


def node_class(cursor: cindex.Cursor) -> int:
    return ctypes.c_uint8.from_address(cursor.data[1]).value


def selector(swizzle: cindex.Cursor) -> str:
    location = cindex.SourceLocation.from_buffer_copy(swizzle.location)
    location.int_data = ctypes.c_uint32.from_address(swizzle.data[1] + _SELECTOR_AT).value
    return token_at(swizzle, location)


def for_parts(loop: cindex.Cursor) -> list[cindex.Cursor | None]:
    children = {child.data[1]: child for child in loop.get_children()}
    return [children.get(_POINTER.from_address(loop.data[1] + at).value) for at in _FOR_PARTS_AT]


def learn_classes(samples: cindex.Cursor) -> dict[int, str]:
    *expressions, loop = list(samples.get_children())[-1].get_children()
    # As a statement, a swizzle is inside the conversion that reads it.
    expressions[0] = next(expressions[0].get_children())
    expressions[-1] = next(expressions[-1].get_children())
    classes = dict(zip(map(node_class, expressions), _CLASSES, strict=True))
    present = [part is not None for part in for_parts(loop)]
    as_expected = len(classes) == len(_CLASSES) and present == [False, True, False, True]
    if not as_expected or selector(expressions[0]) != "yx":
        raise Unsupported(
            "clkit cannot read this libclang's trees. Run: pip install libclang==18.1.1"
        )
    return classes
