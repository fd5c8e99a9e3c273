"""Give libclang a program as a driver would, and find the kernels and the errors in it."""

import re
import shlex
from functools import cache, lru_cache

from clang import cindex

from clkit.errors import BuildError
from clkit.interpreter.reading import cursors
from clkit.interpreter.reading.nodes import Reader
from clkit.interpreter.tree import Function, Refusal
from clkit.source.lexing import blank_comments
from clkit.source.macros import refuse_huge_expansion
from clkit.source.messages import compiler_messages, explain_failure
from clkit.source.numeric_types import DTYPES, WIDTHS
from clkit.source.parsing import ASSUMED, FILE_NAME, PRELUDE, header
from clkit.source.text import Program

_PRELUDE_FILE = "/prelude.h"
_TYPES = [name + width for name in DTYPES for width in WIDTHS]
_TYPES += ["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"]
_FEATURES = (
    "__opencl_c_int64 __opencl_c_images __opencl_c_read_write_images "
    "__opencl_c_work_group_collective_functions __opencl_c_atomic_order_seq_cst "
    "__opencl_c_atomic_scope_device cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative "
    "cl_khr_subgroup_extended_types cl_khr_subgroup_non_uniform_vote cl_khr_subgroup_ballot "
    "cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_clustered_reduce "
    "__opencl_c_integer_dot_product_input_4x8bit __opencl_c_integer_dot_product_input_4x8bit_packed"
)
# OpenCL C 3.0 without these is 1.2 with the names that 2.0 added.
_OPTIONAL = "-__opencl_c_generic_address_space,-__opencl_c_pipes,-__opencl_c_device_enqueue"
_LATER_NAMES = re.compile(
    r"\b(?:work_group_(?:barrier|all|any|broadcast|reduce_\w+|scan_\w+)|get_\w+_linear_id|ctz"
    r"|(?:__)?read_write(?= +image)|get_enqueued_\w+|memory_(?:scope|order)\w*"
    r"|atomic_(?:u?int|u?long|float|double|flag))\b"
)
_VENDORS_NAMES = re.compile(r"intel_sub|_2D2D|_3D3D|shfl|arm_dot|qcom_u?dot8")
_PASSED_ON = re.compile(r"-[DU].+|-w|-Werror|-cl-single-precision-constant|-cl-fast-relaxed-math")
_SHFL = re.compile(
    r'\b(?:asm|__asm__)(?: volatile)? *\("shfl(?:\.sync)?\.(idx|up|down|bfly)\.b32 ([^";]*);"'
    r'((?:\s*[:,]\s*"=?\w" *\(\w+\))+)\)'
)
_CONTRACTION = re.compile(r"\s*#\s*pragma\s+\w+\s+(?:FP_CONTRACT\s+|fp\s+contract\()(\w+)")
_ASSEMBLY = re.compile(r"\basm\b")


class Unit:
    """A parsed program. Its functions are read when they are first asked for."""

    def __init__(self, program: Program, options: tuple[str, ...], extensions: frozenset[str]):
        refuse_huge_expansion(program)
        self.program = program
        text = _SHFL.sub(_shuffle_call, program.text)
        self.uncontracted = _uncontracted_lines(text)
        unit = _parse(text, shlex.split(" ".join(options)), extensions)
        declarations = list(unit.cursor.get_children())
        start = next(n for n, one in enumerate(declarations) if one.spelling == "clkit_samples")
        self._reader = Reader(text, cursors.learn_classes(declarations[start]), _macro_names())
        self._definitions = [
            one
            for one in declarations[start + 1 :]
            if cursors.kind(one) == "FUNCTION_DECL" and one.is_definition()
        ]
        headings = {one.spelling: cursors.heading(one) for one in self._definitions}
        self.kernels = {n: h for n, h in headings.items() if re.search(r"\b(?:__)?kernel\b", h)}
        self.extents = {
            f.extent.start.line: f.extent.end.line for f in self._definitions
        }  # each function's first line, and its last
        self._log, self._is_sound = list[str](), True
        for problem in unit.diagnostics:
            self._judge(problem)

    def check(self) -> list[str]:
        """Fail as a driver's build would, or return the warnings."""
        log = "\n".join(self._log)
        if not self._is_sound:
            raise BuildError(explain_failure(log, self.program))
        return compiler_messages(log, self.program)

    def kernel(self, name: str) -> Function:
        return self._reader.function(next(f for f in self._definitions if f.spelling == name))

    def attribute(self, kernel: str, name: str) -> tuple[int, ...] | None:
        match = re.search(rf"\b{name}\(([\d, ]+)\)", self.kernels[kernel])
        return tuple(map(int, match[1].split(","))) if match else None

    def _judge(self, problem: cindex.Diagnostic) -> None:
        """An error inside a function stops only the kernels that reach it."""
        place, is_error = problem.location, problem.severity >= cindex.Diagnostic.Error
        is_ours = str(place.file) == FILE_NAME
        refusal = Refusal(place.line, f"this line ({problem.spelling})")
        if is_error and _ASSEMBLY.search(problem.spelling):
            refusal = Refusal(place.line, "inline assembly", "Use a version in plain OpenCL C.")
        elif is_error or is_ours:
            self._is_sound &= not is_error
            where = f"{FILE_NAME}:{place.line}:{place.column}: " * is_ours
            self._log.append(f"{where}{'error' if is_error else 'warning'}: {problem.spelling}")
        if is_error:
            spans = ((f, f.extent.start.line, f.extent.end.line) for f in self._definitions)
            around = [f for f, first, last in spans if is_ours and first <= place.line <= last]
            for function in around or self._definitions:
                self._reader.refusals.setdefault(function.spelling, refusal)


@lru_cache(maxsize=64)
def read(program: Program, options: tuple[str, ...], extensions: frozenset[str]) -> Unit:
    return Unit(program, options, extensions)


def _parse(text: str, options: list[str], extensions: frozenset[str]) -> cindex.TranslationUnit:
    joined = re.sub(r"(?:^|(?<=\0))(-[DU])\0", r"\1", "\0".join(options)).split("\0")
    asked = re.search(r"-cl-std=CL(\d)\.(\d)", " ".join(options))
    version = int(f"{asked[1]}{asked[2]}0") if asked else 120
    language = ["-cl-std=CL1.2"]
    if version == 200:
        language = ["-cl-std=CL2.0"]
    elif version > 200 or _LATER_NAMES.search(text):
        language = ["-cl-std=CL3.0", "-Xclang", f"-cl-ext={_OPTIONAL}"]
    versions = {"__OPENCL_C_VERSION__": version, "__OPENCL_VERSION__": max(version, 120)}
    prelude = [
        PRELUDE,
        header("interpreter/language.h"),
        header("interpreter/extensions.h") if _VENDORS_NAMES.search(text) else "",
        header("vendor/stand_ins/half_constants.h") if "cl_khr_fp16" in extensions else "",
        *(f"#define as_{name}(...) __builtin_astype((__VA_ARGS__), {name})" for name in _TYPES),
        "#define asm __asm__",
        *(f"#undef {name}" for name in (*ASSUMED, *versions)),
        *(f"#define {name} {value}" for name, value in versions.items()),
        *(f"#define {name} 1" for name in (*_FEATURES.split(), *extensions, "CLKIT_TRACING")),
        cursors.SAMPLES,
    ]
    arguments = "-x cl -target spir64 -cl-no-stdinc -ferror-limit=0 -Wno-unknown-attributes"
    arguments += f" -Wno-ignored-pragmas -Xclang -fdeclare-opencl-builtins -include {_PRELUDE_FILE}"
    try:
        return cindex.Index.create().parse(
            FILE_NAME,
            args=[*arguments.split(), *language, *filter(_PASSED_ON.fullmatch, joined)],
            unsaved_files=[
                (FILE_NAME, text),
                (_PRELUDE_FILE, "\n".join(["#pragma clang system_header", *prelude])),
            ],
        )
    except cindex.TranslationUnitLoadError as error:
        raise BuildError(f"libclang could not read the source: {error}") from None


def _uncontracted_lines(text: str) -> set[int]:
    """A pragma holds until the next one, or the end of the block that it is in."""
    is_off, lines = [False], set()
    for number, line in enumerate(blank_comments(text, strings=True).split("\n"), 1):
        if pragma := _CONTRACTION.match(line):
            is_off[-1] = pragma[1].lower() == "off"
        if is_off[-1]:
            lines.add(number)
        for brace in re.findall("[{}]", line):
            is_off = is_off + is_off[-1:] if brace == "{" else is_off[:-1] or is_off
    return lines


@cache
def _macro_names() -> frozenset[str]:
    return frozenset(re.findall(r"#define (\w+) ", header("interpreter/language.h")))


def _shuffle_call(assembly: re.Match[str]) -> str:
    """NVIDIA's shuffle between plain variables is the one piece of assembly that can be run."""
    names = re.findall(r"\((\w+)\)", assembly[3])
    operands = dict(zip((f"%{n}" for n in range(len(names))), names, strict=True))
    target, *sources = (operands.get(p.strip(), p.strip()) for p in assembly[2].split(",")[:4])
    return f"{target} = __shfl_{assembly[1]}({', '.join(sources)})" + "\n" * assembly[0].count("\n")
