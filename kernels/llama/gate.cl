// The activation between a block's two feed-forward products: one half of a row gates the other.
//
//   g = both[row][0][i],  u = both[row][1][i]  →  output[row][i] = u * g / (1 + exp(-g))
//
// A work-item owns 8 numbers, and `vectors` is a row's count of those.
#define WIDTH 8
#include "exponential.h"

kernel void llama_gate(global const float8 *both, global float8 *output, int rows, int vectors)
{
    const int i = get_global_id(0);
    for (int row = get_global_id(1); row < rows && i < vectors; row += get_global_size(1)) {
        const float8 g = both[2 * row * vectors + i], u = both[(2 * row + 1) * vectors + i];
        const float8 e = exp_of_negative(g < 0.0f ? g : -g);
        output[row * vectors + i] = u * g * (g < 0.0f ? e : (float8)1.0f) / (1.0f + e);
    }
}
