// The whole model in one launch, for a CPU. Its stages are network.py's launches, and they call the
// tuned kernels' own functions. relay.h says how the threads keep in step, and why.
//
//   w, scales    every block's four matrices in the order of their use, and then the last one
//   norms        zeros, which serve as a bias; every block's two weights; and then the last
//   k, v         [block][position][KEY_HEADS * SIZE]
//
// ACROSS: the numbers in a token's vector.  INNER: those within the feed-forward part.
// BLOCKS, HEADS, KEY_HEADS, SIZE, CONTEXT, VOCABULARY: the model's other sizes.
// The rest are those of the included kernels.
#define CENTRED 0
#define GROUP 1
#include "../attention/cpu_tiles.cl"
#include "../norm/cpu_vectors.cl"
#include "../quantized/cpu_panels.cl"
#include "../softmax/cpu_vectors.cl"
#include "relay.h"

#define QUERIES (HEADS * SIZE)
#define KEYS (KEY_HEADS * SIZE)
#define FRESH (QUERIES + 2 * KEYS)
#define JOB_BYTES 200000  // of weights, counted again for each few tokens that use them

// The next matrix, and the input that has been made ready for it.
typedef struct {
    global const Words *w;
    global const half *scales;
    global float *x;
    global Block *bytes;
} Product;

ALWAYS_INLINE void make_ready(const Product *next, int row, int inputs)
{
    if (BITS != 16) quantize(next->x + row * inputs, next->bytes + row * (inputs / 32), inputs / 32);
}

JOB void product(Relay *relay, Product *next, global float *output, bool added, int rows, int inputs,
                 int neurons)
{
    const int panels = (neurons + WIDTH - 1) / WIDTH, blocks = inputs / 32, threads = get_global_size(0);
    const long work = (long)neurons * blocks * 4 * BITS * (1 + rows / TOKENS);
    const int jobs = rows ? MIN(threads * (1 + work / JOB_BYTES / threads), panels) : 0;
    EACH_JOB(job, jobs, relay) {
        const Share own = share(panels, job, jobs);
        for (int n = 0; n < 2 * AHEAD; n += 16 / WIDTH) FETCH_SOON(next->w + own.first * blocks * BITS + n);
        await_earlier_stages(relay);
        for (int panel = own.first; panel < own.end; panel++)
            multiply_panel(panel, next->x, next->bytes, next->w, next->scales, added ? output : 0, 0,
                           NO_ACTIVATION, output, rows, inputs, neurons, neurons);
    }
    next->w += (long)panels * blocks * BITS;
    if (BITS != 16) next->scales += (long)panels * blocks * WIDTH;
}

// As rotate.cl, for all the heads of a token. `turns` is every cosine, and then every sine.
JOB void rotate_heads(global const float *from, global const float *turns,
                      global float *to, int heads)
{
    for (int head = 0; head < heads; head++, from += SIZE, to += SIZE)
        for (int i = 0; i < SIZE / 2; i += WIDTH) {
            const int count = SIZE / 2 - i;
            const Vector x = load_ragged(from, i, count), y = load_ragged(from, SIZE / 2 + i, count);
            const Vector c = load_ragged(turns, i, count), s = load_ragged(turns, SIZE / 2 + i, count);
            store_ragged(to, i, count, x * c - y * s);
            store_ragged(to, SIZE / 2 + i, count, x * s + y * c);
        }
}

// As gate.cl.
JOB void gate_row(global const Vector *both, global Vector *output)
{
    for (int i = 0; i < INNER / WIDTH; i++) {
        const Vector g = both[i], e = exp_of_negative(g < 0.0f ? g : -g);
        output[i] = both[INNER / WIDTH + i] * g * (g < 0.0f ? e : (Vector)1.0f) / (1.0f + e);
    }
}

kernel void llama_cpu_whole(global const int *ids, global const half *table, global const Words *w,
                            global const half *scales, global const Vector *norms,
                            global const float *turns, global float *k, global float *v,
                            global float *x, global float *q, global float *input, global float *made,
                            global float *logits, global float *odds, int rows,
                            int past, int row, float gain, float eps, float scale,
                            volatile global int *counters, global float *bytes)
{
    if (get_group_id(0) >= RUNNERS) return;
    Relay relay = {counters};
    take_ticket(&relay);
    Product next = {w, scales, input, (global Block *)bytes};
    global const Vector *weight = norms;

    STAGE(t, rows, &relay)
        for (int i = 0; i < ACROSS; i += WIDTH)
            STORE_N(WIDTH, x, t * ACROSS + i, LOAD_N_half(WIDTH, table + (long)ids[t] * ACROSS + i));

    for (int block = 0; block < BLOCKS; block++, k += CONTEXT * KEYS, v += CONTEXT * KEYS) {
        weight += ACROSS / WIDTH;
        STAGE(t, rows, &relay) {
            normalize_row(x + t * ACROSS, weight, norms, input + t * ACROSS, ACROSS, eps);
            make_ready(&next, t, ACROSS);
        }
        product(&relay, &next, made, false, rows, ACROSS, FRESH);
        STAGE(t, rows, &relay) {
            global const float *fresh = made + t * FRESH, *turn = turns + (past + t) * SIZE;
            rotate_heads(fresh, turn, q + t * QUERIES, HEADS);
            rotate_heads(fresh + QUERIES, turn, k + (past + t) * KEYS, KEY_HEADS);
            for (int i = 0; i < KEYS; i++) v[(past + t) * KEYS + i] = fresh[QUERIES + KEYS + i];
        }
        STAGE(job, HEADS * jobs_in_a_head(rows), &relay)
            attend(job, q, k, v, input, scale, rows, CONTEXT, HEADS, KEY_HEADS, past);
        STAGE(t, rows, &relay) make_ready(&next, t, QUERIES);
        product(&relay, &next, x, true, rows, QUERIES, ACROSS);

        weight += ACROSS / WIDTH;
        STAGE(t, rows, &relay) {
            normalize_row(x + t * ACROSS, weight, norms, input + t * ACROSS, ACROSS, eps);
            make_ready(&next, t, ACROSS);
        }
        product(&relay, &next, made, false, rows, ACROSS, 2 * INNER);
        STAGE(t, rows, &relay) {
            gate_row((global const Vector *)(made + t * 2 * INNER), (global Vector *)(input + t * INNER));
            make_ready(&next, t, INNER);
        }
        product(&relay, &next, x, true, rows, INNER, ACROSS);
    }

    STAGE(job, 1, &relay) {
        normalize_row(x + row * ACROSS, weight + ACROSS / WIDTH, norms, input, ACROSS, eps);
        for (int i = 0; i < ACROSS; i++) input[i] *= gain;
        make_ready(&next, 0, ACROSS);
    }
    product(&relay, &next, logits, false, 1, ACROSS, VOCABULARY);
    STAGE(job, 1, &relay) softmax_row(logits, odds, VOCABULARY);
    leave_relay(&relay);
}
