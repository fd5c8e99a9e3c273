// Softmax for a GPU. It is tree.cl with the row kept in registers, so that it is read once.
//
//   x[row * columns + i]  →  output[row * columns + i]
//
//   item   0    1    …    GROUP - 1   0    1    …      A work-group owns a row, and a work-item
//   quad   0    0         0           1    1           QUADS runs of four elements.
//
// WHOLE_QUADS: whether `columns` is a multiple of 4.
#define RESULT ELEMENT
#include "gpu_quads.h"
#include "reductions.h"

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void softmax_gpu_registers(global const ELEMENT *x, global ELEMENT *output, int rows,
                                  int columns)
{
    local float shelf[GROUP];
    const int row = get_group_id(0), first = get_local_id(0) * 4;
    if (row >= rows) return;

    float4 values[QUADS], tops = -INFINITY, sums = 0.0f;
    #pragma unroll
    for (int n = 0; n < QUADS; n++) {
        const int i = first + n * GROUP * 4;
        const float4 quad = load_quad(x, row * columns + i, columns - i, WHOLE_QUADS);
        values[n] = i + (int4)(0, 1, 2, 3) < columns ? quad : (float4)(-INFINITY);
        tops = fmax(tops, values[n]);
    }
    const float top = group_max(fmax(fmax(tops.x, tops.y), fmax(tops.z, tops.w)), shelf);
    #pragma unroll
    for (int n = 0; n < QUADS; n++) sums += values[n] = exp(values[n] - top);
    const float inverse = 1.0f / group_sum(sums.x + sums.y + sums.z + sums.w, shelf);
    #pragma unroll
    for (int n = 0; n < QUADS; n++) {
        const int i = first + n * GROUP * 4;
        store_quad(output, row * columns + i, columns - i, WHOLE_QUADS, values[n] * inverse);
    }
    finish_together();
}
