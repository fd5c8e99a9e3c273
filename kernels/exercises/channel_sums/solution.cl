// x[((image * blocks + block) * pixels + pixel) * 8 + slot], summed over the real channels
//   →  output[image * pixels + pixel]
kernel void channel_sums(global const float *x, global float *output, int channels,
                         int pixels)
{
    const int pixel = get_global_id(0), image = get_global_id(1);
    const int blocks = (channels + 7) / 8;
    if (pixel >= pixels) return;

    float sum = 0.0f;
    for (int channel = 0; channel < channels; channel++)
        sum += x[((image * blocks + channel / 8) * pixels + pixel) * 8 + channel % 8];
    output[image * pixels + pixel] = sum;
}
