// reason: race
// says: partial
#define GROUP 64

kernel void group_sums(global const float *x, global float *output, int n)
{
    local float partial[GROUP];
    const int i = get_global_id(0), lane = get_local_id(0);

    partial[lane] = i < n ? x[i] : 0.0f;
    for (int step = GROUP / 2; step > 0; step /= 2) {

        if (lane < step) partial[lane] += partial[lane + step];
    }
    if (lane == 0) output[get_group_id(0)] = partial[0];
}
