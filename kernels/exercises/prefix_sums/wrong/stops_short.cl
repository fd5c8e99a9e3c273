// reason: wrong-values
#define GROUP 32

kernel void prefix_sums(global const float *x, global float *output, int n)
{
    local float shelf[GROUP];
    const int i = get_global_id(0), item = get_local_id(0);

    float sum = i < n ? x[i] : 0.0f;
    for (int reach = 1; reach < GROUP / 2; reach *= 2) {
        shelf[item] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= reach) sum += shelf[item - reach];
        barrier(CLK_LOCAL_MEM_FENCE); // everyone has read
    }
    if (i < n) output[i] = sum;
}
