// softmax(q[query] · k / 2) · v  →  output[query]
kernel void attend_once(global const float4 *q, global const float4 *k, global const float4 *v,
                        global float4 *output, int queries, int keys)
{
    const int query = get_global_id(0);
    if (query >= queries) return;

    const float4 asked = q[query] / 2;
    float top = -FLT_MAX, sum = 0.0f;
    float4 mixed = 0.0f;
    for (int key = 0; key < keys; key++) {
        const float score = dot(asked, k[key]), higher = fmax(top, score);
        const float shrink = exp(top - higher), weight = exp(score - higher);
        mixed = mixed * shrink + weight * v[key];
        sum = sum * shrink + weight;
        top = higher;
    }
    output[query] = mixed / sum;
}
