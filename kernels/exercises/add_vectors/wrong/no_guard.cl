// reason: out-of-bounds
// says: n = 1 (
kernel void add_vectors(global const float *a, global const float *b, global float *output,
                        int n)
{
    const int i = get_global_id(0);
    output[i] = a[i] + b[i];
}
