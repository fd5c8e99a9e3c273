// reason: wrong-values
// says: height = 2, width = 1
kernel void output_transform(global const float *products, global float *output, int height,
                             int width, int tile_rows, int tile_columns)
{
    const int tile_column = get_global_id(0), tile_row = get_global_id(1);
    if (tile_row >= tile_rows || tile_column >= tile_columns) return;
    const int tiles = tile_rows * tile_columns, tile = tile_row * tile_columns + tile_column;

    float t[2][4];  // Aᵀ · M
    for (int j = 0; j < 4; j++) {
        float m[4];
        for (int i = 0; i < 4; i++) m[i] = products[(i * 4 + j) * tiles + tile];
        t[0][j] = m[0] + m[1] + m[2];
        t[1][j] = m[1] - m[2] + m[3];
    }

    for (int i = 0; i < 2; i++) {
        const int row = 2 * tile_row + i, column = 2 * tile_column;
        if (row >= height) break;
        output[row * width + column] = t[i][0] + t[i][1] + t[i][2];
        if (column + 1 < width) output[row * width + column + 1] = t[i][1] - t[i][2] - t[i][3];
    }
}
