// x[((image * blocks + block) * pixels + pixel) * 8 + slot], summed over the real channels
//   →  output[image * pixels + pixel]
kernel void channel_sums(global const float *x, global float *output, int channels,
                         int pixels)
{
    const int pixel = get_global_id(0), image = get_global_id(1);
    const int blocks = (channels + 7) / 8;

    // Sum this pixel's channels, and leave the spare slots out.
}
