// reason: wrong-values
// says: output[1, 0]
kernel void better_points(global const float *g, global float *output, int filters)
{
    const int filter = get_global_id(0);
    if (filter >= filters) return;

    const float g0 = g[filter * 3], g1 = g[filter * 3 + 1], g2 = g[filter * 3 + 2];

    // A point and its negative share the even powers, and the scale.
    const float near_even = g0 + 4.0f / 9 * g2, near_odd = 2 / 3 * g1;
    const float far_even = g0 + 9.0f / 4 * g2, far_odd = 3.0f / 2 * g1;
    const float near_scale = -12.0f / 65, far_scale = 8.0f / 65;

    output[0 * filters + filter] = g0;
    output[1 * filters + filter] = near_scale * (near_even + near_odd);
    output[2 * filters + filter] = near_scale * (near_even - near_odd);
    output[3 * filters + filter] = far_scale * (far_even + far_odd);
    output[4 * filters + filter] = far_scale * (far_even - far_odd);
    output[5 * filters + filter] = g2;
}
