// The first of attention's three launches: every query against every key.
//
//   q · k  →  scores[((sample * heads + head) * queries + query) * keys + key]
//
// A work-item owns one score. A key that the query may not see gets -INFINITY, and so no weight.
#include "heads.h"

kernel void attention_scores(global const ELEMENT *q, global const ELEMENT *k, global float *scores,
                             float scale, int queries, int keys, int heads, int key_heads, int past)
{
    const int key = get_global_id(0), query = get_global_id(1), plane = get_global_id(2);
    if (key >= keys || query >= queries) return;
    const int sample = plane / heads, head = plane % heads;

    const float score =
        score_of(q + QUERY_AT(sample, query, head), k + KEY_AT(sample, key, head), scale);
    scores[(plane * queries + query) * keys + key] = key < VISIBLE(query) ? score : -INFINITY;
}
