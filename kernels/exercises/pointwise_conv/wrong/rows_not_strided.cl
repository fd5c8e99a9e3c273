// reason: wrong-values
// says: stride = 2
kernel void pointwise_conv(global const float *x, global const float *w,
                           global float *output, int channels, int height, int width,
                           int stride, int out_height, int out_width)
{
    const int column = get_global_id(0), row = get_global_id(1), filter = get_global_id(2);
    if (row >= out_height || column >= out_width) return;

    const int in_row = row, in_column = column * stride;
    float sum = 0.0f;
    for (int channel = 0; channel < channels; channel++)
        sum += x[(channel * height + in_row) * width + in_column] * w[filter * channels + channel];
    output[(filter * out_height + row) * out_width + column] = sum;
}
