// Attention for a CPU. It grows from flash.cl, with a vector's slots in place of a group's
// work-items. Both products are then register tiles, and the softmax needs no sum across slots.
//
//               PANEL queries                         PANEL queries
//             ┌───────────────┐                     ┌───────────────┐
//   ROWS keys │    scores     │ = k · asked   ROWS  │     mixed     │ += vᵀ · weights
//             └───────────────┘           of SIZE   └───────────────┘
//
// A work-item is a thread, and a job is PANEL queries of one head, taken TILE keys at a time. A few
// queries would leave most slots empty, so each of those is a job, with its vectors along the head.
// WIDTH, ROWS, VECTORS, PANEL: see cpu_registers.h. heads.h has the index formulas.
#include "cpu_rows.h"
#include "heads.h"

#define TILE (12 * ROWS)
#define PADDED_SIZE ((SIZE + ROWS - 1) / ROWS * ROWS)
#define FEWEST_FOR_A_PANEL 4

typedef union { Factors all; float slot[PANEL]; } Panel;

// One job's vectors, and the distances from one token's to the next.
typedef struct {
    global const ELEMENT *q, *k, *v;
    global ELEMENT *output;
    int query_pitch, key_pitch;
} Head;

// sums[row] += the sum over n of scalars[row * row_step + n * step] * panels[n]. Rows past the last
// repeat it.
ALWAYS_INLINE void multiply(global const ELEMENT *scalars, int rows, int row_step, int step,
                            const Panel *panels, int count, Sums *sums)
{
    global const ELEMENT *starts[ROWS];
    #pragma unroll
    for (int row = 0; row < ROWS; row++) starts[row] = scalars + MIN(row, rows - 1) * row_step;
    #pragma unroll 2
    for (long n = 0; n < count; n++) {
        const Factors factors = panels[n].all;
        #pragma unroll
        for (int row = 0; row < ROWS; row++)
            multiply_add(sums->at[row], LOAD(starts[row], n * step), &factors);
    }
}

// The first query sees `seen` keys, and each next one a key more, up to `end`.
JOB void do_panel(Head at, float scale, int count, int seen, int end)
{
    Panel asked[SIZE], mixed[PADDED_SIZE], scores[TILE], tops, totals, shrinks;
    for (int query = 0; query < PANEL; query++) {
        tops.slot[query] = -FLT_MAX, totals.slot[query] = 0.0f;
        global const ELEMENT *own = at.q + MIN(query, count - 1) * at.query_pitch;
        for (int i = 0; i < SIZE; i++) asked[i].slot[query] = LOAD(own, i) * scale;
    }
    for (int i = 0; i < PADDED_SIZE; i++) mixed[i] = totals;

    for (int start = 0; start < end; start += TILE) {
        const int keys = MIN(TILE, end - start);
        for (int key = 0; key < keys; key += ROWS) {
            Sums sums;
            clear(&sums);
            multiply(at.k + (start + key) * at.key_pitch, keys - key, at.key_pitch, 1, asked, SIZE, &sums);
            #pragma unroll
            for (int n = 0; n < ROWS * VECTORS; n++)
                scores[key + n / VECTORS].all.at[n % VECTORS] = sums.at[n / VECTORS][n % VECTORS];
        }
        for (int key = MAX(seen - start, 0); key < keys; key++)
            for (int query = 0; query <= start + key - seen; query++) scores[key].slot[query] = -INFINITY;

        for (int v = 0; v < VECTORS; v++) {
            Vector top = tops.all.at[v], total = 0.0f;
            for (int key = 0; key < keys; key++) top = MAX(scores[key].all.at[v], top);
            for (int key = 0; key < keys; key++)
                total += scores[key].all.at[v] = exp_of_negative(scores[key].all.at[v] - top);
            shrinks.all.at[v] = exp_of_negative(tops.all.at[v] - top);
            totals.all.at[v] = totals.all.at[v] * shrinks.all.at[v] + total;
            tops.all.at[v] = top;
        }

        for (int i = 0; i < SIZE; i += ROWS) {
            Sums sums;
            clear(&sums);
            multiply(at.v + start * at.key_pitch + i, SIZE - i, 1, at.key_pitch, scores, keys, &sums);
            #pragma unroll
            for (int n = 0; n < ROWS * VECTORS; n++) {
                Vector *place = mixed[i + n / VECTORS].all.at + n % VECTORS;
                *place = *place * shrinks.all.at[n % VECTORS] + sums.at[n / VECTORS][n % VECTORS];
            }
        }
    }
    for (int query = 0; query < count; query++) {
        const float inverse = 1.0f / DIVISOR(totals.slot[query]);
        for (int i = 0; i < SIZE; i++)
            STORE(at.output, query * at.query_pitch + i, mixed[i].slot[query] * inverse);
    }
}

#define PARTS ((SIZE + WIDTH - 1) / WIDTH)
#define EACH_PART(n) _Pragma("unroll") for (int n = 0; n < PARTS; n++)
#define PART(vectors, n) load_ragged(vectors, (n) * WIDTH, SIZE - (n) * WIDTH)

JOB void do_one(Head at, float scale, int end)
{
    Vector asked[PARTS], mixed[PARTS], totals = 0.0f;
    EACH_PART(n) asked[n] = PART(at.q, n) * scale, mixed[n] = 0.0f;

    float top = -FLT_MAX;
    for (int start = 0; start < end; start += WIDTH) {
        const int keys = MIN(WIDTH, end - start);
        Lanes scores = {(Vector)(-INFINITY)};
        for (int key = 0; key < keys; key++) {
            Vector sums = 0.0f;
            EACH_PART(n) sums += asked[n] * PART(at.k + (start + key) * at.key_pitch, n);
            scores.lane[key] = sum_of(sums);
        }
        const float highest = greatest_of(scores.whole);
        if (highest > top) {
            const Vector shrink = exp_of_negative((Vector)(top - highest));
            EACH_PART(n) mixed[n] *= shrink;
            totals *= shrink, top = highest;
        }
        totals += scores.whole = exp_of_negative(scores.whole - top);
        for (int key = 0; key < keys; key++)
            EACH_PART(n) mixed[n] += scores.lane[key] * PART(at.v + (start + key) * at.key_pitch, n);
    }
    const float total = sum_of(totals), inverse = 1.0f / DIVISOR(total);
    EACH_PART(n) store_ragged(at.output, n * WIDTH, SIZE - n * WIDTH, mixed[n] * inverse);
}

static inline int queries_in_a_job(int queries) { return queries < FEWEST_FOR_A_PANEL ? 1 : PANEL; }

static inline int jobs_in_a_head(int queries)
{
    return (queries + queries_in_a_job(queries) - 1) / queries_in_a_job(queries);
}

JOB void attend(int job, global const ELEMENT *q, global const ELEMENT *k,
                global const ELEMENT *v, global ELEMENT *output, float scale, int queries,
                int keys, int heads, int key_heads, int past)
{
    const int each = queries_in_a_job(queries), panels = jobs_in_a_head(queries);
    const int first = job % panels * each, head = job / panels % heads, sample = job / panels / heads;
    const int own = QUERY_AT(sample, first, head), start = KEY_AT(sample, 0, head);
    const int count = MIN(each, queries - first);
    const Head at = {q + own, k + start, v + start, output + own, heads * SIZE, key_heads * SIZE};
    if (each == 1) do_one(at, scale, VISIBLE(first));
    else do_panel(at, scale, count, VISIBLE(first), VISIBLE(first + count - 1));
}

kernel void attention_cpu_tiles(global const ELEMENT *q, global const ELEMENT *k,
                                global const ELEMENT *v, global ELEMENT *output, float scale,
                                int queries, int keys, int heads, int key_heads, int past, int batch,
                                volatile global int *tallies)
{
    Jobs jobs = take_seat(batch * heads * jobs_in_a_head(queries), tallies);
    for (int job; (job = next_job(&jobs, tallies)) >= 0;)
        attend(job, q, k, v, output, scale, queries, keys, heads, key_heads, past);
}
