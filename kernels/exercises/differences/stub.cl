// x[i] - x[i - 1]  →  output[i]
kernel void differences(global const float *x, global float *output)
{
    const int i = get_global_id(0);
    // Which work-item has no neighbour on its left?
}
