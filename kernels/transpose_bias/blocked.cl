// Turn a matrix with a row for each pixel into a blocked tensor, four channels to a vector. The
// bias and the slope are loaded once for several pixels.
//
//   product[pixel * pitch + channel]  →  output[(channel / 4 * pixels + pixel) * 4 + channel % 4]
//
// The output is C4NHW4, with zeros in its spare slots, and `pixel` counts through every image.
// A work-item owns 4 channels of rows_per_item pixels; the last one may own fewer.
// bias and slope are padded with zeros to whole vectors.
#include "activation.h"
#include "ragged.h"

kernel void transpose_bias_blocked(global const ELEMENT *product,
                                   global const float *bias, global const float *slope,
                                   int activation, global ELEMENT *output,
                                   int channels, int pixels, int pitch, int rows_per_item)
{
    const int first_pixel = get_global_id(0) * rows_per_item, block = get_global_id(1);
    const int channel = block * 4;
    if (first_pixel >= pixels || channel >= channels) return;

    const float4 biases = vload4(block, bias);
    const float4 slopes = activation == PRELU ? vload4(block, slope) : (float4)0.0f;

    const int end = min(first_pixel + rows_per_item, pixels);
    for (int pixel = first_pixel; pixel < end; pixel++) {
        float4 values = load4_ragged(product, pixel * pitch + channel, channels - channel) + biases;
        values = ACTIVATE(values, activation, slopes);
        STORE_N(4, output, (block * pixels + pixel) * 4, values);
    }
}
