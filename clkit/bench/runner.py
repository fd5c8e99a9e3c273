"""Run suites of real layers: check each, then time it in turns with the other libraries."""

import os
import platform
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from importlib import metadata
from statistics import median
from typing import Any

import numpy as np

from clkit._arguments import one_of, whole
from clkit.bench.cases import Case, Job
from clkit.bench.clocks import Clock
from clkit.bench.outcomes import Outcome, PeerTime
from clkit.bench.peers import pytorch
from clkit.bench.report import Benchmark
from clkit.bench.sides import Peer, Side, take_turns
from clkit.bench.suites import SUITES, quick
from clkit.checking import check
from clkit.errors import ArgumentError, Error
from clkit.measuring.ceilings import ceilings
from clkit.measuring.measure import LaunchTime, Measurement, counts_of
from clkit.measuring.progress import progress_bar
from clkit.runtime import storage, tuning_store
from clkit.runtime.devices.device import Device, with_timings
from clkit.runtime.devices.selection import resolve
from clkit.runtime.executor import Run
from clkit.runtime.loaded import Loaded

ROUNDS = 3
_TURN_SECONDS = 0.025
# How far any one element may be off, as a share of the output's root mean square. This decides
# what is timed at all; the targets then hold the relative error to much less.
_LARGEST_MISS = {"float32": 1e-3, "float16": 1e-2}
_LARGEST_PEER_ERROR = 1e-2
_METHODS = {
    "cpu": "Host clock around each call on both sides, with warm caches. Before each turn, the "
    "last side's threads are left to fall asleep.",
    "gpu": "Device events, from before the first launch to after the last. Each run is queued "
    "behind large copies, which empty the cache and hide the host's time between launches.",
}


def benchmark(
    suites: Iterable[str] | str | None = None,
    *,
    match: str = "",
    variant: str = "tuned",
    rounds: int = ROUNDS,
    device: Any = None,
    path: storage.PathLike | None = None,
    progress: bool | None = None,
) -> Benchmark:
    """Time clkit's kernels beside other libraries. A case that fails is reported.

    `suites` are names, all of them by default, or "quick". `match` keeps the cases with that text
    in their name, and `variant` those whose operation has it. `path` is written after every case.
    """
    chosen = with_timings(resolve(device))
    cases = select(suites, match, variant, chosen)
    command = f"clkit.benchmark({suites!r}, match={match!r}, {variant=}, rounds={rounds!r})"
    with progress_bar(len(cases), progress) as bar:
        for results in run_cases(cases, chosen, rounds, command, path, variant):
            bar.update(len(results) > 0)
    return results


def select(
    names: Iterable[str] | str | None,
    match: str,
    variant: str,
    device: Device,
) -> list[tuple[str, Case]]:
    known = {**SUITES, "quick": quick}
    several = isinstance(names, Iterable | None) and not isinstance(names, str)
    names = list(names or SUITES) if several else [str(names)]
    names = list(dict.fromkeys(one_of("A suite", name, known) for name in names))
    cases = [(name, case) for name in names for case in known[name](device)]
    if not cases:
        raise ArgumentError(f"The cases of {' and '.join(names)} are for a GPU, not {device}.")
    # So that it can be typed: 3x3 64->64.
    text = str(match).replace("->", "→").replace("×", "x")
    if kept := [(name, case) for name, case in cases if text in case.name.replace("×", "x")]:
        return kept if variant == "tuned" else _with_variant(kept, variant)
    raise ArgumentError(f"No case has {match!r} in its name. One is called {cases[0][1].name!r}.")


def _with_variant(cases: list[tuple[str, Case]], variant: str) -> list[tuple[str, Case]]:
    offered = {name for _, case in cases for name in case.variants}
    variant = one_of("The variant for these cases", variant, sorted({*offered, "tuned"}))
    return [
        (suite, case._replace(prepare=partial(case.prepare, variant=variant)))
        for suite, case in cases
        if variant in case.variants
    ]


def run_cases(
    cases: list[tuple[str, Case]],
    device: Device,
    rounds: int,
    command: str,
    path: storage.PathLike | None,
    variant: str = "tuned",
) -> Iterator[Benchmark]:
    """The results so far: first with no outcome, and then after each case."""
    rounds = whole("rounds", rounds, 1, 1000)
    results = Benchmark(
        *(str(device), device.kind, "gpu" if pytorch.has_cuda(device) else "cpu"),
        *ceilings(device),
        date=datetime.now(UTC).isoformat(timespec="seconds"),
        command=command,
        method=f"Checked, warmed up, then timed in {rounds} turns for each side. "
        + _METHODS[device.kind],
        machine=_machine(device),
        planned=len(cases),
        variant=variant,
    )
    if path is not None:
        results.save(path)  # A path that cannot be written shows now.
    yield results
    with Clock(device) as clock:
        if results.peers_on == "gpu":
            costs = (
                " OpenCL's events and CUDA's have different fixed costs, which are not subtracted: "
                f"a launch that does next to nothing reads {clock.fixed_costs()}."
            )
            results = replace(results, method=results.method + costs)
        for suite, case in cases:
            outcome = Outcome(suite, case.name, case.kind, case.counted)
            try:
                with tuning_store.ignored():
                    job = case.prepare(device)
                outcome = _compare(outcome, job, clock, rounds)
                del job  # Its arrays may be large.
            except Exception as error:  # Out of memory, say. The other cases go on.
                outcome = replace(outcome, failure=_describe(error))
            results = replace(results, outcomes=(*results.outcomes, outcome))
            if path is not None:
                results.save(path)
            yield results


def _compare(outcome: Outcome, job: Job, clock: Clock, rounds: int) -> Outcome:
    plan, runs = job.plan, list[Run]()
    checked = f"{len(job.sample)} slices, first and last among them" if job.sample else "in full"
    notes = [*plan.notes, f"Checked against float64: {checked}."]

    def run() -> float:
        seconds, details = (job.drive or clock.run)(loaded)
        runs.append(details)
        return seconds

    with plan.load() as loaded:
        (job.drive or Loaded._run_quietly)(loaded)
        error = _own_error(loaded.result(), job)
        ready = []
        for peer in job.peers or clock.copy_peers(plan.bytes or 0):
            try:
                ready.append((peer, *_start(peer, job)))
            except Exception as failure:  # Each library has errors of its own.
                notes.append(f"Left out {peer.name}: {_describe(failure)}")
        sides = [Side(run), *(side for _, side, _ in ready)]
        shared = not pytorch.has_cuda(clock.device)
        ours, *theirs = take_turns(sides, rounds, _TURN_SECONDS, sharing_cores=shared)

    by_launch = zip(plan.launches, *(run.launch_seconds for run in runs), strict=True)
    launches = tuple(LaunchTime(launch.entry, median(times)) for launch, *times in by_launch)
    counts = counts_of(plan)
    timed = Measurement(
        outcome.name, str(clock.device), tuple(ours), launches, **counts, relative_error=error
    )
    peers = (
        PeerTime(p.library, p.beside, Measurement(p.name, "", tuple(times), relative_error=missed))
        for (p, _, missed), times in zip(ready, theirs, strict=True)
    )
    return replace(outcome, measurement=timed, peers=tuple(peers), notes=tuple(notes))


def _own_error(got: np.ndarray, job: Job) -> float:
    if not np.isfinite(got).all():
        raise Error("Part of the result was never written, or is not finite. It was not timed.")
    share = job.miss or _LARGEST_MISS.get(got.dtype.name, 0)
    allowed = share * np.sqrt(np.mean(np.square(job.want, dtype=float)))
    # A rare large output, rounded correctly to float16, can be further off than that.
    rounding = float(np.finfo(got.dtype).eps) / 2 if share else 0
    report = check(got[job.sample or slice(None)], job.want, rtol=rounding, atol=float(allowed))
    if not report:
        raise Error(f"The result is wrong, so it was not timed. {report._summary()}")
    return report.relative_error


def _start(peer: Peer, job: Job) -> tuple[Side, float | None]:
    side = peer.start()
    if side.result is None:
        return side, None
    got = side.result(job.sample or slice(None))
    error = float(np.linalg.norm((got - job.want).ravel()) / np.linalg.norm(job.want.ravel()))
    if not error <= _LARGEST_PEER_ERROR:
        raise Error(f"Its result is wrong, with a relative error of {error:.2g}.")
    return side, error


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error).strip()[:300]}"


def _machine(device: Device) -> dict[str, str]:
    facts = {
        "system": f"{platform.system()} {platform.machine()}, {os.cpu_count()} logical CPUs",
        "compute units": str(device.compute_units),
        "driver": device.cl.driver_version,
        "Python": platform.python_version(),
    }
    for package in ("clkit", "pyopencl", "numpy", "torch", "onnxruntime", "transformers"):
        for found in metadata.distributions(name=package):
            facts.setdefault(package, found.version)
    return facts | pytorch.versions(device)
