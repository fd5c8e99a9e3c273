// Quantises a layer's inputs as q8_0 does its weights, for integer_dots.cl.
//
//   x[block * 32 + i]  ≈  scales[block] * levels[block * 32 + i]
//
// A work-item owns one block.
#include "storage.h"

kernel void quantized_to_bytes(global const ELEMENT *x, global char *levels, global float *scales,
                               int rows, int inputs)
{
    const int block = get_global_id(0);
    if (block >= rows * (inputs / 32)) return;

    float top = 0.0f;
    for (int i = block * 32; i < block * 32 + 32; i++) {
        const float size = fabs(LOAD(x, i));
        if (size > top || isnan(size)) top = size;  // fmax would drop a NaN.
    }
    scales[block] = top / 127;
    const float gain = top > 0.0f ? 127 / top : 0.0f;
    for (int i = block * 32; i < block * 32 + 32; i++)
        levels[i] = convert_char_sat_rte(LOAD(x, i) * gain);
}
