"""Explorers and figures under a hand: dragged, edited, interrupted, saved and reopened."""

from io import BytesIO

import numpy as np
from PIL import Image
from playwright.sync_api import expect

START = "%load_ext clkit\nimport clkit, numpy as np"
FILL = "kernel void fill(global int *y) { y[0] = 1; }"
EDITOR = f"""plan = clkit.Kernel({FILL!r}).plan(np.zeros(1, "int32"), global_size=1)
clkit.explore(plan, want={{"y": [2]}})"""
ENDLESS = FILL.replace("y[0] = 1;", "for (long n = 1; n; n++) y[0] = n;")
FIGURE = """def tall(n=1):
    return f"n is {n}.", clkit.viz.style.figure(7, 12)
clkit.explore(tall, n=range(1, 101))"""


def colours(locator):
    return np.asarray(Image.open(BytesIO(locator.screenshot())).convert("RGB")).astype(int)


def test_an_editor_runs_stops_and_keeps_its_edit(lab, page):
    lab.start(START, EDITOR)
    live, box = lab.output(1).locator(".clkit-explorer"), lab.output(1).locator("textarea")
    expect(live).to_contain_text("y: Failed")
    box.fill(right := FILL.replace("= 1", "= 2"))
    box.press("Shift+Enter")
    expect(live).to_contain_text("y: Passed")
    expect(box).to_have_value(right)

    box.fill(ENDLESS)
    live.get_by_role("button", name="Run").click()
    expect(page.locator(".clkit-busy")).to_have_count(1)
    lab.command("notebook:interrupt-kernel")
    expect(live).to_contain_text("Interrupted.")
    lab.wait_until_idle()
    expect(live).not_to_contain_text("Passed")

    box.fill(right)  # It is kept even though it is not run.
    lab.save()
    lab.reopen()
    expect(lab.output(1).locator(".clkit-edit:visible")).to_have_text(right)
    lab.run()
    expect(box).to_have_value(right)
    expect(live).to_contain_text("y: Passed")
    live.get_by_role("button", name="Restore").click()
    expect(live).to_contain_text("y: Failed")
    lab.run(1)
    expect(box).to_have_value(FILL)


def test_an_explorer_follows_a_drag_fits_and_leaves_its_picture(lab, page):
    lab.start(START, FIGURE, "clkit.viz.plot_tensors({'x': np.arange(4).reshape(2, 2)})")
    live, still = (lab.output(1).locator(f".clkit-{name}") for name in ("explorer", "saved"))
    expect(live).to_contain_text("n is 1.")
    expect(still).to_be_hidden()
    assert live.bounding_box()["height"] < page.locator(".jp-Notebook").bounding_box()["height"]

    live.locator(".noUi-handle").hover()
    page.mouse.down()
    page.mouse.move(1300, live.locator(".noUi-handle").bounding_box()["y"], steps=20)
    expect(live).to_contain_text("n is 100.")
    page.mouse.up()

    lab.theme("Dark")
    assert np.abs(colours(live.locator("img"))[9, 9] - 17).max() < 6
    tensor = colours(lab.output(2).locator("img"))
    assert np.abs(tensor[2, 2] - 17).max() < 6
    assert (np.abs(tensor - (253, 231, 37)).max(axis=2) < 8).sum() > 500  # Yellow stays yellow.

    assert "widgets" not in lab.save().metadata
    for leave in (lab.restart, lab.reopen):
        leave()
        expect(still.locator("img")).to_be_visible()
        expect(lab.output(1).get_by_text("To bring back the controls")).to_be_visible()
        expect(lab.output(1).locator(".clkit-live")).to_be_hidden()


def test_a_progress_bar_leaves_no_dead_widget_behind(lab, page, tmp_path):
    bar = "from clkit.measuring.progress import progress_bar"
    lab.start(
        f"{START}\n{bar}\nclkit.sweep(clkit.ops.matmul, [8], ['naive'], seconds=0.01)",
        "with progress_bar(2, None) as bar:\n    bar.update()\n'unfinished'",
        f"from clkit.models import hub, resnet\n%env HF_HOME={tmp_path}\n"
        "hub.download(resnet.weights.MODEL, 'config.json', '').name",
        "for _ in progress_bar(2, None, range(2)):\n    raise clkit.Error('failed')",
    )
    expect(lab.output(3)).to_contain_text("failed")
    assert list(tmp_path.rglob("config.json"))
    assert "widget-view" not in str(lab.save())
    lab.reopen()
    expect(lab.output(1)).to_have_text("[2]:'unfinished'")
    expect(page.get_by_text("widget")).to_have_count(0)


def test_the_layout_explorer_has_the_viewer_and_redraws_it(lab):
    lab.start("import clkit\nclkit.explore(clkit.Layout('nChw4c', (1, 6, 2, 3)), element=29)")
    status = lab.output(0).get_by_role("status").first
    expect(status).to_contain_text("offset 44")
    name = lab.output(0).locator(".clkit-controls input").first
    name.fill("nhwc")
    name.press("Enter")
    expect(status).to_contain_text("offset 34")
