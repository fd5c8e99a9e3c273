"""A lesson as a student meets it: `clkit lab`, a real browser, and a hand on a slider."""

import shutil

from playwright.sync_api import expect

LESSON = "02_work_items.ipynb"


def test_the_lab_runs_the_wheel_and_keeps_what_was_saved(lab, installed):
    lab.start("import clkit; print(clkit.__file__)", "1")
    expect(lab.output(0)).to_contain_text(str(installed))
    lab.type(1, "'clkit' in dir()")
    lab.restart()
    lab.run(1)
    lab.theme("Dark")
    assert lab.save().cells[1].outputs[0].data["text/plain"] == "False"
    lab.reopen()
    assert lab.source(1) == "'clkit' in dir()"
    expect(lab.output(1)).to_contain_text("False")


def test_a_slider_changes_the_figure(lab, page, installed):
    shutil.copy(installed / "clkit/notebooks" / LESSON, lab.folder)
    lab.open(LESSON)
    lab.command("notebook:clear-all-cell-outputs")
    expect(page.locator(".jp-OutputArea-output")).to_have_count(0)
    lab.run()

    # Run All gets to the end, past the cell that fails on purpose and the unsolved exercises.
    expect(page.get_by_text("reverse_strided: not attempted yet")).to_be_attached()
    errors = page.locator(".jp-OutputArea-output[data-mime-type$='stderr']")
    expect(errors).to_have_count(1)
    expect(errors).to_contain_text("does not divide")

    explorer = page.locator(".widget-vbox", has_text="work-items are idle")
    figure = explorer.locator("img")
    expect(explorer).to_contain_text("98 of 288")
    before = figure.screenshot()

    explorer.locator(".noUi-handle").first.press("ArrowRight")  # from 10 rows to 11
    expect(explorer).to_contain_text("79 of 288")
    expect(page.locator(".clkit-busy")).to_have_count(0)
    expect(figure).to_have_js_property("complete", True)
    assert figure.evaluate("image => image.naturalWidth") > 0
    assert figure.screenshot() != before
