// Attention, straight from the definition: each output is an average of the values, weighted by
// the softmax of its query's scores. heads.h has the index formulas.
//
// A work-item owns one query of one head. It keeps no score, so it works each one out twice.
#include "heads.h"

kernel void attention_naive(global const ELEMENT *q, global const ELEMENT *k,
                            global const ELEMENT *v, global ELEMENT *output, float scale,
                            int queries, int keys, int heads, int key_heads, int past)
{
    const int query = get_global_id(0), head = get_global_id(1), sample = get_global_id(2);
    if (query >= queries) return;
    const int own = QUERY_AT(sample, query, head);

    float top = -FLT_MAX, sum = 0.0f, mixed[SIZE] = {0.0f};
    for (int key = 0; key < VISIBLE(query); key++)
        top = fmax(top, score_of(q + own, k + KEY_AT(sample, key, head), scale));
    for (int key = 0; key < VISIBLE(query); key++) {
        const int place = KEY_AT(sample, key, head);
        const float weight = exp(score_of(q + own, k + place, scale) - top);
        sum += weight;
        for (int i = 0; i < SIZE; i++) mixed[i] += weight * LOAD(v, place + i);
    }
    for (int i = 0; i < SIZE; i++) STORE(output, own + i, mixed[i] / DIVISOR(sum));
}
