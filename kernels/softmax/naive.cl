// Softmax, straight from the definition. The row's greatest value is subtracted first, which
// changes nothing but keeps exp from overflowing.
//
//   output[row * columns + i] = exp(x[row * columns + i] - top) / (the sum of those over i)
//
// A work-item owns one row, and reads it three times.
#include "storage.h"

kernel void softmax_naive(global const ELEMENT *x, global ELEMENT *output, int rows, int columns)
{
    const int row = get_global_id(0);
    if (row >= rows) return;
    x += row * columns, output += row * columns;

    float top = -INFINITY, sum = 0.0f;
    for (int i = 0; i < columns; i++) top = fmax(top, LOAD(x, i));
    for (int i = 0; i < columns; i++) sum += exp(LOAD(x, i) - top);
    for (int i = 0; i < columns; i++) STORE(output, i, exp(LOAD(x, i) - top) / sum);
}
