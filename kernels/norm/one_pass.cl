// RMS norm and layer norm that find the mean and the variance in one pass, by Welford's method.
// The mean of the squares less the square of the mean would also take one, but subtracts two large
// numbers to get a small one. Here, each element moves a running mean, and only distances from
// that are squared.
//
//   output[row * columns + i] = (x[row * columns + i] - mean) / √(variance + eps) * weight[i] + bias[i]
//
// A work-group owns a row.  CENTRED: as in naive.cl.
#include "reductions.h"
#include "storage.h"

kernel void norm_one_pass(global const ELEMENT *x, global const float *weight,
                          global const float *bias, global ELEMENT *output, int rows, int columns,
                          float eps)
{
    local float shelf[GROUP];
    const int row = get_group_id(0), item = get_local_id(0);
    if (row >= rows) return;
    x += row * columns, output += row * columns;

    const float origin = CENTRED ? LOAD(x, 0) : 0.0f;
    float count = 0.0f, own_mean = 0.0f, squares = 0.0f;
    for (int i = item; i < columns; i += GROUP) {
        const float value = LOAD(x, i) - origin, before = value - own_mean;
        if (CENTRED) own_mean += before / ++count;
        squares += before * (value - own_mean);
    }
    // Each work-item's squares are about its own mean, which lies some way from the row's.
    const float mean = group_sum(count * own_mean, shelf) / columns, apart = own_mean - mean;
    const float scale = rsqrt(group_sum(squares + count * apart * apart, shelf) / columns + eps);
    for (int i = item; i < columns; i += GROUP)
        STORE(output, i, (LOAD(x, i) - origin - mean) * scale * weight[i] + bias[i]);
    finish_together();
}
