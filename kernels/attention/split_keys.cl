// Attention for a model that is writing, and so has one query and many keys. With a work-item for
// each query there would be too few to fill a device. So the keys are split among a work-group:
// each work-item attends to its share, and the shares are then brought to one scale and added.
//
// A work-group owns one query of one head, and a work-item every GROUP-th key.
#include "heads.h"
#include "reductions.h"

kernel void attention_split_keys(global const ELEMENT *q, global const ELEMENT *k,
                                 global const ELEMENT *v, global ELEMENT *output, float scale,
                                 int queries, int keys, int heads, int key_heads, int past)
{
    local float shelf[GROUP], shares[GROUP][SIZE | 1];  // An odd pitch has no bank conflict.
    const int query = get_group_id(0), head = get_global_id(1), sample = get_global_id(2);
    if (query >= queries) return;
    const int item = get_local_id(0), own = QUERY_AT(sample, query, head);

    float mixed[SIZE] = {0.0f}, top = -FLT_MAX, sum = 0.0f;
    for (int key = item; key < VISIBLE(query); key += GROUP) {
        const int place = KEY_AT(sample, key, head);
        const float score = score_of(q + own, k + place, scale), higher = fmax(top, score);
        const float shrink = exp(top - higher), weight = exp(score - higher);
        for (int i = 0; i < SIZE; i++) mixed[i] = mixed[i] * shrink + weight * LOAD(v, place + i);
        sum = sum * shrink + weight;
        top = higher;
    }

    const float shrink = exp(top - group_max(top, shelf));
    for (int i = 0; i < SIZE; i++) shares[item][i] = mixed[i] * shrink;
    const float total = group_sum(sum * shrink, shelf);
    for (int i = item; i < SIZE; i += GROUP) {
        float all = 0.0f;
        for (int share = 0; share < GROUP; share++) all += shares[share][i];
        STORE(output, own + i, all / DIVISOR(total));
    }
    finish_together();
}
