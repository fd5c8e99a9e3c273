"""Assemble the tensor-core kernels for every NVIDIA generation, with no card.

    python scripts/assemble_ptx.py

It needs clang and CUDA 13's ptxas on PATH. Clang stands in for the driver's own front end, so this
shows that the instructions exist for a card and that the kernel fits it, and not that it runs.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from clkit import ops
from clkit.ops.gpu import nvidia
from clkit.runtime.devices.device import INTERPRETER, NVIDIA, Device
from clkit.runtime.plan import Launch

CAPABILITIES = (7, 5), (8, 0), (8, 6), (8, 9), (9, 0), (10, 0), (12, 0)
ENTRIES = "matmul_gpu_pipelined", "linear_gpu_tensor_rows", "attention_gpu_tiles"
CALLS: list[tuple[Any, dict[str, int]]] = [
    (ops.matmul, {"rows": 2048, "columns": 2048, "depth": 512}),
    (ops.matmul, {"rows": 300, "columns": 301, "depth": 303}),
    (ops.linear, {"batch": 32, "inputs": 4096, "neurons": 256}),
    (ops.linear, {"batch": 8, "inputs": 4096, "neurons": 256}),
    (ops.conv2d, {"batch": 8, "channels": 64, "filters": 128, "height": 56, "width": 56}),
    *((ops.attention, {"queries": 512, "keys": 512, "size": size}) for size in (20, 64, 128, 256)),
]
# The built-in functions that the kernels call, which the driver's library would supply.
BUILT_INS = """
#define asm __asm__
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define get_local_id(d) ((size_t)__nvvm_read_ptx_sreg_tid_x())
#define get_group_id(d) ((size_t)__nvvm_read_ptx_sreg_ctaid_x())
#define get_num_groups(d) \\
    ((size_t)((d) ? __nvvm_read_ptx_sreg_nctaid_y() : __nvvm_read_ptx_sreg_nctaid_x()))
#define barrier(flags) __syncthreads()
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define fmax __builtin_elementwise_max
#define vload2(i, p) (float2)((p)[0], (p)[1])
#define vload_half(i, p) (float)(p)[i]
#define vstore_half(v, i, p) (p)[i] = (half)(v)
#define vstorea_half2(v, i, p) ((p)[0] = (half)(v).x, (p)[1] = (half)(v).y)
"""


def launches(card: Device) -> Iterator[Launch]:
    for op, sizes in CALLS:
        for dtype in "float16", "float32":
            problem = op._problem(**op.example(0, dtype, **sizes))
            problem.allows_tf32 = dtype == "float32"
            plan = op.variants["tuned"]._planner(problem, card)
            yield from (one for one in plan.launches if one.entry in ENTRIES)


def assemble(launch: Launch, target: str) -> str:
    """ptxas's report. A failure raises."""
    clang = "clang -x cl -cl-std=CL1.2 -target nvptx64-nvidia-nvcl -march=sm_75 -O3 -w -S -o - -"
    clang += " -Xclang -cl-ext=+cl_khr_fp16"
    text = BUILT_INS + launch._program.text
    ptx = subprocess.check_output(clang.split(), input=text, text=True)
    ptx = re.sub(r"\.version \S+\s+\.target .*", f".version 8.8\n.target {target}", ptx)
    limit = [option.replace("-cl-nv", "-") for option in launch.options]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "kernel.ptx").write_text(ptx.replace("\t.target sm_90a\n", ""))
        command = ["ptxas", "-v", f"-arch={target}", *limit, "kernel.ptx"]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{target}: {dict(launch.defines)}\n{done.stderr}")
    return ", ".join(
        re.findall(r"\d+ (?:registers|bytes smem|bytes spill stores)|\(C\d+\).*", done.stderr)
    )


def main() -> None:
    gpu = replace(INTERPRETER, kind="gpu", compute_units=40, local_memory=48 * 1024)
    for major, minor in CAPABILITIES:
        card = replace(gpu, _compute_capability=(major, minor), _address=(NVIDIA, "", 0))
        target = f"sm_{major}{minor}" + "a" * (nvidia.generation(card) == 90)
        for launch in launches(card):
            kind = "TF32" if launch.defines.get("TF32") else "float16"
            print(f"{target} {launch.entry} {kind}: {assemble(launch, target)}")


if __name__ == "__main__":
    main()
