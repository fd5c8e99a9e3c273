"""`clkit bench`."""

import shlex
from argparse import Namespace
from pathlib import Path
from typing import Any

from clkit.bench.report import Benchmark
from clkit.bench.runner import ROUNDS, run_cases, select
from clkit.bench.suites import SUITES
from clkit.errors import ArgumentError
from clkit.runtime.devices.selection import resolve


def add_commands(subparsers: Any) -> None:
    about = "check and time real layers beside other libraries"
    parser = subparsers.add_parser("bench", help=about, description=about.capitalize() + ".")
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help=f"{', '.join(SUITES)} (default: all)")
    add("--quick", action="store_true", help="a case or two from every family")
    add("--match", default="", metavar="TEXT", help="only the cases with this in their name")
    add("--variant", default="tuned", metavar="NAME", help="time this rung, where there is one")
    add("--rounds", type=int, default=ROUNDS, help="turns for each side (default: %(default)s)")
    add("--device", help="gpu, cpu, or part of a name")
    add("--out", type=Path, metavar="FOLDER", help="for results and plots (default: clkit-bench)")
    add("--no-plots", action="store_true", help="write only the JSON")
    add("--list", action="store_true", help="name the cases, and run nothing")
    add("--show", type=Path, metavar="JSON", help="report on saved results, and run nothing")
    add("--markdown", action="store_true", help="print the tables as Markdown")
    parser.set_defaults(run=_bench)


def _bench(arguments: Namespace) -> int:
    if arguments.show:
        results = Benchmark.load(arguments.show)
        results = results.only(*arguments.suites) if arguments.suites else results
        if arguments.out and not arguments.no_plots:
            _save_plots(results, arguments.out / arguments.show.name)
        print(results.markdown(cases=True) if arguments.markdown else _report(results))
        return 0

    device = resolve(arguments.device)
    names = [*arguments.suites, *["quick"] * arguments.quick]
    cases = select(names, arguments.match, arguments.variant, device)
    if arguments.list:
        print("\n".join(f"{suite}: {case.name}" for suite, case in cases))
        return 0

    path = _unused(arguments.out or Path("clkit-bench"), "_".join(names) or "all")
    print(f"Timing {len(cases)} cases on {device}, into {path}", flush=True)
    command = _command(arguments)
    for results in run_cases(cases, device, arguments.rounds, command, path, arguments.variant):
        if len(results):
            print(f"[{len(results)}/{len(cases)}] {results.outcomes[-1]!r}", flush=True)
    print("\n" + (results.markdown() if arguments.markdown else repr(results)), flush=True)
    if not arguments.no_plots:
        _save_plots(results, path)
    return 1 if results.failures else 0


def _report(results: Benchmark) -> str:
    return "\n".join([*map(repr, results), "", repr(results)])


def _command(arguments: Namespace) -> str:
    """What decides the results, without this machine's folders."""
    words = ["clkit", "bench", *arguments.suites, *["--quick"] * arguments.quick]
    defaults = {"match": "", "variant": "tuned", "rounds": ROUNDS, "device": None}
    for option, default in defaults.items():
        if (value := getattr(arguments, option)) != default:
            words += [f"--{option}", str(value)]
    return shlex.join(words)


def _unused(folder: Path, stem: str) -> Path:
    """Earlier results are never overwritten."""
    path, number = folder / f"{stem}.json", 1
    while path.exists():
        number += 1
        path = folder / f"{stem}-{number}.json"
    return path


def _save_plots(results: Benchmark, path: Path) -> None:
    figures = {
        "cases": results.plot(),
        "roofline": results.roofline().plot(),
        "summary": results.plot_summary(
            [r for r in Benchmark.recorded() if r.date != results.date]
        ),
    }
    for name, figure in figures.items():
        target = path.with_name(f"{path.stem}-{name}.png")
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            figure.savefig(target, dpi=150)
        except OSError as error:
            raise ArgumentError(f"Cannot write {target}: {error.strerror}.") from None
        print(f"Drew {target}")
