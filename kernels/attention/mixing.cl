// The last of attention's three launches: the weights times the values.
//
//   weights[((sample * heads + head) * queries + query) * keys + key] · v  →  output
//
// A work-item owns one number of the output.
#include "heads.h"

kernel void attention_mixing(global const float *weights, global const ELEMENT *v,
                             global ELEMENT *output, int queries, int keys, int heads,
                             int key_heads, int past)
{
    const int i = get_global_id(0), query = get_global_id(1), plane = get_global_id(2);
    if (i >= SIZE || query >= queries) return;
    const int sample = plane / heads, head = plane % heads;
    weights += (plane * queries + query) * keys;

    float sum = 0.0f;
    for (int key = 0; key < VISIBLE(query); key++)
        sum += weights[key] * LOAD(v, KEY_AT(sample, key, head) + i);
    STORE(output, QUERY_AT(sample, query, head) + i, sum);
}
