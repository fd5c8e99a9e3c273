// A fully connected layer with quantised weights, which are decoded one at a time.
//
//   x[row * inputs + k]  ·  weight k of a neuron  →  output[row * neurons + neuron]
//
// A work-item owns one output. blocks.h draws the weights.
#include "blocks.h"

kernel void quantized_naive(global const ELEMENT *x, global const uchar *w, global const float *bias,
                            global const float *slope, int activation, global ELEMENT *output,
                            int rows, int inputs, int neurons, int bias_pitch)
{
    const int neuron = get_global_id(0), row = get_global_id(1);
    if (neuron >= neurons || row >= rows) return;

    float sum = 0.0f;
    for (int k = 0; k < inputs; k++) {
        global const uchar *block = w + (neuron * (inputs / 32) + k / 32) * BLOCK_BYTES;
        sum += LOAD(x, row * inputs + k) * scale_of(block) * level_of(block, k % 32);
    }
    FINISH(sum, row, neuron);
}
