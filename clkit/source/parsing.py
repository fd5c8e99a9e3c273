"""Parse OpenCL C with libclang, which unlike a driver sees through typedefs."""

import ctypes
from collections.abc import Iterable
from functools import cache

from clang import cindex

from clkit._folders import shipped_folder
from clkit.errors import BuildError
from clkit.source.numeric_types import DTYPES, WIDTHS

FILE_NAME = "program.cl"

_ADDRESS_SPACES = {1: "global", 2: "local", 3: "constant"}

# What Clang's own OpenCL header would declare; the libclang wheel comes without it.
PRELUDE = "\n".join(
    [
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        "#define __opencl_c_named_address_space_builtins 1",
        "#define __opencl_subgroup_builtins 1",
        *(f"typedef unsigned {name} u{name};" for name in ("char", "short", "int", "long")),
        "typedef ulong size_t, uintptr_t; typedef long ptrdiff_t, intptr_t;",
        "typedef uint cl_mem_fence_flags;",
        *(f"#define {prefix}kernel_exec(size, type) __kernel" for prefix in ("", "__")),
        *(
            f"typedef {name} {name}{lanes} __attribute__((ext_vector_type({lanes})));"
            for name in DTYPES
            for lanes in WIDTHS[1:]
        ),
        "",
    ]
)
# Extensions that Clang assumes of its target, whatever the real device has.
ASSUMED = ("cl_khr_fp16", "cl_khr_fp64", "cl_intel_subgroups", "cl_khr_subgroups")


def parse(
    text: str, extensions: Iterable[str], *, bodies: bool = True, prelude: str = ""
) -> cindex.TranslationUnit:
    """Parse `text` as a device with these extensions would. Offsets and lines are `text`'s own."""
    macros = [f"#undef {name}" for name in ASSUMED]
    macros += [f"#undef {name}\n#define {name} 1" for name in extensions]
    header = PRELUDE + "\n".join([*macros, "#define __OPENCL_VERSION__ 120", prelude])
    arguments = "-x cl -cl-std=CL1.2 -target spir64 -cl-no-stdinc -ferror-limit=0"
    arguments += " -Xclang -fdeclare-opencl-builtins -include /prelude.h"
    try:
        return cindex.Index.create().parse(
            FILE_NAME,
            args=arguments.split(),
            unsaved_files=[(FILE_NAME, text), ("/prelude.h", header)],
            options=0 if bodies else cindex.TranslationUnit.PARSE_SKIP_FUNCTION_BODIES,
        )
    except cindex.TranslationUnitLoadError as error:
        raise BuildError(f"libclang could not read the source: {error}") from None


@cache
def header(name: str) -> str:
    """A file under kernels/, for a prelude."""
    return (shipped_folder("kernels") / name).read_text("utf-8")


def address_space(clang_type: cindex.Type) -> str:
    """One of global, local, constant and private."""
    return _ADDRESS_SPACES.get(_get_address_space()(clang_type), "private")


@cache
def _get_address_space() -> "ctypes._NamedFuncPointer":
    function = cindex.conf.lib.clang_getAddressSpace
    function.argtypes, function.restype = [cindex.Type], ctypes.c_uint
    return function
