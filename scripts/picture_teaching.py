"""Make the pictures in docs/teaching.md, from a real pack: `python scripts/picture_teaching.py`."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from viewer_page import blank_page

from clkit.course.exercises.checker import judge
from clkit.course.exercises.packs import read_pack

DOCS = Path(__file__).parents[1] / "docs"

if __name__ == "__main__":
    with TemporaryDirectory() as name, blank_page(900, 640) as page:
        folder = Path(name)

        def clkit(line: str) -> None:
            subprocess.run([sys.executable, "-m", "clkit", *line.split()], cwd=folder, check=True)

        clkit("pack new week1 square")
        clkit("course submissions/grace --pack week1")
        square = read_pack(folder / "week1").exercises["square"]
        answer = square.solution.replace("x[i]", "x[n - 1 - i]")

        verdict = judge(square, square.solution.replace("i >= n", "i > n"))._repr_html_()
        (folder / "verdict.html").write_text(f'<meta charset="utf-8">{verdict}', "utf-8")
        page.goto((folder / "verdict.html").as_uri())
        page.get_by_role("status").first.wait_for()
        page.locator("body").screenshot(path=DOCS / "verdict.png")

        notebook = nbformat.read(path := folder / "submissions/grace/week1.ipynb", 4)
        notebook.cells[-2].source = f"%%exercise square\n{answer}"
        nbformat.write(notebook, path)
        clkit("grade submissions --pack week1 --seed 48151 --feedback feedback")
        page.goto(next((folder / "feedback").glob("*.html")).as_uri())
        page.locator("body").screenshot(path=DOCS / "feedback.png")
