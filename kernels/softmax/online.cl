// Softmax that finds the greatest value and the sum in one pass. The sum so far is relative to the
// greatest so far, so when that rises, the sum is scaled down to match.
//
//   output[row * columns + i] = exp(x[row * columns + i] - top) / (the sum of those over i)
//
// A work-group owns a row, and reads it twice where tree.cl reads it three times.
#include "reductions.h"
#include "storage.h"

kernel void softmax_online(global const ELEMENT *x, global ELEMENT *output, int rows, int columns)
{
    local float shelf[GROUP];
    const int row = get_group_id(0), item = get_local_id(0);
    if (row >= rows) return;
    x += row * columns, output += row * columns;

    // Starting from -INFINITY, an element of -INFINITY would make exp(NaN).
    float own_top = -FLT_MAX, own_sum = 0.0f;
    for (int i = item; i < columns; i += GROUP) {
        const float value = LOAD(x, i), higher = fmax(own_top, value);
        own_sum = own_sum * exp(own_top - higher) + exp(value - higher);
        own_top = higher;
    }
    const float top = group_max(own_top, shelf);
    const float sum = group_sum(own_sum * exp(own_top - top), shelf);
    for (int i = item; i < columns; i += GROUP) STORE(output, i, exp(LOAD(x, i) - top) / sum);
    finish_together();
}
