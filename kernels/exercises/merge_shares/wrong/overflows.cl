// reason: wrong-values
kernel void merge_shares(global const float *tops, global const float *sums,
                         global const float *mixed, global float *output, int shares, int size)
{
    const int i = get_global_id(0);

    float top = -INFINITY, sum = 0.0f, all = 0.0f;
    for (int share = 0; share < shares; share++) top = fmax(top, tops[share]);
    for (int share = 0; share < shares; share++) {
        const float shrink = exp(tops[share]);
        sum += shrink * sums[share];
        all += shrink * mixed[share * size + i];
    }
    output[i] = all / sum;
}
