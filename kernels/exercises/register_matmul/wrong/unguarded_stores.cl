// reason: out-of-bounds
// says: output
#define BLOCK 4

kernel void register_matmul(global const float *a, global const float *b,
                            global float *output, int rows, int columns, int depth)
{
    const int left = get_global_id(0) * BLOCK, top = get_global_id(1) * BLOCK;

    float sums[BLOCK][BLOCK] = {{0.0f}};
    for (int k = 0; k < depth; k++) {
        float from_a[BLOCK], from_b[BLOCK];
        for (int i = 0; i < BLOCK; i++) {
            from_a[i] = top + i < rows ? a[(top + i) * depth + k] : 0;
            from_b[i] = left + i < columns ? b[k * columns + left + i] : 0;
        }
        for (int i = 0; i < BLOCK; i++)
            for (int j = 0; j < BLOCK; j++) sums[i][j] += from_a[i] * from_b[j];
    }

    for (int i = 0; i < BLOCK; i++)
        for (int j = 0; j < BLOCK; j++)

                output[(top + i) * columns + left + j] = sums[i][j];
}
