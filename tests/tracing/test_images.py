"""What a trace, the debugger and the pictures say of images."""

import numpy as np
import pytest

import clkit
from clkit import Image, Layout, Sampler
from clkit.viz.memory import arrange_memory

PACKED = "nh|Cw|4c"


def plan(body, x=None, how=None, y=None, items=(4, 2), access="write_only", **settings):
    text = f"""kernel void k(read_only image2d_t x, sampler_t how, {access} image2d_t y) {{
        const int2 at = (int2)(get_global_id(0), get_global_id(1)), right = (int2)(1, 0);
        {body}
    }}"""
    x = np.arange(32, dtype=np.float32).reshape(2, 4, 4) if x is None else x
    y = np.zeros((2, 4, 4), np.float32) if y is None else y
    kernel = clkit.Kernel(text, options="-cl-std=CL3.0" * (access == "read_write"))
    arguments = Image(x), how or Sampler(), Image(y)
    return kernel.plan(*arguments, global_size=items, local_size=items, **settings)


@pytest.fixture(autouse=True)
def interpreted():
    before = clkit.current_device()
    clkit.use("interpreter")
    yield
    clkit.use(before)


def copy(read):
    return f"write_imagef(y, at, {read});"


@pytest.mark.parametrize("addressing", ["clamp", "clamp_to_edge"])
def test_a_read_outside_is_no_fault_where_the_sampler_defines_it(addressing):
    traced = clkit.trace(plan(copy("read_imagef(x, how, at + right)"), how=Sampler(addressing)))
    assert not traced.findings
    reads = traced.accesses[~traced.accesses["write"]]
    assert len(reads) == (6 if addressing == "clamp" else 8)  # The border is in no memory.
    assert set(reads["space"]) == {"image"} and set(reads["size"]) == {16}


def test_a_blend_may_reach_past_the_edge_from_inside():
    body = copy("read_imagef(x, how, convert_float2(at) + 0.9f)")
    assert not clkit.trace(plan(body, how=Sampler("none", "linear"))).findings


@pytest.mark.parametrize(
    ("body", "settings", "kind", "words"),
    [
        (copy("read_imagef(x, how, at + right)"), {"how": Sampler("none")}, "out-of-bounds",
         "work-item (3, 0) reads x at (4, 0), but its width × height is 4×2. It happens 2 times"),
        (copy("read_imagef(x, at - right)"), {}, "out-of-bounds", "With no sampler"),
        (copy("1"), {"items": (5, 2)}, "out-of-bounds", "writes y at (4, 0)"),
        (copy("read_imagef(x, how, (float2)(NAN, 0))"), {}, "image-misuse", "at (nan, 0)"),
        (copy("read_imagef(x, at)"), {"x": np.zeros((2, 4), "u1")}, "image-misuse",
         "channels are UNSIGNED_INT8. It happens 8 times, in 8 work-items.\n  That is undefined: "
         "the bits are not converted. Use read_imageui"),
        ("write_imagei(y, at, 1);", {}, "image-misuse", "Use write_imagef"),
        (copy("read_imagef(x, how, at)"), {"how": Sampler(filter="linear")}, "image-misuse",
         "whole-number coordinates with CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP"),
        ("int4 v = read_imagei(x, how, (float2)1);",
         {"x": np.zeros((2, 4), "i4"), "how": Sampler(filter="linear")}, "image-misuse", "blended"),
        ("const sampler_t s = CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;"
         "float4 v = read_imagef(x, s, (float2)1);", {}, "image-misuse", "Repeating is defined"),
    ],
)  # fmt: skip
def test_an_undefined_use_is_found_and_stops_the_interpreter(body, settings, kind, words):
    faulty = plan(body, **settings)
    (finding,) = clkit.trace(faulty).findings
    assert (finding.kind, finding.line) == (kind, 3) and words in repr(finding)
    with pytest.raises(clkit.KernelCrash, match="a work-item") as crash:
        faulty.run()
    assert finding.cause in str(crash.value)


def test_halves_from_a_float_image_are_found_but_converted():
    doubtful = plan(copy("convert_float4(read_imageh(x, at))"))
    (finding,) = clkit.trace(doubtful).findings
    assert finding.kind == "image-misuse" and "only for half" in finding.cause
    assert np.array_equal(*doubtful.run().values())


def test_two_writes_of_a_pixel_race():
    (finding,) = clkit.trace(plan("write_imagef(y, at / 2, at.x);")).findings
    assert (finding.kind, finding.buffer, finding.element) == ("race", "y", (0, 0, 0))


@pytest.mark.parametrize(
    ("shift", "words"), [("", "which it wrote on line 3"), ("+ right", "No barrier can")]
)
def test_a_read_only_image_does_not_see_the_launchs_writes(shift, words):
    body = (
        f"{copy('1')} barrier(CLK_GLOBAL_MEM_FENCE);\nfloat4 v = read_imagef(x, how, at {shift});"
    )
    both = np.zeros((2, 4, 4), np.float32)
    (finding,) = clkit.trace(plan(body, x=both, y=both)).findings
    assert (finding.kind, finding.line, finding.other_line) == ("race", 4, 3)
    assert words in finding.message and "through a cache" in finding.cause
    assert not clkit.trace(plan(copy("read_imagef(x, at)"), x=both, y=both)).findings


@pytest.mark.parametrize("flag", ["GLOBAL", "IMAGE"])
def test_a_read_write_image_needs_its_own_fence(flag):
    body = f"{copy('1')} barrier(CLK_{flag}_MEM_FENCE); float4 v = read_imagef(y, (int2)0);"
    causes = [one.cause for one in clkit.trace(plan(body, access="read_write")).findings]
    assert ["needs CLK_IMAGE_MEM_FENCE" in cause for cause in causes] == [True] * (flag != "IMAGE")


@pytest.mark.parametrize("options", ["", "-cl-std=CL2.0"])
def test_read_write_in_other_versions(options):
    text = "kernel void k(read_write image1d_t y) { write_imagef(y, 0, read_imagef(y, 0) + 1); }"
    clkit.Kernel(text, options=options)(Image(y := np.float32([2])), global_size=1)
    assert y == 3


def test_pixels_that_nothing_wrote():
    first = plan(f"if (at.x < 3) {copy('1')}")
    assert clkit.trace(first).coverage["y"].never_written.all(axis=2).tolist() == [[0, 0, 0, 1]] * 2
    (finding,) = clkit.trace(first.then(plan(copy("read_imagef(x, at)"))), unwritten="y").findings
    assert (finding.kind, finding.launch, finding.element) == ("uninitialised", 1, (0, 3, 0))


def test_why_follows_each_channel_through_a_blend_and_a_layout():
    x = np.arange(16, dtype=np.float16).reshape(1, 2, 2, 4)
    body = copy("read_imagef(x, how, convert_float2(at) + (float2)(1, 0.5f)).yxzw")
    traced = clkit.trace(plan(body, x, Sampler(filter="linear"), layouts={"x": PACKED}))
    why = traced.why((1, 2, 0))
    assert why.value == (x[0, 1, 1, 2] + x[0, 1, 1, 3]) / 2
    assert why.inputs == {"x": [(0, 1, 1, 2), (0, 1, 1, 3)]}


def test_traffic_counts_pixels_and_says_what_it_assumes():
    traffic = clkit.trace(plan(copy("read_imagef(x, at / 2)"))).traffic()
    assert [(row.space, row.bytes, row.reuse) for row in traffic] == [
        ("image", 128, 4),
        ("image", 128, 1),
    ]
    assert "read image x" in repr(traffic) and "keeps them in tiles" in repr(traffic)


def test_the_debugger_shows_images_and_samplers():
    stepper = clkit.debug(plan(copy("read_imagef(x, how, at + right)"))).step(1)
    assert stepper.variables["x"][0] == "x" and "CLK_ADDRESS_CLAMP |" in stepper.variables["how"][0]
    assert not stepper.memory("y").any()
    assert stepper.step().memory("y")[0, :, 0].tolist() == [4, 8, 12, 0]
    assert not stepper.back().memory("y").any()


def test_a_long_loop_of_one_work_item_reads_images():
    body = "float4 sum = 0; for (int i = 0; i < 600; i++) sum += read_imagef(x, (int2)(i % 4, 1));"
    assert plan(body + copy("sum"), items=(1, 1)).run()["y"][0, 0, 0] == 150 * (16 + 20 + 24 + 28)


def test_a_packed_tensor_is_drawn_at_its_pixels():
    layout = Layout(PACKED, (2, 6, 3, 5))
    assert layout._equations() == "x = (c/4)*5 + w,  y = n*3 + h,  channel = c%4"
    grid = arrange_memory(layout, 9, 0.2)
    left, top = (along.reshape(layout.image_shape) for along in (grid.x, grid.y))
    assert (np.ptp(left, axis=0) == 0).all() and (np.diff(left[0, :, 0]) > 0.4).all()
    assert (np.ptp(top, axis=1) == 0).all() and (np.diff(top[:, 0, 0]) > 0.4).all()
    texts = [text.get_text() for text in layout.plot((1, 5, 2, 3)).texts]
    assert "(n=1, c=5, h=2, w=3)  →  pixel (8, 5), channel 1" in texts


def test_a_long_image_is_drawn_in_pieces_of_whole_blocks():
    grid = arrange_memory(Layout(PACKED, (1, 256, 3, 7)), 5, 0.05)
    assert grid.width <= 5 and len({*zip(grid.x.round(3), grid.y.round(3), strict=True)}) == 5376
    starts = np.flatnonzero(grid.x.reshape(3, -1, 4)[0, :, 0] == grid.x.min())
    assert len(starts) > 1 and not (starts % 7).any()


@pytest.mark.parametrize("layouts", [{}, {"x": PACKED, "y": PACKED}])
def test_every_picture_of_a_trace_takes_images(layouts):
    x = np.ones((1, 3, 2, 4) if layouts else (2, 4, 4), np.float32)
    traced = clkit.trace(plan(copy("read_imagef(x, how, at + right)"), x, y=0 * x, layouts=layouts))
    titles = [text.get_text() for text in traced.footprint().plot().texts]
    assert ("x as an image" in titles) == bool(layouts)
    assert traced.ownership().plot().axes and traced.warp_view().plot().axes and traced.plot()
    assert [tensor["isImage"] for tensor in traced.view()._scene()["tensors"]] == [True, True]
