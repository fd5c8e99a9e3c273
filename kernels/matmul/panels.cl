// Matrix product from packed panels, as a CPU's BLAS does it. Packing costs one pass over each
// operand. In return the loop has no guard, no barrier and no stride: it reads two runs of memory
// from start to end, which is what caches and prefetchers serve best.
//
//   a[(row / 6 * depth + k) * 6 + row % 6]  ·  b[(column / 16 * depth + k) * 16 + column % 16]
//     →  output[row * columns + column]
//
// A work-item owns 6 rows × 16 columns. Its twelve float8 sums, two vectors of b and one number of a
// fill 15 of the 16 registers of AVX2. A work-group takes its turns on one panel of b, which so
// stays in the cache.
#include "ragged.h"

kernel void matmul_panels(global const float *a, global const float8 *b, global ELEMENT *output,
                          int rows, int columns, int depth)
{
    const int top = get_global_id(0) * 6, left = get_global_id(1) * 16;
    if (top >= rows) return;
    a += top * depth;
    b += left / 8 * depth;

    float8 sums[6][2] = {{(float8)0.0f}};
    for (int k = 0; k < depth; k++)
        #pragma unroll
        for (int i = 0; i < 6; i++) {
            const float number = a[k * 6 + i];
            sums[i][0] += number * b[k * 2];
            sums[i][1] += number * b[k * 2 + 1];
        }

    #pragma unroll
    for (int i = 0; i < 6; i++)
        #pragma unroll
        for (int j = 0; j < 2; j++) {
            const int row = top + i, column = left + j * 8;
            if (row < rows)
                store8_ragged(output, row * columns + column, columns - column, sums[i][j]);
        }
}
