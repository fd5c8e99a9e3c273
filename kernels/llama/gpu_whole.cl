// The whole model in one launch, for an NVIDIA GPU. It has cpu_whole.cl's buffers and macros, and
// relay.h says how the work-groups keep in step. A stage costs a GPU microseconds, so a block has
// only five. Its product grows from quantized/gpu_slices.cl, and takes in the small layers round it:
//
//   - A norm only scales its row. So the lanes sum x's squares as they read it for the product, and
//     the result is scaled at the end.
//   - rotate.cl and gate.cl each combine two neurons. So 32 lanes own such a pair.
//
// A job is GROUP / 32 pairs of neurons for up to TOKENS tokens, or one head for one.
#include "../attention/gpu_keys.cl"
#include "../quantized/slices.h"
#include "reductions.h"
#include "relay.h"

#define QUERIES (HEADS * SIZE)
#define KEYS (KEY_HEADS * SIZE)
#define PAIRS (GROUP / 32)
#define TOKENS 4

#ifndef CLKIT_TRACING
#define FETCH_SOON(place) asm volatile("prefetch.global.L2 [%0];" : : "l"(place))
#else
#define FETCH_SOON(place)
#endif

// How a product ends. All but ADDED begin with a norm.
enum { ROTATED, GATED, ADDED, SCALED };

// The next matrix and norm, the present block's cache, and what else the endings need.
typedef struct {
    global const uint *w;
    global const half *scales;
    global const float8 *norm;
    global const float *turns;
    global float *k, *v;
    int past;
    float eps, gain;
    local float4 (*shares)[GROUP + 1];
} Model;

static inline float total_of(float8 a) { return dot(a.lo + a.hi, (float4)1.0f); }

RELAY void rotate_pair(const Model *at, float2 made, global float *q, int row, int head, int i)
{
    global const float *turn = at->turns + (at->past + row) * SIZE + i;
    const bool is_value = head >= HEADS + KEY_HEADS;
    const float c = is_value ? 1.0f : turn[0], s = is_value ? 0.0f : turn[SIZE / 2];
    global float *to = head < HEADS ? q + row * QUERIES + head * SIZE
        : (is_value ? at->v : at->k) + (at->past + row) * KEYS + (head - HEADS) % KEY_HEADS * SIZE;
    to[i] = made.x * c - made.y * s;
    to[i + SIZE / 2] = made.x * s + made.y * c;
}

RELAY void product(Relay *relay, Model *at, int ending, global const float *x, global float *output,
                   int rows, int inputs, int neurons)
{
    const int pieces = inputs / 8, pairs = (neurons + 1) / 2, strips = (pairs + PAIRS - 1) / PAIRS;
    const int apart = ending == ROTATED ? SIZE / 2 : ending == GATED ? INNER : 1;
    const int item = get_local_id(0), lane = item % 32;
    EACH_JOB(job, (rows + TOKENS - 1) / TOKENS * strips, relay) {
        const int earliest = job / strips * TOKENS, tokens = min(TOKENS, rows - earliest);
        // Pairs and neurons past the last repeat it, and are not stored.
        const int wanted = job % strips * PAIRS + item / 32, pair = min(wanted, pairs - 1);
        const int head = pair / apart, i = pair % apart, first = head * 2 * apart + i;
        const int second = min(first + apart, neurons - 1);
        for (int word = lane * 32; word < pieces * BITS / 4; word += 32 * 32) {
            FETCH_SOON(at->w + first * pieces * (BITS / 4) + word);
            FETCH_SOON(at->w + second * pieces * (BITS / 4) + word);
        }
        await_earlier_stages(relay);

        for (int token = 0; token < tokens; token++) {
            float8 firsts = 0.0f, seconds = 0.0f, squares = 0.0f;
            #pragma unroll 6
            for (int start = 0; start < pieces; start += 32) {
                // A lane with no piece left reads the last again, so that no load waits for a branch.
                const int piece = min(start + lane, pieces - 1);
                const float8 read = ((global const float8 *)x)[(earliest + token) * pieces + piece];
                float8 values = start + lane < pieces ? read : 0.0f;
                if (ending != ADDED) squares += values * values, values *= at->norm[piece];
                firsts += values * piece_of(at->w, at->scales, first * pieces + piece);
                seconds += values * piece_of(at->w, at->scales, second * pieces + piece);
            }
            at->shares[token][item] = (float4)(total_of(firsts), total_of(seconds), total_of(squares), 0.0f);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        if (lane < tokens && wanted == pair) {
            const int row = earliest + lane;
            float4 sums = 0.0f;
            #pragma unroll
            for (int share = 0; share < 32; share++) sums += at->shares[lane][item - lane + share];
            const float2 made = sums.xy * (ending == ADDED ? 1.0f : rsqrt(sums.z / inputs + at->eps));
            if (ending == ROTATED) rotate_pair(at, made, output, row, head, i);
            if (ending == GATED) output[row * INNER + i] = made.y * made.x / (1.0f + exp(-made.x));
            if (ending == ADDED) ((global float2 *)output)[row * pairs + pair] += made;
            if (ending == SCALED) output[second] = made.y * at->gain, output[first] = made.x * at->gain;
        }
    }
    at->w += (long)neurons * pieces * (BITS / 4);
    if (BITS != 16) at->scales += (long)neurons * pieces / 4;
    if (ending != ADDED) at->norm += ACROSS / 8;
}

// As softmax/tree.cl.
RELAY void softmax(global const float *logits, global float *odds, local float *shelf)
{
    float top = -INFINITY, total = 0.0f;
    #pragma unroll 16
    for (int i = get_local_id(0); i < VOCABULARY; i += GROUP) top = fmax(top, logits[i]);
    top = group_max(top, shelf);
    #pragma unroll 16
    for (int i = get_local_id(0); i < VOCABULARY; i += GROUP) total += exp(logits[i] - top);
    const float inverse = 1.0f / group_sum(total, shelf);
    #pragma unroll 16
    for (int i = get_local_id(0); i < VOCABULARY; i += GROUP) odds[i] = exp(logits[i] - top) * inverse;
}

__attribute__((reqd_work_group_size(GROUP, 1, 1)))
kernel void llama_gpu_whole(global const int *ids, global const half *table, global const uint *w,
                            global const half *scales, global const float8 *norms,
                            global const float *turns, global float *k, global float *v,
                            global float *x, global float *q, global float *input, global float *made,
                            global float *logits, global float *restrict odds, int rows,
                            int past, int row, float gain, float eps, float scale,
                            volatile global int *counters)
{
    local float4 shares[TOKENS][GROUP + 1];  // One more puts each token's in other banks.
    local Board board;
    local int notice;
    if (get_group_id(0) >= RUNNERS) return;
    Relay relay = {counters, &notice};
    take_ticket(&relay);
    Model at = {w, scales, norms + ACROSS / 8, turns, k, v, past, eps, gain, shares};

    STAGE(t, rows, &relay)
        for (int i = get_local_id(0); i < ACROSS; i += GROUP)
            x[t * ACROSS + i] = vload_half((long)ids[t] * ACROSS + i, table);

    for (int block = 0; block < BLOCKS; block++, at.k += CONTEXT * KEYS, at.v += CONTEXT * KEYS) {
        product(&relay, &at, ROTATED, x, q, rows, ACROSS, QUERIES + 2 * KEYS);
        EACH_JOB(job, rows * HEADS, &relay) {
            const int seen = past + job / HEADS + 1, shared = job % HEADS / (HEADS / KEY_HEADS) * SIZE;
            for (int i = get_local_id(0) * 32; i < seen * SIZE; i += GROUP * 32) {
                FETCH_SOON(at.k + i / SIZE * KEYS + shared + i % SIZE);
                FETCH_SOON(at.v + i / SIZE * KEYS + shared + i % SIZE);
            }
            await_earlier_stages(&relay);
            attend(q + job * SIZE, at.k + shared, at.v + shared, input + job * SIZE, scale, seen, KEYS, &board);
        }
        product(&relay, &at, ADDED, input, x, rows, QUERIES, ACROSS);
        product(&relay, &at, GATED, x, made, rows, ACROSS, 2 * INNER);
        product(&relay, &at, ADDED, made, x, rows, INNER, ACROSS);
    }

    product(&relay, &at, SCALED, x + row * ACROSS, logits, 1, ACROSS, VOCABULARY);
    STAGE(job, 1, &relay) softmax(logits, odds, board.scores);
    leave_relay(&relay);
    finish_together();
}
