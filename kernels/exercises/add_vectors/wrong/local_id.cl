// reason: race
// says: n = 65 (
kernel void add_vectors(global const float *a, global const float *b, global float *output,
                        int n)
{
    const int i = get_local_id(0);
    if (i < n) output[i] = a[i] + b[i];
}
