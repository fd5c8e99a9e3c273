// gpu_tiles.h's multiply_step on NVIDIA's tensor cores, through one line of inline PTX. Its
// portable twin, which gives each lane the same sums, is in that file.
//
// The instruction takes TF32: float's range with half's 11 bits. So a float goes in as two parts,
// high + low, and three products give back its precision; the fourth, low · low, is below float's
// own rounding.
#pragma once

// A warp multiplies 16 × 8 by 8 × 8. Lane 4g + t brings rows g and g + 8 of `a` and column g of
// `b`, at k = t and t + 4. It gets columns 2t and 2t + 1 of those rows.
static inline float4 mma(float4 a, float2 b, float4 sum)
{
    float d0, d1, d2, d3;
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 "
        "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%10, %11, %12, %13};"
        : "=f"(d0), "=f"(d1), "=f"(d2), "=f"(d3)
        : "r"(as_int(a.s0)), "r"(as_int(a.s1)), "r"(as_int(a.s2)), "r"(as_int(a.s3)),
          "r"(as_int(b.s0)), "r"(as_int(b.s1)),
          "f"(sum.s0), "f"(sum.s1), "f"(sum.s2), "f"(sum.s3));
    return (float4)(d0, d1, d2, d3);
}

static inline float4 multiply_add(float4 a, float2 b, float4 sum)
{
    const float4 a_high = as_float4((as_uint4(a) + 0x1000) & 0xffffe000);
    const float2 b_high = as_float2((as_uint2(b) + 0x1000) & 0xffffe000);
    // Tensor cores round their sums towards zero, which would build up: add outside them.
    return sum + mma(a_high, b_high, mma(a - a_high, b_high, mma(a_high, b - b_high, 0.0f)));
}

// Which rows and columns the instruction sees is our choice. A quad of rows makes two of its
// blocks and a quad of columns four, so every read of local memory is a whole quad.
#define BLOCK(rows, first_row, s)                                                              \
    do {                                                                                       \
        float4 *upper = sums->at[first_row] + j, *lower = sums->at[first_row + 1] + j;         \
        const float4 sum = multiply_add((float4)(left[0].rows, left[1].rows),                  \
                                        (float2)(right[0].s, right[1].s),                      \
                                        (float4)(upper[0].s, upper[1].s, lower[0].s, lower[1].s)); \
        upper[0].s = sum.s0, upper[1].s = sum.s1, lower[0].s = sum.s2, lower[1].s = sum.s3;    \
    } while (0)

static inline void multiply_step(local const Tiles *tiles, Sums *sums)
{
    #pragma unroll
    for (int first = 0; first < DEPTH; first += 8)
        #pragma unroll
        for (int i = 0; i < ITEM_ROWS; i += 4)
            #pragma unroll
            for (int j = 0; j < COLUMN_QUADS; j += 2) {
                const int k = first + lane_across();
                const int row = warp_down() + i * 2 + lane_down();
                const int column = warp_across() + j * 4 + lane_down();
                const float4 left[2] = {tiles->left[k][row], tiles->left[k + 4][row]};
                const float4 right[2] = {tiles->right[k][column], tiles->right[k + 4][column]};
                BLOCK(lo, i, s0); BLOCK(hi, i + 2, s0);
                BLOCK(lo, i, s1); BLOCK(hi, i + 2, s1);
                BLOCK(lo, i, s2); BLOCK(hi, i + 2, s2);
                BLOCK(lo, i, s3); BLOCK(hi, i + 2, s3);
            }
}
