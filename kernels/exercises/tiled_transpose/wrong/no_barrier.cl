// reason: race
// says: tile
#define TILE 32

kernel void tiled_transpose(global const float *x, global float *output, int rows,
                            int columns)
{
    local float tile[TILE][TILE + 1];  // The spare column spreads a column over all the banks.
    const int lane = get_local_id(0);
    const int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;

    for (int i = get_local_id(1); i < TILE; i += get_local_size(1))
        if (top + i < rows && left + lane < columns)
            tile[i][lane] = x[(top + i) * columns + left + lane];

    for (int i = get_local_id(1); i < TILE; i += get_local_size(1))
        if (left + i < columns && top + lane < rows)
            output[(left + i) * rows + top + lane] = tile[lane][i];
}
