// RMS norm and layer norm with a work-group for each row. The mean and the variance are each a tree.
//
//   output[row * columns + i] = (x[row * columns + i] - mean) / √(variance + eps) * weight[i] + bias[i]
//
// A work-item owns every GROUP-th element.  CENTRED: as in naive.cl.
#include "reductions.h"
#include "storage.h"

kernel void norm_tree(global const ELEMENT *x, global const float *weight, global const float *bias,
                      global ELEMENT *output, int rows, int columns, float eps)
{
    local float shelf[GROUP];
    const int row = get_group_id(0), item = get_local_id(0);
    if (row >= rows) return;
    x += row * columns, output += row * columns;

    const float origin = CENTRED ? LOAD(x, 0) : 0.0f;
    float mean = 0.0f, squares = 0.0f;
#if CENTRED
    for (int i = item; i < columns; i += GROUP) mean += LOAD(x, i) - origin;
    mean = group_sum(mean, shelf) / columns;
#endif
    for (int i = item; i < columns; i += GROUP) {
        const float distance = LOAD(x, i) - origin - mean;
        squares += distance * distance;
    }
    const float scale = rsqrt(group_sum(squares, shelf) / columns + eps);
    for (int i = item; i < columns; i += GROUP)
        STORE(output, i, (LOAD(x, i) - origin - mean) * scale * weight[i] + bias[i]);
    finish_together();
}
