// reason: unwritten
// says: n = 33 (
kernel void reverse_strided(global const float *x, global float *output, int n)
{
    for (int i = get_global_id(0); i < n; i = n) output[i] = x[n - 1 - i];
}
