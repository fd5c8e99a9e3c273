// reason: over-budget
// says: read twice
kernel void KERNEL_NAME(global const float *x, global float *output, int n)
{
    const int i = get_global_id(0);
    if (i < n) output[i] = x[i] * x[i];
}
