// tops[share], sums[share], mixed[share * size + i]  →  output[i]
kernel void merge_shares(global const float *tops, global const float *sums,
                         global const float *mixed, global float *output, int shares, int size)
{
    const int i = get_global_id(0);

    // Bring the shares to one scale.
}
