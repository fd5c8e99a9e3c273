// reason: wrong-values
kernel void causal_scores(global const float4 *q, global const float4 *k, global float *output,
                          int tokens)
{
    const int key = get_global_id(0), query = get_global_id(1);
    if (key >= tokens || query >= tokens) return;

    output[query * tokens + key] = key < query ? dot(q[query], k[key]) / 2 : -1000.0f;
}
