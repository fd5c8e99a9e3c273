// A half-precision fully connected layer for one to eight samples, on tensor cores. As in
// matmul/gpu_few_rows.cl its speed is that of reading the weights, but one instruction now does the
// arithmetic for all eight samples, so they cost little more than one.
//
//   x[sample * inputs + k]  ·  w[(neuron / 8 * steps + k / 32) * 32 + neuron % 8 * 4 + k % 32 / 8]
//     →  output[sample * neurons + neuron]
//
// x and w count in pieces of 8 halves, and go straight to registers: lane 4g + t loads the t-th piece
// of a step of 32, for sample g and for neuron g. The instruction expects k in another order, but it
// is the same order on both sides, and a sum does not mind. That lane gets sample g's sums for
// neurons 2t and 2t + 1.
//
// A work-group owns 8 neurons, and its WARPS take turns at the steps.
// UNROLLED: steps in flight for each warp.  TENSOR_CORES: see gpu_ptx.h.
// inputs is a multiple of 8. w is padded with zeros to whole steps and neurons.
#include "activation.h"
#include "gpu_ptx.h"

#if !TENSOR_CORES
// The portable twin fetches for itself what the instruction would take from other lanes.
static inline float2 multiply_step(global const uint4 *x, int pieces, global const uint4 *w)
{
    float2 sums = 0.0f;
    for (int k = 0; k < 8 * min(pieces, 4); k++) {
        global const half *weights = (global const half *)(w + LANE % 4 * 8);
        sums += vload_half(k, (global const half *)x)
                * (float2)(vload_half(k, weights), vload_half(32 + k, weights));
    }
    return sums;
}
#endif

__attribute__((reqd_work_group_size(WARPS * 32, 1, 1)))
kernel void linear_gpu_tensor_rows(global const uint4 *x, global const uint4 *w,
                                   global const float *bias, global const float *slope,
                                   int activation, global half *output, int batch, int inputs,
                                   int neurons)
{
    local float2 partial[WARPS][32];
    const int pieces = inputs / 8, steps = (pieces + 3) / 4, warp = ITEM / 32;
    const int own_pieces = LANE / 4 < batch ? pieces : 0;
    x += LANE / 4 * own_pieces;
    w += (int)get_group_id(0) * steps * 32;

    float4 sums = 0.0f;
#if TENSOR_CORES
    for (int first = warp; first < steps; first += UNROLLED * WARPS) {
        // Every load is under way before the first is used.
        uint4 samples[UNROLLED], weights[UNROLLED];
        #pragma unroll
        for (int n = 0; n < UNROLLED; n++) {
            const int step = first + n * WARPS, piece = step * 4 + LANE % 4;
            weights[n] = step < steps ? w[step * 32 + LANE] : (uint4)0;
            samples[n] = piece < own_pieces ? x[piece] : (uint4)0;
        }
        // The instruction has room for 16 samples. The last 8 are zero.
        #pragma unroll
        for (int n = 0; n < UNROLLED; n++) {
            multiply_add((uint4)(samples[n].s0, 0, samples[n].s1, 0), weights[n].lo, &sums);
            multiply_add((uint4)(samples[n].s2, 0, samples[n].s3, 0), weights[n].hi, &sums);
        }
    }
#else
    for (int step = warp; step < steps; step += WARPS)
        sums.lo += multiply_step(x + step * 4, own_pieces - step * 4, w + step * 32);
#endif
    partial[warp][LANE] = sums.lo;
    barrier(CLK_LOCAL_MEM_FENCE);

    // As floats, partial[warp] is [sample][neuron % 8].
    const int sample = ITEM / 8, neuron = get_group_id(0) * 8 + ITEM % 8;
    if (sample >= batch || neuron >= neurons) return;
    float sum = bias[neuron];
    #pragma unroll
    for (int other = 0; other < WARPS; other++) sum += ((local float *)partial[other])[ITEM];
    vstore_half(ACTIVATE(sum, activation, slope[neuron]), sample * neurons + neuron, output);
}
