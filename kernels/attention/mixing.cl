// The last of attention's three launches: the weights times the values.
//
//   weights[((sample * heads + head) * queries + query) * keys + key] · v  →  output
//
// A work-item owns one number of the output.
#include "heads.h"

kernel void attention_mixing(global const float *weights, global const float *scores,
                             global const ELEMENT *v, global ELEMENT *output, int queries, int keys,
                             int heads, int key_heads, int past)
{
    const int i = get_global_id(0), query = get_global_id(1), plane = get_global_id(2);
    if (i >= SIZE || query >= queries) return;
    const int sample = plane / heads, head = plane % heads;
    const int row = (plane * queries + query) * keys;

    float sum = 0.0f;
    for (int key = 0; key < VISIBLE(query); key++)
        sum += weights[row + key] * LOAD(v, KEY_AT(sample, key, head) + i);

    // A softmax makes NaN of scores that are all -inf, where attention gives 0.
    bool is_empty = isnan(sum);
    for (int key = 0; is_empty && key < keys; key++) is_empty = scores[row + key] == -INFINITY;
    STORE(output, QUERY_AT(sample, query, head) + i, is_empty ? 0.0f : sum);
}
