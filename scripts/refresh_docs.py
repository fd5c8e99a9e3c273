"""Redo the manual's printed output and pictures: `python scripts/refresh_docs.py [PAGE...]`.

An example is a `python` block, a `c` block that starts with a cell magic, or a `console` block.
A `text` block straight after it is what it prints, with … for anything left out. `text varies`
depends on the machine, so no test holds the page to it. A picture from pictures/ shows the example
above it: the value of its last line, or the largest web page that its command wrote.

The pictures need Chromium, and vendors.md needs CLKIT_VENDOR_KERNELS and CLKIT_CORPUS.
"""

import ast
import os
import re
import runpy
import shlex
import subprocess
import sys
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import dataclass
from io import BytesIO, StringIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from IPython.core.interactiveshell import InteractiveShell
from matplotlib.figure import Figure
from PIL import Image
from traitlets.config import Config

from clkit.course.exercises import magic
from clkit.viz import style

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
EXAMPLE = re.compile(
    r"```(?:python\n|c\n(?=%%))(?P<code>.*?)```"
    r"(?:\n\n```text(?P<varies> varies)?\n(?P<text>.*?)```)?"
    r"|```console\n\$ (?P<command>.*?)\n(?P<reply>.*?)```",
    re.DOTALL,
)


@dataclass
class Outcome:
    """What one example did."""

    example: re.Match[str]
    printed: str
    value: Any

    @property
    def span(self) -> tuple[int, int]:
        """Where the page shows the output, or (-1, -1)."""
        return self.example.span("reply" if self.example["command"] else "text")

    @property
    def shown(self) -> str:
        return self.example.string[slice(*self.span)]

    @property
    def is_stale(self) -> bool:
        """Whether the page shows other output, and does not say that it varies."""
        return self.span[0] >= 0 and not self.example["varies"] and not self.agrees

    @property
    def agrees(self) -> bool:
        parts = (re.escape(" ".join(part.split())) for part in self.shown.split("…"))
        return bool(re.fullmatch(".*".join(parts), " ".join(self.printed.split())))


def clkit(line: str, folder: Path | None = None) -> str:
    command = [sys.executable, "-m", "clkit", *shlex.split(line)]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, encoding="utf-8").stdout


def stage_class() -> None:
    """A pack, a roster, and three notebooks: one right, one wrong, one with no name."""
    clkit("pack new week1 square")
    clkit("course handout --pack week1")
    Path("class.csv").write_text("First name,Last name\nAda,Lovelace\nGrace,Hopper\nAlan,Turing\n")
    Path("submissions").mkdir()
    right = Path("week1/square/solution.cl").read_text("utf-8")
    wrong = right.replace("x[i]", "x[n - 1 - i]")
    for student, kernel in {"ada_lovelace": right, "grace_hopper": wrong, "final": right}.items():
        notebook = nbformat.read("handout/week1.ipynb", 4)
        notebook.cells[-2].source = f"%%exercise square\n{kernel}"
        nbformat.write(notebook, f"submissions/{student}.ipynb")
    # Cells run as a student's do, in the handout.
    os.chdir("handout")
    magic.register()


def stage_vendors() -> None:
    files, corpus = (ROOT / os.environ[name] for name in ("CLKIT_VENDOR_KERNELS", "CLKIT_CORPUS"))
    for path in [*files.glob("*.cl"), *filter(Path.is_dir, corpus.iterdir())]:
        Path(path.name).symlink_to(path)


def stage_program() -> None:
    """The C program that the tests plant a bug in."""
    runpy.run_path(str(ROOT / "tests/capturing/hosts.py"))["compiled"]("planted", Path.cwd())


STAGES = {
    "capture": stage_program,
    "teaching": stage_class,
    "grading": stage_class,
    "vendors": stage_vendors,
}


@contextmanager
def notebook_shell() -> Iterator[InteractiveShell]:
    main = sys.modules["__main__"]
    try:
        yield InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    finally:
        InteractiveShell.clear_instance()
        sys.modules["__main__"] = main


def run_cell(shell: InteractiveShell, code: str) -> tuple[str, Any]:
    tree = ast.parse(shell.transform_cell(code))
    last = tree.body[-1]
    if isinstance(last, ast.Expr):
        tree.body[-1] = ast.Assign([ast.Name("_", ast.Store())], last.value)
    with redirect_stdout(StringIO()) as printed:
        exec(compile(ast.fix_missing_locations(tree), "<example>", "exec"), shell.user_ns)
    return printed.getvalue(), shell.user_ns.pop("_", None)


def run_command(command: str, folder: Path) -> tuple[str, Path | None]:
    before = set(folder.rglob("*.html"))
    printed = clkit(command.removeprefix("clkit "), folder)
    written = set(folder.rglob("*.html")) - before
    return printed, max(written, key=os.path.getsize, default=None)


def run(page: Path, folder: Path) -> list[Outcome]:
    """Run a page's examples in order, as one notebook, in an empty folder."""
    outcomes = []
    with chdir(folder), notebook_shell() as shell:
        if page.stem in STAGES:
            STAGES[page.stem]()
        for example in EXAMPLE.finditer(page.read_text("utf-8")):
            command, code = example["command"], example["code"]
            done = run_command(command, folder) if command else run_cell(shell, code)
            outcomes.append(Outcome(example, *done))
    return outcomes


def picture(value: Any, folder: Path) -> Image.Image:
    from viewer_page import blank_page  # The tests import this file, and draw nothing.

    if isinstance(value, Figure):
        return Image.open(BytesIO(style.png(value)))
    if not isinstance(value, Path):
        html, value = value._repr_html_(), folder / "picture.html"
        value.write_text(f'<!doctype html><meta charset="utf-8">{html}', "utf-8")
    with blank_page(1060, 800) as browser:
        browser.goto(value.as_uri(), wait_until="networkidle")
        shot = Image.open(BytesIO(browser.locator("body").screenshot())).convert("RGB")
    return shot.quantize(256)


def refresh(page: Path, folder: Path) -> None:
    text = page.read_text("utf-8")
    outcomes = run(page, folder)
    for link in re.finditer(r"\]\((pictures/.*?)\)", text):
        *_, above = (one for one in outcomes if one.example.start() < link.start())
        image = picture(above.value, folder)
        # A photograph is far smaller as a JPEG, which has no palette.
        (image.convert("RGB") if link[1].endswith(".jpg") else image).save(DOCS / link[1])
    for outcome in reversed(outcomes):
        start, end = outcome.span
        if start >= 0 and not outcome.agrees:
            text = f"{text[:start]}{outcome.printed.rstrip()}\n{text[end:]}"
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    illustrated = [page for page in DOCS.glob("*.md") if "](pictures/" in page.read_text("utf-8")]
    for page in [Path(name).resolve() for name in sys.argv[1:]] or illustrated:
        with TemporaryDirectory() as name:
            os.environ["CLKIT_TUNING_DIR"] = name  # An example must not tune your own kernels.
            refresh(page, Path(name))
