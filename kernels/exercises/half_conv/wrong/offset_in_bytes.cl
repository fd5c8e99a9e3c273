// reason: out-of-bounds
// says: pixels = 2
kernel void half_conv(global const half *x, global const half *w, global half *output,
                      int channels, int pixels)
{
    const int pixel = get_global_id(0), filter = get_global_id(1);
    if (pixel >= pixels) return;

    float sum = 0.0f;
    for (int channel = 0; channel < channels; channel++)
        sum += vload_half(2 * (channel * pixels + pixel), x) * vload_half(filter * channels + channel, w);
    vstore_half(sum, filter * pixels + pixel, output);
}
