// One step of gpu_pipelined.cl in local memory, and the copies that fill it.
//
//   a[swizzled(row, k / PIECE, PIECES)]
//   b[column / 64 * DEPTH * 8 + swizzled(k, column % 64 / 8, 8)]     in half precision
//   b[swizzled(column, k / PIECE, PIECES)]                           in TF32
//
// From compute capability 8.0, a copy goes straight to local memory while the work-item goes on.
// END_BATCH closes a batch of them, and AWAIT_ALL_BUT(n) waits until only the last n are under way.
// Elsewhere, and for pieces that are not aligned, it is held in registers until finish_copies.
#pragma once
#include "gpu_ptx.h"

#if TF32
typedef uint Bits;
#define PIECE 4
#else
typedef ushort Bits;
#define PIECE 8
#endif

#define DEPTH (PIECES * PIECE)
#define ITEMS (WARPS_DOWN * WARPS_ACROSS * 32)
#define A_COPIES (TILE_ROWS * PIECES / ITEMS)
#define B_COPIES (TILE_COLUMNS * PIECES / ITEMS)
#define A_ALIGNED (CHANNELS % PIECE == 0)
#define B_ALIGNED (TF32 || B_PITCH % PIECE == 0)
#define B_PIECES (TF32 ? PIECES : 8)
#define ASYNC (TENSOR_CORES >= 80)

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

// Copies `count` elements, a piece at most, and zeros for the rest. If it is aligned, that is all
// or none.
INLINE void start_copy(local uint4 *to, uint4 *held, global const Bits *from, int count,
                       bool aligned)
{
    if (aligned) {
#if ASYNC
        PTX("cp.async.cg.shared.global.L2::128B [%0], [%1], 16, %2;"
            : : SHARED(to), "l"(from), "r"(count > 0 ? 16 : 0));
#else
        *held = count > 0 ? *(global const uint4 *)from : (uint4)0;
#endif
        return;
    }
    uint words[4] = {0};
    #pragma unroll
    for (int i = 0; i < PIECE; i++)
        words[i * 4 / PIECE] |= i < count ? (uint)from[i] << (TF32 ? 0 : i % 2 * 16) : 0;
    *held = (uint4)(words[0], words[1], words[2], words[3]);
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

#if ASYNC
#define END_BATCH() PTX("cp.async.commit_group;" : :)
#define AWAIT_ALL_BUT(n) PTX("cp.async.wait_group %0;" : : "n"(n)); SHOW_TO_ENGINES()
#else
#define END_BATCH()
#define AWAIT_ALL_BUT(n)
#endif
