// A norm, a product, and then rotate.cl or gate.cl, in one launch for a GPU. It grows from
// quantized/gpu_slices.cl. Two things let the three be one:
//
//   - A norm only scales its row. So the lanes sum x's squares as they read it for the product, and
//     the result is scaled at the end.
//   - Both endings combine two neurons, APART from one another. So 32 lanes own such a pair.
//
// A work-group owns PAIRS pairs, and goes through the rows.
// GATED: which ending.  ACROSS: the numbers in a row of x.  NEURONS: the rows of w.
// HEADS, KEY_HEADS, SIZE: as in rotate.cl.
#include "../quantized/slices.h"

#define APART (GATED ? NEURONS / 2 : SIZE / 2)
#define PIECES (ACROSS / 8)

static inline float total_of(float8 a) { return dot(a.lo + a.hi, (float4)1.0f); }

__attribute__((reqd_work_group_size(32, PAIRS, 1)))
kernel void llama_gpu_pairs(global const float8 *x, global const float8 *norm, global const uint *w,
                            global const half *scales, float eps, int rows, global float *output
#if !GATED
                            , global const float2 *turns, global float *k, global float *v, int past
#endif
)
{
    local float4 shares[PAIRS][32];
    const int lane = get_local_id(0), own = get_local_id(1), pair = min((int)get_global_id(1), NEURONS / 2 - 1);
    const int head = pair / APART, i = pair % APART, neuron = head * 2 * APART + i;

    for (int row = 0; row < rows; row++) {
        float8 first = 0.0f, second = 0.0f, squares = 0.0f;
        #pragma unroll 4
        for (int n = 0; n < (PIECES + 31) / 32; n++) {
            // A lane with no piece left reads the last again, so that no load waits for a branch.
            const int piece = min(n * 32 + lane, PIECES - 1);
            const float8 read = x[row * PIECES + piece], values = n * 32 + lane < PIECES ? read : 0.0f;
            squares += values * values;
            first += values * norm[piece] * piece_of(w, scales, neuron * PIECES + piece);
            second += values * norm[piece] * piece_of(w, scales, (neuron + APART) * PIECES + piece);
        }
        shares[own][lane] = (float4)(total_of(first), total_of(second), total_of(squares), 0.0f);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (lane == 0 && get_global_id(1) == pair) {
            float4 sums = 0.0f;
            #pragma unroll
            for (int share = 0; share < 32; share++) sums += shares[own][share];
            const float2 made = sums.xy * rsqrt(sums.z / ACROSS + eps);
#if GATED
            output[row * APART + i] = made.y * made.x / (1.0f + exp(-made.x));
#else
            const bool is_value = head >= HEADS + KEY_HEADS;
            const float2 turn = is_value ? (float2)(1.0f, 0.0f) : turns[(past + row) * APART + i];
            global float *to = head < HEADS ? output + (row * HEADS + head) * SIZE
                : (is_value ? v : k) + ((past + row) * KEY_HEADS + (head - HEADS) % KEY_HEADS) * SIZE;
            to[i] = made.x * turn.x - made.y * turn.y;
            to[i + APART] = made.x * turn.y + made.y * turn.x;
#endif
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
