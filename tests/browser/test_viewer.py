"""What the viewer shows is what the trace holds: in a saved file, and in JupyterLab."""

import re

import numpy as np
import pytest
from browser.panes import Panes
from playwright.sync_api import expect

import clkit
from clkit import ops, winograd

RNG = np.random.default_rng(0)
SHIFT = """kernel void shift(global const float *x, global float *y)
{
    local float t[8];
    const int l = get_local_id(0), i = get_global_id(0);
    t[l] = x[i + 1];
    y[i] = t[7 - l];
}"""
HALVING = """kernel void total(global const float *x, global float *y)
{
    local float t[8];
    const int l = get_local_id(0);
    float own = x[2 * get_global_id(0)];
    for (int reach = 4; reach > 0; reach /= 2) {
        t[l] = own;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < reach) own += t[l + reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (l == 0) y[get_group_id(0)] = own;
}"""
HOSTILE = "<img src=x onerror=document.title='ran'></script><!-- $x$"


def random(*shape):
    return RNG.standard_normal(shape).astype(np.float32)


def halving():
    return clkit.Kernel(HALVING).plan(random(32), np.zeros(2, "f4"), global_size=16, local_size=8)


def number(text):
    return float(re.search(r" = (-?[\d.e+-]*\d)", text)[1])


@pytest.fixture
def show(page, tmp_path):
    opened = []

    def show(view):
        opened.append(Panes.of_file(page, view, tmp_path))
        return opened[-1]

    yield show
    assert not any(panes.errors for panes in opened)


PLANS = {
    "through local memory": lambda: ops.matmul.plan(
        random(5, 19), random(19, 18), variant="local_tiles"
    ),
    "through shuffles": lambda: ops.linear.plan(random(3, 9), random(10, 9), variant="shuffled"),
    "through four launches": lambda: ops.conv2d.plan(
        random(1, 2, 5, 6), random(2, 2, 3, 3), padding=1, variant="winograd"
    ),
    "of packed bytes": lambda: ops.max_pool2d.plan(
        RNG.integers(-99, 99, (1, 3, 2, 4), np.int8), 2, variant="blocked"
    ),
    "of halves": lambda: ops.matmul.plan(*random(2, 4, 4).astype("f2"), variant="naive"),
}


@pytest.mark.parametrize("name", PLANS)
def test_a_click_lights_what_flowed_in_as_why_finds_it(show, name):
    trace = clkit.trace(PLANS[name]())
    panes, owners = show(trace.view()), trace.ownership()
    layout = owners.layout
    for element in (np.zeros(len(layout.shape), int), np.array(layout.shape) - 1):
        why = trace.why(tuple(element))
        panes.click(owners.buffer, layout.offset(element))
        story = panes.text(".story")
        assert f"{owners.buffer}{list(why.element)} = " in story
        assert number(story) == pytest.approx(float(why.value), rel=1e-6)
        assert why.inputs and panes.lines("Write") == [why.line]
        assert panes.lit("work-items", "write") in ([why.item], [])  # A tiny cell is all ring.
        for buffer, elements in why.inputs.items():
            source = trace.plan.buffer(buffer).layout
            assert panes.lit(buffer, "read") == sorted(source.offset(one) for one in elements)
            assert re.search(rf"From {len(elements)} elements? of {buffer}:", story)


def test_pointing_tells_of_a_cell_and_lights_its_writers_others(show):
    plan = ops.matmul.plan(a := random(32, 3), random(3, 16), variant="register_tiles")
    panes = show((trace := clkit.trace(plan)).view())
    panes.point("a", 3 * 20 + 1)
    rows = trace.accesses[(trace.accesses["buffer"] == "a") & (trace.accesses["offset"] == 244)]
    glance = panes.text(".glance")
    assert "a[20, 1] = " in glance and "Offset 61, byte 244." in glance
    assert number(glance) == pytest.approx(a[20, 1], rel=1e-6)
    assert panes.lit("work-items", "read") == sorted(rows["item"])
    assert panes.lines("Read") == [rows["line"][0]]

    owners = trace.ownership().item.ravel()
    panes.point("output", 35)
    assert {35, *panes.lit("output", "write")} == set(np.flatnonzero(owners == owners[35]))


def test_a_work_item_and_a_line_light_their_cells(show):
    panes = show((trace := clkit.trace(halving())).view())
    panes.click("work-items", 9)
    reads = trace.footprint(item=9).reads
    for name in ("x", "t"):
        assert panes.lit(name, "read") == list(np.flatnonzero(reads[name].by_item))
    assert panes.lit("x", "read", "pale read") == list(np.flatnonzero(reads["x"].by_group))
    panes('[data-line="5"]').click()
    assert panes.lit("x", "read") == list(range(0, 32, 2)) and not panes.lit("y", "write")
    assert "line 5 reads x 16 times" in panes.text(".story")


def test_a_race_shows_both_accesses_and_a_stray_read_gets_a_cell(show):
    plan = clkit.Kernel(SHIFT).plan(random(16), np.zeros(16, "f4"), global_size=16, local_size=8)
    panes = show(clkit.trace(plan).view())
    assert panes.lit("x", "fault") == [16] and panes.lit("work-items", "fault") == [15]
    panes.press("race, line 6")
    story = panes.text(".story")
    assert "On line 6, work-item 0 of group 0 reads t[7]." in story
    assert "On line 5, work-item 7 of group 0 writes t[7]." in story
    assert panes.lines("Fault") == [5, 6] and panes.lit("work-items", "fault") == [0, 7]
    panes.press("Watch it")
    assert panes.lines("Active") == [6] and panes.lit("t", "read") == list(range(8))


def test_a_divergent_barrier_shows_who_came(show):
    source = SHIFT.replace("x[i + 1];", "x[i]; if (l < 3) barrier(CLK_LOCAL_MEM_FENCE);")
    plan = clkit.Kernel(source).plan(random(8), np.zeros(8, "f4"), global_size=8, local_size=8)
    panes = show(clkit.trace(plan).view())
    assert panes.lit("work-items", "active") == [0, 1, 2]
    assert panes.lit("work-items", "fault") == [3, 4, 5, 6, 7]


def test_every_step_is_the_debuggers(show):
    plan = halving()
    panes, stepper = show(clkit.trace(plan).view(group=1)), clkit.debug(plan, group=1)
    panes.press("Step (.)")
    while not stepper.finished:
        assert panes.lines("Active") == [stepper.line]
        assert panes.lit("work-items", "active") == list(stepper.items[stepper.active])
        if not np.isnan(own := stepper.variables.get("own", np.nan)).all():
            assert panes.variable("own") == pytest.approx(own, rel=1e-6)
        if stepper.line == 9:
            panes.point("t", 3)
            assert number(panes.text(".glance")) == pytest.approx(stepper.memory("t")[3], rel=1e-6)
        panes.press("Step (.)")
        stepper.step()
    assert f"step {stepper.position} of {stepper.position}," in panes.text(".status")
    panes("input[type=range]").fill("2")
    panes.point("t", 3)
    assert "t[3] has no value" in panes.text(".glance")
    panes.press("Play")
    expect(panes(".status")).to_contain_text(re.compile(r"step ([4-9]|\d\d) of"))


def test_a_request_shows_its_sectors_or_its_banks(show):
    source = SHIFT.replace("t[8]", "t[8 * 16]").replace("t[l] = x[i + 1]", "t[16 * l] = x[4 * i]")
    plan = clkit.Kernel(source).plan(random(32), np.zeros(8, "f4"), global_size=8, local_size=8)
    trace = clkit.trace(plan)
    read, write = (trace.warp_view(5, buffer=name)[0] for name in "xt")
    panes = show(trace.view(line=5))
    assert (read.sectors, write.conflict) == (4, 4)
    assert "4 sectors, where 1 could do" in panes.text(".requests")
    assert "4-way bank conflict" in panes.text(".requests")
    assert panes(".sectors > span").count() == 4 and panes(".sectors .on").count() == 8
    assert panes('.banks [title$=": 4 words"]').count() == 2


def test_the_keyboard_does_what_the_mouse_does(show, page):
    panes = show(clkit.trace(halving()).view())
    panes('[data-name="y"] canvas').focus()
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert "y[1] = " in panes.text(".story") and panes.lit("x", "read") == list(range(16, 32, 2))
    page.keyboard.press(".")
    assert "step 0 of" in panes.text(".status")


def test_zooming_and_panning_keep_cells_under_the_pointer(show, page):
    panes = show(clkit.trace(ops.matmul.plan(random(60, 2), random(2, 70), variant="naive")).view())
    panes.point("output", 30 * 70 + 41)
    page.keyboard.down("Control")
    for _ in range(4):
        page.mouse.wheel(0, -100)
    page.keyboard.up("Control")
    expect(panes('.zoomed[data-name="output"]')).to_have_count(1)
    page.mouse.down()
    page.mouse.up()
    assert "output[30, 41] = " in panes.text(".story")
    panes.point("output", 59 * 70 + 69)  # It has to pan there.
    assert "output[59, 69] = " in panes.text(".glance")


def test_a_part_says_so_and_does_not_call_the_rest_unwritten(show):
    panes = show(clkit.trace(halving(), groups=[0]).view())
    panes.point("y", 1)
    assert "Not traced" in panes.text(".glance") and "1 of the 2" in panes.text(".notes")


@pytest.mark.parametrize(
    "layout",
    [
        clkit.Layout("nChw4c", (2, 19, 5, 7)),
        clkit.Layout("fs_bs_yx_bsv4_fsv32", (5, 33, 9, 17), margins=[(0, 0)] * 2 + [(1, 2)] * 2),
        clkit.Layout("nChw16c", (2**20, 19, 2**18 + 1, 2**17 + 1)),
    ],
    ids=["drawn", "partly drawn", "past 2**53"],
)
def test_a_layout_takes_coordinates_at_any_size(show, layout):
    panes, index = show(layout.view()), (layout.shape[0] - 1, 17, 4, 6)
    for axis, value in zip(layout.axes, index, strict=True):
        panes(f'input[aria-label="{axis}"]').fill(str(value))
    assert panes.text(".answer") == f"{index} → offset {layout.offset(index)}"
    panes("input").last.fill(str(layout.shape[-1]))
    assert f"runs from 0 to {layout.shape[-1] - 1}" in panes.text(".answer")
    if layout.size < 2**53:
        panes.click("Memory", offset := layout.offset((0, 1, 0, 1)))
        assert panes.text(".answer") == f"(0, 1, 0, 1) → offset {offset}"


def test_a_winograd_output_lights_its_tile(show):
    from clkit.viz.viewer.layouts import view_tiles

    t = winograd.derive(2, 3)
    panes = show(view_tiles(t.m, t.r, (5, 6), 1, lambda: clkit.viz.winograd.tiles(t, (5, 6))))
    panes.point("output", 3 * 6 + 2)
    places = np.arange(8 * 8).reshape(8, 8)
    assert panes.lit("input", "read") == list(places[3:6, 2:5].ravel())
    assert panes.lit("input", "read", "pale read") == list(places[2:6, 2:6].ravel())


def test_without_scripts_the_picture_shows(chromium, tmp_path):
    path = clkit.trace(halving()).save_html(tmp_path / "trace.html")
    with chromium.new_context(java_script_enabled=False) as context:
        (page := context.new_page()).goto(path.as_uri())
        expect(page.get_by_alt_text("Trace of total")).to_be_visible()


def test_a_users_text_stays_text(lab):
    source = f"""// {HOSTILE}
kernel void k(global int *y) {{ printf("{HOSTILE}\\n"); y[get_global_id(0) + 1] = '<'; }}"""
    name = HOSTILE.replace("/", "") + ".cl"
    (lab.folder / name).write_text(source)
    lab.start(
        "import numpy as np, clkit\n"
        f"kernel = clkit.Kernel.from_file({name!r})\n"
        "clkit.trace(kernel.plan(np.zeros(2, 'i4'), global_size=2, local_size=2))"
    )
    panes = Panes(lab.output(0))
    assert name in panes.text(".file") and f"// {HOSTILE}" in panes.text(".line")
    panes(".source").press("Backspace")
    assert f"It printed:\n{HOSTILE}" in panes.text(".story")
    panes("input[type=range]").press("End")
    assert HOSTILE in panes.text(".requests")
    assert panes(".frame img").count() == 0 and lab.page.title() != "ran"


def test_in_jupyterlab_it_fits_follows_the_theme_and_outlives_its_kernel(lab):
    lab.start(
        "import numpy as np, clkit\n"
        "a = np.arange(320, dtype='f4').reshape(20, 16)\n"
        "plan = clkit.ops.matmul.plan(a, a.T, variant='local_tiles')\n"
        "clkit.trace(plan)",
        "clkit.debug(plan).run_to_barrier()",
    )
    a = np.arange(320).reshape(20, 16)

    def use():
        panes = Panes(lab.output(0))
        panes.click("output", 2 * 20 + 3)
        assert f"output[2, 3] = {a[2] @ a[3]}." in panes.text(".story")
        assert panes.lit("a", "read") == list(range(32, 48))
        stepped = Panes(lab.output(1))
        assert "barrier" in stepped.text('.line[data-mark="Active"]')
        stepped(".source").press(".")
        assert "for (int k" in stepped.text('.line[data-mark="Active"]')
        return panes

    panes = use()
    pane = lab.page.locator(".jp-NotebookPanel .jp-WindowedPanel-outer").bounding_box()
    assert Panes(lab.output(1))(".frame").bounding_box()["height"] <= pane["height"]
    panes('[data-name="output"] canvas').press("ArrowDown")  # Not the notebook's own shortcut.
    assert "output[2, 3]" in panes.text(".glance")
    lab.theme("Dark")
    expect(panes(".frame.dark")).to_have_count(1)

    lab.save()
    lab.reopen()
    lab.command("kernelmenu:shutdown")
    use()
