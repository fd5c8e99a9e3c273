// reason: over-budget
// says: sectors
kernel void scale_rows(global const float *x, global const float *scale,
                       global float *output, int rows, int columns)
{
    const int id = get_global_id(0);
    if (id >= rows * columns) return;

    const int row = id / columns, c = id % columns, column = 2 * c < columns ? 2 * c : 2 * (columns - c) - 1;
    output[row * columns + column] = x[row * columns + column] * scale[row];
}
