// x[i] - x[the first of its work-group]  →  output[i]
kernel void wait_for_it(global const float *x, global float *output)
{
    local float first[1];
    const int i = get_global_id(0);
    const float own = x[i];
    if (get_local_id(0) == 0) first[0] = own;
    output[i] = own - first[0];
}
