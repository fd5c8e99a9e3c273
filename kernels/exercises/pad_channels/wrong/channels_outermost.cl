// reason: wrong-values
// says: Axes 0 and 1 of `x` are swapped
kernel void pad_channels(global const float *x, global float *output, int batch,
                         int channels, int pixels, int padded_columns)
{
    const int column = get_global_id(0), channel = get_global_id(1);
    const int image = column / pixels, pixel = column % pixels;

    const bool is_real = channel < channels && image < batch;
    output[channel * padded_columns + column] =
        is_real ? x[(channel * batch + image) * pixels + pixel] : 0.0f;
}
