"""How long the viewer keeps a user waiting: `python scripts/viewer_speed.py`.

Each time in the browser ends when the frame that shows the result has been drawn.
"""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import Page
from viewer_page import blank_page, middle_of

import clkit
from clkit import ops
from clkit._display import text_table

PRODUCTS = {"naive": (47, 47, 47), "local_tiles": (32, 48, 64)}  # about 200,000 accesses each
TURNS = 40

# A message posted from an animation frame is handled after that frame is painted.
CLOCK = """
window.painted = () => new Promise((resolve) => requestAnimationFrame(() => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(performance.now());
    port2.postMessage(null);
}));
for (const kind of ["pointermove", "pointerup", "keydown"])
    addEventListener(kind, ({ timeStamp }) => {
        window.waited = painted().then((now) => now - timeStamp);
    }, true);
window.first = (async () => {
    while (!document.querySelector("[data-scene]")?.frame?.sheets.length) await painted();
    return painted();
})();
"""


def spread(milliseconds: list[float]) -> str:
    return f"{statistics.median(milliseconds):.0f} ({max(milliseconds):.0f})"


def measure(page: Page, variant: str, path: Path) -> list[str]:
    rows, columns, depth = PRODUCTS[variant]
    arguments = ops.matmul.example(rows=rows, columns=columns, depth=depth)
    plan = ops.matmul.plan(**arguments, variant=variant)
    making, opening = [], []
    for _ in range(5):
        trace, started = clkit.trace(plan), time.perf_counter()
        trace.save_html(path)
        making.append(1000 * (time.perf_counter() - started))
    for _ in range(5):
        page.goto(path.as_uri())
        opening.append(page.evaluate("first"))
    if notes := page.locator(".notes").all_inner_texts():
        raise clkit.Error(f"The viewer holds only a part, so its times mean little: {notes}")

    pointing, clicking, stepping = [], [], []
    for place in np.random.default_rng(0).choice(rows * columns, TURNS, replace=False):
        page.mouse.move(*middle_of(page, "output", place))
        pointing.append(page.evaluate("waited"))
        page.mouse.down()
        page.mouse.up()
        clicking.append(page.evaluate("waited"))
        assert f"output[{place // columns}, {place % columns}]" in page.inner_text(".story")
        page.keyboard.press("Backspace")
    for _ in range(TURNS):
        page.keyboard.press(".")
        stepping.append(page.evaluate("waited"))
    assert f"step {TURNS - 1} of" in page.inner_text(".status")
    sizes = [f"{len(trace.accesses):,}", f"{path.stat().st_size / 1000:.0f}"]
    return [variant, *sizes, *map(spread, (making, opening, pointing, clicking, stepping))]


if __name__ == "__main__":
    with blank_page(1366, 768) as page, TemporaryDirectory() as folder:
        page.add_init_script(CLOCK)
        table = [measure(page, variant, Path(folder, "trace.html")) for variant in PRODUCTS]
    header = ["matmul", "accesses", "KB", "Python", "first paint", "point", "click", "step"]
    print(text_table(header, table), "Milliseconds: the median, and the slowest.", sep="\n")
