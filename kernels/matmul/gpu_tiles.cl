// Matrix product for a GPU. It grows from double_buffered.cl.
//
//   a[row * depth + k]  ·  b[k * columns + column]  →  output[row * columns + column]
//
// With a bias and an activation for each column, this is also a fully connected layer.
// A work-group owns one tile: gpu_tiles.h draws it. Dimension 2 splits the sum, for gpu_splits.cl.
// DEPTH_ALIGNED, COLUMNS_ALIGNED: whether that size is a multiple of 4.
// HAS_BIAS: whether to use bias and slope, which are padded to whole quads.
// RESULT: the output's type, which is float for a split sum.
#include "activation.h"
#include "gpu_quads.h"

typedef struct {
    global const ELEMENT *a, *b;
    int top, left, rows, columns, depth;
} Operands;

static inline float4 fetch_left(const Operands *m, int k, int row)
{
    row += m->top;
    return load_quad(m->a, row * m->depth + k, row < m->rows ? m->depth - k : 0, DEPTH_ALIGNED);
}

static inline float4 fetch_right(const Operands *m, int k, int column)
{
    column += m->left;
    const int count = k < m->depth ? m->columns - column : 0;
    return load_quad(m->b, k * m->columns + column, count, COLUMNS_ALIGNED);
}

#define LEFT_ALONG_DEPTH 1
#define RIGHT_ALONG_DEPTH 0
#include "gpu_tiles.h"

WHOLE_GROUP
kernel void matmul_gpu_tiles(global const ELEMENT *a, global const ELEMENT *b,
                             global const float4 *bias, global const float4 *slope, int activation,
                             global RESULT *output, int rows, int columns, int depth)
{
    local Tiles tiles[2];
    const int left = get_group_id(0) * TILE_COLUMNS, top = get_group_id(1) * TILE_ROWS;
    const Operands operands = {a, b, top, left, rows, columns, depth};

    Sums sums;
    multiply_tiles(&operands, depth, get_group_id(2), get_num_groups(2), tiles, &sums);
    output += get_group_id(2) * rows * columns;

    #pragma unroll
    for (int j = 0; j < COLUMN_QUADS; j++)
        #pragma unroll
        for (int i = 0; i < ITEM_ROWS; i++) {
            const int row = top + row_of(i), column = left + column_of(j);
            if (row >= rows || column >= columns) continue;
            float4 values = sums.at[i][j];
            if (HAS_BIAS) {
                values += bias[column / 4];
                values = ACTIVATE(values, activation, slope[column / 4]);
            }
            store_quad(output, row * columns + column, columns - column, COLUMNS_ALIGNED, values);
        }
}
