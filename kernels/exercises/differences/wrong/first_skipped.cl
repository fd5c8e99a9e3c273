// reason: unwritten
kernel void differences(global const float *x, global float *output)
{
    const int i = get_global_id(0);
    if (i > 0) output[i] = x[i] - x[i - 1];
}
