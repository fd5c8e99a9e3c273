"""A saved viewer in Chromium, for the scripts that time it and film it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

_LOCATE = """(viewer, [name, place]) => {
    const sheet = viewer.frame.sheets.find((one) => one.root.dataset.name === name);
    const cell = sheet.tensor.places.indexOf(place);
    viewer.frame.reveal(sheet.tensor, cell);
    const { x, y, width, height } = sheet.locate(cell);
    return [x + width / 2, y + height / 2];
}"""


@contextmanager
def blank_page(width: int, height: int) -> Iterator[Page]:
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        raise SystemExit("This needs Chromium on PATH.")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        yield it.new_page(viewport={"width": width, "height": height})


def middle_of(page: Page, array: str, place: int) -> tuple[float, float]:
    x, y = page.locator("[data-scene]").evaluate(_LOCATE, [array, int(place)])
    return x, y
