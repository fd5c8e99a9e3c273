// The products of gpu_hopper_planes.cl, each from three TF32 products as in gpu_tensor_cores.h.
//
// Of every 8 channels, lane 4g + t brings t and t + 4, for two neighbouring pixels, and gets
// their sums for filters 8j + 2t and 8j + 2t + 1 in at[j], as [pixel][filter]. The weights
// were split beforehand into a high part (0) and a low part (1). A piece holds 4 channels:
//
//   weights[(part * DEPTH / 4 + channel / 4) * TILE_FILTERS + filter]
#pragma once
#include "gpu_hopper.h"

#define TILE_FILTERS 64
#define LOW (DEPTH / 4 * TILE_FILTERS)
#define WEIGHTS (2 * LOW)

// Where a stage holds a channel's pixel. Each of four channels has its runs of 8 in another order,
// so that four lanes find their pixels in different banks.
#define PLACE(channel, pixel) ((channel) * COLUMNS + ((pixel) ^ (uint)((channel) % 4 * 8)))

// Tensor cores round their sums towards zero, which would build up. So each step has sums of its
// own, and these are added up outside them.
typedef struct { float4 at[TILE_FILTERS / 8], step[TILE_FILTERS / 8]; } Sums;

#if TENSOR_CORES

// The last operand counts in pieces: where the weights start, how far it is to a filter's second
// piece, and how far to the next 8 filters.
#define START_TF32(adding, pixels, weights, piece, at)                                     \
    PTX(WGMMA(64, "k8.f32.tf32.tf32") "{%32,%33,%34,%35}, %36, " #adding ", 1, 1;"         \
        : SUMS_64(at)                                                                      \
        : "r"((pixels).s0), "r"((pixels).s1), "r"((pixels).s2), "r"((pixels).s3),          \
          "l"(as_ulong((uint2)((uint)(size_t)(weights) / 16 + (piece) + (TILE_FILTERS << 16), 8))))

static inline void add_step(Sums *sums)
{
    hold(sums->step, TILE_FILTERS / 8);
    #pragma unroll
    for (int j = 0; j < TILE_FILTERS / 8; j++) sums->at[j] += sums->step[j];
}

INLINE void start_products(local const float *staged, uint from, local const uint4 *weights,
                           Sums *sums)
{
    local const float2 *pairs = (local const float2 *)(staged + PLACE(LANE % 4, from));
    float4 pixels[DEPTH / 8];
    #pragma unroll
    for (int k = 0; k < DEPTH / 8; k++)
        pixels[k] = (float4)(pairs[k * 4 * COLUMNS], pairs[(k * 4 + 2) * COLUMNS]);

    AWAIT_PRODUCTS(0);
    add_step(sums);
    uint4 high[DEPTH / 8], low[DEPTH / 8];
    #pragma unroll
    for (int k = 0; k < DEPTH / 8; k++) {
        PTX("" : QUAD(pixels[k]) :);  // Not sooner: the last step was reading `high` and `low`.
        high[k] = (as_uint4(pixels[k]) + 0x1000) & 0xffffe000;
        low[k] = as_uint4(pixels[k] - as_float4(high[k]));
        // Nor any later, among the products.
        PTX("" : : "r"(low[k].s0), "r"(low[k].s1), "r"(low[k].s2), "r"(low[k].s3));
    }
    hold(sums->at, TILE_FILTERS / 8);

    // The small products come first, while the sums are small too.
    BEGIN_PRODUCTS();
    #pragma unroll
    for (int k = 0; k < DEPTH / 8; k++) {
        if (k == 0) START_TF32(0, low[k], weights, 0, sums->step);
        else START_TF32(1, low[k], weights, k * 2 * TILE_FILTERS, sums->step);
        START_TF32(1, high[k], weights, LOW + k * 2 * TILE_FILTERS, sums->step);
    }
    #pragma unroll
    for (int k = 0; k < DEPTH / 8; k++)
        START_TF32(1, high[k], weights, k * 2 * TILE_FILTERS, sums->step);
    END_PRODUCTS();
}

static inline void finish_products(Sums *sums)
{
    AWAIT_LAST_PRODUCTS();
    add_step(sums);
}

#else

static inline void finish_products(Sums *sums) {}

INLINE void start_products(local const float *staged, uint from, local const uint4 *weights,
                           Sums *sums)
{
    #pragma nounroll
    for (int k = 0; k < DEPTH; k++) {
        const float4 pixels = (float2)(staged[PLACE(k, from)], staged[PLACE(k, from + 1)]).xxyy;
        local const float *own =
            (local const float *)(weights + k / 4 * TILE_FILTERS + LANE % 4 * 2) + k % 4;
        #pragma nounroll
        for (int j = 0; j < TILE_FILTERS / 8; j++) {
            local const float *high = own + j * 32, *low = high + 4 * LOW;
            sums->at[j] += pixels * (float2)(high[0] + low[0], high[4] + low[4]).xyxy;
        }
    }
}

#endif

static inline void start_sums(Sums *sums)
{
    #pragma unroll
    for (int j = 0; j < TILE_FILTERS / 8; j++) sums->at[j] = sums->step[j] = 0.0f;
}
