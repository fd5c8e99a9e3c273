"""Which of a folder's production kernels build and trace: `python scripts/survey_corpus.py CORPUS`.

CORPUS has a folder of .cl files for each project, named as its preset: ggml, mace, mnn.

A file is "traced" if every kernel in it builds on the current device, and has launches on the
interpreter that run to their end, stay within their arrays, store a result, and together reach half
of its statements. It is "refused" if an error names the line that stands in the way.

The arguments are invented, and each launch is one work-group. So this shows that clkit can follow
the code, and not that the results are right: tests/vendor/corpus shows that, for some.
"""

import argparse
import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import clkit
from clkit._display import text_table
from clkit.source import Source
from clkit.source.lexing import blank_comments
from clkit.source.signatures import Parameter
from clkit.vendor.port import Port
from clkit.vendor.stand_ins.needs import reached
from clkit.vendor.stand_ins.rewriting import parsed

WANTED = 0.95  # of the files
LEAST_REACHED = 0.5  # of each kernel's statements
GPUS = {"ggml": ("ggml", "ggml-adreno")}

# What a host adds for one operation, by a pattern for the file's name.
OPTIONS = {
    "ggml/flash_attn.*": "-DDK=64 -DDV=64 -DBLOCK_M=64 -DBLOCK_N=64",
    "ggml/gemv_noshuffle.*_spec": "-DLINE_STRIDE_A=64 -DBLOCK_STRIDE_A=512",
    "mace/.*": "-DBIAS -DUSE_RELU",
    "mace/addn": "-DINPUT_NUM=4",
    "mace/depthwise_conv2d": "-DSTRIDE=1",
    "mace/mvnorm": "-DACROSS_CHANNELS",
    "mace/space_to_depth": "-DDEPTH3",
    "mnn/.*": "-DBIAS -DRELU",
    "mnn/(?:group|layer)norm.*|mnn/reduction": "-DLOCAL_SIZE=64 -DGAMMA_BETA",
    "mnn/argmax_buf": "-DARGMAX -DARGMAX_LOCAL_SIZE=64",
    "mnn/binary.*": "-DOPERATOR=in0+in1",
    "mnn/depthwise_conv2d_subgroup_buf": "-DFILTER_WIDTH=3 -DFILTER_HEIGHT=3 -DSTRIDE_WIDTH=1 "
    "-DSTRIDE_HEIGHT=1 -DDILATION_WIDTH=1 -DDILATION_HEIGHT=1",
    "mnn/gemm_int": "-DQUANT_BIT=8",
    "mnn/glmem_convert": "-DSHARED_TO_CL -DCL_TO_SHARED",
    "mnn/matmul_local_buf": "-DOPWM=64 -DOPWN=128 -DCPWK=8 -DOPTM=4 -DOPTN=8",
    "mnn/pooling_subgroup_buf": "-DKERNEL_X=2 -DKERNEL_Y=2 -DSTRIDE_X=2 -DSTRIDE_Y=2 "
    "-DINPUT_LINE_SIZE=16",
    "mnn/reduction.*": "-DOPERATE(a,b)=(a+b) -DVALUE=0 -DREDUCT_LOCAL_SIZE=64",
    "mnn/shared_gather_buf": "-DUSE_LOW_BIT_WEIGHT_INT8",
    "mnn/s(?:oftmax|elf_attention)_buf": "-DSOFTMAX_LOCAL_SIZE=64",
    "mnn/strassen_binary_buf": "-DVEC_H=4",
    "mnn/unary.*": "-DOPERATOR=fabs(convert_float4(in))",
}
# No one build of these has all their kernels.
ALTERNATIVES = {"buffer_convert_quant": ("-DUSE_LOW_BIT_WEIGHT_INT4", "-DUSE_LOW_BIT_WEIGHT_INT8")}

# Each try is one work-group of this shape, with this number for every length.
TRIES = (
    ((64, 1, 1), 16),
    ((64, 4, 1), 256),
    ((16, 16, 1), 7),
    ((16, 16, 1), 32),
    ((128, 1, 1), 64),
    ((1, 16, 1), 2),
    ((1, 1, 1), 1),
)
BYTES = 2**22  # of each array
ACCESSES = 1_000_000
_ZERO = re.compile(
    r"(?i).*offset(?!stride).*|off_.*|.*_index|(?:\w+put_)?pad(?:ding)?(?:_.*|[xy])|[lr]p\d"
)
_ONE = re.compile(r"(?i)r[23]|.*(?:dilation|stride_[hw]$|stride_shape|batch$).*|ne[01]?[23]")
_WINDOW = re.compile(r"(?:kernel|filter|weights|pooling_size)_(?:[hw]|height|width|shape)")
_PLACE = re.compile(r"\.(?:cl|h):\d+|  lines? \d")


@dataclass
class Outcome:
    """For one file, over all its kernels and GPUs. Statements are known by their lines."""

    kernels: set[str] = field(default_factory=set)
    problems: dict[str, str] = field(default_factory=dict)  # by kernel, or "" for the file
    statements: set[int] = field(default_factory=set)
    executed: set[int] = field(default_factory=set)

    @property
    def traced(self) -> int:
        return 0 if "" in self.problems else len(self.kernels - self.problems.keys())

    @property
    def verdict(self) -> str:
        if not self.problems:
            return "traced"
        is_explained = all(map(_PLACE.search, self.problems.values()))
        return "refused" if is_explained else "not traced"


def survey(path: Path, half: bool) -> Outcome:
    project, outcome = path.parent.name, Outcome()
    given = (text for name, text in OPTIONS.items() if re.fullmatch(name, f"{project}/{path.stem}"))
    options = " ".join([*given, "-DMNN_SUPPORT_FP16" * half])
    source = Source.from_file(path)
    written = set(re.findall(r"kernel\b[^;{}]*?\bvoid\s+(\w+)", blank_comments(source.text)))
    # Only a file that asks which GPU it is on is built as both.
    vendors = GPUS.get(project, (project,))[: 2 if "ADRENO_GPU" in source.text else 1]
    for vendor, choice in product(vendors, ALTERNATIVES.get(path.stem, [""])):
        try:
            kernels = clkit.Kernel._all(source, vendor=vendor, options=f"{options} {choice}")
        except clkit.Error as error:
            return Outcome(written, {"": f"as {vendor}: {error}"})
        for kernel in kernels:
            outcome.kernels.add(kernel.name)
            if problem := follow(kernel, outcome):
                outcome.problems[kernel.name] = f"as {vendor}: {problem}"
    for name in written - outcome.kernels:
        outcome.kernels.add(name)
        outcome.problems[name] = "these defines switch it off"
    return outcome


def follow(kernel: clkit.Kernel, outcome: Outcome) -> str:
    """Trace launches until they have reached every statement. Returns why none was any good."""
    problems, executed, statements = [], set[int](), set[int]()
    for group, length in TRIES:
        try:
            arguments = [invented(p, length, pixel_type(kernel, p)) for p in kernel.parameters]
            plan = kernel.plan(
                *arguments, global_size=group, local_size=group, device="interpreter"
            )
            trace = clkit.trace(plan, limit=ACCESSES, timeout=20)
        except clkit.Error as error:
            problems.append(str(error))
            continue
        problems.append(flaw(trace))
        if not problems[-1]:
            source = plan.launches[0].source
            statements = statements or set(statement_lines(plan))
            executed |= {row.line for row in trace.activity() if row.file == source.name}
            if statements <= executed:
                break
    outcome.statements |= statements
    outcome.executed |= executed & statements
    if "" not in problems:
        return Counter(problems).most_common(1)[0][0]
    is_enough = len(executed & statements) >= LEAST_REACHED * len(statements)
    return "" if is_enough else "the invented launches reached too few of its statements"


def flaw(trace: clkit.tracing.Trace) -> str:
    """Other findings are let pass: invented sizes make work-items share their outputs, say."""
    for finding in trace.findings:
        if finding.kind in ("out-of-bounds", "barrier-divergence"):
            return f"no invented launch fits it ({finding.kind} at line {finding.line})"
    stores = trace.accesses[trace.accesses["write"] & trace.accesses["executed"]]
    return "" if (stores["space"] != "local").any() else "no invented launch stored a result"


def invented(parameter: Parameter, length: int, pixels: str) -> Any:
    name, dtype = parameter.name, parameter.dtype
    if parameter.space == "local":
        return clkit.Local(dtype, 4096)
    if parameter.image:
        shape = (2**16, 4) if "1d" in parameter.image else (512, 1024, 4)
        return clkit.Image(np.ones(shape, pixels))
    if parameter.space != "private":
        # Integers may be indices or counts. Bytes may be anything, and zeros are safe as each.
        pattern = [0] if dtype.itemsize == 1 else [1, 0]
        return np.tile(np.array(pattern, dtype), BYTES // dtype.itemsize // len(pattern))
    number = length
    if _ZERO.fullmatch(name):
        number = 0
    elif dtype.kind == "f" or dtype.itemsize == 1 or _ONE.fullmatch(name):
        number = 1
    elif re.search(r"nb\d", name):  # a stride in bytes
        number = 64
    elif _WINDOW.match(name):
        number = 3
    if parameter.lanes == 4 and "shape" in name:  # It starts with the batch.
        return [1, length, length, length]
    return number if parameter.lanes == 1 else [number] * parameter.lanes


def pixel_type(kernel: clkit.Kernel, image: Parameter) -> str:
    """An image holds floats, unless the source reads or writes it as integers."""
    use = re.search(rf"_image(u?)i\s*\(\s*{image.name}\b", kernel.source)
    return f"{use[1]}int32" if use else "float32"


def statement_lines(plan: clkit.Plan) -> Iterator[int]:
    """Where the kernel, and the functions in its file that it calls, assign, call or return."""
    launch = plan.launches[0]
    assert isinstance(launch.source, Port)
    program = launch.source.translation(launch.defines).declared
    kernel = next(f for f in parsed(program).functions.values() if f.name == launch.entry)
    for node in (node for function in reached(kernel) for node in function.descendants()):
        for child in node.children if node.kind == "COMPOUND_STMT" else ():
            line = program.origin(child.line)
            is_simple = child.kind.endswith(("_OPERATOR", "_EXPR", "RETURN_STMT"))
            if is_simple and line.file == launch.source.name:
                yield line.number


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("words", nargs="*", help="survey only the files whose paths hold one")
    parser.add_argument("--half", action="store_true", help="build MNN's for float16")
    asked = parser.parse_intermixed_args()
    paths = {f"{p.parent.name}/{p.name}": p for p in sorted(asked.corpus.glob("*/*.cl"))}
    paths = {n: p for n, p in paths.items() if any(word in n for word in asked.words or [""])}
    if not paths:
        parser.error(f"{asked.corpus} has no such files as ggml/NAME.cl")
    warnings.simplefilter("ignore", clkit.BuildWarning)

    outcomes = {}
    for name, path in paths.items():
        outcomes[name] = one = survey(path, asked.half)
        reach = f"{len(one.executed)} of {len(one.statements)} statements"
        print(f"{name:44}{one.verdict:12}{one.traced} of {len(one.kernels)} kernels, {reach}")
        for kernel, problem in one.problems.items():
            print(f"  {kernel} {problem}".replace("\n", "\n    "), flush=True)

    groups = {name.partition("/")[0]: list[Outcome]() for name in outcomes}
    for name, one in outcomes.items():
        groups[name.partition("/")[0]].append(one)
    rows = [_summary(name, some) for name, some in {**groups, "all": [*outcomes.values()]}.items()]
    heading = ["", "files", "traced", "refused", "neither", "kernels traced", "statements reached"]
    print(f"\nBuilt on {clkit.current_device()}.\n{text_table(heading, rows)}")
    verdicts = Counter(one.verdict for one in outcomes.values())
    return int(verdicts["traced"] < WANTED * len(outcomes) or verdicts["not traced"] > 0)


def _summary(name: str, outcomes: list[Outcome]) -> list[object]:
    verdicts = Counter(one.verdict for one in outcomes)
    kernels = sum(len(one.kernels) for one in outcomes)
    traced = sum(one.traced for one in outcomes)
    statements = sum(len(one.statements) for one in outcomes)
    reach = sum(len(one.executed) for one in outcomes) / max(statements, 1)
    counts = (verdicts[verdict] for verdict in ("traced", "refused", "not traced"))
    return [name, len(outcomes), *counts, f"{traced} of {kernels}", f"{reach:.0%}"]


if __name__ == "__main__":
    sys.exit(main())
