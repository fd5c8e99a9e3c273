// Matrix product for one to eight rows, on a GPU. Each element of b is used so few times that the
// speed is that of reading it, so there are no tiles: b goes straight to registers, many loads at
// once. It grows from coalesced.cl, with the sum shared out among a work-group.
//
//   a[row * depth + k]  ·  b[panel * panel_step + k / 4 * quad_step + k % 4 * row_step + column % PANEL]
//     →  output[row * columns + column],  where panel = column / PANEL
//
//             ACROSS × WIDTH = PANEL columns
//   k = 0 to 3  │ item 0 │ item 1 │     A work-group owns a panel: a plain matrix's columns, or a run
//   k = 4 to 7  │ item 2 │ item 3 │     of packed weights. A work-item owns WIDTH columns at every
//       …         SLICES of them        SLICES-th quad of k. At the end, the slices add up in pairs.
//
// ROWS: of a.  WIDTH: 4, or for aligned halves 8.
// DEPTH_ALIGNED, COLUMNS_ALIGNED: whether a's rows start on a quad, and b's on WIDTH elements.
// HAS_BIAS: whether to use bias and slope.
#define RESULT ELEMENT
#include "activation.h"
#include "gpu_quads.h"

#define PANEL (ACROSS * WIDTH)
#define ITEMS (ACROSS * SLICES)

typedef PASTE(float, WIDTH) Vector;

static inline Vector load_vector(global const ELEMENT *b, int index, int count)
{
#if WIDTH == 8
    const uint4 bits = count > 0 ? *(global const uint4 *)(b + index) : (uint4)0;
    return vload_half8(0, (private const half *)&bits);
#else
    return load_quad(b, index, count, COLUMNS_ALIGNED);
#endif
}

__attribute__((reqd_work_group_size(ITEMS, 1, 1)))
kernel void matmul_gpu_few_rows(global const ELEMENT *a, global const ELEMENT *b,
                                global const float *bias, global const float *slope, int activation,
                                global ELEMENT *output, int columns, int depth, int panel_step,
                                int quad_step, int row_step)
{
    local Vector partial[ROWS][ITEMS];
    const int item = get_local_id(0), left = get_group_id(0) * PANEL;
    const int own = item % ACROSS * WIDTH;
    b += get_group_id(0) * panel_step + own;

    Vector sums[ROWS];
    #pragma unroll
    for (int row = 0; row < ROWS; row++) sums[row] = 0.0f;

    for (int k = item / ACROSS * 4; k < depth; k += SLICES * 4) {
        Vector right[4];
        #pragma unroll
        for (int i = 0; i < 4; i++) {
            const int count = k + (DEPTH_ALIGNED ? 0 : i) < depth ? columns - left - own : 0;
            right[i] = load_vector(b, k / 4 * quad_step + i * row_step, count);
        }
        #pragma unroll
        for (int row = 0; row < ROWS; row++) {
            const float4 four = load_quad(a, row * depth + k, depth - k, DEPTH_ALIGNED);
            sums[row] = sums[row] + four.s0 * right[0] + four.s1 * right[1] + four.s2 * right[2]
                                  + four.s3 * right[3];
        }
    }

    for (int keeping = ITEMS / 2; keeping >= ACROSS; keeping /= 2) {
        #pragma unroll
        for (int row = 0; row < ROWS; row++)
            if (item >= keeping && item < 2 * keeping) partial[row][item] = sums[row];
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int row = 0; row < ROWS; row++)
            if (item < keeping) sums[row] += partial[row][item + keeping];
    }
    #pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (item < ACROSS) partial[row][item] = sums[row];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int n = item; n < ROWS * PANEL; n += ITEMS) {
        const int row = n / PANEL, column = left + n % PANEL;
        if (column >= columns) continue;
        const float sum = ((local float *)partial[row])[n % PANEL] + (HAS_BIAS ? bias[column] : 0.0f);
        STORE(output, row * columns + column, ACTIVATE(sum, activation, slope[column]));
    }
}
