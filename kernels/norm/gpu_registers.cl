// RMS norm and layer norm for a GPU. It is tree.cl with the row kept in registers, so that it is
// read once. softmax/gpu_registers.cl draws who holds what, and names GROUP, QUADS and WHOLE_QUADS.
//
//   x[row * columns + i]  →  output[row * columns + i]
//
// weight and bias are padded to whole quads.  CENTRED: as in naive.cl.
#define RESULT ELEMENT
#include "gpu_quads.h"
#include "reductions.h"

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void norm_gpu_registers(global const ELEMENT *x, global const float4 *weight,
                               global const float4 *bias, global ELEMENT *output, int rows,
                               int columns, float eps)
{
    local float shelf[GROUP];
    const int row = get_group_id(0), first = get_local_id(0) * 4;
    if (row >= rows) return;

    const float origin = CENTRED ? LOAD(x, row * columns) : 0.0f;
    float4 values[QUADS], sums = 0.0f, squares = 0.0f;
    #pragma unroll
    for (int n = 0; n < QUADS; n++) {
        const int i = first + n * GROUP * 4;
        const float4 quad = load_quad(x, row * columns + i, columns - i, WHOLE_QUADS);
        sums += values[n] = i + (int4)(0, 1, 2, 3) < columns ? quad - origin : (float4)0.0f;
    }
    float mean = 0.0f;
#if CENTRED
    mean = group_sum(sums.x + sums.y + sums.z + sums.w, shelf) / columns;
#endif
    #pragma unroll
    for (int n = 0; n < QUADS; n++) {
        values[n] -= first + n * GROUP * 4 + (int4)(0, 1, 2, 3) < columns ? (float4)mean : (float4)0.0f;
        squares += values[n] * values[n];
    }
    const float total = group_sum(squares.x + squares.y + squares.z + squares.w, shelf);
    const float scale = rsqrt(total / columns + eps);
    #pragma unroll
    for (int n = 0; n < QUADS; n++) {
        const int i = first + n * GROUP * 4;
        if (i >= columns) continue;
        const float4 result = values[n] * scale * weight[i / 4] + (CENTRED ? bias[i / 4] : 0.0f);
        store_quad(output, row * columns + i, columns - i, WHOLE_QUADS, result);
    }
    finish_together();
}
