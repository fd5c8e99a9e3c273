"""Images and samplers as arguments: on a device, on the interpreter, and given wrongly."""

from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

import clkit
from clkit import Image, Layout, Sampler
from clkit.layouts.pixels import ImageFormat
from clkit.runtime.plan import Pixels

SOURCE = """
constant sampler_t zeros = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
float4 left_of(read_only image2d_t x, sampler_t how, int2 at)
{
    return read_imagef(x, how, at - (int2)(1, 0));
}
kernel void shift(read_only image2d_t x, write_only image2d_t y)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    if (all(at < get_image_dim(y))) write_imagef(y, at, 2 * left_of(x, zeros, at));
}
kernel void sample(read_only image2d_t x, sampler_t how, global float4 *y, float2 at)
{
    *y = read_imagef(x, how, at);
}
kernel void shared(read_only image1d_buffer_t x, global const uint *same, global uint *y)
{
    const int i = get_global_id(0);
    y[i] = read_imageui(x, i).y + same[4 * i];
}
kernel void ask(image3d_t a, image2d_array_t b, global int *y)
{
    vstore4(get_image_dim(a), 0, y);
    vstore4((int4)(get_image_width(b), get_image_height(b), get_image_array_size(b),
                   get_image_depth(a)), 1, y);
    y[8] = get_image_channel_order(a) == CLK_R && get_image_channel_order(b) == CLK_BGRA;
    y[9] = get_image_channel_data_type(b) == CLK_UNORM_INT8;
}
kernel void slices(write_only image3d_t y)
{
    const int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
    write_imagei(y, at, at);
}
"""
HALVES = """
kernel void square(read_only image2d_t x, write_only image2d_t y)
{
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const half4 value = read_imageh(x, at);
    write_imageh(y, at, value * value + read_imageh(x, at).x);
}
"""


@pytest.fixture(scope="module")
def kernels():
    text = "#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable" + SOURCE
    return {kernel.name: kernel for kernel in clkit.Kernel._all(text)}


def numbers(*shape, dtype=np.float32):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def shifted(x):
    return np.pad(2 * x[:, :-1], [(0, 0), (1, 0), (0, 0)])


def test_an_image_is_read_and_written(kernels, run):
    x = numbers(3, 5, 4)
    plan = kernels["shift"].plan(Image(x), Image(0 * x), global_size=(8, 4))
    assert np.array_equal(run(plan)["y"], shifted(x))


def test_a_constant_sampler_keeps_its_name_in_a_trace():
    kernel = clkit.Kernel("""
    constant sampler_t zeros = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
    #define READ(at) read_imagef(x, zeros, (int2)at)
    kernel void k(image2d_t x, global float4 *y) { *y = READ(0); }""")
    traced = clkit.trace(kernel.plan(Image(numbers(1, 2)), numbers(4), global_size=1))
    assert traced.why(0).steps[0].expression == "read_imagef(x, zeros, (int2)0)"


def test_a_call_updates_the_array_whatever_its_strides(kernels):
    x, whole = numbers(3, 5, 4), np.zeros((4, 10, 3), ">f4")
    y = Image(whole[:, ::2].T)
    kernels["shift"](Image(x), y, global_size=(5, 3))
    assert clkit.check(y, shifted(x)) and not whole[:, 1::2].any()


def test_a_loaded_plan_takes_new_pixels_and_can_be_timed_and_joined(kernels):
    x = numbers(3, 5, 4)
    plan = kernels["shift"].plan(Image(x), Image(0 * x), global_size=(5, 3))
    with plan.load() as loaded:
        loaded.write("x", x + 1)
        loaded.run()
        assert np.array_equal(loaded.read("y"), shifted(x + 1))
    assert np.array_equal(plan.then(plan).run()["y_2"], shifted(shifted(x)))
    assert clkit.measure(plan).seconds > 0


def test_operations_on_buffers_feed_an_image_and_are_fed_by_one(kernels, run):
    x, layouts = numbers(1, 4, 6, 6), dict.fromkeys("xy", "nh|Cw|4c")
    small = np.zeros((1, 4, 3, 3), np.float32)
    middle = kernels["shift"].plan(
        Image(small), Image(small.copy()), global_size=(3, 3), layouts=layouts
    )
    pools = (clkit.ops.max_pool2d.plan(a, 2, 2, variant="naive") for a in (x, small))
    plan = next(pools).then(middle).then(next(pools))
    assert run(plan).ravel().tolist() == (2 * x[0, :, 3, 1]).tolist()


def test_one_array_in_two_layouts_is_two_buffers(kernels):
    x = numbers(1, 4, 1, 2)
    plan = kernels["sample"].plan(
        Image(x), Sampler(), x, (1, 0), global_size=1, layouts={"x": "nh|Cw|4c"}
    )
    assert plan.run()["y"].ravel().tolist() == [1, 3, 5, 7, 4, 5, 6, 7]


def test_a_sampler_is_an_argument(kernels, run):
    x, how = Image(np.uint8([[0, 255]]), normalized=True), Sampler("clamp_to_edge", "linear")
    plan = kernels["sample"].plan(x, how, numbers(4), (0.75, 9), global_size=1)
    assert run(plan)["y"] == pytest.approx([0.25, 0, 0, 1], abs=1 / 256)


def test_a_picture_from_pillow(kernels):
    x, y = Image(PIL.Image.new("RGBA", (2, 1), (255, 0, 51, 0)), normalized=True), numbers(4)
    kernels["sample"](x, Sampler(), y, (1, 0), global_size=1)
    assert y == pytest.approx([1, 0, 0.2, 0])


def test_an_image_of_a_buffer_shares_its_memory(kernels, run):
    x, y = numbers(12, dtype=np.uint32), np.zeros(3, np.uint32)
    plan = kernels["shared"].plan(Image(x.reshape(3, 4)), x, y, global_size=3)
    assert len(plan.buffers) == 2 and run(plan)["y"].tolist() == [1, 9, 17]


def test_an_image_of_a_part_of_a_buffer(kernels, run):
    x, y = numbers(1024, dtype=np.uint32), np.zeros(2, np.uint32)
    plan = kernels["shared"].plan(Image(x.reshape(-1, 4)), x, y, global_size=2)

    def from_byte(start):
        (launch,), format = (
            plan.launches,
            ImageFormat("image1d_buffer_t", (2,), "RGBA", "UNSIGNED_INT32"),
        )
        arguments = Pixels("x", format, start), "x", "y"
        return replace(plan, launches=(replace(launch, arguments=arguments),))

    assert run(from_byte(0))["y"].tolist() == [1, 9]
    assert from_byte(1024).run("interpreter")["y"].tolist() == [257, 265]


def test_questions_about_an_image(kernels, run):
    b = Image(numbers(5, 6, 7, 4, dtype=np.uint8), order="BGRA", normalized=True)
    plan = kernels["ask"].plan(Image(numbers(2, 3, 4)), b, np.zeros(10, "i4"), global_size=1)
    assert run(plan)["y"].tolist() == [4, 3, 2, 0, 7, 6, 5, 2, 1, 1]


def test_a_3d_image_is_written(kernels, run):
    plan = kernels["slices"].plan(Image(np.ones((2, 3, 5, 4), "i2")), global_size=(5, 3, 2))
    assert np.array_equal(run(plan)["y"][..., :3], np.indices((5, 3, 2)).T)


def test_half_pixels_have_a_stand_in(run):
    x = np.random.default_rng(0).standard_normal((3, 5, 4)).astype(np.float16)
    plan = clkit.Kernel(HALVES, emulate=True).plan(Image(x), Image(0 * x), global_size=(5, 3))
    assert np.array_equal(run(plan)["y"], x * x + x[..., :1])
    assert "half computed in float" in plan.name


def test_a_layout_packs_a_tensor_into_an_image(kernels, run):
    x, name = numbers(2, 6, 3, 5), "nh|Cw|4c"
    layout, y = Layout(name, x.shape), np.zeros((6, 10, 4), np.float32)
    assert layout.image_shape == y.shape and layout == Layout("nhCw4c", x.shape)
    plan = kernels["shift"].plan(Image(x), Image(y), global_size=(10, 6), layouts={"x": name})
    padded = np.pad(x, [(0, 0), (0, 2), (0, 0), (0, 0)])
    pixels = padded.reshape(2, 2, 4, 3, 5).transpose(0, 3, 1, 4, 2).reshape(y.shape)
    assert np.array_equal(run(plan)["y"], shifted(pixels))
    kernels["shift"](Image(pixels), Image(y), global_size=(10, 6), layouts={"y": layout})
    assert np.array_equal(y, shifted(pixels))


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Image([[1.0]]), "NumPy array, but it was given a list"),
        (lambda: Image(np.zeros((2, 2, 4))), "the array is float64"),
        (lambda: Image(numbers(2, 2), normalized=True), "A normalized image holds one of int8"),
        (lambda: Image(numbers(2, 2), order="RGB"), "order is 'RGB'"),
        (lambda: Image("photo.png"), "it was given a str"),
        (lambda: Sampler("wrap"), "addressing is 'wrap'"),
        (lambda: Sampler(filter="cubic"), "filter is 'cubic'"),
        (lambda: Layout("nh|Cw4|c", (1, 2, 3, 4)), "bars part a tag"),
    ],
)
def test_a_bad_image_or_sampler_is_refused(make, words):
    with pytest.raises(clkit.ArgumentError, match=words):
        make()


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"x": numbers(2, 2, 4)}, r"Pass clkit.Image\(array\)"),
        ({"x": None}, "is an image, but it was given a NoneType"),
        ({"x": Image(numbers(2, 2, 3))}, "Pad the last axis to 4"),
        ({"x": Image(numbers(4, 9, 9))}, "Channels are the last axis"),
        ({"x": Image(numbers(1, 4, 2, 2))}, r"\(height, width, channels\).*nh\|Cw\|4c"),
        ({"x": Image(numbers(2, 2), order="RGBA")}, "stores 4 to a pixel"),
        ({"x": Image(numbers(0, 2, 4))}, "no empty images"),
        ({"x": Image(numbers(1, 4, 2, 2)), "layout": "nChw4c"}, r"height\|width\|channels"),
        ({"how": 0x14}, "is a sampler, but it was given a int"),
        ({"how": Sampler("repeat")}, "Add normalized=True"),
        ({"y": Image(numbers(1, 4))}, "is a pointer, but it was given an Image"),
    ],
)
def test_a_wrong_argument_is_named(kernels, changes, words):
    given = {"x": Image(numbers(2, 2, 4)), "how": Sampler(), "y": numbers(4), **changes}
    layouts = {"x": given.pop("layout", None)}
    with pytest.raises(clkit.ArgumentError, match=words):
        kernels["sample"](*given.values(), (0, 0), global_size=1, layouts=layouts)


def test_what_a_device_cannot_hold_is_named(kernels):
    def plan(image):
        return kernels["sample"].plan(image, Sampler(), numbers(4), (0, 0), global_size=1)

    with pytest.raises(clkit.DeviceError, match="its width can be at most"):
        plan(Image(np.zeros((1, 2**18), np.float32))).run()
    with pytest.raises(clkit.Unsupported, match=r"has FLOAT only as .*RGBA"):
        plan(Image(numbers(1, 1, 4), order="ARGB")).run()
    both = clkit.Kernel("kernel void k(write_only image2d_t a, global float *b) {}")
    with pytest.raises(clkit.Unsupported, match="only an image1d_buffer_t shares"):
        both(Image(x := numbers(1, 1, 4)), x, global_size=1)
    assert plan(Image(x, order="ARGB")).run("interpreter")["y"].tolist() == [1, 2, 3, 0]


def test_an_edit_must_keep_an_images_type(kernels):
    plan = kernels["shift"].plan(Image(numbers(1, 1)), Image(numbers(1, 1)), global_size=1)
    edited = plan.with_source("kernel void shift(image3d_t x, write_only image2d_t y) {}")
    with pytest.raises(clkit.ArgumentError, match="Keep the parameters' types"):
        edited.run()


def test_a_cell_takes_images_and_a_size_for_its_sub_groups():
    shells = pytest.importorskip("IPython.core.interactiveshell", reason="the magic needs IPython")
    cell = """kernel void sums(image1d_t x, global float *y) {
        const int i = get_global_id(0);
        y[i] = sub_group_reduce_add(read_imagef(x, i).x);
    }"""
    shell = shells.InteractiveShell.instance()
    try:
        shell.run_line_magic("load_ext", "clkit")
        shell.run_cell_magic("opencl", "--sub-group-size 4", cell)
        shell.user_ns["sums"](Image(numbers(8)), y := numbers(8), global_size=8, local_size=8)
    finally:
        shells.InteractiveShell.clear_instance()
    assert y.tolist() == [6] * 4 + [22] * 4
