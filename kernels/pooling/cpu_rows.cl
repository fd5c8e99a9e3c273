// Float pooling on NCHW for a CPU: the lanes of a vector are neighbouring windows of a row.
// It grows from naive.cl: a vector's WIDTH lanes stand for as many of its work-items.
//
//   x[(plane * in.y + in_row) * in.x + in_column]
//     →  output[(plane * out.y + row) * out.x + column]
//
// A work-item owns one plane.  SIZE_X: the window's width.  STRIDE_X: 1 or 2.
// AVERAGE: see window.h.
#include "cpu_strided.h"
#define LANES WIDTH
#include "window.h"

JOB void pool_plane(int plane, global const ELEMENT *x, int end, global ELEMENT *output, int2 in,
                    int2 out, int2 size, int2 stride, int2 padding, int divisor, int activation)
{
    for (int row = 0; row < out.y; row++) {
        const int top = row * stride.y - padding.y;
        const int first_row = MAX(top, 0), end_row = MIN(top + size.y, in.y);
        const int margin = divisor == CELLS_INSIDE ? 0 : padding.x;
        const int rows_counted =
            divisor == CELLS_INSIDE ? end_row - first_row : MIN(size.y, in.y + padding.y - top);

        for (int column = 0; column < out.x; column += WIDTH) {
            const int left = column * STRIDE_X - padding.x;
            Vector total = EMPTY_TOTAL, counted = 0.0f;
            #pragma unroll
            for (int j = 0; j < SIZE_X; j++) {
                Vector down = EMPTY_TOTAL;
                for (int y = plane * in.y + first_row; y < plane * in.y + end_row; y++)
                    down = combine(down, load_strided(x, y * in.x + left + j, end));

                // Lanes that ran on into another row are dropped.
                const Vector step = lane_steps();
                const float low = -(left + j), high = in.x - (left + j);
                total = step >= low && step < high ? combine(total, down) : total;
                counted += step >= low - margin && step < high + margin ? (Vector)1.0f : 0.0f;
            }
            if (AVERAGE) total /= divisor > 0 ? (Vector)divisor : counted * rows_counted;
            store_ragged(output, (plane * out.y + row) * out.x + column, out.x - column,
                         ACTIVATE(total, activation, 1));
        }
    }
}

kernel void pooling_cpu_rows(global const ELEMENT *x, global ELEMENT *output,
                             int2 in, int2 out, int2 size, int2 stride, int2 padding,
                             int divisor, int rounding, int activation)
{
    pool_plane(get_global_id(0), x, get_global_size(0) * in.y * in.x, output, in, out, size, stride,
               padding, divisor, activation);
}
