// reason: race
#define BINS 8

kernel void count_values(global const int *x, global int *output, int n)
{
    local int bins[BINS];
    const int i = get_global_id(0), item = get_local_id(0);

    if (item < BINS) bins[item] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < n) bins[x[i]]++;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item < BINS) output[get_group_id(0) * BINS + item] = bins[item];
}
