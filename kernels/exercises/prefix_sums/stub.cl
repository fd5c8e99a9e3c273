// x[first of the group] + … + x[i]  →  output[i]
#define GROUP 32

kernel void prefix_sums(global const float *x, global float *output, int n)
{
    local float shelf[GROUP];
    const int i = get_global_id(0), item = get_local_id(0);

    // Five rounds, each reaching twice as far.
}
