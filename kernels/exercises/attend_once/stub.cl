// softmax(q[query] · k / 2) · v  →  output[query]
kernel void attend_once(global const float4 *q, global const float4 *k, global const float4 *v,
                        global float4 *output, int queries, int keys)
{
    const int query = get_global_id(0);
    if (query >= queries) return;

    // One loop over the keys.
}
