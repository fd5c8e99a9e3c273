"""The extension in a cell's editor: OpenCL C, with errors and findings on their lines."""

from playwright.sync_api import expect

SHIFT = """%%opencl
kernel void shift(global float4 *y) // a comment
{
    y[get_global_id(0) + 1] = 0;
}"""
HTML = "<img src=x onerror=alert(1)>"


def colour(editor, word):
    token = editor.get_by_text(word, exact=True).first
    return token.evaluate("token => getComputedStyle(token).color")


def expect_marks(lab, index, *lines):
    expect(lab.cell(index).locator(".clkit-mark")).to_have_text(list(lines))


def test_a_cell_is_c_for_as_long_as_it_has_the_magic(lab, page):
    lab.open(lab.write(SHIFT, "x = 1"))
    numbers = ".cm-lineNumbers .cm-gutterElement:visible"
    expect(lab.cell(0).locator(numbers)).to_have_text([*"12345"])
    expect(lab.cell(1).locator(numbers)).to_have_count(0)
    editor = lab.editor(0)
    assert colour(editor, "kernel") == colour(editor, "float4") != colour(editor, "// a comment")

    editor.locator(".cm-line").nth(3).click()
    page.keyboard.press("Control+/")
    assert lab.source(0) == SHIFT.replace("y[get", "// y[get")
    page.keyboard.press("Control+/")
    assert lab.source(0) == SHIFT

    lab.type(1, "\n%%exercise add_row\n")
    page.keyboard.type("void f() {\nif (1)\ng();\nh();")
    assert lab.source(1).endswith("void f() {\n    if (1)\n        g();\n    h();")
    lab.type(1, "x = 1")
    page.keyboard.press("Control+/")
    assert lab.source(1) == "# x = 1"
    expect(lab.cell(1).locator(numbers)).to_have_count(0)


def test_marks_show_on_the_text_that_they_are_about(lab, page, installed):
    solution = (installed / "clkit/kernels/exercises/add_vectors/solution.cl").read_text()
    stray = "output[-1] = 0;"
    answer = "%%exercise add_vectors\n" + solution.replace("{", "{\n" + stray, 1)
    lab.start(
        "%load_ext clkit\nimport clkit, numpy as np\nfrom clkit.course import exercises",
        SHIFT,
        SHIFT.replace("shift", "other"),
        "clkit.trace(shift.plan(np.zeros((2, 4), 'float32'), global_size=2))",
        answer,
        "exercises.check('add_vectors')",
        answer.replace(stray, "nothing;"),
        f"\n%%opencl\n#error {HTML}\nkernel void f() {{}}",
    )
    for step in (lab.save, lab.reopen):
        step()
        expect_marks(lab, 1, "y[get_global_id(0) + 1] = 0;")
        expect(lab.cell(1).locator(".clkit-mark")).to_have_attribute("data-label", "out-of-bounds")
        expect_marks(lab, 2)
        expect_marks(lab, 4, stray)
        expect_marks(lab, 6, "nothing;")
        expect_marks(lab, 7, f"#error {HTML}")
        assert HTML in lab.cell(7).locator(".clkit-mark").get_attribute("title")

    lab.type(1, SHIFT.replace(" + 1", ""))
    expect_marks(lab, 1)
    lab.type(1, SHIFT)
    expect_marks(lab, 1, "y[get_global_id(0) + 1] = 0;")
    lab.command("notebook:clear-all-cell-outputs")
    expect(page.locator(".clkit-mark")).to_have_count(0)
