// reason: over-budget
// says: Work-item 0 reads 100
kernel void reverse_strided(global const float *x, global float *output, int n)
{
    if (get_global_id(0) == 0) for (int i = get_global_id(0); i < n; i++) output[i] = x[n - 1 - i];
}
