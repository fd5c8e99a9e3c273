"""Images and samplers as a driver's own objects."""

import numpy as np
import pyopencl as cl

from clkit.errors import DeviceError, Unsupported
from clkit.layouts.pixels import CODES, KINDS, ORDERS, ImageFormat
from clkit.layouts.samplers import Sampler
from clkit.runtime.memory import Memory
from clkit.runtime.plan import Buffer, Launch, Pixels, Plan, buffer_of

# For each of an image's coordinates, the device's property that limits it.
_LIMITS = {
    "image1d_t": ("image2d_max_width",),
    "image1d_buffer_t": ("image_max_buffer_size",),
    "image1d_array_t": ("image2d_max_width", "image_max_array_size"),
    "image2d_t": ("image2d_max_width", "image2d_max_height"),
    "image2d_array_t": ("image2d_max_width", "image2d_max_height", "image_max_array_size"),
    "image3d_t": ("image3d_max_width", "image3d_max_height", "image3d_max_depth"),
}


class ImageMemory(Memory):
    """A buffer of the plan that is kept in an image, where the driver arranges its pixels."""

    def __init__(self, queue: "cl.CommandQueue", buffer: Buffer, format: ImageFormat) -> None:
        super().__init__(queue, buffer, make_image(queue, buffer.name, format))
        self._all = queue, self.handle, *_all_of(format)

    # pyopencl's enqueue_copy knows only some kinds of image.
    def write(self, flat: np.ndarray) -> None:
        cl._cl._enqueue_write_image(*self._all, flat.view(np.uint8))

    def read(self) -> np.ndarray:
        flat = np.empty(self.buffer.layout.size, self.buffer.dtype)
        cl._cl._enqueue_read_image(*self._all, flat.view(np.uint8))
        return flat


class Staged:
    """A tiled image of memory that the plan uses in another way too. Copies keep the two alike."""

    def __init__(self, memory: Memory, launch: Launch, pixels: Pixels) -> None:
        places = [
            place for place, one in enumerate(launch.arguments) if buffer_of(one) == pixels.buffer
        ]
        ours = [place for place in places if launch.arguments[place] == pixels]
        declared = [launch._parameters.get(place) for place in ours]
        self.is_written = not all(parameter and parameter.const for parameter in declared)
        if self.is_written and ours != places:
            raise Unsupported(
                f"{launch.entry} may write `{pixels.buffer}` as an {pixels.format}, and is given "
                "it in another way too. On a device, only an image1d_buffer_t shares its memory. "
                "Pass a copy, or run it with plan.run('interpreter')."
            )
        self.memory, self.start = memory, pixels.start
        self.image = make_image(memory.queue, pixels.buffer, pixels.format)
        self._all = _all_of(pixels.format)

    def fill(self, after: list["cl.Event"]) -> list["cl.Event"]:
        ends = self.memory.queue, self.memory.handle, self.image
        return [cl._cl._enqueue_copy_buffer_to_image(*ends, self.start, *self._all, after)]

    def save(self, after: list["cl.Event"]) -> list["cl.Event"]:
        if not self.is_written:
            return after
        ends = self.memory.queue, self.image, self.memory.handle
        return [cl._cl._enqueue_copy_image_to_buffer(*ends, *self._all, self.start, after)]


def _all_of(format: ImageFormat) -> tuple[tuple[int, ...], tuple[int, ...]]:
    return (0, 0, 0), (*format.size, 1, 1)[:3]


def image_homes(plan: Plan) -> dict[str, ImageFormat | None]:
    """For each buffer that is passed as an image: the tiled image that is its only use, or None."""
    arguments = [argument for launch in plan.launches for argument in launch.arguments]
    images = {one.buffer: one for one in arguments if isinstance(one, Pixels)}
    homes: dict[str, ImageFormat | None] = {}
    for argument in arguments:
        if image := images.get(name := buffer_of(argument) or ""):
            is_all = image.format.is_tiled and image.nbytes == plan.buffer(name).nbytes
            is_only = is_all and argument == image and homes.get(name, True)
            homes[name] = image.format if is_only else None
    return homes


def make_image(
    queue: "cl.CommandQueue", name: str, format: ImageFormat, over: "cl.Buffer | None" = None
) -> "cl.Image":
    """An image1d_buffer_t is made `over` a buffer, and shares its memory."""
    device, flags = queue.device, cl.mem_flags.READ_WRITE
    if not device.image_support:
        raise Unsupported(f"{device.name} has no images. Run it with plan.run('interpreter').")
    description = cl._cl.ImageDescriptor()
    description.image_type = getattr(cl.mem_object_type, format.kind.removesuffix("_t").upper())
    sides = dict(zip(KINDS[format.kind], format.size, strict=True))
    for (axis, side), limit in zip(sides.items(), _LIMITS[format.kind], strict=True):
        if side > (most := getattr(device, limit)):
            raise DeviceError(
                f"`{name}` is an {format}, but on {device.name} its {axis} can be at most "
                f"{most:,}. Split the work."
            )
    wanted = cl.ImageFormat(CODES[format.order], CODES[format.channel_type])
    offered = cl.get_supported_image_formats(queue.context, flags, description.image_type)
    if "PoCL 3." in device.platform.version and format.channel_type == "HALF_FLOAT":
        # It lists other orders too, but takes their halves for integers.
        offered = [one for one in offered if one.channel_order == CODES["RGBA"]]
    if wanted not in offered:
        others = {
            f.channel_order for f in offered if f.channel_data_type == wanted.channel_data_type
        }
        orders = [order for order in ORDERS if CODES[order] in others]
        raise Unsupported(
            f"`{name}` is an {format}, but {device.name} has {format.channel_type} only as "
            f"{', '.join(orders) or 'no image at all'}. Use another format, or run it with "
            "plan.run('interpreter')."
        )
    layers = sides.pop("layers", 0)
    description.shape, description.pitches = (*sides.values(), 0, 0)[:3], (0, 0)
    description.array_size = layers  # after the shape, which sets it too
    description.num_mip_levels = description.num_samples = 0
    description.buffer = over
    # pyopencl's create_image does not know that a 1-D array has its layers where a height would be.
    image = cl.Image.__new__(cl.Image)
    try:
        cl.Image._custom_init(image, queue.context, flags, wanted, description, None)
    except cl.Error as error:
        if over is None or error.code != cl.status_code.INVALID_MEM_OBJECT:
            raise
        raise Unsupported(
            f"{device.name} will not make an image of a part of `{name}`. Run it with "
            "plan.run('interpreter')."
        ) from None
    return image


def make_sampler(context: "cl.Context", sampler: Sampler) -> "cl.Sampler":
    addressing = getattr(cl.addressing_mode, sampler.addressing.upper())
    filtering = getattr(cl.filter_mode, sampler.filter.upper())
    return cl.Sampler(context, sampler.normalized, addressing, filtering)
