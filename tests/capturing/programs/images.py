"""A pyopencl host with each kind of image and a sampler. `launch` gives what its kernels wrote."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void gather(read_only image1d_t line, read_only image1d_array_t lines,
                   read_only image2d_t picture, read_only image2d_array_t pictures,
                   read_only image3d_t volume, sampler_t sampler, write_only image2d_t result)
{
    const int x = get_global_id(0), y = get_global_id(1);
    float4 sum = read_imagef(line, x) + read_imagef(lines, (int2)(x, 0));
    sum += read_imagef(picture, sampler, (float2)(x + 2.5f, y + 0.5f) / (float2)(4, 2));
    sum += read_imagef(pictures, (int4)(x, y, 2, 0));
    sum += convert_float4(read_imagei(volume, (int4)(x, y, 1, 0)));
    write_imagef(result, (int2)(x, y), sum);
}

kernel void over(global float *numbers, read_only image1d_buffer_t view)
{
    numbers[32 + get_global_id(0)] = read_imagef(view, get_global_id(0)).y;
}
"""


def launch(queue):
    context, copied = queue.context, cl.mem_flags.COPY_HOST_PTR
    program = cl.Program(context, SOURCE).build()
    floats = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
    shorts = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.SIGNED_INT16)

    def image(*size, format=floats, flags=0, is_array=False):
        values = np.arange(4 * np.prod(size), dtype="float32" if format is floats else "int16")
        return cl.create_image(context, flags | copied, format, size, None, values, is_array)

    arguments = (
        image(4),
        image(4, 1, is_array=True),  # pyopencl makes no more than one layer of these
        image(4, 2, flags=cl.mem_flags.HOST_NO_ACCESS),
        image(4, 2, 3, is_array=True),
        image(4, 2, 2, format=shorts),
        cl.Sampler(context, True, cl.addressing_mode.REPEAT, cl.filter_mode.NEAREST),
        result := image(4, 2),
    )
    program.gather(queue, (4, 2), None, *arguments)
    cl.enqueue_copy(
        queue, pixels := np.empty((2, 4, 4), "float32"), result, origin=(0, 0), region=(4, 2)
    )

    numbers = np.arange(40, dtype="float32")
    whole = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numbers)
    view = cl.create_image(context, cl.mem_flags.READ_ONLY, floats, (10,), buffer=whole)
    program.over(queue, (8,), None, whole, view)
    cl.enqueue_copy(queue, numbers, whole)
    return pixels, numbers


if __name__ == "__main__":
    platform = next(p for p in cl.get_platforms() if p.name != "Oclgrind")
    launch(cl.CommandQueue(cl.Context(platform.get_devices()[:1])))
