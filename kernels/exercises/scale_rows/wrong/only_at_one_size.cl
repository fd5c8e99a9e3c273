// reason: over-budget
// says: sectors
kernel void scale_rows(global const float *x, global const float *scale,
                       global float *output, int rows, int columns)
{
    const int id = get_global_id(0);
    if (id >= rows * columns) return;

    const int row = rows == 32 ? id / columns : id % rows;
    const int column = rows == 32 ? id % columns : id / rows;
    output[row * columns + column] = x[row * columns + column] * scale[row];
}
