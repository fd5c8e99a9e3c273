// Softmax with a work-group for each row, so that neighbours read neighbouring addresses.
//
//   output[row * columns + i] = exp(x[row * columns + i] - top) / (the sum of those over i)
//
// A work-item owns every GROUP-th element. The greatest value and the sum are each one tree.
#include "reductions.h"
#include "storage.h"

kernel void softmax_tree(global const ELEMENT *x, global ELEMENT *output, int rows, int columns)
{
    local float shelf[GROUP];
    const int row = get_group_id(0), item = get_local_id(0);
    if (row >= rows) return;  // The whole group leaves, so nobody waits for it.
    x += row * columns, output += row * columns;

    float top = -INFINITY, sum = 0.0f;
    for (int i = item; i < columns; i += GROUP) top = fmax(top, LOAD(x, i));
    top = group_max(top, shelf);
    for (int i = item; i < columns; i += GROUP) sum += exp(LOAD(x, i) - top);
    sum = group_sum(sum, shelf);
    for (int i = item; i < columns; i += GROUP) STORE(output, i, exp(LOAD(x, i) - top) / sum);
    finish_together();
}
