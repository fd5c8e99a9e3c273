// 2 · x[i]  →  output[i], for i below n
kernel void stop_in_time(global const float *x, global float *output, int n)
{
    const int i = get_global_id(0);
    output[i] = 2.0f * x[i];
}
