// reason: wrong-values
// says: Only the sign
kernel void winograd_row(global const float *x, global const float *u,
                         global float *products, global float *output, int n)
{
    const int tile = get_global_id(0), first = 2 * tile;
    if (first >= n) return;

    const bool is_whole = first + 1 < n;
    const float d0 = x[first], d1 = x[first + 1], d2 = x[first + 2];
    const float d3 = is_whole ? x[first + 3] : 0.0f;

    const float m0 = u[0] * (d0 - d2), m1 = u[1] * (d1 + d2);
    const float m2 = u[2] * (d1 - d2), m3 = u[3] * (d1 - d3);
    vstore4((float4)(m0, m1, m2, m3), tile, products);

    output[first] = m0 + m1 + m2;
    if (is_whole) output[first + 1] = m1 - m2 - m3;
}
