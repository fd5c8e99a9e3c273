// reason: over-budget
// says: local memory
#define GROUP 64

kernel void group_sums(global const float *x, global float *output, int n)
{
    local float partial[GROUP];
    const int i = get_global_id(0), lane = get_local_id(0);

    partial[lane] = i < n ? x[i] : 0.0f;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane == 0)
        for (int k = 1; k < GROUP; k++) partial[0] += partial[k];
    if (lane == 0) output[get_group_id(0)] = partial[0];
}
