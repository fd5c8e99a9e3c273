// reason: race
kernel void wait_for_it(global const float *x, global float *output)
{
    local float first[1];
    const int i = get_global_id(0);
    const float own = x[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (get_local_id(0) == 0) first[0] = own;
    output[i] = own - first[0];
}
