// reason: out-of-bounds
kernel void stop_in_time(global const float *x, global float *output, int n)
{
    const int i = get_global_id(0);
    if (i > n) return;
    output[i] = 2.0f * x[i];
}
