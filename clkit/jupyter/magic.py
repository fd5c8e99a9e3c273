"""The %%opencl magic: OpenCL C in a notebook cell."""

import argparse
import keyword
import re
import shlex
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell
from IPython.core.magic import Magics, line_cell_magic, magics_class
from IPython.display import display

from clkit._arguments import one_of
from clkit.checking import Report, check
from clkit.errors import (
    ArgumentError,
    BuildError,
    BuildWarning,
    Error,
    KernelCrash,
    KernelTimeout,
    LaunchRefused,
    WorkerLost,
)
from clkit.jupyter import marks
from clkit.jupyter.tracebacks import shorten_tracebacks
from clkit.layouts import Layout
from clkit.runtime.kernel import Kernel
from clkit.runtime.plan import Plan
from clkit.source.lexing import unix_text
from clkit.source.text import Source
from clkit.tracing import trace

USAGE = (
    "Write %%opencl [-D NAME=VALUE] [-I FOLDER] [-cl-OPTION] [--vendor NAME], "
    "or %%opencl --edit PLAN [--as NAME]."
)


@magics_class
class OpenCLMagics(Magics):
    shell: InteractiveShell

    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self._typed = ""
        shell.events.register("pre_run_cell", self._remember)

    @line_cell_magic
    def opencl(self, line: str, cell: str | None = None) -> Report | None:
        """Build the OpenCL C in this cell. Each kernel becomes a clkit.Kernel of the same name.

        %%opencl -D TILE=16 -I headers -cl-fast-relaxed-math --vendor NAME
            Defines, include folders and build options, as for a compiler. {n} is Python's n.
            With a vendor, -D INPUT0=name takes the Layout of that name, and --emulate asks for
            every stand-in. --sub-group-size 32 is for a kernel that declares none.

        %opencl --edit plan [--entry KERNEL]
            Replace this cell with the source of the plan's kernel, ready to edit.

        %%opencl --edit plan [--as NAME]
            Put this cell's text into a copy of the plan, called `edited` or NAME, and check it.
        """
        settings = _parse(line)
        if cell is None:
            self._offer_source(settings)
            return None
        text = "\n" * self._lines_above_body() + cell
        if settings.edit:
            return self._edit(text, settings)
        self._define(text, settings)
        return None

    def _define(self, text: str, settings: argparse.Namespace) -> None:
        source = Source(text, "cell", include_dirs=[*settings.folders, Path.cwd()])
        options = [*(f"-D{define}" for define in settings.defines), *settings.options]
        named = (define.partition("=") for define in settings.defines if settings.vendor)
        values = {macro: self.shell.user_ns.get(name) for macro, _, name in named}
        layouts = {macro: value for macro, value in values.items() if isinstance(value, Layout)}
        port = {"vendor": settings.vendor, "emulate": settings.emulate}
        port["sub_group_size"] = settings.sub_group_size
        try:
            with _reporting(source):
                kernels = Kernel._all(source, defines=layouts, options=options, **port)
        except BuildError as error:
            if settings.vendor and getattr(error.listing, "inactive", None):
                display(error.listing)
            raise
        self._assign({_variable(kernel.name): kernel for kernel in kernels})
        print(f"Built {', '.join(kernel.name for kernel in kernels)}.")

    def _edit(self, text: str, settings: argparse.Namespace) -> Report | None:
        name = _variable(settings.name or "edited")
        plan = self._plan(settings.edit).with_source(text)
        source = next(one.source for one in plan.launches if one.source.text == unix_text(text))
        with _reporting(source):
            plan.load().close()  # A plan that does not build should not replace one that did.
        self._assign({name: plan})
        print(f"Built `{name}`, which is `{settings.edit}` with this cell's code.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BuildWarning)  # They have been said once.
            try:
                return check(plan) if plan._expect else None
            except (LaunchRefused, WorkerLost):
                raise  # A trace would find nothing.
            except (KernelCrash, KernelTimeout) as failure:
                raise _diagnosed(failure, plan, name) from None

    def _assign(self, variables: Mapping[str, Kernel | Plan]) -> None:
        for name, new in variables.items():
            if not isinstance(old := self.shell.user_ns.get(name, new), type(new)):
                print(
                    f"warning: `{name}` was your {type(old).__name__}, and is now this cell's "
                    f"{type(new).__name__}. To have both, rename one and run their cells again.",
                    file=sys.stderr,
                )
        self.shell.push(dict(variables))

    def _offer_source(self, settings: argparse.Namespace) -> None:
        if not settings.edit:
            raise ArgumentError("A cell of OpenCL starts with %%opencl, with two percent signs.")
        sources = self._plan(settings.edit).sources
        only = next(iter(sources)) if len(sources) == 1 else None
        entry = one_of("--entry", settings.entry or only, sources)
        header = f"%%opencl --edit {settings.edit}" + f" --as {settings.name}" * bool(settings.name)
        self.shell.set_next_input(f"{header}\n{sources[entry].strip()}", replace=True)

    def _plan(self, name: str) -> Plan:
        plan = self.shell.user_ns.get(name)
        if not isinstance(plan, Plan):
            found = f"a {type(plan).__name__}" if name in self.shell.user_ns else "not defined"
            raise ArgumentError(
                f"--edit takes the name of a Plan, but `{name}` is {found}. "
                "Make one first, as in plan = ops.matmul.plan(a, b, variant='naive')."
            )
        return plan

    def _remember(self, info: ExecutionInfo) -> None:
        self._typed = info.raw_cell or ""

    def _lines_above_body(self) -> int:
        """IPython drops the magic's own line and any blank ones above it; an editor counts them."""
        code = self._typed.lstrip()
        blank = self._typed.removesuffix(code) if code.startswith("%%opencl") else ""
        return 1 + blank.count("\n")


def load(shell: InteractiveShell) -> None:
    shell.register_magics(OpenCLMagics)
    shorten_tracebacks(shell)
    marks.mark_findings(shell)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ArgumentError(f"%%opencl: {message}. {USAGE}")


def _parse(line: str) -> argparse.Namespace:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("-D", "--define", dest="defines", action="append", default=[])
    parser.add_argument("-I", "--include", dest="folders", action="append", default=[])
    parser.add_argument("--vendor")
    parser.add_argument("--emulate", action="store_true")
    parser.add_argument("--sub-group-size", type=int)
    parser.add_argument("--edit")
    parser.add_argument("--entry")
    parser.add_argument("--as", dest="name")

    # IPython leaves the whole line as it was if one of its {expressions} fails.
    if unfilled := re.findall(r"\{[A-Za-z_][^{},]*\}", line):
        parser.error(f"Python could not work out {' or '.join(unfilled)}")
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.escape = True, ""  # A backslash belongs to a Windows path.
    try:
        split = list(words)
    except ValueError:
        parser.error(f"a quotation mark is not closed in {line!r}")
    settings, others = parser.parse_known_args(split)
    settings.options = others
    for word in settings.options:
        if not word.startswith("-") or word.startswith("--"):
            parser.error(f"{word!r} is not an option")
    builds = settings.defines or settings.folders or settings.options or settings.vendor
    builds = builds or settings.emulate or settings.sub_group_size
    if settings.edit and builds:
        parser.error("an edited plan keeps its own build settings, so use #define in the cell")
    if not settings.edit and (settings.name or settings.entry):
        parser.error("--as and --entry go with --edit")
    return settings


def _variable(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ArgumentError(f"Python cannot have a variable called {name!r}. Pick another name.")
    return name


def _diagnosed(failure: Error, plan: Plan, name: str) -> Error:
    """The failure of the edited plan `name`, with what its trace finds in place of advice."""
    with suppress(Error):  # It is too large to trace, or it is stopped in the same way.
        if isinstance(failure, KernelCrash) and (findings := trace(plan).findings):
            marks.publish(marks.of_findings(findings))
            story = f"`{name}` failed on the device. clkit.trace({name}) finds:"
            return KernelCrash("\n\n".join([story, *map(repr, findings)]))
    return type(failure)(str(failure).replace("clkit.trace(plan)", f"clkit.trace({name})"))


@contextmanager
def _reporting(source: Source) -> Iterator[None]:
    """Mark what the compiler says, and print its warnings without Python's own place for them."""
    said: list[object] = []
    with warnings.catch_warnings():
        show_other = warnings.showwarning

        def show(message: Any, category: type[Warning], *place: Any) -> None:
            if category is BuildWarning:
                said.append(message)
                print(str(message).partition("\n")[2], file=sys.stderr)
            else:
                show_other(message, category, *place)

        warnings.showwarning = show  # type: ignore[assignment]
        try:
            yield
        except Error as error:
            said.append(error)
            raise
        finally:
            marks.mark_messages(source.text, source.name, said)
