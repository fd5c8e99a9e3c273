// x[block * 8 + i] · w[(neuron * blocks + block) * 8 + i], with their scales  →  output[neuron]
kernel void byte_dots(global const char *x, global const float *x_scales, global const char *w,
                      global const float *w_scales, global float *output, int blocks)
{
    const int neuron = get_global_id(0);

    // An outer loop in floats, and an inner one in integers.
}
