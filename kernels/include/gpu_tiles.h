// The heart of every fast GPU kernel here: a work-group multiplies its way along two operands.
//
// While one pair of tiles in local memory is being multiplied, the next pair is on its way into
// registers, and is then stored in a second pair. So the wait for memory hides behind arithmetic,
// and a step needs one barrier. Everything moves in quads of four floats.
// It grows from matmul/double_buffered.cl.
//
//               TILE_COLUMNS
//             ┌──────┬──────┐      A warp's 32 lanes stand 8 down by 4 across, and each owns
//             │warp 0│warp 1│      ITEM_ROWS × ITEM_COLUMNS sums. Those are quads that lie apart,
//   TILE_ROWS ├──────┼──────┤      so that neighbouring lanes read neighbouring quads.
//             │warp 2│warp 3│
//             └──────┴──────┘
//
// TILE_ROWS, TILE_COLUMNS: a work-group's outputs.  DEPTH: one step along the summed axis.
// ITEM_ROWS (4 or 8), ITEM_COLUMNS (8 or 16): a work-item's outputs.
// TENSOR_CORES: whether to multiply with NVIDIA's matrix instruction.
//
// The including file first defines `Operands` and two functions, which return zero past any edge:
//   fetch_left(operands, k, row)      4 rows, or with LEFT_ALONG_DEPTH 4 values of k
//   fetch_right(operands, k, column)  4 columns, or with RIGHT_ALONG_DEPTH 4 values of k
// `row` and `column` count from the tile's corner. With RIGHT_ALONG_DEPTH, a work-item always
// fetches for the same column.
#pragma once

#define ITEMS (TILE_ROWS / ITEM_ROWS * (TILE_COLUMNS / ITEM_COLUMNS))
#define ROW_QUADS (ITEM_ROWS / 4)
#define COLUMN_QUADS (ITEM_COLUMNS / 4)
#define LEFT_FETCHES (TILE_ROWS * DEPTH / 4 / ITEMS)
#define RIGHT_FETCHES (TILE_COLUMNS * DEPTH / 4 / ITEMS)
#define WHOLE_GROUP __attribute__((reqd_work_group_size(ITEMS, 1, 1)))

// The spare quad starts each line in another bank.
typedef struct {
    float4 left[DEPTH][TILE_ROWS / 4 + 1];
    float4 right[DEPTH][TILE_COLUMNS / 4 + 1];
} Tiles;

typedef struct { float4 left[LEFT_FETCHES], right[RIGHT_FETCHES]; } Fetched;
typedef struct { float4 at[ITEM_ROWS][COLUMN_QUADS]; } Sums;

// A warp of 32 lanes owns a block of the tile, and its lanes stand 8 down by 4 across. The order
// of the eight is the one in which tensor cores read local memory without bank conflicts.
#define WARPS_ACROSS (TILE_COLUMNS / (4 * ITEM_COLUMNS))

static inline int lane_down(void)
{
    return (uint)get_local_id(0) / 8 % 4 + (uint)get_local_id(0) / 4 % 2 * 4;
}

static inline int lane_across(void)
{
    return (uint)get_local_id(0) % 4;
}

static inline int warp_down(void)
{
    return (uint)get_local_id(0) / 32 / WARPS_ACROSS * ROW_QUADS * 8;
}

static inline int warp_across(void)
{
    return (uint)get_local_id(0) / 32 % WARPS_ACROSS * COLUMN_QUADS * 4;
}

// Where in the tile sums.at[i][j] belongs.
static inline int row_of(int i) { return (warp_down() + i / 4 * 8 + lane_down()) * 4 + i % 4; }
static inline int column_of(int j) { return (warp_across() + j * 4 + lane_across()) * 4; }

#if TENSOR_CORES
#include "gpu_tensor_cores.h"
#else
static inline void multiply_step(local const Tiles *tiles, Sums *sums)
{
    #pragma unroll
    for (int k = 0; k < DEPTH; k++) {
        float4 right[COLUMN_QUADS];
        #pragma unroll
        for (int j = 0; j < COLUMN_QUADS; j++)
            right[j] = tiles->right[k][warp_across() + j * 4 + lane_across()];
        #pragma unroll
        for (int i = 0; i < ROW_QUADS; i++) {
            const float4 left = tiles->left[k][warp_down() + i * 8 + lane_down()];
            #pragma unroll
            for (int j = 0; j < COLUMN_QUADS; j++) {
                sums->at[4 * i + 0][j] += left.s0 * right[j];
                sums->at[4 * i + 1][j] += left.s1 * right[j];
                sums->at[4 * i + 2][j] += left.s2 * right[j];
                sums->at[4 * i + 3][j] += left.s3 * right[j];
            }
        }
    }
}
#endif

// The (row or column, k) at which a work-item's n-th quad of a tile starts.
static inline int2 left_place(int n)
{
    const uint item = get_local_id(0), quads = LEFT_ALONG_DEPTH ? DEPTH / 4 : TILE_ROWS / 4;
    const int2 place = (int2)(item % quads * 4, item / quads + n * (ITEMS / quads));
    return LEFT_ALONG_DEPTH ? place.yx : place;
}

static inline int2 right_place(int n)
{
    const uint item = get_local_id(0), across = RIGHT_ALONG_DEPTH ? TILE_COLUMNS : TILE_COLUMNS / 4;
    const int2 place = (int2)(item % across, item / across + n * (ITEMS / across));
    return place * (RIGHT_ALONG_DEPTH ? (int2)(1, 4) : (int2)(4, 1));
}

static inline void fetch(const Operands *operands, int start, Fetched *fetched)
{
    #pragma unroll
    for (int n = 0; n < LEFT_FETCHES; n++)
        fetched->left[n] = fetch_left(operands, start + left_place(n).y, left_place(n).x);
    #pragma unroll
    for (int n = 0; n < RIGHT_FETCHES; n++)
        fetched->right[n] = fetch_right(operands, start + right_place(n).y, right_place(n).x);
}

static inline void put(local float4 *line, int pitch, uint place, bool along_depth, float4 quad)
{
    if (!along_depth) {
        line[place / 4] = quad;
        return;
    }
    local float *first = (local float *)line + place;
    first[0] = quad.s0;
    first[pitch] = quad.s1;
    first[2 * pitch] = quad.s2;
    first[3 * pitch] = quad.s3;
}

static inline void stage(const Fetched *fetched, local Tiles *tiles)
{
    #pragma unroll
    for (int n = 0; n < LEFT_FETCHES; n++)
        put(tiles->left[left_place(n).y], TILE_ROWS + 4, left_place(n).x, LEFT_ALONG_DEPTH,
            fetched->left[n]);
    #pragma unroll
    for (int n = 0; n < RIGHT_FETCHES; n++)
        put(tiles->right[right_place(n).y], TILE_COLUMNS + 4, right_place(n).x, RIGHT_ALONG_DEPTH,
            fetched->right[n]);
}

// The work-item's sums over one of `splits` equal shares of the steps. None may be empty.
static inline void multiply_tiles(const Operands *operands, int depth, int split, int splits,
                                  local Tiles tiles[2], Sums *sums)
{
    #pragma unroll
    for (int i = 0; i < ITEM_ROWS; i++)
        #pragma unroll
        for (int j = 0; j < COLUMN_QUADS; j++) sums->at[i][j] = 0.0f;

    const uint steps = (depth + DEPTH - 1) / DEPTH, end = steps * (split + 1) / splits;
    uint step = steps * split / splits;
    Fetched fetched;
    fetch(operands, step * DEPTH, &fetched);
    do {
        local Tiles *current = tiles + step % 2;
        stage(&fetched, current);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (++step < end) fetch(operands, step * DEPTH, &fetched);
        multiply_step(current, sums);
    } while (step < end);
}
