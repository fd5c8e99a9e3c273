// One step of gpu_pipelined.cl in local memory, and the copies that fill it.
//
//   a[swizzled(row, k / PIECE, PIECES)]
//   b[column / 64 * DEPTH * 8 + swizzled(k, column % 64 / 8, 8)]     in half precision
//   b[swizzled(column, k / PIECE, PIECES)]                           in TF32
#pragma once
#include "gpu_pieces.h"

#define DEPTH (PIECES * PIECE)
#define ITEMS (WARPS_DOWN * WARPS_ACROSS * 32)
#define A_COPIES (TILE_ROWS * PIECES / ITEMS)
#define B_COPIES (TILE_COLUMNS * PIECES / ITEMS)
#define A_ALIGNED (CHANNELS % PIECE == 0)
#define B_ALIGNED (TF32 || B_PITCH % PIECE == 0)
#define B_PIECES (TF32 ? PIECES : 8)

typedef struct { uint4 a[TILE_ROWS * PIECES], b[TILE_COLUMNS * PIECES]; } Stage;
typedef struct { uint4 a[A_COPIES], b[B_COPIES]; } Held;

// Local memory's banks hold 8 pieces side by side, and tensor cores read the same piece of 8 rows at
// once. So each row has its pieces in another order, which puts those 8 in different banks.
static inline uint swizzled(uint row, uint piece, uint pieces)
{
    return row * pieces + (piece ^ row * pieces / 8 % pieces);
}

// Where a work-item's n-th piece goes.
INLINE local uint4 *a_place(local Stage *stage, int n)
{
    return stage->a + swizzled(ITEM / PIECES, ITEM % PIECES, PIECES) + n * ITEMS;
}

INLINE local uint4 *b_place(local Stage *stage, int n)
{
    return stage->b + swizzled(ITEM / B_PIECES, ITEM % B_PIECES, B_PIECES) + n * ITEMS;
}

// The (column, k) at which that piece of b starts.
static inline int2 b_corner(int n)
{
    const int line = ITEM / B_PIECES, start = ITEM % B_PIECES * PIECE, first = n * ITEMS / B_PIECES;
    return TF32 ? (int2)(first + line, start)
                : (int2)(first / DEPTH * 64 + start, first % DEPTH + line);
}

INLINE void finish_copies(local Stage *stage, const Held *held)
{
    #pragma unroll
    for (int n = 0; n < A_COPIES; n++)
        if (!(ASYNC & A_ALIGNED)) *a_place(stage, n) = held->a[n];
    #pragma unroll
    for (int n = 0; n < B_COPIES; n++)
        if (!(ASYNC & B_ALIGNED)) *b_place(stage, n) = held->b[n];
}
