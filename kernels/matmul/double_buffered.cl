// Matrix product that asks for the next tiles before it multiplies these, so that the wait for
// memory passes while there is arithmetic to do. Local memory holds two of each tile: one is read
// while the other is filled, and so a step needs one barrier where vectorised.cl needs two.
//
//   a[row * depth + k]  ·  b[k * columns + column]  →  output[row * columns + column]
//
//   turn       0    1    2    3
//   fetch      0    1    2             into registers, and at the turn's end into local memory
//   multiply        0    1    2
//
// A work-group of 16 × 16 work-items owns a 128 × 128 square. A work-item owns 8 rows, 16 apart, of
// two runs of 4 columns, 64 apart. Each step is 8 deep.
#include "ragged.h"

#define TILE 128

kernel void matmul_double_buffered(global const ELEMENT *a, global const ELEMENT *b,
                                   global ELEMENT *output, int rows, int columns, int depth)
{
    local float4 a_tiles[2][TILE][2], b_tiles[2][8][TILE / 4];
    const int x = get_local_id(0), y = get_local_id(1), item = y * 16 + x;
    const int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    // Each work-item fetches one vector of each tile.
    const int a_row = top + item / 2, b_column = left + item % 32 * 4;

    float4 sums[8][2] = {{(float4)0.0f}};
    for (int turn = 0; turn <= (depth + 7) / 8; turn++) {
        const int filling = turn % 2, full = 1 - filling;
        const int a_k = turn * 8 + item % 2 * 4, b_k = turn * 8 + item / 32;
        const float4 next_a = load4_ragged(a, a_row * depth + a_k, a_row < rows ? depth - a_k : 0);
        const float4 next_b =
            load4_ragged(b, b_k * columns + b_column, b_k < depth ? columns - b_column : 0);

        // Nothing here needs next_a or next_b, so a GPU does not stop to wait for them.
        if (turn > 0) {
            #pragma unroll
            for (int k = 0; k < 8; k += 4)
                #pragma unroll
                for (int i = 0; i < 8; i++) {
                    const float4 four = a_tiles[full][y + i * 16][k / 4];
                    #pragma unroll
                    for (int j = 0; j < 2; j++) {
                        sums[i][j] += four.s0 * b_tiles[full][k][x + j * 16];
                        sums[i][j] += four.s1 * b_tiles[full][k + 1][x + j * 16];
                        sums[i][j] += four.s2 * b_tiles[full][k + 2][x + j * 16];
                        sums[i][j] += four.s3 * b_tiles[full][k + 3][x + j * 16];
                    }
                }
        }

        a_tiles[filling][item / 2][item % 2] = next_a;
        b_tiles[filling][item / 32][item % 32] = next_b;
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    #pragma unroll
    for (int i = 0; i < 8; i++)
        #pragma unroll
        for (int j = 0; j < 2; j++) {
            const int row = top + y + i * 16, column = left + x * 4 + j * 64;
            if (row < rows)
                store4_ragged(output, row * columns + column, columns - column, sums[i][j]);
        }
}
