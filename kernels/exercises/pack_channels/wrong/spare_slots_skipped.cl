// reason: unwritten
// says: 7 of its 8
kernel void pack_channels(global const float *x, global float *output, int channels,
                          int pixels)
{
    const int pixel = get_global_id(0), channel = get_global_id(1), image = get_global_id(2);
    const int blocks = (channels + 7) / 8;
    if (pixel >= pixels || channel >= channels) return;

    const int block = channel / 8, slot = channel % 8;
    const float value = channel < channels ? x[(image * channels + channel) * pixels + pixel] : 0;
    output[((image * blocks + block) * pixels + pixel) * 8 + slot] = value;
}
