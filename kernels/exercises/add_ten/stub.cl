// x[i] + 10  →  output[i]
kernel void add_ten(global const float *x, global float *output)
{
    const int i = get_global_id(0);
    // Read one element, and write one.
}
