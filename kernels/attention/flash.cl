// Attention with no matrix of scores. It joins two earlier ideas: a work-group shares tiles of keys
// and values, as in matmul/local_tiles.cl, and each query keeps a running softmax, as in
// softmax/online.cl. When its greatest score rises, all that it has mixed so far is scaled down.
//
// A work-group owns GROUP queries of one head, and a work-item one. A tile is TILE keys.
#include "heads.h"

kernel void attention_flash(global const ELEMENT *q, global const ELEMENT *k,
                            global const ELEMENT *v, global ELEMENT *output, float scale,
                            int queries, int keys, int heads, int key_heads, int past)
{
    local float k_tile[TILE][SIZE], v_tile[TILE][SIZE];
    const int query = get_global_id(0), head = get_global_id(1), sample = get_global_id(2);
    const int first = get_group_id(0) * GROUP, own = QUERY_AT(sample, query, head);
    // The group stops where its last query does, which for a causal mask saves half the work.
    const int end = first < queries ? VISIBLE(min(first + GROUP, queries) - 1) : 0;
    const int seen = query < queries ? VISIBLE(query) : 0;

    float asked[SIZE], mixed[SIZE] = {0.0f}, top = -FLT_MAX, sum = 0.0f;
    for (int i = 0; i < SIZE; i++) asked[i] = query < queries ? LOAD(q, own + i) * scale : 0.0f;

    for (int start = 0; start < end; start += TILE) {
        for (int n = get_local_id(0); n < min(TILE, end - start) * SIZE; n += GROUP) {
            const int place = KEY_AT(sample, start + n / SIZE, head) + n % SIZE;
            k_tile[n / SIZE][n % SIZE] = LOAD(k, place);
            v_tile[n / SIZE][n % SIZE] = LOAD(v, place);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int key = 0; key < min(TILE, seen - start); key++) {
            float score = 0.0f;
            for (int i = 0; i < SIZE; i++) score += asked[i] * k_tile[key][i];
            const float higher = fmax(top, score);
            const float shrink = exp(top - higher), weight = exp(score - higher);
            for (int i = 0; i < SIZE; i++) mixed[i] = mixed[i] * shrink + weight * v_tile[key][i];
            sum = sum * shrink + weight;
            top = higher;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (query < queries)
        for (int i = 0; i < SIZE; i++) STORE(output, own + i, mixed[i] / DIVISOR(sum));
}
