// reason: out-of-bounds
// says: x[1]
kernel void reverse_strided(global const float *x, global float *output, int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) output[i] = x[n - i];
}
