// reason: wrong-values
// says: from product[0, 1]
kernel void bias_relu(global const float *product, global const float *bias,
                      global float *output, int channels, int pixels, int pitch)
{
    const int pixel = get_global_id(0), channel = get_global_id(1), image = get_global_id(2);
    if (pixel >= pixels || channel >= channels) return;

    const float value = product[(image * pixels + pixel) * channels + channel];
    output[(image * channels + channel) * pixels + pixel] = fmax(value + bias[channel], 0.0f);
}
