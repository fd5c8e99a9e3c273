// A fully connected layer in integers. Both operands are bytes, so a block's 32 products are
// summed exactly, and only that sum meets a float: the two scales. Processors have instructions
// that make 32 or 64 such products at once.
//
//   levels[row * inputs + k] * scales[…]  ·  weight k of a neuron  →  output[row * neurons + neuron]
//
// A work-item owns one output. blocks.h draws the weights, and to_bytes.cl makes the other operand.
#include "blocks.h"

kernel void quantized_integer_dots(global const char *levels, global const float *scales,
                                   global const uchar *w, global const float *bias,
                                   global const float *slope, int activation, global ELEMENT *output,
                                   int rows, int inputs, int neurons, int bias_pitch)
{
    const int neuron = get_global_id(0), row = get_global_id(1), blocks = inputs / 32;
    if (neuron >= neurons || row >= rows) return;
    global const uchar *block = w + neuron * blocks * BLOCK_BYTES;

    float sum = 0.0f;
    for (int own = row * blocks; own < (row + 1) * blocks; own++, block += BLOCK_BYTES) {
        int8 dots = 0;
        for (int n = 0; n < 4; n++)
            dots += convert_int8(eight_levels(block, n)) * convert_int8(vload8(own * 4 + n, levels));
        const int4 four = dots.lo + dots.hi;
        sum += scale_of(block) * scales[own] * (four.x + four.y + four.z + four.w);
    }
    FINISH(sum, row, neuron);
}
