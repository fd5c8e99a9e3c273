"""Make the README's animation: `python scripts/film_viewer.py`."""

from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageDraw
from playwright.sync_api import Page
from viewer_page import blank_page, middle_of

import clkit
from clkit import ops

DOCS = Path(__file__).parents[1] / "docs"
ARROW = np.array([(0, 0), (0, 19), (5, 15), (8, 22), (11, 21), (8, 14), (14, 14)])


class Film:
    """Screenshots have no pointer, so one is drawn on each."""

    def __init__(self, page: Page) -> None:
        self.page, self.pointer = page, np.array([620.0, 30.0])
        self.frames: list[Image.Image] = []
        self.milliseconds: list[int] = []

    def hold(self, milliseconds: int) -> None:
        frame = Image.open(BytesIO(self.page.screenshot())).convert("RGB")
        ImageDraw.Draw(frame).polygon((ARROW + self.pointer).ravel().tolist(), "black", "white")
        self.frames.append(frame)
        self.milliseconds.append(milliseconds)

    def glide(self, to: tuple[float, float], frames: int = 5) -> None:
        for point in np.linspace(self.pointer, to, frames + 1)[1:]:
            self.pointer = point
            self.page.mouse.move(*point)
            self.hold(90)

    def click(self, hold: int) -> None:
        self.page.mouse.click(*self.pointer)
        self.hold(hold)

    def reach(self, button: str) -> None:
        box = self.page.get_by_role("button", name=button, exact=True).first.bounding_box()
        assert box is not None
        self.glide((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2))

    def save(self, path: Path) -> None:
        """One palette for all, so that a frame holds only what changed."""
        together = Image.fromarray(np.vstack([np.asarray(frame) for frame in self.frames[::4]]))
        palette = together.quantize(255, Image.Quantize.FASTOCTREE)
        first, *rest = (f.quantize(palette=palette, dither=Image.Dither.NONE) for f in self.frames)
        first.save(path, save_all=True, append_images=rest, duration=self.milliseconds, loop=0)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    a, b = rng.standard_normal((20, 24), "float32"), rng.standard_normal((24, 37), "float32")
    trace = clkit.trace(ops.matmul.plan(a, b, variant="local_tiles"))
    with blank_page(1060, 600) as page, TemporaryDirectory() as folder:
        page.goto(trace.save_html(Path(folder, "trace.html")).as_uri())
        page.locator(".frame canvas").first.wait_for()
        film = Film(page)
        for row, column in (14, 30), (5, 7):
            film.glide(middle_of(page, "output", row * 37 + column))
            film.hold(700)
            film.click(1800)
        film.reach("Step (.)")
        for _ in range(24):
            film.click(380)
        film.hold(1500)
        film.save(DOCS / "viewer.gif")
