"""The %%opencl magic: OpenCL C in a notebook cell."""

import argparse
import keyword
import re
import shlex
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell
from IPython.core.magic import Magics, line_cell_magic, magics_class
from IPython.display import display

from clkit._arguments import one_of
from clkit.checking import Report, check
from clkit.errors import ArgumentError, BuildError, BuildWarning
from clkit.jupyter.tracebacks import shorten_tracebacks
from clkit.layouts import Layout
from clkit.runtime.kernel import Kernel
from clkit.runtime.plan import Plan
from clkit.source.text import Source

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
            every stand-in.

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
        with _plain_warnings():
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
        try:
            kernels = Kernel._all(source, defines=layouts, options=options, **port)
        except BuildError as error:
            if settings.vendor and getattr(error.listing, "inactive", None):
                display(error.listing)
            raise
        self.shell.push({_variable(kernel.name): kernel for kernel in kernels})
        print(f"Built {', '.join(kernel.name for kernel in kernels)}.")

    def _edit(self, text: str, settings: argparse.Namespace) -> Report | None:
        name = _variable(settings.name or "edited")
        plan = self._plan(settings.edit).with_source(text)
        plan.load().close()  # A plan that does not build should not replace one that did.
        self.shell.push({name: plan})
        print(f"Built `{name}`, which is `{settings.edit}` with this cell's code.")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", BuildWarning)  # They have been said once.
            return check(plan) if plan._expect else None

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


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise ArgumentError(f"%%opencl: {message}. {USAGE}")


def _parse(line: str) -> argparse.Namespace:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("-D", "--define", dest="defines", action="append", default=[])
    parser.add_argument("-I", "--include", dest="folders", action="append", default=[])
    parser.add_argument("--vendor")
    parser.add_argument("--emulate", action="store_true")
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
    builds = builds or settings.emulate
    if settings.edit and builds:
        parser.error("an edited plan keeps its own build settings, so use #define in the cell")
    if not settings.edit and (settings.name or settings.entry):
        parser.error("--as and --entry go with --edit")
    return settings


def _variable(name: str) -> str:
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ArgumentError(f"Python cannot have a variable called {name!r}. Pick another name.")
    return name


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """Print the compiler's warnings as they are: Python's prefix would name a second place."""
    with warnings.catch_warnings():
        show_other = warnings.showwarning

        def show(message: Any, category: type[Warning], *place: Any) -> None:
            if category is BuildWarning:
                print(str(message).partition("\n")[2], file=sys.stderr)
            else:
                show_other(message, category, *place)

        warnings.showwarning = show  # type: ignore[assignment]
        yield
