// reason: wrong-values
kernel void minus_first(global const float *x, global float *output)
{
    const int i = get_global_id(0);
    output[i] = x[i] - x[get_group_id(0)];
}
