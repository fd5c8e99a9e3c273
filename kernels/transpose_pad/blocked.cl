// Turn a blocked tensor into a padded matrix, transposing 4 × 4 blocks in registers, so that
// every load and every store is a whole vector.
//
//   x[(channel / 4 * pixels + pixel) * 4 + channel % 4]  →  output[channel * columns + pixel]
//
// x is C4NHW4, and `pixel` counts through every image. The padding of the output is zero.
// A work-item owns 4 channels of 4 pixels.
#include "ragged.h"

kernel void transpose_pad_blocked(global const ELEMENT *x, global ELEMENT *output,
                                  int channels, int pixels, int rows, int columns)
{
    const int pixel = get_global_id(0) * 4, channel = get_global_id(1) * 4;
    if (pixel >= columns || channel >= rows) return;

    float4 by_pixel[4];
    #pragma unroll
    for (int i = 0; i < 4; i++) {
        by_pixel[i] = 0.0f;
        if (pixel + i < pixels && channel < channels)
            by_pixel[i] = LOAD_N(4, x, (channel / 4 * pixels + pixel + i) * 4);
    }

    const float4 by_channel[4] = {
        (float4)(by_pixel[0].s0, by_pixel[1].s0, by_pixel[2].s0, by_pixel[3].s0),
        (float4)(by_pixel[0].s1, by_pixel[1].s1, by_pixel[2].s1, by_pixel[3].s1),
        (float4)(by_pixel[0].s2, by_pixel[1].s2, by_pixel[2].s2, by_pixel[3].s2),
        (float4)(by_pixel[0].s3, by_pixel[1].s3, by_pixel[2].s3, by_pixel[3].s3),
    };

    #pragma unroll
    for (int i = 0; i < 4; i++) {
        // A spare slot may hold NaN, which no zero weight would cancel.
        const float4 values = channel + i < channels ? by_channel[i] : (float4)0.0f;
        if (channel + i < rows)
            store4_ragged(output, (channel + i) * columns + pixel, columns - pixel, values);
    }
}
