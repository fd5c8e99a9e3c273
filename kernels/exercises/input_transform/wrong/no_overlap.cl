// reason: wrong-values
// says: height = 3
kernel void input_transform(global const float *x, global float *output, int height,
                            int width, int tile_rows, int tile_columns)
{
    const int tile_column = get_global_id(0), tile_row = get_global_id(1);
    if (tile_row >= tile_rows || tile_column >= tile_columns) return;
    const int tiles = tile_rows * tile_columns, tile = tile_row * tile_columns + tile_column;

    float d[4][4];
    for (int i = 0; i < 4; i++)
        for (int j = 0; j < 4; j++) {
            const int row = 4 * tile_row - 1 + i, column = 2 * tile_column - 1 + j;
            const bool inside = row >= 0 && row < height && column >= 0 && column < width;
            d[i][j] = inside ? x[row * width + column] : 0.0f;
        }

    float t[4][4];  // Bᵀ · d
    for (int j = 0; j < 4; j++) {
        t[0][j] = d[0][j] - d[2][j];
        t[1][j] = d[1][j] + d[2][j];
        t[2][j] = d[2][j] - d[1][j];
        t[3][j] = d[1][j] - d[3][j];
    }

    for (int i = 0; i < 4; i++) {
        output[(i * 4 + 0) * tiles + tile] = t[i][0] - t[i][2];
        output[(i * 4 + 1) * tiles + tile] = t[i][1] + t[i][2];
        output[(i * 4 + 2) * tiles + tile] = t[i][2] - t[i][1];
        output[(i * 4 + 3) * tiles + tile] = t[i][1] - t[i][3];
    }
}
