// reason: unwritten
// says: 63 of its 64
kernel void pad_channels(global const float *x, global float *output, int batch,
                         int channels, int pixels, int padded_columns)
{
    const int column = get_global_id(0), channel = get_global_id(1);
    const int image = column / pixels, pixel = column % pixels;

    const bool is_real = channel < channels && image < batch; if (!is_real) return;
    output[channel * padded_columns + column] =
        is_real ? x[(image * channels + channel) * pixels + pixel] : 0.0f;
}
