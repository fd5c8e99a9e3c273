"""Seeded fuzzing: the accesses against a Python model, and the findings against brute force."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
from tracing.generated import ITEMS, PREAMBLE, WORDS, Generator, Machine
from tracing.test_constructs import plan

import clkit
from clkit.source import Source


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(n, marks=pytest.mark.slow) for n in range(quick, slow))]


@pytest.mark.parametrize("seed", seeds(1, 30))
def test_a_generated_kernel_has_the_models_result_and_accesses(seed):
    generator = Generator(seed)
    text, statements = generator.kernel("generated", 25)
    x, out = (generator.rng.integers(2**32, size=(n, WORDS), dtype="u4") for n in (1, ITEMS))
    trace = clkit.trace(clkit.Kernel(PREAMBLE + text, options="-w").plan(x, out, global_size=ITEMS))

    machines = [Machine(item, x[0].tolist(), out[item].tolist()) for item in range(ITEMS)]
    for machine in machines:
        for run in statements:
            run(machine)
    assert trace.findings == []
    assert trace.result()["out"].tolist() == [machine.words["y"] for machine in machines]
    recorded = Counter(trace.accesses[["item", "buffer", "offset", "size", "write"]].tolist())
    assert recorded == sum((machine.accesses for machine in machines), Counter())


@pytest.mark.parametrize("seed", seeds(1, 12))
def test_mangled_source_is_run_or_refused(seed):
    folder, rng = Path(__file__).parent, np.random.default_rng(seed)
    text = re.sub("//.*", "", (folder / "constructs.cl").read_text())
    opening, *kernels = re.split(r"(?m)^(?=KERNEL)", text)
    outcomes = Counter()
    for _ in range(60):
        kernel = kernels[rng.integers(len(kernels))]
        entry, tokens = (
            re.match(r"KERNEL.(\w+)", kernel)[1],
            re.findall(r"\w+|\s+|.", opening + kernel),
        )
        for place, other in rng.integers(len(tokens), size=(rng.integers(1, 3), 2)):
            tokens[place] = tokens[other] * int(rng.integers(2))
        outcome = "refused"
        with suppress(clkit.Error):
            source = Source("".join(tokens), include_dirs=[folder])
            clkit.trace(replace(plan(source, entry), timeout=0.2), device="interpreter").html()
            outcome = "run"
        outcomes[outcome] += 1
    assert outcomes.keys() == {"run", "refused"}


# Each work-item follows a script, so that one build serves any pattern of accesses.
SCRIPTED = """\
#define ACT(memory, first)                                          \\
    if (action == first) sum += memory[place];                      \\
    if (action == first + 1) memory[place] = 1;                     \\
    if (action == first + 2) atomic_inc(memory + place);            \\
    if (action == first + 3) vstore2((int2)1, 0, memory + place);
kernel void scripted(global const int2 *script, global int *y, global int *sums) {
    local int tile[6];
    int sum = 0;
    for (int turn = 0; turn < 6; turn++) {
        const int2 line = script[get_global_id(0) * 6 + turn];
        const int action = line.x, place = line.y;
        ACT(y, 0)
        ACT(tile, 4)
        if (turn % 2) barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    }
    sums[get_global_id(0)] = sum;
}"""


class Access(NamedTuple):
    item: int
    turn: int
    buffer: str
    action: str
    places: set[int]

    def meets(self, other):
        shared = self.buffer == "y" or self.item // 3 == other.item // 3
        return shared and self.buffer == other.buffer and self.places & other.places

    def precedes(self, other):
        if self.item == other.item:
            return self.turn < other.turn
        return self.item // 3 == other.item // 3 and self.turn // 2 < other.turn // 2


def brute_force(script):
    actions = "read", "write", "atomic", "write"
    accesses = [
        Access(
            item, turn, ("y", "tile")[code // 4], actions[code % 4], {place, place + code % 4 // 3}
        )
        for item, lines in enumerate(script.tolist())
        for turn, (code, place) in enumerate(lines)
        if code >= 0
    ]
    faults = {
        ("race", a.buffer)
        for a, b in combinations(accesses, 2)
        if a.meets(b) and not (a.precedes(b) or b.precedes(a))
        if a.action != b.action or a.action == "write"
    }
    for read in (access for access in accesses if access.action != "write"):
        givers = {"write", "atomic"} - {read.action}
        if not any(a.action in givers and a.meets(read) and not read.precedes(a) for a in accesses):
            faults.add(("uninitialised", read.buffer))
    return faults


@cache
def scripted():
    return clkit.Kernel(SCRIPTED)


@pytest.mark.parametrize("seed", seeds(1, 10))
def test_races_and_early_reads_are_those_that_brute_force_finds(seed):
    rng, verdicts = np.random.default_rng(seed), set()
    for _ in range(70):
        script = rng.integers((8, 5), size=(6, 6, 2), dtype="i4")
        script[rng.random((6, 6)) > rng.uniform(0.05, 0.4)] = -1
        given = scripted().plan(script, *np.zeros((2, 6), "i4"), global_size=6, local_size=3)
        found = {(f.kind, f.buffer) for f in clkit.trace(given, unwritten="y").findings}
        assert found == brute_force(script), script.tolist()
        verdicts.add(frozenset(found))
    assert len(verdicts) >= 8
