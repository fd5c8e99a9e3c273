// reason: out-of-bounds
kernel void KERNEL_NAME(global const float *x, global float *output, int n)
{
    const int i = get_global_id(0);
    const float value = x[i];
    output[i] = value * value;
}
