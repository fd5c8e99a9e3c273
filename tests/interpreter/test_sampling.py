"""The interpreter's image reads and writes, held to the current device's."""

from itertools import product

import numpy as np
import pyopencl as cl
import pytest

import clkit
from clkit.layouts.pixels import CHANNEL_TYPES, CODES, KINDS, ORDERS, channel_count, is_normalized

SAMPLERS = [
    clkit.Sampler(addressing, filter, normalized=normalized)
    for addressing in ("none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat")
    for filter, normalized in product(("nearest", "linear"), (False, True))
    if normalized or "repeat" not in addressing
]
SIZE = (7, 5, 3)
PICKS = {1: "x", 2: "xy", 3: "xyzw"}
SAMPLED = ["image2d_t", "image1d_t", "image3d_t", "image1d_array_t", "image2d_array_t"]
LETTERS = {"f": "float", "i": "int", "ui": "uint"}


def name_of(sampler):
    return f"{sampler.addressing}-{sampler.filter}{'-normalized' * sampler.normalized}"


def known_fault(request, reason):
    request.applymarker(pytest.mark.xfail(reason=reason, strict=True, raises=AssertionError))


def reader(name, kind, sampler="", coordinate="float", letters="f"):
    place = f"{sampler and sampler + ', '}at[i].{PICKS[len(KINDS[kind])]}"
    return (
        f"kernel void {name}(read_only {kind} image, global const {coordinate}4 *at, "
        f"global {LETTERS[letters]}4 *out{', sampler_t given' * (sampler == 'given')}) {{ "
        f"const int i = get_global_id(0); out[i] = read_image{letters}(image, {place}); }}"
    )


def writer(name, kind, letters="f"):
    return (
        f"kernel void {name}(write_only {kind} image, global const int4 *at, "
        f"global const {LETTERS[letters]}4 *colours) {{ const int i = get_global_id(0); "
        f"write_image{letters}(image, at[i].{PICKS[len(KINDS[kind])]}, colours[i]); }}"
    )


@pytest.fixture(scope="module")
def kernels():
    parts = [f"constant sampler_t sampler{n} = {one};" for n, one in enumerate(SAMPLERS)]
    parts += [reader(f"constant{n}", "image2d_t", f"sampler{n}") for n in range(len(SAMPLERS))]
    parts += [reader(f"float_{kind}", kind, "given") for kind in SAMPLED]
    parts += [reader(f"int_{kind}", kind, "given", "int") for kind in SAMPLED]
    parts += [reader(f"bare_{kind}", kind, "", "int") for kind in KINDS]
    # Writing to a 3-D image is an extension, which NVIDIA's older drivers lack.
    parts += [writer(f"write_{kind}", kind) for kind in KINDS if kind != "image3d_t"]
    for letters in LETTERS:
        parts += [reader(f"get_{letters}", "image2d_t", "given", "int", letters)]
        parts += [writer(f"put_{letters}", "image2d_t", letters)]
    return {kernel.name: kernel for kernel in clkit.Kernel._all("\n".join(parts))}


def picture(kind):
    size = SIZE[: len(KINDS[kind])]
    return clkit.Image(np.random.default_rng(0).random((*size[::-1], 4), np.float32))


def places(kind, sampler, beyond=()):
    """Along each axis: every pixel, the edges, and up to 40 images away on either side."""
    rng, columns = np.random.default_rng(1), np.zeros((4, 600), np.float32)
    for column, axis, side in zip(columns, KINDS[kind], SIZE, strict=False):
        if axis == "layers":
            column[:] = rng.choice([-9, -0.6, -0.4, 0, 0.4, 0.6, 1, 1.4, 2, side, 99], len(column))
            continue
        pixels = [*range(side)] * 3
        if sampler.addressing != "none":
            pixels += [*range(-2 * side - 1, 3 * side + 1), -40 * side + 2, 40 * side + 1]
        # Scaling rounds, so a normalised place on the line between two pixels could be in either.
        parts = [0.125, 0.5, 0.8125] + [0] * (not sampler.normalized)
        column[:] = rng.choice(pixels, len(column)) + rng.choice(parts, len(column))
        if sampler.addressing == "none" and sampler.filter == "linear":
            column[:] = column.clip(0.5, side - 0.5)
        column /= side if sampler.normalized else 1
        if beyond:
            column[:] = np.where(rng.random(len(column)) < 0.5, column, rng.choice(beyond, 600))
    return np.ascontiguousarray(columns.T)


def every_pixel(size, margin=0):
    grid = np.indices([side + 2 * margin for side in size], np.int32).reshape(len(size), -1)
    return np.pad(grid.T - margin, [(0, 0), (0, 4 - len(size))])


def both(kernel, *arguments, name="out"):
    """What the device gives, and what the interpreter does."""
    plan = kernel.plan(*arguments, global_size=len(arguments[1]))
    return plan.run()[name], plan.run("interpreter")[name]


def assert_same_reads(kernel, kind, sampler, at, *more):
    theirs, ours = both(kernel, picture(kind), at, np.zeros_like(at), *more)
    # OpenCL sets no precision for a blend. A GPU's weights have 8 bits, so each of the 2, 4 or 8
    # may be off by 1/256; and the pixels here are from 0 to 1.
    taps = 2 ** sum(axis != "layers" for axis in KINDS[kind])
    blended = taps / 256 if clkit.current_device().kind == "gpu" else 1e-4
    wrong = ~(abs(theirs - ours) <= (blended if sampler.filter == "linear" else 0)).all(axis=1)
    assert not wrong.any(), (
        f"{wrong.sum()} of {len(at)} differ. At\n{at[wrong][:4]}\nthe device has\n"
        f"{theirs[wrong][:4]}\nand the interpreter\n{ours[wrong][:4]}"
    )


@pytest.mark.quick(len(SAMPLERS))
@pytest.mark.parametrize("sampler", SAMPLERS, ids=name_of)
@pytest.mark.parametrize("kind", SAMPLED)
def test_every_sampler_as_an_argument(kernels, kind, sampler, request, device):
    if device.runtime == "PoCL 3.0" and "array" in kind and sampler.normalized:
        known_fault(request, "PoCL 3.0 scales the layer like a coordinate; 7.1 does not")
    assert_same_reads(kernels[f"float_{kind}"], kind, sampler, places(kind, sampler), sampler)


@pytest.mark.quick(2)
@pytest.mark.parametrize("sampler", SAMPLERS[::-1], ids=name_of)
def test_every_sampler_as_a_constant(kernels, sampler):
    kernel = kernels[f"constant{SAMPLERS.index(sampler)}"]
    assert_same_reads(kernel, "image2d_t", sampler, places("image2d_t", sampler))


@pytest.mark.parametrize("sampler", [s for s in SAMPLERS if "clamp" in s.addressing], ids=name_of)
def test_huge_coordinates(kernels, sampler):
    # From 2**31 pixels on, PoCL's conversion to an int overflows.
    at = places("image2d_t", sampler, beyond=(-2e8, -70000.5, 70000.5, 2**24, 2e8))
    assert_same_reads(kernels["float_image2d_t"], "image2d_t", sampler, at, sampler)


@pytest.mark.quick(3)
@pytest.mark.parametrize("addressing", ["none", "clamp_to_edge", "clamp"])
@pytest.mark.parametrize("kind", SAMPLED)
def test_whole_coordinates(kernels, kind, addressing):
    at = every_pixel(SIZE[: len(KINDS[kind])], margin=0 if addressing == "none" else 2)
    if addressing != "none":
        at[:4, 0] = -(2**31), -70000, 70000, 2**31 - 1
    out, sampler = np.zeros(at.shape, np.float32), clkit.Sampler(addressing)
    assert np.array_equal(*both(kernels[f"int_{kind}"], picture(kind), at, out, sampler))


@pytest.mark.quick(3)
@pytest.mark.parametrize("kind", KINDS)
def test_reads_with_no_sampler(kernels, kind):
    image, at = picture(kind), every_pixel(SIZE[: len(KINDS[kind])])
    want = image.array[tuple(at.T[: len(KINDS[kind])][::-1])]
    for got in both(kernels[f"bare_{kind}"], image, at, np.zeros_like(want)):
        assert np.array_equal(got, want)


@pytest.mark.quick(2)
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "image3d_t"])
def test_writes(kernels, kind):
    want, at = picture(kind).array, every_pixel(SIZE[: len(KINDS[kind])])
    colours = want[tuple(at.T[: len(KINDS[kind])][::-1])]
    blank = clkit.Image(np.zeros_like(want))
    for got in both(kernels[f"write_{kind}"], blank, at, colours, name="image"):
        assert np.array_equal(got, want)


def offered_formats():
    context, flags = cl.Context([clkit.current_device().cl]), cl.mem_flags.READ_WRITE
    offered = cl.get_supported_image_formats(context, flags, cl.mem_object_type.IMAGE2D)
    pairs = list(product(ORDERS, CHANNEL_TYPES))
    if clkit.current_device().runtime == "PoCL 3.0":  # clkit refuses these, which it gets wrong.
        pairs = [(order, name) for order, name in pairs if order == "RGBA" or name != "HALF_FLOAT"]
    return [pair for pair in pairs if cl.ImageFormat(*map(CODES.get, pair)) in offered]


def random_image(order, channel_type):
    rng, dtype = np.random.default_rng(2), CHANNEL_TYPES[channel_type]
    shape = (5, 7, channel_count(order))
    if dtype.kind == "f":
        array = rng.standard_normal(shape).astype(dtype)
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        array = rng.integers(low, high, shape, dtype, endpoint=True)
        array[0, 0], array[0, 1] = low, high
    normalized = is_normalized(channel_type)
    letters = "f" if normalized else {"f": "f", "i": "i", "u": "ui"}[dtype.kind]
    return clkit.Image(array, order=order, normalized=normalized), letters


@pytest.mark.parametrize("channel_type", CHANNEL_TYPES)
def test_reads_of_every_format_that_the_device_has(kernels, channel_type):
    orders = [order for order, offered in offered_formats() if offered == channel_type]
    assert orders
    wrong, at = [], every_pixel(SIZE[:2])
    for order in orders:
        image, letters = random_image(order, channel_type)
        out = np.zeros(at.shape, {"f": "f4", "i": "i4", "ui": "u4"}[letters])
        theirs, ours = both(kernels[f"get_{letters}"], image, at, out, clkit.Sampler("clamp"))
        if order in ("R", "RG") and letters != "f" and clkit.current_device()._is_pocl:
            theirs[:, 3] += 1  # PoCL gives integers a missing alpha of 0, where OpenCL says 1.
        # The specification allows 1.5 ulp for a normalised channel, and so 3 between two readers.
        allowed = 3 * np.spacing(abs(ours)) if image.normalized else 0
        differs = (abs(np.float64(theirs) - ours) > allowed).any(axis=1)
        wrong += [(order, at[n], theirs[n], ours[n]) for n in np.flatnonzero(differs)[:1]]
    assert not wrong


@pytest.mark.parametrize(("order", "alpha"), [("RGBA", 0), ("R", 1)])
def test_the_colour_of_the_border(kernels, order, alpha, request, device):
    image, at = random_image(order, "FLOAT")[0], np.int32([[-1, 0, 0, 0], [0, 5, 0, 0]])
    out = np.zeros((2, 4), np.float32)
    theirs, ours = both(kernels["get_f"], image, at, out, clkit.Sampler("clamp"))
    assert ours.tolist() == [[0, 0, 0, alpha]] * 2 and not theirs[:, :3].any()
    if device._is_pocl and alpha:
        known_fault(request, "PoCL's border is transparent even where an image has no alpha")
    assert (theirs[:, 3] == alpha).all()


@pytest.mark.parametrize("channel_type", CHANNEL_TYPES)
def test_writes_of_every_format_that_the_device_has(kernels, channel_type):
    wrong, at, rng = [], every_pixel(SIZE[:2]), np.random.default_rng(3)
    for order in (order for order, offered in offered_formats() if offered == channel_type):
        image, letters = random_image(order, channel_type)
        colours = {
            "f": rng.standard_normal(at.shape, np.float32),
            "i": np.int32(rng.integers(-(2**31), 2**31, at.shape) >> rng.integers(0, 32, at.shape)),
            "ui": np.uint32(rng.integers(0, 2**32, at.shape) >> rng.integers(0, 32, at.shape)),
        }[letters]
        if order in ("INTENSITY", "LUMINANCE"):
            colours[:] = colours[:, :1]
        theirs, ours = both(kernels[f"put_{letters}"], image, at, colours, name="image")
        # A half may be rounded towards zero, and a normalised channel may be 0.6 of a step off.
        allowed = np.spacing(abs(ours)) if channel_type == "HALF_FLOAT" else image.normalized
        differs = abs(np.float64(theirs) - ours) > allowed
        wrong += [(order, theirs[differs], ours[differs])] * bool(differs.any())
    assert not wrong
