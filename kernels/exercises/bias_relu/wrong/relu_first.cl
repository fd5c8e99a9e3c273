// reason: wrong-values
// says: bias
kernel void bias_relu(global const float *product, global const float *bias,
                      global float *output, int channels, int pixels, int pitch)
{
    const int pixel = get_global_id(0), channel = get_global_id(1), image = get_global_id(2);
    if (pixel >= pixels || channel >= channels) return;

    const float value = product[(image * pixels + pixel) * pitch + channel];
    output[(image * channels + channel) * pixels + pixel] = fmax(value, 0) + bias[channel];
}
