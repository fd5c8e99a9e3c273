// w[block * 8 + i]  ≈  scales[block] * levels[block * 8 + i]
kernel void to_q8(global const float *w, global float *scales, global char *levels)
{
    const int block = get_global_id(0);

    // The scale first, and then the levels.
}
