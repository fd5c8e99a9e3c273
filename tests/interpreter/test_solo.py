"""A loop that is written out as Python leaves the memory and the record that lockstep leaves."""

import numpy as np
import pytest
from interpreter import programs
from interpreter.running import plan

import clkit
from clkit import ops
from clkit.interpreter.launching import Execution
from clkit.interpreter.machine import Machine
from clkit.interpreter.record import Record
from clkit.interpreter.solo import running, writing
from clkit.interpreter.stops import Allowance
from clkit.runtime import handover
from clkit.runtime.devices.device import INTERPRETER
from clkit.runtime.devices.selection import using
from clkit.tracing.stages import prepare


def outcome(given, machine):
    stage, record = prepare(given, 0, given.device), Record(10**7)
    memory = handover.initial_memory(given.buffers, ["y"])
    execution = Execution(stage.call, memory, record, Allowance()).run(stage.grid.traced, machine)
    facts = "accesses stored early_reads doubtful_reads statements flops printed"
    return execution, {
        **{name: getattr(record, name) for name in facts.split()},
        "stop": type(execution.stop),
        "used": execution.allowance.used,
        "steps": record.table().tolist(),
        "strays": [(s.node, s.caller, s.slots.tolist(), s.position) for s in record.strays],
        "meetings": [(m.step, m.site) for m in record.meetings],
        "memory": {
            name: [part is None or part.tobytes() for part in parts]
            for name, parts in execution.memory.items()
        },
    }


@pytest.fixture
def compare(monkeypatch):
    monkeypatch.setattr(running, "WARM", 0)
    monkeypatch.setattr(writing, "PAUSE", 4)

    def compare(given):
        execution, got = outcome(given, running.SoloMachine)
        assert got == outcome(given, Machine)[1]
        return list(execution.solos.values())

    return compare


@pytest.mark.parametrize(
    "body",
    [
        "y[k] += x[k] * x[8 - k] + y[k - 1];",
        "*(global float2 *)(y + k) = vload2(k, x);",
        "float a[3], u; a[k] = k; y[k] = a[2 - k] + (k > 4 ? u : 0);",
        "t[k % 3][k] = k; y[k] = t[1][k / 2] + *(k % 2 ? x : y);",
        "float4 v = x[k], w; w.xz = v.yw; vstore4(select(v, w, v > 3), k / 4, y);",
        'atomic_inc((global int *)y + k / 2); printf("%d", k++ + (int)get_global_id(0));',
        "if (k == 5) barrier(CLK_LOCAL_MEM_FENCE); y[k] = ({ int s = k; while (s > 3) s--; s; });",
        "y[k] = f(x + k, k) + f(y, 2 * k); if (k == 6) return;",
        "y[(long)k << 50] = (float)(k * 1e39) + (uchar)(k * 77) + -7 / (k - 3) + 7 % (k - 3);",
    ],
)
@pytest.mark.parametrize("group", [1, 2])
def test_faults_and_what_is_left_to_the_machine(compare, body, group):
    helper = "float f(global const float *p, int k) { if (k % 3) return p[k]; }"
    loop = f"local float t[2][4]; if (l == 0) for (int k = 0; k < 9; k++) {{ {body} }}"
    solos = compare(plan(loop, 2, group, x=range(8), size=8, before=helper))
    assert solos
    assert all(solos)


@pytest.mark.parametrize(
    "first", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (4, 8, 12))]
)
def test_generated_programs(compare, first):
    words, results = programs.WORDS, programs.RESULTS
    seeds, rounds = range(first, first + 4), 5
    lines = [programs.PREAMBLE, *(programs.Generator(n).program(f"p{n}") for n in seeds)]
    lines += ["kernel void k(global uint *x, global ulong *y, global float *z, local uint *s) {"]
    for n in seeds:
        call = f"p{n}(x + k * {words}, y + ({n % 4 * rounds} + k) * {results}, z, s)"
        lines += [f"for (int k = 0; k < {rounds}; k++) {{ {call}; y[{results - 1}] += z[4]; }}"]
    x = np.random.default_rng(first).integers(2**32, size=(rounds, words), dtype="u4")
    arguments = x, np.zeros((4, rounds, results), "u8"), np.zeros(5, "f4"), clkit.Local("u4", 6)
    with using(INTERPRETER):
        kernel = clkit.Kernel("\n".join([*lines, "}"]), "k", options="-w")
        assert all(compare(kernel.plan(*arguments, global_size=1, local_size=1)))


def test_a_tuned_kernel(compare):
    assert all(compare(ops.matmul.plan(**ops.matmul.example(rows=20, columns=70, depth=9))))


def test_a_loop_that_is_too_deep_for_python_stays_in_lockstep(compare):
    loops = "".join(f"for (int k{n} = 0; k{n} < 1; k{n}++)" for n in range(25))
    assert set(map(bool, compare(plan(f"{loops} y[0] += 1;", 1)))) == {False, True}
