// how many x[i] of the group equal bin  →  output[group * BINS + bin]
#define BINS 8

kernel void count_values(global const int *x, global int *output, int n)
{
    local int bins[BINS];
    const int i = get_global_id(0), item = get_local_id(0);

    // Local memory starts as garbage.
}
