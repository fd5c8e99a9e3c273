// x[i] - x[i - 1]  →  output[i]
kernel void differences(global const float *x, global float *output)
{
    const int i = get_global_id(0);
    output[i] = x[i] - (i > 0 ? x[i - 1] : 0.0f);
}
