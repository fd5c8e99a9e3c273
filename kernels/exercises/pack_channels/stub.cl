// x[(image * channels + channel) * pixels + pixel]
//   →  output[((image * blocks + block) * pixels + pixel) * 8 + slot]
kernel void pack_channels(global const float *x, global float *output, int channels,
                          int pixels)
{
    const int pixel = get_global_id(0), channel = get_global_id(1), image = get_global_id(2);
    const int blocks = (channels + 7) / 8;

    // Write one element of the output: a value from x, or a zero.
}
