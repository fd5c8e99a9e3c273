"""Images and samplers as a driver's own objects."""

import numpy as np
import pyopencl as cl

from clkit.errors import DeviceError, Unsupported
from clkit.layouts.pixels import CODES, KINDS, ORDERS, ImageFormat
from clkit.layouts.samplers import Sampler
from clkit.runtime.memory import Memory
from clkit.runtime.plan import Buffer, Pixels, Plan, buffer_of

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
        self._all = queue, self.handle, (0, 0, 0), (*format.size, 1, 1)[:3]

    # pyopencl's enqueue_copy knows only some kinds of image.
    def write(self, flat: np.ndarray) -> None:
        cl._cl._enqueue_write_image(*self._all, flat.view(np.uint8))

    def read(self) -> np.ndarray:
        flat = np.empty(self.buffer.layout.size, self.buffer.dtype)
        cl._cl._enqueue_read_image(*self._all, flat.view(np.uint8))
        return flat


def image_formats(plan: Plan) -> dict[str, ImageFormat]:
    """The buffers that are passed as images."""
    arguments = [argument for launch in plan.launches for argument in launch.arguments]
    images = [argument for argument in arguments if isinstance(argument, Pixels)]
    tiled = {image.buffer: image for image in images if image.format.is_tiled}
    for argument in arguments:
        if (image := tiled.get(buffer_of(argument) or "")) and (
            argument != image or image.format.nbytes != plan.buffer(image.buffer).nbytes
        ):
            raise Unsupported(
                f"{plan.name} uses `{image.buffer}` as an {image.format}, and in another way too. "
                "On a device, only an image1d_buffer_t can share its memory. Use a copy, or run "
                "it with plan.run('interpreter')."
            )
    return {image.buffer: image.format for image in images}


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
