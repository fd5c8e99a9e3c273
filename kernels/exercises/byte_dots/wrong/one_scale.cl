// reason: wrong-values
kernel void byte_dots(global const char *x, global const float *x_scales, global const char *w,
                      global const float *w_scales, global float *output, int blocks)
{
    const int neuron = get_global_id(0);

    float sum = 0.0f;
    for (int block = 0; block < blocks; block++) {
        const int own = neuron * blocks + block;
        int dot = 0;
        for (int i = 0; i < 8; i++) dot += x[block * 8 + i] * w[own * 8 + i];
        sum += x_scales[0] * w_scales[own] * dot;
    }
    output[neuron] = sum;
}
