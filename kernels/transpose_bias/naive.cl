// Turn a matrix with a row for each pixel into a blocked tensor, adding a bias and activating.
//
//   product[pixel * pitch + channel]  →  output[(channel / 4 * pixels + pixel) * 4 + channel % 4]
//
// The output is C4NHW4, with zeros in its spare slots, and `pixel` counts through every image.
// A work-item owns one lane of the output.
#include "activation.h"
#include "storage.h"

kernel void transpose_bias_naive(global const ELEMENT *product, global const float *bias,
                                 global const float *slope, int activation,
                                 global ELEMENT *output, int channels, int pixels, int pitch)
{
    const int pixel = get_global_id(0), channel = get_global_id(1);
    if (pixel >= pixels) return;

    float value = 0.0f;
    if (channel < channels) {
        value = LOAD(product, pixel * pitch + channel) + bias[channel];
        value = ACTIVATE(value, activation, slope[channel]);
    }
    STORE(output, (channel / 4 * pixels + pixel) * 4 + channel % 4, value);
}
