// SiLU(x[row][0][i]) * x[row][1][i]  →  output[row * width + i]
kernel void silu_gate(global const float *x, global float *output, int width)
{
    const int i = get_global_id(0), row = get_global_id(1);

    const float gate = x[row * 2 * width + i], value = x[row * 2 * width + width + i];
    output[row * width + i] = value * gate / (1.0f + exp(-gate));
}
