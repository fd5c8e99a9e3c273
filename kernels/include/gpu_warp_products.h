// How a warp of gpu_pipelined.cl multiplies one stage. TENSOR_CORES picks one of three ways, which
// all give each lane the same sums:
//
//   90        Hopper's wgmma: four warps multiply straight from local memory, in the background.
//   75, 80    mma.sync, on every NVIDIA card since Turing: ldmatrix first brings blocks to registers.
//   0         The portable twin, in plain arithmetic.
//
// A warp's sums are blocks of 16 rows × 8 columns, from its `corner` (column, row). Its blocks of
// rows lie WARPS_DOWN apart. In each block, lane 4g + t holds these four:
//
//                   column 2t   2t + 1
//       row g          .s0       .s1
//       row g + 8      .s2       .s3
#pragma once
#include "gpu_stages.h"

#define WARP_COLUMNS (TILE_COLUMNS / WARPS_ACROSS)
#define COLUMN_BLOCKS (WARP_COLUMNS / 8)
#define ROW_BLOCKS (TILE_ROWS / WARPS_DOWN / 16)
#define BLOCK_PIECES (WARPS_DOWN * 16 * PIECES)  // from one of a warp's blocks of rows to the next

typedef struct { float4 at[ROW_BLOCKS][COLUMN_BLOCKS]; } Sums;

#if TENSOR_CORES == 90

// A descriptor counts in pieces: where a matrix starts, how far it is to the next 64 columns of a
// transposed one, and how far to the next 8 lines. Its top bits name the swizzle.
#define DESCRIPTOR(start, pieces) \
    "l"(as_ulong((uint2)((start) + (DEPTH * 8 << 16), 8 * (pieces) + ((pieces) == 8 ? 1u : 2u) * (1u << 30))))

#if TF32
#define TYPES "k8.f32.tf32.tf32"
#define FLAGS "1, 1, 1;"
#else
#define TYPES "k16.f32.f16.f16"
#define FLAGS "1, 1, 1, 0, 1;"  // add to the sums, negate neither operand, and transpose b
#endif

INLINE void start_products(local const Stage *stage, int2 corner, Sums *sums)
{
    const uint a = (uint)(size_t)stage->a / 16 + corner.y / 64 * 64 * PIECES;
    const uint b = (uint)(size_t)stage->b / 16;
    BEGIN_PRODUCTS();
    #pragma unroll
    for (int piece = 0; piece < PIECES; piece += 2)
        #pragma unroll
        for (int i = 0; i < ROW_BLOCKS; i++)
            PTX(WGMMA(TILE_COLUMNS, TYPES) PASTE(NEXT_TWO_, TILE_COLUMNS) FLAGS
                : PASTE(SUMS_, TILE_COLUMNS)(sums->at[i])
                : DESCRIPTOR(a + i * BLOCK_PIECES + piece, PIECES),
                  DESCRIPTOR(b + (TF32 ? piece : piece * PIECE * 8), B_PIECES));
    END_PRODUCTS();
}

// With a stage to spare, a step's products run on into the next.
INLINE void finish_products(local const Stage *stage, int2 corner, Sums *sums)
{
    AWAIT_PRODUCTS(STAGES - AHEAD > 1 || STEPS <= STAGES);
}

INLINE void finish_sums(Sums *sums)
{
    AWAIT_LAST_PRODUCTS();
    #pragma unroll
    for (int i = 0; i < ROW_BLOCKS; i++) hold(sums->at[i], COLUMN_BLOCKS);
}

#else

INLINE void start_products(local const Stage *stage, int2 corner, Sums *sums) {}
INLINE void finish_sums(Sums *sums) {}

#if TENSOR_CORES

INLINE void finish_products(local const Stage *stage, int2 corner, Sums *sums)
{
    #pragma unroll
    for (int piece = 0; piece < PIECES; piece += 2) {
        uint4 a[ROW_BLOCKS], b;
        const uint own = corner.y * PIECES + swizzled(LANE % 16, piece + LANE / 16, PIECES);
        #pragma unroll
        for (int i = 0; i < ROW_BLOCKS; i++) LOAD_MATRICES("", a[i], stage->a + own + i * BLOCK_PIECES);
        #pragma unroll
        for (int j = 0; j < COLUMN_BLOCKS; j += 2) {
#if TF32
            LOAD_MATRICES("", b, stage->b + (corner.x + j * 8) * PIECES
                                     + swizzled(LANE % 8 + LANE / 16 * 8, piece + LANE / 8 % 2, PIECES));
#else
            const uint block = (uint)corner.x / 8 + j;
            LOAD_MATRICES(".trans", b, stage->b + (block / 8 * DEPTH + piece * PIECE) * 8
                                           + swizzled(LANE % 16, block % 8 + LANE / 16, 8));
#endif
            #pragma unroll
            for (int i = 0; i < ROW_BLOCKS; i++) {
                multiply_add(a[i], b.lo, sums->at[i] + j);
                multiply_add(a[i], b.hi, sums->at[i] + j + 1);
            }
        }
    }
}

#else

// TF32 is a float whose last 13 bits are ignored.
INLINE float element(local const uint4 *piece, int i)
{
    return TF32 ? as_float(((local const uint *)piece)[i] & 0xffffe000)
                : vload_half(i, (local const half *)piece);
}

INLINE float a_at(local const Stage *stage, int row, int k)
{
    return element(stage->a + swizzled(row, k / PIECE, PIECES), k % PIECE);
}

INLINE float b_at(local const Stage *stage, int k, int column)
{
    if (TF32) return element(stage->b + swizzled(column, k / PIECE, PIECES), k % PIECE);
    return element(stage->b + column / 64 * DEPTH * 8 + swizzled(k, column % 64 / 8, 8), column % 8);
}

INLINE void finish_products(local const Stage *stage, int2 corner, Sums *sums)
{
    #pragma nounroll
    for (int n = 0; n < ROW_BLOCKS * DEPTH; n++) {
        const int i = n / DEPTH, k = n % DEPTH, row = corner.y + i * WARPS_DOWN * 16 + LANE / 4;
        const float2 a = (float2)(a_at(stage, row, k), a_at(stage, row + 8, k));
        #pragma nounroll
        for (int j = 0; j < COLUMN_BLOCKS; j++) {
            const int column = corner.x + j * 8 + LANE % 4 * 2;
            const float2 b = (float2)(b_at(stage, k, column), b_at(stage, k, column + 1));
            sums->at[i][j] += a.xxyy * b.xyxy;
        }
    }
}

#endif
#endif

INLINE void put_two_float(local float *to, float2 values) { *(local float2 *)to = values; }
INLINE void put_two_half(local half *to, float2 values) { *(local uint *)to = two_halves(values); }
