// A fully connected layer that unpacks its weights in registers, eight at a time. They never exist
// as floats in memory, and a block's scale is applied once, to its sum.
//
//   x[row * inputs + k]  ·  weight k of a neuron  →  output[row * neurons + neuron]
//
// A work-item owns one output. blocks.h draws the weights.
#include "blocks.h"

kernel void quantized_unpacked(global const ELEMENT *x, global const uchar *w,
                               global const float *bias, global const float *slope, int activation,
                               global ELEMENT *output, int rows, int inputs, int neurons,
                               int bias_pitch)
{
    const int neuron = get_global_id(0), row = get_global_id(1);
    if (neuron >= neurons || row >= rows) return;
    global const uchar *block = w + neuron * (inputs / 32) * BLOCK_BYTES;

    float8 sums = 0.0f;
    for (int k = 0; k < inputs; k += 32, block += BLOCK_BYTES) {
        float8 within = 0.0f;
        for (int n = 0; n < 4; n++) {
            const float8 levels = BITS == 16 ? vload_half8(n, (global const half *)block)
                                             : convert_float8(eight_levels(block, n));
            within += levels * LOAD_N(8, x, row * inputs + k + n * 8);
        }
        sums += scale_of(block) * within;
    }
    const float4 four = sums.lo + sums.hi;
    FINISH(four.x + four.y + four.z + four.w, row, neuron);
}
