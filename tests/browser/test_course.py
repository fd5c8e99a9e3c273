"""The way through the course: the start page, a failed answer, hints, a pass, and another day."""

import sys

import pytest
from browser.lab import PANEL, Lab
from lab_server import running_lab
from playwright.sync_api import expect

from clkit.course.exercises.packs import find

LESSON, NAME = "01_tour.ipynb", "add_vectors"
RIGHT = f"%%exercise {NAME}\n{find(NAME).solution}"


@pytest.fixture
def student(installed, page, tmp_path):
    """`clkit lab` with no options, in a new home."""
    command = [sys.executable, "-m", "clkit", "lab", "--expose-app-in-browser"]
    settings = tmp_path / "settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"windowingMode": "none"}')
    paths = {"JUPYTER_PATH": installed / "share/jupyter", "PYTHONPATH": installed}
    paths["JUPYTERLAB_SETTINGS_DIR"] = tmp_path / "settings"
    with running_lab(command, tmp_path / "home", **paths) as server:
        page.goto(f"{server['url']}lab?token={server['token']}")
        lab = Lab(server, page, tmp_path / "home/clkit-course")
        yield lab
        lab.stop_kernels()


def test_from_the_start_page_to_a_pass_and_back(student, page):
    start = page.locator("#clkit-start")
    expect(start).to_contain_text("Lessons done: 0 of")
    expect(start).to_contain_text("a CPU")
    expect(page.locator(".jp-Launcher")).to_have_count(0)
    start.get_by_role("link", name="Start with 1.").click()
    page.wait_for_function(f"{PANEL}?.context?.isReady")
    student.name = LESSON
    student.wait_until_idle()
    cells = student.save().cells
    assert not any(cell.get("outputs") for cell in cells)
    (answer,) = (n for n, cell in enumerate(cells) if cell.source.startswith("%%exercise"))
    verdict = student.output(answer + 1)

    # No other cell has run, nor has the answer's own.
    def check(text):
        student.type(answer, text)
        student.run(answer + 1)

    check(RIGHT.replace("b[i]", "b[0]"))
    expect(verdict).to_contain_text("✗ Not yet")
    expect(verdict).to_contain_text("Open hint 1 of 2")
    expect(verdict.get_by_role("status").first).to_contain_text("output[1]")
    check(RIGHT.replace("if (i < n) ", ""))
    expect(verdict).to_contain_text("Open hint 2 of 2")
    expect(verdict).not_to_contain_text("Show a solution")
    check(RIGHT.replace("+ b", "- b"))
    verdict.get_by_text("Show a solution").click()
    expect(verdict.locator("details[open]")).to_contain_text("a[i] + b[i];")

    check(RIGHT)
    expect(verdict).to_contain_text("✓ Passed")
    expect(page.locator(".clkit-stale")).to_have_count(0)
    student.type(answer, RIGHT.replace("+ b", "* b"))
    expect(page.locator(".clkit-stale")).to_contain_text("✓ Passed")
    student.run(answer + 1)
    expect(verdict).to_contain_text("✗ Not yet")

    student.restart()
    student.type(answer, RIGHT)
    student.run(answer, answer + 1)
    expect(student.output(answer)).to_contain_text(f"Built {NAME}")
    expect(verdict).to_contain_text("✓ Passed")
    student.save()
    page.get_by_role("tab", name="Start").click()
    expect(start.locator("[data-state=done]")).to_contain_text("1. A tour")
    expect(start.locator(".clkit-continue")).to_contain_text("Continue with")

    # A lesson that was left open comes back in front, with the start page beside it.
    page.get_by_role("tab", name=LESSON).click()
    page.wait_for_timeout(2000)  # JupyterLab saves its layout a moment after a change.
    page.reload()
    expect(verdict).to_contain_text("✓ Passed")
    page.get_by_role("tab", name="Start").click()
    expect(start).to_contain_text("Lessons done: 1 of")
