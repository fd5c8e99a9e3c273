// reason: barrier-divergence
// says: Only 1 of the 64
#define TILE 8

kernel void tiled_matmul(global const float *a, global const float *b, global float *output,
                         int rows, int columns, int depth)
{
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    const int x = get_local_id(0), y = get_local_id(1);
    const int column = get_global_id(0), row = get_global_id(1);

    if (row >= rows || column >= columns) return; float sum = 0.0f;
    for (int start = 0; start < depth; start += TILE) {
        const int k_of_a = start + x, k_of_b = start + y;
        a_tile[y][x] = row < rows && k_of_a < depth ? a[row * depth + k_of_a] : 0;
        b_tile[y][x] = k_of_b < depth && column < columns ? b[k_of_b * columns + column] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);  // the tiles are full

        for (int k = 0; k < TILE; k++) sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);  // the tiles may be refilled
    }
    if (row < rows && column < columns) output[row * columns + column] = sum;
}
